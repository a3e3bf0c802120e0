/* Layers that normalize by their input's own statistics. */
#include "keras/layers/layers.h"

/* A weight's sizes follow the order of the `axis` option. Keras reshapes it, and moves nothing. */
static km_shape weight_shape(km_call *call, const km_value *x, unsigned axes)
{
    km_shape shape = km_sizes_of_axes(x, axes);
    if (shape.rank < 2) return shape;
    int listed[KM_MAX_RANK];
    km_option_integers(call, "axis", shape.rank, 0, listed);
    bool sorts = km_keras_has(call, KM_NORMS_SORT_AXES);
    for (int i = 0; i < shape.rank; i++) {
        int smaller = 0;
        for (int j = 0; j < shape.rank; j++) smaller += listed[j] < listed[i];
        shape.dims[sorts ? smaller : i] = km_dim(x, listed[i]);
    }
    return shape;
}

static km_value *weight_along(km_call *call, const char *name, const char *start, km_value *x,
                              unsigned axes)
{
    km_value *weight = km_trainable(call, name, weight_shape(call, x, axes), start);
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

static km_arg lower_layer_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    float epsilon = (float)km_option_number(call, "epsilon", 1e-3);
    if (!km_option_flag(call, "rms_scaling", false))
        return scaled_and_centered(call, km_standardize(p, x, axes, epsilon, NULL), axes);
    x = km_unit_variance(p, x, axes, epsilon);
    return km_tensor_arg(km_multiply(p, x, weight_along(call, "gamma", "ones", x, axes)));
}

/* A value for each channel, shaped for the groups at `axis` of `x`. NULL if `option` is off. */
static km_value *grouped_weight(km_call *call, const char *option, const char *name,
                                const char *start, km_value *x, int axis)
{
    if (!km_option_flag(call, option, true)) return NULL;
    km_shape stored = KM_SHAPE(km_shape_product(&x->shape, axis, axis + 2));
    return km_along_axes(call->p, km_trainable(call, name, stored, start), x, 3U << axis);
}

static km_arg lower_group_norm(km_call *call)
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
    km_value *mask = km_keras_has(call, KM_GROUP_NORM_READS_MASK) ? km_input_mask(call) : NULL;
    if (mask) mask = km_reshape(p, km_broadcast(p, mask, x->shape), shape);
    km_value *gamma = grouped_weight(call, "scale", "gamma", "ones", y, axis);
    km_value *beta = grouped_weight(call, "center", "beta", "zeros", y, axis);
    km_moments moments = km_moments_of(p, y, within, mask);
    km_value *factor = km_inverse_deviation(p, moments.variance, epsilon);
    y = km_batch_normalize(p, y, moments.mean, factor, gamma, beta);
    return km_tensor_arg(km_reshape(p, y, x->shape));
}

static km_arg lower_rms_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    km_value *scale = km_trainable(call, "scale", weight_shape(call, x, axes), "ones");
    x = km_rms_normalize(p, x, axes, (float)km_option_number(call, "epsilon", 1e-6));
    return km_tensor_arg(km_multiply(p, x, scale)); /* along the last axes, whatever `axis` is */
}

static km_arg lower_unit_norm(km_call *call)
{
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    float least_square = km_keras_has(call, KM_UNIT_LENGTH_BOUNDS_NORM) ? 1e-24F : 1e-12F;
    return km_tensor_arg(km_unit_length(call->p, x, axes, least_square));
}

static const km_layer_kind LAYERS[] = {
    {"LayerNormalization", lower_layer_norm, 0, KM_KEEPS_MASK, KM_NORM_OPTIONS "rms_scaling"},
    {"GroupNormalization", lower_group_norm, 0, KM_KEEPS_MASK, KM_NORM_OPTIONS "groups"},
    {"RMSNormalization", lower_rms_norm, 0, 0, "axis epsilon"},
    {"UnitNormalization", lower_unit_norm, 0, KM_KEEPS_MASK, "axis"},
    {0},
};
const km_feature km_sample_norm_layers = {km_layers_role, LAYERS, "Normalization"};
