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
    km_arg x = *km_first_input(call); /* "linear" returns this very tensor */
    x.value = km_apply_activation(call, km_option(call, "activation"), x.value);
    return x;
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

/* Whether it is another layer's activation, and was saved before Keras had made its weight. */
static bool is_unbuilt(const km_call *call)
{
    const km_layer *layer = call->layer;
    return km_keras_has(call, KM_ACTIVATION_IS_BUILT_LATE) && layer->is_from_keras &&
           km_equal(layer->attribute, "activation") && !km_json_get(layer->entry, "build_config");
}

static km_value *initial_slope(km_call *call)
{
    const cJSON *initializer = km_option(call, "alpha_initializer");
    const cJSON *value = km_json_get(km_json_get(initializer, "config"), "value");
    int which = km_word_index("Zeros Ones", km_json_string(initializer, "class_name"));
    if (which < 0 && !cJSON_IsNumber(value))
        km_refuse_option(call, "alpha_initializer", "a constant, as alpha was not saved");
    return km_scalar(call->p, which < 0 ? (float)value->valuedouble : (float)which);
}

typedef struct {
    km_value *(*slope)(km_call *call);
} unbuilt_prelu;
static km_role unbuilt_prelu_role = "an unbuilt PReLU";
const km_feature km_unbuilt_prelu = {unbuilt_prelu_role, &(const unbuilt_prelu){initial_slope}};

static km_arg lower_prelu(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_ranked_input(call, 0);
    /* Keras takes 1 from an axis to index a shape that lacks the batch, so -1 is not the last. */
    const cJSON *listed = km_option(call, "shared_axes"), *item = NULL;
    unsigned shared = 0;
    if (!cJSON_IsArray(listed)) shared = km_option_axes(call, "shared_axes", km_rank(x), 0) >> 1;
    cJSON_ArrayForEach (item, listed) {
        int axis = km_integer_in(call, "shared_axes", item);
        shared |= 1U << km_axis(km_max(axis, -KM_MAX_RANK) - 1, km_rank(x) - 1);
    }
    km_shape shape = KM_SCALAR;
    for (int axis = 1; axis < km_rank(x); axis++, shared >>= 1)
        km_shape_append(&shape, shared & 1 ? 1 : km_known_dim(x, axis));
    km_value *alpha = is_unbuilt(call)
                          ? ((const unbuilt_prelu *)km_need_part(unbuilt_prelu_role))->slope(call)
                          : km_trainable(call, "alpha", shape, "zeros");
    return km_tensor_arg(km_prelu(p, x, alpha));
}

/* `mask` may hold numbers, which weigh the scores until Keras came to round them. */
km_value *km_masked_softmax(km_call *call, km_value *x, km_value *mask, unsigned axes)
{
    km_program *p = call->p;
    if (!mask) return km_softmax(p, x, axes);
    mask = km_cast(p, mask, KM_FLOAT32);
    if (km_keras_has(call, KM_SOFTMAX_ROUNDS_MASK)) {
        mask = km_binary(p, KM_GREATER, mask, km_scalar(p, 0.5F));
        x = km_softmax(p, km_select(p, mask, x, km_scalar(p, -1e9F)), axes);
        return km_or_zero(p, mask, x);
    }
    x = km_softmax(p, km_add(p, x, km_affine(p, mask, 1e9F, -1e9F)), axes);
    return km_keras_has(call, KM_SOFTMAX_ZEROES_MASKED) ? km_multiply(p, x, mask) : x;
}

static km_arg lower_softmax(km_call *call)
{
    km_value *x = km_float_input(call, 0);
    const km_arg *given = km_argument(call, 1, "mask");
    km_value *mask = given && given->value ? given->value : km_input_mask(call);
    unsigned axes = km_option_axes(call, "axis", km_rank(x), -1);
    return km_tensor_arg(km_masked_softmax(call, x, mask, axes));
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
