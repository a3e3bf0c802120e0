/* Finding the input rows under a sliding window. */
#pragma once

#include "ir/primitives.h"

/* A line of the window is its taps along the width. */
static inline int km_window_lines(const km_sliding *s) { return s->depth.size * s->height.size; }
static inline int km_taps(const km_sliding *s) { return km_window_lines(s) * s->width.size; }

/* Output rows, counted over the batch, depth and height. */
static inline int km_output_rows(const km_sliding *s)
{
    return s->batch * s->depth.out * s->height.out;
}

/* The input row that `line` of the window reads for an output row, or -1 in the padding. */
int km_input_row(const km_sliding *s, int output_row, int line);
