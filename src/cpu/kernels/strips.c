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

enum { VECTORS = KM_STRIP / 4 };

KM_INLINE void multiply(const float *left, const float *right, int depth, float *out,
                        const int strips)
{
    km_floats sums[2 * VECTORS] = {0};
    for (const float *end = left + depth; left < end; left++, right += KM_STRIP) {
        km_floats value = km_load_splat(left);
        KM_UNROLL for (int strip = 0; strip < strips; strip++)
        {
            const float *row = KM_OPAQUE(right + strip * depth * KM_STRIP);
            km_floats *own = sums + strip * VECTORS;
            KM_UNROLL for (int v = 0; v < VECTORS; v++) own[v] =
                km_madd(value, km_load_vector(row + 4 * v), own[v]);
        }
    }
    KM_UNROLL for (int v = 0; v < strips * VECTORS; v++) km_store_vector(out + 4 * v, sums[v]);
}

void km_multiply_strips(const float *left, const float *strips, int depth, int columns, float *out,
                        bool backwards)
{
    /* Wide vectors need two strips for enough sums to hide the latency of adding. */
    int step = km_is_widened() ? 2 * KM_STRIP : KM_STRIP, last = (columns - 1) & -step;
    for (int done = 0; done <= last; done += step) {
        int column = backwards ? last - done : done;
        if (km_is_widened() && columns - column > KM_STRIP)
            multiply(left, strips + column * depth, depth, out + column, 2);
        else
            multiply(left, strips + column * depth, depth, out + column, 1);
    }
}
