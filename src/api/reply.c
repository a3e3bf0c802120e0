#include "api/reply.h"

#include <string.h>

km_text km_reply_begin(km_model *model)
{
    km_current_budget = model->budget;
    return (km_text){.arena = km_arena_deferred()};
}

char *km_reply_end(km_text *reply)
{
    km_current_budget = NULL; /* the text may outlive the model */
    char *text = km_allocate(reply->length + 1);
    memcpy(text, reply->data, reply->length + 1);
    km_undo();
    return text;
}

void km_reply_separate(km_text *reply)
{
    char last = reply->data[reply->length - 1];
    if (last != '[' && last != '{') km_text_add(reply, ",", 1);
}

void km_reply_string(km_text *reply, const char *text)
{
    km_json_write_string(reply, text, strlen(text));
}

void *km_handle(const cJSON *id)
{
    return (void *)(uintptr_t)km_json_integer(id); // NOLINT(performance-no-int-to-ptr)
}

void km_reply_tensors(km_text *reply, const km_list *tensors)
{
    km_text_format(reply, "[");
    KM_EACH (km_tensor, tensor, *tensors) {
        km_reply_separate(reply);
        km_text_format(reply, "{\"id\":%l,\"shape\":%S,\"dtype\":\"%T\",\"name\":", km_id(tensor),
                       &tensor->shape, tensor->dtype);
        km_reply_string(reply, km_edge_name(reply->arena, tensor));
        km_text_format(reply, "}");
    }
    km_text_format(reply, "]");
}

static cJSON *swap_for_position(void *arena, const cJSON *item)
{
    return km_is_slot(item) ? km_json_new_number(arena, item->valueint) : NULL;
}

void km_reply_tree(km_text *reply, const cJSON *tree)
{
    km_json_write(reply, km_map_tree(reply->arena, tree, swap_for_position, reply->arena));
}

void km_reply_vertex(km_text *reply, const void *node, km_reply_list reply_tensors)
{
    const km_vertex *vertex = node;
    km_text_format(reply, "{\"id\":%l,\"depth\":%d,\"controls\":%d,\"name\":", km_id(node),
                   vertex->depth, vertex->control_count);
    km_reply_string(reply, vertex->origin.name);
    km_text_format(reply, ",\"className\":");
    km_reply_string(reply, vertex->origin.class_name);
    km_text_format(reply, ",\"inputs\":");
    reply_tensors(reply, &vertex->inputs);
    km_text_format(reply, ",\"outputs\":");
    reply_tensors(reply, &vertex->outputs);
}

void km_reply_node(km_text *reply, const km_node *node)
{
    km_reply_vertex(reply, node, km_reply_tensors);
    km_text_format(reply, ",\"result\":");
    km_reply_tree(reply, node->result);
    km_text_format(reply, "}");
}

void km_reply_nodes(km_text *reply, const km_list *nodes)
{
    km_text_format(reply, "[");
    KM_EACH (km_node, node, *nodes) {
        km_reply_separate(reply);
        km_reply_node(reply, node);
    }
    km_text_format(reply, "]");
}

void km_reply_specs(km_text *reply, const km_model *model)
{
    km_text_format(reply, ",\"specs\":[");
    for (int i = 0; i < model->input_count; i++) {
        const km_input_spec *spec = &model->inputs[i];
        km_reply_separate(reply);
        km_text_format(reply, "{\"shape\":%S,\"optional\":%s,\"dtype\":", &spec->allowed,
                       spec->is_optional ? "true" : "false");
        km_text_format(reply, spec->needs_dtype ? "\"%T\"}" : "null}", spec->needed_dtype);
    }
    km_text_format(reply, "]");
}

void km_reply_weight(km_text *reply, const km_weight *weight, bool is_trained, const char *path)
{
    km_reply_separate(reply);
    km_text_format(reply, "{\"id\":%l,\"shape\":%S,\"dtype\":\"%T\",\"trainable\":%d,\"path\":",
                   km_id(weight), &weight->shape, weight->dtype, is_trained);
    km_reply_string(reply, path);
    km_text_format(reply, "}");
}

void km_reply_scope(km_text *reply, const void *id, bool is_loop, const char *part,
                    const char *name)
{
    km_reply_separate(reply);
    km_text_format(reply, "{\"id\":%l,\"kind\":\"%s\",\"part\":\"%s\",\"name\":", km_id(id),
                   is_loop ? "loop" : "branch", part);
    km_reply_string(reply, name);
    km_text_format(reply, "}");
}

cJSON *km_request(km_arena *arena, const char *json)
{
    return km_json_parse(arena, json, strlen(json), "the request");
}

typedef struct {
    km_arena *arena;
    km_list *tensors;
} id_reader;

static cJSON *swap_id(void *context, const cJSON *item)
{
    id_reader *r = context;
    if (item->child) return NULL;
    if (!cJSON_IsNumber(item)) km_fail(KM_BAD_ARGUMENT, "expected tensors, and found none");
    km_list_add(r->arena, r->tensors, km_handle(item));
    return km_slot(r->arena, r->tensors->count - 1);
}

cJSON *km_request_tree(km_arena *arena, const cJSON *ids, km_list *tensors)
{
    if (!ids) km_fail(KM_BAD_ARGUMENT, "expected tensors, and found none");
    return km_map_tree(arena, ids, swap_id, &(id_reader){arena, tensors});
}
