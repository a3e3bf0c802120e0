/* Activations, by name and as layers. */
#include "functions/activation-names.h"
#include "keras/layers/layers.h"

#include <math.h>

/* NULL for a layer. */
static const char *activation_name(const cJSON *activation)
{
    if (!activation) return "linear";
    return cJSON_IsString(activation) ? activation->valuestring
                                      : km_json_string(activation, "config");
}

static km_value *apply_layer(km_call *call, const cJSON *serialized, km_value *x)
{
    const char *attribute = serialized->string ? serialized->string : "activation";
    km_layer *layer = km_child(call->layer, attribute, attribute, serialized);
    km_arg result = km_call_child(call, layer, km_tensor_arg(x));
    return km_arg_tensor(call->p, &result);
}

km_value *km_apply_activation(km_call *call, const cJSON *activation, km_value *x)
{
    km_caller caller = km_caller_of(call);
    const char *name = activation_name(activation);
    return name ? km_activate_by_name(&caller, name, x) : apply_layer(call, activation, x);
}

bool km_kernel_activation(km_call *call, const cJSON *activation, km_activation *found)
{
    km_caller caller = km_caller_of(call);
    return km_find_kernel_activation(&caller, activation_name(activation), found);
}

static km_arg lower_activation(km_call *call)
{
    km_value *x = km_first_input(call)->value;
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}

static km_arg activated(km_call *call, km_scalar_op kind, double a, double b)
{
    km_activation activation = {kind, (float)a, (float)b};
    return km_tensor_arg(km_activate(call->p, km_float_input(call, 0), activation));
}

static km_arg lower_relu(km_call *call)
{
    return km_tensor_arg(km_relu(call->p, km_float_input(call, 0),
                                 (float)km_option_number(call, "negative_slope", 0),
                                 (float)km_option_number(call, "max_value", INFINITY),
                                 (float)km_option_number(call, "threshold", 0)));
}

static km_arg lower_thresholded_relu(km_call *call)
{
    float theta = (float)km_option_number(call, "theta", 1);
    return km_tensor_arg(km_relu(call->p, km_float_input(call, 0), 0, INFINITY, theta));
}

static km_arg lower_leaky_relu(km_call *call)
{
    double slope = km_option_number(call, "negative_slope", km_option_number(call, "alpha", 0.3));
    return activated(call, KM_LEAKY_RELU, slope, 0);
}

static km_arg lower_elu(km_call *call)
{
    return activated(call, KM_ELU, km_option_number(call, "alpha", 1), 1);
}

static km_arg lower_prelu(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_ranked_input(call, 0);
    unsigned shared = km_option_axes(call, "shared_axes", km_rank(x), 0);
    km_shape shape = KM_SCALAR;
    for (int axis = 1; axis < km_rank(x); axis++)
        km_shape_append(&shape, shared >> axis & 1 ? 1 : km_known_dim(x, axis));
    km_value *alpha = km_trainable(call, "alpha", shape, "zeros");
    km_value *below = km_multiply(p, km_clamp(p, x, -INFINITY, 0), alpha);
    return km_tensor_arg(km_add(p, km_clamp(p, x, 0, INFINITY), below));
}

/* A row that is all masked comes out as zeros in Keras 3, and as equal shares in Keras 2. */
km_value *km_masked_softmax(km_call *call, km_value *x, km_value *mask, unsigned axes)
{
    km_program *p = call->p;
    if (!mask) return km_softmax(p, x, axes);
    km_value *zero = km_scalar(p, 0);
    km_value *lowest = km_scalar(p, -1e9F);
    if (!km_keras_has(call, KM_SOFTMAX_ZEROES_MASKED))
        return km_softmax(p, km_add(p, x, km_select(p, mask, zero, lowest)), axes);
    return km_select(p, mask, km_softmax(p, km_select(p, mask, x, lowest), axes), zero);
}

static km_arg lower_softmax(km_call *call)
{
    km_value *x = km_float_input(call, 0);
    km_value *mask = km_mask_argument(call, 1, "mask");
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    return km_tensor_arg(km_masked_softmax(call, x, mask ? mask : km_input_mask(call), axes));
}

static const km_layer_kind LAYERS[] = {
    {"Activation", lower_activation, 0, KM_KEEPS_MASK, "activation"},
    {"ReLU", lower_relu, 0, KM_KEEPS_MASK, "max_value negative_slope threshold"},
    {"LeakyReLU", lower_leaky_relu, 0, KM_KEEPS_MASK, "alpha negative_slope"},
    {"PReLU", lower_prelu, 0, KM_KEEPS_MASK, "shared_axes"},
    {"ELU", lower_elu, 0, KM_KEEPS_MASK, "alpha"},
    {"Softmax", lower_softmax, 0, KM_KEEPS_MASK, "axis"},
    {"ThresholdedReLU", lower_thresholded_relu, 0, KM_KEEPS_MASK, "theta"},
    {0},
};
const km_feature km_activation_layers = {km_layers_role, LAYERS, "Activation"};
