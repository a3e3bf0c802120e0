#include "cpu/kernels/gates.h"

#include "cpu/kernels/math.h"

#include <stddef.h>

void km_sum_of_products(const float *a, const float *b, const float *c, const float *d, float *out,
                        int count)
{
    for (int at = 0; at < count; at += 4)
        km_store_some(out + at,
                      km_madd(km_load_vector(a + at), km_load_vector(b + at),
                              km_load_vector(c + at) * km_load_vector(d + at)),
                      count - at);
}

void km_multiply_add(const float *a, const float *b, const float *c, float *out, int count)
{
    for (int at = 0; at < count; at += 4) {
        km_floats product = km_load_vector(a + at) * km_load_vector(b + at);
        km_store_some(out + at, product + km_load_vector(c + at), count - at);
    }
}

void km_interpolate(const float *keep, const float *candidate, float *state, int count)
{
    for (int at = 0; at < count; at += 4) {
        km_floats kept = km_load_vector(keep + at);
        km_store_some(
            state + at,
            km_madd(kept, km_load_vector(state + at), (1 - kept) * km_load_vector(candidate + at)),
            count - at);
    }
}

__attribute__((noinline)) void km_copy_floats(const float *from, float *to, int count)
{
    for (int at = 0; at < count; at += 4)
        km_store_some(to + at, km_load_vector(from + at), count - at);
}

#define HALF(values) km_load_vector((values) + at + 4 * half)

/* Each of these loops is short enough for its constants to stay in registers. */
#define EACH_PAIR(out, expression)                                                                 \
    for (int at = 0; at < count; at += 8) {                                                        \
        km_floats pair[2];                                                                         \
        KM_EACH_HALF (half) pair[half] = (expression);                                             \
        km_store_pair(KM_OPAQUE((out) + at), pair);                                                \
    }

__attribute__((noinline)) static void open_gates(float *gates, const float *input, int count)
{
    km_sigmoid_table k = km_load_sigmoid_table();
    EACH_PAIR(gates, km_sigmoid(&k, HALF(gates) + HALF(input)))
}

__attribute__((noinline)) static void update_carry(const float *gates, const float *forget,
                                                   const float *candidate, const float *input,
                                                   float *carry, int count)
{
    km_tanh_table k = km_load_tanh_table();
    EACH_PAIR(carry, km_madd(km_tanh(&k, HALF(candidate) + HALF(input)), HALF(gates),
                             HALF(forget) * HALF(carry)))
}

__attribute__((noinline)) static void show_carry(const float *gate, const float *carry,
                                                 float *hidden, int count)
{
    km_tanh_table k = km_load_tanh_table();
    EACH_PAIR(hidden, km_tanh(&k, HALF(carry)) * HALF(gate))
}

void km_advance_lstm(float *gates, const float *input, float *hidden, float *carry, int units)
{
    open_gates(gates, input, 2 * units);
    open_gates(gates + 3 * units, input + 3 * units, units);
    update_carry(gates, gates + units, gates + 2 * units, input + 2 * units, carry, units);
    show_carry(gates + 3 * units, carry, hidden, units);
}
