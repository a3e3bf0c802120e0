/* Changing dtype. Narrow floats are held as float32, so a cast to one only rounds. */
#include "functions/function.h"

#include <math.h>

/* Rounds to `bits` significant bits, halves to even, with subnormals below 2 ** `least`. */
static float rounded(float x, int bits, int least)
{
    if (!isfinite(x) || x == 0) return x;
    int unit = km_max(ilogbf(x), least) - (bits - 1);
    return (float)ldexp(rint(ldexp(x, -unit)), unit);
}

static const float largest_float16 = 65504;

static float to_float16(float x)
{
    float y = rounded(x, 11, -14);
    return fabsf(y) > largest_float16 ? copysignf(INFINITY, x) : y;
}

static float to_bfloat16(float x) { return rounded(x, 8, -126); }

static km_value *convert(km_fn *f, km_value *x)
{
    if (!km_fn_given(f, 1)) return x;
    const char *name = km_fn_text(f, 1);
    x = km_cast(f->p, x, km_dtype_named(name));
    if (km_equal(name, "float16") || km_equal(name, "half")) return km_apply(f->p, to_float16, x);
    return km_equal(name, "bfloat16") ? km_apply(f->p, to_bfloat16, x) : x;
}

static km_value *cast(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    if (x->dtype == KM_COMPLEX64 && km_fn_dtype(f, 1, x->dtype) != KM_COMPLEX64)
        x = km_complex_part(f->p, x, 0);
    if (km_fn_dtype(f, 1, x->dtype) != KM_COMPLEX64 || x->dtype == KM_COMPLEX64)
        return convert(f, x);
    km_arg parts[] = {km_tensor_arg(x), {.kind = KM_ARG_FLOAT}};
    return km_call_path(f->call, "tf.complex", parts, 2).value;
}

static km_value *constant(km_fn *f)
{
    km_value *x = cast(f);
    if (!km_fn_given(f, 2)) return x;
    km_shape shape = km_fn_shape(f, 2);
    if (km_count(x) != 1) return km_reshape(f->p, x, shape);
    return km_broadcast(f->p, km_reshape(f->p, x, KM_SCALAR), shape);
}

static double highest(km_dtype dtype)
{
    bool is_unsigned = dtype == KM_UINT8 || dtype == KM_UINT16 || dtype == KM_UINT32;
    return dtype == KM_BOOL ? 1 : ldexp(1, 8 * km_dtype_size(dtype) - !is_unsigned) - 1;
}

static double lowest(km_dtype dtype)
{
    bool is_signed =
        dtype == KM_INT8 || dtype == KM_INT16 || dtype == KM_INT32 || dtype == KM_INT64;
    return is_signed ? -ldexp(1, 8 * km_dtype_size(dtype) - 1) : 0;
}

km_value *km_saturate(km_program *p, km_value *x, km_dtype dtype)
{
    if (dtype == KM_FLOAT32 || dtype == x->dtype) return km_cast(p, x, dtype);
    double low = lowest(dtype), high = highest(dtype);
    if (x->dtype == KM_FLOAT32) {
        /* The largest of a wide type is not a float, and would round up out of its range. */
        float ceiling = km_dtype_size(dtype) > 2 ? nextafterf((float)high, 0) : (float)high;
        return km_cast(p, km_clamp(p, x, (float)low, ceiling), dtype);
    }
    if (low > lowest(x->dtype)) x = km_binary(p, KM_MAXIMUM, x, km_typed_scalar(p, x->dtype, low));
    if (high < highest(x->dtype))
        x = km_binary(p, KM_MINIMUM, x, km_typed_scalar(p, x->dtype, high));
    return km_cast(p, x, dtype);
}

static km_value *saturate_cast(km_fn *f)
{
    km_value *x = km_saturate(f->p, km_fn_numeric(f, 0), km_dtype_named(km_fn_text(f, 1)));
    if (km_equal(km_fn_text(f, 1), "float16"))
        x = km_clamp(f->p, x, -largest_float16, largest_float16);
    return convert(f, x);
}

/* Floats span 0 to 1, and integers their whole range. */
static km_value *convert_image(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    km_dtype dtype = km_dtype_named(km_fn_text(f, 1));
    if (x->dtype == dtype) return convert(f, x);
    if (dtype == KM_FLOAT32)
        return convert(f, km_affine(f->p, km_fn_floats(f, 0), (float)(1 / highest(x->dtype)), 0));
    if (x->dtype != KM_FLOAT32) km_fn_refuse(f, 1, "a float type, when the image holds integers,");
    x = km_affine(f->p, x, (float)(highest(dtype) + 0.5), 0);
    return km_fn_flag(f, 2) ? km_saturate(f->p, x, dtype) : km_cast(f->p, x, dtype);
}

const km_function km_cast_functions[] = {
    {"ops.cast ops.array tf.cast K.cast", "x dtype", cast},
    {"raw.Cast", "x DstT ~SrcT !Truncate", cast},
    {"ops.convert_to_tensor", "x dtype !sparse !ragged", cast},
    {"tf.convert_to_tensor", "value dtype !dtype_hint", cast},
    {"K.cast_to_floatx v1.to_float", "x =float32", cast},
    {"v1.to_int32", "x =int32", cast},
    {"v1.to_int64", "x =int64", cast},
    {"tf.constant", "value dtype shape", constant},
    {"K.constant", "value dtype?float32 shape", constant},
    {"ops.saturate_cast tf.saturate_cast", "x|value dtype", saturate_cast},
    {"tf.image.convert_image_dtype", "image dtype saturate", convert_image},
    {0}};
