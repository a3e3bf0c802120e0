#include "cpu/kernels/gates.h"

#include "base/shape.h"
#include "cpu/kernels/math.h"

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

#define EACH_PAIR(out, expression)                                                                 \
    for (int at = 0; at < count; at += 8) {                                                        \
        km_floats pair[2];                                                                         \
        KM_EACH_HALF (half) pair[half] = (expression);                                             \
        km_store_pair(KM_OPAQUE((out) + at), pair);                                                \
    }

/* The units that go through the loops together. Each loop is short, to keep its constants in
 * registers. */
enum { CHUNK = 128 };

/* The input, forget and output gates, a chunk apart. */
__attribute__((noinline)) static void open_gates(const float *gates, const float *input, int units,
                                                 float *open, int count)
{
    km_sigmoid_table k = km_load_sigmoid_table();
    for (int gate = 0; gate < 4; gate++, gates += units, input += units) {
        if (gate == 2) continue;
        EACH_PAIR(open, km_sigmoid(&k, HALF(gates) + HALF(input)))
        open += CHUNK;
    }
}

__attribute__((noinline)) static void update_state(const float *open, const float *candidate,
                                                   const float *input, const float *carry,
                                                   float *next_carry, float *next_hidden, int count)
{
    km_tanh_table k = km_load_tanh_table();
    const float *forget = KM_OPAQUE(open + CHUNK), *output = KM_OPAQUE(open + 2 * CHUNK);
    EACH_PAIR(next_carry, km_madd(km_tanh(&k, HALF(candidate) + HALF(input)), HALF(open),
                                  HALF(forget) * HALF(carry)))
    EACH_PAIR(next_hidden, km_tanh(&k, HALF(next_carry)) * HALF(output))
}

void km_advance_lstm(const float *gates, const float *input, float *hidden, float *carry, int units)
{
    _Alignas(32) float open[3 * CHUNK];
    for (int at = 0; at < units; at += CHUNK) {
        int count = km_min(units - at, CHUNK);
        open_gates(gates + at, input + at, units, open, count);
        /* The loops write whole pairs, so a ragged state takes the place of two gates first. */
        bool is_ragged = count % 8;
        update_state(open, gates + 2 * units + at, input + 2 * units + at, carry + at,
                     is_ragged ? open : carry + at, is_ragged ? open + CHUNK : hidden + at, count);
        if (!is_ragged) continue;
        km_copy_floats(open, carry + at, count);
        km_copy_floats(open + CHUNK, hidden + at, count);
    }
}
