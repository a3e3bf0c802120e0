/* Loading a TensorFlow graph from the host's files. */
#include "api/graph/parts.h"
#include "formats/format.h"
#include "keras/graph/extensions.h"

typedef struct {
    const km_load_request *request;
    km_reader reader;
    km_model *model;
    bool has_listed_faults;
} load_attempt;

static void list_fault(void *context, const char *message)
{
    load_attempt *load = context;
    const km_checker *checker = km_need_part(km_checker_role);
    if (!checker->is_listing(load->request->host_id)) return;
    checker->report(load->request->host_id, KM_UNSUPPORTED, message);
    load->has_listed_faults = true;
}

static void attempt_load(void *context)
{
    load_attempt *load = context;
    const km_load_request *request = load->request;
    if (request->weights == KM_WEIGHTS_SET_LATER)
        km_fail(KM_BAD_ARGUMENT, "a list of weights has no meaning for a TensorFlow graph.");
    if (request->open)
        km_fail(KM_BAD_ARGUMENT, "Python source has no meaning for a TensorFlow graph.");
    km_tf_graph *graph = km_tf_graph_new((uint64_t)request->max_memory);
    load->reader.arena = km_arena_deferred();
    km_file *model = km_file_open(&load->reader, request->model);
    km_file *weights = km_file_open(&load->reader, request->weights);
    km_graph_file *file = km_graph_open(model, weights, request->signature);
    km_reader_settle(&load->reader);
    load->model = km_graph_model_load(graph, file, &(km_tf_listener){list_fault, load});
    load->model->api = &km_tf_api;
    load->model->host_id = request->host_id;
    km_undo();
    km_undo();
}

static km_model *load(const km_load_request *request, bool has_layers)
{
    km_current_budget = NULL;
    km_arena *scratch = km_arena_deferred();
    km_status layers_status = km_error_status();
    const char *layers_message = km_arena_string(scratch, km_error_message());
    load_attempt load = {.request = request};
    if (km_try(attempt_load, &load) != KM_OK && !load.reader.gave_up) {
        if (load.has_listed_faults) km_fail(KM_HOST_FAILED, "the graph holds ops that cannot run");
        if (!has_layers) km_fail_again();
        km_fail(layers_status, "%s\nNor can its traced graph run in place of its layers. %s",
                layers_message, km_arena_string(scratch, km_error_message()));
    }
    km_undo();
    return load.model;
}

KM_EXPORT(km_load_signature)
km_model *km_load_signature(int model, int weights, double max_memory, int host_id,
                            const char *signature)
{
    return load(&(km_load_request){.model = model,
                                   .weights = weights,
                                   .max_memory = max_memory,
                                   .host_id = host_id,
                                   .signature = signature},
                false);
}

KM_EXPORT(km_model_is_graph) bool km_model_is_graph(km_model *model) { return model->api != NULL; }

const km_graph_api km_tf_api = {
    .load = load,
    .describe = km_tf_describe,
    .list_weights = km_tf_list_weights,
    .output_shapes = km_tf_output_shapes,
    .cut = km_tf_cut,
    .nodes = km_tf_nodes,
    .node_kernels = km_tf_node_kernels,
    .node_scopes = km_tf_node_scopes,
    .truth = km_tf_truth,
    .profile_rest = km_tf_profile_rest,
    .peers = km_tf_peers,
    .is_differentiable = km_tf_is_differentiable,
    .is_input = km_tf_is_input,
    .reply_nodes = km_tf_reply_nodes,
    .reply_tensors = km_tf_reply_tensors,
};

const km_feature km_graphs_api = {km_graphs_role, &km_tf_api};
