/* Products too small or too narrow to repay packing. Both sides are read where they lie. */
#pragma once

/* [rows, depth] by [depth, columns]. */
void km_multiply_unpacked(const float *left, const float *right, int rows, int depth, int columns,
                          float *out);
