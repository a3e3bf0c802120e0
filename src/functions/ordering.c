/* Sorting, and finding the largest.  */
#include "functions/function.h"
#include "ir/searches.h"

#include <math.h>

enum { SMALLEST, LARGEST };

/* keras.ops puts -0 below 0, where TensorFlow calls them equal. */
static bool tells_zeros_apart(const km_fn *f)
{
    return f->library == KM_KERAS_OPS &&
           km_version_has(f->caller->dialect, KM_ARGMAX_TELLS_ZEROS_APART);
}

static km_value *position_of_best(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int rank = km_rank(x), axis = km_fn_axis_or_flatten(f, "axis", &x);
    x = km_move_axis(f->p, x, axis, -1);
    km_seeking how = {.is_largest = f->variant == LARGEST,
                      .tells_zeros_apart = tells_zeros_apart(f)};
    x = x->dtype == KM_FLOAT32 ? km_argmax(f->p, x, how)
                               : km_ranked(f->p, x, 1, f->variant == LARGEST);
    x = km_squeeze(f->p, x, -1);
    while (km_fn_flag(f, "keepdims") && km_rank(x) < rank) x = km_expand_dims(f->p, x, axis);
    return km_cast(f->p, x, km_fn_dtype(f, "output_type", KM_INT32));
}

enum { VALUES, POSITIONS };

static km_value *sort(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int axis = km_fn_axis_or_flatten(f, "axis", &x);
    bool descending = km_fn_given(f, "direction") &&
                      km_equal(km_fn_choice(f, "direction", "ascending descending"), "descending");
    x = km_move_axis(f->p, x, axis, -1);
    km_value *order = km_ranked(f->p, x, km_dim(x, -1), descending);
    return km_move_axis(f->p, f->variant == VALUES ? km_take_along(f->p, x, order, -1) : order, -1,
                        axis);
}

static km_value *top_k(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST), *order = km_ranked(f->p, x, km_fn_size(f, "k"), true);
    km_value *results[] = {km_take_along(f->p, x, order, -1),
                           km_cast(f->p, order, km_fn_dtype(f, "index_type", KM_INT32))};
    return km_fn_return_named(f, "values indices", results);
}

static km_value *nth_element(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int n = km_size(km_fn_integer(f, "n"));
    km_value *order = km_ranked(f->p, x, km_size_plus(n, 1), km_fn_flag(f, "reverse"));
    return km_squeeze(f->p, km_take_along(f->p, x, km_slice(f->p, order, -1, n, 1, 1), -1), -1);
}

/* False for a target out of range, and for a row with a score that is not finite. */
static km_value *in_top_k(km_fn *f)
{
    km_program *p = f->p;
    km_value *scores = km_fn_floats(f, "predictions");
    km_fn_need_rank(f, scores, 1, KM_MAX_RANK);
    unsigned classes = km_last_axis(scores);
    km_value *targets = km_expand_dims(p, km_fn_indices(f, "targets"), -1);
    km_value *is_target = km_binary(p, KM_EQUAL, km_iota(p, km_dim(scores, -1)), targets);
    km_value *own = km_reduce(p, KM_SUM, km_or_zero(p, is_target, scores), classes, true);
    km_value *place = km_reduce(p, KM_SUM, km_binary(p, KM_GREATER, scores, own), classes, false);
    km_value *is_finite = km_with_number(p, KM_LESS, km_unary(p, KM_ABS, scores), INFINITY);
    km_value *can_tell = km_binary(p, KM_AND, km_reduce(p, KM_MAX, is_target, classes, false),
                                   km_reduce(p, KM_MIN, is_finite, classes, false));
    return km_binary(p, KM_AND, can_tell, km_binary(p, KM_LESS, place, km_fn_indices(f, "k")));
}

/* Moves the chosen axes to the end, as one. */
static km_value *axes_last(km_program *p, km_value *x, unsigned axes)
{
    int kept = km_rank(x);
    for (int axis = kept; axis-- > 0;)
        if (axes >> axis & 1) x = km_move_axis(p, x, axis, --kept);
    return km_merge_axes(p, x, kept, km_rank(x));
}

/* As Keras does, it blends two neighbours even if one has no weight, and gives NaN for any NaN. */
static km_value *quantile(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    int rank = km_rank(x);
    unsigned axes = km_fn_axes(f, "axis", rank);
    double fraction = km_fn_number(f, "q") / km_fn_number(f, "whole");
    if (!(fraction >= 0 && fraction <= 1)) km_fn_refuse(f, "q", "a quantile within range");
    x = axes_last(p, x, axes);
    int length = km_dim(x, -1);
    int last = km_max(length - 1, 0);
    double place = (double)(float)fraction * last;
    int below = km_max((int)ceil(place) - 1, 0), above = km_min(below + 1, last);
    float share = (float)(above - place);
    km_value *sorted = km_take_along(p, x, km_ranked(p, x, length, false), -1);
    x = km_add(p, km_multiply(p, km_slice(p, sorted, -1, below, 1, 1), km_scalar(p, share)),
               km_multiply(p, km_slice(p, sorted, -1, above, 1, 1), km_scalar(p, 1 - share)));
    km_value *highest = km_slice(p, sorted, -1, last, 1, 1);
    x = km_select(p, km_binary(p, KM_EQUAL, highest, highest), x, highest);
    x = km_squeeze(p, x, -1);
    for (int axis = 0; km_fn_flag(f, "keepdims") && axis < rank; axis++)
        if (axes >> axis & 1) x = km_expand_dims(p, x, axis);
    return x;
}

static km_value *search_sorted(km_fn *f)
{
    km_program *p = f->p;
    km_value *boundaries = NULL, *x = NULL;
    km_fn_operands(f, "sorted_sequence", "values", &boundaries, &x);
    bool is_right = km_equal(km_fn_choice(f, "side", "left right"), "right");
    return km_cast(p, km_bucketize(p, x, boundaries, is_right),
                   km_fn_dtype(f, "out_type", KM_INT32));
}

static km_value *bucketize(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    if (!km_fn_given(f, "boundaries")) return km_fill(f->p, KM_INT32, x->shape, 0);
    km_value *boundaries = km_fn_floats(f, "boundaries");
    km_fn_need_rank(f, boundaries, 1, 1);
    const float *edges = boundaries->data;
    for (int i = 1; boundaries->is_constant && i < km_count(boundaries); i++)
        if (edges[i] < edges[i - 1]) km_fn_refuse(f, "boundaries", "numbers in rising order");
    return km_bucketize(f->p, x, boundaries, true);
}

#define TENSORFLOW "input axis|dimension?0 output_type?int64"

static const km_function FUNCTIONS[] = {
    {"ops.argmax", "x axis keepdims", position_of_best, LARGEST},
    {"ops.argmin", "x axis keepdims", position_of_best, SMALLEST},
    {"tf.argmax v1.arg_max raw.ArgMax", TENSORFLOW, position_of_best, LARGEST},
    {"tf.argmin v1.arg_min raw.ArgMin", TENSORFLOW, position_of_best, SMALLEST},
    {"K.argmax", "x axis=-1 #output_type=int64", position_of_best, LARGEST},
    {"K.argmin", "x axis=-1 #output_type=int64", position_of_best, SMALLEST},
    {"ops.sort tf.sort", "x|values axis=-1 direction", sort, VALUES},
    {"ops.argsort tf.argsort", "x|values axis=-1 direction ~stable", sort, POSITIONS},
    {"ops.top_k tf.top_k raw.TopK raw.TopKV2", "x|input k=1 ~sorted index_type ~is_stable", top_k},
    {"ops.in_top_k tf.in_top_k", "targets predictions k", in_top_k},
    {"v1.in_top_k K.in_top_k raw.InTopK raw.InTopKV2", "predictions targets k", in_top_k},
    {"ops.median", "x axis keepdims #q=1 #whole=2", quantile},
    {"ops.quantile", "x q axis !method=linear keepdims #whole=1", quantile},
    {"ops.percentile", "x q axis !method=linear keepdims #whole=100", quantile},
    {"ops.searchsorted tf.searchsorted", "sorted_sequence values side=left out_type",
     search_sorted},
    {"ops.digitize", "x|values bins|sorted_sequence #side=right", search_sorted},
    {"raw.LowerBound", "sorted_inputs|sorted_sequence values #side=left out_type", search_sorted},
    {"raw.UpperBound", "sorted_inputs|sorted_sequence values #side=right out_type", search_sorted},
    {"raw.Bucketize", "input boundaries", bucketize},
    {"raw.NthElement", "input n reverse", nth_element},
    {0},
};
const km_feature km_ordering_functions = {km_functions_role, FUNCTIONS};
