/* Indexing the two ways in which Keras lays weights out in HDF5. */
#include "base/json.h"
#include "formats/format.h"
#include "formats/int8.h"
#include "formats/json-file.h"
#include "formats/store.h"

#include <string.h>

km_role km_int8_role = "int8";

km_store *km_store_new(km_file *file, km_store_layout layout)
{
    km_store *store = KM_NEW(file->reader->arena, km_store);
    store->layout = layout;
    store->file = file;
    store->arena = file->reader->arena;
    return store;
}

bool km_is_training_state(const char *name)
{
    return km_word_index("optimizer _optimizer metrics _metrics _compile_metrics _compile_loss "
                         "compiled_metrics compiled_loss _loss_tracker seed_generator generator "
                         "_seed_generators _random_generator",
                         name) >= 0;
}

static void index_paths(km_store *store, km_file *file, const km_hdf5_object *group,
                        const char *prefix, int depth)
{
    if (depth > KM_MAX_GROUP_DEPTH) km_file_damaged(file, "its groups nest too deeply, or loop");
    bool holds_layers = km_ends_with(prefix, "layers/"); /* named for classes, such as Generator */
    KM_EACH (km_hdf5_link, link, group->links) {
        char *path = km_format(store->arena, "%s%s", prefix, link->name);
        km_file_charge(file, strlen(path) + 64);
        for (char *at = path; *at; at++)
            if (*at == '\\') *at = '/'; /* as some versions wrote on Windows */
        bool is_generator = km_equal(link->name, "generator"); /* of random numbers, or a GAN's */
        if (!holds_layers && !is_generator && km_is_training_state(link->name)) continue;
        int count = store->tensors.count;
        if (!depth && (km_starts_with(path, "metrics/") || km_starts_with(path, "optimizer/")))
            continue;
        const km_hdf5_object *object = km_hdf5_follow(group, link);
        km_stored *stored = km_hdf5_dataset(object, path);
        if (km_map_find(&object->link_names, KM_INT8_SCALES))
            stored = ((const km_int8_reader *)km_need_part(km_int8_role))->open(file, object, path);
        if (stored) {
            km_map_put(store->arena, &store->datasets, path, stored);
            km_list_add(store->arena, &store->tensors, stored);
        } else {
            km_map_put(store->arena, &store->groups, path, (void *)object);
            if (object->links.count)
                index_paths(store, file, object, km_format(store->arena, "%s/", path), depth + 1);
        }
        if (is_generator && !holds_layers) store->tensors.count = count; /* so none is spare */
    }
}

/* A list too long for one attribute is split over name0, name1 and so on. */
static bool read_names(km_store *store, const km_hdf5_object *group, const char *name,
                       km_list *names)
{
    if (km_hdf5_texts(group, name, names)) return true;
    int parts = 0;
    while (km_hdf5_texts(group, km_format(store->arena, "%s%d", name, parts), names)) parts++;
    return parts > 0;
}

_Noreturn static void fail_unlisted(const km_store *store, const char *name)
{
    km_file_damaged(store->file, km_format(store->arena, "it lists %q but lacks it", name));
}

static void index_layer(km_store *store, km_hdf5_object *weights, const char *layer_name)
{
    km_hdf5_object *group = km_hdf5_find(weights, layer_name);
    if (!group) fail_unlisted(store, layer_name);
    km_saved_layer *layer = KM_NEW(store->arena, km_saved_layer);
    layer->name = layer_name;
    km_list names = {0};
    read_names(store, group, "weight_names", &names);
    KM_EACH (char, name, names) {
        const km_hdf5_object *object = km_hdf5_find(group, name);
        km_stored *stored = object ? km_hdf5_dataset(object, name) : NULL;
        if (!stored) fail_unlisted(store, name);
        km_list_add(store->arena, &layer->tensors, stored);
    }
    km_list_add(store->arena, &store->layers, layer);
    km_map_put(store->arena, &store->layers_by_name, layer_name, layer);
}

km_store *km_store_from_hdf5(km_file *file, km_hdf5_object *root)
{
    km_store *store = km_store_new(file, KM_BY_ORDER);
    km_hdf5_object *weights = root;
    km_list names = {0};
    if (!read_names(store, root, "layer_names", &names)) {
        weights = km_hdf5_find(root, "model_weights");
        if (!weights || !read_names(store, weights, "layer_names", &names)) {
            store->layout = KM_BY_PATH;
            index_paths(store, file, root, "", 0);
            return store;
        }
    }
    store->is_theano = km_equal(km_hdf5_text(weights, "backend"), "theano");
    KM_EACH (char, name, names) index_layer(store, weights, name);
    return store;
}

static void open_shard(km_store *store, km_map *seen, km_list *shards, const cJSON *name)
{
    if (!cJSON_IsString(name)) km_file_damaged(store->file, "its weight_map is invalid");
    if (km_map_find(seen, name->valuestring)) return;
    km_map_put(store->arena, seen, name->valuestring, store);
    km_file *shard = km_file_needed(store->file, name->valuestring);
    if (shard) km_list_add(store->arena, shards, shard);
}

km_store *km_store_from_shards(km_file *file, const cJSON *map)
{
    km_store *store = km_store_new(file, KM_BY_PATH);
    km_map seen = {0};
    km_list shards = {0};
    for (const cJSON *entry = map->child; entry; entry = entry->next) {
        if (!cJSON_IsArray(entry)) open_shard(store, &seen, &shards, entry);
        for (const cJSON *name = entry->child; name; name = name->next)
            open_shard(store, &seen, &shards, name);
    }
    km_reader_settle(file->reader);
    KM_EACH (km_file, shard, shards) {
        const km_hdf5_object *root = km_hdf5_open(shard);
        if (!root) km_refuse_file(shard, "an HDF5 shard");
        index_paths(store, shard, root, "", 0);
    }
    return store;
}

static bool is_hdf5(km_source *source, km_cursor head)
{
    (void)head;
    source->root = km_hdf5_open(source->file);
    return source->root;
}

static void read_config(km_arena *arena, km_source *from, km_saved *saved, bool needs_weights)
{
    (void)needs_weights;
    const char *text = km_hdf5_text(from->root, "model_config");
    if (text) saved->architecture = km_json_inside_file(arena, from->file, text);
    saved->keras_version = km_hdf5_text(from->root, "keras_version");
}

static km_store *open_store(const km_source *from)
{
    return km_store_from_hdf5(from->file, from->root);
}

const km_feature km_hdf5_format = {km_formats_role,
                                   &(const km_file_format){
                                       .recognises = is_hdf5,
                                       .read_architecture = read_config,
                                       .open_store = open_store,
                                   },
                                   "HDF5"};
