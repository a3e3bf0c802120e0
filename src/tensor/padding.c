/* Padding one axis. */
#include "tensor/tensor.h"

static km_value *between(km_program *p, km_value *before, km_value *x, km_value *after, int axis)
{
    return km_concat(p, (km_value *[]){before, x, after}, 3, axis);
}

km_value *km_pad_axis_with(km_program *p, km_value *x, int axis, int before, int after,
                           km_value *filler)
{
    km_shape head = x->shape, tail = x->shape;
    head.dims[axis] = before;
    tail.dims[axis] = after;
    return between(p, km_broadcast(p, filler, head), x, km_broadcast(p, filler, tail), axis);
}

km_value *km_pad_axis(km_program *p, km_value *x, int axis, int before, int after, double value)
{
    int befores[KM_MAX_RANK] = {0}, afters[KM_MAX_RANK] = {0};
    axis = km_axis(axis, km_rank(x));
    if (before == KM_UNKNOWN || after == KM_UNKNOWN)
        return km_pad_axis_with(p, x, axis, before, after, km_typed_scalar(p, x->dtype, value));
    befores[axis] = before;
    afters[axis] = after;
    return km_pad(p, x, befores, afters, value);
}

km_value *km_mirror_axis(km_program *p, km_value *x, int axis, int before, int after, int skip)
{
    int length = km_dim(x, axis);
    if (!before && !after) return x;
    if (length != KM_UNKNOWN && km_max(before, after) > length - skip)
        km_fail(KM_BAD_CONFIG, "cannot mirror %d entries of an axis of %d", km_max(before, after),
                length);
    km_value *head = before ? km_slice(p, x, axis, km_size_plus(before, skip - 1), before, -1)
                            : km_slice(p, x, axis, 0, 0, 1);
    km_value *tail = after ? km_slice(p, x, axis, km_size_plus(length, -1 - skip), after, -1)
                           : km_slice(p, x, axis, 0, 0, 1);
    return between(p, head, x, tail, axis);
}
