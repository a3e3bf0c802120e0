#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The running sums, kept as doubles, of `rows` rows. */
void km_running_sums(const float *in, int rows, int length, bool is_exclusive, float *out);

/* The same down each column, of rows that are `stride` floats apart. `scratch` holds a double for
 * each. */
void km_running_column_sums(const float *in, size_t stride, int rows, int columns,
                            bool is_exclusive, void *scratch, float *out);
