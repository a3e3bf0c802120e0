/* Reductions of floats, and the row normalisations built on them. */
#pragma once

#include "ir/primitives.h"

float km_reduce_run(km_reduction kind, const float *in, int count);

/* The sum of (x - mean)^2. */
float km_squared_distance(const float *in, int count, float mean);

/* One result for each column, of rows that are `stride` floats apart. */
void km_reduce_columns(km_reduction kind, const float *in, size_t stride, int rows, int columns,
                       float *out);

/* `out` may be `in`. */
void km_softmax_row(const float *in, float *out, int count);
void km_standardize_row(const float *in, float *out, int count, float epsilon);
