/* Layers that call another layer. */
#include "keras/graph/graph.h"
#include "keras/layers/cells.h"
#include "keras/weights/bind.h"

#include <string.h>

static const cJSON *serialized_layer(km_call *call, const char *key)
{
    const cJSON *serialized = km_option(call, key);
    if (!cJSON_IsObject(km_json_get(serialized, "config"))) km_refuse_option(call, key, "a layer");
    return serialized;
}

km_layer *km_required_child(km_call *call, const char *key)
{
    return km_child(call->layer, key, key, serialized_layer(call, key));
}

/* A copy of the wrapped layer under a prefixed name, as Keras makes one for each direction. */
static const cJSON *copy_for_direction(km_call *call, const char *prefix, bool turns)
{
    km_arena *arena = call->layer->arena;
    cJSON *copy = km_json_copy(arena, serialized_layer(call, "layer"));
    cJSON *config = km_json_get(copy, "config");
    const char *name = km_json_string(config, "name");
    name = name ? name : "layer";
    name += km_starts_with(name, "forward_") ? strlen("forward_") : 0;
    km_json_set(config, "name", km_json_new_string(arena, km_format(arena, "%s%s", prefix, name)));
    if (turns) {
        bool was_backwards = cJSON_IsTrue(km_json_get(config, "go_backwards"));
        km_json_set(config, "go_backwards",
                    km_json_new(arena, was_backwards ? cJSON_False : cJSON_True));
    }
    return copy;
}

static km_layer *direction(km_call *call, int side)
{
    if (side < call->layer->children.count) return call->layer->children.items[side];
    if (side && km_option(call, "backward_layer")) return km_required_child(call, "backward_layer");
    const cJSON *copy = copy_for_direction(call, side ? "backward_" : "forward_", side);
    return km_child(call->layer, side ? "backward_layer" : "forward_layer", "layer", copy);
}

static void add_keyword(km_call *call, const char *key, km_arg value)
{
    value.key = key;
    call->keywords.items[call->keywords.count++] = value;
}

/* Returns the km_arg of its output, in the input's order, and then of its states. */
static km_list run_direction(km_call *call, const km_sequence_arguments *arguments, int side)
{
    km_program *p = call->p;
    km_call inner = km_call_to(call, direction(call, side));
    int count = arguments->states.count / 2;
    km_arg states = km_list_arg(p, count);
    for (int i = 0; i < count; i++)
        states.items[i] = *(km_arg *)arguments->states.items[side * count + i];
    inner.args = km_list_arg(p, 1);
    inner.args.items[0] = arguments->input;
    inner.keywords = km_list_arg(p, 3);
    inner.keywords.kind = KM_ARG_DICT;
    inner.keywords.count = 0;
    if (count) add_keyword(&inner, "initial_state", states);
    if (arguments->constants) add_keyword(&inner, "constants", *arguments->constants);
    if (arguments->mask) add_keyword(&inner, "mask", km_tensor_arg(arguments->mask));
    km_arg *result = KM_NEW(p->arena, km_arg);
    *result = km_lower_call(&inner);
    km_list tensors = {0};
    km_arg_flatten(p->arena, result, &tensors);
    if (!tensors.count) km_fail(KM_BAD_CONFIG, "its layer %q gave no tensor", inner.layer->name);
    bool is_ours = inner.layer->kind && inner.layer->kind->lower == km_lower_rnn;
    if (side && !is_ours && km_option_flag(&inner, "return_sequences", false)) {
        km_arg *output = tensors.items[0];
        output->value = km_reverse(p, output->value, 1);
    }
    return tensors;
}

static km_value *merge_directions(km_call *call, km_value *forward, km_value *backward)
{
    km_program *p = call->p;
    const char *mode = km_option_choice(call, "merge_mode", "concat sum mul ave");
    if (km_equal(mode, "concat")) return km_concat(p, (km_value *[]){forward, backward}, 2, -1);
    km_value *merged =
        km_binary(p, km_equal(mode, "mul") ? KM_MULTIPLY : KM_ADD, forward, backward);
    return km_equal(mode, "ave") ? km_affine(p, merged, 0.5F, 0) : merged;
}

km_arg km_lower_bidirectional(km_call *call)
{
    km_sequence_arguments arguments = km_read_sequence_arguments(call);
    if (arguments.states.count % 2)
        km_fail(KM_BAD_CONFIG, "expected as many initial states for each direction");
    km_list sides[2];
    for (int side = 0; side < 2; side++) sides[side] = run_direction(call, &arguments, side);
    const km_arg *forward = sides[0].items[0];
    const km_arg *backward = sides[1].items[0];
    bool merges = !cJSON_IsNull(km_json_member(call->layer->config, "merge_mode"));
    km_arg outputs = km_list_arg(call->p, sides[0].count + sides[1].count - merges);
    km_arg *next = outputs.items;
    if (merges) {
        km_value *merged = merge_directions(call, forward->value, backward->value);
        *next++ = km_masked_arg(merged, forward->mask);
    } else {
        *next++ = *forward;
        *next++ = *backward;
    }
    for (int side = 0; side < 2; side++)
        for (int i = 1; i < sides[side].count; i++) *next++ = *(km_arg *)sides[side].items[i];
    return outputs.count == 1 ? outputs.items[0] : outputs;
}

km_value *km_join_steps(km_program *p, km_value *x)
{
    km_axis(1, km_rank(x)); /* fails unless it has steps */
    return km_merge_axes(p, x, 0, 2);
}

km_value *km_split_steps(km_program *p, km_value *x, const km_value *like)
{
    km_shape shape = x->shape;
    shape.dims[km_axis(0, shape.rank)] = km_dim(like, 1);
    km_shape_insert(&shape, 0, km_dim(like, 0));
    return km_reshape(p, x, shape);
}

/* Joins the steps of every tensor and mask in `arg`, or with `like` splits them again. */
static km_arg regrouped(km_program *p, km_arg arg, const km_value *like)
{
    km_value **values[] = {&arg.value, &arg.mask};
    for (int i = 0; i < 2 && arg.kind == KM_ARG_TENSOR && *values[i]; i++)
        *values[i] = like ? km_split_steps(p, *values[i], like) : km_join_steps(p, *values[i]);
    if (arg.kind == KM_ARG_LIST || arg.kind == KM_ARG_DICT) {
        arg.items = km_arena_copy(p->arena, arg.items, arg.count * sizeof(km_arg));
        for (int i = 0; i < arg.count; i++) arg.items[i] = regrouped(p, arg.items[i], like);
    }
    return arg;
}

/* A Softmax lines its mask up with the last axes, so it minds the size of the batch. */
static bool holds_softmax(const km_layer *layer)
{
    if (!layer->graph) return km_equal(layer->class_name, "Softmax");
    KM_EACH (km_node, node, layer->graph->order)
        if (holds_softmax(node->layer)) return true;
    return false;
}

/* Keras 3 calls the layer once for each step, which shows in batch statistics and in a Softmax. */
static km_arg step_by_step(km_call *call, km_layer *layer, const km_arg *input)
{
    km_program *p = call->p;
    int steps = km_dim(input->value, 1);
    km_value **outputs = KM_ARRAY(p->arena, km_value *, steps);
    for (int step = 0; step < steps; step++) {
        km_arg one = km_tensor_arg(km_slice(p, input->value, 1, step, 1, 1));
        one.mask = input->mask ? km_slice(p, input->mask, 1, step, 1, 1) : NULL;
        km_arg output = km_call_child(call, layer, regrouped(p, one, NULL));
        outputs[step] = km_arg_tensor(p, &output);
    }
    return km_tensor_arg(km_stack(p, outputs, steps, 1));
}

static km_arg all_steps_at_once(km_call *call, km_layer *layer, km_arg inputs, const km_value *like)
{
    km_arg output = km_call_child(call, layer, regrouped(call->p, inputs, NULL));
    if (km_keras_has(call, KM_TIME_DISTRIBUTED_PASSES_MASK)) output.mask = NULL;
    return regrouped(call->p, output, like);
}

static km_arg lower_time_distributed(km_call *call)
{
    km_program *p = call->p;
    km_layer *layer = km_required_child(call, "layer");
    const km_arg *first = km_main_argument(call);
    km_arg inputs = first ? *first : *km_first_input(call);
    km_list tensors = {0};
    km_arg_flatten(p->arena, &inputs, &tensors);
    const km_arg *like = tensors.count ? tensors.items[0] : km_first_input(call);
    bool loops = inputs.kind == KM_ARG_TENSOR && !p->is_symbolic &&
                 km_keras_has(call, KM_TIME_DISTRIBUTED_LOOPS) &&
                 (call->training || (inputs.mask && holds_softmax(layer)));
    km_arg output = loops ? step_by_step(call, layer, &inputs)
                          : all_steps_at_once(call, layer, inputs, like->value);
    if (output.kind == KM_ARG_TENSOR && !output.mask && like->mask &&
        !km_keras_has(call, KM_SEQUENCE_LAYERS_DROP_MASK)) {
        unsigned inner_axes = ((1U << km_rank(like->mask)) - 1) & ~3U;
        output.mask = inner_axes && !km_keras_has(call, KM_TIME_DISTRIBUTED_PASSES_MASK)
                          ? km_reduce(p, KM_MAX, like->mask, inner_axes, false)
                          : like->mask;
    }
    return output;
}

/* Keras normalizes the kernel in place while training, so the stored one is ready to use. */
static km_arg lower_spectral_norm(km_call *call)
{
    km_layer *layer = km_required_child(call, "layer");
    km_arg output = km_call_child(call, layer, *km_first_input(call));
    km_parameter *kernel = layer->parameters.count ? layer->parameters.items[0] : NULL;
    if (!kernel || !kernel->weight.shape.rank)
        km_refuse_option(call, "layer", "one with a kernel or embeddings");
    if (!call->layer->parameters.count) /* Keras lists it among the wrapper's weights too */
        km_list_add(call->layer->arena, &call->layer->parameters, kernel);
    const km_shape *shape = &kernel->weight.shape;
    km_frozen(call, "vector_u", KM_FLOAT32, KM_SHAPE(1, shape->dims[shape->rank - 1]),
              "truncated_normal");
    return output;
}

/* A file names each child for its class and its position among those of that class. */
const km_list *km_listed_children(km_call *call, const char *key)
{
    km_layer *parent = call->layer;
    const cJSON *list = km_option(call, key);
    if (!cJSON_IsArray(list) || !list->child) km_refuse_option(call, key, "a list of layers");
    km_arena *arena = call->p->arena;
    km_map uses = {0};
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *class_name = km_json_string(item, "class_name");
        const char *name = km_snake_case(arena, class_name ? class_name : "layer");
        int *count = km_map_find(&uses, name);
        if (!count) km_map_put(arena, &uses, name, count = KM_NEW(arena, int));
        const char *format = *count ? "%s/%s_%d" : "%s/%s";
        km_child(parent, km_format(arena, format, key, name, (*count)++), name, item);
    }
    return &parent->children;
}

static const km_layer_kind LAYERS[] = {
    {"Bidirectional", km_lower_bidirectional, 0, 0,
     "layer backward_layer merge_mode num_constants"},
    {"TimeDistributed", lower_time_distributed, 0, 0, "layer"},
    {0},
};
const km_feature km_wrapper_layers = {km_layers_role, LAYERS, "Recurrent"};

static const km_layer_kind SPECTRAL_NORM[] = {
    {"SpectralNormalization", lower_spectral_norm, 0, 0, "layer power_iterations"},
    {0},
};
const km_feature km_spectral_norm_layers = {km_layers_role, SPECTRAL_NORM, "Normalization"};
