/* A TensorFlow.js graph model: a GraphDef as JSON, with its constants in a manifest's shards. */
#include "base/json.h"
#include "base/base64.h"
#include "formats/graph/parts.h"
#include "formats/json-model.h"

#include <math.h>
#include <string.h>

typedef struct {
    km_graph_reader *reader;
    km_arena *arena;
    km_map weights; /* km_stored, by name */
} json_reader;

static _Noreturn void fail_invalid(const json_reader *r, const char *what)
{
    km_file_damaged(r->reader->graph->file, km_format(r->arena, "%s is invalid", what));
}

static const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *list = km_json_get(object, key);
    return list ? list->child : NULL;
}

#define EACH_IN(item, object, key)                                                                 \
    for (const cJSON *item = first_of(object, key); item; item = item->next)

static const char *read_name(const json_reader *r, const cJSON *json)
{
    if (!cJSON_IsString(json)) fail_invalid(r, "a name");
    return json->valuestring;
}

/* ---- Values ---- */

/* 64 bits are written as a string, or by early converters as protobuf.js's two halves. */
static int64_t read_integer(const json_reader *r, const cJSON *json)
{
    if (!json || cJSON_IsBool(json)) return cJSON_IsTrue(json);
    if (cJSON_IsNumber(json)) return km_json_integer(json);
    if (cJSON_IsObject(json)) {
        uint64_t high = (uint64_t)km_json_integer(km_json_get(json, "high"));
        return (int64_t)(high << 32 | (uint32_t)km_json_integer(km_json_get(json, "low")));
    }
    if (!cJSON_IsString(json)) fail_invalid(r, "an integer");
    bool is_negative = *json->valuestring == '-';
    uint64_t value = 0;
    for (const char *digit = json->valuestring + is_negative; *digit; digit++)
        if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *digit - '0', &value))
            fail_invalid(r, "an integer");
    return (int64_t)(is_negative ? -value : value);
}

static double read_real(const json_reader *r, const cJSON *json)
{
    if (cJSON_IsNumber(json)) return json->valuedouble;
    const char *text = cJSON_IsString(json) ? json->valuestring : "";
    if (km_equal(text, "NaN")) return NAN;
    if (km_equal(text, "Infinity")) return INFINITY;
    if (!km_equal(text, "-Infinity")) fail_invalid(r, "a number");
    return -INFINITY;
}

/* Base64, or from early converters a list of bytes. A NUL follows them. */
static km_cursor read_bytes(const json_reader *r, const cJSON *json)
{
    km_cursor bytes = {.file = r->reader->graph->file};
    if (cJSON_IsString(json)) {
        bytes.at = km_decode_base64(r->arena, json->valuestring, &bytes.left);
    } else if (cJSON_IsArray(json)) {
        uint8_t *listed = KM_ARRAY(r->arena, uint8_t, cJSON_GetArraySize(json) + 1);
        for (const cJSON *byte = json->child; byte; byte = byte->next)
            listed[bytes.left++] = (uint8_t)km_json_integer(byte);
        bytes.at = listed;
    }
    if (!bytes.at) fail_invalid(r, "a string's base64");
    return bytes;
}

static const km_tensor_type *read_type(const json_reader *r, const cJSON *json)
{
    return cJSON_IsString(json) ? km_type_of_constant(json->valuestring)
                                : km_type_numbered((uint64_t)read_integer(r, json));
}

static const km_shape *read_shape(const json_reader *r, const cJSON *json)
{
    if (cJSON_IsTrue(km_json_get(json, "unknownRank"))) return NULL;
    km_shape *shape = KM_NEW(r->arena, km_shape);
    EACH_IN (axis, json, "dim")
        shape = km_with_axis(shape, read_integer(r, km_json_get(axis, "size")));
    return shape;
}

static uint64_t read_bits(const json_reader *r, const km_tensor_type *type, const cJSON *json)
{
    if (type->kind != KM_STORED_FLOAT || type->width == 2) return (uint64_t)read_integer(r, json);
    double wide = read_real(r, json);
    float narrow = (float)wide;
    uint64_t bits = 0;
    memcpy(&bits, type->width == 4 ? (void *)&narrow : &wide, type->width);
    return bits;
}

/* Its lists are "floatVal", "stringVal" and so on. */
static km_literal read_literal(const json_reader *r, const cJSON *json)
{
    const cJSON *content = km_json_get(json, "tensorContent");
    km_literal literal = {
        .type = read_type(r, km_json_get(json, "dtype")),
        .shape = read_shape(r, km_json_get(json, "tensorShape")),
        .numbers.arena = r->arena,
    };
    if (content) literal.content = read_bytes(r, content);
    for (const cJSON *list = cJSON_IsObject(json) ? json->child : NULL; list; list = list->next) {
        if (!km_ends_with(list->string, "Val")) continue;
        for (const cJSON *item = list->child; item; item = item->next)
            if (km_equal(list->string, "stringVal"))
                km_add_string(r->reader, &literal, read_bytes(r, item));
            else if (literal.type->kind)
                km_add_bits(&literal, read_bits(r, literal.type, item));
    }
    return literal;
}

/* Adds the value of one field of an AttrValue, or one item of a field of its list. */
static void add_value(const json_reader *r, km_list *to, const char *name, const char *field,
                      const cJSON *json)
{
    km_attribute value = {.name = name};
    if (km_equal(field, "i")) {
        value.kind = KM_ATTRIBUTE_INTEGER;
        value.integer = read_integer(r, json);
    } else if (km_equal(field, "f")) {
        value.kind = KM_ATTRIBUTE_FLOAT;
        value.number = (float)read_real(r, json);
    } else if (km_equal(field, "b")) {
        value.kind = KM_ATTRIBUTE_BOOL;
        value.integer = read_integer(r, json) != 0;
    } else if (km_equal(field, "s")) {
        km_cursor bytes = read_bytes(r, json);
        value.kind = KM_ATTRIBUTE_TEXT;
        value.text = (const char *)bytes.at;
        value.integer = (int64_t)bytes.left;
    } else if (km_equal(field, "type")) {
        value.kind = KM_ATTRIBUTE_TYPE;
        value.text = read_type(r, json)->name;
    } else if (km_equal(field, "shape")) {
        value.kind = KM_ATTRIBUTE_SHAPE;
        value.shape = read_shape(r, json);
    } else if (km_equal(field, "tensor")) {
        km_literal literal = read_literal(r, json);
        value.kind = KM_ATTRIBUTE_TENSOR;
        value.tensor = km_tensor_of_literal(r->reader, &literal);
    } else if (km_equal(field, "func")) {
        value.kind = KM_ATTRIBUTE_FUNCTION;
        value.text = read_name(r, km_json_get(json, "name"));
    } else {
        return;
    }
    km_add_attribute(r->reader, to, value);
}

static void read_attribute(const json_reader *r, km_node_def *node, const cJSON *json)
{
    const char *name = json->string;
    if (!name) fail_invalid(r, "a node's \"attr\"");
    for (const cJSON *field = json->child; field; field = field->next) {
        if (!km_equal(field->string, "list")) {
            add_value(r, &node->attributes, name, field->string, field);
            continue;
        }
        km_attribute list = {.name = name, .kind = KM_ATTRIBUTE_LIST};
        for (const cJSON *items = field->child; items; items = items->next)
            for (const cJSON *item = items->child; item; item = item->next)
                add_value(r, &list.items, name, items->string, item);
        km_add_attribute(r->reader, &node->attributes, list);
    }
}

/* ---- Nodes ---- */

/* The converter moves a constant's values to the weight of its name, but leaves some in place. */
static km_graph_tensor *read_constant(const json_reader *r, const char *name, const cJSON *attr)
{
    km_literal literal = read_literal(r, km_json_get(km_json_get(attr, "value"), "tensor"));
    const cJSON *type = km_json_get(km_json_get(attr, "dtype"), "type");
    bool is_empty = literal.shape && !km_shape_count(literal.shape);
    if (literal.content.left || literal.numbers.length || literal.strings.count || is_empty)
        return km_tensor_of_literal(r->reader, &literal);
    if (type) literal.type = read_type(r, type);
    km_stored *weight = km_map_find(&r->weights, name);
    if (weight)
        return km_tensor_of_stored(weight, literal.type, weight->width ? NULL : km_kept_strings);
    return km_unreadable_tensor(r->arena, literal.type, KM_BAD_WEIGHTS,
                                km_format(r->arena, "the manifest lists no weight %q.", name));
}

static void read_node(const json_reader *r, km_function_def *function, const cJSON *json)
{
    km_node_def *node = km_add_node(r->reader, function);
    node->name = read_name(r, km_json_get(json, "name"));
    node->op = read_name(r, km_json_get(json, "op"));
    EACH_IN (input, json, "input") km_add_entry(r->reader, &node->inputs, read_name(r, input));
    bool is_constant = km_equal(node->op, "Const");
    EACH_IN (attribute, json, "attr")
        if (!is_constant || !km_equal(attribute->string, "value"))
            read_attribute(r, node, attribute);
    if (!is_constant) return;
    km_attribute value = {.name = "value", .kind = KM_ATTRIBUTE_TENSOR};
    value.tensor = read_constant(r, node->name, km_json_get(json, "attr"));
    km_add_attribute(r->reader, &node->attributes, value);
}

static void read_function(const json_reader *r, const cJSON *json)
{
    const cJSON *signature = km_json_get(json, "signature");
    const char *name = read_name(r, km_json_get(signature, "name"));
    if (km_map_find(&r->reader->graph->functions, name)) return; /* the initializer repeats them */
    km_function_def *function = km_add_function(r->reader, name);
    km_map results = {0};
    EACH_IN (node, json, "nodeDef") read_node(r, function, node);
    EACH_IN (result, json, "ret")
        if (result->string) km_map_put(r->arena, &results, result->string, (void *)result);
    EACH_IN (result, json, "controlRet")
        km_add_entry(r->reader, &function->control_results, read_name(r, result));
    EACH_IN (input, signature, "inputArg")
        km_add_entry(r->reader, &function->arguments, read_name(r, km_json_get(input, "name")));
    EACH_IN (output, signature, "outputArg") {
        const char *key = read_name(r, km_json_get(output, "name"));
        km_add_entry(r->reader, &function->result_names, key);
        km_add_entry(r->reader, &function->results, read_name(r, km_map_find(&results, key)));
    }
}

static void read_graph(const json_reader *r, km_function_def *top, const cJSON *json)
{
    EACH_IN (node, json, "node") read_node(r, top, node);
    EACH_IN (function, km_json_get(json, "library"), "function") read_function(r, function);
}

/* ---- The signature ---- */

static void add_endpoint(const json_reader *r, km_list *to, const cJSON *json)
{
    const cJSON *name = km_json_get(json, "name"), *type = km_json_get(json, "dtype");
    const cJSON *shape = km_json_get(json, "tensorShape");
    if (!json->string) fail_invalid(r, "its signature");
    km_endpoint *endpoint = KM_NEW(r->arena, km_endpoint);
    *endpoint = (km_endpoint){
        .key = json->string,
        .tensor = name ? read_name(r, name) : json->string,
        .type = type ? read_type(r, type)->name : NULL,
        .shape = shape ? read_shape(r, shape) : NULL,
    };
    km_add_entry(r->reader, to, endpoint);
}

/* An input with a "resourceId" is fed by the initializer's output that has the same one. */
static void read_signature(const json_reader *r, const cJSON *json, const char *prefix)
{
    km_graph_file *graph = r->reader->graph;
    const cJSON *signature = km_json_get(json, "signature");
    if (!signature) signature = km_json_get(km_json_get(json, "userDefinedMetadata"), "signature");
    km_map resources = {0}, nodes = km_nodes_by_name(r->arena, &graph->main);
    EACH_IN (output, km_json_get(json, "initializerSignature"), "outputs") {
        int64_t id = read_integer(r, km_json_get(output, "resourceId"));
        const char *name = read_name(r, km_json_get(output, "name"));
        km_map_set(r->arena, &resources, &id, sizeof id, km_format(r->arena, "%s%s", prefix, name));
    }
    EACH_IN (input, signature, "inputs") {
        const cJSON *resource = km_json_get(input, "resourceId");
        if (!resource) {
            add_endpoint(r, &graph->inputs, input);
            continue;
        }
        int64_t id = read_integer(r, resource);
        const char *source = km_map_get(&resources, &id, sizeof id);
        const char *name = km_producer_name(r->arena, read_name(r, km_json_get(input, "name")));
        km_node_def *placeholder = km_map_find(&nodes, name);
        if (placeholder && !source) fail_invalid(r, "a resourceId");
        if (placeholder) km_make_identity(r->reader, placeholder, source);
    }
    EACH_IN (output, signature, "outputs") add_endpoint(r, &graph->outputs, output);
}

void km_read_graph_json(km_graph_reader *reader, const km_source *from, km_file *weights)
{
    json_reader r = {.reader = reader, .arena = reader->arena};
    if (km_manifest_of(from)) {
        km_store *store = weights ? km_open_weights(from, weights) : from->format->open_store(from);
        if (store->layout != KM_BY_NAME)
            km_refuse_file(weights ? weights : from->file, "a graph's shards");
        KM_EACH (km_stored, stored, store->tensors)
            km_map_put(r.arena, &r.weights, stored->name, stored);
    }
    km_function_def initializer = {0};
    read_graph(&r, &reader->graph->main, km_json_get(from->json, "modelTopology"));
    read_graph(&r, &initializer, km_json_get(from->json, "modelInitializer"));
    read_signature(&r, from->json, km_merge_initializer(reader, &initializer));
}
