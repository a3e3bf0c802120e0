#include "cpu/kernels/squares.h"

#include "base/shape.h"
#include "cpu/kernels/totals.h"

enum { BLOCK_ROWS = 32, BLOCK_COLUMNS = 256 };

KM_INLINE void add_squares(const float *in, size_t stride, int rows, const float *centres,
                           float *out, const int vectors)
{
    km_floats sums[4] = {0}, centre[4];
    KM_UNROLL for (int v = 0; v < vectors; v++) centre[v] = km_load_vector(centres + 4 * v);
    for (int row = 0; row < rows; row++, in += stride) {
        KM_UNROLL for (int v = 0; v < vectors; v++)
        {
            km_floats distance = km_load_vector(in + 4 * v) - centre[v];
            sums[v] = km_madd(distance, distance, sums[v]);
        }
    }
    KM_UNROLL for (int v = 0; v < vectors; v++) km_store_vector(out + 4 * v, sums[v]);
}

void km_square_columns(const float *in, size_t stride, int rows, int columns, float *centres)
{
    for (int first = 0; first < columns; first += BLOCK_COLUMNS) {
        int count = km_min(columns - first, BLOCK_COLUMNS);
        float sums[BLOCK_COLUMNS];
        km_doubles totals[BLOCK_COLUMNS / 4];
        for (int c = 0; c < count; c += 4) totals[c / 4] = (km_doubles){0};
        for (int row = 0; row < rows; row += BLOCK_ROWS) {
            const float *from = in + row * stride + first;
            int some = km_min(rows - row, BLOCK_ROWS), c = 0;
            for (; c + 16 <= count; c += 16)
                add_squares(from + c, stride, some, centres + first + c, sums + c, 4);
            for (; c < count; c += 4)
                add_squares(from + c, stride, some, centres + first + c, sums + c, 1);
            km_add_to_totals(totals, sums, count);
        }
        memcpy(centres + first, sums, count * sizeof(float));
    }
}
