/* Reading and writing at positions that only running can tell. */
#include "ir/build.h"

/* Fills in `inputs`, one for each axis of `x`. Returns whether the first axis is taken whole. */
static bool place_part(km_program *p, const km_value *x, const km_shape *part,
                       km_value *const *starts, km_value **inputs)
{
    bool fits = part->rank == km_rank(x);
    for (int axis = 0; fits && axis < part->rank; axis++) {
        fits = km_dim(x, axis) == KM_UNKNOWN || part->dims[axis] <= km_dim(x, axis);
        km_value *start = km_reshape(p, starts[axis], KM_SCALAR);
        inputs[axis] = start->dtype == KM_INT32 ? start : km_cast(p, start, KM_INT64);
    }
    if (!fits) km_fail(KM_BAD_CONFIG, "a part of shape %S does not fit in %S.", part, &x->shape);
    return part->rank && part->dims[0] == km_dim(x, 0) && km_known_integer(starts[0], 0) == 0;
}

km_value *km_dynamic_slice(km_program *p, km_value *x, km_value *const *starts, km_shape shape)
{
    km_value *inputs[1 + KM_MAX_RANK] = {x};
    bool keeps_rows = place_part(p, x, &shape, starts, inputs + 1);
    return km_keeping_rows(
        km_emit(p, KM_DYNAMIC_SLICE, inputs, 1 + shape.rank, KM_NO_ATTRIBUTES, x->dtype, shape),
        keeps_rows);
}

km_value *km_update_slice(km_program *p, km_value *x, km_value *patch, km_value *const *starts)
{
    km_value *inputs[2 + KM_MAX_RANK] = {x, km_cast(p, patch, x->dtype)};
    bool keeps_rows = place_part(p, x, &patch->shape, starts, inputs + 2);
    return km_keeping_rows(
        km_emit(p, KM_UPDATE_SLICE, inputs, 2 + km_rank(x), KM_NO_ATTRIBUTES, x->dtype, x->shape),
        keeps_rows);
}

km_value *km_batched_gather(km_program *p, km_value *x, km_value *indices, km_gathering how)
{
    if (!km_is_real(indices->dtype))
        km_fail(KM_BAD_CONFIG, "indices must be integers, not %T.", indices->dtype);
    how.axis = km_axis(how.axis, km_rank(x));
    bool agrees = how.batch_axes >= 0 && how.batch_axes <= km_min(how.axis, km_rank(indices));
    for (int axis = 0; agrees && axis < how.batch_axes; axis++)
        agrees = km_sizes_agree(km_dim(x, axis), km_dim(indices, axis));
    if (!agrees)
        km_fail(KM_BAD_CONFIG, "shapes %S and %S do not share %d batch axes before axis %d.",
                &x->shape, &indices->shape, how.batch_axes, how.axis);
    km_shape shape = x->shape;
    km_shape_remove(&shape, how.axis);
    for (int axis = km_rank(indices); axis-- > how.batch_axes;)
        km_shape_insert(&shape, how.axis, km_dim(indices, axis));
    km_step *step = km_step_begin(p, KM_GATHER, (km_value *[]){x, indices}, 2, KM_ATTRIBUTES(how));
    /* Only `x` may be partial: an unknown index cannot be followed. */
    if (indices->is_constant) step->flags |= KM_ONLY_MOVES;
    step->keeps_rows = how.axis || x->is_static;
    km_step_output(step, x->dtype, shape);
    return km_step_end(step);
}

km_value *km_scatter(km_program *p, km_value *x, km_value *positions, km_value *rows,
                     km_scatter_mode mode)
{
    km_shape shape = KM_SHAPE(km_count(positions), km_dim(x, 1));
    km_value *inputs[] = {x, positions, km_reshape(p, km_cast(p, rows, x->dtype), shape)};
    return km_emit(p, KM_SCATTER, inputs, 3, KM_ATTRIBUTES(mode), x->dtype, x->shape);
}
