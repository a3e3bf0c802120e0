/* A tile whose sums are long: it is multiplied in short parts, which are added up as doubles. */
#include "base/shape.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/totals.h"

enum { COLUMNS = 64, PART_DEPTH = KM_LONGEST_FLOAT_SUM / 2 };

KM_COMPACT void km_multiply_long_tile(const km_product *whole, const float *const *pieces,
                                      int first_row, int rows)
{
    int depth = whole->depth;
    size_t panel_floats = (size_t)whole->taps * depth * KM_PANEL + whole->panel_gap;
    float sums[KM_MAX_TILE_ROWS * COLUMNS];
    km_product part = km_plain_product(0, NULL, 0, sums, 0);
    for (int column = 0; column < whole->columns; column += COLUMNS) {
        int columns = km_min(whole->columns - column, COLUMNS);
        km_doubles totals[KM_MAX_TILE_ROWS * COLUMNS / 4] = {0};
        part.out_stride = part.columns = km_round_up(columns, KM_PANEL);
        part.packed = whole->packed + column / KM_PANEL * panel_floats;
        /* A part is several short pieces, or some of a long one. */
        for (int tap = 0; tap < whole->taps; tap += part.taps) {
            part.taps = km_min(km_max(PART_DEPTH / depth, 1), whole->taps - tap);
            const float *const *left = pieces + tap * KM_MAX_TILE_ROWS;
            const float *later[KM_MAX_TILE_ROWS];
            for (int done = 0; done < depth; done += PART_DEPTH, left = later) {
                part.depth = km_min(depth - done, PART_DEPTH);
                size_t floats = (size_t)part.taps * part.depth * KM_PANEL;
                part.panel_gap = panel_floats - floats;
                km_multiply_tiles(&part, &(km_tiles){left, 0, rows, 1});
                km_add_to_totals(totals, sums, rows * part.columns);
                part.packed += floats;
                for (int r = 0; r < rows; r++) later[r] = left[r] + part.depth;
            }
        }
        for (int r = 0; r < rows; r++) {
            size_t offset = (first_row + r) * whole->out_stride + column;
            km_epilogue first_pass = km_epilogue_at(&whole->epilogue, column, offset);
            first_pass.later.kind = KM_IDENTITY;
            km_finish(&first_pass, sums + r * part.columns, whole->out + offset, columns, columns);
        }
    }
}
