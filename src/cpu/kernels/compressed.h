/* Products with compressed weights, and turning those into floats. ir/compressed.h has the layout.
 */
#pragma once

#include "ir/compressed.h"

/* Levels are read this many at a time, so up to this many less one past the end of a line. */
enum { KM_LEVELS_AT_ONCE = 16 };

/* What one product reads. Its columns are a few of one part's, or any of a transposed matrix's. */
typedef struct {
    const km_compressed *matrix;
    int column, columns;
    int row, rows; /* `row` is a multiple of KM_LEVELS_AT_ONCE */
} km_level_block;

/* Packs the block's floats for km_multiply_rows(). There must be room for one more panel. */
void km_expand_block(const km_level_block *block, float *packed);

/* Numbers `first` to `first + count` of a weight of compressed floats. */
void km_expand_numbers(const km_weight *weight, int first, int count, float *out);

/*
 * Readies 16-bit levels for the kernels, without loss, and returns their scale. It is 0, and they
 * are left alone, if one is not finite.
 */
float km_settle_halves(km_encoding encoding, uint16_t *levels, int count);

/* A left row in the form that multiplies levels. Its arrays have room for KM_LEVELS_AT_ONCE more.
 */
typedef struct {
    float *values;
    int16_t *high, *low; /* for integer levels, the same in two digits */
    bool has_low;
    float unit; /* of its products with levels */
} km_scaled_row;

/* Returns false for a row that only floats do justice to. */
bool km_scale_row(km_encoding encoding, const float *left, int depth, km_scaled_row *row);

enum { KM_MOST_BLOCK_ROWS = 512 };

/*
 * Adds the row's product with a block of one group to `totals`, which has room for a multiple of
 * KM_LEVELS_AT_ONCE columns. `sums` is scratch of twice that size.
 */
void km_add_block_product(const km_level_block *block, const km_scaled_row *row, float *sums,
                          float *totals);
