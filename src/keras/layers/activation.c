/* Activations, by name and as layers. */
#include "keras/layers/full-layers.h"

#include <math.h>

bool km_kernel_activation(const km_call *call, const char *name, km_activation *found)
{
    static const char names[] = "linear relu relu6 leaky_relu elu selu hard_sigmoid hard_swish "
                                "hard_silu hard_tanh sigmoid swish silu tanh gelu softplus "
                                "softsign exponential";
    static const km_activation kernels[] = {
        {KM_IDENTITY, 0, 0},        {KM_CLAMP, 0, INFINITY}, {KM_CLAMP, 0, 6},
        {KM_LEAKY_RELU, 0.2F, 0},   {KM_ELU, 1, 1},          {KM_ELU, 1.67326324F, 1.05070099F},
        {KM_HARD_SIGMOID, 0.2F, 0}, {KM_HARD_SWISH, 0, 0},   {KM_HARD_SWISH, 0, 0},
        {KM_CLAMP, -1, 1},          {KM_SIGMOID, 0, 0},      {KM_SWISH, 0, 0},
        {KM_SWISH, 0, 0},           {KM_TANH, 0, 0},         {KM_GELU, 0, 0},
        {KM_SOFTPLUS, 0, 0},        {KM_SOFTSIGN, 0, 0},     {KM_EXP, 0, 0},
    };
    int index = name ? km_word_index(names, name) : -1;
    if (index < 0) return false;
    *found = kernels[index];
    if (found->kind == KM_HARD_SIGMOID && km_is_keras3(call)) found->a = 1.0F / 6;
    return true;
}

const char *km_activation_name(const cJSON *activation)
{
    if (!activation) return "linear";
    return cJSON_IsString(activation) ? activation->valuestring
                                      : km_json_string(activation, "config");
}

km_arg km_call_child(km_call *call, km_layer *child, km_arg input)
{
    km_call inner = km_call_to(call, child);
    inner.args = km_list_arg(call->p, 1);
    inner.args.items[0] = input;
    inner.keywords = (km_arg){.kind = KM_ARG_DICT};
    return km_lower_call(&inner);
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
    km_program *p = call->p;
    const char *name = km_activation_name(activation);
    if (!name) return apply_layer(call, activation, x);
    if (km_equal(name, "linear")) return x;
    km_value *custom = km_custom_function(call, name, x); /* first, as in Keras */
    if (custom) return custom;
    x = km_cast(p, x, KM_FLOAT32);
    km_activation kernel;
    if (km_kernel_activation(call, name, &kernel)) return km_activate(p, x, kernel);
    if (km_word_index("softmax softmax_v2", name) >= 0) return km_softmax(p, x, -1);
    if (km_equal(name, "mish"))
        return km_multiply(p, x, km_unary(p, KM_TANH, km_unary(p, KM_SOFTPLUS, x)));
    return KM_IN_FULL(km_rare_activation(call, name, x));
}

km_arg km_lower_activation(km_call *call)
{
    km_value *x = km_first_input(call)->value;
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}

static km_arg activated(km_call *call, km_activation_kind kind, double a, double b)
{
    km_activation activation = {kind, (float)a, (float)b};
    return km_tensor_arg(km_activate(call->p, km_float_input(call, 0), activation));
}

/* ThresholdedReLU is this too, with its threshold named theta and 1 as its variant. */
km_arg km_lower_relu(km_call *call)
{
    km_program *p = call->p;
    float most = (float)km_option_number(call, "max_value", INFINITY);
    float slope = (float)km_option_number(call, "negative_slope", 0);
    int is_thresholded = call->layer->kind->variant;
    float threshold =
        (float)km_option_number(call, is_thresholded ? "theta" : "threshold", is_thresholded);
    if (threshold == 0 && slope == 0) return activated(call, KM_CLAMP, 0, most);
    if (threshold == 0 && most == INFINITY) return activated(call, KM_LEAKY_RELU, slope, 0);
    km_value *x = km_float_input(call, 0);
    km_value *y = km_multiply(p, x, km_binary(p, KM_GREATER, x, km_scalar(p, threshold)));
    if (most != INFINITY) y = km_clamp(p, y, 0, most);
    if (slope != 0) {
        km_value *below = km_clamp(p, km_affine(p, x, 1, -threshold), -INFINITY, 0);
        y = km_add(p, y, km_affine(p, below, slope, 0));
    }
    return km_tensor_arg(y);
}

km_arg km_lower_leaky_relu(km_call *call)
{
    double slope = km_option_number(call, "negative_slope", km_option_number(call, "alpha", 0.3));
    return activated(call, KM_LEAKY_RELU, slope, 0);
}

km_arg km_lower_elu(km_call *call)
{
    return activated(call, KM_ELU, km_option_number(call, "alpha", 1), 1);
}

km_arg km_lower_prelu(km_call *call)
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

static km_value *softmax_over(km_program *p, km_value *x, unsigned axes)
{
    if (__builtin_popcount(axes) == 1) return km_softmax(p, x, __builtin_ctz(axes));
    x = km_unary(p, KM_EXP, km_subtract(p, x, km_reduce(p, KM_MAX, x, axes, true)));
    return km_divide(p, x, km_reduce(p, KM_SUM, x, axes, true));
}

/* A row that is all masked comes out as zeros in Keras 3, and as equal shares in Keras 2. */
km_value *km_masked_softmax(km_call *call, km_value *x, km_value *mask, unsigned axes)
{
    km_program *p = call->p;
    if (!mask) return softmax_over(p, x, axes);
    km_value *zero = km_scalar(p, 0);
    km_value *lowest = km_scalar(p, -1e9F);
    if (!km_is_keras3(call))
        return softmax_over(p, km_add(p, x, km_select(p, mask, zero, lowest)), axes);
    return km_select(p, mask, softmax_over(p, km_select(p, mask, x, lowest), axes), zero);
}

km_arg km_lower_softmax(km_call *call)
{
    km_value *x = km_float_input(call, 0);
    km_value *mask = km_mask_argument(call, 1, "mask");
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    return km_tensor_arg(km_masked_softmax(call, x, mask ? mask : km_input_mask(call), axes));
}
