/* Element-wise expressions, and copies, which are expressions of no terms. */
#include "gpu/dispatch.h"

static km_dtype first_dtype(const km_step *step, const km_term *term)
{
    const km_expression *expression = step->attributes;
    int operand = term->operands[0];
    return operand < KM_MAX_OPERANDS ? step->inputs[operand]->dtype
                                     : expression->terms[operand - KM_MAX_OPERANDS].dtype;
}

static bool has_terms(const km_step *step)
{
    const km_expression *expression = step->attributes;
    for (const km_term *term = expression->terms; term < expression->terms + expression->count;
         term++)
        if (!km_gpu_has_term(term, first_dtype(step, term))) return false;
    return true;
}

/* Ends a dispatch of fours.wgsl. A buffer has room for a whole last vector. */
static void launch_fours(km_gpu_dispatch *d, km_value *out)
{
    km_gpu_write(d, "out", out, 4);
    km_gpu_size(d, "elements", km_count(out));
    km_gpu_launch_each(d, km_divide_up(km_count(out), 4));
}

void km_gpu_copy(km_gpu_plan *plan, km_value *from, km_gpu_map map, km_value *to)
{
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "fours");
    km_gpu_read_mapped(d, "result", from, 4, map);
    launch_fours(d, to);
}

/* Slots are numbered as operands are: the step's inputs, and then its terms. */
enum { SLOTS = KM_MAX_OPERANDS + KM_MAX_TERMS };
_Static_assert(SLOTS <= 64, "a set of slots is a word");

/* The sets of slots that a dispatch must read and work out, to have one slot. */
typedef struct {
    uint64_t read, worked;
} needs;

typedef struct {
    km_gpu_plan *plan;
    const km_step *step;
    km_value *stored[SLOTS]; /* the inputs, and the terms that earlier dispatches worked out */
    needs needs[SLOTS];
} evaluation;

static const km_term *term_at(const evaluation *e, int slot)
{
    return &((const km_expression *)e->step->attributes)->terms[slot - KM_MAX_OPERANDS];
}

static bool has_slot(uint64_t set, int slot) { return set >> slot & 1; }

static needs needs_of(const evaluation *e, int slot)
{
    const km_term *term = term_at(e, slot);
    needs all = {.worked = 1ULL << slot};
    for (int i = 0; i < term->operand_count; i++) {
        all.read |= e->needs[term->operands[i]].read;
        all.worked |= e->needs[term->operands[i]].worked;
    }
    return all;
}

static int count_bound(const evaluation *e, uint64_t set)
{
    int count = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        count += has_slot(set, slot) && !km_gpu_is_scalar(e->stored[slot]);
    return count;
}

/* One dispatch, which works out the term in the slot `last`. */
static void store_term(evaluation *e, int last, km_value *out)
{
    needs own = e->needs[last];
    km_gpu_dispatch *d = km_gpu_new_dispatch(e->plan, "fours library");
    if (km_can_fail(term_at(e, last)->op, out->dtype)) { /* only an expression's last term can */
        km_gpu_include(d, "division");
        km_gpu_allow_failing(d);
    }
    for (int slot = 0; slot < last; slot++)
        if (has_slot(own.read, slot))
            km_gpu_read_mapped(d, km_format(d->arena, "x%d_", slot), e->stored[slot], 4,
                               km_gpu_broadcasting(&e->stored[slot]->shape, &out->shape));

    const char *type = km_gpu_type(out->dtype);
    km_gpu_print(d, "fn result4(at: i32, n: i32) -> vec4<%s> {\n  var v = vec4<%s>();\n", type,
                 type);
    for (int slot = 0; slot < last; slot++)
        if (has_slot(own.read, slot)) km_gpu_print(d, "  let x%d = x%d_4(at, n);\n", slot, slot);
    km_gpu_print(d, "  for (var i = 0; i < 4; i++) {\n    if i >= n { break; }\n");
    for (int slot = 0; slot <= last; slot++) {
        if (has_slot(own.read, slot)) km_gpu_print(d, "    let v%d = x%d[i];\n", slot, slot);
        if (!has_slot(own.worked & ~own.read, slot)) continue;
        const km_term *term = term_at(e, slot);
        km_gpu_print(d, "    let v%d = as_%T(", slot, term->dtype);
        km_gpu_print_term(d, term, first_dtype(e->step, term));
        km_gpu_print(d, ");\n");
    }
    km_gpu_print(d, "    v[i] = v%d;\n  }\n  return v;\n}\n", last);
    launch_fours(d, out);
    e->stored[last] = out;
    e->needs[last] = (needs){.read = 1ULL << last};
}

/* Where a term needs more tensors than can be bound, its operands get dispatches of their own. */
static void plan_expression(km_gpu_plan *plan, const km_step *step)
{
    enum { MOST_BOUND = KM_GPU_BINDINGS - 2 };
    evaluation e = {plan, step};
    km_value *out = step->outputs[0];
    for (int i = 0; i < step->input_count; i++) {
        e.stored[i] = step->inputs[i];
        e.needs[i].read = 1ULL << i;
    }
    int end = KM_MAX_OPERANDS + ((const km_expression *)step->attributes)->count;
    for (int slot = KM_MAX_OPERANDS; slot < end; slot++) {
        const int *operand = term_at(&e, slot)->operands;
        for (; count_bound(&e, needs_of(&e, slot).read) > MOST_BOUND; operand++) {
            if (e.stored[*operand]) continue;
            km_dtype dtype = term_at(&e, *operand)->dtype;
            store_term(&e, *operand, km_new_value(plan->program, dtype, &out->shape));
        }
        e.needs[slot] = needs_of(&e, slot);
    }
    store_term(&e, end - 1, out);
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_ELEMENTWISE, plan_expression, has_terms, .extra_bindings = 1, .works_in_turns = true,
     .reads_once = true},
    {0},
};
const km_feature km_gpu_elementwise = {km_gpu_role, PRIMITIVES};
