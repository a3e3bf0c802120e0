/* Fusing: a sum takes over the squaring before it, so a variance or a norm writes no tensor. */
#include "passes/passes.h"

/* Below this many values for each position of the outer axes, fusing a centre is slower. */
enum { FEWEST_VALUES = 65 };

static bool is_constant_along(const km_value *centre, const km_value *x, const km_reducing *how)
{
    for (int axis = km_max(how->from, km_rank(x) - km_rank(centre)); axis < how->to; axis++)
        if (km_dim(centre, axis - km_rank(x)) != 1) return false;
    return true;
}

static void take_squares(km_step *step)
{
    km_reducing *how = step->attributes;
    const km_value *squares = step->inputs[0];
    const km_step *squaring = squares->producer;
    if (how->kind > KM_MEAN || squares->dtype != KM_FLOAT32 || squares->readers != 1 || !squaring ||
        squaring->primitive != KM_ELEMENTWISE || !km_count(squares))
        return;
    const km_expression *expression = squaring->attributes;
    const km_term *first = expression->terms, *last = first + expression->count - 1;
    km_value *inputs[] = {squaring->inputs[first->operands[0]],
                          squaring->inputs[first->operands[1]]};
    bool has_centre = expression->count == 2 && first->op == KM_SUBTRACT &&
                      last->operands[0] == KM_MAX_OPERANDS && last->operands[1] == KM_MAX_OPERANDS;
    if (last->op != KM_MULTIPLY || !(has_centre || (first == last && inputs[0] == inputs[1])))
        return;
    bool is_short = km_shape_product(&squares->shape, how->from, km_rank(squares)) < FEWEST_VALUES;
    if (!km_shapes_equal(&inputs[0]->shape, &squares->shape) ||
        (has_centre && (is_short || !is_constant_along(inputs[1], squares, how))))
        return;
    how->squares = true;
    step->inputs = km_arena_copy(step->program->arena, inputs, sizeof inputs);
    step->input_count = 1 + has_centre;
    km_note_fused(step, squaring);
}

static void fuse_squares(km_program *p)
{
    if (p->root->disabled_passes & KM_PASS_FUSE) return;
    KM_EACH (km_step, step, p->steps)
        if (step->primitive == KM_REDUCE) take_squares(step);
    km_prune(p);
}

const km_feature km_squares_pass = {km_passes_role, (const km_pass[]){{fuse_squares}, {0}}};
