/* A TensorFlow graph's nodes and tensors, as the topology functions show them. */
#include "api/graph/parts.h"

const km_list *km_tf_peers(const void *node) { return &((const km_tf_node *)node)->body->nodes; }

km_truth km_tf_truth(const void *tensor) { return ((const km_tf_tensor *)tensor)->truth; }

bool km_tf_is_differentiable(const void *node)
{
    const km_tf_node *call = node;
    const char *blocking = "StopGradient PreventGradient ZerosLike OnesLike OneHot RandomUniform "
                           "RandomStandardNormal TruncatedNormal Round Rint Floor Ceil Sign";
    if (km_word_index(blocking, call->origin.class_name) >= 0) return false;
    /* Handles and lists have no dtype, and carry gradients. */
    KM_EACH (km_tf_tensor, output, call->outputs)
        if (!output->has_dtype || output->dtype == KM_FLOAT32 || output->dtype == KM_COMPLEX64)
            return true;
    return false;
}

void km_tf_reply_tensors(km_text *reply, const km_list *tensors)
{
    km_text_format(reply, "[");
    KM_EACH (km_tf_tensor, tensor, *tensors) {
        km_reply_separate(reply);
        km_text_format(reply, "{\"id\":%l,\"name\":", km_id(tensor));
        km_reply_string(reply, km_edge_name(reply->arena, tensor));
        km_text_format(reply,
                       tensor->has_shape ? ",\"shape\":%S" : ",\"shape\":[],\"unknownRank\":true",
                       &tensor->shape);
        km_text_format(reply, tensor->has_dtype ? ",\"dtype\":\"%T\"}" : ",\"dtype\":\"unknown\"}",
                       tensor->dtype);
    }
    km_text_format(reply, "]");
}

void km_tf_reply_nodes(km_text *reply, const km_list *nodes)
{
    km_text_format(reply, "[");
    KM_EACH (km_tf_node, node, *nodes) {
        km_reply_separate(reply);
        km_reply_vertex(reply, node, km_tf_reply_tensors);
        km_text_format(reply, "}");
    }
    km_text_format(reply, "]");
}

km_list km_tf_members(km_arena *arena, const km_tf_body *body, bool is_deep)
{
    km_list bodies = {0}, nodes = {0};
    km_map seen = {0};
    km_list_add(arena, &bodies, (void *)body);
    KM_EACH (km_tf_body, next, bodies) {
        KM_EACH (km_tf_tensor, argument, next->arguments)
            if (km_note(arena, &seen, argument->node)) km_list_add(arena, &nodes, argument->node);
        KM_EACH (km_tf_node, node, next->order) {
            if (!km_lookup(&seen, node)) km_list_add(arena, &nodes, node);
            for (int i = 0; is_deep && i < node->parts.count; i++)
                km_list_add(arena, &bodies, node->parts.items[i]);
        }
    }
    return nodes;
}

char *km_tf_nodes(km_model *model, const void *outer)
{
    km_text reply = km_reply_begin(model);
    km_list bodies =
        outer ? ((const km_tf_node *)outer)->parts : KM_LIST_OF_ONE(km_as_graph(model)->body);
    km_list found = {0};
    KM_EACH (km_tf_body, body, bodies) {
        km_list members = km_tf_members(reply.arena, body, false);
        KM_EACH (km_tf_node, node, members) km_list_add(reply.arena, &found, node);
    }
    km_tf_reply_nodes(&reply, &found);
    return km_reply_end(&reply);
}

char *km_tf_node_scopes(km_model *model, const void *node)
{
    km_text reply = km_reply_begin(model);
    km_text_format(&reply, "[");
    for (const km_tf_body *body = ((const km_tf_node *)node)->body; body->owner;
         body = body->owner->body)
        km_reply_scope(&reply, body, km_tf_is_loop(body->owner), body->part,
                       body->owner->origin.name);
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}
