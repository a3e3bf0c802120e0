/*
 * The forms here work in doubles, to 1e-9 or better, so a result that a float holds exactly comes
 * out so. As in float-functions.h, each gives NaN wherever it is unsure, and those lanes are then
 * done again by C's library.
 */
#include "cpu/kernels/functions.h"

#include "cpu/kernels/float-functions.h"
#include "cpu/kernels/strided.h"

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

KM_INLINE km_pair exponential(km_pair x)
{
    km_pair rounder = KM_PINNED_PAIR(ROUNDER + 1023),
            rounded = x * KM_PINNED_PAIR(M_LOG2E) + rounder;
    km_pair r = x - (rounded - rounder) * KM_PINNED_PAIR(M_LN2);
    km_pair whole = (km_pair)((km_pair_bits)rounded << 52);
    km_pair series = POLYNOMIAL(r, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720,
                                1.0 / 5040, 1.0 / 40320);
    return ONLY(magnitude(x) < KM_PINNED_PAIR(700), whole * series);
}

/* log(2^exponent * (1 + fraction)), for the parts that km_split_float() gives. */
KM_INLINE km_pair log_of_parts(km_pair exponent, km_pair fraction)
{
    km_pair s = fraction / (fraction + KM_PINNED_PAIR(2));
    km_pair series = POLYNOMIAL(s * s, 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11);
    return exponent * KM_PINNED_PAIR(M_LN2) + s * series;
}

KM_INLINE km_pair logarithm(km_pair x)
{
    /* This exponent, with its bias, leaves a mantissa between 1 / sqrt(2) and sqrt(2). */
    km_pair_bits biased = (km_pair_bits)(x * M_SQRT2) >> 52;
    km_pair mantissa = (km_pair)((km_pair_bits)x - ((biased - 1023) << 52));
    km_pair exponent = (km_pair)(biased | (km_pair_bits)km_both(ROUNDER)) - (ROUNDER + 1023);
    return ONLY((x > 0) & (x < INFINITY), log_of_parts(exponent, mantissa - 1));
}

/* Both logarithms come first, so that the processor has two chains to work on. */
KM_INLINE km_floats power(km_floats x, km_floats y)
{
    km_float_parts parts = km_split_float(x);
    km_pair halves[2];
    KM_EACH_HALF (half)
        halves[half] = km_half_of(y, half) * log_of_parts(km_half_of(parts.exponent, half),
                                                          km_half_of(parts.fraction, half));
    KM_EACH_HALF (half) halves[half] = exponential(halves[half]);
    return km_join_halves(halves);
}

KM_INLINE km_pair log_of_one_plus(km_pair x)
{
    return WHERE(magnitude(x) < 1e-8, x, logarithm(1 + x));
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

/* As fmod, for x and y >= 0. It is exact while the quotient is small. */
KM_INLINE km_pair rest_of(km_pair x, km_pair y)
{
    km_pair quotient = x / y, rest = x - (quotient + ROUNDER - ROUNDER) * y;
    return ONLY(quotient < 0x1p24, WHERE(rest < 0, rest + y, rest));
}

KM_INLINE km_pair hyperbolic_cosine(km_pair x)
{
    km_pair grown = exponential(x);
    return (grown + 1 / grown) * 0.5;
}

KM_INLINE km_pair modulo(km_pair x, km_pair y)
{
    km_pair rest = signed_by(x, rest_of(magnitude(x), magnitude(y)));
    return WHERE(rest * y < 0, rest + y, rest);
}

KM_INLINE km_floats toward_zero(km_floats x) { return km_signed_by(x, km_floor(km_magnitude(x))); }

KM_INLINE km_floats sign_of(km_floats x)
{
    return km_blend(km_magnitude(x) > 0, km_signed_by(x, KM_PINNED(1.0F)), x);
}

/* The numbers of a KM_NARROW term. */
typedef struct {
    km_floats least, shift, largest;
} narrowing;

KM_INLINE narrowing narrowing_of(const km_term *term)
{
    return (narrowing){km_splat(ldexpf(1, (int)term->b)), km_splat(ldexpf(1, 23 - (int)term->a)),
                       km_splat(km_largest_narrowed(term->a))};
}

/* Adding a power of two pushes the unwanted bits out of the mantissa. */
KM_INLINE km_floats narrowed(km_floats x, narrowing to)
{
    km_floats infinity = KM_PINNED(INFINITY),
              exponent = (km_floats)((km_ints)x & (km_ints)infinity);
    km_floats pusher = km_at_least(exponent, to.least) * to.shift;
    km_floats size = km_magnitude(x) + pusher - pusher;
    return km_signed_by(x, km_blend(size > to.largest, infinity, size));
}

/* Each stores `expression` of `x` and `y`, in whole vectors. `a` is the magnitude of `x`. */
#define FLOATS(expression)                                                                         \
    for (int at = 0; at < count; at += 4) {                                                        \
        km_floats x = km_load_vector(xs + at);                                                     \
        __attribute__((unused)) km_floats y = km_load_vector(ys + at), a = km_magnitude(x);        \
        unsure |= store(out + at, expression);                                                     \
    }                                                                                              \
    break
#define DOUBLES(expression)                                                                        \
    for (int at = 0; at < count; at += 2) {                                                        \
        km_pair x = km_load_pair(xs + at);                                                         \
        __attribute__((unused)) km_pair y = km_load_pair(ys + at), a = magnitude(x);               \
        unsure |= store(out + at, km_pair_to_floats(expression));                                  \
    }                                                                                              \
    break

/* Returns the lanes that are unsure. */
KM_INLINE km_ints store(float *to, km_floats results)
{
    km_store_vector(to, results);
    return km_is_nan(results);
}

/* Returns whether it was sure of every result. */
__attribute__((noinline)) static bool estimate(const km_term *term, const float *xs,
                                               const float *ys, float *out, int count)
{
    km_ints unsure = {0};
    switch (term->op) {
    case KM_FLOOR_DIVIDE: FLOATS(km_floor(x / y));
    case KM_QUOTIENT: FLOATS(toward_zero(x / y));
    case KM_TRUNC: FLOATS(toward_zero(x));
    case KM_SIGN: FLOATS(sign_of(x));
    case KM_SIGN_BIT: FLOATS(km_blend((km_ints)x >> 31, km_splat(1), km_splat(0)));
    case KM_NARROW: {
        narrowing to = narrowing_of(term);
        FLOATS(narrowed(x, to));
    }
    case KM_SIN: FLOATS(km_signed_by(x, km_sine(km_turn_of(a), 0)));
    case KM_COS: FLOATS(km_sine(km_turn_of(a), 1));
    case KM_TAN: FLOATS(km_signed_by(x, km_tangent(km_turn_of(a))));
    case KM_ASIN: DOUBLES(angle(x, km_pair_root(1 - x * x)));
    case KM_ACOS: DOUBLES(angle(km_pair_root(1 - x * x), x));
    case KM_ATAN: FLOATS(km_atan2(x, KM_PINNED(1.0F)));
    case KM_ATAN2: FLOATS(km_atan2(x, y));
    case KM_SINH: FLOATS(km_signed_by(x, km_sinh(a)));
    case KM_COSH: DOUBLES(hyperbolic_cosine(a));
    case KM_ASINH:
        DOUBLES(signed_by(x, log_of_one_plus(a + a * a / (1 + km_pair_root(1 + a * a)))));
    case KM_ACOSH: DOUBLES(ONLY(x >= 1, logarithm(x + km_pair_root(x * x - 1))));
    case KM_ATANH: DOUBLES(signed_by(x, log_of_one_plus(2 * a / (1 - a)) * 0.5));
    case KM_EXPM1: FLOATS(km_expm1(x));
    case KM_EXP2: DOUBLES(exponential(x * M_LN2));
    case KM_LOG1P: FLOATS(km_log1p(x));
    case KM_LOG2: FLOATS(km_log2(x));
    case KM_LOG10: FLOATS(km_log10(x));
    case KM_CBRT: DOUBLES(signed_by(x, exponential(logarithm(a) * (1.0 / 3))));
    case KM_POWER: FLOATS(power(x, y));
    case KM_HYPOT: DOUBLES(km_pair_root(x * x + y * y));
    case KM_ERF: FLOATS(km_signed_by(x, km_erf(a)));
    case KM_REMAINDER: DOUBLES(signed_by(x, rest_of(a, magnitude(y))));
    case KM_MODULO: DOUBLES(modulo(x, y));
    default: FLOATS(x * NAN);
    }
    return !km_any(unsure);
}

void km_apply_function(const km_term *term, const float *x, const float *y, float *out, int count,
                       km_scalar_function exact)
{
    enum { CHUNK = 1024 };
    float results[CHUNK + 2]; /* a pair is stored as a whole vector */
    for (; count > 0; count -= CHUNK, x += CHUNK, y += CHUNK, out += CHUNK) {
        int some = km_min(count, CHUNK);
        bool is_sure = estimate(term, x, y, results, some);
        for (int i = 0; !is_sure && i < some; i++)
            if (isnan(results[i])) results[i] = exact(term, x[i], y[i]);
        km_copy_run(results, out, some);
    }
}
