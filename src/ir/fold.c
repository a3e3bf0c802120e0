/* Ending a step: what can be known of its outputs before any plan runs. */
#include "ir/program.h"

km_role km_evaluator_role = "an evaluator";

/* Constants up to this many elements are worked out while lowering, where layers can read them. */
enum { LARGEST_FOLDED = 4096, LARGEST_EVER_FOLDED = 1 << 24 };

static bool is_small(const km_value *value, int largest)
{
    int64_t count = 1;
    for (int axis = 0; axis < value->shape.rank; axis++) count *= value->shape.dims[axis];
    return km_shape_is_known(&value->shape) && count <= largest;
}

static bool can_be_partial(const km_value *value)
{
    bool is_index = value->dtype == KM_INT32 || value->dtype == KM_INT64;
    return is_index && value->shape.rank <= 2 && is_small(value, 2 * KM_MAX_RANK);
}

static bool can_fold(const km_step *step, bool *is_partial)
{
    for (int i = 0; i < step->input_count; i++) {
        const km_value *input = step->inputs[i];
        if (!input || input->is_constant) continue;
        if (!input->is_partial || !(step->flags & KM_ONLY_MOVES)) return false;
        *is_partial = true;
    }
    for (int i = 0; i < step->output_count; i++) {
        const km_value *output = step->outputs[i];
        int largest = step->program->root->folds_all ? LARGEST_EVER_FOLDED : LARGEST_FOLDED;
        if (*is_partial ? !can_be_partial(output) : !is_small(output, largest)) return false;
    }
    return true;
}

/* Makes a value with `data` a constant, or partial if an element is KM_UNKNOWN_ELEMENT. */
static void settle_partial(km_value *value)
{
    value->is_partial = false;
    for (int i = 0; i < km_count(value); i++)
        value->is_partial |= km_load_integer(value->dtype, value->data, i) == KM_UNKNOWN_ELEMENT;
    if (value->is_partial) return;
    value->is_constant = value->is_static = true;
    value->producer = NULL;
}

uint64_t km_fingerprint(km_value *value)
{
    if (!value->fingerprint && value->is_constant) {
        uint64_t kind = km_hash(value->dtype, &value->shape, sizeof value->shape);
        value->fingerprint = km_hash(kind, value->data, km_bytes(value));
    }
    return value->fingerprint;
}

static void fingerprint_outputs(km_step *step)
{
    uint64_t hash = km_hash(step->primitive, step->attributes, step->attributes_size);
    for (int i = 0; i < step->input_count; i++) {
        uint64_t input = step->inputs[i] ? km_fingerprint(step->inputs[i]) : 0;
        hash = km_hash(hash, &input, sizeof input);
    }
    hash += step->columns;
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        hash = km_hash(hash + output->dtype, &output->shape, sizeof output->shape);
        output->fingerprint = hash;
    }
}

km_value *km_step_end(km_step *step)
{
    km_program *p = step->program;
    const km_evaluator *evaluator = km_need_part(km_evaluator_role);
    evaluator->check(step);
    bool is_static = !(step->flags & (KM_IS_IMPURE | KM_HAS_EFFECT));
    p->root->has_effects |= !is_static;
    bool is_partial = false;
    bool folds = is_static && can_fold(step, &is_partial);
    if (folds) evaluator->evaluate(step, p->arena);
    if (!folds || is_partial) km_list_add(p->arena, &p->steps, step);

    for (int i = 0; i < step->input_count; i++)
        is_static &= !step->inputs[i] || step->inputs[i]->is_static;
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        output->is_static = is_static;
        if (folds && is_partial) {
            settle_partial(output);
        } else if (folds) {
            output->is_constant = true;
            output->producer = NULL;
        } else if (p->is_symbolic && can_be_partial(output)) {
            /* Wholly unknown, but it may yet be stacked with sizes that are known. */
            output->data = KM_ARRAY(p->arena, int64_t, 2 * KM_MAX_RANK);
            output->is_partial = true;
            for (int at = 0; at < km_count(output); at++)
                km_store_integer(output->dtype, output->data, at, KM_UNKNOWN_ELEMENT);
        }
    }
    if (is_static && !folds && !p->is_symbolic) fingerprint_outputs(step);
    return step->output_count ? step->outputs[0] : NULL;
}
