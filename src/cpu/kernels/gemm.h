/*
 * Matrix products. The right side is packed in panels of KM_PANEL columns: a panel holds its
 * columns' values for row 0, then for row 1, and so on, and the last is padded with zeros.
 * The left side is read where it lies.
 */
#pragma once

#include "cpu/kernels/epilogue.h"

#include <stdint.h>

enum { KM_PANEL = 8, KM_MAX_TILE_ROWS = 8 };
enum { KM_WIDE_TILE_ROWS = 5, KM_WIDE_TILE_COLUMNS = 2 * KM_PANEL };

static inline uint64_t km_packed_floats(int rows, int columns)
{
    return (uint64_t)rows * (((uint64_t)columns + KM_PANEL - 1) / KM_PANEL * KM_PANEL);
}

/* Element (r, c) of the matrix is `from[r * row_stride + c * column_stride]`. */
void km_pack(const float *from, size_t row_stride, size_t column_stride, int rows, int columns,
             float *packed);
void km_unpack(const float *packed, int rows, int columns, float *to);

typedef struct {
    int taps, depth; /* a left row comes in `taps` pieces of `depth` floats */
    const float *packed;
    size_t panel_gap; /* floats to skip after each panel, when only some of its rows are used */
    int columns;
    float *out;
    size_t out_stride;
    km_epilogue epilogue;
    bool runs_backwards; /* a single row may take the last columns first */
} km_product;

/* A product with no epilogue, whose left rows are of one piece. */
static inline km_product km_plain_product(int depth, const float *packed, int columns, float *out,
                                          size_t out_stride)
{
    return (km_product){
        .taps = 1,
        .depth = depth,
        .packed = packed,
        .columns = columns,
        .out = out,
        .out_stride = out_stride,
        .epilogue = km_plain_epilogue(),
    };
}

/* The most rows in a tile: as many as the host's vector registers hold. */
int km_tile_rows(void);

/* For tests: 0 chooses by host, 1 is the tile for 16 registers, 2 for 32, and 3 for 16 wide ones.
 */
void km_choose_tile(int choice);

/*
 * Tiles of `rows` rows each, to the output rows from `first_row`. Piece `tap` of the first one's
 * row `r` is at `pieces[tap * KM_MAX_TILE_ROWS + r]`, and each other's is `step` floats after the
 * last.
 */
typedef struct {
    const float *const *pieces;
    int first_row, rows, count;
    size_t step;
} km_tiles;

/* Sets the `rows` and `count` of the next tiles, when `rows` are left. */
void km_choose_next_tiles(const km_product *product, int rows, km_tiles *tiles);

/* It leaves the epilogue's second pass to the caller. */
void km_multiply_tiles(const km_product *product, const km_tiles *tiles);

/* What it does when the sums are long, for one tile. */
void km_multiply_long_tile(const km_product *whole, const float *const *pieces, int first_row,
                           int rows);

/* All of it, for a left side of one piece whose rows are `stride` floats apart. */
void km_multiply_rows(const km_product *product, const float *left, size_t stride, int rows);

/* Adds `value` times row `row` of a packed [rows, columns] matrix to `out`. */
void km_add_packed_row(const float *packed, int rows, int columns, int row, float value,
                       float *out);
