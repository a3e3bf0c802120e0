/* From numbers to bins, and from bins to one-hot rows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The edges below each value, or with `passes_equal` those that are not above it. */
void km_count_edges(const float *values, int count, const float *edges, int edge_count,
                    bool passes_equal, int32_t *bins);

/*
 * In rows that are full of `off`, puts `on` at each index that names a class. It goes four rows at
 * a time, and returns how many it did.
 */
int km_mark_classes(const float *indices, int rows, int classes, const float *on, const float *off,
                    float *out);
