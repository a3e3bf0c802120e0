/* Layers that scale and shift by stored statistics. */
#include "keras/layers/layers.h"

#include <math.h>

km_role km_renormalizer_role = "batch renormalization";

/* The shape of `x`, with 1 for the axes outside `axes`. */
static km_shape spread_shape(const km_value *x, unsigned axes)
{
    km_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes >> axis & 1 ? km_known_dim(x, axis) : 1;
    return shape;
}

static km_value *statistic(km_call *call, const char *name, km_shape shape, const char *start,
                           const km_value *x, unsigned axes)
{
    return km_along_axes(call->p, km_frozen(call, name, KM_FLOAT32, shape, start), x, axes);
}

static km_moments batch_moments(km_call *call, km_value *x, unsigned axes)
{
    km_value *mask = km_input_mask(call);
    bool reads_mask = km_rank(x) < 4 || km_keras_has(call, KM_BATCH_NORM_MASKS_IMAGES);
    mask = mask && reads_mask ? km_expand_dims(call->p, mask, -1) : NULL;
    return km_moments_of(call->p, x, ~axes & km_all_axes(x), mask);
}

static km_arg lower_batch_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    km_shape shape = axes & (axes - 1) ? spread_shape(x, axes) : km_sizes_of_axes(x, axes);
    km_value *gamma = NULL, *beta = NULL;
    if (km_option_flag(call, "scale", true))
        gamma = km_along_axes(p, km_trainable(call, "gamma", shape, "ones"), x, axes);
    if (km_option_flag(call, "center", true))
        beta = km_along_axes(p, km_trainable(call, "beta", shape, "zeros"), x, axes);
    km_moments moments;
    moments.mean = statistic(call, "moving_mean", shape, "zeros", x, axes);
    moments.variance = statistic(call, "moving_variance", shape, "ones", x, axes);
    bool uses_batch = call->training && call->layer->trainable;
    if (uses_batch) moments = batch_moments(call, x, axes);
    float epsilon = (float)km_option_number(call, "epsilon", 1e-3);
    km_value *factor = km_inverse_deviation(p, moments.variance, epsilon);
    if (km_option_flag(call, "renorm", false)) {
        const km_renormalizer *renormalizer = km_need_part(km_renormalizer_role);
        factor = renormalizer->adjust(call, x, axes, &shape, &moments.mean, factor);
    }
    return km_tensor_arg(km_batch_normalize(p, x, moments.mean, factor, gamma, beta));
}

/* A number, a list or an array in the config. */
static km_value *stored_floats(km_call *call, const char *key, float fallback)
{
    const cJSON *json = km_option(call, key);
    if (!json) return km_scalar(call->p, fallback);
    km_arg stored = km_arg_from_json(call->p, json);
    return km_cast(call->p, km_arg_tensor(call->p, &stored), KM_FLOAT32);
}

static km_value *given_or_adapted(km_call *call, const char *name, const char *start,
                                  const km_value *x, unsigned axes)
{
    km_shape shape = km_sizes_of_axes(x, axes);
    if (!km_option(call, "mean")) return statistic(call, name, shape, start, x, axes);
    km_value *given = stored_floats(call, name, 1);
    if (km_count(given) != km_shape_count(&shape)) given = km_broadcast(call->p, given, shape);
    return km_along_axes(call->p, given, x, axes);
}

static km_arg lower_normalization(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    bool is_scalar = cJSON_IsNull(km_json_member(call->layer->config, "axis"));
    unsigned axes = is_scalar ? 0 : km_option_axes(call, "axis", km_rank(x), -1);
    km_value *mean = given_or_adapted(call, "mean", "zeros", x, axes);
    km_value *variance = given_or_adapted(call, "variance", "ones", x, axes);
    if (!km_option(call, "mean")) km_frozen(call, "count", KM_INT64, KM_SCALAR, "zeros");
    km_value *deviation = km_clamp(p, km_unary(p, KM_SQRT, variance), 1e-7F, INFINITY);
    if (km_option_flag(call, "invert", false))
        return km_tensor_arg(km_add(p, km_multiply(p, x, deviation), mean));
    /* Multiplying is faster, but features are divided: one may lie on the very edge of a bin. */
    x = km_add(p, x, km_affine(p, mean, -1, 0));
    if (km_rank(x) < 4) return km_tensor_arg(km_divide(p, x, deviation));
    return km_tensor_arg(km_multiply(p, x, km_divide(p, km_scalar(p, 1), deviation)));
}

/* A layer whose dtype is an integer type rounds its scale and offset too. */
static km_arg lower_rescaling(km_call *call)
{
    km_program *p = call->p;
    km_dtype dtype = km_option_integer_dtype(call, KM_FLOAT32);
    km_value *x = km_cast(p, km_first_input(call)->value, dtype);
    x = km_multiply(p, x, km_cast(p, stored_floats(call, "scale", 1), dtype));
    const cJSON *offset = km_option(call, "offset");
    if (offset && (!cJSON_IsNumber(offset) || offset->valuedouble != 0))
        x = km_add(p, x, km_cast(p, stored_floats(call, "offset", 0), dtype));
    return km_tensor_arg(x);
}

#define BATCH_NORM                                                                                 \
    KM_NORM_OPTIONS "momentum synchronized fused renorm renorm_clipping renorm_momentum"

static const km_layer_kind LAYERS[] = {
    {"BatchNormalization", lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"BatchNormalizationV1", lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"BatchNormalizationV2", lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"SyncBatchNormalization", lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"Normalization", lower_normalization, 0, KM_KEEPS_MASK_3, "axis mean variance invert"},
    {"Rescaling", lower_rescaling, 0, KM_KEEPS_MASK_3, "scale offset"},
    {0},
};
const km_feature km_normalization_layers = {km_layers_role, LAYERS, "Normalization"};
