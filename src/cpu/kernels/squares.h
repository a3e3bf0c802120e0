/* Sums of squared distances, for variances and norms. */
#pragma once

#include <stddef.h>

/* Replaces each column's centre by the sum over rows of (x - centre)^2. Rows are `stride` apart. */
void km_square_columns(const float *in, size_t stride, int rows, int columns, float *centres);
