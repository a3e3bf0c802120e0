/*
 * What straight-line Python means, with tensors standing for graph values. Nothing is executed:
 * only the functions in the tables of src/functions can be reached.
 */
#pragma once

#include "functions/function.h"
#include "python/bytecode/bytecode.h"

/* A value, or a module or function named by its `path`; a method has both. */
typedef struct {
    km_arg value;
    const char *path;
} km_object;

/* ---- evaluate.c ---- */

typedef struct {
    km_arg args, keywords;    /* a list and a dict */
    km_arg defaults, closure; /* lists, or None */
} km_python_call;

km_arg km_evaluate_python(const km_caller *caller, const km_python_function *function,
                          const km_python_call *arguments);

/* ---- operators.c ---- */

km_arg km_python_float(double value);
km_arg km_python_unary(const km_caller *caller, km_operator which, km_arg x);
km_arg km_python_binary(const km_caller *caller, km_operator which, km_arg a, km_arg b);
km_arg km_python_subscript(const km_caller *caller, km_arg container, km_arg key);
km_arg km_python_items(const km_caller *caller, km_arg x); /* what iterating gives, as a list */
km_arg km_python_join(const km_caller *caller, km_arg a,
                      km_arg b);                               /* two sequences, or two dicts */
km_arg km_python_list(const km_caller *caller, int64_t count); /* within the limit on lengths */

/* ---- names.c ---- */

const char *km_python_same_module(const char *path); /* the one path that is kept for it */
km_object km_python_global(const km_caller *caller, const char *name);
km_object km_python_import(const km_caller *caller, const char *module);
km_object km_python_attribute(const km_caller *caller, km_object owner, const char *name);
km_arg km_python_value(km_object object); /* fails for a module, and for most functions */

/* ---- library.c ---- */

km_arg km_python_invoke(const km_caller *caller, km_object callee, km_arg args, km_arg keywords);

/* A tensor function, by its path. */
bool km_python_has_function(const km_caller *caller, const char *path);
km_arg km_python_call_function(const km_caller *caller, const char *path, km_arg args,
                               km_arg keywords);
