/* Changing a model, and cutting others from it. */
#include "api/graph/api.h"

KM_EXPORT(km_model_session) km_session *km_model_session(km_model *model) { return model->session; }

KM_EXPORT(km_model_open_session) km_session *km_model_open_session(km_model *model)
{
    return km_session_new(model);
}

KM_EXPORT(km_model_close_session) void km_model_close_session(km_session *session)
{
    km_session_free(session);
}

KM_EXPORT(km_model_host) int km_model_host(km_model *model) { return model->host_id; }

KM_EXPORT(km_model_dispose) void km_model_dispose(km_model *model) { km_model_free(model); }

KM_EXPORT(km_model_read_weight)
void km_model_read_weight(km_model *model, km_weight *weight, void *destination)
{
    km_current_budget = model->budget;
    km_weight_read(weight, destination);
}

KM_EXPORT(km_model_write_weight) void *km_model_write_weight(km_model *model, km_weight *weight)
{
    km_current_budget = model->budget;
    if (weight->is_state) return km_weight_storage(weight); /* which plans read afresh each time */
    km_keras(model); /* a graph's plans fold its weights in */
    return km_weight_write(weight);
}

KM_EXPORT(km_model_reset_states) void km_model_reset_states(km_model *model)
{
    km_list states = {0};
    km_layer_states(km_reply_begin(model).arena, km_keras(model)->layer, &states);
    KM_EACH (km_parameter, state, states) km_weight_clear(&state->weight);
    km_undo();
}

static km_input_spec read_spec(const cJSON *json, km_input_spec spec)
{
    const cJSON *sizes = km_json_get(json, "shape");
    const char *dtype = km_json_string(json, "dtype");
    km_shape *allowed = &spec.allowed;
    *allowed = spec.declared;
    if (allowed->rank) allowed->dims[0] = KM_UNKNOWN;
    km_shape tighter = sizes ? km_shape_from_json(sizes) : *allowed;
    if (!km_shapes_agree(&tighter, allowed))
        km_fail(KM_BAD_ARGUMENT, "the input %q takes the shape %S, so its spec cannot be %S",
                spec.name, allowed, &tighter);
    for (int axis = 0; axis < tighter.rank; axis++)
        allowed->dims[axis] = km_max(allowed->dims[axis], tighter.dims[axis]);
    spec.needed_dtype = dtype ? km_dtype_named(dtype) : spec.dtype;
    spec.needs_dtype = dtype != NULL;
    return spec;
}

KM_EXPORT(km_model_set_input_spec) void km_model_set_input_spec(km_model *model, const char *specs)
{
    km_arena *scratch = km_reply_begin(model).arena;
    km_input_spec *read = KM_ARRAY(scratch, km_input_spec, model->input_count);
    const cJSON *json = km_request(scratch, specs)->child;
    for (int i = 0; i < model->input_count; i++, json = json ? json->next : NULL)
        read[i] = read_spec(json, model->inputs[i]);
    for (int i = 0; i < model->input_count; i++) model->inputs[i] = read[i];
    km_session_forget(model->session);
    km_undo();
}

KM_EXPORT(km_model_cut) km_model *km_model_cut(km_model *source, const char *request)
{
    if (source->api) return source->api->cut(source, request);
    km_keras_model *parent = km_keras(source);
    km_keras_model *model = km_model_begin(parent->family, parent);
    km_graph *graph = parent->layer->graph;
    const cJSON *json = km_request(model->arena, request), *inputs = km_json_get(json, "inputs");
    km_cut_request cut = {.name = km_json_string(json, "name")};
    if (!cut.name) cut.name = parent->layer->name;
    if (inputs) {
        cut.input_tree = km_request_tree(model->arena, inputs, &cut.inputs);
    } else {
        cut.inputs = graph->inputs;
        cut.input_tree = graph->input_tree;
    }
    cut.output_tree = km_request_tree(model->arena, km_json_get(json, "outputs"), &cut.outputs);
    /* A built model starts at inputs. A sub-model may start anywhere. */
    KM_EACH (km_tensor, input, cut.inputs)
        if (parent->building) km_check_is_input(input, cut.name);
    km_layer *layer = km_cut(model->arena, graph, &cut);
    if (parent->building) km_check_batch_sizes(layer->graph);
    km_model_finish(model, layer);
    km_keep();
    return &model->base;
}

KM_EXPORT(km_model_add_loss)
void km_model_add_loss(km_model *model, km_tensor *tensor, const char *metric_name)
{
    km_add_loss(km_keras(model)->layer->graph, tensor, metric_name);
    km_session_forget(model->session);
}

const km_feature km_model_api = {0};
