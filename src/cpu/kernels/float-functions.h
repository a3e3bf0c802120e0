/*
 * The common mathematical functions, four floats at a time and good to about two units in the last
 * place. Each gives NaN wherever it is unsure.
 */
#pragma once

#include "base/series.h"
#include "cpu/kernels/math.h"
#include "cpu/kernels/pairs.h"

#include <float.h>
#include <math.h>

#define KM_PINNED_BITS(bits)                                                                       \
    ({                                                                                             \
        static const volatile int32_t pinned = (bits);                                             \
        (km_ints){0} + pinned;                                                                     \
    })

/* Adding this leaves the nearest integer in the low bits. */
#define KM_FLOAT_ROUNDER 0x1.8p23F

KM_INLINE km_floats km_horner(km_floats x, const volatile float *terms, const int count)
{
    km_floats sum = km_splat(terms[count - 1]);
    KM_UNROLL for (int at = count - 2; at >= 0; at--) sum = km_madd(sum, x, km_splat(terms[at]));
    return sum;
}

/* The lowest term comes first. */
#define KM_POLYNOMIAL(x, ...)                                                                      \
    ({                                                                                             \
        static const volatile float terms[] = {__VA_ARGS__};                                       \
        km_horner(x, terms, sizeof terms / sizeof *terms);                                         \
    })

KM_INLINE km_floats km_nan_unless(km_ints is_sure, km_floats value)
{
    return (km_floats)((km_ints)value | ~is_sure);
}

/* `value`, negated where `x` is negative. */
KM_INLINE km_floats km_signed_by(km_floats x, km_floats value)
{
    return (km_floats)((km_ints)value ^ ((km_ints)x & KM_PINNED_BITS(INT32_MIN)));
}

/* x is 2^exponent * (1 + fraction), where the second factor is between 1 / sqrt(2) and sqrt(2). */
typedef struct {
    km_floats exponent, fraction;
} km_float_parts;

KM_INLINE km_float_parts km_split_float(km_floats x)
{
    enum { BITS_OF_ROOT_HALF = 0x3f3504f3 };
    km_ints exponent = (km_ints)((km_bits)x - (km_bits)KM_PINNED_BITS(BITS_OF_ROOT_HALF)) >> 23;
    km_floats mantissa = (km_floats)((km_bits)x - ((km_bits)exponent << 23));
    km_ints is_normal = (x >= KM_PINNED(FLT_MIN)) & (x <= KM_PINNED(FLT_MAX));
    return (km_float_parts){__builtin_convertvector(exponent, km_floats),
                            km_nan_unless(is_normal, mantissa - KM_PINNED(1.0F))};
}

/* f - log(1 + f), for such a fraction. It is small, so its rounding hardly shows in a result. */
KM_INLINE km_floats km_log_shortfall(km_floats f)
{
    km_floats s = f / (f + KM_PINNED(2.0F)), square = s * s;
    return s * (f - square * KM_POLYNOMIAL(square, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9));
}

KM_INLINE km_floats km_log2(km_floats x)
{
    km_float_parts parts = km_split_float(x);
    km_floats log = parts.fraction - km_log_shortfall(parts.fraction);
    return km_madd(log, KM_PINNED(KM_LOG2_E), parts.exponent);
}

/* Here and below a constant is in two parts, and small multiples of the first are exact. */
KM_INLINE km_floats km_log10(km_floats x)
{
    km_float_parts parts = km_split_float(x);
    km_floats log = parts.fraction - km_log_shortfall(parts.fraction);
    km_floats rest = log * KM_PINNED(M_LOG10E) + parts.exponent * KM_PINNED(4.60503898e-6F);
    return km_madd(parts.exponent, KM_PINNED(0x1.344p-2F), rest);
}

#define KM_LN2_HIGH 0x1.62e4p-1F
#define KM_LN2_LOW 1.42860682e-6F

KM_INLINE km_floats km_log1p(km_floats x)
{
    km_floats one = KM_PINNED(1.0F), sum = x + one, lost = (sum - one - x) / sum;
    km_float_parts parts = km_split_float(sum);
    km_floats shortfall =
        km_log_shortfall(parts.fraction) + lost - parts.exponent * KM_PINNED(KM_LN2_LOW);
    km_floats log = km_madd(parts.exponent, KM_PINNED(KM_LN2_HIGH), parts.fraction - shortfall);
    return km_signed_by(x, km_magnitude(log));
}

KM_INLINE km_floats km_expm1(km_floats given)
{
    km_floats rounder = KM_PINNED(KM_FLOAT_ROUNDER + 127),
              x = km_at_least(given, KM_PINNED(-20.0F));
    km_floats rounded = x * KM_PINNED(KM_LOG2_E) + rounder, doublings = rounded - rounder;
    km_floats high = x - doublings * KM_PINNED(KM_LN2_HIGH),
              low = doublings * KM_PINNED(KM_LN2_LOW);
    km_floats r = high - low, whole = (km_floats)((km_bits)rounded << 23);
    km_floats curve =
        r * r *
        KM_POLYNOMIAL(r, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
    km_floats result = km_madd(whole, high + (curve - low), whole - KM_PINNED(1.0F));
    return km_nan_unless(x < KM_PINNED(88.0F), km_signed_by(x, km_magnitude(result)));
}

/* For x >= 0. */
KM_INLINE km_floats km_sinh(km_floats x)
{
    km_floats grown = km_expm1(x);
    return (grown + grown / (grown + KM_PINNED(1.0F))) * KM_PINNED(0.5F);
}

/* An angle as whole quarters of a turn, and what is left. */
typedef struct {
    km_bits quarters; /* in the low bits */
    km_floats left;
} km_turn;

/* For x >= 0. What is left is found in doubles, as it may be tiny. */
KM_INLINE km_turn km_turn_of(km_floats x)
{
    km_floats rounder = KM_PINNED(KM_FLOAT_ROUNDER), rounded = x * KM_PINNED(M_2_PI) + rounder;
    km_pair left[2];
    KM_EACH_HALF (half) {
        km_pair quarters = km_half_of(rounded - rounder, half);
        left[half] = km_half_of(x, half) - quarters * KM_PINNED_PAIR(0x1.921fb544p0) -
                     quarters * KM_PINNED_PAIR(6.077100506506192e-11);
    }
    return (km_turn){(km_bits)rounded, km_nan_unless(x < KM_PINNED(1e6F), km_join_halves(left))};
}

KM_INLINE km_ints km_is_odd(km_bits count) { return (km_ints)(count << 31) >> 31; }

/* The sine of that angle and `more` quarters. */
KM_INLINE km_floats km_sine(km_turn turn, int more)
{
    km_bits quarters = turn.quarters + more;
    km_floats r = turn.left, square = r * r;
    km_floats series = KM_POLYNOMIAL(square, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880);
    km_floats cosine =
        KM_POLYNOMIAL(square, 1, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
    return km_signed_by((km_floats)(quarters << 30),
                        km_blend(km_is_odd(quarters), cosine, km_madd(r * square, series, r)));
}

/* From here on, the terms are minimax fits. */
KM_INLINE km_floats km_tangent(km_turn turn)
{
    km_floats r = turn.left, square = r * r;
    km_floats series = KM_POLYNOMIAL(square, 0.333334833F, 0.133286461F, 0.0544586182F,
                                     0.0194743164F, 0.0149629908F, -0.00453356327F, 0.00639868807F);
    km_floats tangent = km_madd(r * square, series, r);
    return km_blend(km_is_odd(turn.quarters), KM_PINNED(-1.0F) / tangent, tangent);
}

KM_INLINE km_floats km_atan2(km_floats y, km_floats x)
{
    km_floats up = km_magnitude(y), across = km_magnitude(x);
    km_floats ratio = km_at_most(up, across) / km_at_least(across, up), square = ratio * ratio;
    km_floats series =
        KM_POLYNOMIAL(square, -0.333331525F, 0.199937686F, -0.142110243F, 0.106658921F,
                      -0.0755198896F, 0.0432093292F, -0.0163664296F, 0.00292032817F);
    km_floats angle = km_madd(ratio * square, series, ratio);
    angle = km_blend(up > across, KM_PINNED(KM_PI / 2) - angle, angle);
    return km_signed_by(y, km_blend((km_ints)x >> 31, KM_PINNED(KM_PI) - angle, angle));
}

/* For x >= 0. From 1 it follows log2(erfc(x)), up to 4, where a float's erf is 1. */
KM_INLINE km_floats km_erf(km_floats x)
{
    km_floats series =
        KM_POLYNOMIAL(x * x, 0.128379166F, -0.37612626F, 0.112835787F, -0.0268533472F,
                      0.0051871622F, -0.00079978531F, 7.80690316e-5F);
    km_exp_table k = km_load_exp_table();
    km_floats power =
        KM_POLYNOMIAL(km_at_most(x, KM_PINNED(4.0F)) - k.one, -2.66841674F, -3.80721569F,
                      -1.21649516F, -0.0592501871F, 0.0130844479F, -0.00168063515F);
    return km_blend(x >= k.one, k.one - km_exp2_negative(&k, power), km_madd(x, series, x));
}
