/* A GraphDef as a protocol buffer: its nodes, their attributes and its functions. */
#include "formats/graph/parts.h"
#include "formats/protobuf.h"

#include <string.h>

/* Field numbers, from the .proto files of tensorflow/core/framework. */
enum { GRAPH_NODE = 1, GRAPH_LIBRARY = 2, GRAPH_VERSIONS = 4, LIBRARY_FUNCTION = 1 };
enum { VERSIONS_PRODUCER = 1, LAST_EARLY_PRODUCER = 21 };
enum { NODE_NAME = 1, NODE_OP = 2, NODE_INPUT = 3, NODE_ATTRIBUTE = 5 };
enum { FUNCTION_SIGNATURE = 1, FUNCTION_NODE = 3, FUNCTION_RESULT = 4, FUNCTION_CONTROL = 6 };
enum { SIGNATURE_NAME = 1, SIGNATURE_INPUT = 2, SIGNATURE_OUTPUT = 3, ARGUMENT_NAME = 1 };
enum { LIST = 1, TEXT, INTEGER, FLOAT, BOOL, TYPE, SHAPE, TENSOR, LISTED_FUNCTION, FUNCTION };
enum { CALLEE_NAME = 1, SHAPE_AXIS = 2, SHAPE_HAS_UNKNOWN_RANK = 3, AXIS_SIZE = 1 };
enum { TENSOR_TYPE = 1, TENSOR_SHAPE = 2, TENSOR_CONTENT = 4, TENSOR_STRING = 8 };
enum { FLOATS = 5, DOUBLES, INTEGERS, COMPLEX = 9, INT64S, BOOLS, DOUBLE_COMPLEX, HALVES };
enum { UINT32S = 16, UINT64S };

/* The numbers of a repeated field come one to a field, or packed. `width` is 0 for varints. */
static bool next_number(km_field *field, int width, uint64_t *bits)
{
    if (!field->is_delimited) {
        field->is_delimited = true; /* and so empty from now on */
        *bits = field->value;
        return true;
    }
    if (!field->bytes.left) return false;
    *bits = width ? km_take(&field->bytes, width) : km_take_varint(&field->bytes);
    return true;
}

static char *text_of(km_field field) { return km_take_text(&field.bytes, field.bytes.left); }

const km_shape *km_read_shape_proto(km_arena *arena, km_cursor message)
{
    if (km_field_of(message, SHAPE_HAS_UNKNOWN_RANK).value) return NULL;
    km_shape *shape = KM_NEW(arena, km_shape);
    for (km_field axis; km_next_field(&message, SHAPE_AXIS, &axis);)
        shape = km_with_axis(shape, (int64_t)km_field_of(axis.bytes, AXIS_SIZE).value);
    return shape;
}

/* Of the numbers in a field of a TensorProto: 0 for varints, and -1 if it has none. */
static int width_in_tensor(uint64_t number)
{
    switch (number) {
    case FLOATS:
    case COMPLEX: return 4;
    case DOUBLES:
    case DOUBLE_COMPLEX: return 8;
    case INTEGERS:
    case INT64S:
    case BOOLS:
    case HALVES:
    case UINT32S:
    case UINT64S: return 0;
    default: return -1;
    }
}

static km_graph_tensor *read_tensor(km_graph_reader *reader, km_cursor message)
{
    km_literal literal = {
        .type = km_type_numbered(km_field_of(message, TENSOR_TYPE).value),
        .shape = km_read_shape_proto(reader->arena, km_field_of(message, TENSOR_SHAPE).bytes),
        .numbers.arena = reader->arena,
    };
    while (message.left) {
        km_field field = km_take_field(&message);
        int width = width_in_tensor(field.number);
        if (field.number == TENSOR_CONTENT) literal.content = field.bytes;
        if (field.number == TENSOR_STRING) km_add_string(reader, &literal, field.bytes);
        for (uint64_t bits; width >= 0 && next_number(&field, width, &bits);)
            km_add_bits(&literal, bits);
    }
    return km_tensor_of_literal(reader, &literal);
}

static km_attribute number_attribute(uint64_t number, uint64_t bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    switch (number) {
    case FLOAT: return (km_attribute){.kind = KM_ATTRIBUTE_FLOAT, .number = real};
    case BOOL: return (km_attribute){.kind = KM_ATTRIBUTE_BOOL, .integer = bits != 0};
    case TYPE:
        return (km_attribute){.kind = KM_ATTRIBUTE_TYPE, .text = km_type_numbered(bits)->name};
    default: return (km_attribute){.kind = KM_ATTRIBUTE_INTEGER, .integer = (int64_t)bits};
    }
}

/* Adds what one field holds. An AttrValue and its list differ only in the number of `callee`. */
static void add_values(km_graph_reader *reader, km_list *to, const char *name, km_field field,
                       uint64_t callee)
{
    km_attribute value;
    if (field.number >= INTEGER && field.number <= TYPE) {
        for (uint64_t bits; next_number(&field, field.number == FLOAT ? 4 : 0, &bits);) {
            value = number_attribute(field.number, bits);
            value.name = name;
            km_add_attribute(reader, to, value);
        }
        return;
    }
    value = (km_attribute){.name = name};
    if (field.number == TEXT) {
        value.kind = KM_ATTRIBUTE_TEXT;
        value.text = text_of(field);
        value.integer = (int64_t)field.bytes.left;
    } else if (field.number == SHAPE) {
        value.kind = KM_ATTRIBUTE_SHAPE;
        value.shape = km_read_shape_proto(reader->arena, field.bytes);
    } else if (field.number == TENSOR) {
        value.kind = KM_ATTRIBUTE_TENSOR;
        value.tensor = read_tensor(reader, field.bytes);
    } else if (field.number == callee) {
        value.kind = KM_ATTRIBUTE_FUNCTION;
        value.text = km_text_field(field.bytes, CALLEE_NAME);
    } else {
        return;
    }
    km_add_attribute(reader, to, value);
}

static void read_attribute(km_graph_reader *reader, km_node_def *node, km_cursor entry)
{
    const char *name = km_text_field(entry, KM_ENTRY_KEY);
    km_cursor value = km_field_of(entry, KM_ENTRY_VALUE).bytes;
    if (!value.left) return;
    km_field field = km_take_field(&value);
    if (field.number != LIST) {
        add_values(reader, &node->attributes, name, field, FUNCTION);
        return;
    }
    km_attribute list = {.name = name, .kind = KM_ATTRIBUTE_LIST};
    while (field.bytes.left)
        add_values(reader, &list.items, name, km_take_field(&field.bytes), LISTED_FUNCTION);
    km_add_attribute(reader, &node->attributes, list);
}

static void read_node(km_graph_reader *reader, km_function_def *function, km_cursor message)
{
    const km_file *file = message.file;
    km_node_def *node = km_add_node(reader, function);
    while (message.left) {
        km_field field = km_take_field(&message);
        switch (field.number) {
        case NODE_NAME: node->name = text_of(field); break;
        case NODE_OP: node->op = text_of(field); break;
        case NODE_INPUT: km_add_entry(reader, &node->inputs, text_of(field)); break;
        case NODE_ATTRIBUTE: read_attribute(reader, node, field.bytes); break;
        default: break;
        }
    }
    if (!node->name || !node->op) km_file_damaged(file, "a node has no name or no op");
    const km_attribute *value = km_attribute_named(node, "value");
    if (km_equal(node->op, "Const") && !(value && value->tensor))
        km_file_damaged(file, "a constant has no value");
}

static void read_function(km_graph_reader *reader, km_cursor message)
{
    km_cursor signature = km_field_of(message, FUNCTION_SIGNATURE).bytes;
    km_function_def *function = km_add_function(reader, km_text_field(signature, SIGNATURE_NAME));
    km_map results = {0};
    while (message.left) {
        km_field field = km_take_field(&message);
        if (field.number == FUNCTION_NODE) read_node(reader, function, field.bytes);
        if (field.number == FUNCTION_RESULT)
            km_map_put(reader->arena, &results, km_text_field(field.bytes, KM_ENTRY_KEY),
                       km_text_field(field.bytes, KM_ENTRY_VALUE));
        if (field.number == FUNCTION_CONTROL)
            km_add_entry(reader, &function->control_results,
                         km_text_field(field.bytes, KM_ENTRY_VALUE));
    }
    while (signature.left) {
        km_field field = km_take_field(&signature);
        if (field.number == SIGNATURE_INPUT)
            km_add_entry(reader, &function->arguments, km_text_field(field.bytes, ARGUMENT_NAME));
        if (field.number != SIGNATURE_OUTPUT) continue;
        const char *name = km_text_field(field.bytes, ARGUMENT_NAME);
        const char *result = km_map_find(&results, name);
        km_add_entry(reader, &function->result_names, name);
        if (!result) km_file_damaged(message.file, "a function does not say what it returns");
        km_add_entry(reader, &function->results, result);
    }
}

void km_read_graph_def(km_graph_reader *reader, km_cursor message)
{
    km_cursor versions = km_field_of(message, GRAPH_VERSIONS).bytes;
    reader->graph->is_early = km_field_of(versions, VERSIONS_PRODUCER).value <= LAST_EARLY_PRODUCER;
    while (message.left) {
        km_field field = km_take_field(&message), function;
        if (field.number == GRAPH_NODE) read_node(reader, &reader->graph->main, field.bytes);
        while (field.number == GRAPH_LIBRARY &&
               km_next_field(&field.bytes, LIBRARY_FUNCTION, &function))
            read_function(reader, function.bytes);
    }
}
