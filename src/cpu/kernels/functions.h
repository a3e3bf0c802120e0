/* Vector forms of C's mathematical functions. */
#pragma once

#include "ir/primitives.h"

typedef float (*km_scalar_function)(const km_term *term, float x, float y);

/* `exact` is called for the ops that have no vector form, and for numbers that a form leaves out.
 */
void km_apply_function(const km_term *term, const float *x, const float *y, float *out, int count,
                       km_scalar_function exact);
