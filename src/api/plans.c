/* Looking into the plan that a model compiles to. */
#include "api/reply.h"
#include "passes/passes.h"

/* In a session of its own, which is deferred. */
static km_plan *plan_for(km_model *model, km_arena *arena, const char *shapes)
{
    const km_list *inputs = &model->layer->graph->inputs;
    km_feed *feeds = KM_ARRAY(arena, km_feed, inputs->count), *feed = feeds;
    const cJSON *shape = km_request(arena, shapes)->child;
    KM_EACH (km_tensor, input, *inputs) {
        *feed = (km_feed){input->dtype, km_shape_from_json(shape)};
        if (!km_shape_is_known(&feed->shape))
            km_fail(KM_BAD_ARGUMENT,
                    "a plan needs every size, but the input %q has the shape %S; "
                    "give the input shapes",
                    input->node->layer->name, &feed->shape);
        shape = shape->next;
        feed++;
    }
    km_session *session = km_model_open_session(model);
    km_defer(km_session_free, session);
    return km_session_plan(session, feeds, inputs->count, 0);
}

/* `origin` is of `wanted`, or of a copy of it. */
static bool stems_from(const km_origin *origin, const km_node *wanted)
{
    const km_node *node = origin->owner;
    while (node && node != wanted) node = node->original;
    return node;
}

static void reply_kernels(km_text *reply, const km_program *program, const km_node *wanted)
{
    KM_EACH (km_step, step, program->steps) {
        km_list origins = {0}, nodes = {0};
        km_map seen = {0};
        bool is_wanted = false;
        if (step->op->flags & KM_OP_VIEW) continue;
#ifdef KM_FULL
        for (int i = 0; i < 2 && km_inner_program(step, i); i++)
            reply_kernels(reply, km_inner_program(step, i), wanted);
#endif
        if (step->origin) km_list_add(reply->arena, &origins, (km_origin *)step->origin);
        KM_EACH (km_origin, origin, step->fused) km_list_add(reply->arena, &origins, origin);
        KM_EACH (km_origin, origin, origins) {
            is_wanted |= stems_from(origin, wanted);
            if (origin->owner && km_note(reply->arena, &seen, origin->owner))
                km_list_add(reply->arena, &nodes, origin->owner);
        }
        if (!is_wanted) continue;
        km_reply_separate(reply);
        km_text_format(reply, "{\"op\":\"%s\",\"nodes\":", step->op->name);
        km_reply_nodes(reply, &nodes);
        km_text_format(reply, "}");
    }
}

KM_EXPORT(km_node_kernels) char *km_node_kernels(km_model *model, km_node *node, const char *shapes)
{
    km_text reply = km_reply_begin(model);
    if (node->layer->family != model->family)
        km_fail_mixed_graphs(node->outputs.items[0], model->layer->graph);
    km_plan *plan = plan_for(model, reply.arena, shapes);
    km_text_format(&reply, "[");
    reply_kernels(&reply, km_plan_program(plan), node);
    km_text_format(&reply, "]");
    km_undo();
    return km_reply_end(&reply);
}

#ifdef KM_FULL
KM_EXPORT(km_model_overlaps) bool km_model_overlaps(km_model *model, const char *shapes)
{
    bool overlaps = km_plan_overlaps(plan_for(model, km_reply_begin(model).arena, shapes));
    km_undo();
    km_undo();
    return overlaps;
}
#endif
