/* Turning levels into floats. */
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/levels.h"

enum { BAND = KM_LEVELS_AT_ONCE };
_Static_assert(KM_GROUP_MULTIPLE % BAND == 0, "a band is of one group");

KM_INLINE km_floats floats_of(km_encoding encoding, km_floats levels, km_floats zero,
                              km_floats scale)
{
    return (km_has_integer_levels(encoding) ? levels - zero : levels) * scale;
}

/* `rows` of the matrix from `row`, whose place in the first panel is `packed`. */
KM_INLINE void expand_band(km_encoding encoding, const km_level_block *block, int row, int rows,
                           float *packed)
{
    const km_compressed *matrix = block->matrix;
    size_t panel_floats = (size_t)block->rows * KM_PANEL;
    km_line lines[BAND];
    for (int r = 0; r < rows; r++) lines[r] = km_line_at(encoding, matrix, row + r, block->column);
    for (int at = 0; at < block->columns; at += KM_LEVELS_AT_ONCE, packed += 2 * panel_floats) {
        km_floats scales[4], zeros[4], levels[4];
        KM_UNROLL for (int i = 0; i < 4; i++)
        {
            scales[i] =
                km_factors(block, matrix->scales, row, at + 4 * i, 1) * km_level_unit(encoding);
            zeros[i] = km_factors(block, matrix->zeros, row, at + 4 * i, 0);
        }
        for (int r = 0; r < rows; r++) {
            km_load_levels(encoding, lines[r], at, levels);
            KM_UNROLL for (int i = 0; i < 4; i++)
                km_store_vector(packed + i / 2 * panel_floats + r * KM_PANEL + i % 2 * 4,
                                floats_of(encoding, levels[i], zeros[i], scales[i]));
        }
    }
}

/* Four of the block's columns from `at`, whose place in their panel is `packed`. */
KM_INLINE void expand_lines(km_encoding encoding, const km_level_block *block, int at,
                            float *packed)
{
    const km_compressed *matrix = block->matrix;
    km_line lines[4];
    KM_UNROLL for (int i = 0; i < 4; i++) lines[i] = km_line_at(
        encoding, matrix, block->row, block->column + (at + i < block->columns ? at + i : 0));
    for (int row = 0, rows = block->rows; row < rows; row += BAND) {
        km_floats scale =
            km_factors(block, matrix->scales, block->row + row, at, 1) * km_level_unit(encoding);
        km_floats zero = km_factors(block, matrix->zeros, block->row + row, at, 0), levels[4][4];
        KM_UNROLL for (int i = 0; i < 4; i++) km_load_levels(encoding, lines[i], row, levels[i]);
        KM_UNROLL for (int r = 0; r < BAND; r += 4)
        {
            km_floats square[4];
            KM_UNROLL for (int i = 0; i < 4; i++) square[i] = levels[i][r / 4];
            km_transpose_vectors(square);
            KM_UNROLL for (int i = 0; i < 4; i++) if (row + r + i < rows) km_store_vector(
                packed + (row + r + i) * KM_PANEL, floats_of(encoding, square[i], zero, scale));
        }
    }
}

KM_INLINE void expand_block(km_encoding encoding, const km_level_block *block, float *packed)
{
    if (encoding != KM_AS_INT4_APART && km_is_transposed(block->matrix)) {
        for (int at = 0; at < km_round_up(block->columns, KM_PANEL); at += 4)
            expand_lines(encoding, block, at,
                         packed + (size_t)at / KM_PANEL * KM_PANEL * block->rows + at % KM_PANEL);
        return;
    }
    for (int row = 0; row < block->rows; row += BAND)
        expand_band(encoding, block, block->row + row, km_min(block->rows - row, BAND),
                    packed + row * KM_PANEL);
}

#define EXPANDER(encoding)                                                                         \
    static void expand_##encoding(const km_level_block *block, float *packed)                      \
    {                                                                                              \
        expand_block(encoding, block, packed);                                                     \
    }
KM_EACH_ENCODING(EXPANDER)

void km_expand_block(const km_level_block *block, float *packed)
{
#define ROW(encoding) [encoding] = expand_##encoding,
    static void (*const EXPANDERS[])(const km_level_block *, float *) = {KM_EACH_ENCODING(ROW)};
    EXPANDERS[block->matrix->encoding](block, packed);
}

/* The numbers share the first of `scales`, unless each has its own. */
static void expand_span(km_encoding encoding, km_line line, int count, const float *scales,
                        bool has_own, float *out)
{
    for (int at = 0; at < count; at += KM_LEVELS_AT_ONCE) {
        km_floats levels[4];
        if (encoding == KM_AS_FLOAT16)
            km_load_levels(KM_AS_FLOAT16, line, at, levels);
        else if (encoding == KM_AS_BFLOAT16)
            km_load_levels(KM_AS_BFLOAT16, line, at, levels);
        else
            km_load_levels(KM_AS_INT8, line, at, levels);
        for (int i = at; i < count && i < at + KM_LEVELS_AT_ONCE; i += 4) {
            km_floats scale = has_own ? km_load_vector(scales + i) : km_load_splat(scales);
            km_store_some(out + i, levels[(i - at) / 4] * (scale * km_level_unit(encoding)),
                          count - i);
        }
    }
}

void km_expand_numbers(const km_weight *weight, int first, int count, float *out)
{
    const km_packing *packing = &weight->packing;
    bool has_own = packing->run == 1;
    int period = has_own ? packing->channels : packing->run;
    for (int at = first, span; at < first + count; at += span, out += span) {
        span = km_min(period - at % period, first + count - at);
        km_line line = {(const uint8_t *)weight->data + km_level_bytes(packing->encoding, at)};
        expand_span(packing->encoding, line, span,
                    packing->scales + at / packing->run % packing->channels, has_own, out);
    }
}

/*
 * A subnormal float16 is read as a subnormal float, which takes x86 a hundred times as long to
 * multiply. Times 2^10 there are none, and weights nearly always leave room for that.
 */
float km_settle_halves(km_encoding encoding, uint16_t *levels, int count)
{
    enum { SIGN = 0x8000, FRACTION_BITS = 10, RISE = 10 << FRACTION_BITS };
    int infinity = encoding == KM_AS_FLOAT16 ? 0x7c00 : 0x7f80, largest = 0;
    for (int i = 0; i < count; i++) {
        int magnitude = levels[i] & ~SIGN;
        if (magnitude > largest) largest = magnitude;
    }
    if (largest >= infinity) return 0;
    if (encoding != KM_AS_FLOAT16 || largest + RISE >= infinity) return 1;
    for (int i = 0; i < count; i++) {
        unsigned magnitude = levels[i] & ~SIGN;
        if (magnitude >> FRACTION_BITS) {
            levels[i] += RISE;
        } else if (magnitude) {
            int top = 31 - __builtin_clz(magnitude); /* which becomes the hidden bit */
            levels[i] = (uint16_t)((levels[i] & SIGN) + (top << FRACTION_BITS) +
                                   (magnitude << (FRACTION_BITS - top)));
        }
    }
    return 0x1p-10F;
}
