/* Loading a saved model from the host's files. */
#include "api/load.h"

#include "api/graph/api.h"
#include "formats/format.h"
#include "keras/graph/extensions.h"
#include "keras/weights/bind.h"

typedef struct {
    km_load_request *request;
    km_reader reader;
    km_model *model;
} load_attempt;

static void attempt_load(void *context)
{
    load_attempt *load = context;
    km_load_request *request = load->request;
    km_family *family = km_family_new((uint64_t)request->max_memory, request->host_id);
    km_defer(km_family_release, family);
    load->reader.arena = km_arena_deferred();

    bool needs_weights = request->weights != KM_WEIGHTS_SET_LATER;
    km_file *file = km_file_open(&load->reader, request->model);
    km_file *weights = needs_weights ? km_file_open(&load->reader, request->weights) : NULL;
    unsigned needs = KM_NEEDS_ARCHITECTURE | (needs_weights ? KM_NEEDS_WEIGHTS : 0);
    km_saved saved = request->open ? request->open(request, family, file, weights, needs)
                                   : km_saved_open(family->arena, file, weights, needs);

    family->store = saved.store;
    load->model = km_model_from_config(family, saved.architecture, saved.keras_version);
    km_defer(km_model_free, load->model);
    if (needs_weights) km_bind_weights(saved.store, km_keras(load->model)->layer);
    family->store = NULL;

    km_keep();
    km_undo();
    km_undo();
}

/* Whether the last failure says that a layer cannot run, and the caller gave nothing for it. */
static bool has_refused_layers(const km_load_request *request)
{
    const km_checker *checker = km_need_part(km_checker_role);
    km_status status = km_error_status();
    return !request->open && request->weights == KM_WEIGHTS_WITH_MODEL &&
           (status == KM_UNSUPPORTED ||
            (status == KM_HOST_FAILED && checker->is_listing(request->host_id)));
}

km_model *km_load_requested(km_load_request *request)
{
    load_attempt load = {.request = request};
    km_status status = km_try(attempt_load, &load);
    km_offer_full_module(false); /* a loaded model cannot change modules */
    if (status == KM_OK) return load.model;
    if (load.reader.gave_up) return NULL;
    bool has_layers = load.reader.graph == KM_GRAPH_BESIDE_LAYERS;
    if (!load.reader.graph || (has_layers && !has_refused_layers(request))) km_fail_again();
    return ((const km_graph_api *)km_need_part(km_graphs_role))->load(request, has_layers);
}

KM_EXPORT(km_load) km_model *km_load(int model, int weights, double max_memory, int host_id)
{
    return km_load_requested(&(km_load_request){
        .model = model, .weights = weights, .max_memory = max_memory, .host_id = host_id});
}

KM_EXPORT(km_model_set_exact) void km_model_set_exact(km_model *model) { model->is_exact = true; }

const km_feature km_loading_api = {0};
