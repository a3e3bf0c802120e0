/* Branches and loops: steps that own programs, each with its own memory. */
#include "cpu/internal.h"
#include "passes/passes.h"

#include <string.h>

typedef struct {
    km_program *programs[2]; /* yes and no, or test and body */
    int limit;
} control;

static void copy_value(km_value *to, const km_value *from)
{
    memmove(to->data, from->data, km_tensor_bytes(to->dtype, &to->shape));
}

static void prepare_control(km_program *p, km_step *step)
{
    (void)p;
    for (int i = 0; i < 2; i++) km_compile(((control *)step->options)->programs[i]);
}

const km_program *km_inner_program(const km_step *step, int index)
{
    return step->op->prepare == prepare_control ? ((control *)step->options)->programs[index]
                                                : NULL;
}

static void run_branch(km_step *step)
{
    int operands = step->input_count - 1;
    km_program *taken =
        ((control *)step->options)->programs[!*(uint8_t *)step->inputs[operands]->data];
    for (int i = 0; i < operands; i++) copy_value(taken->inputs.items[i], step->inputs[i]);
    km_run_program(taken);
    for (int i = 0; i < step->output_count; i++)
        copy_value(step->outputs[i], taken->outputs.items[i]);
}

/* The step's outputs hold the loop's variables throughout. */
static void run_loop(km_step *step)
{
    const control *loop = step->options;
    int variables = step->output_count;
    for (int i = 0; i < step->input_count; i++) {
        if (i < variables) copy_value(step->outputs[i], step->inputs[i]);
        for (int part = 0; part < 2 && i >= variables; part++)
            copy_value(loop->programs[part]->inputs.items[i], step->inputs[i]);
    }
    for (int turn = 0; turn < loop->limit; turn++) {
        for (int part = 0; part < 2; part++) {
            km_program *program = loop->programs[part];
            for (int i = 0; i < variables; i++)
                copy_value(program->inputs.items[i], step->outputs[i]);
            km_run_program(program);
            if (part == 0 && !*(uint8_t *)((km_value *)program->outputs.items[0])->data) return;
        }
        for (int i = 0; i < variables; i++)
            copy_value(step->outputs[i], loop->programs[1]->outputs.items[i]);
    }
}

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

/* Never folded, since compiling its programs cannot be done twice. */
static km_step *begin_control(km_program *p, const km_op ops[2], const control *options,
                              km_value *const *inputs, int count)
{
    bool has_effect = false;
    for (int i = 0; i < 2; i++)
        KM_EACH (km_step, step, options->programs[i]->steps)
            has_effect |= (step->op->flags & KM_OP_EFFECT) != 0;
    return km_step_begin(p, &ops[has_effect], inputs, count, KM_OPTIONS(*options));
}

km_step *km_branch(km_program *p, km_value *predicate, km_program *yes, km_program *no,
                   km_value *const *operands, int count)
{
    static const km_op ops[] = {{"branch", run_branch, prepare_control, KM_OP_IMPURE},
                                {"branch", run_branch, prepare_control, KM_OP_EFFECT}};
    if (yes->outputs.count != no->outputs.count)
        km_fail(KM_BAD_CONFIG, "one branch gives %d tensors and the other %d.", yes->outputs.count,
                no->outputs.count);
    km_value **inputs = KM_ARRAY(p->arena, km_value *, count + 1);
    for (int i = 0; i < count; i++) inputs[i] = operands[i];
    inputs[count] = as_predicate(p, predicate);
    km_step *step = begin_control(p, ops, &(control){{yes, no}}, inputs, count + 1);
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
    static const km_op ops[] = {{"loop", run_loop, prepare_control, KM_OP_IMPURE},
                                {"loop", run_loop, prepare_control, KM_OP_EFFECT}};
    if (test->outputs.count != 1 || body->outputs.count > count)
        km_fail(KM_BAD_CONFIG,
                "a loop's test must give one tensor, and its body one for each variable.");
    test->outputs.items[0] = as_predicate(test, test->outputs.items[0]);
    km_step *step = begin_control(p, ops, &(control){{test, body}, limit}, operands, count);
    for (int i = 0; i < body->outputs.count; i++) {
        check_alike(operands[i], body->outputs.items[i], "a loop's variable and its next value");
        km_step_output(step, operands[i]->dtype, operands[i]->shape);
    }
    km_step_end(step);
    return step;
}
