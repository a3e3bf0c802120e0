/* Making the parts of a graph. */
#include "keras/graph/graph.h"

static km_arg pass_through(km_call *call) { return *km_first_input(call); }

const km_layer_kind km_model_kind = {"Functional", km_lower_model, 0, 0, NULL};
const km_layer_kind km_input_kind = {"InputLayer", pass_through, 0, 0, NULL};

const char *km_unique_name(km_arena *arena, km_map *taken, const char *name)
{
    const char *unique = name;
    int *uses = km_map_find(taken, name);
    while (uses && km_map_find(taken, unique)) unique = km_format(arena, "%s_%d", name, ++*uses);
    km_map_put(arena, taken, unique, KM_NEW(arena, int));
    return unique;
}

km_graph *km_graph_new(km_layer *layer)
{
    layer->graph = KM_NEW(layer->arena, km_graph);
    layer->graph->layer = layer;
    return layer->graph;
}

km_layer *km_new_model_layer(km_arena *arena, const km_layer *like, const char *name)
{
    km_dialect dialect = like->dialect;
    km_layer *layer = km_bare_layer(like->family, arena, &km_model_kind, name, dialect);
    km_graph_new(layer)->is_traced = true;
    cJSON *entry = km_json_new(arena, cJSON_Object);
    const char *version = km_json_string(like->entry, "keras_version");
    if (km_version_has(dialect, KM_NAMES_GRAPHS_MODEL)) layer->class_name = "Model";
    if (km_version_has(dialect, KM_NAMES_MODULES)) {
        km_json_set_text(arena, entry, "module", km_module_of_model(layer));
        km_json_set_text(arena, entry, "registered_name", layer->class_name);
    }
    km_json_set_text(arena, entry, "class_name", layer->class_name);
    if (version) km_json_set_text(arena, entry, "keras_version", version);
    layer->entry = entry;
    layer->is_built = true;
    return layer;
}

km_node *km_node_new(km_arena *arena, km_graph *graph, km_layer *layer)
{
    km_node *node = KM_NEW(arena, km_node);
    node->origin = (km_origin){layer->name, layer->class_name, node};
    node->graph = graph;
    node->layer = layer;
    node->args = km_one_arg;
    node->position = graph->nodes.count;
    km_list_add(arena, &graph->nodes, node);
    return node;
}

km_tensor *km_add_output(km_arena *arena, km_node *node, km_dtype dtype, km_shape shape)
{
    km_tensor *tensor = KM_NEW(arena, km_tensor);
    *tensor =
        (km_tensor){.node = node, .index = node->outputs.count, .dtype = dtype, .shape = shape};
    km_list_add(arena, &node->outputs, tensor);
    return tensor;
}

bool km_is_input(const void *node)
{
    return ((const km_node *)node)->layer->kind == &km_input_kind;
}

km_shape km_shape_from_json(const cJSON *sizes)
{
    km_shape shape = KM_SCALAR;
    sizes = km_json_untupled(sizes);
    if (cJSON_IsObject(sizes)) sizes = km_json_get(sizes, "items"); /* a TensorShape */
    if (!cJSON_IsArray(sizes)) km_fail(KM_BAD_CONFIG, "a shape must be a list of sizes or nulls");
    for (const cJSON *size = sizes->child; size; size = size->next)
        km_shape_append(&shape, cJSON_IsNull(size) ? KM_UNKNOWN : km_size(km_json_integer(size)));
    return shape;
}

cJSON *km_shape_to_json(km_arena *arena, const km_shape *shape)
{
    cJSON *sizes = km_json_new(arena, cJSON_Array);
    for (int axis = 0; axis < shape->rank; axis++)
        km_json_append(sizes, shape->dims[axis] == KM_UNKNOWN
                                  ? km_json_new(arena, cJSON_NULL)
                                  : km_json_new_number(arena, shape->dims[axis]));
    return sizes;
}

km_tensor *km_read_input(km_graph *graph, km_layer *layer)
{
    km_arena *arena = graph->layer->arena;
    km_node *node = km_node_new(arena, graph, layer);
    const km_origin *outer = km_blame;
    km_blame = &node->origin;
    const cJSON *config = layer->config, *spec = km_json_get(config, "type_spec");
    if (cJSON_IsTrue(km_json_get(config, "ragged")) ||
        km_equal(km_json_string(spec, "type_spec"), "tf.RaggedTensorSpec"))
        km_fail(KM_UNSUPPORTED, "ragged inputs cannot run; pad the rows to one length, and mask "
                                "the padding with Masking or mask_zero");
    const cJSON *sizes = km_json_get(config, "batch_shape");
    if (!sizes) sizes = km_json_get(config, "batch_input_shape");
    if (!sizes) km_fail(KM_BAD_CONFIG, "the input has no batch_shape");
    const char *dtype = km_json_string(config, "dtype");
    if (!dtype) dtype = km_json_string(config, "input_dtype");
    km_tensor *tensor = km_add_output(arena, node, dtype ? km_dtype_named(dtype) : KM_FLOAT32,
                                      km_shape_from_json(sizes));
    node->result = km_one_slot;
    km_blame = outer;
    return tensor;
}

km_tensor *km_new_input(km_graph *graph, const char *name, km_dtype dtype, km_shape shape)
{
    km_layer *model = graph->layer;
    km_arena *arena = model->arena;
    km_layer *layer = km_bare_layer(model->family, arena, &km_input_kind, name, model->dialect);
    layer->parent = model;
    bool is_newer = km_version_has(model->dialect, KM_HAS_BATCH_SHAPE);
    km_json_set(layer->config, is_newer ? "batch_shape" : "batch_input_shape",
                km_shape_to_json(arena, &shape));
    km_json_set_text(arena, layer->config, "dtype", km_dtype_name(dtype));
    return km_read_input(graph, layer);
}
