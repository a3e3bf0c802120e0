/* Lets two threads run the directions of a recurrent layer, since one sample cannot be split. */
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
    return step->primitive == KM_RECURRENCE && ((km_recurring *)step->attributes)->count == 1 &&
           km_count(step->outputs[KM_FINAL_HIDDEN]) > 0;
}

static km_value **joined(km_arena *arena, km_value **first, km_value **second, int count)
{
    km_value **both = KM_ARRAY(arena, km_value *, 2 * count);
    for (int i = 0; i < 2 * count; i++) both[i] = i < count ? first[i] : second[i - count];
    return both;
}

/* Makes `second` the other direction of `first`. */
static void join(km_step *first, const km_step *second)
{
    km_arena *arena = first->program->arena;
    km_recurring *recurring = first->attributes;
    recurring->directions[recurring->count++] = ((km_recurring *)second->attributes)->directions[0];
    first->inputs = joined(arena, first->inputs, second->inputs, KM_RECURRENCE_INPUTS);
    first->outputs = joined(arena, first->outputs, second->outputs, KM_RECURRENCE_OUTPUTS);
    first->input_count *= 2;
    first->output_count *= 2;
    for (int i = 0; i < first->output_count; i++) first->outputs[i]->producer = first;
    km_note_fused(first, second);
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
        if (step->flags & (KM_IS_IMPURE | KM_HAS_EFFECT)) return;
        if (reads_any(step, waiting, waiting_count)) {
            waiting[waiting_count++] = step;
        } else if (!can_pair(step)) {
            ready[ready_count++] = step;
        } else {
            join(waiting[0], step);
            for (int i = 0; i < ready_count; i++) steps[first++] = ready[i];
            for (int i = 0; i < waiting_count; i++) steps[first++] = waiting[i];
            while (first <= at) steps[first++] = NULL;
            return;
        }
    }
}

static void pair_steps(km_program *p)
{
    km_step **steps = (km_step **)p->steps.items;
    for (int at = 0; at < p->steps.count; at++)
        if (steps[at] && can_pair(steps[at])) pair_from(p, at);
    int kept = 0;
    for (int at = 0; at < p->steps.count; at++)
        if (steps[at]) steps[kept++] = steps[at];
    p->steps.count = kept;
}

const km_feature km_pairing_pass = {km_passes_role, (const km_pass[]){{pair_steps}, {0}}};
