#include "cpu/kernels/ranking.h"

#include "cpu/kernels/columns.h"
#include "cpu/kernels/math.h"

#include <float.h>

enum {
    MOST_INSERTED = 32,
    WIDE_DIGIT = 11,
    FEWEST_FOR_WIDE_DIGITS = 2048,
    MOST_PASSES = 4,
    MOST_PLACED = 16
};

void km_keys_of_floats(const float *values, int count, uint32_t flip, uint32_t *keys)
{
    km_ints sign = (km_ints)KM_PINNED(-0.0F);
    for (int at = 0; at < count; at += 4) {
        km_floats x = km_load_vector(values + at) + 0;
        km_ints key = ((km_ints)x ^ ((km_ints)x >> 31 | sign)) | km_is_nan(x);
        *(km_bits *)(keys + at) = (km_bits)key ^ flip;
    }
}

void km_keys_of_words(const uint32_t *values, int count, uint32_t flip, uint32_t *keys)
{
    for (int at = 0; at < count; at += 4)
        *(km_bits *)(keys + at) = *(const km_bits *)(values + at) ^ flip;
}

/* An entry is a key above its position, so entries compare as a stable sort needs. */
KM_INLINE uint64_t entry_of(const uint32_t *keys, int at) { return (uint64_t)keys[at] << 32 | at; }

static void insert(const uint32_t *keys, int length, int count, uint64_t *best)
{
    for (int at = 0; at < length; at++) {
        if (at >= count) {
            uint32_t worst = (uint32_t)(best[count - 1] >> 32);
            while (at + 4 < length && !km_any(*(const km_bits *)(keys + at) < worst)) at += 4;
            if (keys[at] >= worst) continue;
        }
        uint64_t entry = entry_of(keys, at);
        int place = km_min(at, count - 1);
        for (; place > 0 && best[place - 1] > entry; place--) best[place] = best[place - 1];
        best[place] = entry;
    }
}

/* Up to sixteen keys, with no branch to guess: each goes after as many as come before it. */
static void place_by_rank(const uint32_t *keys, int length, uint64_t *sorted)
{
    km_ints positions = {0, 1, 2, 3};
    for (int first = 0; first < length; first += 4, positions += 4) {
        km_bits own = *(const km_bits *)(keys + first);
        km_ints ranks = {0};
        for (int at = 0; at < length; at++)
            ranks -= (keys[at] < own) | ((keys[at] == own) & (at < positions));
        KM_UNROLL for (int i = 0; i < 4; i++) if (first + i < length) sorted[ranks[i]] = first + i;
    }
}

/* A digit at a time, from the lowest. Returns whichever half of `entries` holds the result. */
KM_INLINE const uint64_t *sort_by_digits(const uint32_t *keys, int length, uint64_t *entries,
                                         const int bits)
{
    const int passes = (31 + bits) / bits, digits = 1 << bits;
    uint64_t *from = entries, *to = entries + length;
    int *starts = (int *)(to + length);
    memset(starts, 0, sizeof(int) * passes * digits);
    for (int at = 0; at < length; at++) {
        uint32_t key = keys[at];
        from[at] = entry_of(keys, at);
        KM_UNROLL for (int pass = 0; pass < passes; pass++)
            starts[pass * digits + (key >> pass * bits & (digits - 1))]++;
    }
    for (int shift = 32; shift < 64; shift += bits, starts += digits) {
        if (starts[from[0] >> shift & (digits - 1)] == length) continue;
        for (int digit = 0, start = 0; digit < digits; digit++) {
            int count = starts[digit];
            starts[digit] = start;
            start += count;
        }
        for (int at = 0; at < length; at++)
            to[starts[from[at] >> shift & (digits - 1)]++] = from[at];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

uint64_t km_ordering_bytes(int length, int count)
{
    if (count <= MOST_INSERTED) return sizeof(uint64_t) * MOST_INSERTED;
    return 2ULL * sizeof(uint64_t) * length + (sizeof(int) * MOST_PASSES << WIDE_DIGIT);
}

void km_order_keys(const uint32_t *keys, int length, int count, void *scratch, int32_t *positions)
{
    const uint64_t *sorted = scratch;
    if (length <= MOST_PLACED)
        place_by_rank(keys, length, scratch);
    else if (count <= MOST_INSERTED)
        insert(keys, length, count, scratch);
    else if (length < FEWEST_FOR_WIDE_DIGITS)
        sorted = sort_by_digits(keys, length, scratch, 8);
    else
        sorted = sort_by_digits(keys, length, scratch, WIDE_DIGIT);
    for (int at = 0; at < count; at++) positions[at] = (int32_t)sorted[at];
}

#define EACH_OF_FOUR(i) KM_UNROLL for (int i = 0; i < 4; i++)

/* Four rows at a time, one in each lane. Keys are made signed, and padded with the largest. */
void km_order_short_rows(const uint32_t *keys, int rows, int length, int count, int32_t *positions)
{
    km_ints sign = (km_ints)KM_PINNED(-0.0F);
    for (; rows > 0; rows -= 4, keys += 4 * length) {
        km_floats columns[KM_LONGEST_SHORT_ROW + 4];
        for (int at = 0; at < length; at += 4) {
            km_floats four[4];
            km_load_columns((const float *)keys + at, length, four);
            KM_UNROLL for (int i = 0; i < 4; i++) columns[at + i] =
                (km_floats)((km_ints)four[i] ^ sign);
        }
        for (int at = length; at < length + 3; at++) columns[at] = (km_floats)~sign;
        int32_t sorted[4][KM_LONGEST_SHORT_ROW + 4];
        for (int at = 0; at < length; at += 4) {
            km_ints own[4], ranks[4];
            EACH_OF_FOUR (i) {
                own[i] = (km_ints)columns[at + i];
                ranks[i] = (km_ints){0} + (at + i);
            }
            /* Each starts at its position, and moves for every key that is on the wrong side. */
            for (int other = 0; other < at; other++)
                EACH_OF_FOUR (i) ranks[i] += (km_ints)columns[other] > own[i];
            EACH_OF_FOUR (i) {
                KM_UNROLL for (int j = 0; j < i; j++)
                {
                    ranks[i] += own[j] > own[i];
                    ranks[j] -= own[j] > own[i];
                }
            }
            for (int other = at + 4; other < length; other++)
                EACH_OF_FOUR (i) ranks[i] -= (km_ints)columns[other] < own[i];
            EACH_OF_FOUR (i)
                EACH_OF_FOUR (row) sorted[row][ranks[i][row]] = at + i;
        }
        for (int row = 0; row < km_min(rows, 4); row++, positions += count)
            for (int at = 0; at < count; at += 4)
                km_store_some((float *)positions + at, km_load_vector((float *)sorted[row] + at),
                              count - at);
    }
}

/* Each lane seeks on its own. Scores rise toward the best. */
typedef struct {
    km_floats sign, best;
    km_ints negative_zero, nudge; /* the bits of -0, and those that it gains to fall below 0 */
    km_ints positions;
} seeker;

KM_INLINE seeker start_seeking(const km_seeking *how)
{
    return (seeker){
        .sign = km_splat(how->is_largest ? 1 : -1),
        .best = km_splat(-__builtin_inff()),
        .negative_zero = (km_ints)KM_PINNED(-0.0F),
        .nudge = (km_ints)km_splat(how->tells_zeros_apart ? FLT_MIN : 0),
    };
}

KM_INLINE void consider(seeker *s, km_floats x, km_ints positions)
{
    km_floats score =
        (km_floats)((km_ints)x | (((km_ints)x == s->negative_zero) & s->nudge)) * s->sign;
    s->positions =
        (km_ints)km_blend(score > s->best, (km_floats)positions, (km_floats)s->positions);
    s->best = km_at_least(s->best, score);
}

static int best_of_row(seeker s, const float *row, int length)
{
    km_ints positions = {0, 1, 2, 3};
    int at = 0, lane = 0;
    for (; at + 4 <= length; at += 4, positions += 4)
        consider(&s, km_load_vector(row + at), positions);
    if (at < length)
        consider(&s, km_load_some(row + at, length - at, __builtin_nanf("")), positions);
    for (int i = 1; i < 4; i++)
        if (s.best[i] > s.best[lane] ||
            (s.best[i] == s.best[lane] && s.positions[i] < s.positions[lane]))
            lane = i;
    return s.positions[lane];
}

void km_find_best(const km_seeking *how, const float *in, int rows, int length, int32_t *out)
{
    const seeker start = start_seeking(how);
    /* Short rows go four at a time, one in each lane. */
    for (; length < 48 && rows >= 4; rows -= 4, in += 4 * length, out += 4) {
        seeker s = start;
        for (int at = 0; at < length; at += 4) {
            km_floats x[4];
            km_load_columns(in + at, length, x);
            KM_UNROLL for (int i = 0; i < 4; i++) if (at + i < length)
                consider(&s, x[i], (km_ints){0} + (at + i));
        }
        *(km_ints *)out = s.positions;
    }
    for (; rows > 0; rows--, in += length) *out++ = best_of_row(start, in, length);
}

void km_find_best_in_columns(const km_seeking *how, const float *in, size_t stride, int rows,
                             int columns, float *scratch, int32_t *out)
{
    enum { BLOCK_ROWS = 4 };
    const seeker start = start_seeking(how);
    int32_t *positions = (int32_t *)scratch + km_round_up(columns, 4);
    for (int first = 0; first < rows; first += BLOCK_ROWS) {
        for (int c = 0; c < columns; c += 4) {
            seeker s = start;
            if (first) {
                s.best = km_load_vector(scratch + c);
                s.positions = *(km_ints *)(positions + c);
            }
            KM_UNROLL for (int i = 0; i < BLOCK_ROWS; i++)
            {
                int row = km_min(first + i, rows - 1);
                consider(&s, km_load_vector(in + row * stride + c), (km_ints){0} + row);
            }
            km_store_vector(scratch + c, s.best);
            *(km_ints *)(positions + c) = s.positions;
        }
    }
    memcpy(out, positions, columns * sizeof *out);
}
