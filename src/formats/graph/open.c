/* From whatever file was given to a TensorFlow graph. */
#include "base/json.h"
#include "formats/checkpoint.h"
#include "formats/graph/parts.h"
#include "formats/protobuf.h"

#include <string.h>

int km_has_earlier_key(const void *first, const void *second)
{
    return strcmp(((const km_endpoint *)first)->key, ((const km_endpoint *)second)->key) < 0;
}

static void sort_endpoints(const km_file *file, km_list *endpoints)
{
    km_list_sort(endpoints, km_has_earlier_key);
    for (int i = 1; i < endpoints->count; i++)
        if (!km_has_earlier_key(endpoints->items[i - 1], endpoints->items[i]))
            km_file_damaged(file, "its signature repeats a key");
}

/* tf.tables_initializer() gives its op this name, and a frozen graph has no other record of it. */
static void find_table_initializer(km_graph_reader *reader)
{
    KM_EACH (km_node_def, node, reader->graph->main.nodes)
        if (km_equal(node->name, "init_all_tables"))
            km_add_entry(reader, &reader->graph->initializers, node->name);
}

km_graph_file *km_graph_open(km_file *model, km_file *weights, const char *signature)
{
    km_arena *arena = model->reader->arena;
    km_source from = km_enter(arena, model, false);
    km_file *file = from.file;
    km_graph_file *graph = KM_NEW(arena, km_graph_file);
    *graph = (km_graph_file){.name = km_base_name(file->name), .file = file};
    km_graph_reader reader = {.arena = arena, .graph = graph};

    bool is_json = km_json_get(km_json_get(from.json, "modelTopology"), "node");
    if (!from.format) km_refuse_file(file, "a TensorFlow graph");
    if (signature && from.format != km_saved_model_format.part)
        km_fail(KM_BAD_ARGUMENT, "%q is not a SavedModel, so it has no signature %q.", file->name,
                signature);
    if (weights && !is_json)
        km_fail(KM_BAD_ARGUMENT, "%q holds a TensorFlow graph, which takes no `weights`.",
                file->name);

    if (is_json) {
        km_read_graph_json(&reader, &from, weights);
    } else if (from.format == km_saved_model_format.part) {
        if (!km_is_saved_model_pb(km_file_view_up_to(file, 0, 3)))
            graph->file = km_saved_model_file(file, "saved_model.pb", true);
        km_read_saved_model(&reader, km_whole_message(graph->file), signature);
    } else if (from.format == km_frozen_graph_format.part) {
        km_read_graph_def(&reader, km_whole_message(file));
        find_table_initializer(&reader);
    } else {
        km_fail(KM_BAD_FILE, "%q holds no TensorFlow graph.", file->name);
    }
    sort_endpoints(file, &graph->inputs);
    sort_endpoints(file, &graph->outputs);
    return graph;
}
