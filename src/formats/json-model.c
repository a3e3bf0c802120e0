#include "formats/json-model.h"

#include "formats/json-file.h"

bool km_is_keras_config(const km_source *from)
{
    return km_equal(km_base_name(from->file->name), "config.json");
}

/* The version of a .keras archive. Its weights are asked for now, to arrive at the same time. */
static const char *read_metadata(const km_file *config, bool needs_weights)
{
    const km_file *metadata = km_file_beside(config, "metadata.json");
    if (needs_weights && config->archive) km_file_beside(config, "model.weights.h5");
    km_reader_settle(config->reader);
    if (!metadata) return NULL;
    return km_json_string(km_json_from_file(config->reader->arena, metadata), "keras_version");
}

void km_read_json_config(km_arena *arena, km_source *from, km_saved *saved, bool needs_weights)
{
    (void)arena;
    cJSON *json = from->json;
    cJSON *topology = km_json_get(json, "modelTopology");
    if (km_json_get(topology, "node")) km_leave_to_graphs(from->file);
    if (topology) json = topology;
    const char *version = km_json_string(json, "keras_version");
    cJSON *inner = km_json_get(json, "model_config");
    if (inner) json = inner;
    if (!km_json_string(json, "class_name")) {
        if (km_json_get(json, "weight_map") || km_json_get(json, "weightsManifest")) return;
        km_fail(KM_BAD_FILE, "%q is JSON, but not a Keras model: it has no class_name.",
                from->file->name);
    }
    if (!version && km_is_keras_config(from)) version = read_metadata(from->file, needs_weights);
    saved->architecture = json;
    /* TensorFlow.js writes its own version here. Its layers are those of Keras 2.2. */
    saved->keras_version = version && km_starts_with(version, "tfjs") ? "2.2.0" : version;
}

const cJSON *km_manifest_of(const km_source *from)
{
    const cJSON *json = from->json;
    const cJSON *manifest = cJSON_IsArray(json) ? json : km_json_get(json, "weightsManifest");
    return cJSON_IsArray(manifest) ? manifest : NULL;
}

static km_store *open_listed_weights(const km_source *from)
{
    const cJSON *manifest = km_manifest_of(from);
    if (manifest) return km_store_from_manifest(from->file, manifest, NULL);
    const cJSON *map = km_json_get(from->json, "weight_map");
    return map ? km_store_from_shards(from->file, map) : NULL;
}

static bool is_json(km_source *source, km_cursor head)
{
    (void)source;
    int first = km_first_character(head);
    return first == '{' || first == '[' || first == '"';
}

bool km_is_json(const km_source *from) { return from->format->recognises == is_json; }

static void parse(km_arena *arena, km_source *source)
{
    source->json = km_json_from_file(arena, source->file);
}

const km_feature km_json_format = {km_formats_role,
                                   &(const km_file_format){
                                       .recognises = is_json,
                                       .parse = parse,
                                       .read_architecture = km_read_json_config,
                                       .open_store = open_listed_weights,
                                   },
                                   "JSON"};
