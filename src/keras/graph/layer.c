/* Making a layer from its saved entry, and what a layer may ask of the graph while it lowers. */
#include "keras/graph/extensions.h"
#include "tensor/tensor.h"

#include <string.h>

km_layer *km_bare_layer(km_family *family, km_arena *arena, const km_layer_kind *kind,
                        const char *name, km_dialect dialect)
{
    km_layer *layer = KM_NEW(arena, km_layer);
    layer->config = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, layer->config, "name", name);
    layer->name = layer->config->child->valuestring;
    layer->class_name = kind ? kind->class_name : "Layer";
    layer->kind = kind;
    layer->dialect = dialect;
    layer->arena = arena;
    layer->trainable = true;
    layer->family = family;
    return layer;
}

static void check_room(km_family *family, const km_layer *parent)
{
    int depth = 0;
    for (; parent; parent = parent->parent) depth++;
    if (depth > KM_MAX_NESTING)
        km_fail(KM_LIMIT, "layers are nested past the limit of %d deep", KM_MAX_NESTING);
    if (++family->layer_count > KM_MAX_LAYERS)
        km_fail(KM_LIMIT, "the model is past the limit of %d layers", KM_MAX_LAYERS);
}

km_layer *km_read_layer(km_family *family, km_layer *parent, const cJSON *entry, const char *name,
                        km_dialect dialect)
{
    check_room(family, parent);
    const char *class_name = km_json_string(entry, "class_name");
    cJSON *config = km_json_get(entry, "config");
    if (!class_name) km_fail(KM_BAD_CONFIG, "the entry for layer %q has no class_name", name);
    if (km_json_string(config, "name")) name = km_json_string(config, "name");
    if (km_json_string(entry, "name")) name = km_json_string(entry, "name");
    if (parent && km_json_get(entry, "keras_version")) dialect = km_find_dialect(entry, NULL);

    km_layer *layer = km_bare_layer(family, family->arena, NULL, name, dialect);
    layer->class_name = class_name;
    layer->entry = entry;
    layer->parent = parent;
    if (cJSON_IsObject(config)) layer->config = config;
    layer->trainable = !cJSON_IsFalse(km_json_get(config, "trainable"));
    layer->is_from_keras = km_is_from_keras(config);
    km_settle_kind(layer);
    if (layer->kind == &km_model_kind) km_read_graph(layer);
    return layer;
}

km_layer *km_child(km_layer *parent, const char *attribute, const char *name,
                   const cJSON *serialized)
{
    km_layer *child = km_map_find(&parent->child_index, attribute);
    if (child) return child;
    if (!name) name = attribute;
    if (serialized) {
        child = km_read_layer(parent->family, parent, serialized, name, parent->dialect);
        if (!child->kind) km_fail(KM_HOST_FAILED, "it holds a layer that cannot run");
    } else {
        check_room(parent->family, parent);
        child = km_bare_layer(parent->family, parent->arena, NULL, name, parent->dialect);
        child->parent = parent;
        child->trainable = parent->trainable;
    }
    child->attribute = km_arena_string(parent->arena, attribute);
    km_list_add(parent->arena, &parent->children, child);
    km_map_put(parent->arena, &parent->child_index, attribute, child);
    return child;
}

static km_parameter *declare(km_layer *layer, km_list *list, const char *name, km_dtype dtype,
                             const km_shape *shape)
{
    KM_EACH (km_parameter, known, *list) {
        if (!km_equal(known->name, name)) continue;
        if (!km_shapes_agree(&known->weight.shape, shape) || known->weight.dtype != dtype)
            km_fail(KM_BAD_INPUT, "its %s has the shape %S, but this input needs %S", name,
                    &known->weight.shape, shape);
        return known;
    }
    if (layer->is_built && list == &layer->parameters)
        km_fail(KM_BAD_CONFIG, "this call needs the weight %q, which its first call did not", name);
    if (!km_shape_is_known(shape))
        km_fail(KM_BAD_CONFIG, "its %s would have the shape %S; give the input known sizes", name,
                shape);
    km_parameter *parameter = KM_NEW(layer->arena, km_parameter);
    km_weight_init(&parameter->weight, dtype, *shape);
    parameter->name = km_arena_string(layer->arena, name);
    parameter->layer = layer;
    km_arena_on_free(layer->arena, km_weight_free, &parameter->weight);
    km_list_add(layer->arena, list, parameter);
    return parameter;
}

static km_value *read_parameter(km_call *call, const char *name, km_dtype dtype,
                                const km_shape *shape, const char *initializer, bool trainable)
{
    km_layer *layer = call->layer;
    km_parameter *parameter = declare(layer, &layer->parameters, name, dtype, shape);
    parameter->trainable = trainable;
    if (initializer && !parameter->initializer)
        parameter->initializer = km_arena_string(layer->arena, initializer);
    return km_read_weight(call->p, &parameter->weight);
}

km_value *km_trainable(km_call *call, const char *name, km_shape shape, const char *initializer)
{
    return read_parameter(call, name, KM_FLOAT32, &shape, initializer, true);
}

km_value *km_frozen(km_call *call, const char *name, km_dtype dtype, km_shape shape,
                    const char *initializer)
{
    return read_parameter(call, name, dtype, &shape, initializer, false);
}

km_weight *km_state(km_call *call, const char *name, km_dtype dtype, km_shape shape)
{
    km_weight *weight = &declare(call->layer, &call->layer->states, name, dtype, &shape)->weight;
    weight->is_state = true;
    return weight;
}

const char *km_policy_of(const km_layer *layer)
{
    const cJSON *policy = km_json_get(km_json_get(layer->config, "dtype"), "config");
    return policy ? km_json_string(policy, "name") : km_json_string(layer->config, "dtype");
}

km_call km_call_to(const km_call *call, km_layer *layer)
{
    km_call readdressed = *call;
    readdressed.layer = layer;
    return readdressed;
}

const km_arg *km_argument(const km_call *call, int position, const char *keyword)
{
    const km_arg *arg = keyword ? km_arg_item(&call->keywords, keyword) : NULL;
    if (position >= 0 && position < call->args.count) arg = &call->args.items[position];
    return arg && arg->kind != KM_ARG_NONE ? arg : NULL;
}

const km_arg *km_main_argument(const km_call *call)
{
    static const char *const names[] = {"inputs", "x", "sequences", "data", "images", "query"};
    const km_arg *arg = NULL;
    for (int i = 0; !arg && i < KM_LENGTH(names); i++) arg = km_argument(call, 0, names[i]);
    return arg;
}

const km_arg *km_first_input(const km_call *call)
{
    const km_arg *arg = km_main_argument(call);
    if (arg && arg->kind == KM_ARG_LIST && arg->count == 1 && arg->items->kind == KM_ARG_TENSOR)
        arg = arg->items;
    if (arg && arg->kind == KM_ARG_TENSOR) return arg;
    km_list tensors = {0};
    if (arg) km_arg_flatten(call->p->arena, arg, &tensors);
    if (!arg || tensors.count)
        km_fail(KM_BAD_CONFIG, "it takes one input tensor, and was given %d", tensors.count);
    km_arg *constant = KM_NEW(call->p->arena, km_arg);
    *constant = km_tensor_arg(km_arg_tensor(call->p, arg));
    return constant;
}

km_stream *km_stream_of(km_layer *layer)
{
    if (layer->stream) return layer->stream;
    const cJSON *seed = km_json_get(layer->config, "seed");
    km_stream stream = km_seeded_stream(
        cJSON_IsNumber(seed) ? km_hash(0, &seed->valuedouble, sizeof seed->valuedouble)
                             : km_hash(0, layer->name, strlen(layer->name)));
    return layer->stream = km_arena_copy(layer->arena, &stream, sizeof stream);
}

km_value *km_custom_function(km_call *call, const char *name, km_value *x)
{
    const km_custom_objects *objects = km_find_part(km_custom_objects_role);
    const km_user_code *code = call->layer->family->user_code;
    km_value *result = objects ? objects->apply(call, name, x) : NULL;
    return !result && code && name ? code->apply(call, name, x) : result;
}

static km_value *apply_supplied(const km_caller *caller, const char *name, km_value *x)
{
    return km_custom_function(caller->context, name, x);
}

km_caller km_caller_of(km_call *call)
{
    return (km_caller){
        .p = call->p,
        .training = call->training,
        .dialect = call->layer->dialect,
        .apply_supplied = apply_supplied,
        .context = call,
    };
}
