#include "cpu/kernels/resize.h"

#include "cpu/kernels/totals.h"

#include <stddef.h>

typedef uint8_t four_pixels __attribute__((vector_size(16), aligned(1)));

/* Four lanes of a span's sum, whose terms lie `stride` floats apart. */
KM_INLINE km_floats mix(const km_span *span, const float *from, int stride)
{
    km_floats sum = km_load_vector(from) * km_load_splat(span->weights);
    for (int tap = 1; tap < span->count; tap++) {
        from += stride;
        sum = km_madd(km_load_vector(from), km_load_splat(span->weights + tap), sum);
    }
    return sum;
}

/* `length` neighbouring sums in doubles, whose terms lie `length` floats apart. */
KM_INLINE void mix_long_span(km_span span, const float *from, int length, float *out)
{
    for (int at = 0; at < length; at += 4) {
        km_doubles total = {0};
        for (int tap = 0; tap < span.count; tap++)
            total +=
                KM_WIDENED(km_load_vector(from + (size_t)tap * length + at) * span.weights[tap]);
        km_store_some(out + at, KM_NARROWED(total), length - at);
    }
}

void km_mix_pixels(const km_span *spans, int width, int channels, const float *row, float *out)
{
    for (int room = width * channels; room > 0; room -= channels, out += channels) {
        km_span span = *spans++;
        const float *from = row + (size_t)span.first * channels;
        if (span.count > KM_FEW_TERMS) {
            mix_long_span(span, from, channels, out);
            continue;
        }
        int at = 0;
        for (; at + 4 < channels; at += 4)
            km_store_vector(out + at, mix(&span, from + at, channels));
        /* What this stores past the pixel's end, the next ones overwrite. */
        km_store_some(out + at, mix(&span, from + at, channels), room - at);
    }
}

/* The channels of the pixel that starts at byte `at`. */
#define PIXEL(bytes, at)                                                                           \
    __builtin_convertvector((km_ints)KM_SHUFFLE(bytes, (four_pixels){0}, (at), 16, 16, 16,         \
                                                (at) + 1, 16, 16, 16, (at) + 2, 16, 16, 16,        \
                                                (at) + 3, 16, 16, 16),                             \
                            km_floats)

void km_mix_byte_rows(const km_span *span, const uint8_t *rows, int width, float *out)
{
    size_t stride = (size_t)width * 4;
    for (size_t at = 0; at < stride; at += 16) {
        const uint8_t *from = rows + span->first * stride + at;
        km_floats sums[4] = {0};
        for (int tap = 0; tap < span->count; tap++, from += stride) {
            four_pixels bytes = *(const four_pixels *)from;
            km_floats weight = km_load_splat(span->weights + tap);
            sums[0] = km_madd(PIXEL(bytes, 0), weight, sums[0]);
            sums[1] = km_madd(PIXEL(bytes, 4), weight, sums[1]);
            sums[2] = km_madd(PIXEL(bytes, 8), weight, sums[2]);
            sums[3] = km_madd(PIXEL(bytes, 12), weight, sums[3]);
        }
        KM_UNROLL
        for (size_t pixel = 0; pixel < 4; pixel++)
            km_store_vector(out + at + pixel * 4, sums[pixel]);
    }
}

void km_map_colours(const float *colours, const float *rgba, int count, int channels, float *out)
{
    for (int pixel = 0; pixel < count; pixel++, rgba += 4, out += channels) {
        km_floats sum = km_load_vector(colours + 16);
        KM_UNROLL
        for (size_t from = 0; from < 4; from++)
            sum = km_madd(km_load_splat(rgba + from), km_load_vector(colours + from * 4), sum);
        km_store_some(out, sum, channels);
    }
}
