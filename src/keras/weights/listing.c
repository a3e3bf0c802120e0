/* Listing layers and weights in the orders that Keras uses. */
#include "keras/graph/graph.h"

km_list km_sublayers(km_arena *arena, const km_layer *layer)
{
    const km_graph *graph = layer->graph;
    if (!km_lists_layers(layer)) return layer->children;
    km_list found = {0};
    if (graph->is_sequential) { /* a layer that is used twice is listed where it first runs */
        km_map seen = {0};
        KM_EACH (km_node, node, graph->nodes)
            if (!km_is_input(node) && km_note(arena, &seen, node->layer))
                km_list_add(arena, &found, node->layer);
    } else {
        KM_EACH (km_layer, member, graph->layers)
            if (!(member->kind->flags & KM_IS_OPERATION)) km_list_add(arena, &found, member);
    }
    return found;
}

typedef struct {
    km_arena *arena;
    km_list *found;
    km_map seen;
    bool is_keras_3; /* the outermost layer decides, since a built model may hold older ones */
} collection;

static void collect_layers(collection *c, const km_layer *layer)
{
    if (!km_note(c->arena, &c->seen, layer)) return;
    km_list_add(c->arena, c->found, (km_layer *)layer);
    km_list inner = km_sublayers(c->arena, layer);
    KM_EACH (km_layer, child, inner) collect_layers(c, child);
}

void km_all_layers(km_arena *arena, const km_layer *layer, km_list *found)
{
    collect_layers(&(collection){.arena = arena, .found = found}, layer);
}

void km_layer_states(km_arena *arena, const km_layer *layer, km_list *found)
{
    km_list layers = {0};
    km_all_layers(arena, layer, &layers);
    KM_EACH (km_layer, each, layers)
        KM_EACH (km_parameter, state, each->states) km_list_add(arena, found, state);
}

static void collect_own(collection *c, const km_layer *layer, bool trainable)
{
    KM_EACH (km_parameter, parameter, layer->parameters)
        if (parameter->trainable == trainable && km_note(c->arena, &c->seen, parameter))
            km_list_add(c->arena, c->found, parameter);
}

static void collect_trainable(collection *c, const km_layer *layer)
{
    if (!layer->trainable) return;
    KM_EACH (km_parameter, parameter, layer->parameters)
        if (parameter->trainable && !parameter->is_adapted &&
            km_note(c->arena, &c->seen, parameter))
            km_list_add(c->arena, c->found, parameter);
    km_list inner = km_sublayers(c->arena, layer);
    KM_EACH (km_layer, child, inner) collect_trainable(c, child);
}

static void collect_all(collection *c, const km_layer *layer);

/* Call it after collect_trainable(): what that found is not listed again. */
static void collect_rest(collection *c, const km_layer *layer)
{
    if (c->is_keras_3 || (!layer->trainable && !km_lists_layers(layer))) {
        collect_own(c, layer, true);
        collect_own(c, layer, false);
        km_list inner = km_sublayers(c->arena, layer);
        KM_EACH (km_layer, child, inner) collect_all(c, child);
        return;
    }
    collect_own(c, layer, false);
    km_list inner = km_sublayers(c->arena, layer);
    if (!layer->trainable)
        KM_EACH (km_layer, child, inner) collect_trainable(c, child);
    KM_EACH (km_layer, child, inner) collect_rest(c, child);
}

/* Keras 2's layers list trainable weights first, but its models go layer by layer. */
static void collect_all(collection *c, const km_layer *layer)
{
    if (km_lists_layers(layer)) {
        km_list inner = km_sublayers(c->arena, layer);
        KM_EACH (km_layer, child, inner) collect_all(c, child);
        return;
    }
    if (!c->is_keras_3) collect_trainable(c, layer);
    collect_rest(c, layer);
}

void km_layer_weights(km_arena *arena, const km_layer *layer, km_list *found)
{
    collect_all(
        &(collection){arena, found,
                      .is_keras_3 = km_version_has(layer->dialect, KM_LISTS_WEIGHTS_BY_LAYER)},
        layer);
}

void km_layer_legacy_weights(km_arena *arena, const km_layer *layer, km_list *found)
{
    collection c = {arena, found,
                    .is_keras_3 = km_version_has(layer->dialect, KM_LISTS_WEIGHTS_BY_LAYER)};
    collect_trainable(&c, layer);
    collect_rest(&c, layer);
}
