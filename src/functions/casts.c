/* Changing dtype. Narrow floats are held as float32, so a cast to one only rounds. */
#include "functions/function.h"
#include "tensor/complex.h"

#include <string.h>

static km_value *convert(km_fn *f, km_value *x)
{
    if (!km_fn_given(f, "dtype")) return x;
    const char *name = km_fn_text(f, "dtype");
    x = km_cast(f->p, x, km_python_dtype(name));
    if (km_equal(name, "float16") || km_equal(name, "half")) return km_narrow(f->p, x, KM_FLOAT16);
    return km_equal(name, "bfloat16") ? km_narrow(f->p, x, KM_BFLOAT16) : x;
}

static km_value *cast(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    if (x->dtype == KM_COMPLEX64 && km_fn_dtype(f, "dtype", x->dtype) != KM_COMPLEX64)
        x = km_complex_part(f->p, x, 0);
    if (km_fn_dtype(f, "dtype", x->dtype) != KM_COMPLEX64 || x->dtype == KM_COMPLEX64)
        return convert(f, x);
    return km_complex(f->p, x, km_scalar(f->p, 0));
}

/* A cast to the dtype that a tensor has already returns that very tensor, and so its mask. */
static km_value *cast_or_keep(km_fn *f)
{
    const km_arg *x = km_fn_arg(f, KM_FIRST);
    if (!x->mask) return cast(f);
    const km_tensor_object *object = km_object_of(x);
    const char *own = km_dtype_name(x->value->dtype);
    if (x->value->dtype == KM_FLOAT32 && object && object->policy) {
        const char *gap = strrchr(object->policy, '_'); /* as in "mixed_float16" */
        own = gap ? gap + 1 : object->policy;
    }
    if (km_fn_given(f, "dtype") && !km_equal(km_fn_text(f, "dtype"), own)) return cast(f);
    f->result = *x;
    return NULL;
}

static km_value *constant(km_fn *f)
{
    km_value *x = cast(f);
    if (!km_fn_given(f, "shape")) return x;
    km_shape shape = km_fn_shape(f, "shape");
    if (km_count(x) != 1) return km_reshape(f->p, x, shape);
    return km_broadcast(f->p, km_reshape(f->p, x, KM_SCALAR), shape);
}

static km_value *saturate_cast(km_fn *f)
{
    km_value *x =
        km_saturate(f->p, km_fn_numeric(f, KM_FIRST), km_dtype_named(km_fn_text(f, "dtype")));
    if (km_equal(km_fn_text(f, "dtype"), "float16"))
        x = km_clamp(f->p, x, -KM_LARGEST_FLOAT16, KM_LARGEST_FLOAT16);
    return convert(f, x);
}

/* Floats span 0 to 1, and integers their whole range. */
static km_value *convert_image(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    km_dtype dtype = km_dtype_named(km_fn_text(f, "dtype"));
    if (x->dtype == dtype) return convert(f, x);
    if (!km_is_real(dtype)) km_fn_refuse(f, "dtype", "a real type");
    if (dtype == KM_FLOAT32)
        return convert(
            f, km_affine(f->p, km_fn_floats(f, KM_FIRST), (float)(1 / km_highest(x->dtype)), 0));
    if (x->dtype != KM_FLOAT32)
        km_fn_refuse(f, "dtype", "a float type, when the image holds integers,");
    x = km_affine(f->p, x, (float)(km_highest(dtype) + 0.5), 0);
    return km_fn_flag(f, "saturate") ? km_saturate(f->p, x, dtype) : km_cast(f->p, x, dtype);
}

/* Narrow and wide floats are held as float32, so their own bits are not at hand. */
static km_dtype exact_dtype(km_fn *f, const char *name)
{
    km_dtype dtype = km_dtype_named(km_fn_text(f, name));
    if (!km_equal(km_fn_text(f, name), km_dtype_name(dtype)) || dtype == KM_STRING ||
        dtype == KM_BOOL)
        km_fn_refuse(f, name, "float32, complex64 or an integer type");
    return dtype;
}

static km_value *bitcast(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    if (x->dtype == KM_STRING) km_fn_refuse(f, KM_FIRST, "numbers");
    if (km_fn_given(f, "T") && x->dtype == KM_FLOAT32) exact_dtype(f, "T");
    km_dtype dtype = exact_dtype(f, "type");
    int from = km_dtype_size(x->dtype), to = km_dtype_size(dtype);
    km_shape shape = x->shape;
    if (from > to) km_shape_append(&shape, from / to);
    if (from < to && (!shape.rank || !km_sizes_agree(shape.dims[--shape.rank], to / from)))
        km_fn_refuse(f, KM_FIRST, km_format(f->p->arena, "a last axis of size %d", to / from));
    if (from < to) shape.dims[shape.rank] = 0;
    return km_reinterpret(f->p, x, dtype, shape);
}

static const km_function FUNCTIONS[] = {
    {"ops.cast ops.array tf.cast K.cast", "x dtype", cast_or_keep},
    {"raw.Cast", "x DstT|dtype ~SrcT !Truncate", cast},
    {"ops.convert_to_tensor", "x dtype !sparse !ragged", cast_or_keep},
    {"tf.convert_to_tensor", "value dtype !dtype_hint", cast_or_keep},
    {"K.cast_to_floatx v1.to_float", "x #dtype=float32", cast_or_keep},
    {"v1.to_int32", "x #dtype=int32", cast_or_keep},
    {"v1.to_int64", "x #dtype=int64", cast_or_keep},
    {"tf.constant", "value dtype shape", constant},
    {"K.constant", "value dtype?float32 shape", constant},
    {"ops.saturate_cast tf.saturate_cast", "x|value dtype", saturate_cast},
    {"tf.image.convert_image_dtype", "image dtype saturate", convert_image},
    {"tf.bitcast raw.Bitcast", "input type ~name T", bitcast},
    {0},
};
const km_feature km_cast_functions = {km_functions_role, FUNCTIONS};
