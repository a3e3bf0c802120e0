#include "kernels/winograd.h"

#include "kernels/gemm.h"
#include "kernels/math.h"

/* The interpolation points are 0, 1, -1 and infinity, and for n = 4 also 2 and -2. */

KM_INLINE void spread_weights(int n, const km_floats *g, int in_step, km_floats *u, int out_step)
{
    km_floats first = g[0];
    km_floats middle = g[in_step];
    km_floats last = g[2 * in_step];
    km_floats near = km_splat(n == 2 ? 0.5F : -1.0F / 6);
    u[0] = n == 2 ? first : first * 0.25F;
    u[out_step] = (first + last + middle) * near;
    u[2 * out_step] = (first + last - middle) * near;
    u[3 * out_step] = (first + last * 4 + middle * 2) * (1.0F / 24);
    u[4 * out_step] = (first + last * 4 - middle * 2) * (1.0F / 24);
    u[(n + 1) * out_step] = last;
}

/* One panel of filters for `count` channels, so that each position gets whole cache lines. */
__attribute__((noinline)) static void transform_weights(int n, const float *kernel, size_t tap_stride,
                                                        int count, int filters, int left,
                                                        float *out, size_t position_stride)
{
    for (int at = 0; at < 2 * count; at++) {
        int column = at % 2 * 4;
        km_floats taps[9] = {0};
        km_floats half[6 * 3];
        km_floats row[6];
        for (int tap = 0; tap < 9 && column < left; tap++)
            taps[tap] = km_load_some(kernel + tap * tap_stride + (size_t)(at / 2) * filters + column,
                                     left - column, 0);
        for (int x = 0; x < 3; x++) spread_weights(n, taps + x, 3, half + x, 3);
        float *to = out + 4 * at;
        for (int y = 0; y < n + 2; y++) {
            spread_weights(n, half + 3 * y, 1, row, 1);
            for (int x = 0; x < n + 2; x++, to += position_stride) km_store(to, row[x]);
        }
    }
}

void km_winograd_weights(int n, const float *kernel, int channels, int filters, float *out)
{
    enum { BAND = 16 };
    for (int c = 0; c < channels; c += BAND)
        for (int f = 0; f < filters; f += KM_PANEL)
            transform_weights(n, kernel + (size_t)c * filters + f, (size_t)channels * filters,
                              channels - c < BAND ? channels - c : BAND, filters, filters - f,
                              out + (size_t)f * channels + (size_t)c * KM_PANEL,
                              (size_t)km_packed_floats(channels, filters));
}

typedef struct {
    km_floats two, minus_two, four, minus_four, eight;
} factors;

KM_INLINE factors load_factors(void)
{
    return (factors){KM_PINNED(2.0F), KM_PINNED(-2.0F), KM_PINNED(4.0F), KM_PINNED(-4.0F),
                     KM_PINNED(8.0F)};
}

KM_INLINE void spread_inputs(const int n, const factors *k, const km_floats *d, km_floats *v)
{
    if (n == 2) {
        v[0] = d[0] - d[2];
        v[1] = d[1] + d[2];
        v[2] = d[2] - d[1];
        v[3] = d[3] - d[1];
        return;
    }
    km_floats even = km_madd(d[2], k->minus_four, d[4]);
    km_floats odd = km_madd(d[1], k->minus_four, d[3]);
    km_floats even_step = d[4] - d[2];
    km_floats odd_step = d[3] - d[1];
    v[0] = km_madd(d[2] - d[0], k->minus_four, even_step);
    v[1] = even + odd;
    v[2] = even - odd;
    v[3] = km_madd(odd_step, k->two, even_step);
    v[4] = km_madd(odd_step, k->minus_two, even_step);
    v[5] = km_madd(odd_step, k->minus_four, d[5] - d[3]);
}

KM_INLINE void transform_input(const int n, const float *const *pixels, int channels, float *out,
                               size_t position_stride)
{
    factors k = load_factors();
    const int size = n + 2;
    for (int c = 0; c < channels; c += 4) {
        km_floats half[6][6];
        km_floats d[6];
        km_floats v[6];
        for (int x = 0; x < size; x++) {
            KM_UNROLL for (int y = 0; y < size; y++) d[y] = km_load(pixels[y * size + x] + c);
            spread_inputs(n, &k, d, v);
            KM_UNROLL for (int y = 0; y < size; y++) half[x][y] = v[y];
        }
        float *to = out + c;
        for (int y = 0; y < size; y++) {
            KM_UNROLL for (int x = 0; x < size; x++) d[x] = half[x][y];
            spread_inputs(n, &k, d, v);
            KM_UNROLL for (int x = 0; x < size; x++, to += position_stride) km_store(to, v[x]);
        }
    }
}

void km_winograd_input(int n, const float *const *pixels, int channels, float *out,
                       size_t position_stride)
{
    if (n == 2)
        transform_input(2, pixels, channels, out, position_stride);
    else
        transform_input(4, pixels, channels, out, position_stride);
}

KM_INLINE void gather_products(const int n, const factors *k, const km_floats *m, km_floats *y)
{
    km_floats near_sum = m[1] + m[2];
    km_floats near_difference = m[1] - m[2];
    if (n == 2) {
        y[0] = m[0] + near_sum;
        y[1] = near_difference + m[3];
        return;
    }
    km_floats far_sum = m[3] + m[4];
    km_floats far_difference = m[3] - m[4];
    y[0] = m[0] + near_sum + far_sum;
    y[1] = km_madd(far_difference, k->two, near_difference);
    y[2] = km_madd(far_sum, k->four, near_sum);
    y[3] = km_madd(far_difference, k->eight, near_difference + m[5]);
}

KM_INLINE bool transform_output(const int n, const float *products, size_t position_stride,
                                const km_winograd_block *block)
{
    factors k = load_factors();
    const int size = n + 2;
    const km_epilogue *epilogue = &block->epilogue;
    int filters = block->filters;
    km_floats total = km_splat(0);
    for (int f = 0; f < filters; f += 4) {
        km_floats half[6][4];
        km_floats m[6];
        km_floats y[4];
        const float *from = products + f;
        for (int row = 0; row < size; row++) {
            KM_UNROLL for (int x = 0; x < size; x++, from += position_stride) m[x] = km_load(from);
            gather_products(n, &k, m, half[row]);
        }
        km_floats scale = km_load(epilogue->scale + f);
        km_floats bias = km_load(epilogue->bias + f);
        km_floats low = km_load_splat(&epilogue->low);
        km_floats high = km_load_splat(&epilogue->high);
        bool is_whole = block->rows == n && f + 4 <= filters && !epilogue->residual;
        for (int x = 0; x < block->columns; x++) {
            KM_UNROLL for (int row = 0; row < size; row++) m[row] = half[row][x];
            gather_products(n, &k, m, y);
            total += y[0] + y[n - 1]; /* between them they depend on every input row */
            KM_UNROLL for (int row = 0; row < n; row++) y[row] = km_madd(y[row], scale, bias);
            size_t at = (size_t)x * filters + f;
            if (is_whole) {
                KM_UNROLL for (int row = 0; row < n; row++, at += block->row_stride)
                    km_store(block->out + at, km_at_most(km_at_least(y[row], low), high));
                continue;
            }
            km_floats edge[4];
            KM_UNROLL for (int row = 0; row < n; row++) edge[row] = y[row];
            for (int row = 0; row < block->rows; row++, at += block->row_stride) {
                km_floats value = edge[row];
                if (epilogue->residual) value += km_load(epilogue->residual + at);
                km_store_some(block->out + at, km_at_most(km_at_least(value, low), high),
                              filters - f);
            }
        }
    }
    return km_lane_sum(total) * 0 == 0;
}

bool km_winograd_output(int n, const float *products, size_t position_stride,
                        const km_winograd_block *block)
{
    bool is_finite = n == 2 ? transform_output(2, products, position_stride, block)
                            : transform_output(4, products, position_stride, block);
    km_finish_later(&block->epilogue, block->out, block->rows, block->columns * block->filters,
                    block->row_stride);
    return is_finite;
}
