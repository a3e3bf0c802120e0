/* Depthwise convolution and pooling a row at a time, for the jobs that hold one. */
#pragma once

#include "cpu/epilogue.h"
#include "cpu/kernels/window.h"
#include "cpu/window.h"

/* Long rows go in pieces, to bound the table and to give one-dimensional work several tasks. */
enum { KM_ROW_PIECE = 32 * KM_DEPTHWISE_PIXELS };

typedef struct {
    km_epilogue epilogue;
    int spread; /* a line of the table for each tap along the width, or 1 */
    int pieces;
    const float *padding;
    km_window_row row;
} km_channelwise;

void km_prepare_channelwise(km_program *p, km_job *job);

/* Input row i is the one at i % count. */
typedef struct {
    const float *data;
    int count;
} km_input_rows;

/* The piece of an output row that starts at the pixel `first`. `out` is the row's start. */
void km_slide_along(const km_job *job, km_input_rows input, int output_row, int first,
                    void *scratch, float *out);
