/* What direct and Winograd convolution share. */
#pragma once

#include "cpu/blocking.h"
#include "cpu/epilogue.h"
#include "cpu/kernels/window.h"
#include "cpu/skipping.h"
#include "cpu/window.h"

typedef struct km_winograd km_winograd;

typedef struct {
    const km_sliding *sliding;
    bool copies_patches; /* with few channels, pointing at each tap costs more than copying it */
    const float *zeros;
    km_winograd *winograd; /* NULL when it does not pay */
    km_skipping skipping;
    km_blocking blocking;
    km_product product; /* its weights are packed only once it runs, if there is a `winograd` */
} km_convolution;

/* Input row `row` of the first or the second source. A row of -1 is all padding. */
km_pixel_run km_source_row(const km_job *job, int source, int row);

/* A km_pointer, for a convolution of one source and one group. */
void km_point_at_taps(const km_job *job, int first, int rows, const float **pieces);

/* Copies the window of an output pixel, for one group. It may write a vector past the end. */
void km_gather_patch(const km_job *job, int pixel, float *patch);

/* Sets `winograd` if it pays, and returns the floats of scratch that each thread needs for it. */
uint64_t km_prepare_winograd(km_program *p, km_job *job);

/* Returns false when a result is not finite, and only direct convolution can tell which. */
bool km_run_winograd(km_job *job);
