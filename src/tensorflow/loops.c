/* A While as a loop within a plan. That takes variables that keep their shapes. */
#include "tensorflow/lower.h"

/* What is static stays so inside, where a kernel can then be packed once. */
static void add_operand(km_tf_loop *l, int port)
{
    km_value *tensor = km_tf_tensor_in(l->values[port]);
    bool is_passed = tensor && (l->varies[port] || !tensor->is_static);
    l->places[port] = is_passed ? l->operands.count : -1;
    if (is_passed) km_list_add(l->call->p->arena, &l->operands, tensor);
}

static void find_operands(km_tf_loop *l)
{
    l->operands = (km_list){0};
    for (int i = 0; i < l->count; i++)
        if (l->varies[i]) add_operand(l, i);
    for (int i = 0; i < l->count; i++)
        if (!l->varies[i]) add_operand(l, i);
}

/* Returns the part's program and frame. */
static km_tf_call lower_part(const km_tf_loop *l, int part)
{
    km_program *inside = km_program_inside(l->call->p);
    const km_tf_body *body = l->call->node->parts.items[part];
    km_tf_value *frame = km_tf_new_frame(inside->arena, body);
    KM_EACH (km_value, operand, l->operands) km_input(inside, operand->dtype, operand->shape);
    for (int i = 0; i < l->count; i++) {
        km_tf_value value = l->values[i];
        if (l->places[i] >= 0)
            value = km_tf_holding(inside->arena, value, inside->inputs.items[l->places[i]]);
        km_tf_set_argument(frame, body->arguments.items[i], value);
    }
    km_tf_lower_body(l->call->lowering, inside, body, frame);
    return (km_tf_call){l->call->lowering, inside, l->call->node, frame};
}

/* A list gets its shape from the body's first write. Returns whether any did. */
static bool settle_lists(km_tf_loop *l, const km_tf_value *next)
{
    km_program *p = l->call->p;
    bool has_changed = false;
    for (int i = 0; i < l->count; i++) {
        km_tf_value *value = &l->values[i];
        const km_value *written = km_tf_tensor_in(next[i]);
        if (value->kind != KM_TF_LIST || km_tf_tensor_in(*value) || !written) continue;
        if (next[i].kind != KM_TF_LIST || value->list->items ||
            next[i].list->length != value->list->length)
            km_tf_need_values();
        *value = km_tf_holding(p->arena, *value, km_fill(p, written->dtype, written->shape, 0));
        has_changed = true;
    }
    return has_changed;
}

static void mark_next_values(const km_tf_loop *l, const km_tf_call *inside, const km_tf_value *next)
{
    km_program *body = inside->p;
    for (int i = 0; i < l->count; i++) {
        km_tf_value value = l->values[i];
        if (!l->varies[i]) continue;
        if (value.kind == KM_TF_TENSOR)
            km_mark_output(body, km_tf_as_tensor(inside, next[i]));
        else if (l->places[i] >= 0 && next[i].kind == KM_TF_LIST && km_tf_tensor_in(next[i]))
            km_mark_output(body, km_tf_tensor_in(next[i]));
        else if (l->places[i] >= 0 || next[i].kind != value.kind || next[i].any != value.any)
            km_tf_need_values();
    }
}

void km_tf_lower_while(km_tf_call *call)
{
    km_program *p = call->p;
    int count = km_tf_data_count(call->node);
    km_tf_loop l = {call, count, KM_ARRAY(p->arena, km_tf_value, count),
                    KM_ARRAY(p->arena, bool, count), KM_ARRAY(p->arena, int, count)};
    for (int i = 0; i < count; i++) {
        l.values[i] = km_tf_input_at(call, i);
        l.varies[i] = !km_tf_is_invariant(call->node, i);
        if (l.varies[i] && l.values[i].kind == KM_TF_STORED)
            l.values[i] = km_tf_tensor_value(km_tf_as_tensor(call, l.values[i]));
    }
    const km_list *parts = &call->node->parts;
    km_tf_call test, body;
    km_tf_value *next = NULL;
    do {
        find_operands(&l);
        test = lower_part(&l, KM_TEST);
        body = lower_part(&l, KM_BODY);
        if (km_tf_recognize_recurrence(&l, &test, &body)) return;
        next = km_tf_results_of(p->arena, parts->items[KM_BODY], body.frame);
    } while (settle_lists(&l, next));
    mark_next_values(&l, &body, next);
    km_value *verdict = km_tf_as_tensor(&test, km_tf_result(parts->items[KM_TEST], test.frame, 0));
    if (km_rank(verdict)) km_tf_need_values();
    km_mark_output(test.p, verdict);

    km_value **operands = (km_value **)l.operands.items;
    km_value **results = km_loop(p, test.p, body.p, operands, l.operands.count, INT32_MAX)->outputs;
    for (int i = 0; i < count; i++) {
        bool is_variable = l.varies[i] && l.places[i] >= 0;
        km_tf_give(call, i,
                   is_variable ? km_tf_holding(p->arena, l.values[i], results[l.places[i]])
                               : l.values[i]);
    }
}
