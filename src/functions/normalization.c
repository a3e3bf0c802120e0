/* Normalizing, and the losses that models compute inside their graphs. */
#include "functions/function.h"

#include <math.h>

static km_value *sum_of_squares(km_program *p, km_reduction kind, km_value *x, unsigned axes)
{
    return km_reduce(p, kind, km_multiply(p, x, x), axes, true);
}

static km_value *l2_normalize(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    km_value *total = sum_of_squares(f->p, KM_SUM, x, km_fn_axes(f, 1, km_rank(x)));
    total = km_clamp(f->p, total, (float)km_fn_number(f, 2), INFINITY);
    return km_multiply(f->p, x, km_unary(f->p, KM_RSQRT, total));
}

static km_value *normalize(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    km_value *norm = km_vector_norm(f->p, x, km_fn_count(f, 2), km_fn_axes(f, 1, km_rank(x)), true);
    return km_divide(f->p, x, km_clamp(f->p, norm, (float)km_fn_number(f, 3), INFINITY));
}

static km_value *clip_by_norm(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0), *limit = km_fn_floats(f, 1);
    km_value *norm = km_vector_norm(p, x, 2, km_fn_axes(f, 2, km_rank(x)), true);
    return km_divide(p, km_multiply(p, x, limit), km_binary(p, KM_MAXIMUM, norm, limit));
}

/* The parameter in `slot`, which has the sizes of `axes`, shaped to broadcast against `x`. */
static km_value *aligned(km_fn *f, int slot, const km_value *x, unsigned axes)
{
    km_value *parameter = km_fn_floats(f, slot);
    if (!axes || km_rank(parameter) == km_rank(x) || km_count(parameter) == 1) return parameter;
    km_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (!(axes >> axis & 1)) shape.dims[axis] = 1;
    return km_reshape(f->p, parameter, shape);
}

enum { SCALE = 1, OFFSET, AXIS, EPSILON, MEAN, VARIANCE };

static km_value *scale_and_shift(km_fn *f, km_value *x, unsigned axes)
{
    if (km_fn_given(f, SCALE)) x = km_multiply(f->p, x, aligned(f, SCALE, x, axes));
    return km_fn_given(f, OFFSET) ? km_add(f->p, x, aligned(f, OFFSET, x, axes)) : x;
}

static km_value *over_root(km_fn *f, km_value *x, km_value *spread)
{
    spread = km_affine(f->p, spread, 1, (float)km_fn_number(f, EPSILON));
    return km_multiply(f->p, x, km_unary(f->p, KM_RSQRT, spread));
}

static km_value *batch_normalization(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    unsigned axes = km_fn_given(f, AXIS) ? km_fn_axes(f, AXIS, km_rank(x)) : 0;
    x = km_subtract(f->p, x, aligned(f, MEAN, x, axes));
    return scale_and_shift(f, over_root(f, x, aligned(f, VARIANCE, x, axes)), axes);
}

static km_value *layer_normalization(km_fn *f)
{
    enum { RMS_SCALING = 5 };
    km_value *x = km_fn_floats(f, 0);
    unsigned axes = km_fn_axes(f, AXIS, km_rank(x));
    if (!km_fn_flag(f, RMS_SCALING))
        return scale_and_shift(f, km_standardize(f->p, x, axes, (float)km_fn_number(f, EPSILON)),
                               axes);
    f->slots[OFFSET].kind = KM_ARG_NONE;
    return scale_and_shift(f, over_root(f, x, km_variance_of(f->p, x, axes, true)), axes);
}

static km_value *rms_normalization(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    km_value *power = sum_of_squares(f->p, KM_MEAN, x, km_fn_axes(f, AXIS, km_rank(x)));
    return scale_and_shift(f, over_root(f, x, power), 0);
}

static km_value *standardize_images(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0);
    int first = km_axis(-3, km_rank(x)), pixels = km_shape_product(&x->shape, first, first + 3);
    unsigned axes = 7U << first;
    km_value *deviation = km_unary(p, KM_SQRT, km_variance_of(p, x, axes, true));
    deviation = km_clamp(p, deviation, 1 / sqrtf((float)km_max(pixels, 1)), INFINITY);
    return km_divide(p, km_subtract(p, x, km_reduce(p, KM_MEAN, x, axes, true)), deviation);
}

static km_value *local_response(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0);
    int radius = km_size(km_fn_integer(f, 1)), last = km_axis(-1, km_rank(x));
    km_value *squares = km_pad_axis(p, km_multiply(p, x, x), last, radius, radius, 0);
    squares = km_sliding(p, squares, last, km_size(2 * (int64_t)radius + 1), 1, 1);
    km_value *total = km_reduce(p, KM_SUM, squares, 2U << last, false);
    total = km_affine(p, total, (float)km_fn_number(f, 3), (float)km_fn_number(f, 2));
    return km_divide(p, x, km_raise(p, total, km_fn_number(f, 4)));
}

/* ---- Slots: target, output, from_logits, axis ---- */

static km_value *clipped_log(km_program *p, km_value *probability)
{
    const float epsilon = 1e-7F;
    return km_unary(p, KM_LOG, km_clamp(p, probability, epsilon, 1 - epsilon));
}

static km_value *binary_crossentropy(km_fn *f)
{
    km_program *p = f->p;
    km_value *target = km_fn_floats(f, 0), *x = km_fn_floats(f, 1);
    if (km_fn_flag(f, 2))
        return km_subtract(p, km_unary(p, KM_SOFTPLUS, x), km_multiply(p, x, target));
    /* Keras 2 adds its epsilon again after clipping. */
    float extra = f->library == KM_BACKEND && f->call->layer->dialect.major < 3 ? 1e-7F : 0;
    x = km_clamp(p, x, 1e-7F, 1 - 1e-7F);
    km_value *yes = km_multiply(p, target, km_unary(p, KM_LOG, km_affine(p, x, 1, extra)));
    km_value *miss = km_unary(p, KM_LOG, km_affine(p, km_affine(p, x, -1, 1), 1, extra));
    return km_subtract(p, km_multiply(p, km_affine(p, target, 1, -1), miss), yes);
}

static km_value *categorical_crossentropy(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 1);
    unsigned axes = km_fn_axes(f, 3, km_rank(x));
    x = km_fn_flag(f, 2)
            ? km_call_path(f->call, "ops.log_softmax", (km_arg[]){f->slots[1], f->slots[3]}, 2)
                  .value
            : clipped_log(p, km_divide(p, x, km_reduce(p, KM_SUM, x, axes, true)));
    return km_affine(p, km_reduce(p, KM_SUM, km_multiply(p, km_fn_floats(f, 0), x), axes, false),
                     -1, 0);
}

static km_value *sparse_crossentropy(km_fn *f)
{
    km_value *labels = km_fn_indices(f, 0), *x = km_fn_floats(f, 1);
    if (km_rank(labels) == km_rank(x)) labels = km_squeeze(f->p, labels, -1);
    km_value *classes = km_iota(f->p, km_dim(x, -1));
    labels = km_gather(f->p, classes, labels, 0, false); /* checks their range */
    f->slots[0] =
        km_tensor_arg(km_binary(f->p, KM_EQUAL, km_expand_dims(f->p, labels, -1), classes));
    if (!km_fn_flag(f, 2)) f->slots[1] = km_tensor_arg(clipped_log(f->p, x));
    f->slots[2] = (km_arg){.kind = KM_ARG_BOOL, .integer = 1, .number = 1};
    return categorical_crossentropy(f);
}

const km_function km_normalization_functions[] = {
    {"tf.l2_normalize K.l2_normalize", "x axis|dim epsilon=1e-12", l2_normalize},
    {"ops.normalize", "x axis=-1 order=2 epsilon?1e-7", normalize},
    {"tf.clip_by_norm", "t clip_norm axes", clip_by_norm},
    {"ops.batch_normalization", "x mean@5 variance axis@3 offset@2 scale@1 epsilon=1e-3@4",
     batch_normalization},
    {"tf.batch_normalization", "x mean@5 variance offset@2 scale@1 variance_epsilon@4",
     batch_normalization},
    {"K.batch_normalization", "x mean@5 var beta@2 gamma@1 axis=-1@3 epsilon=1e-3",
     batch_normalization},
    {"ops.layer_normalization", "x gamma beta axis=-1 epsilon?1e-7 rms_scaling",
     layer_normalization},
    {"ops.rms_normalization", "x scale axis=-1@3 epsilon?1e-7", rms_normalization},
    {"tf.image.per_image_standardization", "image", standardize_images},
    {"tf.local_response_normalization tf.lrn raw.LRN",
     "input depth_radius=5 bias=1 alpha=1 beta=0.5", local_response},
    {"ops.binary_crossentropy K.binary_crossentropy", "target output from_logits",
     binary_crossentropy},
    {"tf.sigmoid_cross_entropy_with_logits", "labels logits =true", binary_crossentropy},
    {"ops.categorical_crossentropy K.categorical_crossentropy", "target output from_logits axis=-1",
     categorical_crossentropy},
    {"tf.softmax_cross_entropy_with_logits", "labels logits =true axis|dim?-1",
     categorical_crossentropy},
    {"ops.sparse_categorical_crossentropy K.sparse_categorical_crossentropy",
     "target output from_logits !axis=-1 =-1", sparse_crossentropy},
    {"tf.sparse_softmax_cross_entropy_with_logits", "labels logits =true =-1", sparse_crossentropy},
    {0}};
