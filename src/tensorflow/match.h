/*
 * Matching nodes against patterns, which are written like this:
 *
 *   (Mul x (Sigmoid x))   an op and its first inputs
 *   (Tanh|Relu x)         any of these ops
 *   (Part0/4 x)           the first quarter of x's columns
 *   x                     any tensor, the same each time
 *   x:(Neg y)             names what it matches
 *   _                     any tensor
 *   0.5                   a constant of about that value
 *   Name                  any rule of that name
 *
 * Nodes that only forward a tensor are looked through, and Add and Mul match either way round. Add
 * and Select stand for all their versions.
 */
#pragma once

#include "tensorflow/lower.h"

enum { KM_TF_MOST_BINDINGS = 32 };

typedef struct {
    const km_tf_call *call; /* whose frame has the values of the nodes */
    const char *const (*rules)[2];
    int count;
    struct {
        km_token name;
        const km_tf_tensor *tensor;
    } bindings[KM_TF_MOST_BINDINGS];
} km_tf_matcher;

/* Names that are bound stay so, and must agree with later matches. */
bool km_tf_match(km_tf_matcher *m, const char *pattern, const km_tf_tensor *tensor);

const km_tf_tensor *km_tf_bound(const km_tf_matcher *m, const char *name); /* or NULL */
km_value *km_tf_bound_value(const km_tf_matcher *m, const char *name);     /* or NULL */

/* NULL unless this program has it as a tensor that cannot have changed since. */
km_value *km_tf_value_of(const km_tf_call *call, const km_tf_tensor *tensor);

/* Whether it is one constant float, which then goes to `number`. */
bool km_tf_is_number(const km_value *x, float *number);

/* A transpose that undoes or joins the one that made `x`, if any. */
km_value *km_tf_transpose(km_program *p, km_value *x, const int *order);

/* attention.c: the same as this product of weights and values, in one step; or NULL. */
km_value *km_tf_recognize_attention(const km_tf_call *call);
