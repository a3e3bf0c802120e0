/* Changing a model, and cutting others from it. */
#include "api/reply.h"

KM_EXPORT(km_model_session) km_session *km_model_session(km_model *model) { return model->session; }

KM_EXPORT(km_model_open_session) km_session *km_model_open_session(km_model *model)
{
    km_current_budget = &model->family->budget;
    return km_session_new(km_lower_feeds, model);
}

KM_EXPORT(km_model_close_session) void km_model_close_session(km_session *session)
{
    km_session_free(session);
}

KM_EXPORT(km_model_host) int km_model_host(km_model *model) { return model->family->host_id; }

KM_EXPORT(km_model_dispose) void km_model_dispose(km_model *model) { km_model_free(model); }

KM_EXPORT(km_model_read_weight)
void km_model_read_weight(km_model *model, km_weight *weight, void *destination)
{
    km_current_budget = &model->family->budget;
    km_weight_read(weight, destination);
}

KM_EXPORT(km_model_write_weight) void *km_model_write_weight(km_model *model, km_weight *weight)
{
    km_current_budget = &model->family->budget;
    return km_weight_write(weight);
}

KM_EXPORT(km_model_reset_states) void km_model_reset_states(km_model *model)
{
    km_list layers = {0};
    km_all_layers(km_reply_begin(model).arena, model->layer, &layers);
    KM_EACH (km_layer, layer, layers)
        KM_EACH (km_parameter, state, layer->states) km_weight_clear(&state->weight);
    km_undo();
}

static km_input_spec read_spec(const cJSON *json, const km_tensor *input)
{
    km_input_spec spec = {input->shape};
    const cJSON *sizes = km_json_get(json, "shape");
    const char *dtype = km_json_string(json, "dtype");
    if (spec.shape.rank) spec.shape.dims[0] = KM_UNKNOWN;
    km_shape tighter = sizes ? km_shape_from_json(sizes) : spec.shape;
    if (!km_shapes_agree(&tighter, &spec.shape))
        km_fail(KM_BAD_ARGUMENT, "the input %q takes the shape %S, so its spec cannot be %S",
                input->node->layer->name, &spec.shape, &tighter);
    for (int axis = 0; axis < tighter.rank; axis++)
        spec.shape.dims[axis] = km_max(spec.shape.dims[axis], tighter.dims[axis]);
    spec.needs_dtype = dtype != NULL;
    if (dtype) spec.dtype = km_dtype_named(dtype);
    return spec;
}

KM_EXPORT(km_model_set_input_spec) void km_model_set_input_spec(km_model *model, const char *specs)
{
    km_arena *scratch = km_reply_begin(model).arena;
    const km_list *inputs = &model->layer->graph->inputs;
    km_input_spec *read = KM_ARRAY(scratch, km_input_spec, inputs->count);
    const cJSON *json = km_request(scratch, specs)->child;
    for (int i = 0; i < inputs->count; i++, json = json ? json->next : NULL)
        read[i] = read_spec(json, inputs->items[i]);
    for (int i = 0; i < inputs->count; i++) model->specs[i] = read[i];
    km_session_forget(model->session);
    km_undo();
}

KM_EXPORT(km_model_cut) km_model *km_model_cut(km_model *source, const char *request)
{
    km_model *model = km_model_begin(source->family, source);
    km_graph *graph = source->layer->graph;
    const cJSON *json = km_request(model->arena, request), *inputs = km_json_get(json, "inputs");
    km_cut_request cut = {km_json_string(json, "name")};
    if (!cut.name) cut.name = source->layer->name;
    if (inputs) {
        cut.input_tree = km_request_tree(model->arena, inputs, &cut.inputs);
    } else {
        cut.inputs = graph->inputs;
        cut.input_tree = graph->input_tree;
    }
    cut.output_tree = km_request_tree(model->arena, km_json_get(json, "outputs"), &cut.outputs);
    bool is_builder =
        !source->session; /* whose models start at inputs, where a sub-model need not */
    KM_EACH (km_tensor, input, cut.inputs)
        if (is_builder) km_check_is_input(input, cut.name);
    km_layer *layer = km_cut(model->arena, graph, &cut);
    if (is_builder) km_check_batch_sizes(layer->graph);
    km_model_finish(model, layer);
    km_keep();
    return model;
}

KM_EXPORT(km_model_add_loss)
void km_model_add_loss(km_model *model, km_tensor *tensor, const char *metric_name)
{
    km_current_budget = &model->family->budget;
    km_add_loss(model->layer->graph, tensor, metric_name);
    km_session_forget(model->session);
}
