/* Narrowing a long row to the few floats that may be among its largest. */
#pragma once

#include <stdint.h>

enum { KM_CONTENDER_LANES = 16, KM_MOST_CONTENDERS = 64 };

/*
 * Lists in order some positions that include those of the `count` largest, and of every NaN.
 * `count` is at most KM_CONTENDER_LANES, and `length` at least that. Returns how many, or 0 if they
 * are too many.
 */
int km_find_contenders(const float *values, int length, int count,
                       int32_t positions[KM_MOST_CONTENDERS]);
