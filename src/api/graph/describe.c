/* What a TensorFlow graph says about itself. */
#include "api/graph/parts.h"
#include "runtime/session.h"

/* One tensor is bare, and several are keyed by their names. */
static void reply_tree(km_text *reply, const km_tf_ends *ends)
{
    if (ends->tree) {
        km_text_format(reply, "%s", ends->tree);
        return;
    }
    cJSON *keyed = km_json_new(reply->arena, cJSON_Object);
    for (int i = 0; i < ends->names.count; i++) {
        cJSON *slot = km_slot(reply->arena, i);
        slot->string = ends->names.items[i];
        km_json_append(keyed, slot);
    }
    km_reply_tree(reply, ends->names.count == 1 ? km_one_slot : keyed);
}

static void reply_names(km_text *reply, const char *key, const km_list *names)
{
    km_text_format(reply, ",\"%s\":[", key);
    KM_EACH (char, name, *names) {
        km_reply_separate(reply);
        km_reply_string(reply, name);
    }
    km_text_format(reply, "]");
}

char *km_tf_describe(km_model *model)
{
    km_text reply = km_reply_begin(model);
    const km_graph_model *self = km_as_graph(model);
    km_text_format(&reply, "{\"name\":");
    km_reply_string(&reply, self->name);
    km_text_format(&reply, ",\"inputs\":");
    km_tf_reply_tensors(&reply, &self->body->arguments);
    km_text_format(&reply, ",\"outputs\":");
    km_tf_reply_tensors(&reply, &self->body->results);
    km_text_format(&reply, ",\"inputTree\":");
    reply_tree(&reply, &self->inputs);
    km_text_format(&reply, ",\"outputTree\":");
    reply_tree(&reply, &self->outputs);
    km_reply_specs(&reply, model);
    reply_names(&reply, "inputNames", &self->inputs.names);
    reply_names(&reply, "outputNames", &self->outputs.names);
    km_text_format(&reply, "}");
    return km_reply_end(&reply);
}

/* A frozen graph's weights are constants, as are its axes and its epsilons. */
static km_tf_stored *weight_in(const km_tf_node *node)
{
    km_tf_stored *stored = node->stored;
    if (!stored || !stored->is_set || stored->weight.dtype == KM_STRING) return NULL;
    bool is_variable = !km_equal(node->origin.class_name, "Const");
    bool is_float_array = stored->weight.dtype == KM_FLOAT32 && stored->weight.shape.rank;
    return is_variable || is_float_array ? stored : NULL;
}

char *km_tf_list_weights(km_model *model, bool only_states)
{
    km_text reply = km_reply_begin(model);
    km_list nodes = km_tf_members(reply.arena, km_as_graph(model)->body, true);
    km_map seen = {0};
    km_text_format(&reply, "[");
    KM_EACH (km_tf_node, node, nodes) {
        km_tf_stored *stored = weight_in(node);
        if (stored && (stored->weight.is_state || !only_states) &&
            km_note(reply.arena, &seen, stored))
            km_reply_weight(&reply, &stored->weight, false, stored->name);
    }
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

/* Past the nodes that compute nothing. */
static km_tf_tensor *source_of(const km_tf_body *body, const km_tf_tensor *tensor)
{
    tensor = km_tf_source(body, tensor);
    bool is_read = km_equal(tensor->node->origin.class_name, "ReadVariableOp") &&
                   km_tf_data_count(tensor->node);
    return (km_tf_tensor *)(is_read ? km_tf_source(body, tensor->node->inputs.items[0]) : tensor);
}

/* The rows of a summary: [{params, nodes: [node]}], for the nodes that compute something. */
KM_EXPORT(km_model_list_ops) char *km_model_list_ops(km_model *model)
{
    km_text reply = km_reply_begin(model);
    const km_tf_body *body = km_as_graph(model)->body;
    km_list nodes = km_tf_members(reply.arena, body, false);
    km_text_format(&reply, "[");
    KM_EACH (km_tf_node, node, nodes) {
        km_tf_tensor *output = node->outputs.count ? node->outputs.items[0] : NULL;
        if (!output || node->stored || source_of(body, output) != output) continue;
        km_tf_node shown = *node;
        shown.inputs = (km_list){0};
        shown.control_count = 0;
        int64_t params = 0;
        for (int i = 0; !km_tf_is_fed(body, output) && i < km_tf_data_count(node); i++) {
            km_tf_tensor *input = source_of(body, node->inputs.items[i]);
            const km_tf_stored *weight = weight_in(input->node);
            if (weight) params += km_shape_count(&weight->weight.shape);
            if (!input->node->stored) km_list_add(reply.arena, &shown.inputs, input);
        }
        km_reply_separate(&reply);
        km_text_format(&reply, "{\"params\":%l,\"nodes\":", params);
        km_tf_reply_nodes(&reply, &KM_LIST_OF_ONE(&shown));
        km_text_format(&reply, "}");
    }
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

char *km_tf_output_shapes(km_model *model, const char *shapes)
{
    km_text reply = km_reply_begin(model);
    km_feed *feeds = KM_ARRAY(reply.arena, km_feed, model->input_count);
    const cJSON *shape = km_request(reply.arena, shapes)->child;
    for (int i = 0; i < model->input_count; i++, shape = shape->next)
        feeds[i] = (km_feed){.dtype = model->inputs[i].dtype, .shape = km_shape_from_json(shape)};
    km_program *p = km_program_new(reply.arena, true);
    km_status status =
        km_try_lowering(model, p, &(km_plan_key){.feeds = feeds, .count = model->input_count});
    if (status == KM_NEEDS_SIZE)
        km_fail(KM_UNSUPPORTED, "only running can tell this graph's output shapes.");
    if (status) km_fail_again();
    km_text_format(&reply, "[");
    KM_EACH (km_value, output, p->outputs) {
        km_reply_separate(&reply);
        km_text_format(&reply, "%S", &output->shape);
    }
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}
