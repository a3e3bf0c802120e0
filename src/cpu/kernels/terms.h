/* Vector loops for comparisons, selections, casts and integer arithmetic. */
#pragma once

#include "ir/primitives.h"

/* As km_term_kernels in cpu/jobs.h. It never fails: it leaves such terms to the caller. */
bool km_apply_typed_term(const km_term *term, km_dtype dtype, void *const *slots, void *out,
                         int count);

/* The usual reductions of a run of integers: counting, `any` and `all`. False for any other. */
bool km_reduce_integer_run(km_reduction kind, km_dtype dtype, const void *in, int count, void *out);
