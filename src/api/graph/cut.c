/* A sub-model between tensors of a TensorFlow graph, which may be given by name. */
#include "api/graph/parts.h"

#include <string.h>

typedef struct {
    km_arena *arena, *scratch; /* the sub-model's, and one for the request */
    const km_graph_model *source;
    km_map tensors; /* by each name that they go by */
    km_tf_ends *ends;
    km_list *found;
} end_reader;

static void name_ends(end_reader *r, const km_tf_ends *ends, const km_list *tensors)
{
    for (int i = 0; i < tensors->count; i++)
        km_map_put(r->scratch, &r->tensors, ends->names.items[i], tensors->items[i]);
}

static void index_tensors(end_reader *r)
{
    const km_tf_body *body = r->source->body;
    KM_EACH (km_tf_node, node, body->nodes)
        KM_EACH (km_tf_tensor, output, node->outputs) {
            const char *name = km_edge_name(r->scratch, output);
            km_map_put(r->scratch, &r->tensors, name, output);
            if (output->index) continue;
            /* "node" and "node:0" are one tensor. A call's result is a node named "node:0". */
            const char *other = km_ends_with(name, ":0")
                                    ? km_arena_copy(r->scratch, name, strlen(name) - strlen(":0"))
                                    : km_format(r->scratch, "%s:0", name);
            km_map_put(r->scratch, &r->tensors, other, output);
        }
    name_ends(r, &r->source->outputs, &body->results);
    name_ends(r, &r->source->inputs, &body->arguments);
}

static km_tf_tensor *tensor_for(end_reader *r, const cJSON *end)
{
    if (cJSON_IsString(end)) {
        km_tf_tensor *named = km_map_find(&r->tensors, end->valuestring);
        if (named) return named;
        km_fail(KM_BAD_ARGUMENT,
                "no tensor %q lies on the way to the outputs, outside branches and loops. "
                "summary() shows the names.",
                end->valuestring);
    }
    if (!cJSON_IsNumber(end)) km_fail(KM_BAD_ARGUMENT, "expected tensors, and found none");
    km_tf_tensor *tensor = km_handle(end);
    if (tensor->node->body != r->source->graph->main || tensor->index == KM_TF_CONTROL)
        km_fail(KM_BAD_GRAPH,
                "%q is of another graph, lies inside a branch or loop, or has no value.",
                km_edge_name(r->scratch, tensor));
    return tensor;
}

static void add_end(end_reader *r, km_tf_tensor *tensor, const char *name)
{
    km_list_add(r->arena, r->found, tensor);
    km_list_add(r->arena, &r->ends->names, km_arena_string(r->arena, name));
}

static cJSON *swap_end(void *context, const cJSON *end)
{
    end_reader *r = context;
    if (end->child) return NULL;
    km_tf_tensor *tensor = tensor_for(r, end);
    add_end(r, tensor, cJSON_IsString(end) ? end->valuestring : km_edge_name(r->scratch, tensor));
    return km_slot(r->scratch, r->found->count - 1);
}

static void read_ends(end_reader *r, const cJSON *json)
{
    if (!json) km_fail(KM_BAD_ARGUMENT, "expected tensors, and found none");
    km_text tree = {.arena = r->arena};
    km_reply_tree(&tree, km_map_tree(r->scratch, json, swap_end, r));
    r->ends->tree = tree.data;
}

static void copy_inputs(end_reader *r)
{
    const km_tf_ends *inputs = &r->source->inputs;
    for (int i = 0; i < inputs->names.count; i++)
        add_end(r, r->source->body->arguments.items[i], inputs->names.items[i]);
    if (inputs->tree) r->ends->tree = km_arena_string(r->arena, inputs->tree);
}

km_model *km_tf_cut(km_model *model, const char *request)
{
    km_graph_model *source = km_as_graph(model);
    km_graph_model *self = km_graph_model_begin(source->graph);
    km_tf_body *body = self->body;
    end_reader r = {self->arena, km_arena_deferred(), source, .ends = &self->inputs,
                    &body->arguments};
    const cJSON *json = km_request(r.scratch, request), *inputs = km_json_get(json, "inputs");
    const char *name = km_json_string(json, "name");
    self->name = km_arena_string(self->arena, name ? name : source->name);
    index_tensors(&r);
    if (inputs)
        read_ends(&r, inputs);
    else
        copy_inputs(&r);
    r.ends = &self->outputs;
    r.found = &body->results;
    read_ends(&r, km_json_get(json, "outputs"));
    km_undo();

    km_map taken = {0};
    for (int i = 0; i < body->results.count; i++)
        self->outputs.names.items[i] =
            (char *)km_unique_name(self->arena, &taken, self->outputs.names.items[i]);
    km_graph_model_finish(self);
    self->base.api = model->api;
    self->base.is_exact = model->is_exact;
    km_keep();
    return &self->base;
}
