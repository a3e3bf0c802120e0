/* The private layers of keras.applications. */
#include "keras/layers/layers.h"

static km_arg lower_layer_scale(km_call *call)
{
    km_shape shape = KM_SHAPE(km_option_count(call, "projection_dim"));
    km_value *gamma = km_trainable(call, "gamma", shape, "ones");
    return km_tensor_arg(km_multiply(call->p, km_float_input(call, 0), gamma));
}

/* While training, drops whole samples. */
static km_arg lower_stochastic_depth(km_call *call)
{
    float rate = km_dropout_rate(call, "drop_path_rate");
    km_value *x = km_ranked_input(call, 0);
    km_shape shape = x->shape;
    for (int axis = 1; axis < shape.rank; axis++) shape.dims[axis] = 1;
    return km_tensor_arg(km_dropped(call, x, shape, rate));
}

static km_arg lower_scaled_sum(km_call *call)
{
    const km_arg *inputs = km_input_list(call, 2, 2);
    km_value *scale = km_scalar(call->p, (float)km_option_number(call, "scale", 1));
    km_value *scaled = km_multiply(call->p, inputs->items[1].value, scale);
    return km_tensor_arg(km_add(call->p, inputs->items[0].value, scaled));
}

static const km_layer_kind LAYERS[] = {
    {"LayerScale", lower_layer_scale, 0, 0, "init_values projection_dim"},
    {"StochasticDepth", lower_stochastic_depth, 0, 0, "drop_path_rate"},
    {"CustomScaleLayer", lower_scaled_sum, 0, 0, "scale"},
    {"Custom>CustomScaleLayer", lower_scaled_sum, 0, 0, "scale"},
    {0},
};
const km_feature km_application_layers = {km_layers_role, LAYERS, "Inside keras.applications"};
