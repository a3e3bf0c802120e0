/* Running a body: its segments, and between them the nodes that no plan could hold. */
#include "tensorflow/segments.h"

km_value *km_tf_held_tensor(km_tf_run *run, km_tf_value value)
{
    if (value.kind == KM_TF_TENSOR) return value.tensor;
    km_tf_lowering lowering = {run->graph, run->heap};
    km_tf_call call = {&lowering, km_program_new(km_arena_deferred(), false)};
    km_value *held = km_tf_hold(run->heap, km_tf_as_tensor(&call, value));
    km_undo();
    return held;
}

/* Returns where it stopped. Initializers run once, so a plan would not pay. */
static int run_planned(km_tf_run *run, km_tf_body *body, int start, km_tf_value *frame)
{
    return start == body->order.count || run->file ? start
                                                   : km_tf_run_segment(run, body, start, frame);
}

/* `results` may overlap `arguments`. */
static void run_part(km_tf_run *run, km_tf_body *body, km_tf_value *frame,
                     const km_tf_value *arguments, km_tf_value *results)
{
    for (int i = 0; i < body->arguments.count; i++)
        km_tf_set_argument(frame, body->arguments.items[i], arguments[i]);
    km_tf_run_from(run, body, run_planned(run, body, 0, frame), frame);
    for (int i = 0; i < body->results.count; i++) results[i] = km_tf_result(body, frame, i);
}

/* A plan that took a variable for a constant, or a list whole, would serve one turn only. */
static void loosen(km_tf_heap *heap, km_tf_value *value)
{
    value->is_known = false;
    if (value->kind != KM_TF_LIST || value->list->items) return;
    value->list = km_tf_hold_list(heap, value->list);
    km_tf_itemize(heap, value->list);
}

static bool holds(km_tf_run *run, km_tf_value verdict)
{
    return km_tf_is_true(km_tf_held_tensor(run, verdict));
}

static void run_loop(km_tf_run *run, const km_tf_node *node, km_arena *arena, km_tf_value *values)
{
    if (run->file)
        km_fail(KM_UNSUPPORTED, "an initializer cannot hold a loop, as %q.", node->origin.name);
    km_tf_body *test = node->parts.items[KM_TEST], *body = node->parts.items[KM_BODY];
    km_tf_value *test_frame = km_tf_new_frame(arena, test),
                *body_frame = km_tf_new_frame(arena, body), verdict;
    int count = body->arguments.count;
    bool *varies = KM_ARRAY(arena, bool, count);
    for (int i = 0; i < count; i++) varies[i] = !km_tf_is_invariant(node, i);
    for (km_tf_sweeper sweeper = km_tf_sweeper_new(run->heap);;) {
        for (int i = 0; i < count; i++)
            if (varies[i]) loosen(run->heap, &values[i]);
        run_part(run, test, test_frame, values, &verdict);
        if (!holds(run, verdict)) return;
        km_count_turn();
        run_part(run, body, body_frame, values, values);
        km_tf_sweep(run->heap, &sweeper, values, count);
    }
}

static void run_control(km_tf_run *run, const km_tf_node *node, km_tf_value *frame)
{
    km_tf_call call = {.node = node, .frame = frame};
    if (km_tf_skip_if_dead(&call)) return;
    km_arena *arena = km_arena_deferred();
    int count = km_tf_data_count(node);
    km_tf_value *values = KM_ARRAY(arena, km_tf_value, km_max(count, node->outputs.count));
    for (int i = 0; i < count; i++) values[i] = km_tf_input_at(&call, i);
    if (km_tf_is_loop(node)) {
        run_loop(run, node, arena, values);
    } else {
        km_tf_body *body = km_tf_chosen_part(node, km_tf_held_tensor(run, values[0]));
        run_part(run, body, km_tf_new_frame(arena, body), values + 1, values);
    }
    for (int i = 0; i < node->outputs.count; i++) km_tf_give(&call, i, values[i]);
    km_undo();
}

void km_tf_run_from(km_tf_run *run, km_tf_body *body, int stop, km_tf_value *frame)
{
    while (stop < body->order.count) {
        const km_tf_node *node = body->order.items[stop];
        if (node->parts.count)
            run_control(run, node, frame);
        else
            km_tf_run_eagerly(run, body, stop, frame);
        stop = run_planned(run, body, stop + 1, frame);
    }
}
