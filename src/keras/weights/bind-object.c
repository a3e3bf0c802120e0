/* TensorFlow checkpoints: following the Python objects from the model down to each variable. */
#include "keras/weights/bind-parts.h"

#include <string.h>

/* The place of a layer that was looked for, and is not in the file. */
static km_saved_object absent;

static km_saved_object *child_of(const km_saved_object *object, const char *name)
{
    return object ? km_map_find(&object->children, name) : NULL;
}

static km_saved_object *numbered(km_store *store, const km_saved_object *object, const char *stem,
                                 int number)
{
    return child_of(object, km_format(store->arena, "%s%d", stem, number));
}

/* tf.train.Checkpoint(model=...) puts the model one level down, under any name. */
static km_saved_object *find_model(km_saved_object *root)
{
    if (child_of(root, "layer-0")) return root;
    km_saved_object *found = NULL;
    KM_EACH (km_saved_member, member, root->members) {
        if (!child_of(member->object, "layer-0")) continue;
        if (found) return root;
        found = member->object;
    }
    return found ? found : root;
}

static bool has_weights(km_store *store, const km_layer *layer)
{
    km_list weights = {0};
    km_layer_weights(store->arena, layer, &weights);
    return weights.count > 0;
}

/*
 * Keras matches "layer_with_weights-N", so layers without weights may differ. When they do not,
 * "layer-N" leads to the same objects, and also to layers whose state is no weight here.
 */
static void place_layers(km_store *store, const km_layer *model, const km_saved_object *object)
{
    km_list layers = km_sublayers(store->arena, model);
    bool by_position = numbered(store, object, "layer-", layers.count - 1) &&
                       !numbered(store, object, "layer-", layers.count);
    int weighted = 0;
    for (int i = 0; i < layers.count; i++) {
        km_saved_object *found = by_position ? numbered(store, object, "layer-", i) : NULL;
        if (has_weights(store, layers.items[i])) {
            km_saved_object *next = numbered(store, object, "layer_with_weights-", weighted++);
            if (!found || !found->members.count) found = next;
        }
        km_set_place(store, layers.items[i], found ? found : &absent);
    }
    if (model->is_built && !by_position && numbered(store, object, "layer_with_weights-", weighted))
        km_bind_fail(store, model, "it has %d layers with weights, but the file has more",
                     weighted);
}

/* `path` is as "blocks/0". */
static km_saved_object *follow(km_saved_object *object, const char *path)
{
    while (object && *path) {
        size_t length = strcspn(path, "/");
        if (length) object = km_map_get(&object->children, path, length);
        path += length + (path[length] == '/');
    }
    return object;
}

static km_saved_object *find_child(km_store *store, const km_layer *layer, km_saved_object *owner)
{
    if (layer->has_exact_path) return follow(owner, layer->checkpoint_path);
    const char *attribute = layer->attribute;
    if (km_starts_with(attribute, "cells/")) {
        const km_list *cells = &layer->parent->children;
        int position = 0;
        while (position < cells->count && cells->items[position] != layer) position++;
        return numbered(store, child_of(owner, "cells"), "", position);
    }
    attribute += *attribute == '_';
    km_saved_object *found = child_of(owner, attribute);
    return found ? found : child_of(owner, km_format(store->arena, "_%s", attribute));
}

km_saved_object *km_layer_object(km_store *store, const km_layer *layer)
{
    const km_layer *parent = layer->parent;
    if (!parent) return find_model(store->objects.items[0]);
    if (!parent->graph || layer->has_exact_path)
        return find_child(store, layer, km_layer_object(store, parent));
    if (!km_place_of(store, layer)) place_layers(store, parent, km_layer_object(store, parent));
    km_saved_object *place = km_place_of(store, layer);
    return place == &absent ? NULL : place;
}

static void bind_layer(km_store *store, km_layer *layer)
{
    km_saved_object *object = km_layer_object(store, layer);
    KM_EACH (km_parameter, parameter, layer->parameters) {
        const km_saved_object *variable = parameter->checkpoint_path
                                              ? follow(object, parameter->checkpoint_path)
                                              : child_of(object, parameter->name);
        if (!variable || !variable->value) km_bind_fail_missing(store, parameter);
        km_bind(parameter, variable->value);
    }
    km_list members = km_sublayers(store->arena, layer);
    KM_EACH (km_layer, member, members)
        if (member->parent == layer) bind_layer(store, member);
    if (!layer->parameters.count) return;
    KM_EACH (km_saved_member, member, object->members) {
        const km_stored *value = member->object->value;
        if (value && !value->is_used) km_bind_fail_spare(store, value);
    }
}

static void bind_by_object(km_store *store, km_layer *model)
{
    store->places = (km_map){0}; /* any so far were made before the weights were declared */
    bind_layer(store, model);
}

const km_feature km_object_binder = {km_binders_role,
                                     (const km_binder[]){{KM_BY_OBJECT, bind_by_object}, {0}}};
