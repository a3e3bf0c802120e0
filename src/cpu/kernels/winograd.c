#include "cpu/kernels/winograd.h"

#include "cpu/kernels/finish.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/math.h"

/*
 * The interpolation points are 0, infinity, and for n = 2 plus and minus 1. For n = 4 they are plus
 * and minus NEAR and FAR, whose product is 1: that rounds several times less than 1 and 2 would.
 */
#define NEAR (2.0F / 3)
#define FAR 1.5F

KM_INLINE void spread_weights(int n, const km_floats *g, int in_step, km_floats *u, int out_step)
{
    km_floats first = g[0];
    km_floats last = g[2 * in_step];
    KM_UNROLL for (int pair = 0; pair < 2; pair++)
    {
        float point = n == 2 ? 1 : pair ? FAR : NEAR;
        float square = point * point;
        float weight = n == 2 ? 0.5F : 0.5F / (square * square - 1);
        km_floats even = (first + last * square) * weight;
        km_floats odd = g[in_step] * (point * weight);
        u[(2 * pair + 1) * out_step] = even + odd;
        u[(2 * pair + 2) * out_step] = even - odd;
    }
    u[0] = first;
    u[(n + 1) * out_step] = last;
}

/* One panel of filters for `count` channels, so that each position gets whole cache lines. */
__attribute__((noinline)) static void transform_weights(int n, const float *kernel,
                                                        size_t tap_stride, int count, int filters,
                                                        int left, float *out,
                                                        size_t position_stride)
{
    for (int at = 0; at < 2 * count; at++) {
        int column = at % 2 * 4;
        km_floats taps[9] = {0};
        km_floats half[6 * 3];
        km_floats row[6];
        for (int tap = 0; tap < 9 && column < left; tap++)
            taps[tap] = km_load_some(
                kernel + tap * tap_stride + (size_t)(at / 2) * filters + column, left - column, 0);
        for (int x = 0; x < 3; x++) spread_weights(n, taps + x, 3, half + x, 3);
        float *to = out + 4 * at;
        for (int y = 0; y < n + 2; y++) {
            spread_weights(n, half + 3 * y, 1, row, 1);
            for (int x = 0; x < n + 2; x++, to += position_stride) km_store_vector(to, row[x]);
        }
    }
}

KM_COMPACT void km_winograd_weights(int n, const float *kernel, int channels, int filters,
                                    float *out)
{
    enum { BAND = 16 };
    for (int c = 0; c < channels; c += BAND)
        for (int f = 0; f < filters; f += KM_PANEL)
            transform_weights(n, kernel + (size_t)c * filters + f, (size_t)channels * filters,
                              channels - c < BAND ? channels - c : BAND, filters, filters - f,
                              out + (size_t)f * channels + (size_t)c * KM_PANEL,
                              (size_t)km_packed_floats(channels, filters));
}

/* The first three powers of each point, and the negative squares and their sum. */
typedef struct {
    km_floats near[3], far[3], less_near, less_far, less_both;
} factors;

KM_INLINE factors load_factors(void)
{
    return (factors){
        .near = {KM_PINNED(NEAR), KM_PINNED(NEAR * NEAR), KM_PINNED(NEAR * NEAR * NEAR)},
        .far = {KM_PINNED(FAR), KM_PINNED(FAR * FAR), KM_PINNED(FAR * FAR * FAR)},
        .less_near = KM_PINNED(-NEAR * NEAR),
        .less_far = KM_PINNED(-FAR * FAR),
        .less_both = KM_PINNED(-NEAR * NEAR - FAR * FAR),
    };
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
    km_floats near_even = km_madd(d[2], k->less_far, d[4]);
    km_floats near_odd = km_madd(d[1], k->less_far, d[3]) * k->near[0];
    km_floats far_even = km_madd(d[2], k->less_near, d[4]);
    km_floats far_odd = km_madd(d[1], k->less_near, d[3]) * k->far[0];
    v[0] = km_madd(d[2], k->less_both, d[0] + d[4]);
    v[1] = near_even + near_odd;
    v[2] = near_even - near_odd;
    v[3] = far_even + far_odd;
    v[4] = far_even - far_odd;
    v[5] = km_madd(d[3], k->less_both, d[1] + d[5]);
}

KM_INLINE void transform_input(const int n, const float *const *pixels, int channels, float *out,
                               size_t position_stride)
{
    factors k = load_factors();
    const int size = n + 2;
    for (int c = 0; c < channels; c += 8) {
        _Alignas(32) float across[6][6][8];
        km_floats d[6], v[2][6];
        for (int x = 0; x < size; x++) {
            const float *const *column = KM_OPAQUE(pixels + x);
            KM_EACH_HALF (half) {
                KM_UNROLL for (int y = 0; y < size; y++) d[y] =
                    km_load_vector(column[y * KM_WINOGRAD_PITCH] + c + 4 * half);
                spread_inputs(n, &k, d, v[half]);
            }
            KM_UNROLL for (int y = 0; y < size; y++)
                km_store_pair(across[x][y], (km_floats[]){v[0][y], v[1][y]});
        }
        float *to = out + c;
        for (int y = 0; y < size; y++) {
            const float *line = KM_OPAQUE(across[0][y]);
            KM_EACH_HALF (half) {
                KM_UNROLL for (int x = 0; x < size; x++) d[x] =
                    km_load_vector(line + (x * 6 * 8 + 4 * half));
                spread_inputs(n, &k, d, v[half]);
            }
            KM_UNROLL for (int x = 0; x < size; x++, to += position_stride)
                km_store_pair(to, (km_floats[]){v[0][x], v[1][x]});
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
    y[1] = km_madd(far_difference, k->far[0], near_difference * k->near[0]);
    y[2] = km_madd(far_sum, k->far[1], near_sum * k->near[1]);
    y[3] = km_madd(far_difference, k->far[2], km_madd(near_difference, k->near[2], m[5]));
}

/* Adds the residual to 8 filters of a block, clamps them, and stores what lies in the image. */
__attribute__((noinline)) static void finish_edge(const km_winograd_block *block, const float *edge,
                                                  int first)
{
    km_epilogue rest = block->epilogue;
    rest.scale = NULL;
    for (int row = 0; row < block->rows; row++) {
        for (int x = 0; x < block->columns; x++) {
            size_t at = row * block->row_stride + (size_t)x * block->filters + first;
            for (int f = 0; f < 8; f += 4)
                km_store_some(
                    block->out + at + f,
                    km_finished(&rest, km_load_vector(edge + (4 * row + x) * 8 + f), 0, at + f),
                    block->filters - first - f);
        }
    }
}

/* Out of line, so that the totals stay in memory, where pairs of them can be widened. */
__attribute__((noinline)) static bool are_finite(const float *totals)
{
    return km_lane_sum(km_load_vector(totals) + km_load_vector(totals + 4)) * 0 == 0;
}

KM_INLINE bool transform_output(const int n, const float *products, size_t position_stride,
                                const km_winograd_block *block)
{
    factors k = load_factors();
    const int size = n + 2;
    const km_epilogue *epilogue = &block->epilogue;
    int filters = block->filters;
    float totals[8] = {0};
    for (int f = 0; f < filters; f += 8) {
        _Alignas(32) float across[6][4][8];
        km_floats m[6], y[2][4];
        const float *from = products + f;
        for (int row = 0; row < size; row++) {
            const float *places[6];
            KM_UNROLL for (int x = 0; x < size; x++, from += position_stride) places[x] =
                KM_OPAQUE(from);
            KM_EACH_HALF (half) {
                KM_UNROLL for (int x = 0; x < size; x++) m[x] =
                    km_load_vector(places[x] + 4 * half);
                gather_products(n, &k, m, y[half]);
            }
            KM_UNROLL for (int x = 0; x < n; x++)
                km_store_pair(across[row][x], (km_floats[]){y[0][x], y[1][x]});
        }
        bool is_whole = block->rows == n && f + 8 <= filters && !epilogue->residual;
        static const float NO_BOUNDS[] = {-__builtin_inff(), __builtin_inff()};
        km_floats low = km_load_splat(is_whole ? &epilogue->low : NO_BOUNDS);
        km_floats high = km_load_splat(is_whole ? &epilogue->high : NO_BOUNDS + 1);
        float edge[4 * 4 * 8], *top = is_whole ? block->out + f : edge;
        size_t down = is_whole ? block->row_stride : 4 * 8, along = is_whole ? filters : 8;
        const float *scale = KM_OPAQUE(epilogue->scale + f), *bias = KM_OPAQUE(epilogue->bias + f);
        for (int x = 0, columns = block->columns; x < columns; x++, top += along) {
            const float *column = KM_OPAQUE(across[0][x]);
            km_floats total[2];
            KM_EACH_HALF (half) {
                KM_UNROLL for (int row = 0; row < size; row++) m[row] =
                    km_load_vector(column + (row * 4 * 8 + 4 * half));
                gather_products(n, &k, m, y[half]);
                /* Between them these depend on every input row. */
                total[half] = km_load_vector(totals + 4 * half) + (y[half][0] + y[half][n - 1]);
                KM_UNROLL for (int row = 0; row < n; row++) y[half][row] =
                    km_at_most(km_at_least(km_madd(y[half][row], km_load_vector(scale + 4 * half),
                                                   km_load_vector(bias + 4 * half)),
                                           low),
                               high);
            }
            km_store_pair(totals, total);
            float *to = top;
            KM_UNROLL for (int row = 0; row < n; row++, to += down)
                km_store_pair(to, (km_floats[]){y[0][row], y[1][row]});
        }
        if (!is_whole) finish_edge(block, edge, f);
    }
    return are_finite(totals);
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
