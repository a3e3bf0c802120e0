#include "keras/graph/walk.h"

enum { SHOWN_NAMES = 4 }; /* at each end of a list in an error */

bool km_is_differentiable(const void *node)
{
    const km_node *call = node;
    if (call->layer->kind->flags & KM_NOT_DIFFERENTIABLE) return false;
    KM_EACH (km_tensor, output, call->outputs)
        if (output->dtype == KM_FLOAT32) return true;
    return false;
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
        km_text_format(&text, "%s%q", i ? between : "", km_tensor_name(arena, tensors->items[i]));
    }
    return text.length ? text.data : "none";
}

const char *km_path_text(km_arena *arena, const km_list *path, bool is_whole)
{
    return join_names(arena, path, " -> ", is_whole);
}

/* One tensor for each node of the walk that needs no missing input. */
static km_list computable_so_far(const km_walk *walk, const km_map *allowed)
{
    km_list computable = {0};
    km_map blocked = {0};
    KM_EACH (km_node, node, walk->finished) {
        bool is_blocked = km_is_input(node) && !km_lookup(allowed, node->outputs.items[0]);
        KM_EACH (km_tensor, input, node->inputs)
            is_blocked |= km_lookup(&blocked, input->node) && !km_lookup(&walk->stops, input);
        km_tensor *tensor = walk->visits[node->position].tensor;
        if (is_blocked)
            km_note(walk->arena, &blocked, node);
        else if (tensor)
            km_list_add(walk->arena, &computable, tensor);
    }
    return computable;
}

void km_walk_check_inputs(const km_walk *walk, const km_map *allowed)
{
    KM_EACH (km_node, node, walk->entered) {
        if (!km_is_input(node) || km_lookup(allowed, node->outputs.items[0])) continue;
        km_list path = km_walk_path(walk, node), reached = computable_so_far(walk, allowed);
        km_fail(KM_BAD_GRAPH,
                "the graph is disconnected: it needs the input %q, which is not among the given "
                "inputs, through %s. Layers reached so far: %s",
                node->layer->name, km_path_text(walk->arena, &path, false),
                join_names(walk->arena, &reached, ", ", false));
    }
}
