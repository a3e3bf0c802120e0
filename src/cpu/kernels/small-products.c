#include "cpu/kernels/small-products.h"

#include "base/shape.h"
#include "cpu/kernels/totals.h"

static float dot(const float *a, const float *b, int count)
{
    double total = 0;
    for (; count > 0; count -= KM_LONGEST_FLOAT_SUM) {
        km_floats sums[4] = {0};
        int left = km_min(count, KM_LONGEST_FLOAT_SUM);
        for (; left >= 16; left -= 16, a += 16, b += 16) {
            KM_UNROLL for (int v = 0; v < 4; v++) sums[v] =
                km_madd(km_load_vector(a + 4 * v), km_load_vector(b + 4 * v), sums[v]);
        }
        for (int at = 0; at < left; at += 4)
            sums[0] = km_madd(km_load_some(a + at, left - at, 0),
                              km_load_some(b + at, left - at, 0), sums[0]);
        total += km_lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
    return (float)total;
}

/* These rows share the loads of the right side. */
KM_INLINE void multiply_rows(const float *left, const float *right, int depth, int columns,
                             float *out, const int rows)
{
    for (int c = 0; c < columns; c += 4) {
        km_floats sums[4] = {0};
        for (int k = 0; k < depth; k++) {
            km_floats weights = km_load_vector(right + k * columns + c);
            KM_UNROLL for (int row = 0; row < rows; row++) sums[row] =
                km_madd(km_load_splat(left + row * depth + k), weights, sums[row]);
        }
        KM_UNROLL for (int row = 0; row < rows; row++)
            km_store_some(out + row * columns + c, sums[row], columns - c);
    }
}

void km_multiply_unpacked(const float *left, const float *right, int rows, int depth, int columns,
                          float *out)
{
    if (rows == 4 && columns > 1) {
        multiply_rows(left, right, depth, columns, out, 4);
        return;
    }
    for (int row = 0; row < rows; row++, left += depth, out += columns)
        if (columns == 1)
            *out = dot(left, right, depth);
        else
            multiply_rows(left, right, depth, columns, out, 1);
}
