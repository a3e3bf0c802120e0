#include "cpu/kernels/strips.h"

#include "base/shape.h"
#include "cpu/kernels/simd.h"
#include "cpu/kernels/widening.h"

KM_COMPACT void km_pack_strips(const float *matrix, int depth, int columns, float *strips)
{
    for (int first = 0; first < columns; first += KM_STRIP)
        for (int k = 0; k < depth; k++)
            for (int c = first; c < first + KM_STRIP; c++)
                *strips++ = c < columns ? matrix[k * columns + c] : 0;
}

KM_INLINE void multiply(const float *left, const float *right, int depth, float *out,
                        const int vectors)
{
    km_floats sums[KM_STRIP / 4] = {0};
    for (const float *end = left + depth; left < end; left++, right += KM_STRIP) {
        km_floats value = km_load_splat(left);
        const float *row = KM_OPAQUE(right);
        KM_UNROLL for (int v = 0; v < vectors; v++) sums[v] =
            km_madd(value, km_load_vector(row + 4 * v), sums[v]);
    }
    KM_UNROLL for (int v = 0; v < vectors; v++) km_store_vector(out + 4 * v, sums[v]);
}

void km_multiply_strips(const float *left, const float *strips, int depth, int columns, float *out,
                        bool backwards)
{
    bool is_wide = km_is_widened();
    int step = is_wide ? KM_STRIP : KM_STRIP / 2, last = (columns - 1) & -step;
    for (int done = 0; done <= last; done += step) {
        int column = backwards ? last - done : done;
        const float *right = strips + (column & -KM_STRIP) * depth + (column & (KM_STRIP - 1));
        if (is_wide)
            multiply(left, right, depth, out + column, KM_STRIP / 4);
        else
            multiply(left, right, depth, out + column, KM_STRIP / 8);
    }
}
