/* From a graph to the config that Keras reads. The result shares parts with the layers' configs. */
#include "keras/graph/extensions.h"

typedef struct {
    km_arena *arena;
    bool for_keras;
    km_dialect dialect; /* of the outermost model */
    km_map written;
    int shared_count;
} writer;

typedef struct {
    writer *w;
    km_arena *arena;
    bool is_tagged; /* Keras 3's form */
    int *numbers;   /* of each kept node among its layer's, by position */

    const km_list *tensors; /* of the tree being written */
    bool is_end, shows_floats;
    const cJSON *keywords;
} graph_writer;

static cJSON *write_entry(writer *w, const km_layer *layer, km_dialect outer, const km_list *calls);

static cJSON *object_without(km_arena *arena, const cJSON *object, const char *keys)
{
    cJSON *copy = km_json_new(arena, cJSON_Object);
    for (const cJSON *member = object ? object->child : NULL; member; member = member->next)
        if (km_word_index(keys, member->string) < 0)
            km_json_append(copy, km_json_alias(arena, member));
    return copy;
}

static cJSON *listed(km_arena *arena, cJSON *item)
{
    cJSON *list = km_json_new(arena, cJSON_Array);
    km_json_append(list, item);
    return list;
}

/* Where Keras counts the making of a nested model as its first call. */
static bool skips_first_call(const graph_writer *g, const km_layer *layer)
{
    const km_graph *graph = layer->graph;
    if (!graph) return false;
    if (g->is_tagged) return g->is_end && !graph->is_sequential;
    return !graph->takes_any_input || km_json_get(layer->config, "build_input_shape");
}

static cJSON *history(const graph_writer *g, const char *name, int node, cJSON *index)
{
    cJSON *list = listed(g->arena, km_json_new_string(g->arena, name));
    km_json_append(list, km_json_new_number(g->arena, node));
    km_json_append(list, index);
    if (g->keywords) km_json_append(list, km_json_alias(g->arena, g->keywords));
    return list;
}

static cJSON *write_tensor(const graph_writer *g, const km_tensor *tensor)
{
    km_arena *arena = g->arena;
    const km_node *node = tensor->node;
    int number = g->numbers[node->position] + skips_first_call(g, node->layer);
    cJSON *source = history(g, node->layer->name, number, km_json_new_number(arena, tensor->index));
    if (!g->is_tagged || g->is_end) return source;
    cJSON *tagged = km_json_new(arena, cJSON_Object), *config = km_json_new(arena, cJSON_Object);
    km_json_set(config, "shape", km_shape_to_json(arena, &tensor->shape));
    km_json_set_text(arena, config, "dtype", km_dtype_name(tensor->dtype));
    km_json_set(config, "keras_history", source);
    km_json_set_text(arena, tagged, "class_name", "__keras_tensor__");
    km_json_set(tagged, "config", config);
    return tagged;
}

static bool holds_slot(const cJSON *tree)
{
    for (const cJSON *item = tree->child; item; item = item->next)
        if (holds_slot(item)) return true;
    return km_is_slot(tree);
}

static cJSON *swap_slot(void *context, const cJSON *item)
{
    const graph_writer *g = context;
    if (km_is_slot(item)) return write_tensor(g, g->tensors->items[item->valueint]);
    if (g->keywords && !holds_slot(item)) {
        graph_writer plain = *g;
        plain.keywords = NULL;
        return history(g, "_CONSTANT_VALUE", -1, km_map_tree(g->arena, item, swap_slot, &plain));
    }
    /* JavaScript prints 2.0 as 2. The next double stays a float, and is the same float32. */
    if (!g->shows_floats || !cJSON_IsNumber(item) || !km_json_is_float(item)) return NULL;
    double value = item->valuedouble;
    if (!(value > -0x1p53 && value < 0x1p53) || value != (double)(int64_t)value) return NULL;
    return km_json_new_number(g->arena, value != 0 ? value * (1 + 0x1p-52) : 1e-300);
}

static cJSON *write_tree(graph_writer *g, const cJSON *tree)
{
    return tree ? km_map_tree(g->arena, tree, swap_slot, g) : km_json_new(g->arena, cJSON_Object);
}

static cJSON *write_tagged_call(graph_writer *g, const km_node *node)
{
    cJSON *call = km_json_new(g->arena, cJSON_Object);
    km_json_set(call, "args", write_tree(g, node->args));
    km_json_set(call, "kwargs", write_tree(g, node->keywords));
    int controls = node->control_count;
    if (controls)
        km_json_set(call, "after",
                    write_tree(g, km_slot_list(g->arena, node->inputs.count - controls, controls)));
    const cJSON *training = node->pins_training ? km_json_get(node->keywords, "training") : NULL;
    if (training && !g->w->for_keras)
        km_json_set(call, "pins_training", km_json_new(g->arena, cJSON_True));
    else if (training && training->valueint)
        km_fail(KM_UNSUPPORTED,
                "the layer %q is called with training: true, which Keras 3's "
                "predict overrides, so it cannot be saved",
                node->layer->name);
    return call;
}

static cJSON *write_call(graph_writer *g, const km_node *node)
{
    g->tensors = &node->inputs;
    /* A number's type can decide the result's, unless floats come first and throughout. */
    const cJSON *inputs = node->args->child;
    g->shows_floats = !inputs || !km_is_slot(inputs);
    KM_EACH (km_tensor, input, node->inputs) g->shows_floats |= input->dtype != KM_FLOAT32;
    if (g->is_tagged || !inputs) return write_tagged_call(g, node);
    g->keywords = write_tree(g, node->keywords);
    cJSON *call = write_tree(g, inputs);
    g->keywords = NULL;
    bool is_lone = km_is_slot(inputs) || !holds_slot(inputs);
    return is_lone && !km_ends_with(node->layer->class_name, "OpLambda") ? listed(g->arena, call)
                                                                         : call;
}

static cJSON *write_ends(graph_writer *g, const cJSON *tree, const km_list *tensors)
{
    g->tensors = tensors;
    g->is_end = true;
    cJSON *ends = write_tree(g, tree);
    return km_is_slot(tree) && !g->is_tagged ? listed(g->arena, ends) : ends;
}

static cJSON *write_functional(writer *w, const km_layer *model)
{
    km_arena *arena = w->arena;
    const km_graph *graph = model->graph;
    graph_writer g = {
        .w = w,
        .arena = arena,
        .is_tagged = km_version_has(w->for_keras ? w->dialect : model->dialect, KM_TAGS_TENSORS),
        .numbers = KM_ARRAY(arena, int, graph->nodes.count),
    };
    km_map calls = km_calls_by_layer(arena, graph);
    KM_EACH (km_layer, layer, graph->layers) {
        int number = 0;
        KM_EACH (km_node, node, *(km_list *)km_lookup(&calls, layer))
            g.numbers[node->position] = number++;
    }
    cJSON *layers = km_json_new(arena, cJSON_Array);
    KM_EACH (km_layer, layer, graph->layers) {
        cJSON *inbound = km_json_new(arena, cJSON_Array);
        const km_list *nodes = km_lookup(&calls, layer);
        KM_EACH (km_node, node, *nodes)
            if (!km_is_input(node)) km_json_append(inbound, write_call(&g, node));
        cJSON *entry = write_entry(w, layer, model->dialect, nodes);
        km_json_set_text(arena, entry, "name", layer->name);
        km_json_set(entry, "inbound_nodes", inbound);
        km_json_append(layers, entry);
    }
    cJSON *config = object_without(arena, model->config, "");
    km_json_set(config, "layers", layers);
    km_json_set(config, "input_layers", write_ends(&g, graph->input_tree, &graph->inputs));
    km_json_set(config, "output_layers", write_ends(&g, graph->output_tree, &graph->outputs));
    return config;
}

static cJSON *write_sequential(writer *w, const km_layer *model)
{
    bool is_upgraded = w->for_keras && km_version_has(w->dialect, KM_HAS_BATCH_SHAPE) &&
                       !km_version_has(model->dialect, KM_HAS_BATCH_SHAPE);
    cJSON *layers = km_json_new(w->arena, cJSON_Array);
    KM_EACH (km_node, node, model->graph->nodes)
        if (node->layer->entry || is_upgraded)
            km_json_append(layers,
                           write_entry(w, node->layer, model->dialect, &KM_LIST_OF_ONE(node)));
    if (!is_upgraded && cJSON_IsArray(km_json_get(model->entry, "config"))) return layers;
    cJSON *config = object_without(w->arena, model->config, "");
    km_json_set(config, "layers", layers);
    return config;
}

static cJSON *saved_entry(km_arena *arena, const km_layer *layer)
{
    cJSON *entry = object_without(arena, layer->entry, "name inbound_nodes shared_object_id");
    if (!layer->entry) {
        const char *module = layer->kind == &km_input_kind ? "keras.layers" : "kerasm";
        if (km_version_has(layer->dialect, KM_NAMES_MODULES))
            km_json_set_text(arena, entry, "module", module);
        km_json_set_text(arena, entry, "class_name", layer->class_name);
    }
    /* Keras 1 reads only the config that it wrote, and not our later form of it. */
    if (!layer->entry || !km_version_has(layer->dialect, KM_HAS_FIRST_CONFIGS))
        km_json_set(entry, "config", km_json_alias(arena, layer->config));
    return entry;
}

/* A layer that several models list gets one id in all its entries. */
static void mark_shared(writer *w, const km_layer *layer, cJSON *entry)
{
    cJSON *first = km_lookup(&w->written, layer);
    if (!first) {
        km_relate(w->arena, &w->written, layer, entry);
        return;
    }
    if (!km_json_get(first, "shared_object_id"))
        km_json_set(first, "shared_object_id", km_json_new_number(w->arena, ++w->shared_count));
    km_json_set(entry, "shared_object_id",
                km_json_alias(w->arena, km_json_get(first, "shared_object_id")));
}

static cJSON *write_entry(writer *w, const km_layer *layer, km_dialect outer, const km_list *calls)
{
    km_arena *arena = w->arena;
    km_dialect own = layer->dialect;
    if (w->for_keras && layer->kind && layer->kind->flags & KM_HAS_NO_CONFIG)
        km_fail(KM_UNSUPPORTED, "Python code made %q, so it has no config to save", layer->name);
    cJSON *entry = saved_entry(arena, layer);
    if (outer.major) km_json_remove(entry, "keras_version");
    /* An entry that no upgrade brings into line says its version, or it would change meaning. */
    bool is_apart = (outer.major || !w->for_keras) && !km_versions_agree(own, outer);
    const km_upgrader *upgrader = km_find_part(km_upgrader_role);
    if (upgrader && w->for_keras && own.major < w->dialect.major)
        entry = upgrader->upgrade(arena, layer, calls);
    else if (is_apart)
        km_json_set_text(arena, entry, "keras_version",
                         km_format(arena,
                                   own.minor < 0     ? "%d.x"
                                   : own.is_tf_keras ? "%d.%d-tf"
                                                     : "%d.%d",
                                   own.major, own.minor));
    if (w->for_keras) km_json_remove(entry, "custom_key");
    if (km_holds_branches(layer)) {
        cJSON *config = object_without(arena, layer->config, "");
        KM_EACH (km_layer, child, layer->children)
            km_json_set(config, child->attribute, write_entry(w, child, own, NULL));
        km_json_set(entry, "config", config);
    }
    if (km_lists_layers(layer))
        km_json_set(entry, "config",
                    (layer->graph->is_sequential ? write_sequential : write_functional)(w, layer));
    mark_shared(w, layer, entry);
    return entry;
}

const char *km_module_of_model(const km_layer *model)
{
    return model->graph->is_sequential ? "keras" : "keras.src.models.functional";
}

cJSON *km_write_model_in(km_arena *arena, const km_layer *model, bool for_keras, km_dialect dialect)
{
    writer w = {.arena = arena, .for_keras = for_keras, .dialect = dialect};
    cJSON *entry = write_entry(&w, model, (km_dialect){0}, NULL);
    /* Keras 3's .h5 names no modules, and model_from_json needs the outermost one. */
    if (km_version_has(w.dialect, KM_NAMES_MODULES) && km_lists_layers(model) &&
        !km_json_get(entry, "module"))
        km_json_set_text(arena, entry, "module", km_module_of_model(model));
    return entry;
}
