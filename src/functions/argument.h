/* Python values as a layer or function is called with them. */
#pragma once

#include "ir/program.h"

typedef enum __attribute__((packed)) {
    KM_ARG_NONE,
    KM_ARG_TENSOR, /* stored arrays and tensors too, as constants */
    KM_ARG_BOOL,
    KM_ARG_INTEGER,
    KM_ARG_FLOAT,
    KM_ARG_STRING, /* dtypes too, by name */
    KM_ARG_LIST,   /* tuples too */
    KM_ARG_DICT,
    KM_ARG_SLICE, /* three items: start, stop, step */
    KM_ARG_ELLIPSIS
} km_arg_kind;

/*
 * One of Keras's tensor objects. The mask is an attribute of the object, so all who hold it see a
 * change, and a call that returns its argument hands the mask on.
 */
typedef struct {
    const km_value *value;
    km_value *mask;
    const char *policy; /* the dtype policy of the layer that made it, or NULL for float32 */
} km_tensor_object;

typedef struct km_arg {
    const char *key;          /* its name, in a dict or among keywords */
    km_value *value;          /* a tensor */
    km_value *mask;           /* a tensor's Keras mask, as bools, or NULL */
    km_tensor_object *object; /* read it with km_object_of() */
    int64_t integer;          /* a bool or an integer */
    double number;            /* a bool, an integer or a float */
    const char *text;
    struct km_arg *items;
    int count;
    km_arg_kind kind;
    bool is_tuple;
} km_arg;

km_arg km_integer_arg(int64_t integer);
km_arg km_bool_arg(bool truth);
km_arg km_text_arg(const char *text);
km_arg km_tensor_arg(km_value *value);
km_arg km_masked_arg(km_value *value, km_value *mask);
km_arg km_list_arg(km_program *p, int count); /* of KM_ARG_NONE items, to fill in */
km_arg km_tensor_list_arg(km_program *p, km_value *const *values, int count);
const km_arg *km_arg_item(const km_arg *dict, const char *key); /* NULL when absent */

/* NULL until a layer has returned the tensor, and for a copy that was given another value. */
km_tensor_object *km_object_of(const km_arg *arg);

bool km_is_number(const km_arg *arg); /* a bool too */

/* A tensor as it is; a number, string or nested list (which may hold tensors) as a tensor. */
km_value *km_arg_tensor(km_program *p, const km_arg *arg);

/* The same in a given dtype, which numbers reach without passing through another. */
km_value *km_arg_typed_tensor(km_program *p, const km_arg *arg, km_dtype dtype);

/* Adds each tensor's km_arg to `found`, in Keras's flat order: dicts by sorted key. */
void km_arg_flatten(km_arena *arena, const km_arg *arg, km_list *found);

/* The km_arg directly inside it, in that order. */
km_list km_arg_items(km_arena *arena, const km_arg *arg);
