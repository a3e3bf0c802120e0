/* Functions of one tensor, element by element. */
#include "functions/function.h"

#include <float.h>
#include <math.h>

#define PI 3.14159265358979323846

static km_value *identity(km_fn *f) { return km_fn_tensor(f, 0); }

static km_value *vectorized(km_fn *f)
{
    return km_unary(f->p, (km_activation_kind)f->variant, km_fn_floats(f, 0));
}

enum { GIVES_FLOATS, KEEPS_DTYPE, GIVES_BOOLS };

static km_value *scalar_math(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0), *y = km_apply(f->p, f->math, km_cast(f->p, x, KM_FLOAT32));
    if (f->variant == GIVES_FLOATS) return y;
    return km_cast(f->p, y, f->variant == KEEPS_DTYPE ? x->dtype : KM_BOOL);
}

static km_value *negated(km_program *p, km_value *x)
{
    if (x->dtype == KM_FLOAT32) return km_multiply(p, x, km_scalar(p, -1));
    return km_subtract(p, km_typed_scalar(p, x->dtype, 0), x);
}

static km_value *negative(km_fn *f) { return negated(f->p, km_fn_numeric(f, 0)); }

static km_value *absolute(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, 0);
    switch (x->dtype) {
    case KM_COMPLEX64:
        return km_unary(p, KM_SQRT,
                        km_add(p, km_raise(p, km_complex_part(p, x, 0), 2),
                               km_raise(p, km_complex_part(p, x, 1), 2)));
    case KM_FLOAT32: return km_unary(p, KM_ABS, x);
    case KM_BOOL:
    case KM_UINT8:
    case KM_UINT16:
    case KM_UINT32: return x;
    default: return km_binary(p, KM_MAXIMUM, x, negated(p, x));
    }
}

static km_value *square(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    if (x->dtype == KM_BOOL) x = km_cast(f->p, x, KM_INT32);
    return km_multiply(f->p, x, x);
}

static km_value *clipped_sqrt(km_fn *f)
{
    return km_unary(f->p, KM_SQRT, km_clamp(f->p, km_fn_floats(f, 0), 0, INFINITY));
}

static km_value *reciprocal(km_fn *f)
{
    return km_divide(f->p, km_scalar(f->p, 1), km_fn_floats(f, 0));
}

static km_value *round_to(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    int decimals = km_fn_given(f, 1) ? km_fn_integer(f, 1) : 0;
    if (x->dtype != KM_FLOAT32 && decimals >= 0) return x;
    if (decimals == 0) return km_unary(f->p, KM_ROUND, x);
    km_value *factor = km_scalar(f->p, (float)pow(10, decimals));
    km_value *whole = km_unary(f->p, KM_ROUND, km_multiply(f->p, x, factor));
    return km_cast(f->p, km_divide(f->p, whole, factor), x->dtype);
}

static km_value *truncate(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    return x->dtype == KM_FLOAT32 ? km_apply(f->p, truncf, x) : x;
}

static km_value *nan_to_number(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, 0);
    if (x->dtype != KM_FLOAT32) return x;
    km_value *y = km_select(p, km_binary(p, KM_NOT_EQUAL, x, x), km_fn_floats(f, 1), x);
    for (int slot = 2; slot <= 3; slot++) {
        float sign = slot == 2 ? 1 : -1;
        km_value *is_infinite = km_binary(p, KM_EQUAL, x, km_scalar(p, sign * INFINITY));
        km_value *limit =
            km_fn_given(f, slot) ? km_fn_floats(f, slot) : km_scalar(p, sign * FLT_MAX);
        y = km_select(p, is_infinite, limit, y);
    }
    return y;
}

static float sign(float x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
static float is_nan(float x) { return isnan(x) ? 1 : 0; }
static float is_infinite(float x) { return isinf(x) ? 1 : 0; }
static float is_finite(float x) { return isfinite(x) ? 1 : 0; }
static float is_positive_infinity(float x) { return x == INFINITY ? 1 : 0; }
static float is_negative_infinity(float x) { return x == -INFINITY ? 1 : 0; }
static float has_sign_bit(float x) { return signbit(x) ? 1 : 0; }
static float to_radians(float x) { return x * (float)(PI / 180); }
static float to_degrees(float x) { return x * (float)(180 / PI); }
static float sinc(float x) { return x == 0 ? 1 : sinf((float)PI * x) / ((float)PI * x); }
static float reciprocal_or_zero(float x) { return x == 0 ? 0 : 1 / x; }

/* Newton's method on log(erfc), which is concave, so it converges from above. */
static float inverse_erf(float x)
{
    enum { STEPS = 8 };
    double tail = 1 - fabs((double)x);
    if (!(tail > 0)) return tail == 0 ? x * INFINITY : NAN;
    if (fabsf(x) < 1e-4F) return x * (float)(sqrt(PI) / 2);
    double y = sqrt(-log(tail));
    for (int i = 0; i < STEPS; i++) y += log(erfc(y) / tail) * erfc(y) * exp(y * y) * sqrt(PI) / 2;
    return copysignf((float)y, x);
}

const km_function km_math_functions[] = {
    {"ops.copy ops.stop_gradient K.stop_gradient K.identity", "x|variable", identity},
    {"tf.identity tf.stop_gradient raw.Identity raw.StopGradient raw.Snapshot", "input", identity},
    {"K.to_dense tf.sparse.to_dense", "tensor|sp_input !default_value ~validate_indices", identity},
    {"ops.negative tf.negative raw.Neg", "x", negative},
    {"ops.abs ops.absolute tf.abs K.abs raw.Abs raw.ComplexAbs", "x", absolute},
    {"ops.square tf.square K.square raw.Square", "x", square},
    {"ops.reciprocal tf.reciprocal raw.Reciprocal raw.Inv", "x", reciprocal},
    {"ops.round tf.round tf.rint K.round raw.Round raw.Rint", "x decimals", round_to},
    {"ops.trunc", "x", truncate},
    {"ops.nan_to_num", "x nan?0.0 posinf neginf", nan_to_number},
    {"K.sqrt", "x", clipped_sqrt},
    {"ops.sqrt tf.sqrt raw.Sqrt", "x", vectorized, KM_SQRT},
    {"ops.rsqrt tf.rsqrt raw.Rsqrt", "x", vectorized, KM_RSQRT},
    {"ops.fabs", "x", vectorized, KM_ABS},
    {"ops.exp tf.exp K.exp raw.Exp", "x", vectorized, KM_EXP},
    {"ops.log tf.log K.log raw.Log", "x", vectorized, KM_LOG},
    {"ops.floor tf.floor raw.Floor", "x", vectorized, KM_FLOOR},
    {"ops.ceil tf.ceil raw.Ceil", "x", vectorized, KM_CEIL},
    {"ops.tanh tf.tanh K.tanh raw.Tanh", "x", vectorized, KM_TANH},
    {"ops.sigmoid tf.sigmoid K.sigmoid raw.Sigmoid", "x", vectorized, KM_SIGMOID},
    {"ops.softplus tf.softplus K.softplus raw.Softplus", "x|features", vectorized, KM_SOFTPLUS},
    {"ops.softsign tf.softsign K.softsign raw.Softsign", "x|features", vectorized, KM_SOFTSIGN},
    {"ops.hard_silu ops.hard_swish", "x", vectorized, KM_HARD_SWISH},
    {"ops.sin tf.sin K.sin raw.Sin", "x", scalar_math, GIVES_FLOATS, sinf},
    {"ops.cos tf.cos K.cos raw.Cos", "x", scalar_math, GIVES_FLOATS, cosf},
    {"ops.tan tf.tan raw.Tan", "x", scalar_math, GIVES_FLOATS, tanf},
    {"ops.sinh tf.sinh raw.Sinh", "x", scalar_math, GIVES_FLOATS, sinhf},
    {"ops.cosh tf.cosh raw.Cosh", "x", scalar_math, GIVES_FLOATS, coshf},
    {"ops.arcsin tf.asin raw.Asin", "x", scalar_math, GIVES_FLOATS, asinf},
    {"ops.arccos tf.acos raw.Acos", "x", scalar_math, GIVES_FLOATS, acosf},
    {"ops.arctan tf.atan raw.Atan", "x", scalar_math, GIVES_FLOATS, atanf},
    {"ops.arcsinh tf.asinh raw.Asinh", "x", scalar_math, GIVES_FLOATS, asinhf},
    {"ops.arccosh tf.acosh raw.Acosh", "x", scalar_math, GIVES_FLOATS, acoshf},
    {"ops.arctanh tf.atanh raw.Atanh", "x", scalar_math, GIVES_FLOATS, atanhf},
    {"ops.expm1 tf.expm1 raw.Expm1", "x", scalar_math, GIVES_FLOATS, expm1f},
    {"ops.exp2", "x", scalar_math, GIVES_FLOATS, exp2f},
    {"ops.log1p tf.log1p raw.Log1p", "x", scalar_math, GIVES_FLOATS, log1pf},
    {"ops.log2", "x", scalar_math, GIVES_FLOATS, log2f},
    {"ops.log10", "x", scalar_math, GIVES_FLOATS, log10f},
    {"ops.cbrt", "x", scalar_math, GIVES_FLOATS, cbrtf},
    {"ops.erf tf.erf raw.Erf", "x", scalar_math, GIVES_FLOATS, erff},
    {"ops.erfc tf.erfc raw.Erfc", "x", scalar_math, GIVES_FLOATS, erfcf},
    {"ops.erfinv tf.erfinv raw.Erfinv", "x", scalar_math, GIVES_FLOATS, inverse_erf},
    {"tf.lgamma raw.Lgamma", "x", scalar_math, GIVES_FLOATS, lgammaf},
    {"ops.sinc", "x", scalar_math, GIVES_FLOATS, sinc},
    {"ops.deg2rad", "x", scalar_math, GIVES_FLOATS, to_radians},
    {"ops.rad2deg", "x", scalar_math, GIVES_FLOATS, to_degrees},
    {"tf.reciprocal_no_nan", "x", scalar_math, GIVES_FLOATS, reciprocal_or_zero},
    {"ops.sign tf.sign K.sign raw.Sign", "x", scalar_math, KEEPS_DTYPE, sign},
    {"ops.isnan tf.is_nan raw.IsNan", "x", scalar_math, GIVES_BOOLS, is_nan},
    {"ops.isinf tf.is_inf raw.IsInf", "x", scalar_math, GIVES_BOOLS, is_infinite},
    {"ops.isfinite tf.is_finite raw.IsFinite", "x", scalar_math, GIVES_BOOLS, is_finite},
    {"ops.isposinf", "x", scalar_math, GIVES_BOOLS, is_positive_infinity},
    {"ops.isneginf", "x", scalar_math, GIVES_BOOLS, is_negative_infinity},
    {"ops.signbit", "x", scalar_math, GIVES_BOOLS, has_sign_bit},
    {0}};
