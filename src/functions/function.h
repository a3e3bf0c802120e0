/*
 * The tensor functions of keras.ops, TensorFlow and keras.backend. Each is written once; a table
 * row gives its names, and its parameters in that library's order.
 */
#pragma once

#include "base/text.h"
#include "functions/argument.h"
#include "functions/caller.h"
#include "tensor/tensor.h"

enum { KM_MAX_PARAMETERS = 16 };

/* Whose function was asked for. They differ in dtypes, mostly. */
typedef enum { KM_KERAS_OPS, KM_TENSORFLOW, KM_BACKEND } km_library;

/* One call of a function. */
typedef struct {
    km_program *p;
    const km_caller *caller;
    const char *name; /* for errors, as "tf.reduce_sum" */
    km_library library;
    int variant;
    bool has_guessed; /* an argument that a symbolic program cannot tell, so no size is sure */
    km_arg result;    /* for a function that returns NULL: anything but one tensor */

    /* Reach these through km_fn_arg(). Each `key` holds its parameter's names. */
    km_arg arguments[KM_MAX_PARAMETERS];
    int argument_count;
} km_fn;

/*
 * `names` start with ops. (keras.ops), tf., v1. (tf.compat.v1, where it differs), K.
 * (keras.backend) or raw. (TensorFlow's graph ops). `parameters` are written like this:
 *
 *   dim|axis   any of these names     axis=0   a default       axis?0   a default, for None too
 *   *items     the rest, as a list    #k=0     fixed: no argument sets it
 *   ~name      has no effect          !k=0     refused unless None, False or the default
 */
typedef struct {
    const char *names, *parameters;
    km_value *(*lower)(km_fn *f);
    int variant; /* tells apart the rows that share `lower` */
} km_function;
extern km_role km_functions_role;

/* The first two parameters go by many names, so these find them by position. */
#define KM_FIRST "1"
#define KM_SECOND "2"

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
km_arg km_call_function(const km_caller *caller, km_callee callee, const km_arg *args,
                        const km_arg *keywords);

bool km_takes_keyword(km_arena *arena, const km_function *row, const char *key);

/* Calls the function at `path`, which must exist, with positional arguments. */
km_arg km_call_path(const km_caller *caller, const char *path, km_arg *args, int count);

/* ---- parameters.c: each fails, naming the parameter, when its argument is something else ---- */

/* None when it was not given, or the row has no such parameter. */
const km_arg *km_fn_arg(const km_fn *f, const char *name);
void km_fn_set(km_fn *f, const char *name, km_arg value);
bool km_names_parameter(const char *names, const char *name); /* `names` is as "dim|axis" */

typedef struct {
    int count;
    int *values; /* KM_UNKNOWN_ELEMENT where a symbolic program cannot tell */
} km_integers;

_Noreturn void km_fn_refuse(const km_fn *f, const char *name, const char *expected);
/* `x`, by a step that fails when it runs, with what is `expected`, if any of `is_valid` is 0. */
km_value *km_fn_checked(km_fn *f, km_value *x, km_value *is_valid, const char *expected);
bool km_fn_given(const km_fn *f, const char *name); /* present, and not None */

km_value *km_fn_tensor(km_fn *f, const char *name);  /* of any dtype */
km_value *km_fn_numeric(km_fn *f, const char *name); /* of real numbers or bools */
km_value *km_fn_floats(km_fn *f, const char *name);
km_value *km_fn_indices(km_fn *f, const char *name); /* cast to integers, if it is not yet */
/* Python numbers and lists take the dtype of `like`, if that holds them. */
km_value *km_fn_operand(km_fn *f, const char *name, const km_value *like);
void km_fn_operands(km_fn *f, const char *first, const char *second, km_value **a,
                    km_value **b);                                /* one dtype */
km_value **km_fn_tensors(km_fn *f, const char *name, int *count); /* one dtype */
bool km_fn_flag(const km_fn *f, const char *name);                /* None: false */
bool km_fn_is_fixed(const km_fn *f, const char *name); /* a number, or a constant real scalar */
double km_fn_number(km_fn *f, const char *name);       /* as km_data_size() finds it, or a guess */
km_value *km_fn_scalar(km_fn *f, const char *name, km_dtype dtype); /* it stays a value */
/* One of the space-separated `choices`, which it may give in either case. */
const char *km_fn_choice(const km_fn *f, const char *name, const char *choices);
const char *km_fn_text(const km_fn *f, const char *name);
km_dtype km_python_dtype(const char *name); /* "int" and "float" too */
km_dtype km_fn_dtype(const km_fn *f, const char *name, km_dtype fallback);
bool km_fn_is_channels_first(const km_fn *f, const char *name);
int km_fn_element(km_fn *f, const char *name, const km_arg *arg); /* may be KM_UNKNOWN_ELEMENT */
int km_fn_integer(km_fn *f, const char *name);                    /* known, or a guess */
int km_fn_count(km_fn *f, const char *name);                      /* known, and at least 1 */
int km_fn_size(km_fn *f, const char *name);                       /* not negative, or KM_UNKNOWN */
km_integers km_fn_integers(km_fn *f, const char *name);  /* a number, or nested lists, flat */
km_integers km_fn_axis_list(km_fn *f, const char *name); /* the same, known or guessed */
km_shape km_fn_shape(km_fn *f, const char *name);
int km_fn_axis(km_fn *f, const char *name, int rank);
unsigned km_fn_axes(km_fn *f, const char *name, int rank); /* as bits; None is every axis */
int km_as_size(int element);
void km_fn_need_rank(const km_fn *f, const km_value *x, int least, int most);
/* The axis; for None, flattens `x` and gives 0, as NumPy does. */
int km_fn_axis_or_flatten(km_fn *f, const char *name, km_value **x);
km_value *km_fn_return(km_fn *f, km_value *const *results, int count); /* as a tuple */
km_value *km_fn_return_pair(km_fn *f, km_value *first, km_value *second);
/* A tuple whose items also go by the space-separated `names`. */
km_value *km_fn_return_named(km_fn *f, const char *names, km_value *const *values);

/* Whether it is or holds a tensor that is not constant. As a position, such a one stays a value. */
bool km_depends_on_run(const km_arg *arg);
km_value *km_fn_position(km_fn *f, const char *name, const km_arg *arg); /* an integer scalar */

/* The `count` entries of a list or a vector. Those that only running can tell stay tensors. */
const km_arg *km_fn_entries(km_fn *f, const char *name, int *count);

/* Whether `tf` here may have been TensorFlow 1, where some names meant other things. */
bool km_fn_may_be_tensorflow_1(const km_fn *f);
