/* Reading KM_LEVELS_AT_ONCE levels of each encoding. Pass a constant `encoding`. */
#pragma once

#include "cpu/kernels/compressed.h"
#include "cpu/kernels/simd.h"

typedef int16_t km_shorts __attribute__((vector_size(16), aligned(2)));
typedef uint16_t km_halves __attribute__((vector_size(16), aligned(2)));

/* Applies a macro to each encoding, to make its row of a table. */
#define KM_EACH_ENCODING(macro)                                                                    \
    macro(KM_AS_FLOAT16) macro(KM_AS_BFLOAT16) macro(KM_AS_INT8) macro(KM_AS_INT4)                 \
        macro(KM_AS_INT4_APART)

/* A float16 is read without moving its exponent's bias, so it is this many times too small. */
KM_INLINE float km_level_unit(km_encoding encoding)
{
    return encoding == KM_AS_FLOAT16 ? 0x1p112F : 1;
}

KM_INLINE size_t km_level_bytes(km_encoding encoding, size_t count)
{
    if (encoding == KM_AS_INT4) return (count + 1) / 2;
    return km_has_integer_levels(encoding) ? count : 2 * count;
}

typedef struct {
    const uint8_t *bytes;
    int16_t
        lift; /* KM_AS_INT4_APART: the factor that takes its half of a byte to the top of 16 bits */
} km_line;

/* The line from level (`row`, `column`) of the matrix on. */
KM_INLINE km_line km_line_at(km_encoding encoding, const km_compressed *matrix, int row, int column)
{
    const uint8_t *bytes = matrix->weight->data;
    if (km_is_transposed(matrix))
        return (km_line){bytes + column * km_level_bytes(encoding, matrix->depth) +
                         km_level_bytes(encoding, row)};
    size_t depth = matrix->depth;
    int16_t lift = 0;
    if (encoding == KM_AS_INT4_APART) {
        int apart = matrix->apart;
        lift = row / apart % 2 ? 1 << 8 : 1 << 12;
        row = row / apart / 2 * apart + row % apart;
        depth = (depth / apart + 1) / 2 * apart;
    }
    if (matrix->parts > 1) {
        row += (int)(column / matrix->width * depth);
        column %= matrix->width;
    }
    return (km_line){bytes + row * km_level_bytes(encoding, matrix->width) +
                         km_level_bytes(encoding, column),
                     lift};
}

#ifdef __wasm__
KM_INLINE km_shorts km_load_widened(const uint8_t *from)
{
    return (km_shorts)wasm_i16x8_load8x8(from);
}
/* The sums of the products of neighbouring pairs. */
KM_INLINE km_ints km_dot(km_shorts a, km_shorts b)
{
    return (km_ints)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b);
}
#else
KM_INLINE km_shorts km_load_widened(const uint8_t *from)
{
    km_shorts wide;
    for (int i = 0; i < 8; i++) wide[i] = (int16_t)((from[i] ^ 0x80) - 0x80);
    return wide;
}
KM_INLINE km_ints km_dot(km_shorts a, km_shorts b)
{
    km_ints sums;
    for (int i = 0; i < 4; i++) sums[i] = a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1];
    return sums;
}
#endif

#define KM_FIRST_PAIRS(a, b) KM_SHUFFLE(a, b, 0, 8, 1, 9, 2, 10, 3, 11)
#define KM_LAST_PAIRS(a, b) KM_SHUFFLE(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
#define KM_AS_FLOATS(integers) __builtin_convertvector(integers, km_floats)

KM_INLINE void km_load_integer_levels(km_encoding encoding, km_line line, size_t at,
                                      km_shorts levels[2])
{
    if (encoding == KM_AS_INT4) {
        km_shorts both = km_load_widened(line.bytes + at / 2);
        km_shorts even = (km_shorts)((km_halves)both << 12) >> 12, odd = both >> 4;
        levels[0] = KM_FIRST_PAIRS(even, odd);
        levels[1] = KM_LAST_PAIRS(even, odd);
        return;
    }
    KM_UNROLL for (int i = 0; i < 2; i++)
    {
        levels[i] = km_load_widened(line.bytes + at + 8 * i);
        if (encoding == KM_AS_INT4_APART)
            levels[i] = (km_shorts)((km_halves)levels[i] * (uint16_t)line.lift) >> 12;
    }
}

KM_INLINE void km_load_levels(km_encoding encoding, km_line line, size_t at, km_floats levels[4])
{
    km_shorts integers[2];
    if (km_has_integer_levels(encoding)) km_load_integer_levels(encoding, line, at, integers);
    KM_UNROLL for (int i = 0; i < 2; i++)
    {
        if (km_has_integer_levels(encoding)) {
            levels[2 * i] = KM_AS_FLOATS((km_ints)KM_FIRST_PAIRS(integers[i], integers[i]) >> 16);
            levels[2 * i + 1] =
                KM_AS_FLOATS((km_ints)KM_LAST_PAIRS(integers[i], integers[i]) >> 16);
            continue;
        }
        km_halves top = ((const km_halves *)(line.bytes + 2 * at))[i], bottom = {0};
        if (encoding == KM_AS_FLOAT16) {
            bottom = top << 13;
            top = (km_halves)((km_shorts)top >> 3) & 0x8fff;
        }
        levels[2 * i] = (km_floats)KM_FIRST_PAIRS(bottom, top);
        levels[2 * i + 1] = (km_floats)KM_LAST_PAIRS(bottom, top);
    }
}

/* The `scales` or `zeros` of four of the block's columns from `at`, in the group of `row`. */
KM_INLINE km_floats km_factors(const km_level_block *block, const km_value *factors, int row,
                               int at, float absent)
{
    const km_compressed *matrix = block->matrix;
    if (!factors || at >= block->columns) return km_splat(absent);
    size_t group = matrix->group_size ? row / matrix->group_size : 0;
    return km_load_vector((const float *)factors->data + group * matrix->parts * matrix->width +
                          block->column + at);
}
