/*
 * One row times a small matrix that is used again and again, as a recurrent kernel is. The matrix
 * is packed as for the tiles, but in panels of KM_STRIP columns, which take fewer pointers and
 * streams to read. The results are exactly those of the tiles.
 */
#pragma once

#include <stdbool.h>

enum { KM_STRIP = 32 };

void km_pack_strips(const float *matrix, int depth, int columns, float *strips);

/* It may write to the end of the last strip. `backwards` takes that one first. */
void km_multiply_strips(const float *left, const float *strips, int depth, int columns, float *out,
                        bool backwards);
