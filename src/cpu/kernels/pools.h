/* One pass of a pooling that goes along each axis in turn. */
#pragma once

#include <stdbool.h>

/* A result joins `start` and each `from[offsets[tap]]`, and `from` moves on for the next. */
typedef struct {
    const float *from;
    const int *offsets;
    int taps;
    bool is_max; /* which passes over a NaN; otherwise it is the sum over `divisor` */
    float start, divisor;
} km_pooling;

/* Makes `count` pixels of `channels` values, from pixels that are `step` floats apart. */
void km_pool_pixels(const km_pooling *how, int step, int count, int channels, float *out);
