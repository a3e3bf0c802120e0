#include "cpu/internal.h"
#include "passes/passes.h"

/* How far ahead a partner may be. The other direction's projection and masks lie between. */
enum { REACH = 32 };

static bool reads_any(const km_step *step, km_step *const *producers, int count)
{
    for (int i = 0; i < step->input_count; i++)
        for (int at = 0; step->inputs[i] && at < count; at++)
            if (step->inputs[i]->producer == producers[at]) return true;
    return false;
}

static bool can_pair(const km_step *step)
{
    return step->op == &km_recurrence_op && km_count(step->outputs[1]) > 0;
}

/* Whatever needs the first of a pair waits for both, and the other steps between them go before. */
static void pair_from(km_program *p, int first)
{
    km_step **steps = (km_step **)p->steps.items;
    km_step *waiting[REACH] = {steps[first]};
    km_step *ready[REACH];
    int waiting_count = 1;
    int ready_count = 0;
    for (int at = first + 1; at < km_min(first + REACH, p->steps.count); at++) {
        km_step *step = steps[at];
        if (!step) continue;
        if (step->op->flags & (KM_OP_IMPURE | KM_OP_EFFECT)) return;
        if (reads_any(step, waiting, waiting_count)) {
            waiting[waiting_count++] = step;
        } else if (!can_pair(step)) {
            ready[ready_count++] = step;
        } else {
            waiting[0] = km_pair_recurrences(p, waiting[0], step);
            for (int i = 0; i < ready_count; i++) steps[first++] = ready[i];
            for (int i = 0; i < waiting_count; i++) steps[first++] = waiting[i];
            while (first <= at) steps[first++] = NULL;
            return;
        }
    }
}

void km_pair_steps(km_program *p)
{
    km_step **steps = (km_step **)p->steps.items;
    for (int at = 0; at < p->steps.count; at++)
        if (steps[at] && can_pair(steps[at])) pair_from(p, at);
    int kept = 0;
    for (int at = 0; at < p->steps.count; at++)
        if (steps[at]) steps[kept++] = steps[at];
    p->steps.count = kept;
}
