/* Work on one long run of floats, sixteen at a time. */
#pragma once

#include "cpu/kernels/epilogue.h"

enum { KM_SHORTEST_RUN = 16 };

/* The largest or smallest of each channel in a run of pixels, of up to 4 channels or at least 16. A
 * NaN wins. */
void km_find_extremes(bool is_max, const float *in, int count, int channels, float *out);

/* Up to KM_LONGEST_FLOAT_SUM values. It applies the epilogue's scale and bias, and nothing more. */
void km_standardize_run(const float *in, int count, float epsilon, const km_epilogue *epilogue,
                        float *out);
