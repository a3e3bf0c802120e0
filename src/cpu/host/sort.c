/* Sorting along the last axis, with a heap of the entries that come first. */
#include "cpu/jobs.h"

#include <math.h>

/* One row of a tensor, and the direction in which to rank it. */
typedef struct {
    const km_value *x;
    size_t start;
    bool descending;
} lane;

/* Negative, zero or positive as entry `i` is below, equal to or above entry `j`. NaN is highest. */
static int compare(const lane *row, int i, int j)
{
    if (row->x->dtype == KM_FLOAT32) {
        const float *entries = (const float *)row->x->data + row->start;
        float a = entries[i], b = entries[j];
        return a < b ? -1 : a > b ? 1 : (isnan(a) != 0) - (isnan(b) != 0);
    }
    int64_t a = km_load_integer(row->x->dtype, row->x->data, row->start + i);
    int64_t b = km_load_integer(row->x->dtype, row->x->data, row->start + j);
    return (a > b) - (a < b);
}

static bool comes_after(const lane *row, int i, int j)
{
    int order = compare(row, i, j);
    return order ? (order < 0) == row->descending : i > j;
}

/* In this heap, the root comes last in the order. */
static void sift_down(const lane *row, int32_t *heap, int count, int at)
{
    int32_t moving = heap[at];
    while (at < count / 2) {
        int child = 2 * at + 1;
        if (child + 1 < count && comes_after(row, heap[child + 1], heap[child])) child++;
        if (!comes_after(row, heap[child], moving)) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

static void rank_lane(const lane *row, int length, int32_t *heap, int count)
{
    for (int i = 0; i < count; i++) heap[i] = i;
    for (int i = count / 2; i-- > 0;) sift_down(row, heap, count, i);
    for (int i = count; i < length; i++) {
        if (comes_after(row, i, heap[0])) continue;
        heap[0] = i;
        sift_down(row, heap, count, 0);
    }
    while (--count > 0) {
        int32_t last = heap[0];
        heap[0] = heap[count];
        sift_down(row, heap, count, 0);
        heap[count] = last;
    }
}

static void run_sort(km_job *job)
{
    km_value *out = job->outputs[0];
    lane row = {.x = job->inputs[0], .descending = ((km_seeking *)job->attributes)->is_largest};
    int length = km_dim(row.x, -1), count = km_dim(out, -1);
    for (int at = 0, end = km_count(out); at < end; at += count, row.start += length)
        rank_lane(&row, length, (int32_t *)out->data + at, count);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SORT, run_sort},
    {0},
};
const km_feature km_cpu_sort = {km_cpu_role, PRIMITIVES};
