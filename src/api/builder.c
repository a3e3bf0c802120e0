/*
 * Building a graph call by call. A builder is a km_model whose graph stays open: each call is
 * lowered symbolically at once, and km_model_cut() makes models of it.
 */
#include "api/graph/api.h"
#include "keras/layers/operation-entries.h"

/* The graph that calls go to: the builder's own, or a branch's that is being built inside it. */
typedef struct scope {
    km_graph *graph;
    km_list values; /* by position */
    struct scope *outer;
    km_map stand_ins; /* each outer tensor that it reads, to the input that brings it in */
    km_list captured;
} scope;

typedef struct km_building {
    km_program *p;
    scope *current;
    km_map called;      /* the set of layers that have had a call */
    km_map initialized; /* the set of km_parameter that have values */
    uint64_t seed;
} km_building;

static km_keras_model *as_builder(km_model *model)
{
    km_keras_model *builder = km_keras(model);
    if (!builder->building) km_fail(KM_BAD_ARGUMENT, "expected a builder, and was given a model");
    return builder;
}

static scope *new_scope(const km_building *building, km_graph *graph)
{
    scope *inner = KM_NEW(building->p->arena, scope);
    *inner = (scope){.graph = graph, .outer = building->current};
    return inner;
}

KM_EXPORT(km_builder_new) km_model *km_builder_new(double max_memory, int host_id, uint32_t seed)
{
    km_family *family = km_family_new((uint64_t)max_memory, host_id);
    km_defer(km_family_release, family);
    km_keras_model *builder = km_model_begin(family, NULL);
    km_arena *arena = family->arena;
    km_layer like = {.family = family, .dialect = {.major = 3, .minor = -1}};
    km_building *building = KM_NEW(arena, km_building);
    building->p = km_program_new(arena, true);
    building->seed = (uint64_t)seed << 32;
    builder->layer = km_new_model_layer(arena, &like, "builder");
    builder->building = building;
    building->current = new_scope(building, builder->layer->graph);
    km_keep();
    km_undo();
    return &builder->base;
}

static km_list weights_of(km_arena *arena, const km_layer *layer)
{
    km_list parameters = {0};
    km_layer_weights(arena, layer, &parameters);
    return parameters;
}

static km_layer *new_layer(km_keras_model *builder, const cJSON *entry)
{
    km_layer *layer =
        km_read_layer(builder->family, builder->layer, entry, "layer", builder->layer->dialect);
    if (!layer->graph || layer->graph->takes_any_input) return layer;
    km_trace_graph(&(km_lowering){.is_tracing = true}, layer->graph);
    layer->is_built = true;
    return layer;
}

KM_EXPORT(km_builder_layer) km_layer *km_builder_layer(km_model *builder, const char *entry)
{
    km_keras_model *self = as_builder(builder);
    return new_layer(self, km_request(self->family->arena, entry));
}

KM_EXPORT(km_builder_operation)
km_layer *km_builder_operation(km_model *builder, const char *request)
{
    km_keras_model *self = as_builder(builder);
    km_arena *arena = self->family->arena;
    cJSON *json = km_request(arena, request);
    const char *name = km_json_string(json, "name");
    cJSON *config = km_json_remove(json, "config");
    if (!name || !config) km_fail(KM_BAD_ARGUMENT, "an op needs a name and a config");
    return new_layer(self, km_operation_entry(arena, name, config));
}

KM_EXPORT(km_builder_keep_weights) void km_builder_keep_weights(km_model *builder, km_layer *layer)
{
    km_keras_model *self = as_builder(builder);
    km_list parameters = weights_of(km_reply_begin(builder).arena, layer);
    KM_EACH (km_parameter, parameter, parameters)
        km_note(self->family->arena, &self->building->initialized, parameter);
    km_undo();
}

KM_EXPORT(km_builder_adopt) km_layer *km_builder_adopt(km_model *builder, km_model *model)
{
    km_keras_model *self = as_builder(builder);
    km_keras_model *adopted = km_keras(model);
    km_layer *layer = adopted->layer;
    for (km_keras_model *kept = adopted; kept && !kept->is_a_layer; kept = kept->source) {
        km_arena_on_free(self->family->arena, km_arena_free, kept->arena);
        kept->is_a_layer = true;
    }
    return layer;
}

/* Makes room for one more node's values, and returns where they go. */
static km_arg **next_values(km_arena *arena, scope *in)
{
    while (in->values.count <= in->graph->nodes.count) km_list_add(arena, &in->values, NULL);
    return (km_arg **)&in->values.items[in->graph->nodes.count];
}

static km_arg value_of(const scope *in, const km_tensor *tensor)
{
    return ((km_arg *)in->values.items[tensor->node->position])[tensor->index];
}

static km_tensor *add_branch_input(scope *in, const km_tensor *like, km_arg value)
{
    km_graph *graph = in->graph;
    km_arena *arena = graph->layer->arena;
    *next_values(arena, in) = km_arena_copy(arena, &value, sizeof value);
    const char *name = km_format(arena, "%s_input_%d", graph->layer->name, graph->nodes.count);
    km_tensor *input = km_new_input(graph, name, like->dtype, like->shape);
    input->has_mask = like->has_mask;
    km_list_add(arena, &graph->inputs, input);
    return input;
}

/* The tensor as `in` sees it. A built model's tensor stands for the one that it was copied from. */
static km_tensor *bring_into(scope *in, km_tensor *tensor)
{
    if (tensor->node->graph == in->graph) return tensor;
    if (!in->outer) {
        const km_node *node = tensor->node;
        while (node->original && node->original->layer == node->layer) node = node->original;
        if (node->graph != in->graph) km_fail_mixed_graphs(tensor, in->graph);
        return node->outputs.items[tensor->index];
    }
    km_tensor *outer = bring_into(in->outer, tensor), *input = km_lookup(&in->stand_ins, outer);
    if (input) return input;
    km_arena *arena = in->graph->layer->arena;
    input = add_branch_input(in, outer, value_of(in->outer, outer));
    input->truth = outer->truth;
    km_list_add(arena, &in->captured, outer);
    km_relate(arena, &in->stand_ins, outer, input);
    return input;
}

static void bring_all_into(scope *in, km_list *tensors)
{
    for (int i = 0; i < tensors->count; i++) tensors->items[i] = bring_into(in, tensors->items[i]);
}

typedef struct {
    km_arena *arena;
    km_list tensors;
} gathering;

static cJSON *swap_tensor(void *context, const cJSON *item)
{
    gathering *g = context;
    const cJSON *id = km_json_get(item, "__tensor__");
    if (!id) return NULL;
    km_list_add(g->arena, &g->tensors, km_handle(id));
    return km_slot(g->arena, g->tensors.count - 1);
}

static void drop_last_node(void *graph) { ((km_graph *)graph)->nodes.count--; }

static void start_layer(km_keras_model *builder, km_layer *layer, km_arena *scratch)
{
    km_building *building = builder->building;
    km_arena *arena = builder->family->arena;
    if (km_lookup(&building->called, layer)) return;
    km_list parameters = weights_of(scratch, layer);
    KM_EACH (km_parameter, parameter, parameters) {
        if (km_lookup(&building->initialized, parameter)) continue;
        km_initialize(parameter, building->seed);
        km_note(arena, &building->initialized, parameter);
        building->seed++; /* only now, since a call that runs out of memory is repeated */
    }
    km_note(arena, &building->called, layer);
    layer->parent = building->current->graph->layer;
}

/* A first call that failed may have declared weights for shapes that this one does not have. */
static void forget_failed_call(km_layer *layer)
{
    if (layer->is_built || layer->graph || km_holds_branches(layer)) return;
    layer->parameters = layer->states = layer->children = (km_list){0};
    layer->child_index = (km_map){0};
    layer->cache = NULL;
}

static km_node *add_call(km_keras_model *builder, km_layer *layer, const cJSON *call,
                         km_arena *scratch)
{
    km_building *building = builder->building;
    scope *in = building->current;
    gathering g = {builder->family->arena};
    const cJSON *args = km_map_tree(g.arena, km_json_get(call, "args"), swap_tensor, &g);
    const cJSON *keywords = km_map_tree(g.arena, km_json_get(call, "kwargs"), swap_tensor, &g);
    int data_count = g.tensors.count;
    km_map_tree(g.arena, km_json_get(call, "after"), swap_tensor, &g);
    bring_all_into(in, &g.tensors);
    forget_failed_call(layer);

    km_arg **values = next_values(g.arena, in);
    km_node *node = km_node_new(g.arena, in->graph, layer);
    km_defer(drop_last_node, in->graph);
    node->args = args;
    node->keywords = keywords;
    node->inputs = g.tensors;
    node->control_count = g.tensors.count - data_count;
    node->pins_training = true;
    *values = km_lower_node(building->p, &(km_lowering){.is_tracing = true}, node,
                            (km_arg **)in->values.items, false);
    start_layer(builder, layer, scratch);
    km_keep();
    return node;
}

static km_node *add_input(km_keras_model *builder, km_layer *layer)
{
    km_building *building = builder->building;
    scope *in = building->current;
    if (in->outer)
        km_fail(KM_BAD_GRAPH, "the input %q cannot be made inside a branch", layer->name);
    km_arg *value = KM_NEW(layer->arena, km_arg);
    *next_values(layer->arena, in) = value;
    km_tensor *input = km_read_input(in->graph, layer);
    *value = km_tensor_arg(km_input(building->p, input->dtype, input->shape));
    return input->node;
}

KM_EXPORT(km_builder_call)
char *km_builder_call(km_model *builder, km_layer *layer, const char *call)
{
    km_keras_model *self = as_builder(builder);
    km_text reply = km_reply_begin(builder);
    km_reply_node(&reply,
                  layer->kind == &km_input_kind
                      ? add_input(self, layer)
                      : add_call(self, layer, km_request(layer->family->arena, call), reply.arena));
    return km_reply_end(&reply);
}

KM_EXPORT(km_builder_leave) void km_builder_leave(km_model *builder)
{
    km_keras_model *self = as_builder(builder);
    km_building *building = self->building;
    if (building->current->outer) building->current = building->current->outer;
}

KM_EXPORT(km_builder_enter)
char *km_builder_enter(km_model *builder, km_layer *owner, const char *request)
{
    km_keras_model *self = as_builder(builder);
    km_text reply = km_reply_begin(builder);
    km_building *building = self->building;
    km_arena *arena = self->family->arena;
    const cJSON *json = km_request(reply.arena, request), *ids = km_json_get(json, "values");
    int depth = 0;
    for (const scope *in = building->current; in->outer; in = in->outer) depth += 2;
    if (depth > KM_MAX_NESTING) km_fail(KM_LIMIT, "branches are nested past the limit");
    km_list values = {0};
    if (ids->child) km_request_tree(reply.arena, ids, &values);
    bring_all_into(building->current, &values);

    km_layer *branch = km_new_model_layer(arena, self->layer, km_json_string(json, "name"));
    branch->parent = owner;
    branch->attribute = branch->name;
    owner->parent = building->current->graph->layer;
    scope *inner = new_scope(building, branch->graph);
    KM_EACH (km_tensor, start, values)
        add_branch_input(inner, start,
                         km_masked_arg(km_input(building->p, start->dtype, start->shape),
                                       value_of(building->current, start).mask));
    km_reply_tensors(&reply, &branch->graph->inputs);
    char *inputs = km_reply_end(&reply);
    building->current = inner;
    return inputs;
}

KM_EXPORT(km_builder_close) char *km_builder_close(km_model *builder, const char *outputs)
{
    km_keras_model *self = as_builder(builder);
    km_text reply = km_reply_begin(builder);
    scope *in = self->building->current;
    km_graph *graph = in->graph;
    km_layer *branch = graph->layer, *owner = branch->parent;
    km_arena *arena = branch->arena;
    graph->output_tree = km_request_tree(arena, km_request(arena, outputs), &graph->outputs);
    bring_all_into(in, &graph->outputs);
    graph->input_tree = km_flat_tree(arena, graph->inputs.count);
    km_order_graph(graph);
    km_list_add(arena, &owner->children, branch);
    km_map_put(arena, &owner->child_index, branch->attribute, branch);
    km_reply_tensors(&reply, &in->captured);
    return km_reply_end(&reply);
}

KM_EXPORT(km_node_scopes) char *km_node_scopes(km_model *model, km_node *node)
{
    if (model->api) return model->api->node_scopes(model, node);
    km_text reply = km_reply_begin(model);
    km_text_format(&reply, "[");
    for (const km_layer *part = node->graph->layer; part->parent; part = part->parent)
        if (km_holds_branches(part->parent))
            km_reply_scope(&reply, part, !km_equal(part->parent->class_name, "Cond"),
                           part->attribute, part->parent->name);
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

const km_feature km_builder_api = {0};
