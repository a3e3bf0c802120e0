/* Keras's order of nodes and layers by depth, and the checks that make a graph a model. */
#include "keras/graph/walk.h"

typedef struct {
    km_layer *layer;
    int depth;
} ranking;

static int is_deeper_node(const void *first, const void *second)
{
    return ((const km_node *)first)->depth > ((const km_node *)second)->depth;
}

static int is_deeper_layer(const void *first, const void *second)
{
    return ((const ranking *)first)->depth > ((const ranking *)second)->depth;
}

void km_check_is_input(const km_tensor *tensor, const char *model_name)
{
    const km_layer *layer = tensor->node->layer;
    if (!km_is_input(tensor->node) || tensor->index)
        km_fail(KM_BAD_GRAPH, "the model %q is given %q (%p) as an input, but that is not an input",
                model_name, layer->name, layer->class_name);
}

static km_map checked_inputs(km_arena *scratch, const km_graph *graph)
{
    km_map inputs = {0};
    KM_EACH (km_tensor, input, graph->inputs) {
        km_check_is_input(input, graph->layer->name);
        if (!km_note(scratch, &inputs, input))
            km_fail(KM_BAD_GRAPH, "the input %q is given twice", input->node->layer->name);
    }
    return inputs;
}

static void check_names(km_arena *scratch, const km_graph *graph, const km_list *layers)
{
    km_map names = {0};
    KM_EACH (km_layer, layer, *layers) {
        if (km_map_find(&names, layer->name))
            km_fail(KM_BAD_GRAPH, "the name %q is used by two layers of the model %q", layer->name,
                    graph->layer->name);
        km_map_put(scratch, &names, layer->name, layer);
    }
}

void km_check_batch_sizes(const km_graph *graph)
{
    const km_tensor *fixed = NULL;
    KM_EACH (km_tensor, input, graph->inputs) {
        if (!input->shape.rank || input->shape.dims[0] == KM_UNKNOWN) continue;
        if (fixed && fixed->shape.dims[0] != input->shape.dims[0])
            km_fail(KM_BAD_GRAPH, "static batch sizes differ: the input %q has %d, and %q has %d",
                    fixed->node->layer->name, fixed->shape.dims[0], input->node->layer->name,
                    input->shape.dims[0]);
        fixed = input;
    }
}

static void rank_layer(km_arena *scratch, km_map *ranks, km_list *ranked, km_layer *layer)
{
    if (km_lookup(ranks, layer)) return;
    ranking *rank = KM_NEW(scratch, ranking);
    rank->layer = layer;
    km_relate(scratch, ranks, layer, rank);
    km_list_add(scratch, ranked, rank);
}

/* Nodes of one depth stay in the order in which they first got a depth. */
static void meet(km_graph *graph, bool *is_met, km_node *node)
{
    if (!is_met[node->position]) km_list_add(graph->layer->arena, &graph->order, node);
    is_met[node->position] = true;
}

/* Calls multiply with each level of nesting, so too many are refused before any is made. */
static void count_nested_calls(km_graph *graph)
{
    KM_EACH (km_node, node, graph->order) {
        const km_graph *inner = node->layer->graph;
        if (inner) graph->nested_calls += inner->order.count + inner->nested_calls;
        km_check_call_count(graph->nested_calls);
    }
}

void km_order_graph(km_graph *graph)
{
    km_arena *scratch = km_arena_deferred();
    km_map inputs = checked_inputs(scratch, graph), ranks = {0};
    km_walk walk = km_walk_new(scratch, graph);
    KM_EACH (km_tensor, output, graph->outputs) km_walk_from(&walk, output);
    km_walk_check_inputs(&walk, &inputs, km_is_input);

    /* Among layers of one depth, unused inputs come first, and then the walk's order holds. */
    km_list ranked = {0};
    KM_EACH (km_tensor, input, graph->inputs)
        if (!km_walk_reached(&walk, input->node))
            rank_layer(scratch, &ranks, &ranked, input->node->layer);
    KM_EACH (km_node, node, walk.entered) rank_layer(scratch, &ranks, &ranked, node->layer);

    bool *is_met = KM_ARRAY(scratch, bool, graph->nodes.count);
    for (int i = walk.finished.count; i--;) {
        km_node *node = walk.finished.items[i];
        ranking *rank = km_lookup(&ranks, node->layer);
        rank->depth = node->depth = km_max(node->depth, rank->depth);
        meet(graph, is_met, node);
        KM_EACH (km_tensor, input, node->inputs) {
            input->node->depth = km_max(input->node->depth, node->depth + 1);
            meet(graph, is_met, input->node);
        }
    }
    KM_EACH (km_tensor, input, graph->inputs) meet(graph, is_met, input->node);
    km_list_sort(&graph->order, is_deeper_node);
    km_list_sort(&ranked, is_deeper_layer);
    KM_EACH (ranking, rank, ranked) km_list_add(graph->layer->arena, &graph->layers, rank->layer);
    check_names(scratch, graph, &graph->layers);
    count_nested_calls(graph);
    km_undo();
}

static int was_made_earlier(const void *first, const void *second)
{
    return ((const km_node *)first)->position < ((const km_node *)second)->position;
}

void km_sort_as_made(km_list *nodes) { km_list_sort(nodes, was_made_earlier); }

km_map km_calls_by_layer(km_arena *arena, const km_graph *graph)
{
    km_map calls = {0};
    km_list nodes = {0};
    KM_EACH (km_layer, layer, graph->layers)
        km_relate(arena, &calls, layer, KM_NEW(arena, km_list));
    KM_EACH (km_node, node, graph->order) km_list_add(arena, &nodes, node);
    km_sort_as_made(&nodes);
    KM_EACH (km_node, node, nodes) km_list_add(arena, km_lookup(&calls, node->layer), node);
    return calls;
}

void km_order_ancillary(km_graph *graph, const km_list *roots)
{
    km_arena *arena = graph->layer->arena, *scratch = km_arena_deferred();
    km_walk walk = km_walk_new(scratch, graph);
    KM_EACH (km_node, node, graph->order)
        walk.visits[node->position] = (km_visit){.is_entered = true, .is_finished = true};
    KM_EACH (km_node, root, *roots) km_walk_from_node(&walk, root);
    if (walk.finished.count) {
        km_walk_check_inputs(&walk, &(km_map){0}, km_is_input);
        km_list order = {0}, layers = graph->layers;
        km_map listed = {0};
        KM_EACH (km_node, node, graph->order) km_list_add(arena, &order, node);
        KM_EACH (km_node, node, walk.finished) {
            node->is_ancillary = true;
            node->depth = -1;
            KM_EACH (km_tensor, input, node->inputs)
                node->depth = km_min(node->depth, input->node->depth - 1);
            km_list_add(arena, &order, node);
        }
        km_list_sort(&order, is_deeper_node);
        km_sort_as_made(&walk.finished);
        KM_EACH (km_layer, layer, graph->layers) km_note(scratch, &listed, layer);
        KM_EACH (km_node, node, walk.finished)
            if (km_note(scratch, &listed, node->layer)) km_list_add(arena, &layers, node->layer);
        check_names(scratch, graph, &layers);
        graph->order = order;
        graph->layers = layers;
    }
    km_undo();
}
