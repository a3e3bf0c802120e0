/*
 * Winograd's F(n x n, 3 x 3) for n of 2 or 4 (Lavin and Gray, 2015): an n x n block of outputs
 * takes (n + 2)^2 products for each pair of channels, not 9 n^2. Each of those positions is a
 * matrix product; these are the transforms around it.
 */
#pragma once

#include "cpu/kernels/epilogue.h"

/* [3, 3, channels, filters] to one packed [channels, filters] matrix for each position. */
void km_winograd_weights(int n, const float *kernel, int channels, int filters, float *out);

/* How far apart the lines of a block are, in its table of pixels. */
enum { KM_WINOGRAD_PITCH = 66 };

/*
 * One block's (n + 2)^2 input pixels to a row at each position, `position_stride` floats apart.
 * Rows are padded to a multiple of 8 channels.
 */
void km_winograd_input(int n, const float *const *pixels, int channels, float *out,
                       size_t position_stride);

typedef struct {
    float *out; /* the block's first pixel */
    size_t row_stride;
    int rows, columns; /* how much of the block lies in the image */
    int filters;
    km_epilogue epilogue; /* has a scale */
} km_winograd_block;

/* Returns false when a result is not finite: the transforms spread that further than is right. */
bool km_winograd_output(int n, const float *products, size_t position_stride,
                        const km_winograd_block *block);
