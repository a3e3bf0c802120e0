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

/* tanh(x) times a gate, with one division for both. */
KM_INLINE km_floats gated_tanh(const km_exp_table *k, km_floats to_power, km_floats x,
                               km_ratio gate)
{
    km_ints sign = (km_ints)to_power ^ (km_ints)-to_power;
    km_floats below = km_exp2_minus_one(k, km_magnitude(x + x) * to_power);
    return km_blend(sign, x, below * gate.above / ((below + (k->one + k->one)) * gate.below));
}

/* Two loops, because the chain through both would be too long for the processor to overlap. */
void km_advance_lstm(const float *gates, const float *input, float *hidden, float *carry, int units)
{
    km_exp_table k = km_load_exp_table();
    km_sigmoid_table s = km_load_sigmoid_table();
    km_floats to_power = s.to_power;
    k.rounder = s.rounder;
    size_t size = units;
#define GATE(index)                                                                                \
    (km_load_vector(gates + (index)*size + at + 4 * half) +                                        \
     km_load_vector(input + (index)*size + at + 4 * half))
    km_floats pair[2];
    size_t whole = size & ~(size_t)7;
    float last[8];
    for (size_t at = 0; at < size; at += 8) {
        KM_EACH_HALF (half)
            pair[half] = km_load_vector(carry + at + 4 * half) * km_sigmoid(&s, GATE(1)) +
                         gated_tanh(&k, to_power, GATE(2), km_sigmoid_ratio(&s, GATE(0)));
        km_store_pair(at < whole ? carry + at : last, pair);
    }
    km_copy_floats(last, carry + whole, units % 8);
    for (size_t at = 0; at < size; at += 8) {
        KM_EACH_HALF (half)
            pair[half] = gated_tanh(&k, to_power, km_load_vector(carry + at + 4 * half),
                                    km_sigmoid_ratio(&s, GATE(3)));
        km_store_pair(at < whole ? hidden + at : last, pair);
    }
    km_copy_floats(last, hidden + whole, units % 8);
#undef GATE
}
