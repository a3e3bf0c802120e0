/* The second half of a transposed convolution: adding up the patches that overlap. */
#pragma once

#include "ir/primitives.h"

/* `patches` is [batch, in..., size..., channels] and `out` is [batch, out..., channels]. */
void km_add_overlaps(const km_sliding *s, const float *patches, const float *bias, float *out);
