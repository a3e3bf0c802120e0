/* The scalar ops on floats that no epilogue applies, and their exact forms from C's library. */
#include "base/series.h"
#include "cpu/jobs.h"
#include "cpu/kernels/functions.h"

#include <math.h>

static float floor_divide(float x, float y) { return floorf(x / y); }
static float quotient(float x, float y) { return truncf(x / y); }

static float modulo(float x, float y)
{
    float rest = fmodf(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static float sign(float x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
static float sign_bit(float x) { return signbit(x) ? 1 : 0; }

/* Newton's method on log(erfc), which is concave, so it converges from above. */
static float inverse_erf(float x)
{
    enum { STEPS = 8 };
    double tail = 1 - fabs((double)x);
    if (!(tail > 0)) return tail == 0 ? x * INFINITY : NAN;
    if (fabsf(x) < 1e-4F) return x * (float)(sqrt(KM_PI) / 2);
    double y = sqrt(-log(tail));
    for (int i = 0; i < STEPS; i++)
        y += log(erfc(y) / tail) * erfc(y) * exp(y * y) * sqrt(KM_PI) / 2;
    return copysignf((float)y, x);
}

/* By reflection and recurrence, up to where its asymptotic series is exact enough. */
static float digamma(float given)
{
    if (given <= 0 && given == floorf(given)) return NAN;
    double x = given < 0 ? 1.0 - given : given;
    double sum = given < 0 ? -KM_PI / tan(KM_PI * (given - floorf(given))) : 0;
    while (x < 10) sum -= 1 / x++;
    double r = 1 / (x * x);
    return (float)(sum + log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r / 252)));
}

/* Its power series, or for large numbers its asymptotic one. */
static float scaled_bessel_i0(float given)
{
    enum { LARGE = 20, TERMS = 36 };
    double x = fabs((double)given), term = 1, sum = 1;
    for (int k = 1; k <= TERMS; k++)
        sum += term *= x < LARGE ? x * x / (4 * k * k) : (2 * k - 1) * (2 * k - 1) / (8 * k * x);
    return (float)(x < LARGE ? sum * exp(-x) : sum / sqrt(2 * KM_PI * x));
}

/* Halves go to even. */
static float narrowed(float x, int bits, int least_exponent)
{
    if (!isfinite(x) || x == 0) return x;
    int unit = km_max(ilogbf(x), least_exponent) - bits;
    float nearest = (float)ldexp(rint(ldexp(x, -unit)), unit);
    return fabsf(nearest) > km_largest_narrowed((float)bits) ? x * INFINITY : nearest;
}

static float (*const OF_TWO[])(float, float) = {
    [KM_FLOOR_DIVIDE] = floor_divide,
    [KM_MODULO] = modulo,
    [KM_QUOTIENT] = quotient,
    [KM_REMAINDER] = fmodf,
    [KM_POWER] = powf,
    [KM_ATAN2] = atan2f,
    [KM_HYPOT] = hypotf,
};

static float (*const OF_ONE[])(float) = {
    [KM_SIN] = sinf,        [KM_COS] = cosf,
    [KM_TAN] = tanf,        [KM_SINH] = sinhf,
    [KM_COSH] = coshf,      [KM_ASIN] = asinf,
    [KM_ACOS] = acosf,      [KM_ATAN] = atanf,
    [KM_ASINH] = asinhf,    [KM_ACOSH] = acoshf,
    [KM_ATANH] = atanhf,    [KM_EXPM1] = expm1f,
    [KM_EXP2] = exp2f,      [KM_LOG1P] = log1pf,
    [KM_LOG2] = log2f,      [KM_LOG10] = log10f,
    [KM_CBRT] = cbrtf,      [KM_ERF] = erff,
    [KM_ERFC] = erfcf,      [KM_LGAMMA] = lgammaf,
    [KM_TRUNC] = truncf,    [KM_ERFINV] = inverse_erf,
    [KM_SIGN] = sign,       [KM_SIGN_BIT] = sign_bit,
    [KM_DIGAMMA] = digamma, [KM_BESSEL_I0E] = scaled_bessel_i0,
};

static float exactly(const km_term *term, float x, float y)
{
    if (term->op == KM_NARROW) return narrowed(x, (int)term->a, (int)term->b);
    return term->operand_count > 1 ? OF_TWO[term->op](x, y) : OF_ONE[term->op](x);
}

static void apply(const km_term *term, const float *x, const float *y, float *out, int count)
{
    km_apply_function(term, x, y, out, count, exactly);
}

const km_feature km_cpu_math_library = {km_math_library_role, &(const km_math_library){apply}};
