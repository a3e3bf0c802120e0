/* The nodes and tensors of one body, and their order. */
#include "tensorflow/segments.h"

km_tf_node *km_tf_add_node(km_tf_graph *graph, km_tf_body *body, const char *name, const char *op)
{
    static const km_arg NO_ATTRIBUTES = {.kind = KM_ARG_DICT};
    km_tf_node *node = KM_NEW(graph->arena, km_tf_node);
    node->origin = (km_origin){.name = name, .class_name = op, .owner = node, .is_op = true};
    node->position = body->nodes.count;
    node->body = body;
    node->op = km_tf_find_op(op);
    node->attributes = &NO_ATTRIBUTES;
    km_list_add(graph->arena, &body->nodes, node);
    return node;
}

static km_tf_tensor *new_tensor(km_tf_graph *graph, km_tf_node *node, int index)
{
    if (node->body->slot_count >= 4 * KM_TF_MAX_NODES)
        km_fail(KM_LIMIT, "the graph has more than the limit of %d tensors.", 4 * KM_TF_MAX_NODES);
    km_tf_tensor *tensor = KM_NEW(graph->arena, km_tf_tensor);
    *tensor = (km_tf_tensor){.node = node, .index = index, .slot = node->body->slot_count++};
    return tensor;
}

km_tf_tensor *km_tf_output(km_tf_graph *graph, km_tf_node *node, int index)
{
    if (index == KM_TF_CONTROL) {
        if (!node->control) node->control = new_tensor(graph, node, index);
        return node->control;
    }
    while (node->outputs.count <= index)
        km_list_add(graph->arena, &node->outputs, new_tensor(graph, node, node->outputs.count));
    return node->outputs.items[index];
}

void km_tf_order(km_tf_graph *graph, km_arena *arena, km_tf_body *body)
{
    km_walk walk = km_walk_over(km_arena_deferred(), body->nodes.count);
    body->is_argument = KM_ARRAY(arena, bool, body->slot_count);
    KM_EACH (km_tf_tensor, argument, body->arguments) {
        body->is_argument[argument->slot] = true;
        km_note(walk.arena, &walk.stops, argument);
        if (argument->node->control) km_note(walk.arena, &walk.stops, argument->node->control);
    }
    KM_EACH (km_tf_tensor, result, body->results) km_walk_from(&walk, result);
    KM_EACH (km_tf_node, effect, body->effects) km_walk_from_node(&walk, effect);

    body->last_uses = KM_ARRAY(arena, int, body->slot_count);
    KM_EACH (km_tf_node, node, walk.finished) {
        KM_EACH (km_tf_tensor, input, node->inputs)
            body->last_uses[input->slot] = body->order.count;
        km_list_add(arena, &body->order, node);
    }
    KM_EACH (km_tf_tensor, result, body->results) body->last_uses[result->slot] = body->order.count;
    for (int at = body->order.count; at--;) {
        const km_tf_node *node = body->order.items[at];
        KM_EACH (km_tf_tensor, input, node->inputs)
            input->node->depth = km_max(input->node->depth, node->depth + 1);
    }
    km_undo();
    body->graph = graph;
    body->segments = KM_ARRAY(arena, km_tf_segment *, body->order.count);
    body->draft_frame = km_tf_new_frame(arena, body);
    km_arena_on_free(arena, km_tf_free_segments, body);
}

bool km_tf_is_fed(const km_tf_body *within, const km_tf_tensor *tensor)
{
    return within && !within->owner && !tensor->node->body->owner &&
           within->is_argument[tensor->slot];
}

const km_tf_tensor *km_tf_source(const km_tf_body *within, const km_tf_tensor *tensor)
{
    /* Many nodes may read one long chain. Stopping short only costs a fusion. */
    for (int left = 4 * KM_TF_MAX_CALL_DEPTH; left && !km_tf_is_fed(within, tensor); left--) {
        const km_tf_node *node = tensor->node;
        if (!node->op || !(node->op->flags & KM_TF_FORWARDS) || tensor->index == KM_TF_CONTROL ||
            tensor->index >= km_tf_data_count(node))
            break;
        tensor = node->inputs.items[tensor->index];
    }
    return tensor;
}

bool km_tf_is_invariant(const km_tf_node *loop, int position)
{
    const km_tf_body *body = loop->parts.items[KM_BODY];
    return km_tf_source(NULL, body->results.items[position]) == body->arguments.items[position];
}
