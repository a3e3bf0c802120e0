/* The saved weights at a layer's place in the file, for someone who has to write that layer. */
#include "keras/graph/graph.h"
#include "keras/weights/bind-parts.h"

#include <string.h>

enum { MOST_CANDIDATES = 12 };

static void add(km_store *store, km_list *found, const char *name, const km_stored *stored)
{
    km_nearby entry = {name, stored};
    km_list_add(store->arena, found, km_arena_copy(store->arena, &entry, sizeof entry));
}

/* Breadth first, so that a variable goes by its shortest path. */
static void add_variables(km_store *store, km_saved_object *top, km_list *found)
{
    const char *aliases = "keras_api optimizer metrics variables trainable_variables "
                          "non_trainable_variables regularization_losses layers layer_metrics";
    km_map seen = {0};
    km_list queue = {0};
    km_saved_member first = {"", top};
    if (top) km_list_add(store->arena, &queue, &first);
    km_note(store->arena, &seen, top);
    for (int i = 0; i < queue.count; i++) {
        const km_saved_member *at = queue.items[i];
        if (at->object->value) add(store, found, at->name + 1, at->object->value);
        if (strlen(at->name) > KM_MAX_NAME) continue;
        KM_EACH (km_saved_member, member, at->object->members) {
            if (km_word_index(aliases, member->name) >= 0 ||
                !km_note(store->arena, &seen, member->object))
                continue;
            km_saved_member next = {km_format(store->arena, "%s/%s", at->name, member->name),
                                    member->object};
            km_list_add(store->arena, &queue, km_arena_copy(store->arena, &next, sizeof next));
        }
    }
}

static void add_listed(km_store *store, const km_layer *layer, km_list *found)
{
    const km_layer *listed = layer;
    while (listed->parent && listed->parent->parent) listed = listed->parent;
    const char *scope = km_format(store->arena, "%s/", layer->name);
    KM_EACH (km_saved_layer, saved, store->layers) {
        if (layer->parent && !km_equal(saved->name, listed->name)) continue;
        KM_EACH (km_stored, stored, saved->tensors)
            if (layer == listed || km_contains(stored->name, scope))
                add(store, found, stored->name, stored);
    }
}

km_list km_weights_near(km_store *store, const km_layer *layer)
{
    km_list found = {0};
    if (store->layout == KM_BY_OBJECT) {
        add_variables(store, km_layer_object(store, layer), &found);
    } else if (store->layout == KM_BY_ORDER) {
        add_listed(store, layer, &found);
    } else if (store->layout == KM_BY_PATH) {
        const char *path = km_layer_path(store, layer);
        KM_EACH (km_stored, stored, store->tensors)
            if (km_starts_with(stored->name, path))
                add(store, &found, stored->name + strlen(path), stored);
    } else {
        const char *scope = km_format(store->arena, "%s/", layer->name);
        KM_EACH (km_stored, stored, store->tensors)
            if (!layer->parent || km_contains(stored->name, scope))
                add(store, &found, stored->name, stored);
    }
    return found;
}

/* The set of km_stored that the model's other layers are going to take. */
static km_map claims(km_store *store, const km_layer *layer)
{
    const km_layer *model = layer;
    while (model->parent) model = model->parent;
    km_list weights = {0};
    km_map claimed = {0}, asked = {0};
    if (store->layout == KM_BY_PATH || store->layout == KM_BY_OBJECT)
        km_layer_weights(store->arena, model, &weights);
    KM_EACH (km_parameter, parameter, weights) {
        const km_layer *other = parameter->layer;
        if (other == layer || !km_note(store->arena, &asked, other)) continue;
        const km_saved_object *object =
            store->layout == KM_BY_OBJECT ? km_layer_object(store, other) : NULL;
        if (object)
            KM_EACH (km_saved_member, member, object->members)
                km_note(store->arena, &claimed, member->object->value);
        for (int i = 0; store->layout == KM_BY_PATH && i < other->parameters.count; i++)
            km_note(store->arena, &claimed, km_variable_at(store, km_layer_path(store, other), i));
    }
    return claimed;
}

void km_add_candidates(km_text *message, km_store *store, const km_layer *layer)
{
    if (layer->graph && !layer->graph->is_subclassed)
        return; /* finding its layers is what failed */
    km_map claimed = claims(store, layer);
    km_list unused = {0};
    const km_layer *around = NULL;
    for (const km_layer *next = layer; next && !unused.count; next = next->parent) {
        km_list near = km_weights_near(store, around = next);
        KM_EACH (km_nearby, entry, near)
            if (!entry->stored->is_used && !km_lookup(&claimed, entry->stored))
                km_list_add(store->arena, &unused, entry);
    }
    if (unused.count) km_text_format(message, ". Under %q the file has, unused: ", around->name);
    for (int i = 0; i < unused.count && i < MOST_CANDIDATES; i++) {
        const km_nearby *entry = unused.items[i];
        km_text_format(message, "%s%q %S", i ? ", " : "", entry->name, &entry->stored->shape);
    }
    if (unused.count > MOST_CANDIDATES)
        km_text_format(message, " and %d more", unused.count - MOST_CANDIDATES);
}
