/* The Lambda layer, in the forms that Keras 1, 2 and 3 store. */
#include "base/base64.h"
#include "keras/graph/extensions.h"
#include "keras/layers/operations.h"
#include "python/python.h"

#include <string.h>

/* The config keys that can hold a function. */
typedef enum { FUNCTION, OUTPUT_SHAPE, MASK, ROLES } role;
static const char *const role_keys[] = {
    [FUNCTION] = "function",
    [OUTPUT_SHAPE] = "output_shape",
    [MASK] = "mask",
};

/* Either bytecode with its defaults and closure, or the name of a function. */
typedef struct {
    const char *code, *name, *module;
    const cJSON *defaults, *closure;
} stored_function;

static stored_function find_stored(const km_call *call, role which)
{
    km_arena *arena = call->p->arena;
    const cJSON *json = km_option(call, role_keys[which]), *inner = km_json_get(json, "config");
    const char *type = km_option_text(call, km_format(arena, "%s_type", role_keys[which]), "");
    const char *class_name = km_json_string(json, "class_name");
    if (km_equal(class_name, "__lambda__") && km_json_get(inner, "code"))
        return (stored_function){.code = km_json_string(inner, "code"),
                                 .defaults = km_json_get(inner, "defaults"),
                                 .closure = km_json_get(inner, "closure")};
    if (km_equal(class_name, "function"))
        return (stored_function){.name = km_json_string(json, "config"),
                                 .module = km_json_string(json, "module")};
    if (km_equal(type, "function") || (which == FUNCTION && !*type && cJSON_IsString(json))) {
        const char *key =
            which == FUNCTION ? "module" : km_format(arena, "%s_module", role_keys[which]);
        return (stored_function){.name = cJSON_GetStringValue(json),
                                 .module = km_option_text(call, key, NULL)};
    }
    if (!km_equal(type, "lambda")) return (stored_function){0};
    if (cJSON_IsString(json))
        return (stored_function){.code = json->valuestring}; /* before Keras 1.1 */
    return (stored_function){.code = cJSON_GetStringValue(cJSON_GetArrayItem(json, 0)),
                             .defaults = cJSON_GetArrayItem(json, 1),
                             .closure = cJSON_GetArrayItem(json, 2)};
}

/* Before Keras 2.1.2 each byte was stored as the character with its number. */
static uint8_t *decode_characters(km_arena *arena, const char *text, size_t *size)
{
    uint8_t *bytes = KM_ARRAY(arena, uint8_t, strlen(text) + 1);
    *size = 0;
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        bool is_pair = *at >= 0xc0 && *at <= 0xc3 && at[1];
        if (*at >= 0x80 && !is_pair)
            km_fail(KM_UNSUPPORTED, "its function was damaged when Keras stored it as text");
        bytes[(*size)++] = is_pair ? (uint8_t)(at[0] << 6 | (at[1] & 0x3f)) : *at;
        at += is_pair;
    }
    return bytes;
}

static const uint8_t *decode(km_arena *arena, const char *text, size_t *size)
{
    const uint8_t *bytes = km_decode_base64(arena, text, size);
    return bytes ? bytes : decode_characters(arena, text, size);
}

static const km_python_function *read_function(km_layer *layer, role which, const char *text)
{
    if (!layer->cache) layer->cache = KM_ARRAY(layer->arena, km_python_function *, ROLES);
    km_python_function **known = (km_python_function **)layer->cache + which;
    if (*known) return *known;
    size_t size = 0;
    const uint8_t *bytes = decode(km_arena_deferred(), text, &size);
    *known = km_read_python(layer->arena, bytes, size);
    km_undo();
    return *known;
}

static const km_caller *caller_of(km_call *call)
{
    km_caller *caller = km_function_caller(call);
    /* TensorFlow 1.15 came with Keras 2.2.4, and Keras 2.3 ran on either. */
    caller->may_be_tensorflow_1 = km_keras_has(call, KM_MAY_RUN_ON_TENSORFLOW_1);
    return caller;
}

static km_arg list_or_nothing(km_program *p, const cJSON *json)
{
    km_arg list = json ? km_arg_from_json(p, json) : (km_arg){0};
    return list.kind == KM_ARG_LIST ? list : (km_arg){0};
}

static km_arg call_by_name(km_call *call, const stored_function *stored, km_arg args,
                           km_arg keywords)
{
    km_value *supplied = args.count == 1 && args.items[0].kind == KM_ARG_TENSOR && !keywords.count
                             ? km_custom_function(call, stored->name, args.items[0].value)
                             : NULL;
    if (supplied) return km_tensor_arg(supplied);
    const char *module = stored->module ? stored->module : "";
    /* Keras 3 files any function under "builtins", and finds only these again. */
    const char *activations =
        "celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh "
        "leaky_relu linear log_sigmoid log_softmax mish relu relu6 selu sigmoid silu "
        "soft_shrink softmax softplus softsign sparsemax squareplus tanh tanh_shrink";
    if (km_equal(module, "builtins") && km_word_index(activations, stored->name) >= 0)
        module = "keras.activations";
    if (!km_starts_with(module, "keras") && !km_starts_with(module, "tensorflow"))
        km_fail(KM_UNSUPPORTED, "the file holds only the name of its function, %q", stored->name);
    km_object callee = km_python_attribute(caller_of(call),
                                           km_python_import(caller_of(call), module), stored->name);
    return km_python_invoke(caller_of(call), callee, args, keywords);
}

static km_arg call_stored(km_call *call, role which, km_arg args, km_arg keywords)
{
    stored_function stored = find_stored(call, which);
    if (stored.name) return call_by_name(call, &stored, args, keywords);
    if (!stored.code) km_fail(KM_UNSUPPORTED, "%q does not hold a function", role_keys[which]);
    km_python_call arguments = {
        .args = args,
        .keywords = keywords,
        .defaults = list_or_nothing(call->p, stored.defaults),
        .closure = list_or_nothing(call->p, stored.closure),
    };
    return km_evaluate_python(caller_of(call), read_function(call->layer, which, stored.code),
                              &arguments);
}

/* ---- Arguments ---- */

/* `x` with each tensor replaced. */
static km_arg map_tensors(km_call *call, km_arg x, km_arg (*replace)(km_call *call, km_arg tensor))
{
    if (x.kind == KM_ARG_TENSOR) return replace(call, x);
    const km_arg *items = x.items;
    x.items = km_list_arg(call->p, x.count).items;
    for (int i = 0; i < x.count; i++) {
        x.items[i] = map_tensors(call, items[i], replace);
        x.items[i].key = items[i].key;
    }
    return x;
}

static km_arg mask_of(km_call *call, km_arg tensor)
{
    (void)call;
    return tensor.mask ? km_tensor_arg(tensor.mask) : (km_arg){0};
}

static km_arg without_mask(km_call *call, km_arg tensor)
{
    (void)call;
    return km_tensor_arg(tensor.value);
}

static km_arg shape_of(km_call *call, km_arg tensor)
{
    return km_call_path(caller_of(call), "ops.shape", &tensor, 1);
}

static km_arg incoming_masks(km_call *call, km_arg inputs)
{
    const km_arg *given = km_argument(call, 1, "mask");
    return given ? *given : map_tensors(call, inputs, mask_of);
}

static bool takes(km_call *call, const char *parameter)
{
    const char *text = find_stored(call, FUNCTION).code;
    const km_code *code = text ? &read_function(call->layer, FUNCTION, text)->code : NULL;
    for (int i = 0; code && i < code->positional_count; i++)
        if (km_equal(code->variables.items[i].text, parameter)) return true;
    return false;
}

static km_arg stored_arguments(km_call *call)
{
    const cJSON *json = km_option(call, "arguments");
    km_arg stored = json ? km_arg_from_json(call->p, json) : (km_arg){.kind = KM_ARG_DICT};
    if (stored.kind != KM_ARG_DICT) km_refuse_option(call, "arguments", "an object");
    for (int i = 0; i < stored.count; i++) {
        km_arg *item = &stored.items[i];
        /* Keras 2 stores an array as {"type": "ndarray", "value": [...]}. */
        const km_arg *type = item->kind == KM_ARG_DICT ? km_arg_item(item, "type") : NULL;
        if (!type || !km_equal(type->text, "ndarray") || !km_arg_item(item, "value")) continue;
        km_value *array = km_arg_tensor(call->p, km_arg_item(item, "value"));
        *item = (km_arg){.kind = KM_ARG_TENSOR, .key = item->key, .value = array};
    }
    return stored;
}

static km_arg keywords_for_function(km_call *call, km_arg inputs)
{
    km_arg stored = stored_arguments(call);
    km_arg extra = km_pair(call->p, incoming_masks(call, inputs), km_bool_arg(call->training));
    extra.items[0].key = "mask";
    extra.items[1].key = "training";
    for (int i = 0; i < extra.count; i++) {
        km_arg one = {.kind = KM_ARG_DICT, .items = &extra.items[i], .count = 1};
        if (takes(call, one.items->key)) stored = km_python_join(caller_of(call), stored, one);
    }
    return stored;
}

/* ---- Results ---- */

typedef struct {
    km_call *call;
    km_arg inputs, result;
} evaluation;

static km_arg as_tensors(km_program *p, km_arg x)
{
    if (km_is_number(&x)) return km_tensor_arg(km_arg_tensor(p, &x));
    if (x.kind == KM_ARG_TENSOR) return x;
    if ((x.kind != KM_ARG_LIST && x.kind != KM_ARG_DICT) || !x.count)
        km_fail(KM_UNSUPPORTED, "its function returns something other than tensors");
    km_arg copy = x;
    copy.items = km_list_arg(p, x.count).items;
    for (int i = 0; i < x.count; i++) {
        copy.items[i] = as_tensors(p, x.items[i]);
        copy.items[i].key = x.kind == KM_ARG_DICT ? x.items[i].key : NULL;
    }
    return copy;
}

static void apply_mask_function(evaluation *work)
{
    km_call *call = work->call;
    km_arg args = km_pair(call->p, work->inputs, incoming_masks(call, work->inputs));
    km_arg masks = call_stored(call, MASK, args, (km_arg){.kind = KM_ARG_DICT});
    bool is_single = work->result.kind == KM_ARG_TENSOR;
    km_arg *outputs = is_single ? &work->result : work->result.items;
    for (int i = 0; i < (is_single ? 1 : work->result.count); i++) {
        const km_arg *mask = masks.kind == KM_ARG_LIST && i < masks.count ? &masks.items[i]
                             : i                                          ? NULL
                                                                          : &masks;
        if (mask && mask->kind == KM_ARG_TENSOR && !outputs[i].mask)
            outputs[i].mask = km_cast(call->p, mask->value, KM_BOOL);
    }
}

/* Later layers may need sizes that only output_shape tells. A plan knows them all anyway. */
static void adopt_output_shape(void *context)
{
    evaluation *work = context;
    km_call *call = work->call;
    km_arg sizes = {0};
    if (find_stored(call, OUTPUT_SHAPE).code) {
        km_arg shapes = map_tensors(call, work->inputs, shape_of);
        km_arg args = {.kind = KM_ARG_LIST, .items = &shapes, .count = 1};
        sizes = call_stored(call, OUTPUT_SHAPE, args, (km_arg){.kind = KM_ARG_DICT});
    } else {
        sizes = km_python_join(caller_of(call), km_list_arg(call->p, 1),
                               list_or_nothing(call->p, km_option(call, "output_shape")));
    }
    work->result.value =
        km_call_path(caller_of(call), "tf.ensure_shape", (km_arg[]){work->result, sizes}, 2).value;
}

static void evaluate(void *context)
{
    evaluation *work = context;
    km_call *call = work->call;
    km_arg args = {.kind = KM_ARG_LIST, .items = &work->inputs, .count = 1};
    work->result = as_tensors(
        call->p, call_stored(call, FUNCTION, args, keywords_for_function(call, work->inputs)));
    if (km_keras_has(call, KM_GRAPH_CARRIES_MASKS))
        work->result = map_tensors(call, work->result, without_mask);
    if (km_option(call, "mask")) apply_mask_function(work);
}

static void evaluate_source(evaluation *work)
{
    km_call *call = work->call;
    stored_function stored = find_stored(call, FUNCTION);
    km_saved_function function = {
        .name = stored.name,
        .defaults = list_or_nothing(call->p, stored.defaults),
        .closure = list_or_nothing(call->p, stored.closure),
        .arguments = stored_arguments(call),
    };
    if (stored.code) function.code = decode(call->p->arena, stored.code, &function.size);
    work->result = call->layer->family->user_code->lower_lambda(call, &function);
    if (km_option(call, "mask")) apply_mask_function(work);
}

static bool lacks_sizes(const km_arg *result)
{
    if (result->kind != KM_ARG_TENSOR || km_rank(result->value) < 2) return false;
    return km_shape_product(&result->value->shape, 1, km_rank(result->value)) == KM_UNKNOWN;
}

/* Runs `body`, and returns whether the file was at fault. Any other failure goes on its way. */
static bool is_refused(void (*body)(void *context), evaluation *work)
{
    km_status status = km_try(body, work);
    if (status != KM_OK && status != KM_UNSUPPORTED && status != KM_BAD_CONFIG &&
        status != KM_BAD_FILE && status != KM_LIMIT)
        km_fail_again();
    return status != KM_OK;
}

static km_arg lower_lambda(km_call *call)
{
    const km_arg *inputs = km_argument(call, 0, "inputs");
    if (!inputs) km_fail(KM_BAD_CONFIG, "was called with no input");
    evaluation work = {.call = call, .inputs = *inputs};
    const km_user_code *code = call->layer->family->user_code;
    if (code && code->lower_lambda) {
        if (is_refused(evaluate, &work)) evaluate_source(&work);
    } else if (!call->p->is_symbolic) {
        evaluate(&work);
    } else if (is_refused(evaluate, &work)) {
        const char *reason = km_arena_string(call->p->arena, km_error_message());
        km_blame = NULL; /* the reason names the layer already */
        km_fail(km_error_status(),
                "%s. Give its source as the `python` option, or write it in JavaScript as "
                "customObjects: { %q: (x) => ... }",
                reason, call->layer->name);
    }
    /* Keras 2 ignores a wrong output_shape, and files have them, so it is only a hint. */
    if (lacks_sizes(&work.result) && km_option(call, "output_shape"))
        is_refused(adopt_output_shape, &work);
    return work.result;
}

static const km_layer_kind LAYERS[] = {
    {"Lambda", lower_lambda, 0, 0,
     "function function_type module arguments output_shape output_shape_type "
     "output_shape_module mask mask_type mask_module"},
    {0},
};
const km_feature km_lambda_layers = {km_layers_role, LAYERS, "Ops and functions"};
