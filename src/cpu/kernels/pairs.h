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

KM_INLINE km_pair km_pair_root(km_pair v)
{
#ifdef __wasm__
    return (km_pair)wasm_f64x2_sqrt((v128_t)v);
#else
    return (km_pair){__builtin_sqrt(v[0]), __builtin_sqrt(v[1])};
#endif
}
