#pragma once

#include "ir/weight.h"

/* The `unpack` of compressed floats. */
void km_expand_weight(const km_weight *weight, float *to);
