/*
 * The primitives. Each function checks its operands (so a layer need not), infers the shape with
 * unknown sizes allowed, and adds a step. An axis may be negative. Images are channels-last.
 * Write the plain sequence, such as matmul, add, activate: passes fuse it afterwards.
 */
#pragma once

#include "cpu/kernels/activation.h"
#include "cpu/kernels/reduce.h"
#include "ir/program.h"

/* Sources. */
km_value *km_constant(km_program *p, km_dtype dtype, km_shape shape, const void *data); /* copies */
km_value *km_blank_constant(km_program *p, km_dtype dtype, km_shape shape); /* fill ->data next */
km_value *km_scalar(km_program *p, float value);
km_value *km_typed_scalar(km_program *p, km_dtype dtype, double value);
km_value *km_fill(km_program *p, km_dtype dtype, km_shape shape, double value);
km_value *km_read_weight(km_program *p, km_weight *weight);
void km_assign(km_program *p, km_weight *state, km_value *value);

/* An int32 vector: a constant, or partial where sizes are unknown. */
km_value *km_shape_of(km_program *p, const km_value *x);

/* Element `index` of a constant or partial value; KM_UNKNOWN_ELEMENT for any other value. */
int64_t km_known_integer(const km_value *value, int index);

/* Moving data, of any dtype. */
km_value *km_reshape(km_program *p, km_value *x, km_shape shape); /* KM_UNKNOWN means unknown */
km_value *km_reshape_inferring(km_program *p, km_value *x, km_shape shape, int axis);
km_value *km_expand_dims(km_program *p, km_value *x, int axis);
km_value *km_squeeze(km_program *p, km_value *x, int axis);
km_value *km_transpose(km_program *p, km_value *x, const int *order);
km_value *km_move_axis(km_program *p, km_value *x, int from, int to);
km_value *km_broadcast(km_program *p, km_value *x, km_shape shape);
/* Takes `size` entries from `begin`, `step` apart (any sign). Either may be KM_UNKNOWN. */
km_value *km_slice(km_program *p, km_value *x, int axis, int begin, int size, int step);
km_value *km_reverse(km_program *p, km_value *x, int axis);
km_value *km_repeat(km_program *p, km_value *x, int axis, int times); /* a a b b */
km_value *km_concat(km_program *p, km_value *const *parts, int count, int axis);
km_value *km_stack(km_program *p, km_value *const *parts, int count, int axis);
km_value *km_pad(km_program *p, km_value *x, const int *before, const int *after, double value);
/* Like numpy.take. An index out of range fails by name; a negative one too, unless `wraps`. */
km_value *km_gather(km_program *p, km_value *x, km_value *indices, int axis, bool wraps);

/* Element by element, with numpy's broadcasting. */
km_value *km_cast(km_program *p, km_value *x, km_dtype dtype);               /* floats truncate */
km_value *km_activate(km_program *p, km_value *x, km_activation activation); /* casts to float */
km_value *km_unary(km_program *p, km_activation_kind kind, km_value *x);     /* no parameters */
km_value *km_clamp(km_program *p, km_value *x, float low, float high);
km_value *km_affine(km_program *p, km_value *x, float scale, float offset);

typedef enum {
    KM_ADD,
    KM_SUBTRACT,
    KM_MULTIPLY,
    KM_DIVIDE, /* always in floats */
    KM_MAXIMUM,
    KM_MINIMUM,
    KM_FLOOR_DIVIDE,
    KM_MODULO, /* has the divisor's sign */
    KM_EQUAL,  /* these six give bools; the first two also take strings */
    KM_NOT_EQUAL,
    KM_LESS,
    KM_LESS_EQUAL,
    KM_GREATER,
    KM_GREATER_EQUAL,
    KM_AND, /* these two cast to bool */
    KM_OR
} km_binary_kind;

/* Operands of different dtypes are cast to the wider one: bool < integers < float. */
km_value *km_binary(km_program *p, km_binary_kind kind, km_value *a, km_value *b);
km_value *km_add(km_program *p, km_value *a, km_value *b);
km_value *km_subtract(km_program *p, km_value *a, km_value *b);
km_value *km_multiply(km_program *p, km_value *a, km_value *b);
km_value *km_divide(km_program *p, km_value *a, km_value *b);
km_value *km_not(km_program *p, km_value *x);
km_value *km_select(km_program *p, km_value *condition, km_value *yes, km_value *no);
km_shape km_broadcast_shapes(const km_shape *a, const km_shape *b);

/* Scalar code, in floats, for functions too rare to have a kernel. */
km_value *km_apply(km_program *p, float (*function)(float), km_value *x);
km_value *km_apply_pair(km_program *p, float (*function)(float, float), km_value *a, km_value *b);

/* Reductions. Bit i of `axes` selects axis i. KM_MAX and KM_MIN on bools are any and all. */
km_value *km_reduce(km_program *p, km_reduction kind, km_value *x, unsigned axes, bool keep_dims);
km_value *km_softmax(km_program *p, km_value *x, int axis);
/* (x - mean) / sqrt(variance + epsilon) over `axes`. */
km_value *km_standardize(km_program *p, km_value *x, unsigned axes, float epsilon);

/* [..., m, k] by [..., k, n], with leading axes broadcast; `a` may be [k] when `b` is [k, n]. */
km_value *km_matmul(km_program *p, km_value *a, km_value *b);

/*
 * The dense [rows, width] form of entries given as int32 [capacity, 2] coordinates and [capacity]
 * values, of which the first `count` (an int32 scalar) are used. km_matmul() skips the dense form.
 */
km_value *km_from_sparse(km_program *p, km_value *coordinates, km_value *values, km_value *count,
                         km_shape shape);

/* A sliding window over 1 to 3 spatial axes. */
typedef struct {
    int rank;
    int size[3], stride[3], dilation[3];
    int before[3], after[3]; /* padding; ignored when `same` */
    int same;                /* nonzero to pad as TensorFlow's "same" does */
} km_window;

/* `kernel` is [size..., channels / groups, filters]. */
km_value *km_conv(km_program *p, km_value *x, km_value *kernel, const km_window *window,
                  int groups);
/* `kernel` is [size..., channels, multiplier]. */
km_value *km_depthwise(km_program *p, km_value *x, km_value *kernel, const km_window *window);
/* `kind` is KM_MAX or KM_MEAN. Padding counts in neither. */
km_value *km_pool(km_program *p, km_reduction kind, km_value *x, const km_window *window);

/*
 * softmax(scale * query . key) . value, without storing all the scores. `query` is
 * [batch, t, heads, d], `key` [batch, s, groups, d] and `value` [batch, s, groups, e], where groups
 * divides heads; the result is [batch, t, heads, e]. `bias`, if given, is added to the scaled
 * scores and broadcasts to [batch, heads, t, s].
 */
km_value *km_attention(km_program *p, km_value *query, km_value *key, km_value *value,
                       km_value *bias, float scale);

typedef enum { KM_SIMPLE_RNN, KM_LSTM, KM_GRU_RESET_AFTER, KM_GRU_RESET_BEFORE } km_cell;

typedef struct {
    km_cell cell;
    km_activation activation, gate_activation;
    bool backwards;      /* starts at the last step; results stay at their inputs' positions */
    bool zeroes_masked;  /* a masked step gives zeros, not the previous output (zeros at first) */
    km_value *projected; /* [batch, steps, gates * units]: input . kernel + bias, Keras's order */
    km_value *kernel;    /* the recurrent one, [units, gates * units] */
    km_value *bias;      /* the recurrent one of KM_GRU_RESET_AFTER, or NULL */
    km_value *mask;      /* bool [batch, steps], or NULL; a masked step keeps the state */
    km_value *state[2];  /* [batch, units]: hidden, and an LSTM's carry; NULL for zeros */
} km_recurrence;

/* Returns the outputs, [batch, steps, units], and puts the final states in `given->state`. */
km_value *km_recur(km_program *p, km_recurrence *given);

/*
 * Control flow. The programs come from km_program_inside(), and have one input for each operand.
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
