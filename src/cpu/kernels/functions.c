/*
 * Most work in doubles, to 1e-9 or better, so a result that a float holds exactly comes out so.
 * Each gives NaN wherever it is unsure, and those lanes are then done again by C's library.
 */
#include "cpu/kernels/functions.h"

#include "base/series.h"
#include "cpu/kernels/pairs.h"

#include <math.h>

#define WHERE(condition, yes, no)                                                                  \
    ((km_pair)km_blend((km_ints)(condition), (km_floats)(yes), (km_floats)(no)))
#define ONLY(condition, value) ((km_pair)((km_ints)(value) | ~(km_ints)(condition)))

/*
 * Even and odd terms are summed apart, since one long chain leaves the processor waiting. They are
 * volatile because V8 loads a vector faster than it builds one.
 */
KM_INLINE km_pair polynomial(km_pair x, const volatile double *terms, const int count)
{
    km_pair square = x * x, sums[2];
    KM_UNROLL for (int at = count - 1; at >= 0; at--)
    {
        km_pair term = km_both(terms[at]);
        sums[at % 2] = at >= count - 2 ? term : sums[at % 2] * square + term;
    }
    return sums[1] * x + sums[0];
}

#define POLYNOMIAL(x, ...)                                                                         \
    ({                                                                                             \
        static const volatile double terms[] = {__VA_ARGS__};                                      \
        polynomial(x, terms, sizeof terms / sizeof *terms);                                        \
    })

/* Adding this leaves the nearest integer in the low bits. */
#define ROUNDER 0x1.8p52

KM_INLINE km_pair magnitude(km_pair x) { return (km_pair)((km_pair_bits)x & INT64_MAX); }

/* `value`, negated where `x` is negative. */
KM_INLINE km_pair signed_by(km_pair x, km_pair value)
{
    return (km_pair)((km_pair_bits)value ^ ((km_pair_bits)x & 1ULL << 63));
}

/* e^x - less, for `less` of 0 or 1. */
KM_INLINE km_pair exponential(km_pair x, double less)
{
    km_pair rounded = x * M_LOG2E + ROUNDER, r = x - (rounded - ROUNDER) * M_LN2;
    km_pair whole = (km_pair)(((km_pair_bits)rounded + 1023) << 52);
    km_pair slope = POLYNOMIAL(r, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                               1.0 / 40320, 1.0 / 362880);
    return ONLY(magnitude(x) < 700, whole * r * slope + (whole - less));
}

KM_INLINE km_pair logarithm(km_pair x)
{
    /* This exponent, with its bias, leaves a mantissa between 1 / sqrt(2) and sqrt(2). */
    km_pair_bits biased = (km_pair_bits)(x * M_SQRT2) >> 52;
    km_pair mantissa = (km_pair)((km_pair_bits)x - ((biased - 1023) << 52));
    km_pair exponent = (km_pair)(biased | (km_pair_bits)km_both(ROUNDER)) - (ROUNDER + 1023);
    km_pair s = (mantissa - 1) / (mantissa + 1), square = s * s;
    km_pair series = POLYNOMIAL(square, 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11);
    return ONLY((x > 0) & (x < INFINITY), exponent * M_LN2 + s * series);
}

KM_INLINE km_pair log_of_one_plus(km_pair x)
{
    return WHERE(magnitude(x) < 1e-8, x, logarithm(1 + x));
}

/* sin(x + turn * pi), for x >= 0. Pi is in two parts, and multiples of the first are exact. */
KM_INLINE km_pair sine(km_pair x, double turn)
{
    km_pair rounded = (x * M_1_PI + turn) + ROUNDER, halves = (rounded - ROUNDER) - turn;
    km_pair r = x - halves * 0x1.921fb544p1 - halves * 1.2154201013012384e-10, square = r * r;
    km_pair series = POLYNOMIAL(square, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880,
                                -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000);
    return ONLY(x < 1e6, signed_by((km_pair)((km_pair_bits)rounded << 63), r * series));
}

/* As atan2. The ratio is first brought below tan(pi / 8). */
KM_INLINE km_pair angle(km_pair y, km_pair x)
{
    km_pair up = magnitude(y), across = magnitude(x);
    km_pair low = WHERE(up > across, across, up), high = WHERE(up > across, up, across);
    km_ints is_large = (km_ints)(low > high * (M_SQRT2 - 1));
    km_pair z = WHERE(is_large, low - high, low) / WHERE(is_large, low + high, high);
    km_pair square = z * z;
    z *= POLYNOMIAL(square, 1, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11, 1.0 / 13, -1.0 / 15,
                    1.0 / 17, -1.0 / 19, 1.0 / 21);
    z = WHERE(is_large, z + KM_PI / 4, z);
    z = WHERE(up > across, KM_PI / 2 - z, z);
    return signed_by(y, WHERE(x < 0, KM_PI - z, z));
}

/* The terms are a least-squares fit of -log(erfc(x)) / x up to 4, where a float's erf is 1. */
KM_INLINE km_pair error_function(km_pair x)
{
    x = WHERE(x > 4, km_both(4), x);
    return magnitude(
        exponential(-x * POLYNOMIAL(x, 1.12837916696, 0.636619792012, 0.102772140214,
                                    -0.0191242718624, -0.000228232380554, 0.00174643662981,
                                    -0.000672539160438, 0.000112791442492, 6.02790476546e-06,
                                    -7.07967707079e-06, 1.37304638002e-06, -9.56547381622e-08),
                    1));
}

/* As fmod, for x and y >= 0. It is exact while the quotient is small. */
KM_INLINE km_pair rest_of(km_pair x, km_pair y)
{
    km_pair quotient = x / y, rest = x - (quotient + ROUNDER - ROUNDER) * y;
    return ONLY(quotient < 0x1p24, WHERE(rest < 0, rest + y, rest));
}

KM_INLINE km_pair hyperbolic_sine(km_pair x)
{
    km_pair grown = exponential(x, 1);
    return (grown + grown / (grown + 1)) * 0.5;
}

KM_INLINE km_pair hyperbolic_cosine(km_pair x)
{
    km_pair power = exponential(x, 0);
    return (power + 1 / power) * 0.5;
}

KM_INLINE km_pair modulo(km_pair x, km_pair y)
{
    km_pair rest = signed_by(x, rest_of(magnitude(x), magnitude(y)));
    return WHERE(rest * y < 0, rest + y, rest);
}

KM_INLINE km_floats with_sign_of(km_floats x, km_floats size)
{
    return (km_floats)((km_ints)size | ((km_ints)x & INT32_MIN));
}

KM_INLINE km_floats toward_zero(km_floats x) { return with_sign_of(x, km_floor(km_magnitude(x))); }

/* Adding a power of two pushes the unwanted bits out of the mantissa. */
KM_INLINE km_floats narrowed(km_floats x, int bits, int least_exponent)
{
    km_floats least = (km_floats)((km_ints){0} + ((127 + least_exponent) << 23));
    km_floats power = km_at_least((km_floats)((km_ints)x & 0xff << 23), least);
    power *= (float)(1 << (23 - bits));
    return with_sign_of(x, km_magnitude(x) + power - power);
}

/* Each stores `expression` of `x` and `y`, in whole vectors. `a` is the magnitude of `x`. */
#define FLOATS(expression)                                                                         \
    for (int at = 0; at < count; at += 4) {                                                        \
        km_floats x = km_load_vector(xs + at),                                                     \
                  y __attribute__((unused)) = km_load_vector(ys + at);                             \
        km_store_vector(out + at, expression);                                                     \
    }                                                                                              \
    return
#define DOUBLES(expression)                                                                        \
    for (int at = 0; at < count; at += 2) {                                                        \
        km_pair x = km_load_pair(xs + at);                                                         \
        __attribute__((unused)) km_pair y = km_load_pair(ys + at), a = magnitude(x);               \
        km_store_vector(out + at, km_pair_to_floats(expression));                                  \
    }                                                                                              \
    return

__attribute__((noinline)) static void estimate(const km_term *term, const float *xs,
                                               const float *ys, float *out, int count)
{
    int bits = term->op == KM_NARROW ? (int)term->a : 0, least = bits ? (int)term->b : 0;
    switch (term->op) {
    case KM_FLOOR_DIVIDE: FLOATS(km_floor(x / y));
    case KM_QUOTIENT: FLOATS(toward_zero(x / y));
    case KM_TRUNC: FLOATS(toward_zero(x));
    case KM_SIGN: FLOATS(km_blend(km_magnitude(x) > 0, with_sign_of(x, km_splat(1)), x));
    case KM_SIGN_BIT: FLOATS(km_blend((km_ints)x >> 31, km_splat(1), km_splat(0)));
    case KM_NARROW: FLOATS(narrowed(x, bits, least));
    case KM_SIN: DOUBLES(signed_by(x, sine(a, 0)));
    case KM_COS: DOUBLES(sine(a, 0.5));
    case KM_TAN: DOUBLES(signed_by(x, sine(a, 0) / sine(a, 0.5)));
    case KM_ASIN: DOUBLES(angle(x, km_pair_root(1 - x * x)));
    case KM_ACOS: DOUBLES(angle(km_pair_root(1 - x * x), x));
    case KM_ATAN: DOUBLES(angle(x, km_both(1)));
    case KM_ATAN2: DOUBLES(angle(x, y));
    case KM_SINH: DOUBLES(signed_by(x, hyperbolic_sine(a)));
    case KM_COSH: DOUBLES(hyperbolic_cosine(a));
    case KM_ASINH:
        DOUBLES(signed_by(x, log_of_one_plus(a + a * a / (1 + km_pair_root(1 + a * a)))));
    case KM_ACOSH: DOUBLES(ONLY(x >= 1, logarithm(x + km_pair_root(x * x - 1))));
    case KM_ATANH: DOUBLES(signed_by(x, log_of_one_plus(2 * a / (1 - a)) * 0.5));
    case KM_EXPM1: DOUBLES(signed_by(x, magnitude(exponential(x, 1))));
    case KM_EXP2: DOUBLES(exponential(x * M_LN2, 0));
    case KM_LOG1P: DOUBLES(log_of_one_plus(x));
    case KM_LOG2: DOUBLES(logarithm(x) * M_LOG2E);
    case KM_LOG10: DOUBLES(logarithm(x) * M_LOG10E);
    case KM_CBRT: DOUBLES(signed_by(x, exponential(logarithm(a) * (1.0 / 3), 0)));
    case KM_POWER: DOUBLES(exponential(logarithm(x) * y, 0));
    case KM_HYPOT: DOUBLES(km_pair_root(x * x + y * y));
    case KM_ERF: DOUBLES(signed_by(x, error_function(a)));
    case KM_REMAINDER: DOUBLES(signed_by(x, rest_of(a, magnitude(y))));
    case KM_MODULO: DOUBLES(modulo(x, y));
    default: FLOATS(x * NAN);
    }
}

void km_apply_function(const km_term *term, const float *x, const float *y, float *out, int count,
                       km_scalar_function exact)
{
    enum { CHUNK = 256 };
    float results[CHUNK + 2]; /* a pair is stored as a whole vector */
    for (; count > 0; count -= CHUNK, x += CHUNK, y += CHUNK, out += CHUNK) {
        int some = km_min(count, CHUNK);
        estimate(term, x, y, results, km_round_up(some, 4));
        for (int at = 0; at < some; at += 4) {
            bool is_unsure = km_any(km_is_nan(km_load_vector(results + at)));
            for (int i = at; is_unsure && i < km_min(at + 4, some); i++)
                if (isnan(results[i])) results[i] = exact(term, x[i], y[i]);
            km_store_some(out + at, km_load_vector(results + at), some - at);
        }
    }
}
