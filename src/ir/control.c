/* Branches and loops: steps that own programs. */
#include "ir/build.h"

static km_value *as_predicate(km_program *p, km_value *value)
{
    if (!km_sizes_agree(km_count(value), 1))
        km_fail(KM_BAD_CONFIG, "a predicate must be one value, but has shape %S.", &value->shape);
    return km_cast(p, value, KM_BOOL);
}

static void check_alike(const km_value *first, const km_value *second, const char *what)
{
    if (first->dtype != second->dtype || !km_shapes_agree(&first->shape, &second->shape))
        km_fail(KM_BAD_CONFIG, "%s must agree, but are %T %S and %T %S.", what, first->dtype,
                &first->shape, second->dtype, &second->shape);
}

static km_step *begin_control(km_program *p, km_primitive primitive, km_control control,
                              km_value *const *inputs, int count)
{
    km_step *step = km_step_begin(p, primitive, inputs, count, KM_ATTRIBUTES(control));
    for (int i = 0; i < 2; i++)
        KM_EACH (km_step, inner, control.programs[i]->steps)
            step->flags |= inner->flags & (KM_HAS_EFFECT | KM_USES_STATE);
    return step;
}

km_step *km_branch(km_program *p, km_value *predicate, km_program *yes, km_program *no,
                   km_value *const *operands, int count)
{
    if (yes->outputs.count != no->outputs.count)
        km_fail(KM_BAD_CONFIG, "one branch gives %d tensors and the other %d.", yes->outputs.count,
                no->outputs.count);
    km_value **inputs = KM_ARRAY(p->arena, km_value *, count + 1);
    for (int i = 0; i < count; i++) inputs[i] = operands[i];
    inputs[count] = as_predicate(p, predicate);
    km_control control = {.programs = {[KM_IF_TRUE] = yes, [KM_IF_FALSE] = no}};
    km_step *step = begin_control(p, KM_BRANCH, control, inputs, count + 1);
    for (int i = 0; i < yes->outputs.count; i++) {
        const km_value *result = yes->outputs.items[i];
        check_alike(result, no->outputs.items[i], "the results of the two branches");
        km_step_output(step, result->dtype, result->shape);
    }
    km_step_end(step);
    return step;
}

km_step *km_loop(km_program *p, km_program *test, km_program *body, km_value *const *operands,
                 int count, int limit)
{
    if (test->outputs.count != 1 || body->outputs.count > count)
        km_fail(KM_BAD_CONFIG,
                "a loop's test must give one tensor, and its body one for each variable.");
    test->outputs.items[0] = as_predicate(test, test->outputs.items[0]);
    km_control control = {.programs = {[KM_TEST] = test, [KM_BODY] = body}, .limit = limit};
    km_step *step = begin_control(p, KM_LOOP, control, operands, count);
    for (int i = 0; i < body->outputs.count; i++) {
        check_alike(operands[i], body->outputs.items[i], "a loop's variable and its next value");
        km_step_output(step, operands[i]->dtype, operands[i]->shape);
    }
    km_step_end(step);
    return step;
}

void km_keep_alive(km_program *p, km_value *value)
{
    km_step_end(km_step_begin(p, KM_KEEP, &value, 1, KM_NO_ATTRIBUTES));
}
