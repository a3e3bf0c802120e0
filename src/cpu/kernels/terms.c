#include "cpu/kernels/terms.h"

#include "cpu/kernels/math.h"

/* These loops are plain enough for the compiler to make vectors of. An output may be an input. */
#ifdef __wasm__
#define VECTORIZED _Pragma("clang loop vectorize(assume_safety) vectorize_width(16)")
#else
#define VECTORIZED
#endif

#define LOOP(hint, from, to, expression)                                                           \
    hint for (int i = 0; i < count; i++)                                                           \
    {                                                                                              \
        from a = ((const from *)x)[i], b __attribute__((unused)) = ((const from *)y)[i];           \
        ((to *)out)[i] = (to)(expression);                                                         \
    }                                                                                              \
    return true
#define WIDE(from, to, expression) LOOP(VECTORIZED, from, to, expression)
#define PLAIN(from, to, expression) LOOP(, from, to, expression)

#define COMPARISONS(loop, type)                                                                    \
    case KM_EQUAL: loop(type, uint8_t, a == b);                                                    \
    case KM_NOT_EQUAL: loop(type, uint8_t, a != b);                                                \
    case KM_LESS: loop(type, uint8_t, a < b);                                                      \
    case KM_LESS_EQUAL: loop(type, uint8_t, a <= b)

/* Sums wrap, so they are made in the unsigned twin of `type`. */
#define INTEGER_OPS(loop, type, twin)                                                              \
    COMPARISONS(loop, type);                                                                       \
    case KM_ADD: loop(twin, twin, a + b);                                                          \
    case KM_SUBTRACT: loop(twin, twin, a - b);                                                     \
    case KM_MULTIPLY: loop(twin, twin, a *b);                                                      \
    case KM_MAXIMUM: loop(type, type, a > b ? a : b);                                              \
    case KM_MINIMUM: loop(type, type, a < b ? a : b);                                              \
    case KM_AND:                                                                                   \
    case KM_BIT_AND: loop(twin, twin, a &b);                                                       \
    case KM_OR:                                                                                    \
    case KM_BIT_OR: loop(twin, twin, a | b);                                                       \
    case KM_BIT_XOR: loop(twin, twin, a ^ b)

static bool compare_floats(km_scalar_op op, const void *x, const void *y, void *out, int count)
{
    switch (op) {
        COMPARISONS(WIDE, float);
    default: return false;
    }
}

static bool are_positive(const int32_t *values, int count)
{
    int32_t least = 1;
    VECTORIZED for (int i = 0; i < count; i++) least = km_min(least, values[i]);
    return least > 0;
}

static bool combine_int32(km_scalar_op op, const void *x, const void *y, void *out, int count)
{
    if (op >= KM_FLOOR_DIVIDE && !are_positive(y, count)) return false;
    switch (op) {
        INTEGER_OPS(WIDE, int32_t, uint32_t);
    case KM_SHIFT_LEFT: PLAIN(int32_t, uint32_t, (uint32_t)a << km_min(km_max(b, 0), 31));
    case KM_SHIFT_RIGHT: PLAIN(int32_t, int32_t, a >> km_min(km_max(b, 0), 31));
    case KM_FLOOR_DIVIDE: PLAIN(int32_t, int32_t, (a ^ a >> 31) / b ^ a >> 31);
    case KM_MODULO: PLAIN(int32_t, int32_t, a % b + (a % b >> 31 & b));
    case KM_QUOTIENT: PLAIN(int32_t, int32_t, a / b);
    case KM_REMAINDER: PLAIN(int32_t, int32_t, a % b);
    default: return false;
    }
}

static bool combine_bytes(km_scalar_op op, const void *x, const void *y, void *out, int count)
{
    switch (op) {
        INTEGER_OPS(WIDE, uint8_t, uint8_t);
    default: return false;
    }
}

static bool combine_int64(km_scalar_op op, const void *x, const void *y, void *out, int count)
{
    switch (op) {
        INTEGER_OPS(PLAIN, int64_t, uint64_t);
    default: return false;
    }
}

static bool widen(km_dtype from, const void *x, int64_t *out, int count)
{
    const void *y = x;
    switch (from) {
    case KM_FLOAT32: PLAIN(float, int64_t, __builtin_fabsf(a) < 0x1p63F ? (int64_t)a : INT64_MIN);
    case KM_INT32: PLAIN(int32_t, int64_t, a);
    case KM_INT64: PLAIN(int64_t, int64_t, a);
    case KM_INT8: PLAIN(int8_t, int64_t, a);
    case KM_INT16: PLAIN(int16_t, int64_t, a);
    case KM_UINT16: PLAIN(uint16_t, int64_t, a);
    case KM_UINT32: PLAIN(uint32_t, int64_t, a);
    default: PLAIN(uint8_t, int64_t, a);
    }
}

static bool narrow(const int64_t *x, km_dtype to, void *out, int count)
{
    const void *y = x;
    switch (to) {
    case KM_FLOAT32: PLAIN(int64_t, float, a);
    case KM_INT64: PLAIN(int64_t, int64_t, a);
    case KM_INT32:
    case KM_UINT32: PLAIN(int64_t, uint32_t, a);
    case KM_INT16:
    case KM_UINT16: PLAIN(int64_t, uint16_t, a);
    case KM_BOOL: PLAIN(int64_t, uint8_t, a != 0);
    default: PLAIN(int64_t, uint8_t, a);
    }
}

/* The rarer dtypes have no loops of their own. */
static bool go_through_int64(km_scalar_op op, km_dtype from, const char *x, const char *y,
                             km_dtype to, char *out, int count)
{
    enum { CHUNK = 128 };
    int64_t a[CHUNK], b[CHUNK];
    size_t from_size = km_dtype_size(from), to_size = km_dtype_size(to);
    for (int at = 0; at < count; at += CHUNK) {
        int some = km_min(CHUNK, count - at);
        widen(from, x + at * from_size, a, some);
        if (op != KM_CAST) widen(from, y + at * from_size, b, some);
        if (op != KM_CAST &&
            !combine_int64(op, a, b, km_gives_bools(op) ? out + at : (char *)a, some))
            return false;
        if (!km_gives_bools(op)) narrow(a, to, out + at * to_size, some);
    }
    return true;
}

static bool fit_int32(const void *floats, int count)
{
    int32_t most = 0;
    VECTORIZED for (int i = 0; i < count; i++) most =
        km_max(most, ((const int32_t *)floats)[i] & INT32_MAX);
    return most < (127 + 31) << 23;
}

KM_INLINE void load_eight_bytes(const uint8_t *from, km_ints halves[2])
{
#ifdef __wasm__
    v128_t shorts = wasm_u16x8_load8x8(from);
    halves[0] = (km_ints)wasm_u32x4_extend_low_u16x8(shorts);
    halves[1] = (km_ints)wasm_u32x4_extend_high_u16x8(shorts);
#else
    for (int i = 0; i < 8; i++) halves[i / 4][i % 4] = from[i];
#endif
}

/* The compiler would convert these as unsigned, which x86 is slow at. So they go in a mantissa. */
static bool floats_from_bytes(const uint8_t *x, float *out, int count)
{
    km_floats offset = KM_PINNED(0x1p23F);
    for (; count >= 8; count -= 8, x += 8, out += 8) {
        km_ints halves[2];
        load_eight_bytes(x, halves);
        km_store_vector(out, (km_floats)(halves[0] | (km_ints)offset) - offset);
        km_store_vector(out + 4, (km_floats)(halves[1] | (km_ints)offset) - offset);
    }
    for (int i = 0; i < count; i++) out[i] = x[i];
    return true;
}

static bool cast(km_dtype from, const void *x, km_dtype to, void *out, int count)
{
    const void *y = x;
#define PAIR(from, to) ((from) << 4 | (to))
    if (from != KM_FLOAT32 || to == KM_BOOL || fit_int32(x, count)) {
        switch (PAIR(from == KM_BOOL ? KM_UINT8 : from, to)) {
        case PAIR(KM_FLOAT32, KM_INT32): WIDE(float, int32_t, a);
        case PAIR(KM_FLOAT32, KM_INT64): WIDE(float, int64_t, (int32_t)a);
        case PAIR(KM_FLOAT32, KM_UINT8): WIDE(float, uint8_t, (int32_t)a);
        case PAIR(KM_FLOAT32, KM_BOOL): WIDE(float, uint8_t, a != 0);
        case PAIR(KM_INT32, KM_FLOAT32): WIDE(int32_t, float, a);
        case PAIR(KM_INT32, KM_UINT8): WIDE(int32_t, uint8_t, a);
        case PAIR(KM_INT32, KM_BOOL): WIDE(int32_t, uint8_t, a != 0);
        case PAIR(KM_UINT8, KM_INT32): WIDE(uint8_t, int32_t, a);
        case PAIR(KM_UINT8, KM_FLOAT32): return floats_from_bytes(x, out, count);
        default: break;
        }
    }
    if (to == KM_INT64) return widen(from, x, out, count);
    if (from == KM_INT64) return narrow(x, to, out, count);
    return go_through_int64(KM_CAST, from, x, x, to, out, count);
}

static bool choose(const uint8_t *conditions, const void *x, const void *y, int size, void *out,
                   int count)
{
    switch (size) {
    case 1: WIDE(uint8_t, uint8_t, b ^ ((a ^ b) & -conditions[i]));
    case 4: WIDE(uint32_t, uint32_t, b ^ ((a ^ b) & -(uint32_t)conditions[i]));
    case 8: PLAIN(uint64_t, uint64_t, b ^ ((a ^ b) & -(uint64_t)conditions[i]));
    default: return false;
    }
}

bool km_apply_typed_term(const km_term *term, km_dtype dtype, void *const *slots, void *out,
                         int count)
{
    km_scalar_op op = term->op;
    if (dtype == KM_STRING || (dtype == KM_FLOAT32 && op < KM_EQUAL)) return false;
    const void *x = slots[term->operands[0]];
    if (op == KM_CAST) return cast(dtype, x, term->dtype, out, count);
    const void *y = slots[term->operands[1]];
    if (op == KM_SELECT)
        return choose(x, y, slots[term->operands[2]], km_dtype_size(term->dtype), out, count);
    if (op == KM_GREATER || op == KM_GREATER_EQUAL) {
        op = op == KM_GREATER ? KM_LESS : KM_LESS_EQUAL;
        y = x;
        x = slots[term->operands[1]];
    }
    switch (dtype) {
    case KM_FLOAT32: return compare_floats(op, x, y, out, count);
    case KM_INT32: return combine_int32(op, x, y, out, count);
    case KM_INT64: return combine_int64(op, x, y, out, count);
    case KM_BOOL: return op > KM_SUBTRACT && combine_bytes(op, x, y, out, count);
    case KM_UINT8: return combine_bytes(op, x, y, out, count);
    default: return go_through_int64(op, dtype, x, y, term->dtype, out, count);
    }
}

#define FOLD(type, start, operator)                                                                \
    {                                                                                              \
        type a = start;                                                                            \
        VECTORIZED for (int i = 0; i < count; i++) a = a operator((const type *)in)[i];            \
        *(type *)out = a;                                                                          \
        return true;                                                                               \
    }

bool km_reduce_integer_run(km_reduction kind, km_dtype dtype, const void *in, int count, void *out)
{
    if (dtype == KM_INT32 && kind == KM_SUM) FOLD(uint32_t, 0, +)
    if (dtype == KM_BOOL && kind == KM_MAX) FOLD(uint8_t, 0, |)
    if (dtype == KM_BOOL && kind == KM_MIN) FOLD(uint8_t, 1, &)
    return false;
}
