/* From whatever file was given to an architecture and its weights. */
#include "formats/checkpoint.h"
#include "formats/folder.h"
#include "formats/json-file.h"
#include "formats/sniff.h"

#include <string.h>

#ifndef KM_FULL
#define km_store_from_checkpoint(index) (km_needs_full(), NULL)
#define km_saved_model_config(arena, file) (km_needs_full(), NULL)
#define km_store_from_saved_model(file) (km_needs_full(), NULL)
#endif

enum { MAX_ARCHIVE_DEPTH = 3 };

/* A file, once the folders and archives around it are entered. */
typedef struct {
    km_file *file;
    km_file_format format;
    km_hdf5_object *root;
    cJSON *json;
    km_folder *folder; /* the innermost that was entered */
} source;

static source enter(km_arena *arena, km_file *file, bool for_weights)
{
    source found = {.file = file};
    for (int depth = 0;; depth++) {
        found.format = km_sniff(found.file, &found.root);
        if (found.format != KM_FORMAT_FOLDER && found.format != KM_FORMAT_ZIP) break;
        if (depth == MAX_ARCHIVE_DEPTH)
            km_fail(KM_LIMIT, "%q nests archives past the limit of %d.", file->name, depth);
        found.folder = km_folder_open(found.file, found.format == KM_FORMAT_ZIP);
        found.file = km_folder_choose(found.folder, for_weights);
        if (!found.file)
            km_fail(KM_BAD_FILE,
                    "%q holds no Keras %s. Expected config.json with model.weights.h5, a .keras or "
                    ".h5 file, model.json, or a SavedModel.",
                    file->name, for_weights ? "weights" : "model");
    }
    if (found.format == KM_FORMAT_JSON) found.json = km_json_from_file(arena, found.file);
    return found;
}

static bool is_keras_config(const source *from)
{
    return km_equal(km_base_name(from->file->name), "config.json");
}

_Noreturn static void fail_weights_only(const km_file *file)
{
    km_fail(KM_BAD_FILE,
            "%q holds weights but no architecture. Load the model's JSON, with this file as the "
            "`weights` option.",
            file->name);
}

static void read_hdf5_config(km_arena *arena, const source *from, km_saved *saved)
{
    const char *text = km_hdf5_text(from->root, "model_config");
    if (!text) fail_weights_only(from->file);
    saved->architecture = km_json_inside_file(arena, from->file, text);
    saved->keras_version = km_hdf5_text(from->root, "keras_version");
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

static void read_json_config(const source *from, km_saved *saved, bool needs_weights)
{
    cJSON *json = from->json;
    cJSON *topology = km_json_get(json, "modelTopology");
    if (km_equal(km_json_string(json, "format"), "graph-model") || km_json_get(topology, "node"))
        km_fail(KM_UNSUPPORTED,
                "%q is a TensorFlow.js graph model, which has no Keras layers. Load the Keras "
                "original, or a layers model.",
                from->file->name);
    if (topology) json = topology;
    const char *version = km_json_string(json, "keras_version");
    cJSON *inner = km_json_get(json, "model_config");
    if (inner) json = inner;
    if (!km_json_string(json, "class_name")) {
        if (km_json_get(json, "weight_map") || km_json_get(json, "weightsManifest"))
            fail_weights_only(from->file);
        km_fail(KM_BAD_FILE, "%q is JSON, but not a Keras model: it has no class_name.",
                from->file->name);
    }
    if (!version && is_keras_config(from)) version = read_metadata(from->file, needs_weights);
    saved->architecture = json;
    /* TensorFlow.js writes its own version here, and Keras 2's configs. */
    saved->keras_version = version && km_starts_with(version, "tfjs") ? NULL : version;
}

static void read_architecture(km_arena *arena, source *from, km_saved *saved, bool needs_weights)
{
    if (from->format == KM_FORMAT_SAVED_MODEL)
        from->json = km_saved_model_config(arena, from->file);
    if (from->json)
        read_json_config(from, saved, needs_weights);
    else if (from->format == KM_FORMAT_HDF5)
        read_hdf5_config(arena, from, saved);
    else if (from->format == KM_FORMAT_CHECKPOINT)
        fail_weights_only(from->file);
    else
        km_refuse_file(from->file, "a Keras model");
}

static const cJSON *manifest_of(const source *from)
{
    const cJSON *json = from->json;
    const cJSON *manifest = cJSON_IsArray(json) ? json : km_json_get(json, "weightsManifest");
    return cJSON_IsArray(manifest) ? manifest : NULL;
}

/* The weights that a file holds or lists itself, or NULL. */
static km_store *open_store(const source *from)
{
    km_file *file = from->file;
    if (from->format == KM_FORMAT_HDF5) return km_store_from_hdf5(file, from->root);
    if (from->format == KM_FORMAT_CHECKPOINT) return km_store_from_checkpoint(file);
    if (from->format == KM_FORMAT_SAVED_MODEL) return km_store_from_saved_model(file);
    const cJSON *manifest = manifest_of(from);
    if (manifest) return km_store_from_manifest(file, manifest, NULL);
    const cJSON *map = km_json_get(from->json, "weight_map");
    return map ? km_store_from_shards(file, map) : NULL;
}

/* The file of weights that was saved or handed over together with an architecture, or NULL. */
static km_file *find_companion(const source *model)
{
    static const char *const NAMES[] = {"model.weights.h5", "model.weights.json",
                                        "model.weights.npz"};
    for (int i = 0; i < KM_LENGTH(NAMES) && is_keras_config(model); i++) {
        km_file *file = km_file_beside(model->file, NAMES[i]);
        km_reader_settle(model->file->reader);
        if (file && i == 2)
            km_fail(KM_UNSUPPORTED, "%q holds Python pickles. Save with weights_format=\"h5\".",
                    file->name);
        if (file) return file;
    }
    km_file *file = model->folder ? km_folder_choose(model->folder, true) : NULL;
    return file && !km_equal(file->name, model->file->name) ? file : NULL;
}

static km_store *open_weights(const source *model, km_file *weights)
{
    const cJSON *manifest = manifest_of(model);
    if (manifest && km_ends_with(weights->name, "/"))
        return km_store_from_manifest(weights, manifest, NULL);
    source from = {.file = weights};
    from.format = km_sniff(weights, &from.root);
    /* Raw floats can start with any byte, so what looks like JSON may be the manifest's data. */
    bool is_raw = from.format == KM_FORMAT_UNKNOWN ||
                  (from.format == KM_FORMAT_JSON && !km_ends_with(weights->name, ".json"));
    if (manifest && is_raw) return km_store_from_manifest(model->file, manifest, weights);
    if (!from.root) from = enter(weights->reader->arena, weights, true);
    km_store *store = open_store(&from);
    if (!store) km_refuse_file(from.file, "a file of Keras weights");
    store->has_assets = km_starts_with(km_base_name(from.file->name), "model.weights.");
    return store;
}

km_saved km_saved_open(km_arena *arena, km_file *model, km_file *weights, bool needs_weights)
{
    km_saved saved = {0};
    source from = enter(arena, model, false);
    read_architecture(arena, &from, &saved, needs_weights && !weights);
    if (saved.keras_version) saved.keras_version = km_arena_string(arena, saved.keras_version);
    if (!needs_weights) return saved;
    if (!weights) saved.store = open_store(&from);
    if (saved.store) {
        saved.store->shares_names = true;
    } else {
        if (!weights) weights = find_companion(&from);
        /* With no file at all, a model that has no weights still loads. */
        if (weights) saved.store = open_weights(&from, weights);
    }
    km_reader_settle(model->reader);
    return saved;
}
