/*
 * What Python source means, with tensors standing for a program's values. It is interpreted, and
 * never run: only the natives in this folder's tables and the host's can be reached, within a
 * budget of steps, depth and memory. An interpreter lasts for one lowering, so nothing in it
 * outlives the values that it points to.
 */
#pragma once

#include "functions/caller.h"
#include "python/source/values.h"

typedef struct py_scope {
    py_dict names;
    py_dict declared;       /* `global` names as True, and `nonlocal` ones as False */
    struct py_scope *outer; /* the function around it */
    struct py_scope *caller;
    struct py_module *module;
    const py_function *function;
    py_class *class;   /* set in a class's body */
    const py_node *at; /* what is being evaluated */
    py_value first;    /* the first argument, for super() */
    py_value result;   /* of `return` */
    py_list *yielded;  /* in a generator */
    bool is_top_level;
    bool is_comprehension;
} py_scope;

typedef struct py_module {
    const py_file *file;
    py_scope **ran;   /* what each top-level statement bound, once it has begun */
    py_dict assigned; /* by functions, through `global` */
    int position;     /* the statement that is running, or their count */
} py_module;

/* What Keras adds. */
typedef struct {
    const py_native *const *natives; /* tables, ended by NULL */
    py_value (*find_class)(km_py *py, const char *path);
    /* Applies a tensor function to arguments that hold a symbol. */
    py_value (*record)(km_py *py, const char *path, const py_arguments *arguments);
} py_host;

struct km_py {
    km_arena *arena;
    const py_sources *sources;
    const py_host *host;
    km_caller caller; /* with the program that steps now go to */

    py_scope *scope;
    struct py_region *region; /* the branch or loop being traced */
    const void *maker;        /* the top-level statement, or the host's object, whose code runs */
    py_value raised;          /* the exception behind the last failure, if Python's own */
    py_value handling;        /* the one that a bare `raise` means */
    bool is_calling;          /* that code is a layer's call, and not what sets it up */
    bool needs_sizes;         /* the last failure was for a value that a plan might know */
    bool has_chain;           /* its message has the whole chain of calls already */

    py_dict modules, libraries, classes; /* those made so far */
    py_dict registry;                    /* Keras's custom objects */
    int64_t steps_left;
    uint64_t memory_limit;
    int depth, clock;
};

/* ---- limits.c ---- */

enum { PY_MAX_ITEMS = 1 << 20, PY_MAX_ELEMENTS = 1 << 24 };

void km_py_start(km_py *py, km_program *p, const py_sources *sources, const py_host *host);
void km_py_allow_more(km_py *py); /* for each call that the graph makes into Python */
void km_py_spend(km_py *py, int64_t steps);

/* Brackets every recursion. */
void km_py_enter(km_py *py);
static inline py_value km_py_leave(km_py *py, py_value result)
{
    py->depth--;
    return result;
}

/* ---- errors.c ---- */

_Noreturn void km_py_raise(km_py *py, const char *exception, const char *format, ...);
_Noreturn void km_py_throw(km_py *py, py_value exception);
py_value km_py_exception_class(km_py *py, const char *name);

/* Fails for an unknown value with its cause, and for any other with a TypeError. */
_Noreturn void km_py_expected(km_py *py, const char *what, py_value found);

py_value km_py_unknown(km_py *py, const char *origin, const char *reason);
bool km_py_is_unknown(py_value x); /* also a library's name that means nothing here */
py_value km_py_as_unknown(km_py *py, py_value x);

/* Goes back to the place in the code, and the program, of a copy that was taken before. */
void km_py_resume(km_py *py, const km_py *before);

/* km_try(), after which the interpreter is back where it was. `chain` tells where it failed. */
km_status km_py_try(km_py *py, void (*body)(void *), void *context, const char **chain);

/* ---- expressions.c and statements.c ---- */

typedef enum { PY_GOES_ON, PY_BREAKS, PY_CONTINUES, PY_RETURNS } py_flow;

py_value km_py_evaluate(km_py *py, const py_node *node);
py_flow km_py_execute(km_py *py, const py_node *node);
void km_py_assign(km_py *py, const py_node *target, py_value value);

/* ---- scopes.c ---- */

py_scope *km_py_push_scope(km_py *py, py_module *module, py_scope *outer, const py_node *at);
static inline void km_py_pop_scope(km_py *py) { py->scope = py->scope->caller; }
py_scope *km_py_enclosing(const km_py *py); /* what a function made now can see */
py_value km_py_load(km_py *py, const char *name);
void km_py_store(km_py *py, py_scope *scope, const char *name, py_value value);

/* ---- modules.c ---- */

py_module *km_py_module_of(km_py *py, const py_file *file);
py_value km_py_global(km_py *py, py_module *module, const char *name); /* or PY_NOTHING */
py_value km_py_custom_object(km_py *py, const char *name); /* by Keras's name for it; likewise */
void km_py_import(km_py *py, const py_node *statement);
py_value km_py_module_member(km_py *py, py_value owner,
                             const char *name); /* of an unknown one too */

/* ---- calls.c ---- */

py_value km_py_new_function(km_py *py, const py_node *node);
py_value km_py_call(km_py *py, py_value callee, const py_arguments *arguments);
py_value km_py_call_with(km_py *py, py_value callee, const py_value *items, int count);
py_value km_py_bind(km_py *py, py_value callee, py_value self);
py_arguments km_py_copy_arguments(km_py *py, const py_arguments *arguments, int skipped);

/* The function behind a method or a partial, and how many arguments those fill. NULL if native. */
const py_function *km_py_function_of(py_value callee, int *filled);
int km_py_parameter_index(const py_function *function, const char *name); /* or -1; "**" for any */

/* ---- classes.c ---- */

py_value km_py_define_class(km_py *py, const py_node *node);
py_class *km_py_new_class(km_py *py, const char *name, py_value base);
py_value km_py_native_class(km_py *py, const char *name, const char *natives, py_value base);
bool km_py_is_subclass(const py_class *class, const py_class *base);
py_class *km_py_base_with(const py_class *class, const char *natives); /* or NULL */
py_object *km_py_new_object(km_py *py, py_class *class);
py_value km_py_instantiate(km_py *py, py_class *class, const py_arguments *arguments);
py_value km_py_inherited(km_py *py, const py_class *class, const py_class *after, const char *name);
py_value km_py_class_member(km_py *py, const py_class *class, const char *name); /* unbound */

/* ---- attributes.c ---- */

py_value km_py_find_attribute(km_py *py, py_value owner, const char *name); /* or PY_NOTHING */
py_value km_py_attribute(km_py *py, py_value owner, const char *name);
void km_py_set_attribute(km_py *py, py_value owner, const char *name, py_value value);
void km_py_set_member(km_py *py, py_object *object, const char *name, py_value value);
py_value km_py_method(km_py *py, py_value owner,
                      const char *name); /* an object's, from its class */
const char *km_py_type_name(py_value x);

/* ---- operators.c ---- */

py_value km_py_unary(km_py *py, const char *symbol, py_value x);
py_value km_py_binary(km_py *py, const char *symbol, py_value a, py_value b);
py_value km_py_binary_in_place(km_py *py, const char *symbol, py_value a, py_value b);

/* ---- subscripts.c ---- */

typedef struct {
    int start, step, count;
} py_span;

py_span km_py_span(km_py *py, const py_list *slice, int length);
int64_t km_py_position(km_py *py, py_value index, int64_t length);
py_value km_py_item(km_py *py, py_value container, py_value key);
void km_py_set_item(km_py *py, py_value container, py_value key, py_value value); /* or deletes */

/* ---- formatting.c. Each gives a str, or an unknown value. ---- */

py_value km_py_finish_text(km_py *py, const km_text *text);
py_value km_py_format(km_py *py, py_value x, bool is_repr, const char *spec);
py_value km_py_interpolate(km_py *py, const char *pattern, py_value values); /* the % operator */

/* ---- libraries.c ---- */

py_value km_py_library(km_py *py, const char *path);
py_value km_py_library_member(km_py *py, py_library *library, const char *name);
py_value km_py_native(km_py *py, const char *prefix, const char *name); /* or PY_NOTHING */
py_value km_py_call_library(km_py *py, const py_library *library, const py_arguments *arguments);

extern const py_native km_py_builtins[], km_py_container_methods[], km_py_string_methods[],
    km_py_standard_library[], km_py_record_classes[], km_py_numpy[], km_py_numpy_products[],
    km_py_tensor_natives[], km_py_control_flow[];

/* ---- records.c ---- */

py_value km_py_record_base(km_py *py, const char *path); /* or PY_NOTHING */
void km_py_finish_enum(km_py *py, py_class *class);

/* ---- tensors.c ---- */

py_value km_py_tensor(km_py *py, km_value *value, km_value *mask);
km_value *km_py_as_tensor(km_py *py, py_value x); /* in the current program */
const km_shape *km_py_shape_of(const py_tensor *tensor);
py_value km_py_shape_tuple(km_py *py, const km_shape *shape); /* with None for an unknown size */
km_shape km_py_to_shape(km_py *py, py_value sizes);
km_arg km_py_to_arg(km_py *py, py_value x);
km_arg km_py_positional_args(km_py *py, const py_arguments *arguments);
km_arg km_py_keyword_args(km_py *py, const py_arguments *arguments);
py_value km_py_from_arg(km_py *py, const km_arg *arg);
py_list km_py_argument_leaves(km_py *py, const py_arguments *arguments);
py_value km_py_unknown_argument(km_py *py, const py_arguments *arguments); /* or PY_NOTHING */
bool km_py_holds_symbol(km_py *py, const py_arguments *arguments);
py_value km_py_call_tensor_function(km_py *py, const char *path, const py_arguments *arguments);
py_value km_py_apply(km_py *py, const char *path, const py_value *items, int count);
py_value km_py_tensor_attribute(km_py *py, py_value x, const char *name);

/* ---- control.c ---- */

km_value *km_py_bring_in(km_py *py, km_value *value, const km_program *home);

/* ---- arrays.c ---- */

py_array *km_py_new_array(km_py *py, const char *dtype, km_shape shape);
py_array *km_py_as_array(km_py *py, py_value x);
py_array *km_py_array_as(km_py *py, const py_array *array, const char *dtype); /* a dense copy */
py_value km_py_array_value(py_array *array);             /* a number, if it has no axes */
double *km_py_element(const py_array *array, int index); /* in row-major order */
void km_py_store_element(const py_array *array, int index, double number);
const char *km_py_promote(const char *first, const char *second);
py_value km_py_dtype_limit(const char *dtype, bool is_highest); /* or PY_NOTHING */
bool km_py_is_float_dtype(const char *dtype);
const char *km_py_dtype_name(km_py *py, py_value dtype, const char *fallback);
py_array km_py_broadcast(km_py *py, const py_array *array, const km_shape *shape);
py_value km_py_array_item(km_py *py, py_array *array, py_value key);
void km_py_set_array_item(km_py *py, py_array *array, py_value key, py_value value);
km_value *km_py_array_tensor(km_py *py, const py_array *array);

/* Calls a tensor function on known values, and gives its tensors as arrays. */
py_value km_py_compute_now(km_py *py, const char *path, const py_arguments *arguments);

/* ---- numpy.c ---- */

py_value km_py_array_attribute(km_py *py, py_value x, const char *name);

/* ---- numpy-ops.c ---- */

py_value km_py_call_numpy(km_py *py, const char *name, const py_arguments *arguments);
