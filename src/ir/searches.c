#include "ir/searches.h"

km_value *km_bucketize(km_program *p, km_value *x, km_value *boundaries, bool passes_equal)
{
    bool fits =
        km_rank(boundaries) && (km_rank(boundaries) == 1 || km_rank(boundaries) == km_rank(x));
    for (int axis = 0; fits && axis < km_rank(boundaries) - 1; axis++)
        fits = km_sizes_agree(km_dim(boundaries, axis), km_dim(x, axis));
    if (!fits)
        km_fail(KM_BAD_CONFIG, "boundaries of shape %S do not fit shape %S", &boundaries->shape,
                &x->shape);
    km_value *inputs[] = {x, boundaries};
    return km_keeping_rows(
        km_emit(p, KM_BUCKETIZE, inputs, 2, KM_ATTRIBUTES(passes_equal), KM_INT32, x->shape),
        km_rank(boundaries) > 1 || boundaries->is_static);
}

static km_step *begin_finding(km_program *p, km_primitive primitive, km_value *x, km_found *found)
{
    km_step *step = km_step_begin(p, primitive, &x, 1, KM_NO_ATTRIBUTES);
    found->positions = km_step_output(step, KM_INT32, KM_SHAPE(km_dim(x, 0)));
    found->count = km_step_output(step, KM_INT32, KM_SCALAR);
    return step;
}

km_found km_find_true(km_program *p, km_value *bools)
{
    km_found found;
    km_step_end(begin_finding(p, KM_FIND_TRUE, bools, &found));
    return found;
}

km_found km_find_unique(km_program *p, km_value *rows, km_value **ids)
{
    km_found found;
    km_step *step = begin_finding(p, KM_UNIQUE, rows, &found);
    *ids = km_step_output(step, KM_INT32, found.positions->shape);
    km_step_end(step);
    return found;
}

km_survivors km_suppress(km_program *p, km_value *const *inputs, int most)
{
    km_step *step = km_step_begin(p, KM_SUPPRESS, inputs, KM_SUPPRESSION_INPUTS, KM_NO_ATTRIBUTES);
    int lanes = km_dim(inputs[KM_BOX_SCORES], 0);
    km_survivors kept = {0};
    kept.positions = km_step_output(step, KM_INT32, KM_SHAPE(lanes, most));
    kept.scores = km_step_output(step, KM_FLOAT32, KM_SHAPE(lanes, most));
    kept.counts = km_step_output(step, KM_INT32, KM_SHAPE(lanes));
    km_step_end(step);
    return kept;
}
