/*
 * One row times compressed weights, which are read once and in order. Integer levels are multiplied
 * as integers, several times as fast as they could be made floats. For that the row becomes
 * fixed-point numbers of two 16-bit digits, or of one if that says it all, as after Keras's
 * rounding.
 */
#include "cpu/kernels/levels.h"

#include <math.h>

/* The largest input becomes this, so that each of Keras's 127 steps is a whole number. */
enum { LARGEST_HIGH = 127 * 256 };
_Static_assert(KM_MOST_BLOCK_ROWS * 128 <= INT32_MAX / LARGEST_HIGH, "no sum overflows");
#define LOW_UNIT 0x1p-15F

/* With float16's levels as small as they are read, no product that matters is subnormal. */
#define LARGEST_FOR_FLOAT16 0x1p80F

enum { LINES = 6 }; /* at once: with more, x86 runs out of registers */

static bool make_digits(km_scaled_row *row, int count)
{
    km_ints inexact = {0}, present = {0}, large = {0};
    for (int k = 0; k < count; k += 8) {
        km_shorts high[2], low[2];
        KM_UNROLL for (int i = 0; i < 2; i++)
        {
            km_floats value = km_load_vector(row->values + k + 4 * i), whole = km_nearest(value);
            km_floats size = km_magnitude(value), rest = value - whole;
            inexact |= km_magnitude(rest) > size * 0x1p-21F;
            present -= size > 0;
            large -= size > 2;
            high[i] = (km_shorts) __builtin_convertvector(whole, km_ints);
            low[i] = (km_shorts) __builtin_convertvector(km_nearest(rest / LOW_UNIT), km_ints);
        }
        *(km_shorts *)(row->high + k) = KM_SHUFFLE(high[0], high[1], 0, 2, 4, 6, 8, 10, 12, 14);
        *(km_shorts *)(row->low + k) = KM_SHUFFLE(low[0], low[1], 0, 2, 4, 6, 8, 10, 12, 14);
    }
    row->has_low = inexact[0] | inexact[1] | inexact[2] | inexact[3];
    /* A few huge inputs would leave the rest too few bits, and their own weights may be zero. */
    return 2 * km_lane_sum(KM_AS_FLOATS(large)) >= km_lane_sum(KM_AS_FLOATS(present));
}

bool km_scale_row(km_encoding encoding, const float *left, int depth, km_scaled_row *row)
{
    km_floats sizes = {0};
    for (int k = 0; k < depth; k += 4)
        sizes = km_larger(sizes, km_magnitude(km_load_some(left + k, depth - k, 0)));
    if (!isfinite(km_lane_sum(sizes))) return false;
    float largest = fmaxf(fmaxf(sizes[0], sizes[1]), fmaxf(sizes[2], sizes[3]));
    float range = km_has_integer_levels(encoding) ? LARGEST_HIGH : LARGEST_FOR_FLOAT16;
    float factor = largest > 0 && encoding != KM_AS_BFLOAT16 ? range / largest : 1;
    row->unit = km_level_unit(encoding) / factor;
    if (!isnormal(row->unit)) return false;

    int count = km_round_up(depth, KM_LEVELS_AT_ONCE);
    for (int k = 0; k < count; k += 4)
        km_store_vector(row->values + k,
                        km_load_some(left + (k < depth ? k : 0), depth - k, 0) * factor);
    row->has_low = false;
    return !km_has_integer_levels(encoding) || make_digits(row, count);
}

/* Some lines that run along the columns, and the inputs that multiply them. */
typedef struct {
    km_line lines[LINES];
    float values[LINES];
    int16_t digits[2][LINES];
} line_set;

KM_INLINE void add_float_lines(km_encoding encoding, const line_set *given, int columns,
                               float *sums)
{
    const line_set set = *given;
    for (int at = 0; at < columns; at += KM_LEVELS_AT_ONCE, sums += KM_LEVELS_AT_ONCE) {
        km_floats own[4], levels[4];
        KM_UNROLL for (int i = 0; i < 4; i++) own[i] = km_load_vector(sums + 4 * i);
        KM_UNROLL for (int l = 0; l < LINES; l++)
        {
            km_load_levels(encoding, set.lines[l], at, levels);
            KM_UNROLL for (int i = 0; i < 4; i++) own[i] =
                km_madd(levels[i], km_splat(set.values[l]), own[i]);
        }
        KM_UNROLL for (int i = 0; i < 4; i++) km_store_vector(sums + 4 * i, own[i]);
    }
}

KM_INLINE km_floats joined(km_ints high, km_ints low, const int digits)
{
    if (digits == 1) return KM_AS_FLOATS(high);
    return km_madd(KM_AS_FLOATS(low), km_splat(LOW_UNIT), KM_AS_FLOATS(high));
}

/*
 * Taking each level out of its bytes would cost as much as multiplying it. So a 16-bit word of them
 * is only shifted: that leaves one level at the bottom, below the word's later ones, whose share
 * join_sums() takes out again. All but the last are made unsigned for this, by a bias.
 */
KM_INLINE int level_bits(km_encoding encoding) { return encoding == KM_AS_INT8 ? 8 : 4; }

/* Four vectors of pairs, each of one column of two lines. */
KM_INLINE void load_pairs(km_encoding encoding, const km_line lines[2], int at, km_shorts pairs[4])
{
    km_shorts words[2][2];
    KM_UNROLL for (int l = 0; l < 2; l++)
    {
        if (encoding == KM_AS_INT4_APART)
            km_load_integer_levels(encoding, lines[l], at, words[l]);
        else
            words[l][0] = words[l][1] =
                *(const km_shorts *)(lines[l].bytes + (encoding == KM_AS_INT4 ? at >> 1 : at));
    }
    KM_UNROLL for (int i = 0; i < 4; i++)
    {
        km_shorts a = words[0][i / 2], b = words[1][i / 2];
        km_shorts both =
            i % 2 && encoding != KM_AS_INT4 ? KM_LAST_PAIRS(a, b) : KM_FIRST_PAIRS(a, b);
        if (encoding == KM_AS_INT8) both = i < 2 ? both ^ 0x80 : both >> 8;
        if (encoding == KM_AS_INT4) both = (both ^ 0x888) >> (int16_t)(4 * i);
        pairs[i] = both;
    }
}

/* For each KM_LEVELS_AT_ONCE columns, `sums` has four vectors for each digit. They may wrap. */
KM_INLINE void add_integer_lines(km_encoding encoding, const line_set *given, int columns,
                                 km_bits *sums, const int digits)
{
    const line_set set = *given;
    km_shorts inputs[2][LINES / 2];
    KM_UNROLL for (int d = 0; d < digits; d++) KM_UNROLL for (int l = 0; l < LINES; l += 2)
        inputs[d][l / 2] = (km_shorts)((km_ints){0} + *(const int32_t *)&given->digits[d][l]);
    for (int at = 0; at < columns; at += KM_LEVELS_AT_ONCE, sums += 4 * digits) {
        km_shorts pairs[LINES / 2][4];
        KM_UNROLL for (int l = 0; l < LINES; l += 2)
            load_pairs(encoding, set.lines + l, at, pairs[l / 2]);
        KM_UNROLL for (int i = 0; i < 4; i++) KM_UNROLL for (int d = 0; d < digits; d++)
        {
            km_bits own = {0};
            KM_UNROLL for (int l = 0; l < LINES / 2; l++) own +=
                (km_bits)km_dot(pairs[l][i], inputs[d][l]);
            sums[4 * d + i] += own;
        }
    }
}

/* Turns the sums of add_integer_lines() into floats in the columns' order, in place. */
KM_INLINE void join_sums(km_encoding encoding, const km_level_block *block,
                         const km_scaled_row *row, float *sums, const int digits)
{
    const int bits = level_bits(encoding), next = bits / 4; /* the vector of a word's next level */
    uint32_t biases[2] = {0};
    for (int k = block->row; k < block->row + block->rows; k++) {
        biases[0] += (uint32_t)row->high[k] << (bits - 1);
        biases[1] += (uint32_t)row->low[k] << (bits - 1);
    }
    const km_bits *from = (const km_bits *)sums;
    for (int at = 0; at < block->columns; at += KM_LEVELS_AT_ONCE, from += 4 * digits) {
        km_floats own[4];
        KM_UNROLL for (int i = 0; i < 4; i++)
        {
            km_bits exact[2] = {0};
            KM_UNROLL for (int d = 0; d < digits; d++)
            {
                exact[d] = from[4 * d + i];
                if (encoding != KM_AS_INT4_APART && i + next < 4)
                    exact[d] -= (from[4 * d + i + next] << bits) + biases[d];
            }
            own[i] = joined((km_ints)exact[0], (km_ints)exact[1], digits);
        }
        if (encoding == KM_AS_INT4) km_transpose_vectors(own);
        KM_UNROLL for (int i = 0; i < 4; i++)
        {
            km_floats even = own[i / 2], odd = own[2 + i / 2];
            km_floats both =
                i % 2 ? KM_SHUFFLE(even, odd, 2, 6, 3, 7) : KM_SHUFFLE(even, odd, 0, 4, 1, 5);
            km_store_vector(sums + at + 4 * i, encoding == KM_AS_INT8 ? both : own[i]);
        }
    }
}

/* A line whose input is zero is never read. That is exact, since levels are finite. */
KM_INLINE void sum_along_columns(km_encoding encoding, const km_level_block *block,
                                 const km_scaled_row *row, float *sums, const int digits)
{
    memset(sums, 0,
           km_round_up(block->columns, KM_LEVELS_AT_ONCE) * km_max(digits, 1) * sizeof(float));
    int present[KM_MOST_BLOCK_ROWS], count = 0;
    for (int k = block->row; k < block->row + block->rows; k++) {
        present[count] = k;
        count += row->values[k] != 0;
    }
    /* A set's lines are far apart, so that the prefetcher sees LINES unbroken streams. */
    for (int first = 0, sets = (count + LINES - 1) / LINES; first < sets; first++) {
        line_set set = {0};
        KM_UNROLL for (int l = 0; l < LINES; l++)
        {
            int at = first + l * sets, k = present[at < count ? at : first];
            set.lines[l] = km_line_at(encoding, block->matrix, k, block->column);
            if (at >= count) continue;
            set.values[l] = row->values[k];
            if (digits > 0) set.digits[0][l] = row->high[k];
            if (digits > 1) set.digits[1][l] = row->low[k];
        }
        if (digits)
            add_integer_lines(encoding, &set, block->columns, (km_bits *)sums, digits);
        else
            add_float_lines(encoding, &set, block->columns, sums);
    }
    if (digits) join_sums(encoding, block, row, sums, digits);
}

/* Each of four lines of a transposed matrix gives one column. */
KM_INLINE km_floats sum_lines(km_encoding encoding, const km_level_block *block,
                              const km_line *lines, const km_scaled_row *row, const int digits)
{
    km_floats sums[4] = {0};
    km_ints own[4][2] = {0};
    const float *values = row->values + block->row;
    const int16_t *high = row->high + block->row, *low = row->low + block->row;
    for (int k = 0, rows = block->rows; k < rows; k += KM_LEVELS_AT_ONCE) {
        KM_UNROLL for (int l = 0; l < 4; l++)
        {
            if (digits) {
                km_shorts levels[2];
                km_load_integer_levels(encoding, lines[l], k, levels);
                KM_UNROLL for (int d = 0; d < digits; d++)
                {
                    const km_shorts *input = (const km_shorts *)((d ? low : high) + k);
                    own[l][d] += km_dot(levels[0], input[0]) + km_dot(levels[1], input[1]);
                }
            } else {
                km_floats levels[4];
                km_load_levels(encoding, lines[l], k, levels);
                KM_UNROLL for (int i = 0; i < 4; i++) sums[l] =
                    km_madd(levels[i], km_load_vector(values + k + 4 * i), sums[l]);
            }
        }
    }
    KM_UNROLL for (int l = 0; l < 4 && digits; l++) sums[l] = joined(own[l][0], own[l][1], digits);
    km_transpose_vectors(sums);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

KM_INLINE void sum_block(km_encoding encoding, const km_level_block *block,
                         const km_scaled_row *row, float *sums, const int digits)
{
    if (encoding == KM_AS_INT4_APART || !km_is_transposed(block->matrix)) {
        sum_along_columns(encoding, block, row, sums, digits);
        return;
    }
    for (int at = 0; at < block->columns; at += 4) {
        km_line lines[4];
        KM_UNROLL for (int l = 0; l < 4; l++) lines[l] =
            km_line_at(encoding, block->matrix, block->row,
                       block->column + (at + l < block->columns ? at + l : 0));
        km_store_vector(sums + at, sum_lines(encoding, block, lines, row, digits));
    }
}

#define SUMMER(encoding)                                                                           \
    static void sum_##encoding(const km_level_block *block, const km_scaled_row *row, float *sums) \
    {                                                                                              \
        if (km_has_integer_levels(encoding) && row->has_low)                                       \
            sum_block(encoding, block, row, sums, 2);                                              \
        else                                                                                       \
            sum_block(encoding, block, row, sums, km_has_integer_levels(encoding));                \
    }
KM_EACH_ENCODING(SUMMER)

void km_add_block_product(const km_level_block *block, const km_scaled_row *row, float *sums,
                          float *totals)
{
#define ROW(encoding) [encoding] = sum_##encoding,
    static void (*const SUMMERS[])(const km_level_block *, const km_scaled_row *,
                                   float *) = {KM_EACH_ENCODING(ROW)};
    const km_compressed matrix = *block->matrix;
    SUMMERS[matrix.encoding](block, row, sums);

    /* Copies, which no store can change, so that the loop need not read them again. */
    km_level_block own = *block;
    own.matrix = &matrix;
    km_floats inputs = {0};
    for (int k = 0; matrix.zeros && k < own.rows; k += 4)
        inputs += km_load_vector(row->values + own.row + k);
    float input_sum = km_lane_sum(inputs), unit = row->unit;
    for (int at = 0; at < own.columns; at += 4) {
        km_floats zero = km_factors(&own, matrix.zeros, own.row, at, 0);
        km_floats scale = km_factors(&own, matrix.scales, own.row, at, 1);
        km_floats sum = (km_load_vector(sums + at) - zero * input_sum) * unit;
        km_store_vector(totals + at, km_madd(sum, scale, km_load_vector(totals + at)));
    }
}
