/* Layers and activations that the host computes. js/model/custom-layers.js is the other half. */
#include "base/host.h"
#include "ir/host.h"
#include "keras/graph/extensions.h"
#include "keras/weights/bind.h"
#include "tensor/tensor.h"

#include <string.h>

enum { ABSENT, COMPUTED, TRACED };
KM_IMPORT(hasCustom) int km_host_has_custom(int host_id, const char *key);

/*
 * Returns JSON for us to km_free(), or NULL on failure. For a layer that the host computes it is
 * {outputs, isList, weights, keepsMask}.
 */
KM_IMPORT(planCustom) char *km_host_plan_custom(int host_id, const char *request);

static cJSON *tensor_json(km_arena *arena, km_value *value, km_list *tensors)
{
    if (!value) return km_json_new(arena, cJSON_NULL);
    cJSON *json = km_json_new(arena, cJSON_Object);
    km_json_set(json, "__tensor__", km_json_new_number(arena, tensors->count));
    km_list_add(arena, tensors, value);
    return json;
}

static cJSON *arg_json(km_arena *arena, const km_arg *arg, bool of_masks, km_list *tensors)
{
    if (arg->kind == KM_ARG_TENSOR)
        return tensor_json(arena, of_masks ? arg->mask : arg->value, tensors);
    if (arg->kind == KM_ARG_LIST || arg->kind == KM_ARG_DICT || arg->kind == KM_ARG_SLICE) {
        cJSON *json = km_json_new(arena, arg->kind == KM_ARG_DICT ? cJSON_Object : cJSON_Array);
        for (int i = 0; i < arg->count; i++) {
            cJSON *item = arg_json(arena, &arg->items[i], of_masks, tensors);
            item->string = (char *)arg->items[i].key;
            km_json_append(json, item);
        }
        return json;
    }
    if (of_masks || arg->kind == KM_ARG_NONE || arg->kind == KM_ARG_ELLIPSIS)
        return km_json_new(arena, cJSON_NULL);
    if (arg->kind == KM_ARG_STRING) return km_json_new_string(arena, arg->text);
    if (arg->kind == KM_ARG_BOOL)
        return km_json_new(arena, arg->integer ? cJSON_True : cJSON_False);
    return km_json_new_number(arena, arg->number);
}

static cJSON *specs_json(km_arena *arena, const km_list *values)
{
    cJSON *specs = km_json_new(arena, cJSON_Array);
    KM_EACH (km_value, value, *values) {
        cJSON *spec = km_json_new(arena, cJSON_Object);
        km_json_set(spec, "shape", km_shape_to_json(arena, &value->shape));
        km_json_set_text(arena, spec, "dtype", km_dtype_name(value->dtype));
        km_json_append(specs, spec);
    }
    return specs;
}

static const char *text_of(km_arena *arena, const cJSON *json)
{
    km_text text = {.arena = arena};
    km_json_write(&text, json);
    return text.data;
}

static cJSON *new_request(const km_call *call, const char *key, km_list *tensors)
{
    km_arena *arena = call->p->arena;
    const km_arg *first = km_main_argument(call), none = {0};
    cJSON *request = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, request, "key", key);
    km_json_set(request, "layer", km_json_new_integer(arena, (int64_t)(uintptr_t)call->layer));
    km_json_set(request, "config", km_json_alias(arena, call->layer->config));
    km_json_set(request, "training", km_json_new(arena, call->training ? cJSON_True : cJSON_False));
    km_json_set(request, "input", arg_json(arena, first ? first : &none, false, tensors));
    km_json_set(request, "mask", arg_json(arena, first ? first : &none, true, tensors));
    km_arg rest = call->args;
    if (rest.count) {
        rest.items++;
        rest.count--;
    }
    km_json_set(request, "args", arg_json(arena, &rest, false, tensors));
    km_json_set(request, "kwargs", arg_json(arena, &call->keywords, false, tensors));
    km_json_set(request, "tensors", specs_json(arena, tensors));
    return request;
}

cJSON *km_ask_host(km_arena *arena, km_family *family, const cJSON *request)
{
    const char *text = text_of(arena, request);

    km_barrier outer = km_barrier_enter();
    char *reply = km_host_plan_custom(family->host_id, text);
    km_barrier_leave(outer);

    if (!reply) km_fail(KM_HOST_FAILED, "its definition failed:");
    km_defer(km_free, reply);
    cJSON *plan = km_json_parse(arena, reply, strlen(reply), "its definition");
    km_undo();
    return plan;
}

/* "dense/kernel" is the kernel of a layer that this one keeps as `dense`. */
static km_value *read_weight(const km_call *call, const cJSON *spec)
{
    const char *name = km_json_string(spec, "name"), *start = km_json_string(spec, "initializer");
    if (!name) km_fail(KM_BAD_ARGUMENT, "each of its weights needs a name");
    km_call owner = *call;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        const char *attribute = km_arena_copy(call->p->arena, name, (size_t)(slash - name));
        owner.layer = km_child(owner.layer, attribute, attribute, NULL);
    }
    km_shape shape = km_shape_from_json(km_json_get(spec, "shape"));
    if (!start) start = "glorot_uniform";
    return cJSON_IsFalse(km_json_get(spec, "trainable"))
               ? km_frozen(&owner, name, KM_FLOAT32, shape, start)
               : km_trainable(&owner, name, shape, start);
}

/* `outputs` lists each result's {shape, dtype}. */
static km_step *emit_custom(const km_call *call, cJSON *request, const km_list *tensors,
                            const cJSON *outputs)
{
    km_program *p = call->p;
    km_json_set(request, "outputs", km_json_alias(p->arena, outputs));
    km_host_call host_call = {.host_id = call->layer->family->host_id,
                              .request = text_of(p->arena, request)};
    km_step *step = km_step_begin(p, KM_CALL_HOST, (km_value **)tensors->items, tensors->count,
                                  KM_ATTRIBUTES(host_call));
    for (const cJSON *spec = outputs->child; spec; spec = spec->next) {
        km_shape shape = km_shape_from_json(km_json_get(spec, "shape"));
        const char *name = km_json_string(spec, "dtype");
        km_dtype dtype = name ? km_dtype_named(name) : KM_FLOAT32;
        if (!p->is_symbolic && !km_shape_is_known(&shape))
            km_fail(KM_BAD_ARGUMENT, "its outputShape gave %S for known input sizes", &shape);
        km_step_output(step, dtype, shape);
    }
    km_step_end(step);
    return step;
}

const char *km_custom_key(const km_family *family, const char *name, const char *registered,
                          const char *class_name)
{
    const char *unpackaged = class_name ? strchr(class_name, '>') : NULL;
    const char *keys[] = {name, registered, class_name, unpackaged ? unpackaged + 1 : NULL};
    for (int i = 0; family->host_id && i < KM_LENGTH(keys); i++)
        if (keys[i] && km_host_has_custom(family->host_id, keys[i])) return keys[i];
    return NULL;
}

bool km_is_traced(const km_family *family, const char *key)
{
    return km_host_has_custom(family->host_id, key) == TRACED;
}

static const char *custom_key(const km_layer *layer)
{
    const char *given = km_json_string(layer->entry, "custom_key");
    if (given && km_host_has_custom(layer->family->host_id, given)) return given;
    return km_custom_key(layer->family, layer->name,
                         km_json_string(layer->entry, "registered_name"), layer->class_name);
}

static km_arg lower_custom(km_call *call)
{
    km_arena *arena = call->p->arena;
    km_list tensors = {0};
    cJSON *request = new_request(call, custom_key(call->layer), &tensors);
    const cJSON *plan = km_ask_host(arena, call->layer->family, request);
    const cJSON *weights = km_json_get(plan, "weights"), *outputs = km_json_get(plan, "outputs");
    if (!cJSON_IsArray(weights) || !cJSON_IsArray(outputs) || !outputs->child)
        km_fail(KM_BAD_ARGUMENT, "its definition must give lists of weights and output shapes");
    for (const cJSON *spec = weights->child; spec; spec = spec->next)
        km_list_add(arena, &tensors, read_weight(call, spec));
    km_json_set(request, "weights", km_json_alias(arena, weights));
    km_step *step = emit_custom(call, request, &tensors, outputs);

    km_arg result = km_tensor_list_arg(call->p, step->outputs, step->output_count);
    const km_arg *first = km_main_argument(call);
    if (first && first->count) first = first->items;
    if (first && cJSON_IsTrue(km_json_get(plan, "keepsMask")))
        for (int i = 0; i < result.count; i++) result.items[i].mask = first->mask;
    return cJSON_IsTrue(km_json_get(plan, "isList")) ? result : result.items[0];
}

const km_layer_kind km_custom_kind = {"Custom", lower_custom, 0, 0, NULL};

static const km_layer_kind *find_kind(const km_layer *layer)
{
    bool is_replaceable = layer->parent && !km_equal(layer->class_name, "InputLayer");
    const char *key = layer->family->host_id && is_replaceable ? custom_key(layer) : NULL;
    if (!key) return NULL;
    if (!km_is_traced(layer->family, key)) return &km_custom_kind;
    if (!layer->family->user_code)
        km_fail(KM_UNSUPPORTED, "a class with a trace method works in loadModel, not in a builder");
    return NULL;
}

static km_value *apply_function(km_call *call, const char *name, km_value *x)
{
    int host_id = call->layer->family->host_id;
    if (!host_id || !name || km_host_has_custom(host_id, name) != COMPUTED) return NULL;
    km_arg input = km_tensor_arg(x->dtype == KM_STRING ? x : km_cast(call->p, x, KM_FLOAT32));
    km_call plain = *call;
    plain.args = (km_arg){.kind = KM_ARG_LIST, .items = &input, .count = 1};
    plain.keywords = (km_arg){.kind = KM_ARG_DICT};
    km_list tensors = {0};
    cJSON *request = new_request(&plain, name, &tensors);
    return emit_custom(&plain, request, &tensors, km_json_get(request, "tensors"))->outputs[0];
}

static const km_custom_objects OBJECTS = {
    .find_kind = find_kind,
    .apply = apply_function,
    .order_weights = km_order_custom_weights,
    .add_candidates = km_add_candidates,
};
const km_feature km_custom_layers = {km_custom_objects_role, &OBJECTS};
