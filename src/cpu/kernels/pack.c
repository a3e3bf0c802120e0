#include "cpu/kernels/gemm.h"
#include "cpu/kernels/simd.h"

/* Rows are taken in bands, so that both sides are walked a few cache lines at a time. */
enum { BAND = 8 };

__attribute__((noinline)) static void pack_band(const float *from, size_t row_stride,
                                                size_t column_stride, int rows, int columns,
                                                float *packed, size_t panel_floats)
{
    for (int column = 0; column < columns; column += KM_PANEL, packed += panel_floats) {
        const float *source = from + column * column_stride;
        float *to = packed;
        for (int row = 0; row < rows; row++, source += row_stride, to += KM_PANEL) {
            if (column_stride == 1 && column + KM_PANEL <= columns) {
                km_store_vector(to, km_load_vector(source));
                km_store_vector(to + 4, km_load_vector(source + 4));
                continue;
            }
            for (int c = 0; c < KM_PANEL; c++)
                to[c] = column + c < columns ? source[c * column_stride] : 0;
        }
    }
}

KM_COMPACT void km_pack(const float *from, size_t row_stride, size_t column_stride, int rows,
                        int columns, float *packed)
{
    for (int row = 0; row < rows; row += BAND)
        pack_band(from + row * row_stride, row_stride, column_stride,
                  rows - row < BAND ? rows - row : BAND, columns, packed + (size_t)row * KM_PANEL,
                  (size_t)rows * KM_PANEL);
}

KM_COMPACT void km_unpack(const float *packed, int rows, int columns, float *to)
{
    for (int column = 0; column < columns; column += KM_PANEL) {
        for (int row = 0; row < rows; row++, packed += KM_PANEL) {
            float *out = to + (size_t)row * columns + column;
            km_store_some(out, km_load_vector(packed), columns - column);
            km_store_some(out + 4, km_load_vector(packed + 4), columns - column - 4);
        }
    }
}
