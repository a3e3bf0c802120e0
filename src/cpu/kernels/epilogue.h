/* What a kernel does to each result before storing it: activation(x * scale + bias + residual). */
#pragma once

#include "cpu/kernels/activation.h"

#include <stdbool.h>

typedef struct {
    /* One for each column, padded to a whole number of panels. Both are given, or neither. */
    const float *scale, *bias;
    const float *residual; /* laid out like the output, or NULL */
    float low, high;       /* a clamp is done in registers */
    km_activation later;   /* any other activation is a second pass, over results still in cache */
} km_epilogue;

static inline km_epilogue km_plain_epilogue(void)
{
    return (km_epilogue){.low = -__builtin_inff(), .high = __builtin_inff()};
}

static inline bool km_clamps(const km_epilogue *epilogue)
{
    return epilogue->low > -__builtin_inff() || epilogue->high < __builtin_inff();
}

/* The same for a block that starts at `column`, `offset` floats into the output. */
static inline km_epilogue km_epilogue_at(const km_epilogue *whole, int column, size_t offset)
{
    km_epilogue part = *whole;
    if (part.scale) {
        part.scale += column;
        part.bias += column;
    }
    if (part.residual) part.residual += offset;
    return part;
}

/* All of it, on `count` floats in rows of `columns`. `out` may be `in`. */
void km_finish(const km_epilogue *epilogue, const float *in, float *out, size_t count, int columns);

/* Only the second pass, in place, on rows that are `stride` floats apart. */
void km_finish_later(const km_epilogue *epilogue, float *out, int rows, int columns, size_t stride);
