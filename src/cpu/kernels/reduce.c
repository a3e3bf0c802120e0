#include "cpu/kernels/reduce.h"

#include "cpu/kernels/math.h"

/* Long sums are added up in parts, which keeps their rounding error small. */
enum { RUN_PART = 1024, COLUMN_PART = 32 };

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

float km_reduce_run(km_reduction kind, const float *in, int count)
{
    km_floats total = km_splat(neutral(kind));
    int at = 0;
    while (kind <= KM_MEAN && count - at >= 8) {
        km_floats parts[2] = {0};
        for (int turn = 0; turn < RUN_PART && count - at >= 8; turn += 8, at += 8) {
            parts[0] += km_load_vector(in + at);
            parts[1] += km_load_vector(in + at + 4);
        }
        total += parts[0] + parts[1];
    }
    for (; at < count; at += 4)
        total = combine(kind, total, km_load_some(in + at, count - at, neutral(kind)));
    total = combine_seldom(kind, total, KM_SHUFFLE(total, total, 2, 3, 0, 1));
    total = combine_seldom(kind, total, KM_SHUFFLE(total, total, 1, 0, 3, 2));
    return kind == KM_MEAN ? total[0] / (float)count : total[0];
}

__attribute__((noinline)) static void reduce_part(km_reduction kind, const float *in, size_t stride,
                                                  int rows, int columns, float *out)
{
    int c = 0;
    for (; kind <= KM_MEAN && c + 16 <= columns; c += 16) {
        km_floats sums[4] = {0};
        const float *from = in + c;
        for (int row = 0; row < rows; row++, from += stride)
            KM_UNROLL for (int v = 0; v < 4; v++) sums[v] += km_load_vector(from + 4 * v);
        KM_UNROLL for (int v = 0; v < 4; v++)
            km_store_vector(out + c + 4 * v, km_load_vector(out + c + 4 * v) + sums[v]);
    }
    for (; c < columns; c += 4) {
        km_floats part = km_splat(neutral(kind));
        for (int row = 0; row < rows; row++)
            part = combine(kind, part, km_load_vector(in + row * stride + c));
        km_store_some(out + c, combine_seldom(kind, km_load_vector(out + c), part), columns - c);
    }
}

void km_reduce_columns(km_reduction kind, const float *in, size_t stride, int rows, int columns,
                       float *out)
{
    for (int c = 0; c < columns; c++) out[c] = neutral(kind);
    for (int row = 0; row < rows; row += COLUMN_PART)
        reduce_part(kind, in + row * stride, stride,
                    rows - row < COLUMN_PART ? rows - row : COLUMN_PART, columns, out);
    for (int c = 0; kind == KM_MEAN && c < columns; c++) out[c] /= (float)rows;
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

float km_squared_distance(const float *in, int count, float mean)
{
    km_floats squares[2] = {0};
    int at = 0;
    for (; count - at >= 8; at += 8) {
        KM_UNROLL for (int v = 0; v < 2; v++)
        {
            km_floats deviation = km_load_vector(in + at + 4 * v) - mean;
            squares[v] = km_madd(deviation, deviation, squares[v]);
        }
    }
    for (; at < count; at += 4) {
        km_floats deviation = km_load_some(in + at, count - at, mean) - mean;
        squares[0] += deviation * deviation;
    }
    return km_lane_sum(squares[0] + squares[1]);
}

void km_standardize_row(const float *in, float *out, int count, float epsilon)
{
    float mean = km_reduce_run(KM_MEAN, in, count);
    float variance = km_squared_distance(in, count, mean) / (float)count;
    scale_row(in, out, count, mean, 1 / __builtin_sqrtf(variance + epsilon));
}
