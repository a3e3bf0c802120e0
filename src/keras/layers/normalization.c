/* Layers that scale and shift by stored statistics. */
#include "keras/layers/full-layers.h"

#include <math.h>

km_shape km_sizes_of_axes(const km_value *x, unsigned axes)
{
    km_shape shape = KM_SCALAR;
    for (int axis = 0; axis < km_rank(x); axis++)
        if (axes >> axis & 1) km_shape_append(&shape, km_known_dim(x, axis));
    return shape;
}

/* The shape of `x` from axis `from` on, with 1 for the axes outside `axes`. */
static km_shape spread_shape(const km_value *x, unsigned axes, int from)
{
    km_shape shape = KM_SCALAR;
    for (int axis = from; axis < km_rank(x); axis++)
        km_shape_append(&shape, axes >> axis & 1 ? km_known_dim(x, axis) : 1);
    return shape;
}

/* Reshapes a weight that spans `axes` of `x`, so that the two broadcast. */
km_value *km_along_axes(km_program *p, km_value *weight, const km_value *x, unsigned axes)
{
    km_shape shape = spread_shape(x, axes, __builtin_ctz(axes | 1U << KM_MAX_RANK));
    return km_shapes_equal(&shape, &weight->shape) ? weight : km_reshape(p, weight, shape);
}

static km_value *masked_mean(km_program *p, km_value *x, unsigned axes, km_value *mask)
{
    if (!mask) return km_reduce(p, KM_MEAN, x, axes, true);
    km_value *weights = km_broadcast(p, km_cast(p, mask, KM_FLOAT32), x->shape);
    km_value *count = km_affine(p, km_reduce(p, KM_SUM, weights, axes, true), 1, 1e-7F);
    x = km_select(p, mask, x, km_scalar(p, 0));
    return km_divide(p, km_reduce(p, KM_SUM, x, axes, true), count);
}

/* `mask` is NULL or broadcasts to `x`. The results keep the rank of `x`. */
km_moments km_moments_of(km_program *p, km_value *x, unsigned axes, km_value *mask)
{
    km_value *mean = masked_mean(p, x, axes, mask);
    km_value *centered = km_subtract(p, x, mean);
    return (km_moments){mean, masked_mean(p, km_multiply(p, centered, centered), axes, mask)};
}

km_value *km_inverse_deviation(km_program *p, km_value *variance, float epsilon)
{
    return km_unary(p, KM_RSQRT, km_affine(p, variance, 1, epsilon));
}

static km_value *statistic(km_call *call, const char *name, km_shape shape, const char *start,
                           const km_value *x, unsigned axes)
{
    return km_along_axes(call->p, km_frozen(call, name, KM_FLOAT32, shape, start), x, axes);
}

static km_moments batch_moments(km_call *call, km_value *x, unsigned axes)
{
    km_value *mask = km_input_mask(call);
    if (mask) /* Keras 2's kernel for images ignores it */
        mask = km_is_keras3(call) || km_rank(x) < 4 ? km_expand_dims(call->p, mask, -1) : NULL;
    return km_moments_of(call->p, x, ~axes & ((1U << km_rank(x)) - 1), mask);
}

/* At inference the scale and the offset depend on weights alone, so they are computed once. */
km_arg km_lower_batch_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    km_shape shape = axes & (axes - 1) ? spread_shape(x, axes, 0) : km_sizes_of_axes(x, axes);
    km_value *gamma = NULL;
    km_value *beta = km_scalar(p, 0);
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
    km_value *scale = km_inverse_deviation(p, moments.variance, epsilon);
    if (km_option_flag(call, "renorm", false))
        scale = KM_IN_FULL(km_renormalize(call, x, axes, &shape, &moments.mean, scale));
    if (gamma) scale = km_multiply(p, scale, gamma);
    km_value *offset = km_subtract(p, beta, km_multiply(p, moments.mean, scale));
    return km_tensor_arg(km_add(p, km_multiply(p, x, scale), offset));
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

km_arg km_lower_normalization(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    bool is_scalar = cJSON_IsNull(cJSON_GetObjectItemCaseSensitive(call->layer->config, "axis"));
    unsigned axes = is_scalar ? 0 : km_option_axes(call, "axis", km_rank(x), -1);
    km_value *mean = given_or_adapted(call, "mean", "zeros", x, axes);
    km_value *variance = given_or_adapted(call, "variance", "ones", x, axes);
    if (!km_option(call, "mean")) km_frozen(call, "count", KM_INT64, KM_SCALAR, "zeros");
    km_value *deviation = km_clamp(p, km_unary(p, KM_SQRT, variance), 1e-7F, INFINITY);
    if (km_option_flag(call, "invert", false))
        return km_tensor_arg(km_add(p, km_multiply(p, x, deviation), mean));
    /* Adding and multiplying fuse. Features are still divided: one may lie on a bin's very edge. */
    x = km_add(p, x, km_affine(p, mean, -1, 0));
    if (km_rank(x) < 4) return km_tensor_arg(km_divide(p, x, deviation));
    return km_tensor_arg(km_multiply(p, x, km_divide(p, km_scalar(p, 1), deviation)));
}

km_arg km_lower_rescaling(km_call *call)
{
    km_value *x = km_multiply(call->p, km_float_input(call, 0), stored_floats(call, "scale", 1));
    const cJSON *offset = km_option(call, "offset");
    if (offset && (!cJSON_IsNumber(offset) || offset->valuedouble != 0))
        x = km_add(call->p, x, stored_floats(call, "offset", 0));
    return km_tensor_arg(x);
}
