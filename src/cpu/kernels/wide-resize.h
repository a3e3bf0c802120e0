/* The passes of a resize, for pixels or rows of at least sixteen floats. */
#pragma once

#include "cpu/kernels/resize.h"

enum { KM_WIDE_PIXEL = 16 };

/* As km_mix_pixels(), for spans of up to KM_FEW_TERMS. */
void km_mix_wide_pixels(const km_span *spans, int width, int channels, const float *row,
                        float *out);
