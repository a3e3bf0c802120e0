#pragma once

#include <stdbool.h>

/* The running sums, kept as doubles, of `rows` rows. */
void km_running_sums(const float *in, int rows, int length, bool is_exclusive, float *out);
