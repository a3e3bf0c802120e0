/*
 * Fusing: a 3 x 3 convolution reads through the concatenation and the upsampling before it, as in
 * a U-Net's decoder, so that neither writes its larger map.
 */
#include "ir/build.h"
#include "passes/passes.h"

/* The step of that kind which made `value` for one reader alone, perhaps through a view. */
static const km_step *made_by(km_value *value, km_primitive primitive)
{
    const km_step *step = km_viewed(value)->producer;
    return value->readers == 1 && step && step->primitive == primitive ? step : NULL;
}

/* The step that made `value` by repeating each entry along `axis`. It halves that in `shape`. */
static const km_step *doubling_of(km_value *value, km_shape *shape, int axis)
{
    const km_step *step = made_by(value, KM_BROADCAST);
    if (!step || shape->dims[axis] % 2) return NULL;
    shape->dims[axis] /= 2;
    km_shape single = *shape;
    km_shape_insert(&single, axis + 1, 1);
    bool is_doubling = km_shapes_equal(&step->inputs[0]->shape, &single) &&
                       km_dim(step->outputs[0], axis + 1) == 2;
    return is_doubling ? step : NULL;
}

/* Makes an input of `step` what it was before its height and width were doubled, if they were. */
static bool take_doubling(km_step *step, int input)
{
    km_shape shape = step->inputs[input]->shape;
    const km_step *down = doubling_of(step->inputs[input], &shape, 1);
    const km_step *across = down ? doubling_of(down->inputs[0], &shape, 2) : NULL;
    if (!across) return false;
    km_note_fused(step, across);
    step->inputs[input] = across->inputs[0];
    return true;
}

static void take_sources(km_program *p, km_step *step)
{
    km_sliding *s = step->attributes;
    km_value *source = step->inputs[KM_SOURCE];
    if (km_rank(source) != 4 || !km_allows_winograd(step)) return;
    const km_step *joining = made_by(source, KM_CONCATENATE);
    if (joining && joining->outputs[0] == source && joining->input_count == 2 &&
        *(int *)joining->attributes == 3 && km_dim(joining->inputs[0], 3) % KM_JOINED_UNIT == 0) {
        km_value **inputs = KM_ARRAY(p->arena, km_value *, KM_JOINED + 1);
        for (int i = 0; i < KM_JOINED; i++) inputs[i] = step->inputs[i];
        inputs[KM_SOURCE] = joining->inputs[0];
        inputs[KM_JOINED] = joining->inputs[1];
        step->inputs = inputs;
        step->input_count = KM_JOINED + 1;
        km_note_fused(step, joining);
        s->joined_channels = km_dim(inputs[KM_JOINED], 3);
        s->is_doubled[1] = take_doubling(step, KM_JOINED);
    }
    s->is_doubled[0] = take_doubling(step, KM_SOURCE);
}

void km_fuse_sources(km_program *p)
{
    KM_EACH (km_step, step, p->steps)
        if (step->primitive == KM_CONVOLUTION) take_sources(p, step);
    km_prune(p);
}
