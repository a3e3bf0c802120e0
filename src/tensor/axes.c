/* New tensors of a given shape, and rearranging axes. */
#include "tensor/tensor.h"

km_value *km_fill(km_program *p, km_dtype dtype, km_shape shape, double value)
{
    return km_broadcast(p, km_typed_scalar(p, dtype, value), shape);
}

km_value *km_iota(km_program *p, int count)
{
    if (count == KM_UNKNOWN) return km_undecided(p, KM_INT32, KM_SHAPE(count));
    /* Nothing reads the entries of a long one while shapes are being found. */
    if (p->is_symbolic && count > UINT16_MAX + 1) return km_fill(p, KM_INT32, KM_SHAPE(count), 0);
    km_value *x = km_blank_constant(p, KM_INT32, KM_SHAPE(count));
    for (int i = 0; i < count; i++) ((int32_t *)x->data)[i] = i;
    return x;
}

km_value *km_expand_dims(km_program *p, km_value *x, int axis)
{
    km_shape shape = x->shape;
    km_shape_insert(&shape, km_axis(axis, shape.rank + 1), 1);
    return km_reshape(p, x, shape);
}

km_value *km_squeeze(km_program *p, km_value *x, int axis)
{
    km_shape shape = x->shape;
    if (!km_sizes_agree(km_dim(x, axis), 1))
        km_fail(KM_BAD_CONFIG, "cannot squeeze axis %d of %S.", axis, &shape);
    km_shape_remove(&shape, km_axis(axis, shape.rank));
    return km_reshape(p, x, shape);
}

km_value *km_merge_axes(km_program *p, km_value *x, int from, int to)
{
    km_shape shape = x->shape;
    int size = km_shape_product(&shape, from, to);
    for (int axis = from; axis < to; axis++) km_shape_remove(&shape, from);
    km_shape_insert(&shape, from, size);
    return km_reshape(p, x, shape);
}

km_value *km_flattened(km_program *p, km_value *x) { return km_merge_axes(p, x, 0, km_rank(x)); }

km_value *km_along_axis(km_program *p, km_value *vector, int axis, int rank)
{
    while (km_rank(vector) < rank - axis) vector = km_expand_dims(p, vector, -1);
    return vector;
}

km_value *km_move_axis(km_program *p, km_value *x, int from, int to)
{
    int rank = km_rank(x);
    km_shape order = {rank, {0, 1, 2, 3, 4, 5, 6, 7}};
    from = km_axis(from, rank);
    km_shape_remove(&order, from);
    km_shape_insert(&order, km_axis(to, rank), from);
    return km_transpose(p, x, order.dims);
}

km_value *km_reverse(km_program *p, km_value *x, int axis)
{
    int size = km_dim(x, axis);
    return size ? km_slice(p, x, axis, km_size_plus(size, -1), size, -1) : x;
}

/* The copies lie along a new axis, before `axis` if `side` is 0 and after it if `side` is 1. */
static km_value *copied(km_program *p, km_value *x, int axis, int times, int side)
{
    if (times == 1) return x;
    axis = km_axis(axis, km_rank(x));
    x = km_expand_dims(p, x, axis + side);
    km_shape shape = x->shape;
    shape.dims[axis + side] = times;
    return km_merge_axes(p, km_broadcast(p, x, shape), axis, axis + 2);
}

km_value *km_repeat(km_program *p, km_value *x, int axis, int times)
{
    return copied(p, x, axis, times, 1);
}

km_value *km_tile(km_program *p, km_value *x, int axis, int times)
{
    return copied(p, x, axis, times, 0);
}

km_value *km_concat(km_program *p, km_value *const *parts, int count, int axis)
{
    if (count < 1) km_fail(KM_BAD_CONFIG, "there is nothing to concatenate.");
    km_dtype dtype = parts[0]->dtype;
    km_value **cast = KM_ARRAY(p->arena, km_value *, count);
    for (int i = 1; i < count; i++) dtype = km_promote(dtype, parts[i]->dtype);
    for (int i = 0; i < count; i++) cast[i] = km_cast(p, parts[i], dtype);
    return km_concat_alike(p, cast, count, axis);
}

km_value *km_stack(km_program *p, km_value *const *parts, int count, int axis)
{
    km_value **expanded = KM_ARRAY(p->arena, km_value *, count);
    for (int i = 0; i < count; i++) expanded[i] = km_expand_dims(p, parts[i], axis);
    return km_concat(p, expanded, count, axis);
}
