/* Sorting by 32-bit keys, and finding the largest of a row. */
#pragma once

#include "ir/primitives.h"

/*
 * Keys that rise as the values do, and are then XORed with `flip`. NaN is highest, and -0 is 0.
 * It writes whole vectors.
 */
void km_keys_of_floats(const float *values, int count, uint32_t flip, uint32_t *keys);
void km_keys_of_words(const uint32_t *values, int count, uint32_t flip, uint32_t *keys);

uint64_t km_ordering_bytes(int length, int count);

/* The positions of the `count` lowest keys, lowest first. Equal keys keep their order. */
void km_order_keys(const uint32_t *keys, int length, int count, void *scratch, int32_t *positions);

enum { KM_LONGEST_SHORT_ROW = 16 };

/* The same for each of many short rows. It reads the keys of a whole number of fours, and a vector
 * more. */
void km_order_short_rows(const uint32_t *keys, int rows, int length, int count, int32_t *positions);

/* The first best position in each of `rows` rows. As in TensorFlow, a NaN is never the best. */
void km_find_best(const km_seeking *how, const float *in, int rows, int length, int32_t *out);

/* The same down each column, of rows that are `stride` floats apart. `scratch` holds two rows. */
void km_find_best_in_columns(const km_seeking *how, const float *in, size_t stride, int rows,
                             int columns, float *scratch, int32_t *out);
