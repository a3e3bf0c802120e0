#include "cpu/kernels/wide-resize.h"

#include "base/shape.h"
#include "cpu/kernels/simd.h"

void km_mix_wide_pixels(const km_span *spans, int width, int channels, const float *row, float *out)
{
    for (const km_span *end = spans + width; spans < end; spans++, out += channels) {
        const km_span span = *spans;
        /* The last block overlaps the one before it. */
        for (int first = 0; first < channels; first += KM_WIDE_PIXEL) {
            int at = km_min(first, channels - KM_WIDE_PIXEL);
            const float *from = row + (size_t)span.first * channels + at;
            km_floats sums[4], weight = km_load_splat(span.weights);
            KM_UNROLL for (int v = 0; v < 4; v++) sums[v] = km_load_vector(from + 4 * v) * weight;
            for (int tap = 1; tap < span.count; tap++) {
                from += channels;
                weight = km_load_splat(span.weights + tap);
                KM_UNROLL for (int v = 0; v < 4; v++) sums[v] =
                    km_madd(km_load_vector(from + 4 * v), weight, sums[v]);
            }
            KM_UNROLL for (int v = 0; v < 4; v++) km_store_vector(out + at + 4 * v, sums[v]);
        }
    }
}
