/* Two doubles at a time. */
#pragma once

#include "cpu/kernels/simd.h"

typedef double km_pair __attribute__((vector_size(16), aligned(8)));
typedef uint64_t km_pair_bits __attribute__((vector_size(16), aligned(8)));

KM_INLINE km_pair km_load_pair(const float *from)
{
#ifdef __wasm__
    return (km_pair)wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(from));
#else
    return (km_pair){from[0], from[1]};
#endif
}

KM_INLINE km_floats km_pair_to_floats(km_pair v) /* in the first two lanes */
{
#ifdef __wasm__
    return (km_floats)wasm_f32x4_demote_f64x2_zero((v128_t)v);
#else
    return (km_floats){(float)v[0], (float)v[1]};
#endif
}

KM_INLINE km_pair km_both(double value) { return (km_pair){value, value}; }

/* As KM_PINNED() in math.h. */
#define KM_PINNED_PAIR(value)                                                                      \
    ({                                                                                             \
        static const volatile double pinned = (value);                                             \
        km_both(pinned);                                                                           \
    })

/* The first two lanes, or for a `half` of 1 the last two. */
KM_INLINE km_pair km_half_of(km_floats v, const int half)
{
#ifdef __wasm__
    return (km_pair)wasm_f64x2_promote_low_f32x4((v128_t)(half ? KM_SHUFFLE(v, v, 2, 3, 2, 3) : v));
#else
    return (km_pair){v[2 * half], v[2 * half + 1]};
#endif
}

KM_INLINE km_floats km_join_halves(const km_pair halves[2])
{
    return KM_SHUFFLE(km_pair_to_floats(halves[0]), km_pair_to_floats(halves[1]), 0, 1, 4, 5);
}

KM_INLINE km_pair km_pair_root(km_pair v)
{
#ifdef __wasm__
    return (km_pair)wasm_f64x2_sqrt((v128_t)v);
#else
    return (km_pair){__builtin_sqrt(v[0]), __builtin_sqrt(v[1])};
#endif
}
