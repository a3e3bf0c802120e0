/* Dense, and the biases and adapters that other layers with a kernel share with it. */
#include "keras/layers/quantized.h"

km_role km_quantizer_role = "quantisation and LoRA";

km_value *km_optional_bias(km_call *call, int size)
{
    bool has_bias = km_option_flag(call, "use_bias", true);
    return has_bias ? km_trainable(call, "bias", KM_SHAPE(size), "zeros") : NULL;
}

km_value *km_add_bias(km_program *p, km_value *x, km_value *bias)
{
    return bias ? km_add(p, x, bias) : x;
}

km_value *km_adapted(km_call *call, const char *name, km_value *kernel)
{
    bool has_lora = km_option_integer(call, "lora_rank", 0);
    return has_lora ? km_quantized()->add_lora(call, name, kernel) : kernel;
}

/* A policy is a name such as "int8_from_float32", or an object whose config holds the mode. */
const char *km_quantization(const km_call *call)
{
    const cJSON *policy = km_json_get(km_option(call, "dtype"), "config");
    const char *name = km_policy_of(call->layer);
    for (const char *at = name; at && *at; at++)
        if (km_starts_with(at, "_from_"))
            return km_arena_copy(call->p->arena, name, (size_t)(at - name));
    return km_json_string(policy, "mode");
}

static km_arg lower_dense(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    km_shape shape = KM_SHAPE(km_known_dim(x, -1), km_option_count(call, "units"));
    if (km_quantization(call)) {
        x = km_quantized()->dense(call, x, &shape);
    } else {
        km_value *kernel = km_trainable(call, "kernel", shape, "glorot_uniform");
        km_value *bias = km_optional_bias(call, shape.dims[1]);
        x = km_add_bias(p, km_matmul(p, x, km_adapted(call, "kernel", kernel)), bias);
    }
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}

static km_arg lower_fourier_features(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 2);
    int units = km_option_count(call, "output_dim");
    km_value *scale = km_trainable(call, "kernel_scale", KM_SHAPE(1), "ones");
    km_shape shape = KM_SHAPE(km_known_dim(x, -1), units);
    km_value *kernel = km_frozen(call, "unscaled_kernel", KM_FLOAT32, shape, "random_normal");
    km_value *phase = km_frozen(call, "bias", KM_FLOAT32, KM_SHAPE(units), "random_uniform");
    x = km_add(p, km_divide(p, km_matmul(p, x, kernel), scale), phase);
    return km_tensor_arg(km_unary(p, KM_COS, x));
}

static const km_layer_kind LAYERS[] = {
    {"Dense", lower_dense, 0, KM_KEEPS_MASK, KM_BIASED_OPTIONS KM_QUANTIZED_OPTIONS "units"},
    {0},
};
const km_feature km_dense_layers = {km_layers_role, LAYERS, "Core"};

static const km_layer_kind FOURIER_FEATURES[] = {
    {"RandomFourierFeatures", lower_fourier_features, 0, 0, "output_dim scale"},
    {0},
};
const km_feature km_fourier_feature_layers = {km_layers_role, FOURIER_FEATURES, "Core"};
