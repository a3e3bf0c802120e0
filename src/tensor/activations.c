/* The activations that are more than one scalar op. They take floats. */
#include "tensor/tensor.h"

#include <math.h>

km_value *km_relu(km_program *p, km_value *x, float slope, float ceiling, float threshold)
{
    if (threshold == 0 && slope == 0) return km_clamp(p, x, 0, ceiling);
    if (threshold == 0 && ceiling == INFINITY)
        return km_activate(p, x, (km_activation){KM_LEAKY_RELU, slope});
    km_value *y = x;
    if (threshold != 0) y = km_multiply(p, x, km_with_number(p, KM_GREATER, x, threshold));
    if (ceiling != INFINITY) y = km_clamp(p, y, 0, ceiling);
    if (slope == 0) return y;
    km_value *below = km_clamp(p, km_affine(p, x, 1, -threshold), -INFINITY, 0);
    return km_add(p, y, km_affine(p, below, slope, 0));
}

/* Shifting first keeps the digits of large logits. */
static km_value *below_largest(km_program *p, km_value *x, unsigned axes)
{
    return km_subtract(p, x, km_reduce(p, KM_MAX, x, axes, true));
}

km_value *km_softmax(km_program *p, km_value *x, unsigned axes)
{
    if (__builtin_popcount(axes) == 1) {
        int axis = __builtin_ctz(axes);
        return km_move_axis(p, km_softmax_rows(p, km_move_axis(p, x, axis, -1)), -1, axis);
    }
    x = km_unary(p, KM_EXP, below_largest(p, x, axes));
    return km_divide(p, x, km_reduce(p, KM_SUM, x, axes, true));
}

km_value *km_log_softmax(km_program *p, km_value *x, unsigned axes)
{
    x = below_largest(p, x, axes);
    km_value *total = km_reduce(p, KM_SUM, km_unary(p, KM_EXP, x), axes, true);
    return km_subtract(p, x, km_unary(p, KM_LOG, total));
}

km_value *km_sparsemax(km_program *p, km_value *x, int axis, bool adds_sums)
{
    x = km_move_axis(p, x, axis, -1);
    int length = km_dim(x, -1);
    km_value *sorted = km_take_along(p, x, km_ranked(p, x, length, true), -1);
    km_value *sums = km_scan(p, sorted, (km_scanning){.kind = KM_SUM});
    km_value *ranks = km_affine(p, km_iota(p, length), 1, 1);
    km_value *supports =
        km_binary(p, KM_GREATER, sorted, km_divide(p, km_affine(p, sums, 1, -1), ranks));
    km_value *total = km_reduce(p, KM_SUM, km_or_zero(p, supports, adds_sums ? sums : sorted),
                                km_last_axis(x), true);
    km_value *count = km_reduce(p, KM_SUM, supports, km_last_axis(x), true);
    x = km_subtract(p, x, km_divide(p, km_affine(p, total, 1, -1), count));
    return km_move_axis(p, km_clamp(p, x, 0, INFINITY), -1, axis);
}

km_value *km_glu(km_program *p, km_value *x, int axis)
{
    int size = km_dim(x, axis), half = km_size_over(size, 2);
    if (size != KM_UNKNOWN && size % 2)
        km_fail(KM_BAD_CONFIG, "glu needs an even size along axis %d, found %S", axis, &x->shape);
    km_value *gate = km_unary(p, KM_SIGMOID, km_slice(p, x, axis, half, half, 1));
    return km_multiply(p, km_slice(p, x, axis, 0, half, 1), gate);
}

km_value *km_mish(km_program *p, km_value *x)
{
    return km_multiply(p, x, km_unary(p, KM_TANH, km_unary(p, KM_SOFTPLUS, x)));
}

km_value *km_celu(km_program *p, km_value *x, float alpha)
{
    return km_activate(p, km_affine(p, x, 1 / alpha, 0), (km_activation){KM_ELU, 1, alpha});
}

km_value *km_log_sigmoid(km_program *p, km_value *x)
{
    return km_affine(p, km_unary(p, KM_SOFTPLUS, km_affine(p, x, -1, 0)), -1, 0);
}

km_value *km_tanh_shrink(km_program *p, km_value *x)
{
    return km_subtract(p, x, km_unary(p, KM_TANH, x));
}

/* NaN is not past the limit, so both shrinks give 0 for it. */
static km_value *is_past(km_program *p, km_value *x, km_value *limit)
{
    return km_binary(p, KM_GREATER, km_unary(p, KM_ABS, x), limit);
}

km_value *km_soft_shrink(km_program *p, km_value *x, km_value *limit)
{
    km_value *is_above = km_binary(p, KM_GREATER, x, limit);
    km_value *shrunk = km_select(p, is_above, km_subtract(p, x, limit), km_add(p, x, limit));
    return km_or_zero(p, is_past(p, x, limit), shrunk);
}

km_value *km_hard_shrink(km_program *p, km_value *x, km_value *limit)
{
    return km_or_zero(p, is_past(p, x, limit), x);
}

km_value *km_square_plus(km_program *p, km_value *x, km_value *b)
{
    km_value *root = km_unary(p, KM_SQRT, km_add(p, km_multiply(p, x, x), b));
    return km_affine(p, km_add(p, x, root), 0.5F, 0);
}

km_value *km_sparse_plus(km_program *p, km_value *x)
{
    km_value *ramp = km_activate(p, x, (km_activation){KM_HARD_SIGMOID, 0.5F});
    return km_select(p, km_with_number(p, KM_LESS, x, 1), km_multiply(p, ramp, ramp), x);
}

km_value *km_prelu(km_program *p, km_value *x, km_value *slope)
{
    km_value *below = km_multiply(p, km_clamp(p, x, -INFINITY, 0), slope);
    return km_add(p, km_clamp(p, x, 0, INFINITY), below);
}
