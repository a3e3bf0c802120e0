/* Looking into the plan that a model compiles to. */
#include "api/plans.h"

#include "api/graph/api.h"

km_plan *km_plan_for_shapes(km_model *model, km_arena *arena, const char *shapes)
{
    km_feed *feeds = KM_ARRAY(arena, km_feed, model->input_count);
    const cJSON *sizes = km_request(arena, shapes)->child;
    for (int i = 0; i < model->input_count; i++, sizes = sizes->next) {
        const km_input_spec *input = &model->inputs[i];
        if (!sizes) km_fail(KM_BAD_ARGUMENT, "no shape is given for the input %q", input->name);
        feeds[i] = (km_feed){.dtype = input->dtype, .shape = km_shape_from_json(sizes)};
        if (!km_shape_is_known(&feeds[i].shape))
            km_fail(KM_BAD_ARGUMENT,
                    "a plan needs every size, but the input %q has the shape %S; "
                    "give the input shapes",
                    input->name, &feeds[i].shape);
    }
    km_session *session = km_session_new(model);
    km_defer(km_session_free, session);
    return km_find_plan(session, &(km_plan_key){.feeds = feeds, .count = model->input_count});
}

/* `origin` is of `wanted`, or of a copy of it. */
static bool stems_from(const km_origin *origin, const void *wanted)
{
    const km_node *node = origin->owner;
    while (node && node != wanted) node = node->original;
    return node;
}

void km_reply_kernels(km_text *reply, const km_program *program, const void *wanted,
                      km_origin_test is_of, km_reply_list reply_nodes)
{
    KM_EACH (km_step, step, program->steps) {
        km_list origins = km_origins_of(reply->arena, step), nodes = {0};
        km_map seen = {0};
        bool is_wanted = false;
        if (step->flags & KM_NEVER_RUNS) continue;
        for (int i = 0; i < 2 && km_inner_program(step, i); i++)
            km_reply_kernels(reply, km_inner_program(step, i), wanted, is_of, reply_nodes);
        KM_EACH (km_origin, origin, origins) {
            is_wanted |= is_of(origin, wanted);
            if (origin->owner && km_note(reply->arena, &seen, origin->owner))
                km_list_add(reply->arena, &nodes, origin->owner);
        }
        if (!is_wanted) continue;
        km_reply_separate(reply);
        km_text_format(reply, "{\"op\":\"%s\",\"nodes\":", km_primitives[step->primitive].name);
        reply_nodes(reply, &nodes);
        km_text_format(reply, "}");
    }
}

KM_EXPORT(km_node_kernels) char *km_node_kernels(km_model *model, km_node *node, const char *shapes)
{
    if (model->api) return model->api->node_kernels(model, node, shapes);
    km_text reply = km_reply_begin(model);
    const km_keras_model *keras = km_keras(model);
    if (node->layer->family != keras->family)
        km_fail_mixed_graphs(node->outputs.items[0], keras->layer->graph);
    km_plan *plan = km_plan_for_shapes(model, reply.arena, shapes);
    km_text_format(&reply, "[");
    km_reply_kernels(&reply, plan->program, node, stems_from, km_reply_nodes);
    km_text_format(&reply, "]");
    km_undo();
    return km_reply_end(&reply);
}

const km_feature km_plans_api = {0};
