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

static km_value *scaled(km_call *call, km_value *x, unsigned axes, km_shape stored)
{
    km_value *gamma = km_trainable(call, "gamma", stored, "ones");
    return km_multiply(call->p, x, km_along_axes(call->p, gamma, x, axes));
}

static km_value *scaled_and_centered(km_call *call, km_value *x, unsigned axes, km_shape stored)
{
    if (km_option_flag(call, "scale", true)) x = scaled(call, x, axes, stored);
    if (!km_option_flag(call, "center", true)) return x;
    km_value *beta = km_trainable(call, "beta", stored, "zeros");
    return km_add(call->p, x, km_along_axes(call->p, beta, x, axes));
}

static km_arg lower_layer_norm(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    float epsilon = (float)km_option_number(call, "epsilon", 1e-3);
    km_shape stored = weight_shape(call, x, axes);
    if (km_option_flag(call, "rms_scaling", false))
        return km_tensor_arg(scaled(call, km_unit_variance(p, x, axes, epsilon), axes, stored));
    x = km_standardize(p, x, axes, epsilon, NULL);
    return km_tensor_arg(scaled_and_centered(call, x, axes, stored));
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
    y = km_standardize(p, y, within, epsilon, mask);
    /* The weights take the grouped shape, so that no reshape comes between the last steps. */
    y = scaled_and_centered(call, y, 3U << axis, KM_SHAPE(channels));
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
