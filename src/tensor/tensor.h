/*
 * Mathematics composed from primitives. Each thing is written here once, and layers, functions and
 * other front ends only map their names and options onto it. Bit i of `axes` selects axis i.
 */
#pragma once

#include "ir/build.h"

/* elementwise.c, with numpy's broadcasting. */
km_dtype km_promote(km_dtype first, km_dtype second); /* the narrowest that holds both */

km_value *km_activate(km_program *p, km_value *x, km_activation activation); /* casts to float */
km_value *km_unary(km_program *p, km_scalar_op op, km_value *x);             /* no parameters */
km_value *km_clamp(km_program *p, km_value *x, float low, float high);
km_value *km_affine(km_program *p, km_value *x, float scale, float offset);

/* The operands are promoted, and then cast to floats or bools if the op takes only those. */
km_value *km_binary(km_program *p, km_scalar_op op, km_value *a, km_value *b);
km_value *km_add(km_program *p, km_value *a, km_value *b);
km_value *km_subtract(km_program *p, km_value *a, km_value *b);
km_value *km_multiply(km_program *p, km_value *a, km_value *b);
km_value *km_divide(km_program *p, km_value *a, km_value *b);
km_value *km_with_number(km_program *p, km_scalar_op op, km_value *x,
                         double number); /* x's dtype */
km_value *km_select(km_program *p, km_value *condition, km_value *yes, km_value *no);
km_value *km_or_zero(km_program *p, km_value *condition, km_value *x);
km_value *km_not(km_program *p, km_value *x);
km_value *km_raise(km_program *p, km_value *x, double exponent);

double km_highest(km_dtype integers);
km_value *km_saturate(km_program *p, km_value *x, km_dtype dtype); /* a cast that clamps */

/* The nearest number of a narrow float type, still held as float32. */
typedef enum { KM_FLOAT16, KM_BFLOAT16, KM_FLOAT8 } km_narrow_float;
km_value *km_narrow(km_program *p, km_value *x, km_narrow_float type);

/* axes.c */
km_value *km_fill(km_program *p, km_dtype dtype, km_shape shape, double value);
km_value *km_iota(km_program *p, int count); /* int32 0, 1, 2... */
km_value *km_expand_dims(km_program *p, km_value *x, int axis);
km_value *km_squeeze(km_program *p, km_value *x, int axis);
km_value *km_merge_axes(km_program *p, km_value *x, int from, int to); /* [from, to) become one */
km_value *km_flattened(km_program *p, km_value *x);
km_value *km_along_axis(km_program *p, km_value *vector, int axis, int rank); /* to broadcast */
km_value *km_move_axis(km_program *p, km_value *x, int from, int to);
km_value *km_reverse(km_program *p, km_value *x, int axis);
km_value *km_repeat(km_program *p, km_value *x, int axis, int times); /* a a b b */
km_value *km_tile(km_program *p, km_value *x, int axis, int times);   /* a b a b */
km_value *km_concat(km_program *p, km_value *const *parts, int count, int axis);
km_value *km_stack(km_program *p, km_value *const *parts, int count, int axis);

/* padding.c */
km_value *km_pad_axis(km_program *p, km_value *x, int axis, int before, int after, double value);
km_value *km_pad_axis_with(km_program *p, km_value *x, int axis, int before, int after,
                           km_value *filler);
/* `skip` is 1 to leave the edge out of its reflection. */
km_value *km_mirror_axis(km_program *p, km_value *x, int axis, int before, int after, int skip);

/* indexing.c */

/* Like numpy.take. A negative index fails unless `wraps`. */
km_value *km_gather(km_program *p, km_value *x, km_value *indices, int axis, bool wraps);
km_value *km_take_along(km_program *p, km_value *x, km_value *indices, int axis);
/* km_slice(), where an unknown `begin` may follow from the size of the batch. */
km_value *km_slice_from(km_program *p, km_value *x, int axis, int begin, int size);
/* `size` entries from the integer scalar `start`, which may depend on data. */
km_value *km_slice_at(km_program *p, km_value *x, int axis, km_value *start, int size);
/* A scalar. If `x` was joined from parts, it is the part itself, so a constant stays one. */
km_value *km_element_at(km_program *p, km_value *x, int index);
/*
 * `to - from`, where both are computed from one scalar so that it cancels, as in 2 * i and
 * 2 * (i + 1); otherwise 0. It ignores rounding and overflow, so the caller checks it when it runs.
 */
double km_fixed_distance(const km_value *from, const km_value *to);
/* km_scatter() at `positions` in the first `depth` axes of `x`, merged. */
km_value *km_scatter_along(km_program *p, km_value *x, int depth, km_value *positions,
                           km_value *rows, km_scatter_mode mode);
km_value *km_keep_where(km_program *p, km_value *x, km_value *mask, int axis);
km_value *km_positions_where(km_program *p, km_value *mask); /* int32 [count, rank] */

/* statistics.c */

static inline unsigned km_last_axis(const km_value *x) { return 1U << km_axis(-1, km_rank(x)); }
static inline unsigned km_all_axes(const km_value *x) { return (1U << km_rank(x)) - 1; }

/* KM_MAX and KM_MIN on bools are any and all. */
km_value *km_reduce(km_program *p, km_reduction kind, km_value *x, unsigned axes, bool keep_dims);

typedef struct {
    km_value *mean, *variance;
} km_moments;

/* `mask` is NULL or broadcasts to `x`. The results keep the rank of `x`. */
km_moments km_moments_of(km_program *p, km_value *x, unsigned axes, km_value *mask);
/* The int32 class that each uniform draw picks, with the softmax of `logits` as the chances. */
km_value *km_pick_classes(km_program *p, km_value *logits, km_value *draws);
km_value *km_vector_norm(km_program *p, km_value *x, double order, unsigned axes, bool keep_dims);

/* norms.c */

/* Reshapes a weight that has the sizes of `axes` of `x`, so that the two broadcast. */
km_value *km_along_axes(km_program *p, km_value *weight, const km_value *x, unsigned axes);
km_value *km_inverse_deviation(km_program *p, km_value *variance, float epsilon);

/* (x - mean) * factor * scale + offset. `scale` and `offset` may be NULL. */
km_value *km_batch_normalize(km_program *p, km_value *x, km_value *mean, km_value *factor,
                             km_value *scale, km_value *offset);
/* (x - mean) / sqrt(variance + epsilon), of the elements that `mask` keeps, if it is given. */
km_value *km_standardize(km_program *p, km_value *x, unsigned axes, float epsilon, km_value *mask);
/* x / sqrt(variance + epsilon): what layer normalization calls rms_scaling. */
km_value *km_unit_variance(km_program *p, km_value *x, unsigned axes, float epsilon);
/* x / sqrt(mean(x * x) + epsilon) */
km_value *km_rms_normalize(km_program *p, km_value *x, unsigned axes, float epsilon);
/* x / sqrt(max(sum(x * x), least_square)) */
km_value *km_unit_length(km_program *p, km_value *x, unsigned axes, float least_square);

/* activations.c */
#define KM_SELU_ALPHA 1.67326324F
#define KM_SELU_SCALE 1.05070099F

/* `ceiling` may be infinite. */
km_value *km_relu(km_program *p, km_value *x, float slope, float ceiling, float threshold);
km_value *km_prelu(km_program *p, km_value *x, km_value *slope);
km_value *km_softmax(km_program *p, km_value *x, unsigned axes);
km_value *km_log_softmax(km_program *p, km_value *x, unsigned axes);
/* `adds_sums` takes the running sums of the support for its values, as Keras long did. */
km_value *km_sparsemax(km_program *p, km_value *x, int axis, bool adds_sums);
km_value *km_glu(km_program *p, km_value *x, int axis);
km_value *km_mish(km_program *p, km_value *x);
km_value *km_celu(km_program *p, km_value *x, float alpha);
km_value *km_log_sigmoid(km_program *p, km_value *x);
km_value *km_tanh_shrink(km_program *p, km_value *x);
km_value *km_soft_shrink(km_program *p, km_value *x, km_value *limit);
km_value *km_hard_shrink(km_program *p, km_value *x, km_value *limit);
km_value *km_square_plus(km_program *p, km_value *x, km_value *b);
km_value *km_sparse_plus(km_program *p, km_value *x);

/* dropout.c */
km_value *km_draw_kept(km_program *p, km_stream *stream, km_shape shape, float rate); /* bools */
/* 0 or 1 / (1 - rate) */
km_value *km_dropout_factors(km_program *p, km_stream *stream, km_shape shape, float rate);

/* einsum.c. Both multiply integers exactly, and wrap as their dtype does. */
km_value *km_exact_matmul(km_program *p, km_value *a, km_value *b);
/* numpy.einsum for one or two operands, with ellipses; `b` may be NULL. */
km_value *km_einsum(km_program *p, const char *equation, km_value *a, km_value *b);

/* convolution.c */

/* `kernel` is [size..., channels / groups, filters]. */
km_value *km_conv(km_program *p, km_value *x, km_value *kernel, const km_window *window,
                  int groups);
/* `kernel` is [size..., channels, multiplier]. */
km_value *km_depthwise(km_program *p, km_value *x, km_value *kernel, const km_window *window);
/* `kernel` ends with its filters and channels, in either order. `bias` may be NULL. */
km_value *km_conv_transpose(km_program *p, km_value *x, km_value *kernel, int channel_axis,
                            km_value *bias, const km_window_axis axes[3]);

/* pooling.c. Integers stay integers, and exact. */
km_value *km_max_pool(km_program *p, km_value *x, const km_window *window);

/* images.c, on [batch, height, width, channels]. */
typedef struct {
    int height, width;
} km_extent;

static inline km_extent km_extent_of(const km_value *x)
{
    return (km_extent){km_dim(x, 1), km_dim(x, 2)};
}

km_interpolation km_interpolation_named(const char *name); /* as Keras names it, or fails */

/* tf.image.resize. It gives floats, except that the nearest neighbour keeps its dtype. */
km_value *km_resize(km_program *p, km_value *x, km_extent to, const char *method, bool antialias);

/* The largest box within `from` that has the aspect of `to`. */
km_extent km_inner_box(km_extent from, km_extent to);
/* Takes up to `size` pixels, from the corner that would centre a box of size `centred`. */
km_value *km_crop(km_program *p, km_value *x, km_extent centred, km_extent size);
/* Both work around the centre, and do nothing while the size is unknown. */
km_value *km_crop_to_aspect(km_program *p, km_value *x, km_extent to);
km_value *km_pad_to_aspect(km_program *p, km_value *x, km_extent to, double fill);
