/* The layers that end the branches of add_loss and add_metric. */
#include "keras/graph/graph.h"

static km_arg note_loss(km_call *call)
{
    km_arg input = *km_first_input(call);
    km_loss loss = {call->layer, input.value};
    km_list *losses = call->lowering->losses;
    if (losses)
        km_list_add(call->p->arena, losses, km_arena_copy(call->p->arena, &loss, sizeof loss));
    return input;
}

const km_layer_kind km_loss_kind = {"AddLoss", note_loss, 0, 0, NULL};
const km_layer_kind km_metric_kind = {"AddMetric", note_loss, 0, 0, NULL};

void km_add_loss(km_graph *graph, km_tensor *tensor, const char *metric_name)
{
    km_layer *model = graph->layer;
    km_arena *arena = model->arena;
    if (graph->is_sequential)
        km_fail(KM_BAD_ARGUMENT, "a Sequential has no branches; add this to a subModel of it");
    km_tensor *own = km_adopt_tensor(graph, tensor);
    km_arena *scratch = km_arena_deferred();
    km_map names = {0};
    KM_EACH (km_node, node, graph->nodes)
        km_map_put(scratch, &names, node->layer->name, KM_NEW(scratch, int));
    const char *name = km_unique_name(scratch, &names, metric_name ? "add_metric" : "add_loss");
    km_layer *layer = km_bare_layer(
        model->family, arena, metric_name ? &km_metric_kind : &km_loss_kind, name, model->dialect);
    layer->parent = model;
    if (metric_name) {
        km_json_set_text(arena, layer->config, "aggregation", "mean");
        km_json_set_text(arena, layer->config, "metric_name", metric_name);
    } else {
        km_json_set(layer->config, "unconditional", km_json_new(arena, cJSON_False));
    }
    km_node *node = km_node_new(arena, graph, layer);
    km_list_add(arena, &node->inputs, own);
    km_add_output(arena, node, own->dtype, own->shape);
    node->result = km_one_slot;
    km_order_ancillary(graph, &KM_LIST_OF_ONE(node));
    km_undo();
}
