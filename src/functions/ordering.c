/* Sorting, and finding the largest. The steps work on the last axis. */
#include "functions/function.h"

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

static void run_rank(km_step *step)
{
    km_value *out = step->outputs[0];
    lane row = {step->inputs[0], 0, *(const bool *)step->options};
    int length = km_dim(row.x, -1), count = km_dim(out, -1);
    for (int at = 0, end = km_count(out); at < end; at += count, row.start += length)
        rank_lane(&row, length, (int32_t *)out->data + at, count);
}

/* As in TensorFlow, a NaN is never the largest or the smallest. */
static void run_best_float(km_step *step)
{
    const float *row = step->inputs[0]->data;
    float sign = *(const bool *)step->options ? 1 : -1;
    int32_t *out = step->outputs[0]->data;
    int length = km_dim(step->inputs[0], -1);
    for (int at = 0, end = km_count(step->outputs[0]); at < end; at++, row += length) {
        float best = -INFINITY;
        out[at] = 0;
        for (int i = 0; i < length; i++) {
            if (!(sign * row[i] > best)) continue;
            best = sign * row[i];
            out[at] = i;
        }
    }
}

static km_value *emit_ranking(km_program *p, const km_op *op, km_value *x, int count,
                              bool descending)
{
    km_shape shape = x->shape;
    int axis = km_axis(-1, shape.rank);
    if (shape.dims[axis] != KM_UNKNOWN && count > shape.dims[axis])
        km_fail(KM_BAD_CONFIG, "cannot take the first %d of %d entries", count, shape.dims[axis]);
    shape.dims[axis] = count;
    return km_keeping_rows(km_emit(p, op, &x, 1, &descending, sizeof descending, KM_INT32, shape),
                           axis > 0);
}

km_value *km_ranked(km_program *p, km_value *x, int count, bool descending)
{
    static const km_op op = {"sort", run_rank, NULL, 0};
    return emit_ranking(p, &op, x, count, descending);
}

enum { SMALLEST, LARGEST };

/* Slots: x, axis, keepdims, dtype. */
static km_value *position_of_best(km_fn *f)
{
    static const km_op best_float = {"argmax", run_best_float, NULL, 0};
    km_value *x = km_fn_numeric(f, 0);
    int rank = km_rank(x), axis = km_fn_axis_or_flatten(f, 1, &x);
    x = km_move_axis(f->p, x, axis, -1);
    x = x->dtype == KM_FLOAT32 ? emit_ranking(f->p, &best_float, x, 1, f->variant == LARGEST)
                               : km_ranked(f->p, x, 1, f->variant == LARGEST);
    x = km_squeeze(f->p, x, -1);
    while (km_fn_flag(f, 2) && km_rank(x) < rank) x = km_expand_dims(f->p, x, axis);
    return km_cast(f->p, x, km_fn_dtype(f, 3, KM_INT32));
}

enum { VALUES, POSITIONS };

static km_value *sort(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    int axis = km_fn_axis_or_flatten(f, 1, &x);
    bool descending = km_fn_given(f, 2) && km_fn_choice(f, 2, "ascending descending");
    x = km_move_axis(f->p, x, axis, -1);
    km_value *order = km_ranked(f->p, x, km_dim(x, -1), descending);
    return km_move_axis(f->p, f->variant == VALUES ? km_take_along(f->p, x, order, -1) : order, -1,
                        axis);
}

static km_value *top_k(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0), *order = km_ranked(f->p, x, km_fn_size(f, 1), true);
    km_fn_return_pair(f, km_take_along(f->p, x, order, -1),
                      km_cast(f->p, order, km_fn_dtype(f, 2, KM_INT32)));
    f->result.items[0].key = "values";
    f->result.items[1].key = "indices";
    return NULL;
}

static km_value *in_top_k(km_fn *f)
{
    km_program *p = f->p;
    km_value *scores = km_fn_floats(f, 1);
    km_value *own = km_take_along(p, scores, km_expand_dims(p, km_fn_indices(f, 0), -1), -1);
    km_value *better = km_cast(p, km_binary(p, KM_GREATER, scores, own), KM_INT32);
    km_value *place = km_reduce(p, KM_SUM, better, 1U << (km_rank(better) - 1), false);
    return km_binary(p, KM_LESS, place, km_fn_indices(f, 2));
}

/* Moves the chosen axes to the end, as one. */
static km_value *axes_last(km_program *p, km_value *x, unsigned axes)
{
    int kept = km_rank(x);
    for (int axis = kept; axis-- > 0;)
        if (axes >> axis & 1) x = km_move_axis(p, x, axis, --kept);
    return km_merge_axes(p, x, kept, km_rank(x));
}

/* Slots: x, axis, keepdims, the quantile over `variant`. Interpolates linearly. */
static km_value *quantile(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0);
    int rank = km_rank(x);
    unsigned axes = km_fn_axes(f, 1, rank);
    double fraction = km_fn_number(f, 3) / f->variant;
    if (!(fraction >= 0 && fraction <= 1)) km_fn_refuse(f, 3, "a quantile within range");
    x = axes_last(p, x, axes);
    int length = km_dim(x, -1);
    double place = fraction * km_max(length - 1, 0);
    x = km_take_along(p, x, km_ranked(p, x, length, false), -1);
    km_value *below = km_slice(p, x, -1, (int)floor(place), 1, 1);
    km_value *above = km_slice(p, x, -1, (int)ceil(place), 1, 1);
    float weight = (float)(place - floor(place));
    x = weight == 0 ? below
                    : km_add(p, km_affine(p, below, 1 - weight, 0), km_affine(p, above, weight, 0));
    x = km_squeeze(p, x, -1);
    for (int axis = 0; km_fn_flag(f, 2) && axis < rank; axis++)
        if (axes >> axis & 1) x = km_expand_dims(p, x, axis);
    return x;
}

/* Slots: the sorted boundaries, the values, the side, dtype. */
static km_value *search_sorted(km_fn *f)
{
    km_program *p = f->p;
    km_value *boundaries = NULL, *x = NULL;
    km_fn_operands(f, 0, 1, &boundaries, &x);
    if (km_rank(boundaries) > 1) boundaries = km_expand_dims(p, boundaries, -2);
    km_binary_kind passes = km_fn_choice(f, 2, "left right") ? KM_LESS_EQUAL : KM_LESS;
    km_value *passed =
        km_cast(p, km_binary(p, passes, boundaries, km_expand_dims(p, x, -1)), KM_INT32);
    km_value *count = km_reduce(p, KM_SUM, passed, 1U << (km_rank(passed) - 1), false);
    return km_cast(p, count, km_fn_dtype(f, 3, KM_INT32));
}

#define TENSORFLOW "input axis|dimension?0 output_type?int64@3"

const km_function km_ordering_functions[] = {
    {"ops.argmax", "x axis keepdims", position_of_best, LARGEST},
    {"ops.argmin", "x axis keepdims", position_of_best, SMALLEST},
    {"tf.argmax v1.arg_max raw.ArgMax", TENSORFLOW, position_of_best, LARGEST},
    {"tf.argmin v1.arg_min raw.ArgMin", TENSORFLOW, position_of_best, SMALLEST},
    {"K.argmax", "x axis=-1 =int64@3", position_of_best, LARGEST},
    {"K.argmin", "x axis=-1 =int64@3", position_of_best, SMALLEST},
    {"ops.sort tf.sort", "x|values axis=-1 direction", sort, VALUES},
    {"ops.argsort tf.argsort", "x|values axis=-1 direction ~stable", sort, POSITIONS},
    {"ops.top_k tf.top_k raw.TopKV2", "x|input k=1 ~sorted index_type", top_k},
    {"ops.in_top_k tf.in_top_k", "targets predictions k", in_top_k},
    {"v1.in_top_k K.in_top_k raw.InTopKV2", "predictions@1 targets@0 k@2", in_top_k},
    {"ops.median", "x axis keepdims =1", quantile, 2},
    {"ops.quantile", "x q@3 axis@1 !method=linear keepdims", quantile, 1},
    {"ops.percentile", "x q@3 axis@1 !method=linear keepdims", quantile, 100},
    {"ops.searchsorted tf.searchsorted", "sorted_sequence values side=left out_type",
     search_sorted},
    {"ops.digitize", "x@1 bins@0 =right@2", search_sorted},
    {0}};
