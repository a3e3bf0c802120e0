/* Ops that only say where values go. A branch whose condition is no constant ends the plan. */
#include "tensorflow/lower.h"

static void forward(km_tf_call *call)
{
    for (int i = 0; i < km_tf_data_count(call->node); i++)
        km_tf_give(call, i, km_tf_input_at(call, i));
}

/* Its other inputs are only printed. */
static void forward_first(km_tf_call *call) { km_tf_give(call, 0, km_tf_input_at(call, 0)); }

static void do_nothing(km_tf_call *call) { km_tf_give_all(call, KM_TF_NOTHING); }

static void refuse_placeholder(km_tf_call *call)
{
    (void)call;
    km_fail(KM_BAD_GRAPH, "the outputs need this placeholder, but it is not among the inputs");
}

static void lower_switch(km_tf_call *call)
{
    bool is_true =
        km_tf_is_true(km_reshape(call->p, km_tf_tensor_input(call, "predicate"), KM_SCALAR));
    km_tf_give(call, is_true, km_tf_input_at(call, 0));
    km_tf_give(call, !is_true, (km_tf_value){KM_TF_DEAD});
}

static void lower_merge(km_tf_call *call)
{
    int live = 0;
    while (km_tf_input_at(call, live).kind == KM_TF_DEAD) live++;
    km_tf_give(call, 0, km_tf_input_at(call, live));
    km_tf_give(call, 1, km_tf_tensor_value(km_typed_scalar(call->p, KM_INT32, live)));
}

km_tf_body *km_tf_chosen_part(const km_tf_node *node, const km_value *selector)
{
    if (km_equal(node->origin.class_name, "If"))
        return node->parts.items[km_tf_is_true(selector) ? KM_IF_TRUE : KM_IF_FALSE];
    if (!selector->is_constant) km_tf_need_values();
    int64_t index = km_known_integer(selector, 0);
    return node->parts
        .items[index >= 0 && index < node->parts.count ? index : node->parts.count - 1];
}

static void lower_branches(km_tf_call *call)
{
    const km_tf_body *body = km_tf_chosen_part(call->node, km_tf_tensor_input(call, "selector"));
    km_tf_value *frame = km_tf_new_frame(call->p->arena, body);
    for (int i = 0; i < body->arguments.count; i++)
        km_tf_set_argument(frame, body->arguments.items[i], km_tf_input_at(call, i + 1));
    km_tf_lower_body(call->lowering, call->p, body, frame);
    for (int i = 0; i < body->results.count; i++) km_tf_give(call, i, km_tf_result(body, frame, i));
}

/* The message is made of its text inputs. */
static void lower_assert(km_tf_call *call)
{
    if (km_tf_is_true(km_reshape(call->p, km_tf_tensor_input(call, "condition"), KM_SCALAR)))
        return;
    km_text text = {.arena = call->p->arena};
    km_text_format(&text, "an assertion failed");
    for (int i = 1; i < km_tf_data_count(call->node); i++) {
        km_tf_value input = km_tf_input_at(call, i);
        if (input.kind == KM_TF_NOTHING) continue;
        const km_value *part = km_tf_as_tensor(call, input);
        if (part->is_constant && part->dtype == KM_STRING && km_count(part) == 1)
            km_text_format(&text, ": %p", km_token_at(part, 0).bytes);
    }
    km_fail(KM_BAD_INPUT, "%s", text.data);
}

const km_tf_op km_tf_flow_ops[] = {
    {"Identity IdentityN RefIdentity StopGradient PreventGradient Snapshot PlaceholderWithDefault "
     "Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond",
     "", forward, KM_TF_FORWARDS},
    {"Print", "", forward_first},
    {"NoOp ControlTrigger PrintV2 StringFormat DisableCopyOnRead TensorArrayCloseV3", "",
     do_nothing},
    {"Placeholder PlaceholderV2 Argument", "", refuse_placeholder},
    {"Switch RefSwitch", "data predicate", lower_switch, KM_TF_SWITCHES,
     "output_false output_true"},
    {"Merge RefMerge", "", lower_merge, KM_TF_MERGES, "output value_index"},
    {"If Case", "selector", lower_branches},
    {"While", "", km_tf_lower_while},
    {"Assert", "condition", lower_assert},
    {0},
};
