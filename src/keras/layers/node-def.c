/*
 * TensorFlowOpLayer, from TensorFlow 1.14 to 2.3: one graph op, as the JSON form of its NodeDef,
 * with the inputs that were constants stored by position.
 */
#include "base/base64.h"
#include "functions/graph-ops.h"
#include "keras/layers/operations.h"

#include <math.h>

static km_arg dtype_attribute(const char *type)
{
    static km_word_pairs DTYPES = {
        {"DT_FLOAT", "float32"},     {"DT_DOUBLE", "float64"},      {"DT_HALF", "float16"},
        {"DT_BFLOAT16", "bfloat16"}, {"DT_INT8", "int8"},           {"DT_INT16", "int16"},
        {"DT_INT32", "int32"},       {"DT_INT64", "int64"},         {"DT_UINT8", "uint8"},
        {"DT_UINT16", "uint16"},     {"DT_UINT32", "uint32"},       {"DT_BOOL", "bool"},
        {"DT_STRING", "string"},     {"DT_COMPLEX64", "complex64"}, {0},
    };
    const char *name = km_translate(DTYPES, type);
    return km_text_arg(name ? name : type);
}

/* One value of the AttrValue field `field`. 64-bit integers are written as strings. */
static km_arg field_value(km_program *p, const char *name, const char *field, const cJSON *json)
{
    const char *text = cJSON_IsString(json) ? json->valuestring : NULL;
    char *end = NULL;
    size_t size = 0;
    if (km_equal(field, "type") && text) return dtype_attribute(text);
    if (km_equal(field, "s") && text && (text = (char *)km_decode_base64(p->arena, text, &size)))
        return km_text_arg(text);
    if (km_equal(field, "i") && text) {
        double number = km_parse_number(text, &end);
        if (!*end && fabs(number) <= INT32_MAX) return km_integer_arg((int64_t)number);
    }
    if (km_word_index("i f b", field) >= 0 && (cJSON_IsNumber(json) || cJSON_IsBool(json)))
        return km_arg_from_json(p, json);
    km_fail(KM_UNSUPPORTED, "the attribute %q holds a %q value that is not supported", name, field);
}

static km_arg attribute_value(km_program *p, const cJSON *attribute)
{
    const cJSON *field = cJSON_IsObject(attribute) ? attribute->child : NULL, *item = NULL;
    if (!field) return (km_arg){0};
    if (!km_equal(field->string, "list"))
        return field_value(p, attribute->string, field->string, field);
    field = cJSON_IsObject(field) ? field->child : NULL;
    km_arg list = km_list_arg(p, cJSON_GetArraySize(field));
    int count = 0;
    cJSON_ArrayForEach (item, field)
        list.items[count++] = field_value(p, attribute->string, field->string, item);
    return list;
}

static km_arg attributes(km_program *p, const cJSON *object)
{
    km_arg dict = km_list_arg(p, cJSON_GetArraySize(object));
    dict.kind = KM_ARG_DICT;
    dict.count = 0;
    const cJSON *attribute = NULL;
    cJSON_ArrayForEach (attribute, object) {
        if (!attribute->string) km_fail(KM_BAD_CONFIG, "node_def's \"attr\" must be an object");
        if (*attribute->string == '_') continue; /* TensorFlow's own, of any kind */
        dict.items[dict.count] = attribute_value(p, attribute);
        dict.items[dict.count++].key = attribute->string;
    }
    return dict;
}

static km_arg inputs_with_constants(km_call *call)
{
    km_list tensors = {0};
    km_arg_flatten(call->p->arena, &call->args, &tensors);
    const cJSON *constants = km_option(call, "constants"), *constant = NULL;
    km_arg inputs = km_list_arg(call->p, tensors.count + cJSON_GetArraySize(constants));
    cJSON_ArrayForEach (constant, constants) {
        char *end = NULL;
        double position = constant->string ? km_parse_number(constant->string, &end) : -1;
        if (!(position >= 0 && position < inputs.count) || inputs.items[(int)position].kind)
            km_fail(KM_BAD_CONFIG, "\"constants\" must be keyed by positions among the inputs");
        inputs.items[(int)position] = km_arg_from_json(call->p, constant);
    }
    for (int i = 0, used = 0; i < inputs.count && used < tensors.count; i++)
        if (inputs.items[i].kind == KM_ARG_NONE) inputs.items[i] = *(km_arg *)tensors.items[used++];
    return inputs;
}

static km_arg lower_graph_op(km_call *call)
{
    km_program *p = call->p;
    const cJSON *node = km_option(call, "node_def"), *attr = km_json_get(node, "attr");
    const char *op = km_json_string(node, "op");
    if (!op) km_fail(KM_UNSUPPORTED, "\"node_def\" must be a JSON object that names its \"op\"");
    if (!km_has_graph_op(op))
        km_fail(KM_UNSUPPORTED,
                "the TensorFlow op %q is not supported. Supply it as customObjects: { %q: ... }",
                op, call->layer->name);
    km_arg inputs = inputs_with_constants(call), keywords = attributes(p, attr);
    km_arg results = km_call_graph_op(km_function_caller(call), op, &inputs, &keywords);
    return results.count == 1 ? results.items[0] : results;
}

static const km_layer_kind LAYERS[] = {
    {"TensorFlowOpLayer", lower_graph_op, 0, 0, "node_def constants"},
    {0},
};
const km_feature km_graph_op_layers = {km_layers_role, LAYERS, "Ops and functions"};
