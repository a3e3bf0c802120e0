/* Loading a model together with its Python source. */
#include "keras/source/source.h"
#include "api/load.h"
#include "formats/store.h"

typedef struct {
    km_load_request request; /* first, for open_with_source() */
    const char *source;
    const char
        *guess; /* the version to take where the file could be Keras 2's or early Keras 3's */
    bool has_guessed;
    km_model *model;
} source_load;

/* A file of weights alone may not say which Keras wrote it. Only from 3.6 are its layers named. */
static const char *version_of(source_load *load, const km_store *store)
{
    if (!store) return "3.x";
    if (store->layout != KM_BY_PATH ||
        km_map_find(&store->groups, "_layer_checkpoint_dependencies"))
        return "2.x";
    const km_hdf5_object *variables = km_map_find(&store->groups, "vars");
    load->has_guessed = variables && !km_hdf5_text(variables, "name");
    return load->has_guessed ? load->guess : "3.x";
}

static km_saved open_with_source(km_load_request *request, km_family *family, km_file *model,
                                 km_file *weights, unsigned needs)
{
    source_load *load = (source_load *)request;
    if (km_source_attach(family, load->source)) needs &= ~KM_NEEDS_ARCHITECTURE;
    km_saved saved = km_saved_open(family->arena, model, weights, needs);
    if (!saved.architecture) saved.architecture = km_json_new(family->arena, cJSON_Object);
    bool tells_version = saved.keras_version || km_is_model_entry(saved.architecture) ||
                         km_json_get(saved.architecture, "keras_version") ||
                         km_json_get(saved.architecture, "module");
    if (!tells_version) saved.keras_version = version_of(load, saved.store);
    /* Keras 2 puts its version in any JSON that it writes. */
    if (!saved.keras_version && km_json_get(saved.architecture, "module") &&
        !km_json_get(saved.architecture, "keras_version"))
        saved.keras_version = "3.x";
    return saved;
}

static void try_loading(void *context)
{
    source_load *load = context;
    load->model = km_load_requested(&load->request);
}

KM_EXPORT(km_load_with_source)
km_model *km_load_with_source(int model, int weights, double max_memory, int host_id,
                              const char *source)
{
    source_load load = {
        .request = {.model = model,
                    .weights = weights,
                    .max_memory = max_memory,
                    .host_id = host_id,
                    .open = open_with_source},
        .source = source,
        .guess = "3.5",
    };
    km_status status = km_try(try_loading, &load);
    if (status == KM_BAD_WEIGHTS && load.has_guessed) {
        load.guess = "2.x"; /* which saves attributes in another order */
        status = km_try(try_loading, &load);
    }
    if (status) km_fail_again();
    return load.model;
}

const km_feature km_source_api = {0};
