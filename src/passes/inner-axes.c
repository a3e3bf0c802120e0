/* Fusing: a step that had an axis moved to the end for it works along that axis where it lies. */
#include "passes/passes.h"

/* Shorter runs would leave vectors empty, and longer sums need doubles. */
enum { SHORTEST_RUN = 16, NARROWEST_PLANE = 32, LONGEST_SUM = 256 };

static const int *order_of(const km_step *transpose)
{
    return ((const km_selection *)transpose->attributes)->axes;
}

/* The axis that the step before this one moves to the end, leaving the rest in order, or -1. */
static int moved_axis(const km_step *step)
{
    const km_value *x = step->inputs[0];
    if (x->dtype != KM_FLOAT32 || !x->producer || x->producer->primitive != KM_TRANSPOSE) return -1;
    const int *order = order_of(x->producer);
    int last = km_rank(x) - 1;
    for (int axis = 1; axis < last; axis++)
        if (order[axis] < order[axis - 1]) return -1;
    return order[last];
}

static bool undoes(const km_step *back, const km_step *transpose)
{
    for (int axis = 0; axis < km_rank(back->outputs[0]); axis++)
        if (order_of(transpose)[order_of(back)[axis]] != axis) return false;
    return true;
}

/* Each plane becomes an image of one channel. */
static bool pool_planes(km_sliding *s, int axis)
{
    if (axis != 1 || s->width.out < NARROWEST_PLANE ||
        s->depth.size * s->height.size * s->width.size > LONGEST_SUM)
        return false;
    s->batch *= s->channels;
    s->channels = 1;
    return true;
}

/* Makes the step's attributes speak of `axis` of `x`, or returns false. */
static bool turn_to_axis(km_step *step, const km_value *x, int axis)
{
    if (step->primitive == KM_POOL) return pool_planes(step->attributes, axis);
    if (km_shape_product(&x->shape, axis + 1, km_rank(x)) < SHORTEST_RUN) return false;
    int later_axes = km_rank(x) - 1 - axis;
    if (step->primitive == KM_ARGMAX) {
        ((km_seeking *)step->attributes)->later_axes = later_axes;
    } else if (step->primitive == KM_SCAN) {
        km_scanning *how = step->attributes;
        if (how->kind != KM_SUM) return false;
        how->later_axes = later_axes;
    } else {
        if (step->columns > LONGEST_SUM || step->activation.kind || step->inputs[KM_SCALE] ||
            step->inputs[KM_BIAS] || step->inputs[KM_RESIDUAL])
            return false;
        step->attributes_size = sizeof later_axes;
        step->attributes = km_arena_copy(step->program->arena, &later_axes, sizeof later_axes);
    }
    return true;
}

/* `back` reads the step's result, and must move the axis back. It is NULL for an argmax. */
static bool skip_transposing(km_step *step, const km_step *back)
{
    int axis = moved_axis(step);
    const km_step *transpose = step->inputs[0]->producer;
    if (axis < 0 || (back && !undoes(back, transpose)) ||
        !turn_to_axis(step, transpose->inputs[0], axis))
        return false;
    step->inputs[0] = transpose->inputs[0];
    km_note_fused(step, transpose);
    return true;
}

/* The step before `back` takes its place, and is pruned from its own. */
static void skip_both_transposes(km_step *back)
{
    km_step *step = back->inputs[0]->producer;
    if (!step || back->inputs[0]->readers != 1 || !km_count(back->inputs[0])) return;
    km_primitive primitive = step->primitive;
    if (primitive != KM_POOL && primitive != KM_SCAN && primitive != KM_SOFTMAX) return;
    if (!skip_transposing(step, back)) return;
    km_note_fused(step, back);
    km_value **outputs = back->outputs;
    *back = *step;
    back->outputs = outputs;
}

static void fuse_transposes(km_program *p)
{
    if (p->root->disabled_passes & (KM_PASS_FUSE | KM_PASS_INNER_AXES)) return;
    KM_EACH (km_step, step, p->steps) {
        if (step->primitive == KM_ARGMAX) skip_transposing(step, NULL);
        if (step->primitive == KM_TRANSPOSE) skip_both_transposes(step);
    }
    km_prune(p);
}

const km_feature km_inner_axes_pass = {km_passes_role, (const km_pass[]){{fuse_transposes}, {0}}};
