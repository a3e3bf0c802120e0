/* A While as a loop within a plan. That takes variables that keep their shapes. */
#include "tensorflow/lower.h"

typedef struct {
    km_tf_call *call;
    int count;
    km_tf_value *values; /* what goes in */
    bool *varies;
    int *places;      /* among the operands, or -1 for what passes in no tensor */
    km_list operands; /* the variables first */
} loop;

/* What is static stays so inside, where a kernel can then be packed once. */
static void find_operands(loop *l)
{
    km_program *p = l->call->p;
    l->operands = (km_list){0};
    for (int wants_variables = 2; wants_variables--;) {
        for (int i = 0; i < l->count; i++) {
            if (l->varies[i] != wants_variables) continue;
            km_value *tensor = km_tf_tensor_in(l->values[i]);
            bool is_passed = tensor && (l->varies[i] || !tensor->is_static);
            l->places[i] = is_passed ? l->operands.count : -1;
            if (is_passed) km_list_add(p->arena, &l->operands, tensor);
        }
    }
}

/* Returns the part's results. */
static km_tf_value *lower_part(const loop *l, km_program *inside, int part)
{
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
    return km_tf_results_of(inside->arena, body, frame);
}

/* A list gets its shape from the body's first write. Returns whether any did. */
static bool settle_lists(loop *l, const km_tf_value *next)
{
    km_program *p = l->call->p;
    bool has_changed = false;
    for (int i = 0; i < l->count; i++) {
        km_tf_value *value = &l->values[i];
        const km_value *written = km_tf_tensor_in(next[i]);
        if (value->kind != KM_TF_LIST || km_tf_tensor_in(*value) || !written) continue;
        *value = km_tf_holding(p->arena, *value, km_fill(p, written->dtype, written->shape, 0));
        has_changed = true;
    }
    return has_changed;
}

static void mark_next_values(const loop *l, km_program *body, const km_tf_value *next)
{
    km_tf_call inside = *l->call;
    inside.p = body;
    for (int i = 0; i < l->count; i++) {
        km_tf_value value = l->values[i];
        if (!l->varies[i]) continue;
        if (value.kind == KM_TF_TENSOR)
            km_mark_output(body, km_tf_as_tensor(&inside, next[i]));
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
    loop l = {call, count, KM_ARRAY(p->arena, km_tf_value, count), KM_ARRAY(p->arena, bool, count),
              KM_ARRAY(p->arena, int, count)};
    for (int i = 0; i < count; i++) {
        l.values[i] = km_tf_input_at(call, i);
        l.varies[i] = !km_tf_is_invariant(call->node, i);
        if (l.varies[i] && l.values[i].kind == KM_TF_STORED)
            l.values[i] = km_tf_tensor_value(km_tf_as_tensor(call, l.values[i]));
    }
    km_program *body = NULL, *test = km_program_inside(p);
    km_tf_value *next = NULL;
    do {
        find_operands(&l);
        next = lower_part(&l, body = km_program_inside(p), KM_BODY);
    } while (settle_lists(&l, next));
    mark_next_values(&l, body, next);
    km_tf_value *verdict = lower_part(&l, test, KM_TEST);
    km_mark_output(test, km_tf_as_tensor(&(km_tf_call){call->lowering, test}, *verdict));
    if (km_rank(test->outputs.items[0])) km_tf_need_values();

    km_value **operands = (km_value **)l.operands.items;
    km_value **results = km_tf_recognize_loop(p, test, body, operands, l.operands.count);
    for (int i = 0; i < count; i++) {
        bool is_variable = l.varies[i] && l.places[i] >= 0;
        km_tf_give(call, i,
                   is_variable ? km_tf_holding(p->arena, l.values[i], results[l.places[i]])
                               : l.values[i]);
    }
}
