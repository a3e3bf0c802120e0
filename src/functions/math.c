/* Functions of one tensor, element by element. */
#include "base/series.h"
#include "functions/function.h"
#include "tensor/complex.h"

#include <float.h>
#include <math.h>

static km_value *identity(km_fn *f) { return km_fn_tensor(f, KM_FIRST); }

static km_value *of_floats(km_fn *f)
{
    return km_unary(f->p, (km_scalar_op)f->variant, km_fn_floats(f, KM_FIRST));
}

static km_value *exponential(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    return x->dtype == KM_COMPLEX64 ? km_complex_exp(f->p, x) : of_floats(f);
}

/* Real numbers, or complex ones. */
static km_value *any_numbers(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    return x->dtype == KM_COMPLEX64 ? x : km_fn_numeric(f, KM_FIRST);
}

static km_value *negated(km_program *p, km_value *x)
{
    if (x->dtype == KM_FLOAT32 || x->dtype == KM_COMPLEX64)
        return km_any_binary(p, KM_MULTIPLY, x, km_scalar(p, -1));
    return km_subtract(p, km_typed_scalar(p, x->dtype, 0), x);
}

static km_value *negative(km_fn *f) { return negated(f->p, any_numbers(f)); }

static km_value *absolute(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST);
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
    km_value *x = any_numbers(f);
    if (x->dtype == KM_BOOL) x = km_cast(f->p, x, KM_INT32);
    return km_any_binary(f->p, KM_MULTIPLY, x, x);
}

static km_value *clipped_sqrt(km_fn *f)
{
    return km_unary(f->p, KM_SQRT, km_clamp(f->p, km_fn_floats(f, KM_FIRST), 0, INFINITY));
}

static km_value *reciprocal(km_fn *f)
{
    return km_any_binary(f->p, KM_DIVIDE, km_scalar(f->p, 1), any_numbers(f));
}

static km_value *round_to(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int decimals = km_fn_given(f, "decimals") ? km_fn_integer(f, "decimals") : 0;
    if (x->dtype != KM_FLOAT32 && decimals >= 0) return x;
    if (decimals == 0) return km_unary(f->p, KM_ROUND, x);
    km_value *factor = km_scalar(f->p, (float)pow(10, decimals));
    km_value *whole = km_unary(f->p, KM_ROUND, km_multiply(f->p, x, factor));
    return km_cast(f->p, km_divide(f->p, whole, factor), x->dtype);
}

static km_value *truncate(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    return x->dtype == KM_FLOAT32 ? km_unary(f->p, KM_TRUNC, x) : x;
}

static km_value *nan_to_number(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, KM_FIRST);
    if (x->dtype != KM_FLOAT32) return x;
    km_value *y = km_select(p, km_binary(p, KM_NOT_EQUAL, x, x), km_fn_floats(f, "nan"), x);
    for (int side = 0; side < 2; side++) {
        const char *name = side ? "neginf" : "posinf";
        float sign = side ? -1 : 1;
        km_value *is_infinite = km_binary(p, KM_EQUAL, x, km_scalar(p, sign * INFINITY));
        km_value *limit =
            km_fn_given(f, name) ? km_fn_floats(f, name) : km_scalar(p, sign * FLT_MAX);
        y = km_select(p, is_infinite, limit, y);
    }
    return y;
}

static km_value *sinc(km_fn *f)
{
    km_program *p = f->p;
    km_value *angle = km_affine(p, km_fn_floats(f, KM_FIRST), (float)KM_PI, 0);
    return km_select(p, angle, km_divide(p, km_unary(p, KM_SIN, angle), angle), km_scalar(p, 1));
}

static km_value *normal_quantile(km_fn *f)
{
    km_value *centred = km_affine(f->p, km_fn_floats(f, KM_FIRST), 2, -1);
    return km_affine(f->p, km_unary(f->p, KM_ERFINV, centred), (float)M_SQRT2, 0);
}

static km_value *bessel_i0(km_fn *f)
{
    km_value *growth = km_unary(f->p, KM_EXP, km_unary(f->p, KM_ABS, km_fn_floats(f, KM_FIRST)));
    return km_multiply(f->p, of_floats(f), growth);
}

static km_value *to_radians(km_fn *f)
{
    return km_affine(f->p, km_fn_floats(f, KM_FIRST), (float)(KM_PI / 180), 0);
}

static km_value *to_degrees(km_fn *f)
{
    return km_affine(f->p, km_fn_floats(f, KM_FIRST), (float)(180 / KM_PI), 0);
}

static km_value *reciprocal_or_zero(km_fn *f)
{
    return km_or_zero(f->p, km_fn_floats(f, KM_FIRST), reciprocal(f));
}

static km_value *sign(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    return km_cast(f->p, km_unary(f->p, KM_SIGN, x), x->dtype);
}

static km_value *has_sign_bit(km_fn *f)
{
    return km_cast(f->p, km_unary(f->p, KM_SIGN_BIT, km_fn_floats(f, KM_FIRST)), KM_BOOL);
}

static km_value *is_nan(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    return km_binary(f->p, KM_NOT_EQUAL, x, x);
}

/* The variant compares its magnitude with infinity. */
static km_value *by_magnitude(km_fn *f)
{
    return km_with_number(f->p, f->variant, km_unary(f->p, KM_ABS, km_fn_floats(f, KM_FIRST)),
                          INFINITY);
}

static km_value *check_numerics(km_fn *f)
{
    const char *expected = km_format(f->p->arena, "finite numbers: %q", km_fn_text(f, "message"));
    return km_fn_checked(f, km_fn_floats(f, KM_FIRST), by_magnitude(f), expected);
}

static km_value *is_infinity(km_fn *f)
{
    return km_with_number(f->p, KM_EQUAL, km_fn_floats(f, KM_FIRST),
                          km_fn_number(f, "sign") * INFINITY);
}

static const km_function FUNCTIONS[] = {
    {"ops.copy ops.stop_gradient K.stop_gradient K.identity", "x|variable", identity},
    {"tf.identity tf.stop_gradient raw.Identity raw.StopGradient raw.Snapshot", "input", identity},
    {"tf.guarantee_const raw.GuaranteeConst raw.DeepCopy raw.PreventGradient", "input ~message",
     identity},
    {"K.to_dense tf.sparse.to_dense", "tensor|sp_input !default_value ~validate_indices", identity},
    {"ops.negative tf.negative raw.Neg", "x", negative},
    {"ops.abs ops.absolute tf.abs K.abs raw.Abs raw.ComplexAbs", "x", absolute},
    {"ops.square tf.square K.square raw.Square", "x", square},
    {"ops.reciprocal tf.reciprocal raw.Reciprocal raw.Inv", "x", reciprocal},
    {"ops.round tf.round tf.rint K.round raw.Round raw.Rint", "x decimals", round_to},
    {"ops.trunc", "x", truncate},
    {"ops.nan_to_num", "x nan?0.0 posinf neginf", nan_to_number},
    {"K.sqrt", "x", clipped_sqrt},
    {"ops.sqrt tf.sqrt raw.Sqrt", "x", of_floats, KM_SQRT},
    {"ops.rsqrt tf.rsqrt raw.Rsqrt", "x", of_floats, KM_RSQRT},
    {"ops.fabs", "x", of_floats, KM_ABS},
    {"ops.exp tf.exp K.exp raw.Exp", "x", exponential, KM_EXP},
    {"ops.log tf.log K.log raw.Log", "x", of_floats, KM_LOG},
    {"ops.floor tf.floor raw.Floor", "x", of_floats, KM_FLOOR},
    {"ops.ceil tf.ceil raw.Ceil", "x", of_floats, KM_CEIL},
    {"ops.tanh tf.tanh K.tanh raw.Tanh", "x", of_floats, KM_TANH},
    {"ops.sigmoid tf.sigmoid K.sigmoid raw.Sigmoid", "x", of_floats, KM_SIGMOID},
    {"ops.softplus tf.softplus K.softplus raw.Softplus", "x|features", of_floats, KM_SOFTPLUS},
    {"ops.softsign tf.softsign K.softsign raw.Softsign", "x|features", of_floats, KM_SOFTSIGN},
    {"ops.hard_silu ops.hard_swish", "x", of_floats, KM_HARD_SWISH},
    {"ops.sin tf.sin K.sin raw.Sin", "x", of_floats, KM_SIN},
    {"ops.cos tf.cos K.cos raw.Cos", "x", of_floats, KM_COS},
    {"ops.tan tf.tan raw.Tan", "x", of_floats, KM_TAN},
    {"ops.sinh tf.sinh raw.Sinh", "x", of_floats, KM_SINH},
    {"ops.cosh tf.cosh raw.Cosh", "x", of_floats, KM_COSH},
    {"ops.arcsin tf.asin raw.Asin", "x", of_floats, KM_ASIN},
    {"ops.arccos tf.acos raw.Acos", "x", of_floats, KM_ACOS},
    {"ops.arctan tf.atan raw.Atan", "x", of_floats, KM_ATAN},
    {"ops.arcsinh tf.asinh raw.Asinh", "x", of_floats, KM_ASINH},
    {"ops.arccosh tf.acosh raw.Acosh", "x", of_floats, KM_ACOSH},
    {"ops.arctanh tf.atanh raw.Atanh", "x", of_floats, KM_ATANH},
    {"ops.expm1 tf.expm1 raw.Expm1", "x", of_floats, KM_EXPM1},
    {"ops.exp2", "x", of_floats, KM_EXP2},
    {"ops.log1p tf.log1p raw.Log1p", "x", of_floats, KM_LOG1P},
    {"ops.log2", "x", of_floats, KM_LOG2},
    {"ops.log10", "x", of_floats, KM_LOG10},
    {"ops.cbrt", "x", of_floats, KM_CBRT},
    {"ops.erf tf.erf raw.Erf", "x", of_floats, KM_ERF},
    {"ops.erfc tf.erfc raw.Erfc", "x", of_floats, KM_ERFC},
    {"ops.erfinv tf.erfinv raw.Erfinv", "x", of_floats, KM_ERFINV},
    {"tf.lgamma raw.Lgamma", "x", of_floats, KM_LGAMMA},
    {"tf.digamma raw.Digamma", "x", of_floats, KM_DIGAMMA},
    {"tf.bessel_i0e raw.BesselI0e", "x", of_floats, KM_BESSEL_I0E},
    {"ops.i0 tf.bessel_i0 raw.BesselI0", "x", bessel_i0, KM_BESSEL_I0E},
    {"tf.ndtri raw.Ndtri", "x", normal_quantile},
    {"ops.sinc", "x", sinc},
    {"ops.deg2rad", "x", to_radians},
    {"ops.rad2deg", "x", to_degrees},
    {"tf.reciprocal_no_nan", "x", reciprocal_or_zero},
    {"ops.sign tf.sign K.sign raw.Sign", "x", sign},
    {"ops.isnan tf.is_nan raw.IsNan", "x", is_nan},
    {"ops.isinf tf.is_inf raw.IsInf", "x", by_magnitude, KM_EQUAL},
    {"ops.isfinite tf.is_finite raw.IsFinite", "x", by_magnitude, KM_LESS},
    {"tf.debugging.check_numerics v1.check_numerics raw.CheckNumerics raw.CheckNumericsV2",
     "tensor message", check_numerics, KM_LESS},
    {"ops.isposinf", "x #sign=1", is_infinity},
    {"ops.isneginf", "x #sign=-1", is_infinity},
    {"ops.signbit", "x", has_sign_bit},
    {0},
};
const km_feature km_math_functions = {km_functions_role, FUNCTIONS};
