/* Reductions over any axes. */
#include "ir/searches.h"
#include "tensor/tensor.h"

#include <math.h>

/* Each run of neighbouring axes is one step. The longest goes first, as it shrinks `x` most. */
static km_reducing longest_run(const km_value *x, unsigned axes)
{
    km_reducing longest = {0};
    for (int from = 0, to, most = KM_UNKNOWN; from < km_rank(x); from = to + 1) {
        to = from + __builtin_ctz(~axes >> from);
        int size = km_shape_product(&x->shape, from, to);
        if (to == from || size < most) continue;
        most = size;
        longest = (km_reducing){.from = from, .to = to};
    }
    return longest;
}

km_value *km_reduce(km_program *p, km_reduction kind, km_value *x, unsigned axes, bool keep_dims)
{
    if (kind == KM_MEAN || !km_is_real(x->dtype)) x = km_cast(p, x, KM_FLOAT32);
    if (x->dtype == KM_BOOL && kind != KM_MAX && kind != KM_MIN) x = km_cast(p, x, KM_INT32);
    km_shape result = x->shape;
    for (int axis = km_rank(x); axis-- > 0;) {
        if (axes >> axis & 1) result.dims[axis] = 1;
        if (axes >> axis & 1 && !keep_dims) km_shape_remove(&result, axis);
    }
    for (axes &= km_all_axes(x); axes;) {
        km_reducing run = longest_run(x, axes);
        run.kind = kind;
        x = km_reduce_range(p, x, run);
        axes &= ~((1U << run.to) - (1U << run.from));
    }
    return km_reshape(p, x, result);
}

static km_value *masked_mean(km_program *p, km_value *x, unsigned axes, km_value *mask)
{
    if (!mask) return km_reduce(p, KM_MEAN, x, axes, true);
    km_value *weights = km_broadcast(p, km_cast(p, mask, KM_FLOAT32), x->shape);
    km_value *count = km_affine(p, km_reduce(p, KM_SUM, weights, axes, true), 1, 1e-7F);
    x = km_or_zero(p, mask, x);
    return km_divide(p, km_reduce(p, KM_SUM, x, axes, true), count);
}

km_moments km_moments_of(km_program *p, km_value *x, unsigned axes, km_value *mask)
{
    km_value *mean = masked_mean(p, x, axes, mask);
    km_value *centered = km_subtract(p, x, mean);
    return (km_moments){mean, masked_mean(p, km_multiply(p, centered, centered), axes, mask)};
}

km_value *km_vector_norm(km_program *p, km_value *x, double order, unsigned axes, bool keep_dims)
{
    if (order == 0)
        return km_reduce(p, KM_SUM, km_cast(p, km_cast(p, x, KM_BOOL), KM_FLOAT32), axes,
                         keep_dims);
    if (order != 2) x = km_unary(p, KM_ABS, x);
    if (isinf(order)) return km_reduce(p, order > 0 ? KM_MAX : KM_MIN, x, axes, keep_dims);
    return km_raise(p, km_reduce(p, KM_SUM, km_raise(p, x, order), axes, keep_dims), 1 / order);
}

/* A logit that is not finite has no chance. */
km_value *km_pick_classes(km_program *p, km_value *logits, km_value *draws)
{
    if (!km_dim(logits, -1)) km_fail(KM_BAD_CONFIG, "there are no classes to draw from");
    km_value *is_finite = km_with_number(p, KM_LESS, logits, INFINITY);
    logits = km_select(p, is_finite, logits, km_scalar(p, -INFINITY));
    km_value *ends = km_scan(p, km_softmax_rows(p, logits), (km_scanning){.kind = KM_SUM});
    km_value *total = km_reduce(p, KM_MAX, ends, km_last_axis(ends), true);
    return km_bucketize(p, km_multiply(p, km_clamp(p, draws, 0, 1 - 0x1p-23F), total), ends, true);
}
