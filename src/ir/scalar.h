/* The operations on single elements, from which element-wise expressions are made. */
#pragma once

#include "base/shape.h"

typedef enum {
    /* Of one float. These are activations: an epilogue can apply them. */
    KM_IDENTITY,
    KM_CLAMP,        /* to [a, b] */
    KM_LEAKY_RELU,   /* slope a below zero */
    KM_ELU,          /* b * (x > 0 ? x : a * (exp(x) - 1)) */
    KM_HARD_SIGMOID, /* a * x + 0.5, clamped to [0, 1] */
    KM_HARD_SWISH,
    KM_SIGMOID,
    KM_SWISH,
    KM_TANH,
    KM_GELU,
    KM_GELU_TANH,
    KM_SOFTPLUS,
    KM_SOFTSIGN,
    KM_EXP,
    KM_LOG,
    KM_ABS,
    KM_SQRT,
    KM_RSQRT,
    KM_FLOOR,
    KM_CEIL,
    KM_ROUND, /* halves to even */

    /* Of two numbers of one dtype. */
    KM_ADD,
    KM_SUBTRACT,
    KM_MULTIPLY,
    KM_DIVIDE, /* floats only */
    KM_MAXIMUM,
    KM_MINIMUM,

    /* The same, giving bools. The first two also take strings, and the last two only bools. */
    KM_EQUAL,
    KM_NOT_EQUAL,
    KM_LESS,
    KM_LESS_EQUAL,
    KM_GREATER,
    KM_GREATER_EQUAL,
    KM_AND,
    KM_OR,

    KM_CAST,   /* to the term's dtype; floats truncate */
    KM_SELECT, /* a bool, what to give if it is true, and what if not */

    /* Of two integers. */
    KM_BIT_AND,
    KM_BIT_OR,
    KM_BIT_XOR,
    KM_SHIFT_LEFT,
    KM_SHIFT_RIGHT,

    /* Of two numbers. On integers they can fail. */
    KM_FLOOR_DIVIDE,
    KM_MODULO,    /* has the divisor's sign */
    KM_QUOTIENT,  /* rounds toward zero */
    KM_REMAINDER, /* has the dividend's sign */
    KM_POWER,

    /* Of two floats. */
    KM_ATAN2,
    KM_HYPOT,

    /* Of one float, as in C's library. */
    KM_SIN,
    KM_COS,
    KM_TAN,
    KM_SINH,
    KM_COSH,
    KM_ASIN,
    KM_ACOS,
    KM_ATAN,
    KM_ASINH,
    KM_ACOSH,
    KM_ATANH,
    KM_EXPM1,
    KM_EXP2,
    KM_LOG1P,
    KM_LOG2,
    KM_LOG10,
    KM_CBRT,
    KM_ERF,
    KM_ERFC,
    KM_ERFINV,
    KM_LGAMMA,
    KM_DIGAMMA,
    KM_BESSEL_I0E, /* I0(x) / exp(|x|) */
    KM_TRUNC,
    KM_SIGN,     /* -1, 0 or 1 */
    KM_SIGN_BIT, /* 0 or 1 */
    KM_NARROW,   /* to the nearest float with a bits of mantissa, whose least exponent is b */

    KM_SCALAR_OP_COUNT
} km_scalar_op;

static inline bool km_is_activation(km_scalar_op op) { return op <= KM_ROUND; }
static inline bool km_gives_bools(km_scalar_op op) { return op >= KM_EQUAL && op <= KM_OR; }
/* `dtype` is that of its result. */
static inline bool km_can_fail(km_scalar_op op, km_dtype dtype)
{
    return op >= KM_FLOOR_DIVIDE && dtype != KM_FLOAT32;
}

/* A function of one float, with its parameters. */
typedef struct {
    km_scalar_op kind;
    float a, b;
} km_activation;

/* A comparison's result. `order` is -1, 0 or 1 as the first is less, equal or greater. */
bool km_compare(km_scalar_op op, int order);

/* What an op of two operands gives for integers or bools of `dtype`, before it wraps to fit. */
int64_t km_combine_integers(km_scalar_op op, km_dtype dtype, int64_t a, int64_t b);

#define KM_LARGEST_FLOAT16 65504

/* Above this, KM_NARROW gives an infinity. Only float16, with 10 bits, overflows before a float. */
static inline float km_largest_narrowed(float bits)
{
    return bits == 10 ? KM_LARGEST_FLOAT16 : __builtin_inff();
}
