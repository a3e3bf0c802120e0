/* Reading an image between its pixels. */
#pragma once

#include <stdbool.h>

typedef struct {
    const float *pixels;
    const float *filler; /* a whole pixel of it, for those outside */
    int height, width, channels;
    bool is_nearest, stays_inside; /* as in km_sampling */
} km_sampler;

/* Positions along one axis, `step` floats apart. */
typedef struct {
    const float *first;
    int step;
} km_places;

/* Writes `count` pixels. A place that is not finite gives the filler. */
void km_sample_pixels(const km_sampler *given, km_places rows, km_places columns, int count,
                      float *out);
