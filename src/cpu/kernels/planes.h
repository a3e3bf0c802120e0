/*
 * Kernels for few channels, where a vector cannot be filled from one pixel or row. The data is
 * first turned into planes, one for each channel, and a vector then holds four neighbouring pixels.
 */
#pragma once

#include "cpu/kernels/epilogue.h"
#include "ir/primitives.h"

/* A plane has room for a multiple of this many values, and the kernels use all of it. */
enum { KM_PLANE_UNIT = 16 };

typedef struct {
    float *data;
    int count, length, pitch; /* planes; values in each; floats from one to the next */
} km_planes;

/* Output x reads `from[offsets[tap] + x]`. */
typedef struct {
    const float *from;
    const int *offsets;
    int count;
} km_plane_taps;

/* A plane for each filter. The weight of a tap and a filter is `weights[tap * stride + filter]`. */
void km_filter_planes(const km_plane_taps *taps, const float *weights, int stride,
                      const km_planes *out);

/* These work across the planes, in place. */
void km_softmax_planes(const km_planes *planes);
void km_standardize_planes(const km_planes *planes, float epsilon);
void km_reduce_planes(km_reduction kind, const km_planes *planes); /* into the first */

/* The sum of each of at least four rows, or of its squares, over `divisor`. Its planes stay in
 * registers. */
void km_add_short_rows(const float *in, int rows, int columns, bool squares, float divisor,
                       float *out);

/*
 * Turns planes back into rows at `out`, by way of the epilogue. `staging` has room for those rows,
 * and is needed because the output may lie where the residual does.
 */
void km_finish_planes(const km_epilogue *epilogue, const km_planes *planes, float *staging,
                      float *out);
