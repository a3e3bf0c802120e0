/* Layers that add noise while training, and otherwise cost nothing. */
#include "keras/layers/layers.h"

float km_dropout_rate(const km_call *call, const char *key)
{
    double rate = km_option_number(call, key, 0);
    if (!(rate >= 0 && rate <= 1)) km_refuse_option(call, key, "a number from 0 to 1");
    return call->training ? (float)rate : 0;
}

km_value *km_dropped(km_call *call, km_value *x, km_shape noise_shape, float rate)
{
    km_program *p = call->p;
    if (rate == 0) return x;
    return km_multiply(p, x, km_dropout_factors(p, km_stream_of(call->layer), noise_shape, rate));
}

/* The variant is the number of spatial axes that share a draw. */
static km_shape shape_of_noise(km_call *call, const km_value *x)
{
    int spatial = call->layer->kind->variant;
    km_shape shape = x->shape;
    for (int axis = 0; axis < spatial; axis++)
        shape.dims[axis + 1 + km_is_channels_first(call)] = 1;
    if (!spatial && km_option(call, "noise_shape")) {
        shape = km_option_shape(call, "noise_shape");
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] < 0 ? km_dim(x, axis) : shape.dims[axis];
    }
    return shape;
}

static km_arg lower_dropout(km_call *call)
{
    float rate = km_dropout_rate(call, "rate");
    if (rate == 0) return km_lower_identity(call);
    int spatial = call->layer->kind->variant;
    km_value *x = km_float_input(call, spatial ? spatial + 2 : 0);
    return km_tensor_arg(km_dropped(call, x, shape_of_noise(call, x), rate));
}

/* Drops to SELU's floor, then restores the mean and the variance. */
static km_arg lower_alpha_dropout(km_call *call)
{
    float rate = km_dropout_rate(call, "rate");
    if (rate == 0) return km_lower_identity(call);
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    const float floor = -KM_SELU_ALPHA * KM_SELU_SCALE;
    float scale = 1 / __builtin_sqrtf((1 - rate) * (1 + rate * floor * floor));
    km_value *keeps = km_draw_kept(p, km_stream_of(call->layer), shape_of_noise(call, x), rate);
    x = km_select(p, keeps, x, km_scalar(p, floor));
    return km_tensor_arg(km_affine(p, x, scale, -scale * floor * rate));
}

static km_arg with_noise(km_call *call, km_scalar_op kind, float mean, float deviation)
{
    if (deviation == 0) return km_lower_identity(call);
    km_value *x = km_float_input(call, 0);
    km_value *noise =
        km_affine(call->p, km_random(call->p, km_stream_of(call->layer), KM_NORMAL, x->shape),
                  deviation, mean);
    return km_tensor_arg(km_binary(call->p, kind, x, noise));
}

static km_arg lower_gaussian_dropout(km_call *call)
{
    float rate = km_dropout_rate(call, "rate");
    return with_noise(call, KM_MULTIPLY, 1, __builtin_sqrtf(rate / (1 - rate)));
}

static km_arg lower_gaussian_noise(km_call *call)
{
    float deviation = (float)km_option_number(call, "stddev", 0);
    return with_noise(call, KM_ADD, 0, call->training ? deviation : 0);
}

#define DROPOUT "rate seed noise_shape data_format"

static const km_layer_kind LAYERS[] = {
    {"Dropout", lower_dropout, 0, KM_KEEPS_MASK, DROPOUT},
    {"SpatialDropout1D", lower_dropout, 1, KM_KEEPS_MASK, DROPOUT},
    {"SpatialDropout2D", lower_dropout, 2, KM_KEEPS_MASK, DROPOUT},
    {"SpatialDropout3D", lower_dropout, 3, KM_KEEPS_MASK, DROPOUT},
    {"GaussianDropout", lower_gaussian_dropout, 0, KM_KEEPS_MASK, DROPOUT},
    {"GaussianNoise", lower_gaussian_noise, 0, KM_KEEPS_MASK, "stddev seed"},
    {"ActivityRegularization", km_lower_identity, 0, KM_KEEPS_MASK, "l1 l2"},
    {0},
};
const km_feature km_regularization_layers = {km_layers_role, LAYERS, "Regularization"};

static const km_layer_kind RARE_LAYERS[] = {
    {"AlphaDropout", lower_alpha_dropout, 0, KM_KEEPS_MASK, DROPOUT},
    {0},
};
const km_feature km_alpha_dropout_layers = {km_layers_role, RARE_LAYERS, "Regularization"};
