/*
 * TensorFlow.js: a weight is named for its layer and variable, with whatever scopes the Keras of
 * the day put before and between them, as in "bidirectional/forward_lstm/lstm_cell/kernel".
 */
#include "keras/weights/bind-parts.h"

#include <string.h>

enum { MAX_SCOPES = 12, MAX_CANDIDATES = 64 };

typedef struct {
    km_list tensors;
    int first_free;
} candidates;

static void add_candidate(km_store *store, km_map *index, const char *scope, size_t length,
                          km_stored *stored)
{
    candidates *found = km_map_get(index, scope, length);
    if (!found) {
        found = KM_NEW(store->arena, candidates);
        km_map_set(store->arena, index, scope, length, found);
    }
    km_list_add(store->arena, &found->tensors, stored);
}

/* Under every run of its scopes, since a layer's own name may hold slashes. */
static void index_tensor(km_store *store, km_map *index, km_stored *stored)
{
    const char *starts[MAX_SCOPES] = {stored->name};
    int count = 1;
    for (const char *at = stored->name; *at && count < MAX_SCOPES; at++) {
        if (*at != '/') continue;
        for (int i = 0; i < count; i++)
            add_candidate(store, index, starts[i], (size_t)(at - starts[i]), stored);
        starts[count++] = at + 1;
    }
    if (count == 1) add_candidate(store, index, stored->name, strlen(stored->name), stored);
}

/* Names that mention more of the parameter's owners win, and then shorter ones. */
static int score(km_store *store, const km_parameter *parameter, const char *name)
{
    const char *path = km_format(store->arena, "/%s", name);
    int total = 0;
    for (const km_layer *layer = parameter->layer; layer; layer = layer->parent) {
        if (km_contains(path, km_format(store->arena, "/%s/", layer->name))) total += 2;
        if (km_equal(layer->attribute, "forward_layer")) total += km_contains(path, "/forward_");
        if (km_equal(layer->attribute, "backward_layer")) total += km_contains(path, "/backward_");
    }
    total *= MAX_SCOPES;
    for (; *name; name++) total -= *name == '/';
    return total;
}

static km_stored *best_of(km_store *store, candidates *found, const km_parameter *parameter)
{
    km_stored **tensors = (km_stored **)found->tensors.items;
    int count = found->tensors.count;
    while (found->first_free < count && tensors[found->first_free]->is_used) found->first_free++;
    km_stored *best = NULL;
    int best_score = 0;
    for (int i = found->first_free; i < km_min(count, found->first_free + MAX_CANDIDATES); i++) {
        if (tensors[i]->is_used || !km_names_variable(tensors[i]->name, parameter->name)) continue;
        int points = score(store, parameter, tensors[i]->name);
        if (best && points <= best_score) continue;
        best = tensors[i];
        best_score = points;
    }
    return best;
}

/* Tries the names of its owners: the layer in the model first, and those around that last. */
static km_stored *find(km_store *store, const km_map *index, const km_parameter *parameter)
{
    const km_layer *listed = parameter->layer;
    while (listed->parent && !listed->parent->graph) listed = listed->parent;
    candidates *found = km_map_find(index, listed->name);
    km_stored *stored = found ? best_of(store, found, parameter) : NULL;
    for (const km_layer *layer = parameter->layer; layer && !stored; layer = layer->parent) {
        /* A model's name is a scope of all its layers, unless a wrapper hides theirs. */
        found = layer->graph ? NULL : km_map_find(index, layer->name);
        if (found) stored = best_of(store, found, parameter);
    }
    /* Keras 2's Normalization names its weights with no scope, so a manifest has at most one. */
    found = stored ? NULL : km_map_find(index, parameter->name);
    return found ? best_of(store, found, parameter) : stored;
}

static void bind_by_name(km_store *store, km_layer *model)
{
    km_map index = {0};
    KM_EACH (km_stored, stored, store->tensors) index_tensor(store, &index, stored);
    km_list weights = {0};
    km_layer_weights(store->arena, model, &weights);
    KM_EACH (km_parameter, parameter, weights) {
        km_stored *stored = find(store, &index, parameter);
        if (!stored) km_bind_fail_missing(store, parameter);
        km_bind(parameter, stored);
    }
    KM_EACH (km_stored, stored, store->tensors)
        if (!stored->is_used) km_bind_fail_spare(store, stored);
}

const km_feature km_name_binder = {km_binders_role,
                                   (const km_binder[]){{KM_BY_NAME, bind_by_name}, {0}}};
