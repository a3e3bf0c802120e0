/* The nodes that Keras records when a function is applied straight to a symbolic tensor. */
#include "keras/layers/operations.h"

#include "keras/graph/extensions.h"
#include "keras/weights/bind.h"

#include <string.h>

km_caller *km_function_caller(km_call *call)
{
    km_caller *caller = KM_NEW(call->p->arena, km_caller);
    *caller = km_caller_of(call);
    caller->stream = km_stream_of(call->layer);
    return caller;
}

/* Config keys and the call's own keywords, as one dict. */
static km_arg all_keywords(km_call *call)
{
    const cJSON *config = call->layer->config, *option = NULL;
    km_arg keywords = km_list_arg(call->p, cJSON_GetArraySize(config) + call->keywords.count);
    keywords.kind = KM_ARG_DICT;
    keywords.count = 0;
    cJSON_ArrayForEach (option, config) {
        if (km_equal(option->string, "trainable")) continue;
        if (km_equal(option->string, "dtype") && cJSON_IsObject(option)) {
            const char *policy = km_json_string(km_json_get(option, "config"), "name");
            keywords.items[keywords.count] = (km_arg){.kind = policy ? KM_ARG_STRING : KM_ARG_NONE};
            keywords.items[keywords.count].text = policy;
        } else {
            keywords.items[keywords.count] = km_arg_from_json(call->p, option);
        }
        keywords.items[keywords.count++].key = option->string;
    }
    for (int i = 0; i < call->keywords.count; i++)
        keywords.items[keywords.count++] = call->keywords.items[i];
    return keywords;
}

static km_callee *remember(km_layer *layer, km_callee callee)
{
    return layer->cache = km_arena_copy(layer->arena, &callee, sizeof callee);
}

static km_arg lower_keras_op(km_call *call)
{
    km_layer *layer = call->layer;
    km_callee *callee = layer->cache;
    if (!callee) callee = remember(layer, km_find_function_of_class(layer->class_name));
    km_arg keywords = all_keywords(call);
    return km_call_function(km_function_caller(call), *callee, &call->args, &keywords);
}

/* keras.activations.relu records a node of its own. */
static km_arg lower_relu(km_call *call)
{
    km_arg keywords = all_keywords(call);
    return km_call_function(km_function_caller(call), km_find_function("K.relu"), &call->args,
                            &keywords);
}

static km_arg lower_tensorflow_function(km_call *call)
{
    km_layer *layer = call->layer;
    if (!layer->cache) {
        const char *symbol = km_option_text(call, "function", "");
        const char *backend = "keras.backend.";
        const char *path = km_starts_with(symbol, backend)
                               ? km_format(layer->arena, "K.%s", symbol + strlen(backend))
                               : km_format(layer->arena, "tf.%s", symbol);
        km_callee callee = km_find_function(path);
        if (!callee.row)
            km_fail(KM_UNSUPPORTED,
                    "the function %q is not supported. Supply it as customObjects: { %q: ... }",
                    path, layer->name);
        remember(layer, callee);
    }
    return km_call_function(km_function_caller(call), *(km_callee *)layer->cache, &call->args,
                            &call->keywords);
}

/* Keras records these three classes for sparse and ragged tensors alone. */
static km_arg lower_member(km_call *call)
{
    const char *member = km_option_text(call, "attr_name", km_option_text(call, "method_name", ""));
    km_arg x = call->args.count ? call->args.items[0] : (km_arg){0};
    /* A sparse input is held in its dense form, which has the same shape. */
    if (km_equal(member, "dense_shape") && x.kind == KM_ARG_TENSOR)
        return km_tensor_arg(km_cast(call->p, km_shape_of(call->p, x.value), KM_INT64));
    km_fail(KM_UNSUPPORTED,
            "%q works on the parts of a ragged or sparse tensor, which are not supported. "
            "Pad the data to a dense tensor, and mask it",
            member);
}

static const km_layer_kind keras_op = {"Operation", lower_keras_op, 0, KM_IS_OPERATION, NULL};
static const km_layer_kind unusual_ops[] = {
    {"StopGradient", lower_keras_op, 0, KM_IS_OPERATION | KM_NOT_DIFFERENTIABLE, NULL},
    {"ReLU", lower_relu, 0, KM_IS_OPERATION, NULL},
};

static const km_layer_kind *find_kind(const char *class_name, const char *module)
{
    /* A legacy .h5 names no module. */
    if (module && !strstr(module, ".ops") && !strstr(module, ".activations")) return NULL;
    for (int i = 0; i < KM_LENGTH(unusual_ops); i++)
        if (km_equal(class_name, unusual_ops[i].class_name)) return &unusual_ops[i];
    return km_find_function_of_class(class_name).row ? &keras_op : NULL;
}

const km_feature km_operation_nodes = {km_operations_role, &(const km_operations){find_kind}};

static const km_layer_kind LAYERS[] = {
    {"TFOpLambda", lower_tensorflow_function, 0, 0, "function"},
    {"SlicingOpLambda", lower_tensorflow_function, 0, 0, "function"},
    {"InstanceProperty", lower_member, 0, 0, "attr_name"},
    {"InstanceMethod", lower_member, 0, 0, "attr_name"},
    {"ClassMethod", lower_member, 0, 0, "cls_symbol method_name"},
    {0},
};
const km_feature km_function_layers = {km_layers_role, LAYERS, "Ops and functions"};
