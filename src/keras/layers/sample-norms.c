/* Layers that normalize by their input's own statistics. */
#include "keras/layers/full-layers.h"

#include <math.h>

static km_value *clipped(km_call *call, km_value *x, const char *low, float sign, const char *high)
{
    km_layer holder = {.config = km_json_get(call->layer->config, "renorm_clipping")};
    km_call bounds = {.p = call->p, .layer = &holder};
    float least = sign * (float)km_option_number(&bounds, low, -sign * INFINITY);
    return km_clamp(call->p, x, least, (float)km_option_number(&bounds, high, INFINITY));
}

/* Batch renormalization changes only training, where it moves `mean` and returns a new `scale`. */
km_value *km_renormalize(km_call *call, const km_value *x, unsigned axes, const km_shape *shape,
                         km_value **mean, km_value *scale)
{
    km_program *p = call->p;
    km_frozen(call, "moving_stddev", KM_FLOAT32, *shape, "ones");
    km_value *center = km_frozen(call, "renorm_mean", KM_FLOAT32, *shape, "zeros");
    km_value *spread = km_frozen(call, "renorm_stddev", KM_FLOAT32, *shape, "ones");
    if (!call->training || !call->layer->trainable) return scale;
    float least = sqrtf((float)km_option_number(call, "epsilon", 1e-3));
    spread = km_clamp(p, km_along_axes(p, spread, x, axes), least, INFINITY);
    km_value *ratio = km_divide(p, km_scalar(p, 1), km_multiply(p, scale, spread));
    km_value *shift =
        km_divide(p, km_subtract(p, *mean, km_along_axes(p, center, x, axes)), spread);
    scale = km_multiply(p, scale, clipped(call, ratio, "rmin", 1, "rmax"));
    *mean = km_subtract(p, *mean, km_divide(p, clipped(call, shift, "dmax", -1, "dmax"), scale));
    return scale;
}

static km_value *weight_along(km_call *call, const char *name, const char *start, km_value *x,
                              unsigned axes)
{
    km_value *weight = km_trainable(call, name, km_sizes_of_axes(x, axes), start);
    return km_along_axes(call->p, weight, x, axes);
}

static km_arg scaled_and_centered(km_call *call, km_value *x, unsigned axes)
{
    if (km_option_flag(call, "scale", true))
        x = km_multiply(call->p, x, weight_along(call, "gamma", "ones", x, axes));
    if (km_option_flag(call, "center", true))
        x = km_add(call->p, x, weight_along(call, "beta", "zeros", x, axes));
    return km_tensor_arg(x);
}

km_arg km_lower_layer_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    float epsilon = (float)km_option_number(call, "epsilon", 1e-3);
    if (!km_option_flag(call, "rms_scaling", false))
        return scaled_and_centered(call, km_standardize(p, x, axes, epsilon), axes);
    km_value *variance = km_moments_of(p, x, axes, NULL).variance; /* in spite of the name */
    x = km_multiply(p, x, km_inverse_deviation(p, variance, epsilon));
    return km_tensor_arg(km_multiply(p, x, weight_along(call, "gamma", "ones", x, axes)));
}

km_arg km_lower_group_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    int axis = km_axis(km_option_integer(call, "axis", -1), km_rank(x));
    int channels = km_known_dim(x, axis);
    int groups = km_option_integer(call, "groups", 32);
    groups = groups == -1 ? channels : groups;
    if (groups < 1 || channels % groups)
        km_refuse_option(call, "groups", "a divisor of the channels, or -1");
    km_shape shape = x->shape;
    shape.dims[axis] = channels / groups;
    km_shape_insert(&shape, axis, groups);
    unsigned within = ((1U << shape.rank) - 2) & ~(1U << axis);
    float epsilon = (float)km_option_number(call, "epsilon", 1e-3);
    km_value *y = km_reshape(p, x, shape);
    km_value *mask = km_is_keras3(call) ? NULL : km_input_mask(call);
    if (mask) {
        mask = km_reshape(p, km_broadcast(p, mask, x->shape), shape);
        km_moments moments = km_moments_of(p, y, within, mask);
        y = km_subtract(p, y, moments.mean);
        y = km_multiply(p, y, km_inverse_deviation(p, moments.variance, epsilon));
    } else {
        y = km_standardize(p, y, within, epsilon);
    }
    return scaled_and_centered(call, km_reshape(p, y, x->shape), 1U << axis);
}

km_arg km_lower_rms_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    km_value *scale = km_trainable(call, "scale", km_sizes_of_axes(x, axes), "ones");
    km_value *square = km_reduce(p, KM_MEAN, km_multiply(p, x, x), axes, true);
    float epsilon = (float)km_option_number(call, "epsilon", 1e-6);
    x = km_multiply(p, x, km_inverse_deviation(p, square, epsilon));
    return km_tensor_arg(km_multiply(p, x, scale)); /* along the last axes, whatever `axis` is */
}

/* Divides by the length over `axes`, or by `shortest` if that is more. */
km_value *km_unit_length(km_program *p, km_value *x, unsigned axes, float shortest)
{
    x = km_cast(p, x, KM_FLOAT32);
    km_value *square = km_reduce(p, KM_SUM, km_multiply(p, x, x), axes, true);
    square = km_clamp(p, square, shortest * shortest, INFINITY);
    return km_multiply(p, x, km_unary(p, KM_RSQRT, square));
}

km_arg km_lower_unit_norm(km_call *call)
{
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    return km_tensor_arg(km_unit_length(call->p, x, axes, km_is_keras3(call) ? 1e-12F : 1e-6F));
}
