/* Dense, and the biases and adapters that other layers with a kernel share with it. */
#include "keras/layers/full-layers.h"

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
    (void)name;
    bool has_lora = km_option_integer(call, "lora_rank", 0);
    return has_lora ? KM_IN_FULL(km_add_lora(call, name, kernel)) : kernel;
}

/* A policy is a name such as "int8_from_float32", or an object whose config holds the mode. */
const char *km_quantization(const km_call *call)
{
    const cJSON *policy = km_json_get(km_option(call, "dtype"), "config");
    const char *name =
        policy ? km_json_string(policy, "name") : km_json_string(call->layer->config, "dtype");
    for (const char *at = name; at && *at; at++)
        if (km_starts_with(at, "_from_"))
            return km_arena_copy(call->p->arena, name, (size_t)(at - name));
    return km_json_string(policy, "mode");
}

km_arg km_lower_dense(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    km_shape shape = KM_SHAPE(km_known_dim(x, -1), km_option_count(call, "units"));
    if (km_quantization(call)) {
        x = KM_IN_FULL(km_quantized_dense(call, x, &shape));
    } else {
        km_value *kernel = km_trainable(call, "kernel", shape, "glorot_uniform");
        km_value *bias = km_optional_bias(call, shape.dims[1]);
        x = km_add_bias(p, km_matmul(p, x, km_adapted(call, "kernel", kernel)), bias);
    }
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}
