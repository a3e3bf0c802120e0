/* Keras 1 layers that have no later form. */
#include "keras/layers/layers.h"

/* Lowers as the later layer that its mode names. */
static km_arg lower_old_merge(km_call *call)
{
    static km_word_pairs LATER_CLASSES = {
        {"sum", "Add"},
        {"mul", "Multiply"},
        {"ave", "Average"},
        {"max", "Maximum"},
        {"concat", "Concatenate"},
        {"dot", "Dot"},
        {"cos", "Dot"},
        {0},
    };
    km_arena *arena = call->p->arena;
    const char *mode = km_option_choice(call, "mode", "sum mul ave max concat dot cos");
    bool is_cosine = km_equal(mode, "cos");
    if (is_cosine && km_rank(km_input_list(call, 2, 2)->items[0].value) != 2)
        km_fail(KM_UNSUPPORTED, "its mode \"cos\" runs only on vectors");
    km_layer later = *call->layer;
    later.kind = km_find_layer_kind(km_translate(LATER_CLASSES, mode), NULL);
    later.config = km_json_new(arena, cJSON_Object);
    const cJSON *axes = km_option(call, "dot_axes");
    int axis = km_option_integer(call, "concat_axis", -1);
    km_json_set(later.config, "axis", km_json_new_integer(arena, axis));
    km_json_set(later.config, "normalize", km_json_new_integer(arena, is_cosine));
    if (axes) km_json_set(later.config, "axes", km_json_copy(arena, axes));
    km_call inner = *call;
    inner.layer = &later;
    km_arg result = later.kind->lower(&inner);
    return is_cosine ? km_tensor_arg(km_expand_dims(call->p, result.value, 1)) : result;
}

static km_value *old_bias(km_call *call, const char *name, km_shape shape)
{
    return km_option_flag(call, "bias", true) ? km_trainable(call, name, shape, "zeros") : NULL;
}

static km_arg lower_highway(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 2);
    int size = km_known_dim(x, -1);
    km_value *y = km_matmul(p, x, km_trainable(call, "W", KM_SHAPE(size, size), "glorot_uniform"));
    km_value *gate =
        km_matmul(p, x, km_trainable(call, "W_carry", KM_SHAPE(size, size), "glorot_uniform"));
    y = km_add_bias(p, y, old_bias(call, "b", KM_SHAPE(size)));
    y = km_apply_activation(call, km_option(call, "activation"), y);
    gate = km_unary(p, KM_SIGMOID, km_add_bias(p, gate, old_bias(call, "b_carry", KM_SHAPE(size))));
    return km_tensor_arg(km_add(p, x, km_multiply(p, gate, km_subtract(p, y, x))));
}

static km_arg lower_maxout(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 2);
    int pieces = km_option_count(call, "nb_feature");
    int units = km_option_count(call, "output_dim");
    km_shape shape = KM_SHAPE(pieces, km_known_dim(x, -1), units);
    x = km_einsum(p, "bi,piu->bpu", x, km_trainable(call, "W", shape, "glorot_uniform"));
    x = km_add_bias(p, x, old_bias(call, "b", KM_SHAPE(pieces, units)));
    return km_tensor_arg(km_reduce(p, KM_MAX, x, 1U << 1, false));
}

#define OLD_DENSE "init bias input_dim "

static const km_layer_kind LAYERS[] = {
    {"Merge", lower_old_merge, 0, 0,
     "mode mode_type concat_axis dot_axes output_shape output_shape_type output_mask_type "
     "arguments"},
    {"Highway", lower_highway, 0, 0, OLD_DENSE "activation transform_bias"},
    {"MaxoutDense", lower_maxout, 0, 0, OLD_DENSE "output_dim nb_feature"},
    {0},
};
const km_feature km_keras_1_layers = {km_layers_role, LAYERS, "Keras 1 only"};
