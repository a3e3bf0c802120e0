/*
 * Adding primitives to a program. Each function checks its operands, infers the shape with unknown
 * sizes allowed, and adds a step. An axis may be negative. Images are channels-last. Write the
 * plain sequence, such as matmul, add, activate: passes fuse it afterwards.
 */
#pragma once

#include "ir/program.h"

/* sources.c */
km_value *km_constant(km_program *p, km_dtype dtype, km_shape shape, const void *data); /* copies */
km_value *km_blank_constant(km_program *p, km_dtype dtype, km_shape shape); /* fill ->data next */
km_value *km_scalar(km_program *p, float value);
km_value *km_typed_scalar(km_program *p, km_dtype dtype, double value);
km_value *km_read_weight(km_program *p, km_weight *weight);
void km_assign(km_program *p, km_weight *state, km_value *value);
km_value *km_random(km_program *p, km_stream *stream, km_distribution distribution, km_shape shape);

/* An int32 vector: a constant, or partial where sizes are unknown. */
km_value *km_shape_of(km_program *p, const km_value *x);

/* Stands in a symbolic program for what only a plan can compute. It rules out slicing the batch. */
km_value *km_undecided(km_program *p, km_dtype dtype, km_shape shape);

/* Element `index` of a constant or partial value; KM_UNKNOWN_ELEMENT for any other value. */
int64_t km_known_integer(const km_value *value, int index);

km_truth km_truth_of(const km_value *value); /* as a predicate */

/* elementwise.c */
km_shape km_broadcast_shapes(const km_shape *a, const km_shape *b);

/* An expression of one term, whose `operands` already have the dtypes that its op takes. */
km_value *km_elementwise(km_program *p, km_term term, km_value *const *operands, int count);
km_value *km_cast(km_program *p, km_value *x, km_dtype dtype);

/* views.c */
km_value *km_reshape(km_program *p, km_value *x, km_shape shape); /* KM_UNKNOWN means unknown */
km_value *km_reshape_inferring(km_program *p, km_value *x, km_shape shape, int axis);
km_value *km_reinterpret(km_program *p, km_value *x, km_dtype dtype, km_shape shape);
km_value *km_viewed(km_value *x); /* what `x` is a view of, which is never a view; or else `x` */

/* copies.c */
km_value *km_copy(km_program *p, km_value *x);
km_value *km_broadcast(km_program *p, km_value *x, km_shape shape);
km_value *km_transpose(km_program *p, km_value *x, const int *order);
/* Takes `size` entries from `begin`, `step` apart (any sign). Either may be KM_UNKNOWN. */
km_value *km_slice(km_program *p, km_value *x, int axis, int begin, int size, int step);
/* Splits `axis` into [windows, length], with every whole window, `step` apart. */
km_value *km_windows(km_program *p, km_value *x, int axis, int length, int step, int dilation);
/* The parts all have one dtype. */
km_value *km_concat_alike(km_program *p, km_value *const *parts, int count, int axis);
km_value *km_pad(km_program *p, km_value *x, const int *before, const int *after, double value);

/* indexing.c. A position is a value, so one plan serves them all. */

/* `starts` has an integer scalar for each axis. One that is out of range fails when it runs. */
km_value *km_dynamic_slice(km_program *p, km_value *x, km_value *const *starts, km_shape shape);
/* `x` with `patch` written at `starts`, which are moved as far as it takes for the patch to fit. */
km_value *km_update_slice(km_program *p, km_value *x, km_value *patch, km_value *const *starts);
/* An index out of range fails by name. */
km_value *km_batched_gather(km_program *p, km_value *x, km_value *indices, km_gathering how);
km_value *km_scatter(km_program *p, km_value *x, km_value *positions, km_value *rows,
                     km_scatter_mode mode);

/* reductions.c. All but the first two work along the last axis. */
km_value *km_reduce_range(km_program *p, km_value *x, km_reducing how); /* those axes get size 1 */
/* (x - mean) / sqrt(variance + epsilon) of floats, over the axes from `first` on. */
km_value *km_standardize_from(km_program *p, km_value *x, int first, float epsilon);
km_value *km_softmax_rows(km_program *p, km_value *x);
km_value *km_scan(km_program *p, km_value *x, km_scanning how);
/* The int32 position of the largest or smallest float, on an axis of size 1. Never of a NaN. */
km_value *km_argmax(km_program *p, km_value *x, km_seeking how);
/* The int32 positions of the first `count` entries, once sorted. Stable, with NaN highest. */
km_value *km_ranked(km_program *p, km_value *x, int count, bool is_descending);

/* products.c */

/* [..., m, k] by [..., k, n], with leading axes broadcast; `a` may be [k] when `b` is [k, n]. */
km_value *km_matmul(km_program *p, km_value *a, km_value *b);

/*
 * The dense [rows, width] form of entries given as int32 [capacity, 2] coordinates and [capacity]
 * values, of which the first `count` (an int32 scalar) are used. km_matmul() skips the dense form.
 */
km_value *km_from_sparse(km_program *p, km_value *coordinates, km_value *values, km_value *count,
                         km_shape shape);

enum { KM_MOST_MASKS = 3 };

/* How attention scores a key, and which keys a query sees. The values may be NULL. */
typedef struct {
    float scale;       /* a score is scale * query . key, */
    km_value *weights; /* or with these [d], weights . tanh(query + key) */
    km_value *bias;    /* is added to the scores, and broadcasts to [batch, heads, t, s] */
    km_value *masks[KM_MOST_MASKS]; /* bools that broadcast likewise */
    bool is_causal;                 /* no key after the query's own position */
    int window;                     /* unless 0, only keys nearer than this */
    km_masking masking;
} km_scoring;

/*
 * softmax(scores) . value, without storing all the scores. `query` is [batch, t, heads, d], `key`
 * [batch, s, groups, d] and `value` [batch, s, groups, e], where groups divides heads; the result
 * is [batch, t, heads, e].
 */
km_value *km_attention(km_program *p, km_value *query, km_value *key, km_value *value,
                       const km_scoring *scoring);

/* windows.c. They take floats. */

/* A sliding window over 1 to 3 spatial axes. */
typedef struct {
    int rank;
    int size[3], stride[3], dilation[3];
    int before[3], after[3]; /* padding; ignored when `same` */
    int same;                /* nonzero to pad as TensorFlow's "same" does */
} km_window;

/* Fails unless the window suits `x`, and `kernel` is [size..., channels / groups, any]. */
void km_check_kernel(const km_value *x, const km_value *kernel, const km_window *window,
                     int groups);

/* `kernel` is static. See KM_GROUP_FILTERS. */
km_value *km_convolve(km_program *p, km_value *x, km_value *kernel, const km_window *window,
                      int groups);
/* `kernel` has one value for each tap and channel. */
km_value *km_filter_channels(km_program *p, km_value *x, km_value *kernel, const km_window *window);
/* `kind` is KM_MAX or KM_MEAN. Padding counts in neither. */
km_value *km_pool(km_program *p, km_reduction kind, km_value *x, const km_window *window);
/* Adds up [batch, inputs..., size... * filters] patches, where the last of `axes` place them. */
km_value *km_overlap_add(km_program *p, km_value *patches, km_value *bias,
                         const km_window_axis axes[3]);
km_value *km_resize_floats(km_program *p, km_value *images, int height, int width, km_resizing how);
km_value *km_resample(km_program *p, km_value *images, int height, int width, km_resampling how);
km_value *km_sample(km_program *p, km_value *const inputs[KM_SAMPLED_INPUTS], km_sampling how);

/* transforms.c */
typedef struct {
    km_value *real, *imaginary;
} km_spectrum;
enum { KM_LONGEST_TRANSFORM = 1 << 24 };

/* A Fourier transform of the last axis, which is cut or padded to suit, with `width` results. */
km_spectrum km_fourier(km_program *p, km_spectrum x, km_transforming how, int width);

/* recurrence.c */
typedef struct {
    km_direction direction;
    km_value *projected; /* [batch, steps, gates * units]: input . kernel + bias, Keras's order */
    km_value *kernel;    /* the recurrent one, [units, gates * units] */
    km_value *bias;      /* the recurrent one of KM_GRU_RESET_AFTER, or NULL */
    km_value *mask;      /* bool [batch, steps], or NULL; a masked step keeps the state */
    km_value *state[2];  /* [batch, units]: hidden, and an LSTM's carry; NULL for zeros */
} km_recurrence;

/* Returns the outputs, [batch, steps, units], and puts the final states in `given->state`. */
km_value *km_recur(km_program *p, km_recurrence *given);

/*
 * control.c. The programs come from km_program_inside(), and have one input for each operand.
 * Both return the step, whose outputs are the results.
 *
 * km_branch() runs `yes` or `no`, whose outputs must agree in dtype and shape.
 * km_loop() runs `body` while `test` gives true, and at most `limit` times. The outputs of `body`
 * replace the first operands and keep their shapes; the other operands stay as they are.
 */
km_step *km_branch(km_program *p, km_value *predicate, km_program *yes, km_program *no,
                   km_value *const *operands, int count);
km_step *km_loop(km_program *p, km_program *test, km_program *body, km_value *const *operands,
                 int count, int limit);
void km_keep_alive(km_program *p, km_value *value);
