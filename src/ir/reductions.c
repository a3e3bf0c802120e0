/* Steps that work along axes: reductions, running totals, normalizing and ranking. */
#include "ir/build.h"

km_value *km_reduce_range(km_program *p, km_value *x, km_reducing how)
{
    km_shape shape = x->shape;
    for (int axis = how.from; axis < how.to; axis++) shape.dims[axis] = 1;
    return km_keeping_rows(km_emit(p, KM_REDUCE, &x, 1, KM_ATTRIBUTES(how), x->dtype, shape),
                           how.from > 0);
}

km_value *km_standardize_from(km_program *p, km_value *x, int first, float epsilon)
{
    int columns = km_shape_product(&x->shape, first, km_rank(x));
    x = km_emit_with_epilogue(p, KM_STANDARDIZE, x, NULL, KM_ATTRIBUTES(epsilon), &x->shape,
                              columns);
    return km_keeping_rows(x, first > 0);
}

km_value *km_softmax_rows(km_program *p, km_value *x)
{
    x = km_emit_with_epilogue(p, KM_SOFTMAX, x, NULL, KM_NO_ATTRIBUTES, &x->shape, km_dim(x, -1));
    return km_keeping_rows(x, km_rank(x) > 1);
}

km_value *km_scan(km_program *p, km_value *x, km_scanning how)
{
    return km_keeping_rows(km_emit(p, KM_SCAN, &x, 1, KM_ATTRIBUTES(how), x->dtype, x->shape),
                           km_axis(-1, km_rank(x)) > 0);
}

static km_value *find_positions(km_program *p, km_primitive primitive, km_value *x, int count,
                                km_seeking how)
{
    km_shape shape = x->shape;
    int axis = km_axis(-1, shape.rank);
    if (shape.dims[axis] != KM_UNKNOWN && count > shape.dims[axis])
        km_fail(KM_BAD_CONFIG, "cannot take the first %d of %d entries", count, shape.dims[axis]);
    shape.dims[axis] = count;
    return km_keeping_rows(km_emit(p, primitive, &x, 1, KM_ATTRIBUTES(how), KM_INT32, shape),
                           axis > 0);
}

km_value *km_argmax(km_program *p, km_value *x, km_seeking how)
{
    return find_positions(p, KM_ARGMAX, x, 1, how);
}

km_value *km_ranked(km_program *p, km_value *x, int count, bool is_descending)
{
    return find_positions(p, KM_SORT, x, count, (km_seeking){.is_largest = is_descending});
}
