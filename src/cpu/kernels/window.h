/*
 * Depthwise convolution and pooling, one output row at a time. Input pixels are reached through a
 * table of pointers, so padding, dilation and any rank cost the kernels nothing.
 */
#pragma once

#include "cpu/kernels/epilogue.h"

/* Outputs computed together, to share the loads of their inputs and weights. */
enum { KM_DEPTHWISE_PIXELS = 7 };

/* Output x reads `table[line * pitch + x * stride + tap]` for each line, and each tap < width. */
typedef struct {
    const float *const *table;
    int lines, pitch, width, stride;
    int pixels, channels;
    float *out;
} km_window_row;

/* Whether km_depthwise_row() takes this form. It always takes a width and stride of 1. */
bool km_has_depthwise_kernel(int width, int stride);

/*
 * `weights` is [lines, width, channels]. The table must reach a multiple of KM_DEPTHWISE_PIXELS
 * outputs. The epilogue has a scale and no residual.
 */
void km_depthwise_row(const km_window_row *row, const float *weights, const km_epilogue *epilogue);

/* With a `padding` pointer, entries equal to it are left out of the mean's count. */
void km_pool_row(const km_window_row *row, bool is_max, const float *padding);

/* A row of `count` input pixels, and what stands for those outside it. */
typedef struct {
    const float *pixels, *padding;
    int count, channels;
    int is_doubled; /* each stored pixel stands for two */
} km_pixel_run;

/* Points `count` entries at the pixels from `first`, `step` apart. */
void km_point_at_pixels(const km_pixel_run *run, int first, int step, int count,
                        const float **table);
