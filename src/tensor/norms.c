/* Normalizing. */
#include "tensor/tensor.h"

#include <math.h>

km_value *km_along_axes(km_program *p, km_value *weight, const km_value *x, unsigned axes)
{
    km_shape shape = KM_SCALAR;
    for (int axis = __builtin_ctz(axes | 1U << KM_MAX_RANK); axis < km_rank(x); axis++)
        km_shape_append(&shape, axes >> axis & 1 ? km_dim(x, axis) : 1);
    return km_reshape(p, weight, shape);
}

km_value *km_inverse_deviation(km_program *p, km_value *variance, float epsilon)
{
    return km_unary(p, KM_RSQRT, km_affine(p, variance, 1, epsilon));
}

/* In this form the factor and the shift depend on weights alone, and join an epilogue. */
km_value *km_batch_normalize(km_program *p, km_value *x, km_value *mean, km_value *factor,
                             km_value *scale, km_value *offset)
{
    if (scale) factor = km_multiply(p, factor, scale);
    km_value *shift =
        km_subtract(p, offset ? offset : km_scalar(p, 0), km_multiply(p, mean, factor));
    return km_add(p, km_multiply(p, x, factor), shift);
}

km_value *km_standardize(km_program *p, km_value *x, unsigned axes, float epsilon, km_value *mask)
{
    x = km_cast(p, x, KM_FLOAT32);
    int first = axes ? __builtin_ctz(axes) : km_rank(x);
    if (!mask && axes == km_all_axes(x) >> first << first)
        return km_standardize_from(p, x, first, epsilon);
    km_moments moments = km_moments_of(p, x, axes, mask);
    return km_multiply(p, km_subtract(p, x, moments.mean),
                       km_inverse_deviation(p, moments.variance, epsilon));
}

km_value *km_unit_variance(km_program *p, km_value *x, unsigned axes, float epsilon)
{
    km_value *variance = km_moments_of(p, x, axes, NULL).variance;
    return km_multiply(p, x, km_inverse_deviation(p, variance, epsilon));
}

km_value *km_rms_normalize(km_program *p, km_value *x, unsigned axes, float epsilon)
{
    km_value *square = km_reduce(p, KM_MEAN, km_multiply(p, x, x), axes, true);
    return km_multiply(p, x, km_inverse_deviation(p, square, epsilon));
}

km_value *km_unit_length(km_program *p, km_value *x, unsigned axes, float least_square)
{
    x = km_cast(p, x, KM_FLOAT32);
    km_value *square = km_reduce(p, KM_SUM, km_multiply(p, x, x), axes, true);
    return km_multiply(p, x, km_unary(p, KM_RSQRT, km_clamp(p, square, least_square, INFINITY)));
}
