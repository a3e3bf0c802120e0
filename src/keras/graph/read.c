/* From a model's config to its graph. Shapes come later, when it is traced. */
#include "keras/graph/graph.h"

/* A layer as its model's config lists it. */
typedef struct {
    km_layer *layer;
    const cJSON *entry;
    km_list nodes;
    bool counts_from_zero;
} listing;

/* A tensor named by [layer, node, index]; it may come from a node that is listed later. */
typedef struct {
    km_tensor tensor;
    listing *source;
    int64_t node_index;
    bool is_tagged; /* in Keras 3's form, where nodes always count from zero */
} reference;

typedef enum { TAGGED_TENSORS, LISTED_TENSORS, LISTED_INPUTS, ENDS } form;

typedef struct {
    km_arena *arena, *scratch;
    km_graph *graph;
    km_map by_name;
    km_list listings, references;

    form form; /* of the tree being read */
    km_list *found;
    const char *user;
    const cJSON *call, *keywords;
} reader;

static const cJSON *layer_entries(const cJSON *entry)
{
    const cJSON *config = km_json_get(entry, "config");
    return cJSON_IsArray(config) ? config : km_json_get(config, "layers");
}

static bool is_sequential_entry(const cJSON *entry)
{
    return km_equal(km_json_string(entry, "class_name"), "Sequential");
}

bool km_is_model_entry(const cJSON *entry)
{
    return cJSON_IsArray(layer_entries(entry)) &&
           (is_sequential_entry(entry) ||
            km_json_get(km_json_get(entry, "config"), "input_layers"));
}

/* Entries with one shared_object_id are one layer. */
static km_layer *read_member(km_layer *model, const cJSON *entry, int position)
{
    km_family *family = model->family;
    const cJSON *id = km_json_get(entry, "shared_object_id");
    const char *name = km_json_string(km_json_get(entry, "config"), "name");
    const char *key =
        cJSON_IsNumber(id) && name ? km_format(model->arena, "%g %s", id->valuedouble, name) : NULL;
    km_layer *layer = key ? km_map_find(&family->shared, key) : NULL;
    if (layer) return layer;
    if (!name) name = km_format(model->arena, "layer_%d", position);
    layer = km_read_layer(family, model, entry, name, model->dialect);
    if (key) km_map_put(family->arena, &family->shared, key, layer);
    return layer;
}

static cJSON *add_reference(reader *r, const cJSON *history, bool is_tagged)
{
    const cJSON *name = history->child, *node = name->next;
    reference *found = KM_NEW(r->scratch, reference);
    found->source = km_map_find(&r->by_name, name->valuestring);
    if (!found->source)
        km_fail(KM_BAD_GRAPH,
                "the graph is disconnected: %q needs the layer %q, which the config "
                "does not have",
                r->user, name->valuestring);
    found->node_index = km_json_integer(node);
    found->tensor.index = km_size(km_json_integer(node->next));
    found->is_tagged = is_tagged;
    found->source->counts_from_zero |= found->node_index == 0 && !is_tagged;
    km_list_add(r->scratch, &r->references, found);
    km_list_add(r->arena, r->found, &found->tensor);
    return km_slot(r->arena, r->found->count - 1);
}

/* The third item of [name, node, index] or [name, node, index, keywords]; otherwise NULL. */
static const cJSON *history_index(const cJSON *json)
{
    if (!cJSON_IsArray(json) || !cJSON_IsString(json->child)) return NULL;
    const cJSON *node = json->child->next, *index = cJSON_IsNumber(node) ? node->next : NULL;
    return index && !(index->next && index->next->next) ? index : NULL;
}

static cJSON *swap_reference(void *context, const cJSON *item)
{
    reader *r = context;
    const cJSON *json = km_json_untupled(item);
    if (r->form == TAGGED_TENSORS) {
        if (!km_equal(km_json_string(item, "class_name"), "__keras_tensor__")) return NULL;
        json = km_json_untupled(km_json_get(km_json_get(item, "config"), "keras_history"));
        if (!history_index(json))
            km_fail(KM_BAD_GRAPH, "a tensor given to %q comes from no layer", r->user);
        return add_reference(r, json, true);
    }
    const cJSON *index = history_index(json);
    if (index && r->form == LISTED_INPUTS) {
        r->keywords = index->next;
        if (km_equal(json->child->valuestring, "_CONSTANT_VALUE"))
            return km_json_alias(r->arena, index);
    }
    if (cJSON_IsNumber(index)) return add_reference(r, json, false);
    if (r->form == LISTED_TENSORS) return NULL;
    bool is_empty_list = r->form == LISTED_INPUTS && cJSON_IsArray(json) && json != r->call;
    if (!json->child && !is_empty_list)
        km_fail(KM_BAD_GRAPH, "%q has no tensor where one is expected", r->user);
    return json != item ? km_map_tree(r->arena, json, swap_reference, r) : NULL;
}

static cJSON *read_tree(reader *r, const cJSON *json, form in)
{
    r->form = in;
    return km_map_tree(r->arena, json, swap_reference, r);
}

/* Keras takes a list of one thing for the thing itself. */
static cJSON *unwrapped(cJSON *tree)
{
    const cJSON *only = cJSON_IsArray(tree) ? tree->child : NULL;
    return only && !only->next && !only->child ? tree->child : tree;
}

static void read_listed_call(reader *r, km_node *node, const cJSON *call)
{
    r->call = call;
    r->keywords = NULL;
    cJSON *inputs = read_tree(r, call, LISTED_INPUTS);
    if (!km_ends_with(node->layer->class_name, "OpLambda")) inputs = unwrapped(inputs);
    if (!km_is_slot(inputs)) {
        cJSON *args = km_json_new(r->arena, cJSON_Array);
        km_json_append(args, inputs);
        node->args = args;
    }
    if (cJSON_IsObject(r->keywords) && r->keywords->child)
        node->keywords = read_tree(r, r->keywords, LISTED_TENSORS);
    node->pins_training = true;
}

static void read_tagged_call(reader *r, km_node *node, const cJSON *call)
{
    const cJSON *keywords = km_json_get(call, "kwargs"), *after = km_json_get(call, "after");
    node->args = read_tree(r, km_json_untupled(km_json_get(call, "args")), TAGGED_TENSORS);
    if (cJSON_IsObject(keywords) && keywords->child)
        node->keywords = read_tree(r, keywords, TAGGED_TENSORS);
    int data_count = node->inputs.count;
    if (after) read_tree(r, after, TAGGED_TENSORS);
    node->control_count = node->inputs.count - data_count;
    node->pins_training = cJSON_IsTrue(km_json_get(call, "pins_training"));
}

static void read_calls(reader *r, listing *listed)
{
    km_layer *layer = listed->layer;
    if (layer->kind == &km_input_kind) {
        km_list_add(r->scratch, &listed->nodes, km_read_input(r->graph, layer)->node);
        return;
    }
    const cJSON *calls = km_json_get(listed->entry, "inbound_nodes");
    r->user = layer->name;
    for (const cJSON *call = calls ? calls->child : NULL; call; call = call->next) {
        km_node *node = km_node_new(r->arena, r->graph, layer);
        km_list_add(r->scratch, &listed->nodes, node);
        r->found = &node->inputs;
        if (km_json_get(call, "kwargs") &&
            cJSON_IsArray(km_json_untupled(km_json_get(call, "args"))))
            read_tagged_call(r, node, call);
        else
            read_listed_call(r, node, call);
    }
}

/*
 * Versions differ on whether a nested model's calls count from one. Each of its calls is used by
 * something, so they do exactly when nothing refers to call zero.
 */
static void resolve(reference *found)
{
    const listing *source = found->source;
    int64_t index = source->layer->kind == &km_input_kind ? 0 : found->node_index;
    bool is_model = km_is_model_entry(source->entry);
    bool is_keras_3_sequential =
        km_version_has(source->layer->dialect, KM_SEQUENTIAL_MAY_COUNT_FROM_0) &&
        is_sequential_entry(source->entry);
    if (is_model && !found->is_tagged && !source->counts_from_zero && index > 0 &&
        (!is_keras_3_sequential || index == source->nodes.count))
        index--;
    if (index < 0 || index >= source->nodes.count)
        km_fail(KM_BAD_GRAPH,
                "the graph is disconnected: it needs call %l of the layer %q, which "
                "has %d",
                found->node_index, source->layer->name, source->nodes.count);
    found->tensor.node = source->nodes.items[index];
}

/* Moves the tensors out of the scratch arena. */
static void settle(km_arena *arena, km_list *tensors)
{
    for (int i = 0; i < tensors->count; i++) {
        const km_tensor *tensor = tensors->items[i];
        const km_list *known = &tensor->node->outputs;
        tensors->items[i] = tensor->index < known->count
                                ? known->items[tensor->index]
                                : km_arena_copy(arena, tensor, sizeof *tensor);
    }
}

static const cJSON *read_ends(reader *r, const char *key, km_list *found)
{
    const cJSON *ends = km_json_get(r->graph->layer->config, key);
    r->user = r->graph->layer->name;
    if (!ends) km_fail(KM_BAD_GRAPH, "the model %q has no %s", r->user, key);
    r->found = found;
    bool may_be_empty = found == &r->graph->inputs; /* for a branch that reads nothing */
    return may_be_empty && cJSON_IsArray(ends) && !ends->child
               ? ends
               : unwrapped(read_tree(r, ends, ENDS));
}

static void list_layers(reader *r)
{
    km_layer *model = r->graph->layer;
    for (const cJSON *entry = layer_entries(model->entry)->child; entry; entry = entry->next) {
        listing *listed = KM_NEW(r->scratch, listing);
        listed->entry = entry;
        listed->layer = read_member(model, entry, r->listings.count);
        if (km_map_find(&r->by_name, listed->layer->name))
            km_fail(KM_BAD_GRAPH, "the name %q is used by two layers of the model %q",
                    listed->layer->name, model->name);
        km_map_put(r->scratch, &r->by_name, listed->layer->name, listed);
        km_list_add(r->scratch, &r->listings, listed);
    }
}

static void read_functional(km_graph *graph)
{
    reader r = {.arena = graph->layer->arena, .scratch = km_arena_deferred(), .graph = graph};
    list_layers(&r);
    KM_EACH (listing, listed, r.listings) read_calls(&r, listed);
    graph->input_tree = read_ends(&r, "input_layers", &graph->inputs);
    graph->output_tree = read_ends(&r, "output_layers", &graph->outputs);
    KM_EACH (reference, found, r.references) resolve(found);
    KM_EACH (km_node, node, graph->nodes) settle(r.arena, &node->inputs);
    settle(r.arena, &graph->inputs);
    settle(r.arena, &graph->outputs);
    km_order_graph(graph);

    bool keeps_unused = km_version_has(graph->layer->dialect, KM_KEEPS_UNUSED_CALLS);
    km_list roots = {0};
    KM_EACH (km_node, node, graph->nodes) {
        const km_layer_kind *kind = node->layer->kind;
        bool is_loss = kind == &km_loss_kind || kind == &km_metric_kind;
        if (is_loss || (keeps_unused && !km_is_input(node))) km_list_add(r.scratch, &roots, node);
    }
    km_order_ancillary(graph, &roots);
    km_undo();
}

/* A Sequential that lists no InputLayer says its input elsewhere, or takes it from its caller. */
static km_tensor *imply_input(km_graph *graph, const km_layer *first)
{
    const km_layer *model = graph->layer;
    const cJSON *config = first->config, *sizes = km_json_get(config, "batch_input_shape");
    const char *dtype = km_json_string(config, "input_dtype");
    if (!dtype) dtype = km_json_string(config, "dtype");
    km_dtype type = dtype && !km_starts_with(dtype, "mixed") ? km_dtype_named(dtype) : KM_FLOAT32;
    const km_tensor *inner =
        first->graph && first->graph->inputs.count == 1 && !first->graph->takes_any_input
            ? first->graph->inputs.items[0]
            : NULL;
    km_shape shape = inner ? inner->shape : KM_SCALAR;
    if (!sizes) sizes = km_json_get(config, "batch_shape");
    if (!sizes && !model->parent) sizes = km_json_get(model->config, "build_input_shape");
    if (!sizes && !model->parent)
        sizes = km_json_get(km_json_get(model->entry, "build_config"), "input_shape");
    if (sizes) shape = km_shape_from_json(sizes);
    graph->takes_any_input = !sizes && !inner;
    if (graph->takes_any_input && !model->parent)
        km_fail(KM_BAD_GRAPH,
                "the model %q was saved with no input shape; start it with "
                "keras.Input, or build it, and save it again",
                model->name);
    const char *name = km_format(model->arena, "%s_input", first->name);
    return km_new_input(graph, name, inner ? inner->dtype : type, shape);
}

static void read_sequential(km_graph *graph)
{
    km_layer *model = graph->layer;
    km_tensor *last = NULL;
    graph->is_sequential = true;
    for (const cJSON *entry = layer_entries(model->entry)->child; entry; entry = entry->next) {
        km_layer *layer = read_member(model, entry, graph->nodes.count);
        bool is_input = layer->kind == &km_input_kind;
        if (!last) {
            last = is_input ? km_read_input(graph, layer) : imply_input(graph, layer);
            km_list_add(model->arena, &graph->inputs, last);
        } else if (is_input) {
            km_fail(KM_BAD_GRAPH, "the input %q is not first in its Sequential", layer->name);
        }
        if (is_input) continue;
        km_node *node = km_node_new(model->arena, graph, layer);
        km_list_add(model->arena, &node->inputs, last);
        last = KM_NEW(model->arena, km_tensor);
        last->node = node;
    }
    if (!last) km_fail(KM_BAD_GRAPH, "the model %q has no layers", model->name);
    km_list_add(model->arena, &graph->outputs, last);
    graph->input_tree = graph->output_tree = km_one_slot;
    km_order_graph(graph);
}

void km_read_graph(km_layer *model)
{
    km_graph *graph = km_graph_new(model);
    if (is_sequential_entry(model->entry))
        read_sequential(graph);
    else
        read_functional(graph);
}
