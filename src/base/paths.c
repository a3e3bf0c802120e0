/* Naming tensors, and the paths between them, in answers and errors. */
#include "base/text.h"
#include "base/walk.h"

enum { SHOWN_NAMES = 4 }; /* at each end of a list in an error */

const char *km_edge_name(km_arena *arena, const void *tensor)
{
    const km_edge *edge = tensor;
    const char *name = edge->node->origin.name;
    return edge->index > 0 ? km_format(arena, "%s:%d", name, edge->index) : name;
}

static const char *join_names(km_arena *arena, const km_list *tensors, const char *between,
                              bool is_whole)
{
    km_text text = {.arena = arena};
    for (int i = 0; i < tensors->count; i++) {
        int skipped = tensors->count - 2 * SHOWN_NAMES;
        if (!is_whole && i == SHOWN_NAMES && skipped > 1) {
            km_text_format(&text, "%s(%d more)", between, skipped);
            i += skipped;
        }
        km_text_format(&text, "%s%q", i ? between : "", km_edge_name(arena, tensors->items[i]));
    }
    return text.length ? text.data : "none";
}

const char *km_path_text(km_arena *arena, const km_list *path, bool is_whole)
{
    return join_names(arena, path, " -> ", is_whole);
}

/* One tensor for each node of the walk that needs no missing input. */
static km_list computable_so_far(const km_walk *walk, const km_map *allowed,
                                 bool (*is_input)(const void *node))
{
    km_list computable = {0};
    km_map blocked = {0};
    KM_EACH (km_vertex, node, walk->finished) {
        bool is_blocked = is_input(node) && !km_lookup(allowed, node->outputs.items[0]);
        KM_EACH (km_edge, input, node->inputs)
            is_blocked |= km_lookup(&blocked, input->node) && !km_lookup(&walk->stops, input);
        void *tensor = walk->visits[node->position].tensor;
        if (is_blocked)
            km_note(walk->arena, &blocked, node);
        else if (tensor)
            km_list_add(walk->arena, &computable, tensor);
    }
    return computable;
}

void km_walk_check_inputs(const km_walk *walk, const km_map *allowed,
                          bool (*is_input)(const void *node))
{
    KM_EACH (km_vertex, node, walk->entered) {
        if (!is_input(node) || km_lookup(allowed, node->outputs.items[0])) continue;
        km_list path = km_walk_path(walk, node),
                reached = computable_so_far(walk, allowed, is_input);
        km_fail(KM_BAD_GRAPH,
                "the graph is disconnected: it needs the input %q, which is not among the given "
                "inputs, through %s. %s reached so far: %s",
                node->origin.name, km_path_text(walk->arena, &path, false),
                node->origin.is_op ? "Nodes" : "Layers",
                join_names(walk->arena, &reached, ", ", false));
    }
}
