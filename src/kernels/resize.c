#include "kernels/resize.h"

#include "kernels/simd.h"

#include <stddef.h>

typedef uint8_t pixel_bytes __attribute__((vector_size(4), aligned(1)));

/* Four lanes of a span's sum, whose terms lie `stride` floats apart. */
KM_INLINE km_floats mix(const km_span *span, const float *from, int stride)
{
    km_floats sum = km_load(from) * km_load_splat(span->weights);
    for (int tap = 1; tap < span->count; tap++) {
        from += stride;
        sum = km_madd(km_load(from), km_load_splat(span->weights + tap), sum);
    }
    return sum;
}

/* `length` neighbouring sums, whose terms lie `length` floats apart. */
KM_INLINE void mix_run(km_span span, const float *in, int length, float *out)
{
    const float *from = in + (size_t)span.first * length;
    int at = 0;
    for (; at + 4 <= length; at += 4) km_store(out + at, mix(&span, from + at, length));
    if (at < length) km_store_some(out + at, mix(&span, from + at, length), length - at);
}

void km_mix_rows(const km_span *span, const float *rows, int length, float *out)
{
    mix_run(*span, rows, length, out);
}

void km_mix_pixels(const km_span *spans, int width, int channels, const float *row, float *out)
{
    for (int x = 0; x < width; x++) mix_run(spans[x], row, channels, out + (size_t)x * channels);
}

KM_INLINE km_floats load_pixel(const uint8_t *from)
{
    km_ints channels = __builtin_convertvector(*(const pixel_bytes *)from, km_ints);
    return __builtin_convertvector(channels, km_floats);
}

void km_mix_byte_rows(const km_span *span, const uint8_t *rows, int width, float *out)
{
    size_t stride = (size_t)width * 4;
    const uint8_t *from = rows + span->first * stride;
    km_floats weight = km_load_splat(span->weights);
    for (size_t at = 0; at < stride; at += 4) km_store(out + at, load_pixel(from + at) * weight);
    for (int tap = 1; tap < span->count; tap++) {
        from += stride;
        weight = km_load_splat(span->weights + tap);
        for (size_t at = 0; at < stride; at += 4)
            km_store(out + at, km_madd(load_pixel(from + at), weight, km_load(out + at)));
    }
}

void km_map_colours(const float *colours, const float *rgba, int count, int channels, float *out)
{
    for (int pixel = 0; pixel < count; pixel++, rgba += 4, out += channels) {
        km_floats sum = km_load(colours + 16);
        KM_UNROLL
        for (size_t from = 0; from < 4; from++)
            sum = km_madd(km_load_splat(rgba + from), km_load(colours + from * 4), sum);
        km_store_some(out, sum, channels);
    }
}
