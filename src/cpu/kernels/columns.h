/* Turning rows into columns as they are loaded. */
#pragma once

#include "cpu/kernels/simd.h"

#include <stddef.h>

/* The first four columns of four rows that are `stride` floats apart. */
KM_INLINE void km_load_columns(const float *from, ptrdiff_t stride, km_floats columns[4])
{
    KM_UNROLL for (int i = 0; i < 4; i++) columns[i] = km_load_vector(from + i * stride);
    km_transpose_vectors(columns);
}
