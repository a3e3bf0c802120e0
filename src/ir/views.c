/* Views: the same bytes under another shape. */
#include "ir/build.h"

static int64_t known_product(const km_shape *shape, int skipped_axis)
{
    int64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis == skipped_axis) continue;
        if (shape->dims[axis] == KM_UNKNOWN) return KM_UNKNOWN;
        int size = km_size(shape->dims[axis]);
        if ((double)product * size >= 0x1p62)
            km_fail(KM_LIMIT, "a tensor of shape %S is too large.", shape);
        product *= size;
    }
    return product;
}

static _Noreturn void refuse(const km_value *x, const km_shape *shape)
{
    km_fail(KM_BAD_CONFIG, "cannot reshape %S to %S.", &x->shape, shape);
}

km_value *km_viewed(km_value *x)
{
    return x->producer && x->producer->primitive == KM_VIEW ? x->producer->inputs[0] : x;
}

km_value *km_reinterpret(km_program *p, km_value *x, km_dtype dtype, km_shape shape)
{
    x = km_viewed(x);
    return km_keeping_rows(km_emit(p, KM_VIEW, &x, 1, KM_NO_ATTRIBUTES, dtype, shape), true);
}

km_value *km_reshape(km_program *p, km_value *x, km_shape shape)
{
    int64_t before = known_product(&x->shape, -1);
    int64_t after = known_product(&shape, -1);
    if (before != after && before != KM_UNKNOWN && after != KM_UNKNOWN) refuse(x, &shape);
    if (km_shapes_equal(&x->shape, &shape)) return x;
    return km_reinterpret(p, x, x->dtype, shape);
}

km_value *km_reshape_inferring(km_program *p, km_value *x, km_shape shape, int axis)
{
    axis = km_axis(axis, shape.rank);
    shape.dims[axis] = KM_UNKNOWN;
    int64_t count = known_product(&x->shape, -1);
    int64_t others = known_product(&shape, axis);
    if (count != KM_UNKNOWN && others != KM_UNKNOWN) {
        if (!others || count % others) refuse(x, &shape);
        shape.dims[axis] = km_size(count / others);
    }
    return km_reshape(p, x, shape);
}
