#include "base/walk.h"

km_walk km_walk_over(km_arena *arena, int node_count)
{
    return (km_walk){.arena = arena, .visits = KM_ARRAY(arena, km_visit, node_count)};
}

static bool enter(km_walk *walk, km_vertex *node, km_edge *tensor, km_vertex *reader)
{
    km_visit *visit = &walk->visits[node->position];
    if (visit->is_entered && !visit->is_finished)
        km_fail(KM_BAD_GRAPH, "the %s %q is part of a cycle: it needs %q, which needs it",
                node->origin.is_op ? "node" : "layer", node->origin.name, reader->origin.name);
    if (visit->is_entered) return false;
    *visit = (km_visit){.reader = reader, .tensor = tensor, .is_entered = true};
    if (walk->passes_through && !walk->passes_through(node))
        visit->next_input = node->inputs.count - node->control_count;
    km_list_add(walk->arena, &walk->entered, node);
    return true;
}

/* Each visit points back at its reader, so depth needs no stack. */
static void walk_back(km_walk *walk, km_vertex *node, km_edge *seed)
{
    if (!enter(walk, node, seed, NULL)) return;
    while (node) {
        km_visit *visit = &walk->visits[node->position];
        int data_count = node->inputs.count - node->control_count;
        if (visit->next_input >= (walk->skips_controls ? data_count : node->inputs.count)) {
            visit->is_finished = true;
            km_list_add(walk->arena, &walk->finished, node);
            node = visit->reader;
            continue;
        }
        km_edge *input = node->inputs.items[visit->next_input++];
        if (km_lookup(&walk->stops, input) || km_lookup(&walk->stops, input->node)) continue;
        if (enter(walk, input->node, input, node)) node = input->node;
    }
}

void km_walk_from_node(km_walk *walk, void *node) { walk_back(walk, node, NULL); }

void km_walk_from(km_walk *walk, void *tensor)
{
    if (!km_lookup(&walk->stops, tensor)) walk_back(walk, ((km_edge *)tensor)->node, tensor);
}

km_list km_walk_path(const km_walk *walk, const void *node)
{
    km_list path = {0};
    for (const km_vertex *at = node; at; at = walk->visits[at->position].reader) {
        void *tensor = walk->visits[at->position].tensor;
        if (tensor) km_list_add(walk->arena, &path, tensor);
    }
    return path;
}
