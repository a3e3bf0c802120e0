/* What nodes hold apart from any run: constants, variables and tables. */
#include "tensorflow/lower.h"

#include <string.h>

void *km_tf_store(km_tf_stored *stored, km_dtype dtype, km_shape shape)
{
    bool is_state = stored->weight.is_state;
    km_weight_free(&stored->weight);
    km_weight_init(&stored->weight, dtype, shape);
    stored->weight.is_state = is_state;
    void *values = km_weight_write(&stored->weight);
    stored->is_set = true;
    return values;
}

static km_tf_stored *new_stored(km_tf_graph *graph, const km_tf_node *node)
{
    km_tf_stored *stored = KM_NEW(graph->arena, km_tf_stored);
    stored->name = node->origin.name;
    km_arena_on_free(graph->arena, km_weight_free, &stored->weight);
    km_list_add(graph->arena, &graph->stored, stored);
    return stored;
}

/* One of a type that cannot be held stays unset, which is an error only where it is read. */
static void read_stored(km_tf_graph *graph, km_tf_stored *stored, const km_graph_tensor *tensor)
{
    if (!tensor || km_word_index("resource variant", tensor->type) >= 0) return;
    km_dtype dtype = km_dtype_named(tensor->type);
    tensor->read(tensor, dtype, graph->arena, km_tf_store(stored, dtype, tensor->shape));
}

static void store_path(km_tf_graph *graph, km_tf_stored *stored, const char *path)
{
    const km_string *text = km_tf_new_string(graph->arena, (km_token){path, strlen(path)});
    *(const km_string **)km_tf_store(stored, KM_STRING, KM_SCALAR) = text;
}

static km_dtype dtype_attribute(const km_node_def *def, const char *name)
{
    const km_attribute *type = km_tf_attribute(def, name, KM_ATTRIBUTE_TYPE);
    if (!type) km_fail(KM_BAD_GRAPH, "it lacks its %q", name);
    return km_dtype_named(type->text);
}

static km_tf_table *new_table(km_tf_graph *graph, const km_graph_file *file, const km_node_def *def,
                              const km_tf_node *node)
{
    km_tf_table *table = KM_NEW(graph->arena, km_tf_table);
    table->name = table->values.name = node->origin.name;
    km_arena_on_free(graph->arena, km_weight_free, &table->values.weight);
    km_list_add(graph->arena, &graph->tables, table);
    table->key_dtype = dtype_attribute(def, "key_dtype");
    table->value_dtype = dtype_attribute(def, "value_dtype");

    /* A mutable table is restored from the checkpoint, as a variable is. */
    km_arena *scratch = km_arena_deferred();
    km_value parts[2] = {0};
    for (int i = 0; i < 2; i++) {
        const char *name = km_format(scratch, "%s-%s", def->name, i ? "values" : "keys");
        const km_graph_tensor *saved = km_map_find(&file->variables, name);
        if (!saved) break;
        parts[i] = (km_value){.dtype = km_dtype_named(saved->type), .shape = saved->shape};
        parts[i].data = km_arena_take(scratch, km_bytes(&parts[i]), 1);
        saved->read(saved, parts[i].dtype, scratch, parts[i].data);
    }
    if (parts[1].data) km_tf_fill_table(graph, table, &parts[0], &parts[1]);
    km_undo();
    return table;
}

void km_tf_attach_resource(km_tf_graph *graph, const km_graph_file *file, km_map *resources,
                           const km_node_def *def, bool is_top_level, km_tf_node *node)
{
    km_arena *arena = file->file->reader->arena;
    const char *asset = is_top_level ? km_map_find(&file->assets, def->name) : NULL;
    if (asset) node->op = km_tf_find_op(node->origin.class_name = "Const");
    unsigned flags = node->op ? node->op->flags : 0;
    if (flags & KM_TF_HOLDS_TABLE) {
        const km_attribute *shared = km_tf_attribute(def, "shared_name", KM_ATTRIBUTE_TEXT);
        const char *key = km_format(arena, "table %s",
                                    shared && *shared->text ? shared->text : node->origin.name);
        node->table = km_map_find(resources, key);
        if (!node->table)
            km_map_put(arena, resources, key, node->table = new_table(graph, file, def, node));
    }
    if (!(flags & KM_TF_HOLDS_TENSOR)) return;
    node->stored = km_lookup(resources, def);
    if (node->stored) return;
    km_relate(arena, resources, def, node->stored = new_stored(graph, node));
    const km_attribute *value = km_tf_attribute(def, "value", KM_ATTRIBUTE_TENSOR);
    if (asset)
        store_path(graph, node->stored, asset);
    else if (value)
        read_stored(graph, node->stored, value->tensor);
    else if (is_top_level)
        read_stored(graph, node->stored, km_map_find(&file->variables, def->name));
}
