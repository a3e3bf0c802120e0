/*
 * A matrix product that skips the zeros of its left side, as a ReLU leaves them. Rows seldom have
 * theirs in the same places, so each goes alone, and every multiply-add needs a load of its own. To
 * keep up, those come from a patch of the right side that stays in the first-level cache.
 */
#pragma once

#include "cpu/kernels/gemm.h"

/* The most rows and columns of a patch. A product's columns are a multiple of half of that. */
enum { KM_PATCH_DEPTH = 96, KM_PATCH_COLUMNS = 64 };

/* The rows of a patch, when the `depth` of a piece is cut evenly. */
int km_patch_depth(int depth);

uint64_t km_skipping_scratch_floats(const km_product *product, int rows);

/*
 * Piece `tap` of row `r` is at `pieces[tap * rows + r]`. The depth is a multiple of 4, and the
 * right side is finite. Unless the sums are long, the results are exactly those of the tiles.
 */
void km_multiply_skipping(const km_product *product, const float *const *pieces, int rows,
                          float *scratch);

/* The share of `count` floats that are not zero, judged by a sample. */
float km_density(const float *values, int count);

bool km_are_finite(const float *packed, size_t count); /* a multiple of 4 */
