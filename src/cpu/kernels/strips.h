/*
 * One row times a small matrix that is used again and again, as a recurrent kernel is. The matrix
 * is packed as for the tiles, but in panels of KM_STRIP columns. So it is read in one stream, with
 * enough sums to keep even wide vectors busy. The results are exactly those of the tiles.
 */
#pragma once

#include <stdbool.h>

enum { KM_STRIP = 64 };

void km_pack_strips(const float *matrix, int depth, int columns, float *strips);

/* It may write to the end of the last strip. `backwards` takes that one first. */
void km_multiply_strips(const float *left, const float *strips, int depth, int columns, float *out,
                        bool backwards);
