#include "passes/passes.h"

#include "cpu/statics.h"

static void count_reader(km_value *value)
{
    if (!value) return;
    value->is_live = true;
    value->readers++;
}

static void reset_readers(km_value **values, int count)
{
    for (int i = 0; i < count; i++) {
        if (!values[i]) continue;
        values[i]->is_live = false;
        values[i]->readers = 0;
    }
}

/* Static steps are worked out on demand instead; with an unknown size they are not really static.
 */
static bool is_needed(const km_step *step)
{
    bool is_needed = step->op->flags & KM_OP_EFFECT;
    for (int i = 0; i < step->output_count; i++) {
        const km_value *output = step->outputs[i];
        is_needed |= output->is_live && (!output->is_static || step->program->is_symbolic);
    }
    return is_needed;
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

static bool has_work(const km_step *step)
{
    bool has_work = step->op->flags & KM_OP_EFFECT;
    for (int i = 0; i < step->output_count; i++)
        has_work |= km_tensor_bytes(step->outputs[i]->dtype, &step->outputs[i]->shape) > 0;
    return has_work && step->op->run;
}

void km_compile(km_program *p)
{
    const km_origin *outer = km_blame;
    km_prune(p);
    if (!(p->root->disabled_passes & KM_PASS_FUSE)) km_fuse(p);
#ifdef KM_THREADS
    km_pair_steps(p);
#endif
    KM_EACH (km_value, input, p->inputs) km_tensor_bytes(input->dtype, &input->shape);
    KM_EACH (km_step, step, p->steps) {
        km_blame = step->origin;
        if (has_work(step) && step->op->prepare) step->op->prepare(p, step);
    }
    /* Only now, so that a weight which one step packs and another reads plain is packed in place.
     */
    KM_EACH (km_step, step, p->steps) {
        km_blame = step->origin;
        for (int i = 0; i < step->input_count; i++)
            if (step->inputs[i] && step->inputs[i]->is_static) km_resolve(p, step->inputs[i]);
    }
    km_blame = outer;
    KM_EACH (km_value, output, p->outputs)
        if (output->is_static) km_resolve(p, output);
    km_place_values(p);

    int kept = 0;
    KM_EACH (km_step, step, p->steps)
        if (has_work(step)) p->steps.items[kept++] = step;
    p->steps.count = kept;
}

void km_run_step(km_step *step)
{
    km_blame = step->origin;
    step->op->run(step);
}

void km_run_program(km_program *p)
{
    const km_origin *outer = km_blame;
    for (int i = 0; i < p->steps.count; i++) km_run_step(p->steps.items[i]);
    km_blame = outer;
}
