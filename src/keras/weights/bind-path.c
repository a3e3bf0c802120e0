/* .weights.h5: a layer's group is named for its class, and numbered among those of that class. */
#include "keras/weights/bind-parts.h"

#include <string.h>

static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

char *km_snake_case(km_arena *arena, const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == '>') name = at + 1; /* past a registered class's package */
    if (km_equal(name, "GroupQueryAttention")) name = "GroupedQueryAttention"; /* its class */
    char *snake = km_arena_take(arena, strlen(name) + 1, 2);
    char *to = snake;
    for (const char *at = name; *at; at++) {
        if (is_upper(*at) && at > name && (is_lower(at[-1]) || is_lower(at[1]))) *to++ = '_';
        *to++ = (char)(is_upper(*at) ? *at + ('a' - 'A') : *at);
    }
    return snake;
}

/* `path` ends in "/". */
static bool has_group(const km_store *store, const char *path)
{
    return km_map_get(&store->groups, path, strlen(path) - 1);
}

/* What a model's list of layers has been called. */
static const char *const CONTAINERS[] = {"layers", "_layer_checkpoint_dependencies", "_layers"};

static char *numbered_path(km_store *store, const char *prefix, int container, const char *name,
                           int number)
{
    return km_format(store->arena, number ? "%s%s/%s_%d/" : "%s%s/%s/", prefix,
                     CONTAINERS[container], name, number);
}

/* `count` is how many numbers of this class are taken. */
static char *take_path(km_store *store, const char *prefix, const char *name, int *count)
{
    int number = (*count)++;
    for (int container = 0; container < KM_LENGTH(CONTAINERS); container++) {
        char *path = numbered_path(store, prefix, container, name, number);
        if (has_group(store, path)) return path;
    }
    /* Keras 2.13 counts a layer twice when it has weights. */
    char *path = numbered_path(store, prefix, 1, name, number + 1);
    if (!has_group(store, path)) return numbered_path(store, prefix, 0, name, number);
    ++*count;
    return path;
}

static void place_layers(km_store *store, const km_layer *model, const char *prefix)
{
    km_list layers = km_sublayers(store->arena, model);
    km_map counts = {0};
    KM_EACH (km_layer, layer, layers) {
        /* A shared layer is saved once, and Keras 2 does not count it again. */
        const char *earlier = km_place_of(store, layer);
        bool is_placed = earlier && has_group(store, earlier);
        if (is_placed && !km_version_has(layer->dialect, KM_COUNTS_LAYERS_MET_BEFORE)) continue;
        const char *name = km_snake_case(store->arena, layer->class_name);
        int *count = km_map_find(&counts, name);
        if (!count) km_map_put(store->arena, &counts, name, count = KM_NEW(store->arena, int));
        char *path = take_path(store, prefix, name, count);
        if (!is_placed && !layer->has_exact_path) km_set_place(store, layer, path);
    }
}

/* Attributes have gained and lost prefixes between versions. */
static char *child_path(km_store *store, const char *prefix, const char *attribute)
{
    static const char *const SPELLINGS[] = {"%s_%s/", "%s_pipeline_%s/", "%s%s/"};
    char *path = NULL;
    for (int i = 0; i < KM_LENGTH(SPELLINGS) && !(path && has_group(store, path)); i++)
        path = km_format(store->arena, SPELLINGS[i], prefix, attribute + (*attribute == '_'));
    return path;
}

const char *km_layer_path(km_store *store, const km_layer *layer)
{
    const km_layer *parent = layer->parent;
    if (!parent) return "";
    if (!km_place_of(store, layer)) {
        const char *prefix = km_layer_path(store, parent);
        if (layer->has_exact_path)
            km_set_place(store, layer,
                         km_format(store->arena, *layer->attribute ? "%s%s/" : "%s", prefix,
                                   layer->attribute));
        else if (parent->graph)
            place_layers(store, parent, prefix);
        else
            km_set_place(store, layer, child_path(store, prefix, layer->attribute));
    }
    const char *path = km_place_of(store, layer);
    return path ? path : "?/";
}

km_stored *km_variable_at(km_store *store, const char *path, int index)
{
    return km_map_find(&store->datasets, km_format(store->arena, "%svars/%d", path, index));
}

static void bind_layer(km_store *store, km_layer *layer)
{
    const char *path = km_layer_path(store, layer);
    int count = 0;
    KM_EACH (km_parameter, parameter, layer->parameters) {
        if (km_starts_with(parameter->name, "lora_")) continue; /* saving merges them in */
        km_stored *stored = km_variable_at(store, path, count++);
        if (!stored) km_bind_fail_missing(store, parameter);
        if (!stored->is_used) km_bind(parameter, stored);
    }
    int found = count;
    for (km_stored *spare; (spare = km_variable_at(store, path, found)) && !spare->is_used;)
        found++;
    if (found > count) km_bind_fail_count(store, layer, count, found);

    km_list members = km_sublayers(store->arena, layer);
    KM_EACH (km_layer, member, members)
        if (member->parent == layer) bind_layer(store, member);
}

static void bind_by_path(km_store *store, km_layer *model)
{
    bind_layer(store, model);
    KM_EACH (km_stored, stored, store->tensors)
        if (!stored->is_used && !km_ends_with(stored->name, "/idf_weights"))
            km_bind_fail_spare(store, stored);
}

const km_feature km_path_binder = {km_binders_role,
                                   (const km_binder[]){{KM_BY_PATH, bind_by_path}, {0}}};
