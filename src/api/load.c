/* Loading a saved model from the host's files. */
#include "formats/file.h"
#include "keras/weights/bind.h"

typedef struct {
    int model_handle, weights_handle;
    uint64_t max_memory;
    int host_id;
    km_reader reader;
    km_model *model;
} load_attempt;

static void attempt_load(void *context)
{
    load_attempt *load = context;
    km_family *family = km_family_new(load->max_memory, load->host_id);
    km_defer(km_family_release, family);
    load->reader.arena = km_arena_deferred();

    bool needs_weights = load->weights_handle != KM_WEIGHTS_SET_LATER;
    km_file *file = km_file_open(&load->reader, load->model_handle);
    km_file *weights = needs_weights ? km_file_open(&load->reader, load->weights_handle) : NULL;
    km_saved saved = km_saved_open(family->arena, file, weights, needs_weights);

    family->store = saved.store;
    load->model = km_model_from_config(family, saved.architecture, saved.keras_version);
    km_defer(km_model_free, load->model);
    if (needs_weights) km_bind_weights(saved.store, km_keras(load->model)->layer);
    family->store = NULL;

    km_keep();
    km_undo();
    km_undo();
}

KM_EXPORT(km_load) km_model *km_load(int model, int weights, double max_memory, int host_id)
{
    load_attempt load = {
        .model_handle = model,
        .weights_handle = weights,
        .max_memory = (uint64_t)max_memory,
        .host_id = host_id,
    };
    if (km_try(attempt_load, &load) == KM_OK) return load.model;
    if (!load.reader.gave_up) km_fail_again();
    return NULL;
}

KM_EXPORT(km_model_set_exact) void km_model_set_exact(km_model *model) { model->is_exact = true; }

const km_feature km_loading_api = {0};
