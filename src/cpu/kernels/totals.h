/* Long sums. The rounding of a float total grows with its terms, so totals are kept as doubles. */
#pragma once

#include "cpu/kernels/simd.h"

/* The most terms that are added as floats: in a product, where doubles cost most, and elsewhere. */
enum { KM_LONGEST_FLOAT_SUM = 1024, KM_FEW_TERMS = 256 };

typedef double km_doubles __attribute__((vector_size(32), aligned(8)));

#define KM_WIDENED(floats) __builtin_convertvector(floats, km_doubles)
#define KM_NARROWED(doubles) __builtin_convertvector(doubles, km_floats)

/*
 * Adds `count` floats to `totals`, and leaves each new total in its `part`, rounded. Both have room
 * for a whole number of vectors.
 */
void km_add_to_totals(km_doubles *totals, float *part, int count);
