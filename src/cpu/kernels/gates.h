/* The arithmetic between a recurrent cell's gates. */
#pragma once

/* out = a * b + c * d. `out` may be any of them. */
void km_sum_of_products(const float *a, const float *b, const float *c, const float *d, float *out,
                        int count);

/* out = a * b + c, or without `c` when it is NULL. */
void km_multiply_add(const float *a, const float *b, const float *c, float *out, int count);

/* state = keep * state + (1 - keep) * candidate. */
void km_interpolate(const float *keep, const float *candidate, float *state, int count);

/* out = a + b, or a copy of `a` when `b` is NULL. */
void km_add_floats(const float *a, const float *b, float *out, int count);

/* One step of an LSTM with the usual sigmoid and tanh. Each gate is its part of `gates` + `input`.
 */
void km_advance_lstm(const float *gates, const float *input, float *hidden, float *carry,
                     int units);
