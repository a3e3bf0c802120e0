/* Vector exponentials, and what follows from them. */
#pragma once

#include "cpu/kernels/simd.h"

/*
 * V8 rebuilds a literal vector on each turn of a loop, in several instructions. A value that the
 * compiler cannot see through is loaded once. Make these before the loop.
 */
#define KM_PINNED(value)                                                                           \
    ({                                                                                             \
        static const volatile float pinned = (value);                                              \
        km_splat(pinned);                                                                          \
    })

#define KM_LOG2_E 1.44269504F

typedef struct {
    km_floats one, rounder, lowest, highest, terms[5];
} km_exp_table;

KM_INLINE km_exp_table km_load_exp_table(void)
{
    /* Adding `rounder` leaves the nearest integer, plus the exponent's bias, in the low bits. */
    return (km_exp_table){
        .one = KM_PINNED(1.0F),
        .rounder = KM_PINNED(0x1.8p23F + 127),
        .lowest = KM_PINNED(-127.0F),
        .highest = KM_PINNED(128.0F),
        .terms = {KM_PINNED(0.693147123F), KM_PINNED(0.240223527F), KM_PINNED(0.0555052385F),
                  KM_PINNED(0.00966620445F), KM_PINNED(0.00133240048F)},
    };
}

/*
 * 2^t as `whole * (1 + fraction * slope)`, for t in [-127, 128]. The slope is a least-squares fit
 * of (2^f - 1) / f at Chebyshev points of [-1/2, 1/2], good to 5e-7.
 */
typedef struct {
    km_floats whole, fraction, slope;
} km_power;

KM_INLINE km_power km_split_power(const km_exp_table *k, km_floats t)
{
    km_floats rounded = t + k->rounder;
    km_floats f = t - (rounded - k->rounder);
    km_floats slope = km_madd(k->terms[4], f, k->terms[3]);
    slope = km_madd(slope, f, k->terms[2]);
    slope = km_madd(slope, f, k->terms[1]);
    slope = km_madd(slope, f, k->terms[0]);
    return (km_power){(km_floats)((km_bits)rounded << 23), f, slope};
}

/* 2^t for t <= 0. Results below 2^-126.5 are zero. */
KM_INLINE km_floats km_exp2_negative(const km_exp_table *k, km_floats t)
{
    km_power power = km_split_power(k, km_at_least(t, k->lowest));
    return power.whole * km_madd(power.fraction, power.slope, k->one);
}

/* 2^t - 1 for t <= 0, without cancelling near zero. */
KM_INLINE km_floats km_exp2_minus_one(const km_exp_table *k, km_floats t)
{
    km_power power = km_split_power(k, km_at_least(t, k->lowest));
    return km_madd(power.whole, power.fraction * power.slope, power.whole - k->one);
}

typedef struct {
    km_floats lowest, highest, to_power, rounder, even, odd, less_odd;
} km_sigmoid_table;

KM_INLINE km_sigmoid_table km_load_sigmoid_table(void)
{
    return (km_sigmoid_table){
        .lowest = KM_PINNED(-128 / KM_LOG2_E),
        .highest = KM_PINNED(127 / KM_LOG2_E),
        .to_power = KM_PINNED(-KM_LOG2_E),
        .rounder = KM_PINNED(0x1.8p23F + 127),
        .even = KM_PINNED(25.0391067F),
        .odd = KM_PINNED(8.67783884F),
        .less_odd = KM_PINNED(-8.67783884F),
    };
}

/*
 * 1 / (1 + e^-x), which needs a division anyway. So 2^f is the ratio q(f) / q(-f), with
 * q(f) = f^2 + odd f + even: a minimax fit on [-1/2, 1/2], good to 5e-7.
 */
KM_INLINE km_floats km_sigmoid(const km_sigmoid_table *k, km_floats x)
{
    x = km_at_most(km_at_least(x, k->lowest), k->highest);
    km_floats rounded = km_madd(x, k->to_power, k->rounder);
    km_floats f = km_madd(x, k->to_power, k->rounder - rounded);
    km_floats even = km_madd(f, f, k->even), above = km_madd(f, k->less_odd, even);
    km_floats whole = (km_floats)((km_bits)rounded << 23);
    return above / km_madd(whole, km_madd(f, k->odd, even), above);
}

typedef struct {
    km_exp_table exp;
    km_floats to_power, two, sign, rest;
} km_tanh_table;

KM_INLINE km_tanh_table km_load_tanh_table(void)
{
    return (km_tanh_table){km_load_exp_table(), KM_PINNED(2 * KM_LOG2_E), KM_PINNED(2.0F),
                           KM_PINNED(-0.0F), KM_PINNED(__builtin_nanf("0x3fffff"))};
}

KM_INLINE km_floats km_tanh(const km_tanh_table *k, km_floats x)
{
    km_ints sign = (km_ints)k->sign;
    km_floats below = km_exp2_minus_one(&k->exp, (km_floats)((km_ints)x | sign) * k->to_power);
    /* A blend would invert the mask ahead of the loop, and V8 would not widen that. */
    return (km_floats)(((km_ints)(below / (below + k->two)) & (km_ints)k->rest) |
                       ((km_ints)x & sign));
}
