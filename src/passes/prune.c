#include "passes/passes.h"

static void count_reader(km_value *value)
{
    if (value) value->readers++;
}

static void reset_readers(km_value **values, int count)
{
    for (int i = 0; i < count; i++)
        if (values[i]) values[i]->readers = 0;
}

/* A static step is computed on demand instead. In a symbolic program it may depend on the batch. */
static bool is_needed(const km_step *step)
{
    bool is_used = step->flags & KM_HAS_EFFECT;
    for (int i = 0; i < step->output_count; i++) {
        const km_value *output = step->outputs[i];
        is_used |= output->readers && (!output->is_static || step->program->is_symbolic);
    }
    return is_used;
}

void km_prune(km_program *p)
{
    KM_EACH (km_step, step, p->steps) {
        reset_readers(step->inputs, step->input_count);
        reset_readers(step->outputs, step->output_count);
    }
    KM_EACH (km_value, output, p->outputs) count_reader(output);
    int first_kept = p->steps.count;
    for (int at = p->steps.count - 1; at >= 0; at--) {
        km_step *step = p->steps.items[at];
        if (!is_needed(step)) continue;
        for (int i = 0; i < step->input_count; i++) count_reader(step->inputs[i]);
        p->steps.items[--first_kept] = step;
    }
    if (!first_kept) return;
    p->steps.items += first_kept;
    p->steps.count -= first_kept;
    p->steps.capacity -= first_kept;
}
