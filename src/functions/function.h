/*
 * The tensor functions of keras.ops, TensorFlow and keras.backend. Each is written once, over
 * numbered slots; a table row says which names it has and which parameter fills which slot.
 */
#pragma once

#include "keras/layers/config.h"

enum { KM_MAX_SLOTS = 10 };

/* Whose function was asked for. They differ in dtypes, mostly. */
typedef enum { KM_KERAS_OPS, KM_TENSORFLOW, KM_BACKEND } km_library;

/* One call of a function. */
typedef struct {
    km_program *p;
    km_call *call;
    const char *name; /* for errors, as "tf.reduce_sum" */
    km_library library;
    int variant;
    float (*math)(float);
    km_arg slots[KM_MAX_SLOTS]; /* `key` is the parameter's name */
    km_arg result;              /* for a function that returns NULL: anything but one tensor */
} km_fn;

/*
 * `names` start with ops. (keras.ops), tf., v1. (tf.compat.v1, where it differs), K.
 * (keras.backend) or raw. (TensorFlow's graph ops). `parameters` fill slots 0, 1, 2 and so on:
 *
 *   axis|dim    either name          axis=0    a default        axis?0   a default, for None too
 *   axis@2      slot 2, then 3...    *items    the rest, listed =0       a slot that has no name
 *   ~name       has no effect        !k=0      refused unless None, False or the default
 */
typedef struct {
    const char *names, *parameters;
    km_value *(*lower)(km_fn *f);
    int variant;
    float (*math)(float);
} km_function;

/* Each ends with an empty row. */
extern const km_function km_activation_functions[], km_arithmetic_functions[], km_cast_functions[],
    km_creation_functions[], km_gathering_functions[], km_image_functions[],
    km_indexing_functions[], km_joining_functions[], km_math_functions[],
    km_normalization_functions[], km_ordering_functions[], km_product_functions[],
    km_random_functions[], km_reduction_functions[], km_shape_functions[], km_signal_functions[],
    km_window_functions[];

/* ---- lookup.c ---- */

typedef struct {
    const km_function *row; /* NULL when there is no such function */
    const char *name;
    km_library library;
} km_callee;

/* By its Python path, as "tf.math.abs", "ops.nn.relu" or "K.sum"; or as "raw.AddV2". */
km_callee km_find_function(const char *path);

/* By the class of a keras.ops node, as "TrueDivide". */
km_callee km_find_function_of_class(const char *class_name);

/* ---- binding.c ---- */

/* Keywords bind first, since a node's config holds some; `args` fill the parameters left over. */
km_arg km_call_function(km_call *call, km_callee callee, const km_arg *args,
                        const km_arg *keywords);

/* Calls the function at `path`, which must exist, with positional arguments. */
km_arg km_call_path(km_call *call, const char *path, km_arg *args, int count);

/* ---- slots.c: each fails, naming the parameter, when the slot holds something else ---- */

typedef struct {
    int count;
    int *values; /* KM_UNKNOWN_ELEMENT where a symbolic program cannot tell */
} km_integers;

_Noreturn void km_fn_refuse(const km_fn *f, int slot, const char *expected);
bool km_fn_given(const km_fn *f, int slot); /* present, and not None */
bool km_is_number(const km_arg *arg);
km_value *km_fn_tensor(km_fn *f, int slot);  /* of any dtype */
km_value *km_fn_numeric(km_fn *f, int slot); /* of real numbers or bools */
km_value *km_fn_floats(km_fn *f, int slot);
km_value *km_fn_indices(km_fn *f, int slot); /* cast to integers, if it is not yet */
/* Python numbers and lists take the dtype of `like`, if that holds them. */
km_value *km_fn_operand(km_fn *f, int slot, const km_value *like);
void km_fn_operands(km_fn *f, int first, int second, km_value **a, km_value **b); /* one dtype */
km_value **km_fn_tensors(km_fn *f, int slot, int *count);                         /* one dtype */
bool km_fn_flag(const km_fn *f, int slot);                                        /* None: false */
double km_fn_number(const km_fn *f, int slot);
int km_fn_choice(const km_fn *f, int slot, const char *choices); /* in either case */
const char *km_fn_text(const km_fn *f, int slot);
km_dtype km_fn_dtype(const km_fn *f, int slot, km_dtype fallback);
bool km_fn_is_channels_first(const km_fn *f, int slot);
int km_fn_element(km_fn *f, int slot, const km_arg *arg); /* may be KM_UNKNOWN_ELEMENT */
int km_fn_integer(km_fn *f, int slot);                    /* always known */
int km_fn_count(km_fn *f, int slot);                      /* known, and at least 1 */
int km_fn_size(km_fn *f, int slot);                       /* not negative, or KM_UNKNOWN */
km_integers km_fn_integers(km_fn *f, int slot);           /* a number, or nested lists, flat */
km_shape km_fn_shape(km_fn *f, int slot);
int km_fn_axis(km_fn *f, int slot, int rank);
unsigned km_fn_axes(km_fn *f, int slot, int rank); /* as bits; None is every axis */
int km_as_size(int element);
void km_fn_need_rank(const km_fn *f, const km_value *x, int least, int most);
/* The axis in `slot`; for None, flattens `x` and gives 0, as NumPy does. */
int km_fn_axis_or_flatten(km_fn *f, int slot, km_value **x);
km_value *km_fn_return_pair(km_fn *f, km_value *first, km_value *second);

/* ---- Steps that several families share ---- */

/* A value that only a plan can compute. A model that has one never runs its batch in slices. */
km_value *km_unknown_value(km_program *p, km_dtype dtype, km_shape shape);
km_value *km_iota(km_program *p, int count); /* int32 0, 1, 2... */
km_value *km_flattened(km_program *p, km_value *x);
km_value *km_merge_axes(km_program *p, km_value *x, int from, int to); /* [from, to) become one */
km_value *km_along_axis(km_program *p, km_value *x, int axis,
                        int rank); /* a vector, to broadcast */
/* km_slice(), where an unknown `begin` may follow from the size of the batch. */
km_value *km_slice_from(km_program *p, km_value *x, int axis, int begin, int size);
km_value *km_pad_axis(km_program *p, km_value *x, int axis, int before, int after, double value);
km_value *km_mirror_axis(km_program *p, km_value *x, int axis, int before, int after, int skip);
km_value *km_saturate(km_program *p, km_value *x, km_dtype dtype);
km_value *km_raise(km_program *p, km_value *x, double exponent);
km_value *km_truncating_divide(km_program *p, km_value *a, km_value *b);
km_value *km_variance_of(km_program *p, km_value *x, unsigned axes, bool keep_dims);
km_value *km_vector_norm(km_program *p, km_value *x, double order, unsigned axes, bool keep_dims);
km_value *km_take_along(km_program *p, km_value *x, km_value *indices, int axis);
/* The int32 positions of the `count` first entries of the last axis, once sorted. Stable. */
km_value *km_ranked(km_program *p, km_value *x, int count, bool descending);
km_value *km_keep_where(km_program *p, km_value *x, km_value *mask, int axis);
km_value *km_positions_where(km_program *p, km_value *mask); /* int32 [count, rank] */
/* Splits `axis` into [windows, length]. */
km_value *km_sliding(km_program *p, km_value *x, int axis, int length, int step, int dilation);
km_value *km_complex_part(km_program *p, km_value *x, int part); /* 0 is real, 1 imaginary */

/* Whether `tf` in this Lambda may have been TensorFlow 1, where some names meant other things. */
bool km_fn_may_be_tensorflow_1(const km_fn *f);
