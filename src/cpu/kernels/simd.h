/*
 * Four floats at a time. In wasm these are the SIMD intrinsics; natively, for the sanitizers, they
 * are the compiler's generic vectors. Arithmetic and comparisons use C's operators.
 *
 * V8 can widen two vectors into one of 256 bits. It starts from two stores that are 16 bytes apart,
 * and works back while both sides do the same in one block, with no store between two loads. So hot
 * loops work on pairs: compute the first half, then the second, and store both.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __wasm__
#include <wasm_simd128.h>
#endif

typedef float km_floats __attribute__((vector_size(16), aligned(4)));
typedef int32_t km_ints __attribute__((vector_size(16), aligned(4)));
typedef uint32_t km_bits __attribute__((vector_size(16), aligned(4)));

/* Unrolled kernels take minutes to compile under the sanitizers. */
#ifdef __wasm__
#define KM_INLINE static inline __attribute__((always_inline))
#define KM_UNROLL _Pragma("clang loop unroll(full)")
#else
#define KM_INLINE static inline
#define KM_UNROLL
#endif
/* For a function that does little of the work itself. */
#define KM_COMPACT __attribute__((minsize))
#define KM_SHUFFLE __builtin_shufflevector

/* Each lane of `yes` where `mask` is all ones, of `no` where it is zero. */
KM_INLINE km_floats km_blend(km_ints mask, km_floats yes, km_floats no)
{
    return (km_floats)((mask & (km_ints)yes) | (~mask & (km_ints)no));
}

#ifdef __wasm__
KM_INLINE km_floats km_load_vector(const float *from) { return (km_floats)wasm_v128_load(from); }
KM_INLINE km_floats km_load_splat(const float *from)
{
    return (km_floats)wasm_v128_load32_splat(from);
}
KM_INLINE void km_store_vector(float *to, km_floats v) { wasm_v128_store(to, (v128_t)v); }
KM_INLINE km_floats km_splat(float value) { return (km_floats)wasm_f32x4_splat(value); }
KM_INLINE km_floats km_root(km_floats v) { return (km_floats)wasm_f32x4_sqrt((v128_t)v); }
KM_INLINE km_floats km_floor(km_floats v) { return (km_floats)wasm_f32x4_floor((v128_t)v); }
KM_INLINE km_floats km_nearest(km_floats v) { return (km_floats)wasm_f32x4_nearest((v128_t)v); }

/* One instruction on x86, unlike min and max. A NaN in `v` stays; one in `bound` is ignored. */
KM_INLINE km_floats km_at_least(km_floats v, km_floats bound)
{
    return (km_floats)wasm_f32x4_pmax((v128_t)v, (v128_t)bound);
}
KM_INLINE km_floats km_at_most(km_floats v, km_floats bound)
{
    return (km_floats)wasm_f32x4_pmin((v128_t)v, (v128_t)bound);
}
#else
#define KM_EACH_LANE(function, v)                                                                  \
    ((km_floats){function((v)[0]), function((v)[1]), function((v)[2]), function((v)[3])})
KM_INLINE km_floats km_load_vector(const float *from) { return *(const km_floats *)from; }
KM_INLINE km_floats km_splat(float value) { return (km_floats){value, value, value, value}; }
KM_INLINE km_floats km_load_splat(const float *from) { return km_splat(*from); }
KM_INLINE void km_store_vector(float *to, km_floats v) { *(km_floats *)to = v; }
KM_INLINE km_floats km_root(km_floats v) { return KM_EACH_LANE(__builtin_sqrtf, v); }
KM_INLINE km_floats km_floor(km_floats v) { return KM_EACH_LANE(__builtin_floorf, v); }
KM_INLINE km_floats km_nearest(km_floats v) { return KM_EACH_LANE(__builtin_rintf, v); }
KM_INLINE km_floats km_at_least(km_floats v, km_floats bound)
{
    return km_blend(v < bound, bound, v);
}
KM_INLINE km_floats km_at_most(km_floats v, km_floats bound)
{
    return km_blend(bound < v, bound, v);
}
#endif

/* a * b + c, in one rounding where relaxed SIMD and the processor have it. */
KM_INLINE km_floats km_madd(km_floats a, km_floats b, km_floats c)
{
#ifdef __wasm_relaxed_simd__
    return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
#else
    return a * b + c;
#endif
}

KM_INLINE void km_store_pair(float *to, const km_floats *pair)
{
    km_store_vector(to, pair[0]);
    km_store_vector(to + 4, pair[1]);
}

/*
 * The same address, of which the compiler then knows nothing. So it keeps one base for both halves
 * of a pair, and moves no load past a store there.
 */
#define KM_OPAQUE(address)                                                                         \
    ({                                                                                             \
        __auto_type opaque = (address);                                                            \
        __asm__("" : "+r"(opaque));                                                                \
        opaque;                                                                                    \
    })

#define KM_EACH_HALF(half) KM_UNROLL for (int half = 0; half < 2; half++)

KM_INLINE km_floats km_magnitude(km_floats v) { return (km_floats)((km_ints)v & INT32_MAX); }

KM_INLINE km_ints km_is_nan(km_floats v)
{
    return v != v; /* NOLINT(misc-redundant-expression): only NaN differs from itself */
}

/* The larger of each pair, or NaN when either is. */
KM_INLINE km_floats km_larger(km_floats a, km_floats b)
{
    return (km_floats)((km_ints)km_at_least(a, b) | km_is_nan(b));
}

KM_INLINE km_floats km_smaller(km_floats a, km_floats b)
{
    return (km_floats)((km_ints)km_at_most(a, b) | km_is_nan(b));
}

KM_INLINE int km_any(km_ints mask)
{
#ifdef __wasm__
    return wasm_v128_any_true((v128_t)mask);
#else
    return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

/* Bit i is set where lane i of `mask` is. */
KM_INLINE int km_lane_bits(km_ints mask)
{
#ifdef __wasm__
    return (int)wasm_i32x4_bitmask((v128_t)mask);
#else
    return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

/* Each lane of `bytes` holds the places of the four bytes of a lane of `v`. */
KM_INLINE km_floats km_pick_lanes(km_floats v, km_ints bytes)
{
#ifdef __wasm_relaxed_simd__
    return (km_floats)wasm_i8x16_relaxed_swizzle((v128_t)v, (v128_t)bytes);
#elif defined(__wasm__)
    return (km_floats)wasm_i8x16_swizzle((v128_t)v, (v128_t)bytes);
#else
    km_ints lanes = bytes >> 2 & 3;
    return (km_floats){v[lanes[0]], v[lanes[1]], v[lanes[2]], v[lanes[3]]};
#endif
}

KM_INLINE void km_transpose_vectors(km_floats v[4])
{
    km_floats a = KM_SHUFFLE(v[0], v[1], 0, 4, 1, 5), b = KM_SHUFFLE(v[0], v[1], 2, 6, 3, 7);
    km_floats c = KM_SHUFFLE(v[2], v[3], 0, 4, 1, 5), d = KM_SHUFFLE(v[2], v[3], 2, 6, 3, 7);
    v[0] = KM_SHUFFLE(a, c, 0, 1, 4, 5);
    v[1] = KM_SHUFFLE(a, c, 2, 3, 6, 7);
    v[2] = KM_SHUFFLE(b, d, 0, 1, 4, 5);
    v[3] = KM_SHUFFLE(b, d, 2, 3, 6, 7);
}

KM_INLINE float km_lane_sum(km_floats v) { return (v[0] + v[2]) + (v[1] + v[3]); }

/* Stores the first `count` lanes: all four when `count` is larger, none when it is not positive. */
KM_INLINE void km_store_some(float *to, km_floats v, int count)
{
    if (count >= 4) {
        km_store_vector(to, v);
        return;
    }
    if (count > 0) to[0] = v[0];
    if (count > 1) to[1] = v[1];
    if (count > 2) to[2] = v[2];
}

/* Loads the first `count` lanes and fills the others. It reads all four: blocks allow that. */
KM_INLINE km_floats km_load_some(const float *from, int count, float filler)
{
    return km_blend((km_ints){0, 1, 2, 3} < count, km_load_vector(from), km_splat(filler));
}
