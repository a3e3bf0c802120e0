/* Slices and updates at positions that only running can tell. Updates are made in place. */
#include "cpu/kernels/totals.h"
#include "cpu/loops.h"

#include <string.h>

static int64_t start_at(const km_job *job, int input)
{
    return km_load_integer(job->inputs[input]->dtype, job->inputs[input]->data, 0);
}

static void run_dynamic_slice(km_job *job)
{
    km_value *x = job->inputs[0];
    km_loop_nest nest;
    km_start_copy(&nest, job, x, &job->outputs[0]->shape);
    for (int axis = 0; axis < km_rank(x); axis++) {
        int64_t start = start_at(job, 1 + axis);
        if (start < 0 || start > km_dim(x, axis) - nest.shape.dims[axis])
            km_fail(KM_BAD_INPUT, "cannot take %d entries from position %l along axis %d of %S.",
                    nest.shape.dims[axis], start, axis, &x->shape);
        nest.offsets[1] += (int)start * nest.strides[1][axis];
    }
    km_simplify_nest(&nest);
    km_copy_along(&nest, job, x);
}

static void run_update_slice(km_job *job)
{
    km_value *x = job->inputs[0], *patch = job->inputs[1];
    km_loop_nest nest;
    km_start_copy(&nest, job, patch, &patch->shape);
    for (int axis = 0; axis < km_rank(x); axis++) {
        int64_t start = start_at(job, 2 + axis);
        int last = km_dim(x, axis) - km_dim(patch, axis);
        int inside = start < 0 ? 0 : start > last ? last : (int)start;
        nest.offsets[0] += inside * nest.strides[0][axis];
    }
    km_simplify_nest(&nest);
    km_copy_value(x, job->outputs[0]);
    km_copy_along(&nest, job, patch);
}

/* Whether so many floats may land in one place that their totals need doubles. */
static bool adds_many(const km_job *job)
{
    km_scatter_mode mode = *(const km_scatter_mode *)job->attributes;
    return (mode == KM_ADDS || mode == KM_ADDS_UNLESS_NEGATIVE) &&
           job->outputs[0]->dtype == KM_FLOAT32 && km_count(job->inputs[1]) > KM_FEW_TERMS;
}

static void prepare_scatter(km_program *p, km_job *job)
{
    (void)p;
    if (adds_many(job)) job->scratch_bytes = 2 * km_bytes(job->outputs[0]);
}

static float combine_floats(km_scalar_op op, float old, float given)
{
    if (op == KM_ADD) return old + given;
    if (op == KM_MULTIPLY) return old * given;
    return (op == KM_MAXIMUM ? given > old : given < old) ? given : old;
}

static void combine_row(km_scatter_mode mode, km_value *out, size_t to, const km_value *rows,
                        size_t from, size_t width)
{
    km_scalar_op op = mode == KM_MULTIPLIES       ? KM_MULTIPLY
                      : mode == KM_KEEPS_LARGEST  ? KM_MAXIMUM
                      : mode == KM_KEEPS_SMALLEST ? KM_MINIMUM
                                                  : KM_ADD;
    km_dtype dtype = out->dtype;
    for (size_t i = 0; i < width; i++) {
        if (dtype == KM_FLOAT32) {
            float *place = (float *)out->data + to + i;
            *place = combine_floats(op, *place, ((const float *)rows->data)[from + i]);
            continue;
        }
        int64_t old = km_load_integer(dtype, out->data, to + i);
        int64_t given = km_load_integer(dtype, rows->data, from + i);
        km_store_integer(dtype, out->data, to + i, km_combine_integers(op, dtype, old, given));
    }
}

static void run_scatter(km_job *job)
{
    const km_value *positions = job->inputs[1], *rows = job->inputs[2];
    km_value *out = job->outputs[0];
    km_scatter_mode mode = *(const km_scatter_mode *)job->attributes;
    size_t width = km_dim(out, 1), size = km_dtype_size(out->dtype);
    km_copy_value(job->inputs[0], out);
    float *floats = out->data;
    double *totals = job->scratch;
    size_t total_count = adds_many(job) ? km_count(out) : 0;
    for (size_t i = 0; i < total_count; i++) totals[i] = floats[i];
    for (size_t i = 0, count = km_count(positions); i < count; i++) {
        int64_t position = km_load_integer(positions->dtype, positions->data, i);
        if (mode >= KM_ADDS_UNLESS_NEGATIVE && position < 0) continue;
        size_t to = width * km_checked_index(position, km_dim(out, 0), false);
        if (total_count)
            for (size_t c = 0; c < width; c++)
                totals[to + c] += ((float *)rows->data)[i * width + c];
        else if (mode != KM_REPLACES)
            combine_row(mode, out, to, rows, i * width, width);
        else
            memcpy((char *)out->data + to * size, (char *)rows->data + i * width * size,
                   width * size);
    }
    for (size_t i = 0; i < total_count; i++) floats[i] = (float)totals[i];
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_DYNAMIC_SLICE, run_dynamic_slice},
    {KM_UPDATE_SLICE, run_update_slice},
    {KM_SCATTER, run_scatter, prepare_scatter},
    {0},
};
const km_feature km_cpu_indexing = {km_cpu_role, PRIMITIVES};
