/* Fusing: an element-wise step takes in those that work only for it, so no tensor lies between. */
#include "passes/passes.h"

typedef struct {
    km_expression expression;
    km_value *inputs[KM_MAX_OPERANDS];
    int input_count;
} draft;

static bool are_alike(km_value *a, km_value *b)
{
    return a == b || (a->is_constant && b->is_constant && km_count(a) == 1 &&
                      km_fingerprint(a) == km_fingerprint(b));
}

/* The operand that stands for `value`, or -1 when there is no room for one more. */
static int operand_for(draft *joint, km_value *value)
{
    int at = 0;
    while (at < joint->input_count && !are_alike(joint->inputs[at], value)) at++;
    if (at == KM_MAX_OPERANDS) return -1;
    if (at == joint->input_count) joint->inputs[joint->input_count++] = value;
    return at;
}

/* Appends the terms of `step`, for which `inner` is the last term so far. */
static bool append_terms(draft *joint, const km_step *step, const km_value *inner)
{
    const km_expression *own = step->attributes;
    int first = joint->expression.count;
    if (first + own->count > KM_MAX_TERMS) return false;
    for (int at = 0; at < own->count; at++) {
        km_term term = own->terms[at];
        for (int *operand = term.operands; operand < term.operands + term.operand_count;
             operand++) {
            if (*operand >= KM_MAX_OPERANDS)
                *operand += first;
            else if (step->inputs[*operand] == inner)
                *operand = KM_MAX_OPERANDS + first - 1;
            else
                *operand = operand_for(joint, step->inputs[*operand]);
            if (*operand < 0) return false;
        }
        joint->expression.terms[joint->expression.count++] = term;
    }
    return true;
}

/* A value that is broadcast stays apart, or each of its elements would be computed many times. */
static bool works_only_for(const km_value *value, const km_step *step)
{
    int reads = 0;
    for (int i = 0; i < step->input_count; i++) reads += step->inputs[i] == value;
    return value->producer && value->producer->primitive == KM_ELEMENTWISE && !value->is_static &&
           value->readers == reads && km_count(value) == km_count(step->outputs[0]);
}

/* A failure is blamed on the layer of the last term, so no other term may fail. */
static bool can_fail(const km_step *step)
{
    const km_expression *expression = step->attributes;
    const km_term *last = &expression->terms[expression->count - 1];
    return km_can_fail(last->op, last->dtype);
}

static void count_reads(const km_step *step, int change)
{
    for (int i = 0; i < step->input_count; i++) step->inputs[i]->readers += change;
}

static bool take_in(km_step *step, const km_value *inner)
{
    draft joint = {0};
    if (!works_only_for(inner, step) || can_fail(inner->producer) ||
        !append_terms(&joint, inner->producer, NULL) || !append_terms(&joint, step, inner))
        return false;
    km_arena *arena = step->program->arena;
    count_reads(step, -1);
    count_reads(inner->producer, -1);
    step->attributes_size = offsetof(km_expression, terms[joint.expression.count]);
    step->attributes = km_arena_copy(arena, &joint.expression, step->attributes_size);
    step->inputs = km_arena_copy(arena, joint.inputs, sizeof joint.inputs);
    step->input_count = joint.input_count;
    count_reads(step, 1);
    km_note_fused(step, inner->producer);
    return true;
}

void km_fuse_expressions(km_program *p)
{
    KM_EACH (km_step, step, p->steps)
        for (int i = 0; step->primitive == KM_ELEMENTWISE && i < step->input_count; i++)
            if (take_in(step, step->inputs[i])) i = -1; /* its inputs are new */
    km_prune(p);
}
