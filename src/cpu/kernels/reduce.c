#include "cpu/kernels/reduce.h"

#include "base/shape.h"
#include "cpu/kernels/math.h"
#include "cpu/kernels/totals.h"

/* Columns are added up as floats in blocks of this size, which stay in the cache. */
enum { BLOCK_ROWS = 64, BLOCK_COLUMNS = 256 };

static float neutral(km_reduction kind)
{
    static const float VALUES[] = {
        [KM_MAX] = -__builtin_inff(), [KM_MIN] = __builtin_inff(), [KM_PRODUCT] = 1};
    return VALUES[kind];
}

KM_INLINE km_floats combine(km_reduction kind, km_floats a, km_floats b)
{
    if (kind <= KM_MEAN) return a + b;
    if (kind == KM_MAX) return km_larger(a, b);
    return kind == KM_MIN ? km_smaller(a, b) : a * b;
}

__attribute__((noinline)) static km_floats combine_seldom(km_reduction kind, km_floats a,
                                                          km_floats b)
{
    return combine(kind, a, b);
}

/* The sum of x - shift, or of its square. */
__attribute__((noinline)) static double add_up(const float *in, int count, float shift,
                                               bool squares)
{
    km_doubles total = {0};
    for (; count > 0; count -= 8, in += 8) {
        km_floats low = km_load_vector(in), high;
        if (count >= 8) {
            high = km_load_vector(in + 4);
        } else {
            low = km_load_some(in, count, shift);
            high = km_load_some(count > 4 ? in + 4 : in, count - 4, shift);
        }
        low -= shift;
        high -= shift;
        total += KM_WIDENED(squares ? km_madd(low, low, high * high) : low + high);
    }
    return (total[0] + total[2]) + (total[1] + total[3]);
}

float km_squared_distance(const float *in, int count, float mean)
{
    return (float)add_up(in, count, mean, true);
}

float km_reduce_run(km_reduction kind, const float *in, int count)
{
    if (kind <= KM_MEAN)
        return (float)(add_up(in, count, 0, false) / (kind == KM_MEAN ? count : 1));
    km_floats total = km_splat(neutral(kind));
    for (int at = 0; at < count; at += 4)
        total = combine(kind, total, km_load_some(in + at, count - at, neutral(kind)));
    total = combine_seldom(kind, total, KM_SHUFFLE(total, total, 2, 3, 0, 1));
    return combine_seldom(kind, total, KM_SHUFFLE(total, total, 1, 0, 3, 2))[0];
}

void km_add_to_totals(km_doubles *totals, float *part, int count)
{
    for (int at = 0; at < count; at += 4, totals++) {
        *totals += KM_WIDENED(km_load_vector(part + at));
        km_store_vector(part + at, KM_NARROWED(*totals));
    }
}

/* A sum starts afresh, and any other kind goes on from `results`, which holds whole vectors. */
__attribute__((noinline)) static void reduce_block(km_reduction kind, const float *in,
                                                   size_t stride, int rows, int columns,
                                                   float *results)
{
    int c = 0;
    for (; kind <= KM_MEAN && c + 16 <= columns; c += 16) {
        km_floats sums[4] = {0};
        const float *from = in + c;
        for (int row = 0; row < rows; row++, from += stride)
            KM_UNROLL for (int v = 0; v < 4; v++) sums[v] += km_load_vector(from + 4 * v);
        KM_UNROLL for (int v = 0; v < 4; v++) km_store_vector(results + c + 4 * v, sums[v]);
    }
    for (; c < columns; c += 4) {
        km_floats part = kind <= KM_MEAN ? km_splat(0) : km_load_vector(results + c);
        for (int row = 0; row < rows; row++)
            part = combine(kind, part, km_load_vector(in + row * stride + c));
        km_store_vector(results + c, part);
    }
}

KM_COMPACT void km_reduce_columns(km_reduction kind, const float *in, size_t stride, int rows,
                                  int columns, float *out)
{
    for (int first = 0; first < columns; first += BLOCK_COLUMNS) {
        int count = km_min(columns - first, BLOCK_COLUMNS);
        float results[BLOCK_COLUMNS];
        km_doubles totals[BLOCK_COLUMNS / 4];
        for (int c = 0; c < count; c += 4) {
            km_store_vector(results + c, km_splat(neutral(kind)));
            totals[c / 4] = (km_doubles){0};
        }
        for (int row = 0; row < rows; row += BLOCK_ROWS) {
            reduce_block(kind, in + row * stride + first, stride, km_min(rows - row, BLOCK_ROWS),
                         count, results);
            if (kind <= KM_MEAN) km_add_to_totals(totals, results, count);
        }
        for (int c = 0; c < count; c++)
            out[first + c] = kind == KM_MEAN ? results[c] / (float)rows : results[c];
    }
}

static void scale_row(const float *in, float *out, int count, float shift, float factor)
{
    for (int at = 0; at < count; at += 4)
        km_store_some(out + at, (km_load_vector(in + at) - shift) * factor, count - at);
}

void km_softmax_row(const float *in, float *out, int count)
{
    /* The largest may pass over a NaN, which then reaches every result through the sum. */
    km_floats largest = km_splat(-__builtin_inff());
    int whole = count & ~3;
    for (int at = 0; at < whole; at += 4) largest = km_at_least(largest, km_load_vector(in + at));
    if (whole < count)
        largest = km_at_least(largest, km_load_some(in + whole, count - whole, -__builtin_inff()));
    largest = km_at_least(largest, KM_SHUFFLE(largest, largest, 2, 3, 0, 1));
    largest = km_at_least(largest, KM_SHUFFLE(largest, largest, 1, 0, 3, 2));

    km_exp_table k = km_load_exp_table();
    km_floats to_power = KM_PINNED(KM_LOG2_E);
    for (int at = 0; at < count; at += 4)
        km_store_some(out + at,
                      km_exp2_negative(&k, (km_load_vector(in + at) - largest) * to_power),
                      count - at);
    scale_row(out, out, count, 0, 1 / km_reduce_run(KM_SUM, out, count));
}

void km_standardize_row(const float *in, float *out, int count, float epsilon)
{
    float mean = km_reduce_run(KM_MEAN, in, count);
    float variance = km_squared_distance(in, count, mean) / (float)count;
    scale_row(in, out, count, mean, 1 / __builtin_sqrtf(variance + epsilon));
}
