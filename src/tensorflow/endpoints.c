/* The inputs and outputs of a file that does not state them. */
#include "tensorflow/graph.h"

static void add_endpoint(km_arena *arena, km_list *list, const km_node_def *def)
{
    km_endpoint *endpoint = KM_NEW(arena, km_endpoint);
    endpoint->key = endpoint->tensor = def->name;
    km_list_add(arena, list, endpoint);
}

km_list km_tf_outputs_of(km_arena *arena, const km_graph_file *file)
{
    if (file->outputs.count) return file->outputs;
    km_map is_read = {0};
    km_list outputs = {0};
    KM_EACH (km_node_def, def, file->main.nodes)
        KM_EACH (char, input, def->inputs)
            km_map_put(arena, &is_read, km_producer_name(arena, input), def);
    KM_EACH (char, name, file->initializers) km_map_put(arena, &is_read, name, name);
    /* What is left of these is no result: it has no value, or has nothing to do with the inputs. */
    const char *idle = "NoOp Assert Const Placeholder PlaceholderV2 PlaceholderWithDefault Switch";
    KM_EACH (km_node_def, def, file->main.nodes)
        if (!km_map_find(&is_read, def->name) && km_word_index(idle, def->op) < 0)
            add_endpoint(arena, &outputs, def);
    km_list_sort(&outputs, km_has_earlier_key);
    return outputs;
}

km_list km_tf_inputs_of(km_arena *arena, const km_graph_file *file)
{
    if (file->inputs.count) return file->inputs;
    km_list inputs = {0};
    KM_EACH (km_node_def, def, file->main.nodes)
        if (km_word_index("Placeholder PlaceholderV2", def->op) >= 0 &&
            !km_map_find(&file->assets, def->name))
            add_endpoint(arena, &inputs, def);
    km_list_sort(&inputs, km_has_earlier_key);
    return inputs;
}
