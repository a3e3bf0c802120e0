/* Where the entries of sparse and ragged tensors lie. */
#include "ir/sparse.h"

#include "cpu/jobs.h"

#include <string.h>

static void locate(km_job *job)
{
    const int64_t *splits = km_checked_splits(job->inputs[0], km_dim(job->outputs[0], 0));
    int64_t *out = job->outputs[0]->data;
    for (int row = 0, rows = km_count(job->inputs[0]) - 1; row < rows; row++) {
        for (int64_t place = 0; place < splits[row + 1] - splits[row]; place++) {
            *out++ = row;
            *out++ = place;
        }
    }
}

/* A counting sort. */
static void group(km_job *job)
{
    const km_sparse_work *how = job->attributes;
    const int64_t *row_of = job->inputs[0]->data;
    int64_t *splits = job->outputs[0]->data, *order = job->outputs[1]->data;
    int64_t *places = job->outputs[2]->data;
    int count = km_count(job->inputs[0]), rows = km_count(job->outputs[0]) - 1;
    memset(splits, 0, km_bytes(job->outputs[0]));
    for (int i = 0; i < count; i++) {
        if (how->must_be_sorted && i && row_of[i] < row_of[i - 1])
            km_fail(KM_BAD_INPUT, "row %l follows row %l, but they must be sorted", row_of[i],
                    row_of[i - 1]);
        places[i] = splits[km_checked_index(row_of[i], rows, false) + 1]++;
    }
    for (int row = 0; row < rows; row++) splits[row + 1] += splits[row];
    for (int i = 0; i < count; i++) order[places[i] += splits[row_of[i]]] = i;
}

/* Of all sizes but the one at `skipped`. */
static int64_t dense_count(const km_value *shape, int skipped)
{
    const int64_t *sizes = shape->data;
    int64_t count = 1;
    for (int axis = 0; axis < km_count(shape); axis++)
        if (axis != skipped &&
            (sizes[axis] < 0 || __builtin_mul_overflow(count, sizes[axis], &count)))
            km_fail(KM_BAD_INPUT, "a dense shape cannot have the size %l on axis %d", sizes[axis],
                    axis);
    return count;
}

static void flatten(km_job *job)
{
    const km_sparse_work *how = job->attributes;
    const int64_t *coordinate = job->inputs[0]->data, *sizes = job->inputs[1]->data;
    int64_t *positions = job->outputs[0]->data, end = dense_count(job->inputs[1], -1);
    int rank = km_count(job->inputs[1]);
    for (int i = 0, count = km_count(job->outputs[0]); i < count; i++) {
        uint64_t position = 0;
        bool is_inside = true;
        for (int axis = 0; axis < rank; axis++, coordinate++) {
            is_inside &= *coordinate < sizes[axis];
            if (*coordinate < 0 || (!is_inside && !how->drops_large))
                km_fail(KM_BAD_INPUT, "index %l is out of range: expected 0 to %l.", *coordinate,
                        sizes[axis] - 1);
            position = position * sizes[axis] + *coordinate;
        }
        positions[i] = is_inside ? (int64_t)position : end;
        if (how->must_be_sorted && i && positions[i] <= positions[i - 1])
            km_fail(KM_BAD_INPUT, "entry %d of a sparse tensor is repeated or out of order", i);
    }
}

/* The positions came from flatten(), so there are none if a size is 0. */
static void unflatten(km_job *job)
{
    const int64_t *positions = job->inputs[0]->data, *sizes = job->inputs[1]->data;
    int64_t *coordinates = job->outputs[0]->data;
    int rank = km_count(job->inputs[1]);
    for (int i = 0, count = km_count(job->inputs[0]); i < count; i++, coordinates += rank) {
        int64_t rest = positions[i];
        for (int axis = rank - 1; axis > 0; rest /= sizes[axis--])
            coordinates[axis] = rest % sizes[axis];
        coordinates[0] = rest;
    }
}

static void reshape_size(km_job *job)
{
    km_copy_value(job->inputs[1], job->outputs[0]);
    int64_t *sizes = job->outputs[0]->data;
    int open = km_count(job->outputs[0]) - 1;
    while (open >= 0 && sizes[open] != -1) open--;
    int64_t count = dense_count(job->inputs[0], -1), known = dense_count(job->outputs[0], open);
    if (open < 0 ? count != known : !known || count % known)
        km_fail(KM_BAD_INPUT, "a sparse tensor of %l elements cannot be reshaped to %s%l", count,
                open < 0 ? "" : "a multiple of ", known);
    if (open >= 0) sizes[open] = count / known;
}

static void run_sparse(km_job *job)
{
    static void (*const RUNS[])(km_job *) = {
        [KM_LOCATE] = locate,
        [KM_GROUP] = group,
        [KM_FLATTEN] = flatten,
        [KM_UNFLATTEN] = unflatten,
        [KM_RESHAPE_SIZE] = reshape_size,
    };
    RUNS[((const km_sparse_work *)job->attributes)->op](job);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SPARSE, run_sparse},
    {0},
};
const km_feature km_cpu_sparse = {km_cpu_role, PRIMITIVES};
