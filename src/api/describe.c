/* What a model says about itself. */
#include "api/graph/api.h"

static int64_t count_elements(const km_list *parameters)
{
    int64_t count = 0;
    KM_EACH (km_parameter, parameter, *parameters)
        count += km_shape_count(&parameter->weight.shape);
    return count;
}

KM_EXPORT(km_model_describe) char *km_model_describe(km_model *model)
{
    if (model->api) return model->api->describe(model);
    km_text reply = km_reply_begin(model);
    const km_graph *graph = km_keras(model)->layer->graph;
    km_text_format(&reply, "{\"id\":%l,\"name\":", km_id(graph->layer));
    km_reply_string(&reply, graph->layer->name);
    km_text_format(&reply, ",\"inputs\":");
    km_reply_tensors(&reply, &graph->inputs);
    km_text_format(&reply, ",\"outputs\":");
    km_reply_tensors(&reply, &graph->outputs);
    km_text_format(&reply, ",\"inputTree\":");
    km_reply_tree(&reply, graph->input_tree);
    km_text_format(&reply, ",\"outputTree\":");
    km_reply_tree(&reply, graph->output_tree);
    km_reply_specs(&reply, model);
    km_text_format(&reply, ",\"outputNames\":[");
    km_map taken = {0};
    KM_EACH (km_tensor, output, graph->outputs) {
        km_reply_separate(&reply);
        km_reply_string(&reply, km_unique_name(reply.arena, &taken, output->node->layer->name));
    }
    km_text_format(&reply, "]}");
    return km_reply_end(&reply);
}

KM_EXPORT(km_model_list_layers) char *km_model_list_layers(km_model *model, km_layer *nested)
{
    km_text reply = km_reply_begin(model);
    const km_graph *graph = (nested ? nested : km_keras(model)->layer)->graph;
    km_map calls = km_calls_by_layer(reply.arena, graph), listed = {0};
    km_list layers = km_sublayers(reply.arena, graph->layer);
    KM_EACH (km_layer, layer, layers) km_note(reply.arena, &listed, layer);
    km_text_format(&reply, "[");
    KM_EACH (km_layer, layer, *(graph->is_sequential ? &layers : &graph->layers)) {
        km_list weights = {0};
        km_layer_weights(reply.arena, layer, &weights);
        km_reply_separate(&reply);
        km_text_format(&reply,
                       "{\"id\":%l,\"params\":%l,\"trainable\":%d,\"isModel\":%d,\"isLayer\":%d,"
                       "\"nodes\":",
                       km_id(layer), count_elements(&weights), layer->trainable,
                       layer->graph != NULL, km_lookup(&listed, layer) != NULL);
        km_reply_nodes(&reply, km_lookup(&calls, layer));
        km_text_format(&reply, "}");
    }
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

KM_EXPORT(km_model_to_json) char *km_model_to_json(km_model *model, km_layer *part, bool for_keras)
{
    km_text reply = km_reply_begin(model);
    km_json_write(&reply,
                  km_write_model(reply.arena, part ? part : km_keras(model)->layer, for_keras));
    return km_reply_end(&reply);
}

static const char *path_of(km_arena *arena, const km_parameter *parameter)
{
    const char *path = parameter->name;
    for (const km_layer *layer = parameter->layer; layer->parent; layer = layer->parent)
        path = km_format(arena, "%s/%s", layer->name, path);
    return path;
}

static bool is_trained(const km_parameter *parameter)
{
    for (const km_layer *layer = parameter->layer; layer; layer = layer->parent)
        if (!layer->trainable) return false;
    return parameter->trainable;
}

static char *list_parameters(km_model *model, km_layer *part, bool are_states)
{
    if (model->api) return model->api->list_weights(model, are_states);
    km_text reply = km_reply_begin(model);
    km_list parameters = {0};
    (are_states ? km_layer_states
                : km_layer_weights)(reply.arena, part ? part : km_keras(model)->layer, &parameters);
    km_text_format(&reply, "[");
    KM_EACH (km_parameter, parameter, parameters)
        km_reply_weight(&reply, &parameter->weight, is_trained(parameter),
                        path_of(reply.arena, parameter));
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

KM_EXPORT(km_model_list_weights) char *km_model_list_weights(km_model *model, km_layer *part)
{
    return list_parameters(model, part, false);
}

KM_EXPORT(km_model_list_states) char *km_model_list_states(km_model *model, km_layer *part)
{
    return list_parameters(model, part, true);
}

KM_EXPORT(km_model_list_losses) char *km_model_list_losses(km_model *model)
{
    km_text reply = km_reply_begin(model);
    km_graph *graph = km_keras(model)->layer->graph;
    km_program *p = km_program_new(reply.arena, true);
    km_list losses = {0};
    km_lower_graph(p, &(km_lowering){.losses = &losses}, graph, km_symbolic_inputs(p, graph),
                   false);
    km_text_format(&reply, "[");
    KM_EACH (km_loss, loss, losses) {
        const char *name = km_json_string(loss->layer->config, "metric_name");
        km_reply_separate(&reply);
        if (loss->layer->kind == &km_metric_kind)
            km_reply_string(&reply, name ? name : loss->layer->name);
        else
            km_text_format(&reply, "null");
    }
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

KM_EXPORT(km_model_output_shapes) char *km_model_output_shapes(km_model *model, const char *shapes)
{
    if (model->api) return model->api->output_shapes(model, shapes);
    km_text reply = km_reply_begin(model);
    km_graph *graph = km_keras(model)->layer->graph;
    km_program *p = km_program_new(reply.arena, true);
    km_arg *inputs = KM_ARRAY(reply.arena, km_arg, graph->inputs.count);
    const cJSON *shape = km_request(reply.arena, shapes)->child;
    for (int i = 0; i < graph->inputs.count; i++, shape = shape->next) {
        const km_tensor *input = graph->inputs.items[i];
        km_value *x = km_input(p, input->dtype, km_shape_from_json(shape));
        x = km_conform(p, x, input, &model->inputs[i].allowed);
        for (int axis = 1; axis < km_rank(x); axis++) /* what the model knows stays known */
            x->shape.dims[axis] = km_max(x->shape.dims[axis], input->shape.dims[axis]);
        inputs[i] = km_tensor_arg(x);
    }
    km_arg **values = km_lower_graph(p, &(km_lowering){0}, graph, inputs, false);
    km_arg *outputs = km_values_of(p, &graph->outputs, values);
    for (int i = 0; i < graph->outputs.count; i++)
        km_text_format(&reply, i ? ",%S" : "[%S", &outputs[i].value->shape);
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

const km_feature km_describing_api = {0};
