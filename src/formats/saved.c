/* From whatever file was given to an architecture and its weights. */
#include "base/json.h"
#include "formats/json-model.h"

#include <string.h>

enum { MAX_ARCHIVE_DEPTH = 3 };

km_source km_enter(km_arena *arena, km_file *file, bool for_weights)
{
    km_source found = km_sniff(file);
    for (int depth = 0; found.format && found.format->open_folder; depth++) {
        if (depth == MAX_ARCHIVE_DEPTH)
            km_fail(KM_LIMIT, "%q nests archives past the limit of %d.", file->name, depth);
        km_folder *folder = found.format->open_folder(found.file);
        km_file *chosen = km_folder_choose(folder, for_weights);
        if (!chosen)
            km_fail(KM_BAD_FILE,
                    "%q holds no Keras %s. Expected config.json with model.weights.h5, a .keras or "
                    ".h5 file, model.json, or a SavedModel.",
                    file->name, for_weights ? "weights" : "model");
        found = km_sniff(chosen);
        found.folder = folder;
    }
    if (found.format && found.format->parse) found.format->parse(arena, &found);
    return found;
}

static void read_architecture(km_arena *arena, km_source *from, km_saved *saved, unsigned needs)
{
    if (!from->format) km_refuse_file(from->file, "a Keras model");
    if (from->format->read_architecture)
        from->format->read_architecture(arena, from, saved, needs & KM_NEEDS_WEIGHTS);
    if (!saved->architecture && needs & KM_NEEDS_ARCHITECTURE)
        km_fail(KM_BAD_FILE,
                "%q holds weights but no architecture. Load the model's JSON, with this file as "
                "the `weights` option, or give the `python` and `architecture` options.",
                from->file->name);
}

/* The weights that a file holds or lists itself, or NULL. */
static km_store *open_store(const km_source *from)
{
    return from->format ? from->format->open_store(from) : NULL;
}

/* The file of weights that was saved or handed over together with an architecture, or NULL. */
static km_file *find_companion(const km_source *model)
{
    static const char *const NAMES[] = {"model.weights.h5", "model.weights.json",
                                        "model.weights.npz"};
    for (int i = 0; i < KM_LENGTH(NAMES) && km_is_keras_config(model); i++) {
        km_file *file = km_file_beside(model->file, NAMES[i]);
        km_reader_settle(model->file->reader);
        if (file && km_ends_with(NAMES[i], ".npz"))
            km_fail(KM_UNSUPPORTED, "%q holds Python pickles. Save with weights_format=\"h5\".",
                    file->name);
        if (file) return file;
    }
    km_file *file = model->folder ? km_folder_choose(model->folder, true) : NULL;
    return file && !km_equal(file->name, model->file->name) ? file : NULL;
}

km_store *km_open_weights(const km_source *model, km_file *weights)
{
    const cJSON *manifest = km_manifest_of(model);
    if (manifest && km_ends_with(weights->name, "/"))
        return km_store_from_manifest(weights, manifest, NULL);
    km_source from = km_sniff(weights);
    /* Raw floats can start with any byte, so what looks like JSON may be the manifest's data. */
    bool is_raw = !from.format || (km_is_json(&from) && !km_ends_with(weights->name, ".json"));
    if (manifest && is_raw) return km_store_from_manifest(model->file, manifest, weights);
    if (!from.root) from = km_enter(weights->reader->arena, weights, true);
    km_store *store = open_store(&from);
    if (!store) km_refuse_file(from.file, "a file of Keras weights");
    store->has_assets = km_starts_with(km_base_name(from.file->name), "model.weights.");
    return store;
}

km_saved km_saved_open(km_arena *arena, km_file *model, km_file *weights, unsigned needs)
{
    km_saved saved = {0};
    km_source from = km_enter(arena, model, !(needs & KM_NEEDS_ARCHITECTURE));
    read_architecture(arena, &from, &saved, weights ? needs & ~KM_NEEDS_WEIGHTS : needs);
    if (saved.keras_version) saved.keras_version = km_arena_string(arena, saved.keras_version);
    if (!(needs & KM_NEEDS_WEIGHTS)) return saved;
    if (!weights) saved.store = open_store(&from);
    if (saved.store) {
        saved.store->shares_names = needs & KM_NEEDS_ARCHITECTURE;
    } else {
        if (!weights) weights = find_companion(&from);
        /* With no file at all, a model that has no weights still loads. */
        if (weights) saved.store = km_open_weights(&from, weights);
    }
    km_reader_settle(model->reader);
    return saved;
}
