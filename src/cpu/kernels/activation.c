#include "cpu/kernels/activation.h"

#include "cpu/kernels/gates.h"
#include "cpu/kernels/math.h"

/* Each stores `expression` of each vector `x`. The count is a multiple of 8. */
#define MAP(expression)                                                                            \
    for (; count; count -= 4, in += 4, out += 4) {                                                 \
        km_floats x = km_load_vector(in);                                                          \
        km_store_vector(out, (expression));                                                        \
    }

/* For those that are common and costly enough to be worth twice the code. */
#define MAP_PAIRS(expression)                                                                      \
    for (; count; count -= 8, in += 8, out += 8) {                                                 \
        km_floats pair[2];                                                                         \
        KM_EACH_HALF (half) {                                                                      \
            km_floats x = km_load_vector(in + 4 * half);                                           \
            pair[half] = (expression);                                                             \
        }                                                                                          \
        km_store_pair(out, pair);                                                                  \
    }

#define KERNEL __attribute__((noinline)) static void

KERNEL sigmoid(const float *in, float *out, size_t count)
{
    km_sigmoid_table k = km_load_sigmoid_table();
    MAP_PAIRS(km_sigmoid(&k, x))
}

KERNEL swish(const float *in, float *out, size_t count)
{
    km_sigmoid_table k = km_load_sigmoid_table();
    MAP_PAIRS(x * km_sigmoid(&k, x))
}

/* 0.5 (1 + tanh(u)) is sigmoid(2 u). */
KERNEL gelu_tanh(const float *in, float *out, size_t count)
{
    km_sigmoid_table k = km_load_sigmoid_table();
    km_floats linear = KM_PINNED(2 * 0.797884561F);
    km_floats cubic = KM_PINNED(2 * 0.797884561F * 0.044715F);
    MAP_PAIRS(x * km_sigmoid(&k, x * km_madd(x * x, cubic, linear)))
}

KERNEL hyperbolic_tangent(const float *in, float *out, size_t count)
{
    km_tanh_table k = km_load_tanh_table();
    MAP_PAIRS(km_tanh(&k, x))
}

#define DENSITY_AT_ZERO 0.398942280F

/* The normal tail by Abramowitz and Stegun's formula 26.2.17, good to 7.5e-8. */
KERNEL gelu(const float *in, float *out, size_t count)
{
    km_exp_table k = km_load_exp_table();
    km_floats spread = KM_PINNED(0.2316419F);
    km_floats to_power = KM_PINNED(-KM_LOG2_E / 2);
    km_floats terms[] = {
        KM_PINNED(DENSITY_AT_ZERO * 0.319381530F), KM_PINNED(DENSITY_AT_ZERO * -0.356563782F),
        KM_PINNED(DENSITY_AT_ZERO * 1.781477937F), KM_PINNED(DENSITY_AT_ZERO * -1.821255978F),
        KM_PINNED(DENSITY_AT_ZERO * 1.330274429F)};
    MAP_PAIRS(({
        km_floats t = k.one / km_madd(km_magnitude(x), spread, k.one);
        km_floats tail = terms[4];
        KM_UNROLL for (int i = 3; i >= 0; i--) tail = km_madd(tail, t, terms[i]);
        tail *= t * km_exp2_negative(&k, x * x * to_power);
        km_blend((km_ints)x >> 31, tail, k.one - tail) * x;
    }))
}

KERNEL elu(const float *in, float *out, size_t count, km_floats alpha, km_floats scale)
{
    km_exp_table k = km_load_exp_table();
    km_floats to_power = KM_PINNED(-KM_LOG2_E);
    MAP(scale * km_blend(x < 0, alpha * km_exp2_minus_one(&k, km_magnitude(x) * to_power), x))
}

/* Squares the result for x / 2, which reaches the largest floats and the subnormal ones. */
KERNEL exponential(const float *in, float *out, size_t count)
{
    km_exp_table k = km_load_exp_table();
    km_floats to_power = KM_PINNED(KM_LOG2_E / 2);
    MAP_PAIRS(({
        km_floats t = km_at_most(km_at_least(x * to_power, k.lowest), k.highest);
        km_power power = km_split_power(&k, t);
        km_floats root = power.whole * km_madd(power.fraction, power.slope, k.one);
        (root * root);
    }))
}

/* log((1 + s) / (1 - s)) for |s| <= 1/3, by its series. */
KM_INLINE km_floats log_of_ratio(km_floats s)
{
    km_floats square = s * s;
    km_floats sum = km_splat(2.0F / 13);
    KM_UNROLL for (int odd = 11; odd >= 1; odd -= 2) sum =
        km_madd(sum, square, km_splat(2.0F / (float)odd));
    return sum * s;
}

KERNEL softplus(const float *in, float *out, size_t count)
{
    km_exp_table k = km_load_exp_table();
    MAP(({
        km_floats small = km_exp2_negative(&k, km_magnitude(x) * -KM_LOG2_E);
        km_at_least(x, km_splat(0)) + log_of_ratio(small / (small + 2));
    }))
}

KM_INLINE km_floats log_of(km_floats x)
{
    km_ints is_subnormal = x < 0x1p-126F;
    km_bits bits = (km_bits)km_blend(is_subnormal, x * 0x1p24F, x);
    km_ints exponent = (km_ints)(bits - 0x3f3504f3) >> 23; /* leaves [1/sqrt 2, sqrt 2) */
    km_floats mantissa = (km_floats)(bits - ((km_bits)exponent << 23));
    km_floats whole = __builtin_convertvector(exponent - (is_subnormal & 24), km_floats);
    km_floats y = whole * 0.693147181F + log_of_ratio((mantissa - 1) / (mantissa + 1));
    km_floats special = km_blend(x == 0, km_splat(-__builtin_inff()), km_root(x));
    return km_blend((x > 0) & (x < __builtin_inff()), y, special);
}

KERNEL logarithm(const float *in, float *out, size_t count) { MAP(log_of(x)); }

KERNEL without_exponentials(const km_activation *activation, const float *in, float *out,
                            size_t count)
{
    km_floats a = km_splat(activation->a);
    km_floats b = km_splat(activation->b);
    km_floats zero = km_splat(0);
    km_floats one = KM_PINNED(1.0F);
    km_floats middle = KM_PINNED(0.5F);
    km_floats unsigning = km_splat(activation->a == 0 ? 0 : -0.0F); /* the relu of -0 is 0 */
    km_floats sixth = KM_PINNED(1.0F / 6);
    switch (activation->kind) {
    case KM_CLAMP: MAP_PAIRS(km_at_most(km_at_least(x + unsigning, a), b)) break;
    case KM_LEAKY_RELU: MAP_PAIRS(km_blend(x < zero, x * a, x)) break;
    case KM_HARD_SIGMOID: MAP(km_at_most(km_at_least(km_madd(x, a, middle), zero), one)) break;
    case KM_HARD_SWISH:
        MAP_PAIRS(x * km_at_most(km_at_least(km_madd(x, sixth, middle), zero), one)) break;
    case KM_SOFTSIGN: MAP(x / (one + km_magnitude(x))) break;
    case KM_ABS: MAP(km_magnitude(x)) break;
    case KM_SQRT: MAP(km_root(x)) break;
    case KM_RSQRT: MAP(one / km_root(x)) break;
    case KM_FLOOR: MAP(km_floor(x)) break;
    case KM_CEIL: MAP(-km_floor(-x)) break;
    case KM_ROUND: MAP(km_nearest(x)) break;
    default:
        if (in != out) MAP(x)
    }
}

KERNEL apply(const km_activation *activation, const float *in, float *out, size_t count)
{
    switch (activation->kind) {
    case KM_SIGMOID: sigmoid(in, out, count); break;
    case KM_SWISH: swish(in, out, count); break;
    case KM_TANH: hyperbolic_tangent(in, out, count); break;
    case KM_GELU: gelu(in, out, count); break;
    case KM_GELU_TANH: gelu_tanh(in, out, count); break;
    case KM_ELU: elu(in, out, count, km_splat(activation->a), km_splat(activation->b)); break;
    case KM_EXP: exponential(in, out, count); break;
    case KM_SOFTPLUS: softplus(in, out, count); break;
    case KM_LOG: logarithm(in, out, count); break;
    default: without_exponentials(activation, in, out, count);
    }
}

void km_activate_floats(const km_activation *activation, const float *in, float *out, size_t count)
{
    size_t whole = count & ~(size_t)7;
    if (whole) apply(activation, in, out, whole);
    if (whole == count) return;
    float last[8];
    apply(activation, in + whole, last, 8);
    km_copy_floats(last, out + whole, (int)(count - whole));
}
