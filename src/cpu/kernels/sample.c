#include "cpu/kernels/sample.h"

#include "cpu/kernels/simd.h"

#include <math.h>
#include <stddef.h>

KM_INLINE bool is_within(float place, int size) { return place >= 0 && place <= (float)(size - 1); }

/* The index of a whole `place`, or -1. Past 2^24, the last index may round up as a float. */
KM_INLINE int index_of(float place, int size)
{
    return !is_within(place, size) ? -1 : (int)place < size ? (int)place : size - 1;
}

KM_INLINE const float *pixel_at(const km_sampler *from, int y, int x)
{
    if ((y | x) < 0) return from->filler;
    return from->pixels + ((size_t)y * from->width + x) * from->channels;
}

/* The terms are in TensorFlow's order, as an image of integers shows every rounding. */
KM_INLINE void blend(const km_sampler *from, float row, float column, float *out)
{
    float top = floorf(row), left = floorf(column);
    float down = row - top, up = top + 1 - row, forth = column - left, back = left + 1 - column;
    int y = index_of(top, from->height), x = index_of(left, from->width);
    int below = index_of(from->stays_inside ? ceilf(row) : top + 1, from->height);
    int beside = index_of(from->stays_inside ? ceilf(column) : left + 1, from->width);
    const float *a = pixel_at(from, y, x), *b = pixel_at(from, y, beside);
    const float *c = pixel_at(from, below, x), *d = pixel_at(from, below, beside);
    for (int i = 0; i < from->channels; i += 4) {
        km_floats upper = back * km_load_vector(a + i) + forth * km_load_vector(b + i);
        km_floats lower = back * km_load_vector(c + i) + forth * km_load_vector(d + i);
        km_store_some(out + i, up * upper + down * lower, from->channels - i);
    }
}

KM_INLINE void copy_pixel(const float *pixel, int channels, float *out)
{
    for (int i = 0; i < channels; i += 4)
        km_store_some(out + i, km_load_vector(pixel + i), channels - i);
}

void km_sample_pixels(const km_sampler *given, km_places rows, km_places columns, int count,
                      float *out)
{
    km_sampler from = *given; /* which the stores then cannot change */
    for (int i = 0; i < count; i++, out += from.channels) {
        float row = rows.first[(size_t)i * rows.step];
        float column = columns.first[(size_t)i * columns.step];
        bool is_found = from.stays_inside
                            ? is_within(row, from.height) && is_within(column, from.width)
                            : isfinite(row + column);
        if (!is_found) {
            copy_pixel(from.filler, from.channels, out);
        } else if (from.is_nearest) {
            int y = index_of(roundf(row), from.height), x = index_of(roundf(column), from.width);
            copy_pixel(pixel_at(&from, y, x), from.channels, out);
        } else {
            blend(&from, row, column, out);
        }
    }
}
