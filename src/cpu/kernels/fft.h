/* Fourier transforms of two signals at once, one in each lane, in doubles. */
#pragma once

#include "cpu/kernels/pairs.h"

#include <stdbool.h>

typedef struct {
    double real, imaginary;
} km_factor;

typedef struct {
    km_pair real, imaginary;
} km_samples;

enum { KM_LARGEST_RADIX = 31 };

/* The size of the first stage of a transform, or 0 if each factor of `length` is too large. */
int km_radix_of(int length);

/*
 * Transforms `x` by way of `spare`, and returns whichever holds the result. `roots[k]` is
 * e^(-2 pi i k / length), and no prime factor of `length` is above KM_LARGEST_RADIX.
 */
km_samples *km_transform_samples(km_samples *x, km_samples *spare, int length,
                                 const km_factor *roots);

/* Multiplies, and perhaps then exchanges the real and imaginary parts. */
void km_scale_samples(km_samples *x, const km_factor *factors, int count, bool exchanges);

/*
 * The first `half + 1` bins of a real signal, from the transform of its even samples plus i times
 * its odd ones. `roots` are those of the whole length.
 */
void km_split_spectrum(const km_samples *x, int half, const km_factor *roots, km_samples *bins);

/* Each of these moves `count` values of two rows. Those in `pairs` are `step` apart. */
void km_pair_rows(const float *first, const float *second, int count, km_pair *pairs, int step);
void km_unpair_rows(const km_pair *pairs, int step, double scale, int count, float *first,
                    float *second);
