/* Host steps that search and choose. Where the data decides a count, the result is padded. */
#pragma once

#include "ir/program.h"

/*
 * How many of the sorted `boundaries` lie below each element, as int32s; with `passes_equal`, how
 * many are not above it. They are a vector, or have one row for each row of `x`.
 */
km_value *km_bucketize(km_program *p, km_value *x, km_value *boundaries, bool passes_equal);

/* Of the int32 `positions`, the first `count` (an int32 scalar) are used. */
typedef struct {
    km_value *positions, *count;
} km_found;

km_found km_find_true(km_program *p, km_value *bools); /* in a vector */

/* Where each different row of a matrix first stands. `ids` gets each row's place among those. */
km_found km_find_unique(km_program *p, km_value *rows, km_value **ids);

/* Scores are [lanes, n] and boxes [groups, n, 4], each for as many lanes; the rest are scalars. */
enum {
    KM_BOXES,
    KM_BOX_SCORES,
    KM_MOST_OVERLAP,
    KM_LEAST_SCORE,
    KM_SOFTNESS, /* if positive, an overlap lowers a score and removes nothing by itself */
    KM_SUPPRESSION_INPUTS
};

/* Past a lane's count, positions are 0 and scores -infinity. */
typedef struct {
    km_value *positions, *scores; /* [lanes, most] */
    km_value *counts;             /* [lanes] */
} km_survivors;

/* Non-maximum suppression of floats, best first. */
km_survivors km_suppress(km_program *p, km_value *const *inputs, int most);
