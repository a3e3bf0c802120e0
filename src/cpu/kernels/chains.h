/* Sums and products in turn, on values that stay in registers between them. */
#pragma once

#include "ir/scalar.h"

typedef struct {
    km_scalar_op op; /* KM_ADD, KM_SUBTRACT or KM_MULTIPLY, with this operand second */
    const float *operand;
    bool repeats; /* it is one value, and not a run */
} km_link;

/* `out` may be `in`, or any operand that is a run. */
void km_apply_chain(const km_link *links, int count, const float *in, int length, float *out);
