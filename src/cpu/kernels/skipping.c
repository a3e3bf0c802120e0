#include "cpu/kernels/skipping.h"

#include "base/shape.h"
#include "cpu/kernels/math.h"
#include "cpu/kernels/totals.h"
#include "cpu/kernels/widening.h"

enum { COLUMNS = KM_PATCH_COLUMNS, PATCH_FLOATS = KM_PATCH_DEPTH * COLUMNS };

/*
 * The left side's values that are not zero, by patch and then by row. Each has the offset in bytes
 * of its row in the patch. The entries of the nth row to be listed end at `ends[n]`.
 */
typedef struct {
    float *values;
    int *offsets, *ends;
} entries;

/* For each set of four lanes, the bytes that move them to the front. */
enum { A = 0x03020100, B = 0x07060504, C = 0x0b0a0908, D = 0x0f0e0d0c };
static const km_ints TO_FRONT[] = {
    {0}, {A},    {B},    {A, B},    {C},    {A, C},    {B, C},    {A, B, C},
    {D}, {A, D}, {B, D}, {A, B, D}, {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D},
};

int km_patch_depth(int depth)
{
    return km_round_up(km_divide_up(depth, km_divide_up(depth, KM_PATCH_DEPTH)), 4);
}

KM_COMPACT uint64_t km_skipping_scratch_floats(const km_product *product, int rows)
{
    uint64_t for_tap = 2 * product->depth + km_divide_up(product->depth, KM_PATCH_DEPTH);
    return PATCH_FLOATS + (3 * COLUMNS + product->taps * for_tap) * rows + 16;
}

/* Appends the entries among `depth` values of each row, from `first`. */
__attribute__((noinline)) static void list_rows(const float *const *left, int rows, int first,
                                                int depth, const entries *list)
{
    enum { ROW_BYTES = COLUMNS * sizeof(float) };
    static const volatile int FOUR_ROWS = 4 * ROW_BYTES; /* pinned */
    float *values = list->values;
    int *offsets = list->offsets, count = list->ends[-1];
    km_floats zero = KM_PINNED(0.0F);
    km_ints step = (km_ints){0} + FOUR_ROWS;
    for (int r = 0; r < rows; r++) {
        const float *from = left[r] + first;
        km_ints places = (km_ints){0, 1, 2, 3} * ROW_BYTES;
        for (int k = 0; k < depth; k += 4, places += step) {
            km_floats four = km_load_vector(from + k);
            int kept = km_lane_bits(four != zero);
            km_ints order = TO_FRONT[kept];
            km_store_vector(values + count, km_pick_lanes(four, order));
            km_store_vector((float *)offsets + count, km_pick_lanes((km_floats)places, order));
            count += __builtin_popcount(kept);
        }
        list->ends[r] = count;
    }
}

__attribute__((noinline)) static void copy_patch(const float *packed, size_t panel_floats,
                                                 int depth, int columns, float *patch)
{
    for (int k = 0; k < depth; k += 4, packed += 4 * KM_PANEL, patch += 4 * COLUMNS) {
        const float *from = packed;
        for (int c = 0; c < columns; c += KM_PANEL, from += panel_floats) {
            KM_UNROLL for (int i = 0; i < 4; i++) km_store_pair(
                patch + i * COLUMNS + c, (km_floats[]){km_load_vector(from + i * KM_PANEL),
                                                       km_load_vector(from + i * KM_PANEL + 4)});
        }
    }
}

/* The rows' way through one patch. Their sums start from zero if it is the first. */
typedef struct {
    entries list;
    int rows;
    bool is_first;
} pass;

#define EACH_VECTOR KM_UNROLL for (int v = 0; v < vectors; v++)

KM_INLINE void accumulate(const pass *p, const float *patch, float *kept, const int vectors)
{
    static const float ZEROS[COLUMNS];
    const float *values = p->list.values;
    const int *offsets = p->list.offsets;
    for (int r = 0; r < p->rows; r++, kept += COLUMNS) {
        km_floats sums[COLUMNS / 4];
        const float *before = p->is_first ? ZEROS : kept;
        EACH_VECTOR
            sums[v] = km_load_vector(before + 4 * v);
        const int *offset = offsets + p->list.ends[r - 1];
        const float *value = values + p->list.ends[r - 1];
        for (const int *end = offsets + p->list.ends[r]; offset < end; offset++, value++) {
            const float *right = (const float *)((const char *)patch + *offset);
            km_floats left = km_load_splat(value);
            EACH_VECTOR
                sums[v] = km_madd(left, km_load_vector(right + 4 * v), sums[v]);
        }
        EACH_VECTOR
            km_store_vector(kept + 4 * v, sums[v]);
    }
}

__attribute__((noinline)) static void accumulate_half(const pass *p, const float *patch,
                                                      float *kept)
{
    accumulate(p, patch, kept, COLUMNS / 8);
}

__attribute__((noinline)) static void accumulate_whole(const pass *p, const float *patch,
                                                       float *kept)
{
    accumulate(p, patch, kept, COLUMNS / 4);
}

__attribute__((noinline)) static void finish(const km_product *product, const float *sums, int rows,
                                             int column, int columns)
{
    const km_epilogue epilogue = km_epilogue_at(&product->epilogue, column, column);
    size_t stride = product->out_stride;
    float *out = product->out + column;
    km_floats low = km_splat(epilogue.low), high = km_splat(epilogue.high);
    const int vectors = COLUMNS / 8;
    for (int r = 0; r < rows; r++) {
        for (int c = 0; c < columns; c += COLUMNS / 2) {
            km_floats y[COLUMNS / 8];
            const float *from = sums + r * COLUMNS + c;
            EACH_VECTOR
                y[v] = km_load_vector(from + 4 * v);
            if (epilogue.scale) {
                const float *scale = epilogue.scale + c, *bias = epilogue.bias + c;
                EACH_VECTOR
                    y[v] =
                        km_madd(y[v], km_load_vector(scale + 4 * v), km_load_vector(bias + 4 * v));
            }
            if (epilogue.residual) {
                const float *residual = epilogue.residual + r * stride + c;
                EACH_VECTOR
                    y[v] += km_load_vector(residual + 4 * v);
            }
            float *to = out + r * stride + c;
            EACH_VECTOR
                km_store_vector(to + 4 * v, km_at_most(km_at_least(y[v], low), high));
        }
    }
}

KM_COMPACT void km_multiply_skipping(const km_product *product, const float *const *pieces,
                                     int rows, float *scratch)
{
    int depth = product->depth, all = product->taps * depth, step = km_patch_depth(depth);
    /* Each list may be written a vector past its end. */
    float *patch = scratch, *sums = patch + PATCH_FLOATS, *totals = sums + rows * COLUMNS;
    pass p = {.rows = rows, .list.values = totals + 2 * rows * COLUMNS};
    p.list.offsets = (int *)p.list.values + all * rows + 4;
    int *ends = p.list.offsets + all * rows + 4;
    *ends++ = 0;
    p.list.ends = ends;
    for (int k = 0, count; k < all; k += count, p.list.ends += rows) {
        count = km_min(step, depth - k % depth);
        list_rows(pieces + k / depth * rows, rows, k % depth, count, &p.list);
    }

    bool is_long = all > KM_LONGEST_FLOAT_SUM;
    for (int column = 0; column < product->columns; column += COLUMNS) {
        int columns = km_min(COLUMNS, product->columns - column), terms = 0;
        if (is_long) memset(totals, 0, sizeof(double) * rows * COLUMNS);
        p.list.ends = ends;
        for (int k = 0, count; k < all; k += count, p.list.ends += rows) {
            count = km_min(step, depth - k % depth);
            copy_patch(product->packed + (size_t)column * all + k * KM_PANEL, all * KM_PANEL, count,
                       columns, patch);
            p.is_first = !terms;
            terms += count;
            if (km_is_widened() && columns == COLUMNS)
                accumulate_whole(&p, patch, sums);
            else
                for (int c = 0; c < columns; c += COLUMNS / 2)
                    accumulate_half(&p, patch + c, sums + c);
            if (is_long && (terms >= KM_LONGEST_FLOAT_SUM / 2 || k + count == all)) {
                km_add_to_totals((km_doubles *)totals, sums, rows * COLUMNS);
                terms = 0;
            }
        }
        finish(product, sums, rows, column, columns);
    }
    km_finish_later(&product->epilogue, product->out, rows, product->columns, product->out_stride);
}

KM_COMPACT float km_density(const float *values, int count)
{
    enum { SAMPLES = 256 };
    int found = 0;
    /* Steps of the golden ratio fall into no pattern with the rows. */
    for (uint32_t i = 0; i < SAMPLES; i++)
        found += values[(uint64_t)(i * 0x9e3779b9U) * (uint32_t)count >> 32] != 0;
    return (float)found / SAMPLES;
}

bool km_are_finite(const float *packed, size_t count)
{
    km_ints found = {0};
    for (size_t at = 0; at < count; at += 4) found |= km_is_nan(km_load_vector(packed + at) * 0);
    return !km_any(found);
}
