/* TensorFlow.js fills a model's tables by running a second graph. Here the two become one. */
#include "formats/graph/parts.h"

static const char PREFIX[] = "__initializer__/";

void km_make_identity(km_graph_reader *reader, km_node_def *node, const char *input)
{
    *node = (km_node_def){.name = node->name, .op = "Identity"};
    km_add_entry(reader, &node->inputs, input);
}

static bool is_table(const km_node_def *node)
{
    return km_ends_with(node->op, "HashTable") || km_ends_with(node->op, "HashTableV2");
}

static const char *shared_name(const km_node_def *table)
{
    const km_attribute *name = km_attribute_named(table, "shared_name");
    return name && name->text && *name->text ? name->text : table->name;
}

const char *km_merge_initializer(km_graph_reader *reader, const km_function_def *initializer)
{
    km_arena *arena = reader->arena;
    km_graph_file *graph = reader->graph;
    km_map by_name = {0}, by_shared_name = {0}, consumed = {0};
    KM_EACH (km_node_def, node, graph->main.nodes) {
        if (!is_table(node)) continue;
        km_map_put(arena, &by_name, node->name, node);
        km_map_put(arena, &by_shared_name, shared_name(node), node);
    }
    KM_EACH (km_node_def, node, initializer->nodes)
        KM_EACH (char, input, node->inputs)
            km_map_put(arena, &consumed, km_producer_name(arena, input), node);

    KM_EACH (km_node_def, node, initializer->nodes) {
        const km_node_def *twin = km_map_find(&by_name, node->name);
        if (!twin) twin = km_map_find(&by_shared_name, shared_name(node));
        bool is_sink = !km_map_find(&consumed, node->name) && node->inputs.count;
        node->name = km_format(arena, "%s%s", PREFIX, node->name);
        for (int i = 0; i < node->inputs.count; i++) {
            const char *input = node->inputs.items[i];
            bool is_control = *input == '^';
            node->inputs.items[i] =
                km_format(arena, "%s%s%s", is_control ? "^" : "", PREFIX, input + is_control);
        }
        if (twin && is_table(node)) km_make_identity(reader, node, twin->name);
        km_list_add(arena, &graph->main.nodes, node);
        if (is_sink) km_add_entry(reader, &graph->initializers, node->name);
    }
    return PREFIX;
}
