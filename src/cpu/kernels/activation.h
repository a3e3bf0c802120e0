/* Functions of one float that have a vector kernel, and can run in another kernel's epilogue. */
#pragma once

#include <stddef.h>

typedef enum {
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
    KM_ROUND /* halves to even */
} km_activation_kind;

typedef struct {
    km_activation_kind kind;
    float a, b;
} km_activation;

/* `out` may be `in`. */
void km_activate_floats(const km_activation *activation, const float *in, float *out, size_t count);
