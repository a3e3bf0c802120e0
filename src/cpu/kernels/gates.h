/* The arithmetic between a recurrent cell's gates. */
#pragma once

/* out = a * b + c * d. `out` may be any of them. */
void km_sum_of_products(const float *a, const float *b, const float *c, const float *d, float *out,
                        int count);

/* out = a * b + c. */
void km_multiply_add(const float *a, const float *b, const float *c, float *out, int count);

/* state = keep * state + (1 - keep) * candidate. */
void km_interpolate(const float *keep, const float *candidate, float *state, int count);

/* Faster than memcpy for a short run. `to` may be `from`. */
void km_copy_floats(const float *from, float *to, int count);

/* One step of an LSTM with the usual sigmoid and tanh. The four gates are `gates` + `input`. */
void km_advance_lstm(const float *gates, const float *input, float *hidden, float *carry,
                     int units);
