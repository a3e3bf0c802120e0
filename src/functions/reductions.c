/* Reductions and running totals.  */
#include "functions/function.h"
#include "tensor/complex.h"

#include <math.h>

static km_value *reduce_as_asked(km_fn *f, km_reduction kind, km_value *x)
{
    return km_reduce(f->p, kind, x, km_fn_axes(f, "axis", km_rank(x)), km_fn_flag(f, "keepdims"));
}

/* keras.ops adds and multiplies narrow integers in 32 bits. */
static km_value *widened(km_fn *f, km_value *x)
{
    if (x->dtype == KM_BOOL) return km_cast(f->p, x, KM_INT32);
    if (f->library != KM_KERAS_OPS || km_dtype_size(x->dtype) > 2) return x;
    return km_cast(f->p, x, x->dtype == KM_UINT8 || x->dtype == KM_UINT16 ? KM_UINT32 : KM_INT32);
}

/* The sum or mean of complex numbers; NULL for any other case. */
static km_value *reduce_complex(km_fn *f, km_reduction kind)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    if (x->dtype != KM_COMPLEX64 || kind == KM_PRODUCT) return NULL;
    km_spectrum z = km_complex_parts(f->p, x);
    km_value *real = reduce_as_asked(f, kind, z.real);
    return km_complex(f->p, real, reduce_as_asked(f, kind, z.imaginary));
}

static km_value *total(km_fn *f)
{
    km_value *complex_sum = reduce_complex(f, (km_reduction)f->variant);
    if (complex_sum) return complex_sum;
    km_value *x = widened(f, km_fn_numeric(f, KM_FIRST));
    return reduce_as_asked(f, (km_reduction)f->variant,
                           km_cast(f->p, x, km_fn_dtype(f, "dtype", x->dtype)));
}

static km_value *extreme(km_fn *f)
{
    km_value *x = reduce_as_asked(f, (km_reduction)f->variant, km_fn_numeric(f, KM_FIRST));
    if (!km_fn_given(f, "initial")) return x;
    return km_binary(f->p, f->variant == KM_MAX ? KM_MAXIMUM : KM_MINIMUM, x,
                     km_fn_operand(f, "initial", x));
}

static km_value *logical(km_fn *f)
{
    return reduce_as_asked(f, (km_reduction)f->variant,
                           km_cast(f->p, km_fn_numeric(f, KM_FIRST), KM_BOOL));
}

static km_value *mean(km_fn *f)
{
    km_value *complex_mean = reduce_complex(f, KM_MEAN);
    if (complex_mean) return complex_mean;
    km_value *x = km_fn_numeric(f, KM_FIRST);
    if (f->library == KM_KERAS_OPS || x->dtype == KM_FLOAT32 || x->dtype == KM_BOOL)
        return reduce_as_asked(f, KM_MEAN, km_fn_floats(f, KM_FIRST));
    /* TensorFlow's mean of integers is an integer. */
    km_value *sum = reduce_as_asked(f, KM_SUM, km_cast(f->p, x, KM_INT64));
    km_value *count = reduce_as_asked(f, KM_SUM, km_fill(f->p, KM_INT64, x->shape, 1));
    count = km_with_number(f->p, KM_MAXIMUM, count, 1);
    return km_cast(f->p, km_binary(f->p, KM_QUOTIENT, sum, count), x->dtype);
}

static km_value *weighted_mean(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    if (!km_fn_given(f, "weights")) return reduce_as_asked(f, KM_MEAN, x);
    km_value *weights = km_fn_floats(f, "weights");
    if (km_rank(weights) == 1 && km_rank(x) > 1)
        weights = km_along_axis(f->p, weights, km_fn_axis(f, "axis", km_rank(x)), km_rank(x));
    while (km_rank(weights) < km_rank(x)) weights = km_expand_dims(f->p, weights, 0);
    return km_divide(f->p, reduce_as_asked(f, KM_SUM, km_multiply(f->p, x, weights)),
                     reduce_as_asked(f, KM_SUM, weights));
}

/* Drops the axes of a result that kept them, unless keepdims is set. */
static km_value *dropping_axes(km_fn *f, km_value *x)
{
    unsigned axes = km_fn_flag(f, "keepdims") ? 0 : km_fn_axes(f, "axis", km_rank(x));
    for (int axis = km_rank(x); axis-- > 0;)
        if (axes >> axis & 1) x = km_squeeze(f->p, x, axis);
    return x;
}

static km_value *variance(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_moments moments = km_moments_of(f->p, x, km_fn_axes(f, "axis", km_rank(x)), NULL);
    return dropping_axes(f, moments.variance);
}

static km_value *deviation(km_fn *f) { return km_unary(f->p, KM_SQRT, variance(f)); }

static km_value *moments(km_fn *f)
{
    km_value *average = reduce_as_asked(f, KM_MEAN, km_fn_floats(f, KM_FIRST));
    return km_fn_return_pair(f, average, variance(f));
}

/* The largest and smallest of nothing but NaN are NaN, and so is their mean. */
static km_value *ignoring_nan(km_fn *f)
{
    static const float neutral[] = {[KM_MAX] = -INFINITY, [KM_MIN] = INFINITY, [KM_PRODUCT] = 1};
    km_program *p = f->p;
    km_reduction kind = (km_reduction)f->variant;
    km_value *x = km_fn_numeric(f, KM_FIRST), *is_number = km_binary(p, KM_EQUAL, x, x);
    if (x->dtype != KM_FLOAT32)
        return kind == KM_MEAN ? mean(f) : kind == KM_MAX || kind == KM_MIN ? extreme(f) : total(f);
    x = km_select(p, is_number, x, km_scalar(p, neutral[kind]));
    x = reduce_as_asked(f, kind == KM_MEAN ? KM_SUM : kind, x);
    if (kind == KM_SUM || kind == KM_PRODUCT) return x;
    km_value *count = reduce_as_asked(f, KM_SUM, km_cast(p, is_number, KM_FLOAT32));
    return kind == KM_MEAN ? km_divide(p, x, count) : km_select(p, count, x, km_scalar(p, NAN));
}

static km_value *half_sum_of_squares(km_fn *f)
{
    return km_affine(f->p, reduce_as_asked(f, KM_SUM, km_raise(f->p, km_fn_floats(f, KM_FIRST), 2)),
                     0.5F, 0);
}

static km_value *peak_to_peak(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST), *most = reduce_as_asked(f, KM_MAX, x);
    return km_subtract(f->p, most, reduce_as_asked(f, KM_MIN, x));
}

static km_value *count_nonzero(km_fn *f)
{
    km_value *present = km_cast(f->p, km_fn_numeric(f, KM_FIRST), KM_BOOL);
    km_value *count = reduce_as_asked(f, KM_SUM, km_cast(f->p, present, KM_INT32));
    return km_cast(f->p, count, km_fn_dtype(f, "dtype", KM_INT32));
}

static km_value *log_sum_exp(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    unsigned axes = km_fn_axes(f, "axis", km_rank(x));
    km_value *shift = km_reduce(p, KM_MAX, x, axes, true);
    shift = km_or_zero(p, km_with_number(p, KM_LESS, km_unary(p, KM_ABS, shift), INFINITY), shift);
    km_value *sum = km_reduce(p, KM_SUM, km_unary(p, KM_EXP, km_subtract(p, x, shift)), axes, true);
    return dropping_axes(f, km_add(p, km_unary(p, KM_LOG, sum), shift));
}

static km_value *norm(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    unsigned axes = km_fn_axes(f, "axis", km_rank(x));
    bool is_named = km_fn_arg(f, "ord")->kind == KM_ARG_STRING,
         has_order = km_fn_given(f, "ord") && !is_named;
    if (is_named) km_fn_choice(f, "ord", "euclidean fro");
    /* Over two axes an order means a matrix norm. With no axis, TensorFlow flattens instead. */
    if (has_order && (axes & (axes - 1)) && (km_fn_given(f, "axis") || f->library == KM_KERAS_OPS))
        km_fn_refuse(f, "ord", "the Frobenius norm, over two axes,");
    x = km_vector_norm(f->p, x, has_order ? km_fn_number(f, "ord") : 2, axes,
                       km_fn_flag(f, "keepdims"));
    return f->library == KM_TENSORFLOW ? km_cast(f->p, x, km_fn_numeric(f, KM_FIRST)->dtype) : x;
}

/* ---- Running totals ---- */

static km_value *accumulate(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, KM_FIRST);
    x = km_cast(p, x, km_fn_dtype(f, "dtype", x->dtype));
    if (x->dtype == KM_BOOL) x = km_cast(p, x, KM_INT32);
    if (x->dtype == KM_STRING || x->dtype == KM_COMPLEX64) km_fn_refuse(f, "dtype", "a real type");
    int axis = km_fn_axis_or_flatten(f, "axis", &x);
    km_scanning how = {.kind = f->variant, .is_exclusive = km_fn_flag(f, "exclusive")};
    x = km_move_axis(p, km_fn_flag(f, "reverse") ? km_reverse(p, x, axis) : x, axis, -1);
    x = km_move_axis(p, km_scan(p, x, how), -1, axis);
    return km_fn_flag(f, "reverse") ? km_reverse(p, x, axis) : x;
}

static km_value *differences(km_fn *f)
{
    enum { MOST_ROUNDS = 1000 };
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int axis = km_fn_axis(f, "axis", km_rank(x)), rounds = km_fn_integer(f, "n");
    if (rounds > MOST_ROUNDS) km_fn_refuse(f, "n", "1000 or less");
    for (int i = 0; i < rounds; i++) {
        int size = km_size_plus(km_dim(x, axis), -1);
        km_value *later = km_slice(f->p, x, axis, 1, size, 1);
        x = km_binary(f->p, x->dtype == KM_BOOL ? KM_NOT_EQUAL : KM_SUBTRACT, later,
                      km_slice(f->p, x, axis, 0, size, 1));
    }
    return x;
}

#define KERAS "x axis keepdims"
#define TENSORFLOW "input_tensor|input axis|reduction_indices keepdims|keep_dims ~name"

static const km_function FUNCTIONS[] = {
    {"ops.sum K.sum", KERAS, total, KM_SUM},
    {"tf.reduce_sum raw.Sum", TENSORFLOW, total, KM_SUM},
    {"ops.prod K.prod", KERAS " dtype", total, KM_PRODUCT},
    {"tf.reduce_prod raw.Prod", TENSORFLOW, total, KM_PRODUCT},
    {"ops.mean K.mean", KERAS, mean},
    {"tf.reduce_mean raw.Mean", TENSORFLOW, mean},
    {"ops.max ops.amax K.max", KERAS " initial", extreme, KM_MAX},
    {"tf.reduce_max raw.Max", TENSORFLOW, extreme, KM_MAX},
    {"ops.min ops.amin K.min", KERAS " initial", extreme, KM_MIN},
    {"tf.reduce_min raw.Min", TENSORFLOW, extreme, KM_MIN},
    {"ops.any K.any", KERAS, logical, KM_MAX},
    {"tf.reduce_any raw.Any", TENSORFLOW, logical, KM_MAX},
    {"ops.all K.all", KERAS, logical, KM_MIN},
    {"tf.reduce_all raw.All", TENSORFLOW, logical, KM_MIN},
    {"ops.var K.var", KERAS, variance},
    {"tf.reduce_variance", TENSORFLOW, variance},
    {"ops.std K.std", KERAS, deviation},
    {"tf.reduce_std", TENSORFLOW, deviation},
    {"ops.logsumexp K.logsumexp", KERAS, log_sum_exp},
    {"tf.reduce_logsumexp", TENSORFLOW, log_sum_exp},
    {"ops.nansum", KERAS, ignoring_nan, KM_SUM},
    {"ops.nanprod", KERAS, ignoring_nan, KM_PRODUCT},
    {"ops.nanmean", KERAS, ignoring_nan, KM_MEAN},
    {"ops.nanmax", KERAS, ignoring_nan, KM_MAX},
    {"ops.nanmin", KERAS, ignoring_nan, KM_MIN},
    {"tf.l2_loss raw.L2Loss", "t", half_sum_of_squares},
    {"ops.ptp", KERAS, peak_to_peak},
    {"ops.average", "x axis weights", weighted_mean},
    {"ops.moments", "x axes|axis keepdims ~synchronized", moments},
    {"tf.moments", "x axes|axis ~shift keepdims|keep_dims", moments},
    {"v1.moments", "x axes|axis ~shift ~name keepdims|keep_dims", moments},
    {"ops.count_nonzero", "x axis", count_nonzero},
    {"tf.count_nonzero", "input_tensor|input axis|reduction_indices keepdims|keep_dims dtype?int64",
     count_nonzero},
    {"ops.norm", "x ord axis keepdims", norm},
    {"tf.norm", "tensor ord axis keepdims|keep_dims", norm},
    {"tf.reduce_euclidean_norm raw.EuclideanNorm", TENSORFLOW, norm},
    {"ops.cumsum", "x axis dtype", accumulate, KM_SUM},
    {"tf.cumsum K.cumsum raw.Cumsum", "x axis?0 exclusive reverse", accumulate, KM_SUM},
    {"ops.cumprod", "x axis dtype", accumulate, KM_PRODUCT},
    {"tf.cumprod K.cumprod raw.Cumprod", "x axis?0 exclusive reverse", accumulate, KM_PRODUCT},
    {"ops.diff", "a n=1 axis=-1", differences},
    {0},
};
const km_feature km_reduction_functions = {km_functions_role, FUNCTIONS};
