/* The two passes of a separable resize: mix whole rows, then mix the pixels of that row. */
#pragma once

#include <stdint.h>

/* One output position: a weighted sum of `count` neighbouring input positions, at least one. */
typedef struct {
    int first, count;
    const float *weights;
} km_span;

/* Makes `width` pixels from those of `row`, one for each span. */
void km_mix_pixels(const km_span *spans, int width, int channels, const float *row, float *out);

/* Mixes the span's rows, each of `length` values, into `out`. A row is mixed as one long pixel. */
static inline void km_mix_rows(const km_span *span, const float *rows, int length, float *out)
{
    km_mix_pixels(span, 1, length, rows, out);
}

/* The same for rows of `width` RGBA pixels, a byte a channel. It writes them in fours. */
void km_mix_byte_rows(const km_span *span, const uint8_t *rows, int width, float *out);

/*
 * Maps `count` RGBA pixels to `channels` values each. `colours` holds four floats for what each of
 * red, green, blue and alpha adds to the result, and then four offsets.
 */
void km_map_colours(const float *colours, const float *rgba, int count, int channels, float *out);
