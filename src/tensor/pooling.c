/* Max pooling in any dtype. The pooling kernel takes only floats. */
#include "tensor/tensor.h"

typedef struct {
    km_value *(*pool)(km_program *p, km_value *x, const km_window *window, const km_shape *result);
} integer_pooler;
static km_role integer_pooler_role = "pooling wide integers";

/* Floats do not hold every int32 or int64, so each axis is reduced in turn. */
static km_value *pool_by_axis(km_program *p, km_value *x, const km_window *window,
                              const km_shape *result)
{
    for (int axis = 1; axis <= window->rank; axis++) {
        int size = window->size[axis - 1], stride = window->stride[axis - 1];
        int dilation = window->dilation[axis - 1], reach = (size - 1) * dilation + 1;
        int missing = km_max((result->dims[axis] - 1) * stride - km_dim(x, axis) + reach, 0);
        int before = window->same ? missing / 2 : window->before[axis - 1];
        x = km_pad_axis(p, x, axis, before, km_max(missing - before, 0), -km_highest(x->dtype) - 1);
        x = km_reduce(p, KM_MAX, km_windows(p, x, axis, size, stride, dilation), 2U << axis, false);
    }
    return x;
}

const km_feature km_integer_pooling = {integer_pooler_role, &(const integer_pooler){pool_by_axis}};

km_value *km_max_pool(km_program *p, km_value *x, const km_window *window)
{
    km_value *pooled = km_cast(p, km_pool(p, KM_MAX, km_cast(p, x, KM_FLOAT32), window), x->dtype);
    if (x->dtype != KM_INT32 && x->dtype != KM_INT64) return pooled;
    const integer_pooler *exact = km_need_part(integer_pooler_role);
    return p->is_symbolic ? pooled : exact->pool(p, x, window, &pooled->shape);
}
