/* Legacy .h5: the weights that a JavaScript layer declares, matched to the file's by name. */
#include "keras/graph/extensions.h"
#include "keras/weights/bind-parts.h"

#include <string.h>

/* "model/block/dense/kernel:0" is "block/dense/kernel" to the layer "block". NULL to others. */
static const char *name_within(km_arena *arena, const char *saved_name, const km_layer *owner)
{
    const char *scope = km_format(arena, "/%s/", owner->name);
    char *path = km_format(arena, "/%s", saved_name), *colon = strrchr(path, ':');
    if (colon) *colon = '\0';
    const char *found = strstr(path, scope);
    if (found) return found + 1;
    return strchr(path + 1, '/') ? NULL : km_format(arena, "%s%s", owner->name, path);
}

static const km_layer *owner_of(const km_parameter *parameter)
{
    const km_layer *layer = parameter->layer;
    while (layer && !layer->kind) layer = layer->parent;
    return layer && layer->kind == &km_custom_kind ? layer : NULL;
}

static const char *declared_name(km_arena *arena, const km_parameter *parameter)
{
    const char *name = parameter->name;
    for (const km_layer *layer = parameter->layer;; layer = layer->parent) {
        name = km_format(arena, "%s/%s", layer->name, name);
        if (layer->kind) return name;
    }
}

/* A name that two of the file's weights have, such as "Variable", decides nothing. */
void km_order_custom_weights(km_arena *arena, km_list *order, const km_list *tensors)
{
    static km_stored ambiguous;
    km_map by_name = {0}, places = {0};
    for (int i = 0; i < order->count; i++) {
        const km_layer *owner = owner_of(order->items[i]);
        km_stored *stored = tensors->items[i];
        const char *name = owner ? name_within(arena, stored->name, owner) : NULL;
        if (name)
            km_map_put(arena, &by_name, name, km_map_find(&by_name, name) ? &ambiguous : stored);
    }
    km_parameter **rest = KM_ARRAY(arena, km_parameter *, order->count), **end = rest;
    KM_EACH (km_parameter, parameter, *order) {
        km_stored *stored =
            owner_of(parameter) ? km_map_find(&by_name, declared_name(arena, parameter)) : NULL;
        if (stored && stored != &ambiguous && !km_lookup(&places, stored))
            km_relate(arena, &places, stored, parameter);
        else
            *end++ = parameter;
    }
    for (int i = 0; i < order->count; i++) {
        km_parameter *named = km_lookup(&places, tensors->items[i]);
        order->items[i] = named ? named : *rest++;
    }
}
