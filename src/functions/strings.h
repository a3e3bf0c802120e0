/* What the functions for strings, sparse tensors and ragged tensors share. */
#pragma once

#include "functions/function.h"
#include "tensor/ragged.h"

km_value *km_fn_string(km_fn *f, const char *name);   /* a scalar; None is "" */
const km_arg *km_fn_list(km_fn *f, const char *name); /* None is empty */
int64_t km_fn_wide_integer(km_fn *f, const char *name, int64_t least);
km_value *km_fn_return_sparse(km_fn *f, km_sparse x);

km_value *km_as_strings(km_program *p, km_value *x); /* integers in decimal */

/* Joins the strings in each place of `parts`, which it broadcasts. */
km_value *km_join_each(km_program *p, km_value **parts, int count, km_value *separator);
