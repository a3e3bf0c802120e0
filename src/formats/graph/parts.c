#include "formats/graph/parts.h"

#include <string.h>

void km_add_entry(km_graph_reader *reader, km_list *list, const void *entry)
{
    if (++reader->entry_count > KM_MAX_GRAPH_ENTRIES)
        km_fail(KM_LIMIT, "%q has more inputs and attribute values than the limit of %d.",
                reader->graph->file->name, KM_MAX_GRAPH_ENTRIES);
    km_list_add(reader->arena, list, (void *)entry);
}

void km_add_attribute(km_graph_reader *reader, km_list *list, km_attribute attribute)
{
    km_add_entry(reader, list, km_arena_copy(reader->arena, &attribute, sizeof attribute));
}

static void count_node(km_graph_reader *reader)
{
    if (++reader->node_count > KM_MAX_FILE_NODES)
        km_fail(KM_LIMIT, "%q has more nodes than the limit of %d.", reader->graph->file->name,
                KM_MAX_FILE_NODES);
}

km_node_def *km_add_node(km_graph_reader *reader, km_function_def *function)
{
    count_node(reader);
    km_node_def *node = KM_NEW(reader->arena, km_node_def);
    km_list_add(reader->arena, &function->nodes, node);
    return node;
}

km_function_def *km_add_function(km_graph_reader *reader, const char *name)
{
    count_node(reader);
    km_function_def *function = KM_NEW(reader->arena, km_function_def);
    function->name = name;
    km_map_put(reader->arena, &reader->graph->functions, name, function);
    return function;
}

km_shape *km_with_axis(km_shape *shape, int64_t size)
{
    if (!shape || shape->rank == KM_MAX_RANK) return NULL;
    km_shape_append(shape, size < 0 || size > INT32_MAX ? KM_UNKNOWN : (int)size);
    return shape;
}

const km_attribute *km_attribute_named(const km_node_def *node, const char *name)
{
    KM_EACH (km_attribute, attribute, node->attributes)
        if (km_equal(attribute->name, name)) return attribute;
    return NULL;
}

const char *km_producer_name(km_arena *arena, const char *input)
{
    if (*input == '^') input++;
    const char *colon = strchr(input, ':');
    return colon ? km_arena_copy(arena, input, colon - input) : input;
}

int km_output_number(const char *input)
{
    const char *colon = strrchr(input, ':');
    double number = colon ? km_parse_number(colon + 1, &(char *){0}) : 0;
    return number >= 0 && number < INT32_MAX ? (int)number : INT32_MAX;
}

km_map km_nodes_by_name(km_arena *arena, const km_function_def *function)
{
    km_map nodes = {0};
    KM_EACH (km_node_def, node, function->nodes) km_map_put(arena, &nodes, node->name, node);
    return nodes;
}
