/* Indexing a TensorFlow.js weights manifest: groups of weights, laid end to end across shards. */
#include "base/json.h"
#include "formats/format.h"
#include "formats/store.h"

km_role km_path_indexer_role = "manifests converted from .keras";
km_role km_weight_types_role = "strings";

static const cJSON *first_in(const km_store *store, const cJSON *object, const char *key)
{
    const cJSON *list = km_json_get(object, key);
    if (!cJSON_IsArray(list))
        km_file_damaged(store->file, km_format(store->arena, "its manifest lacks %q", key));
    return list->child;
}

static void read_type(km_stored *stored, const cJSON *spec)
{
    static const struct {
        const char *name;
        uint8_t kind, width;
    } TYPES[] = {
        {"float32", KM_STORED_FLOAT, 4},  {"float16", KM_STORED_FLOAT, 2},
        {"int32", KM_STORED_SIGNED, 4},   {"bool", KM_STORED_UNSIGNED, 1},
        {"uint8", KM_STORED_UNSIGNED, 1}, {"uint16", KM_STORED_UNSIGNED, 2},
    };
    const cJSON *quantization = km_json_get(spec, "quantization");
    const char *dtype = km_json_string(quantization ? quantization : spec, "dtype");
    int index = KM_LENGTH(TYPES) - 1;
    while (index >= 0 && !km_equal(TYPES[index].name, dtype)) index--;
    const km_weight_types *more = km_find_part(km_weight_types_role);
    if (more && more->read_type(stored, dtype)) return;
    if (index < 0)
        km_fail(KM_UNSUPPORTED, "Weight %q has the dtype %q, which cannot be read.", stored->name,
                dtype ? dtype : "");
    stored->width = TYPES[index].width;
    stored->kind = TYPES[index].kind;
    if (!quantization || stored->kind == KM_STORED_FLOAT) return;
    const cJSON *scale = km_json_get(quantization, "scale");
    const cJSON *minimum = km_json_get(quantization, "min");
    if (!cJSON_IsNumber(scale) || !cJSON_IsNumber(minimum))
        km_fail(KM_BAD_FILE, "Weight %q is quantised, but has no scale or min.", stored->name);
    stored->kind = KM_STORED_QUANTISED;
    stored->scale = scale->valuedouble;
    stored->minimum = minimum->valuedouble;
}

static km_stored *read_spec(km_store *store, const cJSON *spec)
{
    km_stored *stored = KM_NEW(store->arena, km_stored);
    stored->name = km_json_string(spec, "name");
    if (!stored->name) km_file_damaged(store->file, "a weight in its manifest has no name");
    for (const cJSON *size = first_in(store, spec, "shape"); size; size = size->next)
        km_shape_append(&stored->shape, km_size(km_json_integer(size)));
    read_type(stored, spec);
    if (!km_equal(km_json_string(spec, "group"), "optimizer"))
        km_list_add(store->arena, &store->tensors, stored);
    return stored;
}

/* A group's shards, and the weights that they hold. */
typedef struct {
    km_shard *shards, **end;
    km_list tensors;
    uint64_t bytes;
} weight_group;

static void add_shard(km_store *store, weight_group *group, km_file *file)
{
    km_shard *shard = KM_NEW(store->arena, km_shard);
    shard->file = file;
    *(group->end ? group->end : &group->shards) = shard;
    group->end = &shard->next;
}

/*
 * Shards but the last are cut to one size. So the culprit is one that is a different file
 * altogether, else the first that is smaller than the largest (larger than the smallest, when there
 * are too many bytes), else the last.
 */
_Noreturn static void fail_size(const weight_group *group, uint64_t found)
{
    bool is_short = found < group->bytes;
    const km_shard *shard = group->shards;
    uint64_t usual = shard->file->size;
    for (const km_shard *other = shard; other; other = other->next) {
        uint64_t size = other->file->size;
        if (km_name_stand_in(other->file)) km_refuse_file(other->file, "a shard of weights");
        if (is_short ? size > usual : size < usual && other->next) usual = size;
    }
    while (shard->next && shard->file->size == usual) shard = shard->next;
    const km_file *file = shard->file;
    km_fail(KM_BAD_WEIGHTS,
            "Shard %q has %l bytes. Its group has %l in all, but the manifest needs %l: a shard is "
            "truncated, or belongs to another model.",
            file->name, (int64_t)file->size, (int64_t)found, (int64_t)group->bytes);
}

static void place_weights(const km_store *store, weight_group *group)
{
    const km_shard *shard = group->shards;
    if (!shard) km_file_damaged(store->file, "a group in its manifest has no shards");
    uint64_t found = 0;
    for (const km_shard *other = shard; other; other = other->next) found += other->file->size;
    uint64_t offset = 0;
    KM_EACH (km_stored, stored, group->tensors) {
        for (; shard->next && offset >= shard->file->size; shard = shard->next)
            offset -= shard->file->size;
        stored->file = shard->file;
        stored->offset = offset;
        stored->continued = shard->next;
        offset += km_stored_bytes(stored);
        if (stored->width || found < group->bytes) continue;
        uint64_t size =
            ((const km_weight_types *)km_find_part(km_weight_types_role))->measure(stored);
        offset += size;
        group->bytes += size;
    }
    if (found != group->bytes) fail_size(group, found);
}

km_store *km_store_from_manifest(km_file *file, const cJSON *manifest, km_file *joined)
{
    km_store *store = km_store_new(file, KM_BY_NAME);
    km_list groups = {0};
    km_map seen = {0};
    weight_group *group = NULL;
    for (const cJSON *entry = manifest->child; entry; entry = entry->next) {
        if (!group || !joined) {
            group = KM_NEW(store->arena, weight_group);
            km_list_add(store->arena, &groups, group);
            if (joined) add_shard(store, group, joined);
        }
        for (const cJSON *spec = first_in(store, entry, "weights"); spec; spec = spec->next) {
            km_stored *stored = read_spec(store, spec);
            km_list_add(store->arena, &group->tensors, stored);
            group->bytes += km_stored_bytes(stored);
        }
        if (group->bytes > KM_MAX_FILE_BYTES)
            km_fail(KM_LIMIT, "%q lists more weights than the limit of 16 GiB.", file->name);
        if (joined) continue;
        for (const cJSON *path = first_in(store, entry, "paths"); path; path = path->next) {
            if (!cJSON_IsString(path) || km_map_find(&seen, path->valuestring))
                km_file_damaged(file, "a path in its manifest is invalid or repeated");
            km_map_put(store->arena, &seen, path->valuestring, store);
            add_shard(store, group, km_file_needed(file, path->valuestring));
        }
    }
    km_reader_settle(file->reader);
    KM_EACH (weight_group, each, groups)
        if (each->tensors.count) place_weights(store, each);
    /* From a .keras archive, the converter takes each weight's path as its name. */
    const km_stored *first = store->tensors.count ? store->tensors.items[0] : NULL;
    if (first && km_ends_with(first->name, "vars/0")) {
        const km_path_indexer *indexer = km_need_part(km_path_indexer_role);
        indexer->index(store);
    }
    return store;
}
