/*
 * Judging a graph when it loads, by lowering it with unknown sizes. That finds the ops that cannot
 * run, outside branches that are never taken; the variables that change; and each tensor's shape.
 */
#include "tensorflow/lower.h"

#include "functions/graph-ops.h"

enum { MOST_LISTED = 10 };

typedef struct {
    km_tf_lowering lowering;
    km_program *p;
    km_map reported;
    km_list faults; /* texts */
    bool found_state;
} judge;

static void report(judge *j, const char *key, const char *text)
{
    if (km_map_find(&j->reported, key)) return;
    km_map_put(j->p->arena, &j->reported, key, j);
    km_list_add(j->p->arena, &j->faults, (char *)text);
}

static void report_missing(judge *j, const km_tf_node *node)
{
    static km_word_pairs NEVER_RUN = {
        {"ReadFile WriteFile MatchingFiles Save SaveV2 SaveSlices Restore RestoreV2 RestoreSlice "
         "MergeV2Checkpoints ImmutableConst",
         "uses files"},
        {"PyFunc PyFuncStateless EagerPyFunc", "calls Python"},
        {"XlaCallModule XlaLaunch XlaLaunchV2", "calls XLA"},
        {0},
    };
    const char *op = node->origin.class_name, *reason = "is not supported";
    for (int i = 0; NEVER_RUN[i][0]; i++)
        if (km_word_index(NEVER_RUN[i][0], op) >= 0)
            reason = km_format(j->p->arena, "%s, which kerasm never does", NEVER_RUN[i][1]);
    report(j, op, km_format(j->p->arena, "The op %q (node %q) %s.", op, node->origin.name, reason));
}

static km_tf_value either_list(judge *j, km_tf_value a, km_tf_value b)
{
    km_tf_value kept = a.list->stacked ? a : b;
    if (a.list->length == b.list->length) return kept;
    km_tf_list *list = km_arena_copy(j->p->arena, kept.list, sizeof *list);
    list->length = KM_UNKNOWN;
    if (list->stacked) {
        km_shape shape = list->stacked->shape;
        shape.dims[0] = KM_UNKNOWN;
        list->stacked = km_undecided(j->p, list->stacked->dtype, shape);
    }
    kept.list = list;
    return kept;
}

/* What is true of both. */
static km_tf_value either(judge *j, km_tf_value a, km_tf_value b)
{
    if (a.kind == KM_TF_DEAD || b.kind == KM_TF_DEAD) return a.kind == KM_TF_DEAD ? b : a;
    if (a.kind == b.kind && a.any == b.any) return a;
    km_tf_value *sides[] = {&a, &b};
    for (int i = 0; i < 2; i++)
        if (sides[i]->kind == KM_TF_STORED && sides[i]->stored->is_set)
            *sides[i] = km_tf_tensor_value(km_read_weight(j->p, &sides[i]->stored->weight));
    if (a.kind == KM_TF_LIST && b.kind == KM_TF_LIST) return either_list(j, a, b);
    if (a.kind != KM_TF_TENSOR || b.kind != KM_TF_TENSOR || km_rank(a.tensor) != km_rank(b.tensor))
        return (km_tf_value){KM_TF_UNKNOWN};
    km_shape shape = a.tensor->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] != km_dim(b.tensor, axis)) shape.dims[axis] = KM_UNKNOWN;
    return km_tf_tensor_value(km_undecided(j->p, a.tensor->dtype, shape));
}

static void judge_body(judge *j, const km_tf_body *body, km_tf_value *frame);

static km_tf_value *judge_part(judge *j, const km_tf_body *body, const km_tf_value *arguments)
{
    km_tf_value *frame = km_tf_new_frame(j->p->arena, body);
    for (int i = 0; i < body->arguments.count; i++)
        km_tf_set_argument(frame, body->arguments.items[i], arguments[i]);
    judge_body(j, body, frame);
    return km_tf_results_of(j->p->arena, body, frame);
}

static bool is_as_general(km_tf_value before, km_tf_value after)
{
    if (before.kind != after.kind) return false;
    if (before.kind == KM_TF_LIST) return before.list->length == after.list->length;
    return before.kind != KM_TF_TENSOR ||
           (before.tensor->is_constant == after.tensor->is_constant &&
            km_shapes_equal(&before.tensor->shape, &after.tensor->shape));
}

/* Each round forgets what a turn changes, until nothing more does. */
static void judge_loop(judge *j, km_tf_call *call, km_tf_value *values)
{
    const km_tf_node *node = call->node;
    for (bool is_settled = false; !is_settled;) {
        const km_tf_value *next = judge_part(j, node->parts.items[KM_BODY], values);
        is_settled = true;
        for (int i = 0; i < km_tf_data_count(node); i++) {
            km_tf_value general = either(j, values[i], next[i]);
            is_settled &= is_as_general(values[i], general);
            km_tf_give(call, i, values[i] = general);
        }
    }
    judge_part(j, node->parts.items[KM_TEST], values);
}

static const km_value *constant_in(km_tf_call *call, km_tf_value value)
{
    bool is_tensor =
        value.kind == KM_TF_TENSOR || (value.kind == KM_TF_STORED && value.stored->is_set);
    const km_value *x = is_tensor ? km_tf_as_tensor(call, value) : NULL;
    return x && x->is_constant ? x : NULL;
}

static void judge_branches(judge *j, km_tf_call *call, km_tf_value *values)
{
    const km_tf_node *node = call->node;
    const km_value *selector = constant_in(call, values[0]);
    const km_tf_body *chosen = selector ? km_tf_chosen_part(node, selector) : NULL;
    km_tf_value *all = NULL;
    KM_EACH (km_tf_body, part, node->parts) {
        if (chosen && part != chosen) continue;
        km_tf_value *results = judge_part(j, part, values + 1);
        for (int i = 0; i < part->results.count; i++) {
            if (all) results[i] = either(j, all[i], results[i]);
            km_tf_give(call, i, results[i]);
        }
        all = results;
    }
}

static void lower_node(void *call) { km_tf_lower_node(call); }

/* Any other failure may come of the unknown sizes, so it waits for a plan to confirm it. */
static void judge_lowering(judge *j, km_tf_call *call)
{
    km_status status = km_try(lower_node, call);
    if (status == KM_OK) return;
    if (status == KM_OUT_OF_MEMORY || status == KM_BAD_GRAPH || status == KM_BAD_WEIGHTS)
        km_fail_again();
    const char *message = km_arena_string(j->p->arena, km_error_message());
    if (status == KM_UNSUPPORTED) report(j, call->node->origin.class_name, message);
    km_tf_give_all(call, KM_TF_UNKNOWN);
}

static void judge_node(judge *j, km_tf_call *call)
{
    const km_tf_node *node = call->node;
    if (++j->lowering.work > KM_MAX_PRIMITIVES)
        km_fail(KM_LIMIT, "the model takes more than the limit of %d steps.", KM_MAX_PRIMITIVES);
    if (km_tf_skip_if_dead(call)) return;
    int count = km_tf_data_count(node);
    unsigned flags = node->op ? node->op->flags : 0;
    km_tf_value *values = KM_ARRAY(j->p->arena, km_tf_value, count + 2);
    bool is_unknown = false;
    km_blame = &node->origin;
    for (int i = 0; i < count; i++) {
        values[i] = km_tf_input_at(call, i);
        is_unknown |= values[i].kind == KM_TF_UNKNOWN;
    }
    km_blame = NULL;
    if (flags & KM_TF_ASSIGNS && values[0].kind == KM_TF_STORED &&
        !values[0].stored->weight.is_state)
        j->found_state = j->lowering.graph->has_state = values[0].stored->weight.is_state = true;

    if (node->parts.count) {
        (km_tf_is_loop(node) ? judge_loop : judge_branches)(j, call, values);
    } else if (flags & KM_TF_SWITCHES && !constant_in(call, values[1])) {
        for (int side = 0; side < 2; side++) km_tf_give(call, side, values[0]);
    } else if (flags & KM_TF_MERGES) {
        for (int i = 1; i < count; i++) values[0] = either(j, values[0], values[i]);
        km_tf_give(call, 0, values[0]);
        km_tf_give(call, 1, km_tf_tensor_value(km_undecided(j->p, KM_INT32, KM_SCALAR)));
    } else if (!node->op && !km_has_graph_op(node->origin.class_name)) {
        report_missing(j, node);
        km_tf_give_all(call, KM_TF_UNKNOWN);
    } else if (is_unknown && !(flags & (KM_TF_FORWARDS | KM_TF_SWITCHES))) {
        km_tf_give_all(call, KM_TF_UNKNOWN);
    } else {
        judge_lowering(j, call);
    }
}

static void record(km_tf_tensor *tensor, km_tf_value value)
{
    bool is_stored = value.kind == KM_TF_STORED && value.stored->is_set;
    tensor->has_shape = tensor->has_dtype = is_stored || value.kind == KM_TF_TENSOR;
    tensor->is_no_tensor =
        value.kind == KM_TF_LIST || value.kind == KM_TF_TABLE || value.kind == KM_TF_NOTHING;
    if (!tensor->has_shape) return;
    const km_weight *weight = is_stored ? &value.stored->weight : NULL;
    tensor->truth = !weight            ? km_truth_of(value.tensor)
                    : weight->is_state ? KM_NOT_YET_KNOWN
                                       : km_truth_of(&(km_value){.dtype = weight->dtype,
                                                                 .shape = weight->shape,
                                                                 .data = weight->data,
                                                                 .is_constant = true});
    tensor->dtype = weight ? weight->dtype : value.tensor->dtype;
    tensor->shape = weight ? weight->shape : value.tensor->shape;
}

static void judge_body(judge *j, const km_tf_body *body, km_tf_value *frame)
{
    if (body->owner)
        KM_EACH (km_tf_tensor, argument, body->arguments) record(argument, frame[argument->slot]);
    KM_EACH (km_tf_node, node, body->order) {
        judge_node(j, &(km_tf_call){&j->lowering, j->p, node, frame});
        KM_EACH (km_tf_tensor, output, node->outputs) record(output, frame[output->slot]);
    }
}

static _Noreturn void refuse(const judge *j, const km_tf_listener *listener)
{
    KM_EACH (char, fault, j->faults) listener->on_fault(listener->context, fault);
    km_text text = {.arena = j->p->arena};
    for (int i = 0; i < km_min(j->faults.count, MOST_LISTED); i++)
        km_text_format(&text, i ? "\n%s" : "%s", (char *)j->faults.items[i]);
    if (j->faults.count > MOST_LISTED)
        km_text_format(&text, "\nThere are %d more, which checkModel lists.",
                       j->faults.count - MOST_LISTED);
    km_fail(KM_UNSUPPORTED, "%s", text.data);
}

void km_tf_judge(km_tf_graph *graph, const km_tf_body *body, const km_tf_listener *listener)
{
    /* A variable that turns out to change was taken for a constant until then. */
    for (judge j = {.found_state = true}; j.found_state; km_undo()) {
        j = (judge){{graph, .body = body, .work = j.lowering.work},
                    km_program_new(km_arena_deferred(), true)};
        km_tf_value *frame = km_tf_new_frame(j.p->arena, body);
        KM_EACH (km_tf_tensor, input, body->arguments)
            km_tf_set_argument(frame, input,
                               input->has_shape
                                   ? km_tf_tensor_value(km_input(j.p, input->dtype, input->shape))
                                   : (km_tf_value){KM_TF_UNKNOWN});
        judge_body(&j, body, frame);
        if (j.faults.count && !j.found_state) refuse(&j, listener);
    }
}
