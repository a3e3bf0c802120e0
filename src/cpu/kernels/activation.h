/* Functions of one float that have a vector kernel, and can run in another kernel's epilogue. */
#pragma once

#include "ir/scalar.h"

/* `out` may be `in`. */
void km_activate_floats(const km_activation *activation, const float *in, float *out, size_t count);
