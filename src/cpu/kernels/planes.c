#include "cpu/kernels/planes.h"

#include "cpu/kernels/columns.h"
#include "cpu/kernels/math.h"
#include "cpu/kernels/strided.h"
#include "cpu/kernels/totals.h"

enum { MOST_FILTERS = 5, MOST_VECTORS = 8 };

/* One block of a long sum. Each after the first is added to what `out` holds. */
typedef struct {
    km_plane_taps taps;
    const float *weights;
    int stride;
    bool adds;
    km_planes out;
} filtering;

/* Goes on from `x` while whole tiles are left, and returns where it stopped. */
KM_INLINE int filter(const filtering *work, int x, const int filters, const int vectors)
{
    const filtering own = *work;
    int end = km_round_up(own.out.length, km_min(4 * vectors, KM_PLANE_UNIT));
    for (; x + 4 * vectors <= end; x += 4 * vectors) {
        km_floats sums[MOST_FILTERS][MOST_VECTORS] = {0};
        const float *weights = own.weights, *from = own.taps.from + x;
        const int *offset = own.taps.offsets, *last = offset + own.taps.count;
        do {
            const float *in = from + *offset;
            KM_UNROLL for (int f = 0; f < filters; f++)
            {
                km_floats weight = km_load_splat(weights + f);
                KM_UNROLL for (int v = 0; v < vectors; v++) sums[f][v] =
                    km_madd(km_load_vector(in + 4 * v), weight, sums[f][v]);
            }
            weights += own.stride;
        } while (++offset != last);
        float *out = own.out.data + x;
        KM_UNROLL for (int f = 0; f < filters; f++, out += own.out.pitch)
        {
            KM_UNROLL for (int v = 0; v < vectors && own.adds; v++) sums[f][v] +=
                km_load_vector(out + 4 * v);
            KM_UNROLL for (int v = 0; v < vectors; v++) km_store_vector(out + 4 * v, sums[f][v]);
        }
    }
    return x;
}

static void filter_1(const filtering *work) { filter(work, filter(work, 0, 1, 8), 1, 4); }
static void filter_2(const filtering *work) { filter(work, 0, 2, 4); }
static void filter_3(const filtering *work) { filter(work, 0, 3, 2); }
static void filter_4(const filtering *work) { filter(work, 0, 4, 2); }
static void filter_5(const filtering *work) { filter(work, 0, 5, 2); }

void km_filter_planes(const km_plane_taps *taps, const float *weights, int stride,
                      const km_planes *out)
{
    static void (*const KERNELS[])(const filtering *) = {0,        filter_1, filter_2,
                                                         filter_3, filter_4, filter_5};
    for (int first = 0, filters; first < out->count; first += filters) {
        int left = out->count - first;
        filters = left <= MOST_FILTERS ? left : 4;
        for (int tap = 0; tap < taps->count; tap += KM_FEW_TERMS) {
            KERNELS[filters](&(filtering){
                .taps = {taps->from, taps->offsets + tap, km_min(taps->count - tap, KM_FEW_TERMS)},
                .weights = weights + (size_t)tap * stride + first,
                .stride = stride,
                .adds = tap > 0,
                .out = {out->data + (size_t)first * out->pitch, filters, out->length, out->pitch},
            });
        }
    }
}

/* `at` visits each vector of each plane's pair at `x`, and `half` says which of the two it is. */
#define ACROSS(planes, x)                                                                          \
    for (float *pair = (planes).data + (x), *end = pair + (planes).count * (planes).pitch, *at;    \
         pair != end; pair += (planes).pitch)                                                      \
    KM_UNROLL for (int half = 0; at = pair + 4 * half, half < 2; half++)

void km_softmax_planes(const km_planes *planes)
{
    const km_planes own = *planes;
    km_exp_table k = km_load_exp_table();
    km_floats to_power = KM_PINNED(KM_LOG2_E);
    for (int x = 0; x < own.length; x += 8) {
        km_floats largest[2], sum[2] = {0}, factor[2];
        KM_EACH_HALF (half) largest[half] = km_load_vector(own.data + x + 4 * half);
        ACROSS (own, x) largest[half] = km_at_least(largest[half], km_load_vector(at));
        ACROSS (own, x) {
            km_floats power = km_exp2_negative(&k, (km_load_vector(at) - largest[half]) * to_power);
            km_store_vector(at, power);
            sum[half] += power;
        }
        KM_EACH_HALF (half) factor[half] = k.one / sum[half];
        ACROSS (own, x) km_store_vector(at, km_load_vector(at) * factor[half]);
    }
}

void km_standardize_planes(const km_planes *planes, float epsilon)
{
    const km_planes own = *planes;
    km_floats share = km_splat(1 / (float)own.count);
    for (int x = 0; x < own.length; x += 8) {
        /* Summing the distances from the first keeps the mean of equal values exact. */
        km_floats mean[2], sum[2] = {0}, squares[2] = {0}, factor[2];
        KM_EACH_HALF (half) mean[half] = km_load_vector(own.data + x + 4 * half);
        ACROSS (own, x) sum[half] += km_load_vector(at) - mean[half];
        KM_EACH_HALF (half) mean[half] += sum[half] * share;
        ACROSS (own, x) {
            km_floats distance = km_load_vector(at) - mean[half];
            squares[half] = km_madd(distance, distance, squares[half]);
        }
        KM_EACH_HALF (half) factor[half] = 1 / km_root(squares[half] * share + epsilon);
        ACROSS (own, x) km_store_vector(at, (km_load_vector(at) - mean[half]) * factor[half]);
    }
}

void km_add_short_rows(const float *in, int rows, int columns, bool squares, float divisor,
                       float *out)
{
    for (int first = 0; first < rows; first += 4) {
        /* The last four rows overlap those before them. */
        size_t row = km_min(first, rows - 4);
        km_floats total = km_splat(-0.0F);
        for (int c = 0; c < columns; c += 4) {
            km_floats square[4];
            km_load_columns(in + row * columns + c, columns, square);
            KM_UNROLL for (int i = 0; i < 4; i++) if (c + i < columns) total +=
                squares ? square[i] * square[i] : square[i];
        }
        km_store_vector(out + row, total / divisor);
    }
}

void km_reduce_planes(km_reduction kind, const km_planes *planes)
{
    const km_planes own = *planes;
    for (int plane = 1; plane < own.count; plane++)
        km_combine_floats(km_op_of_reduction(kind), own.data, own.data + plane * own.pitch,
                          own.data, own.length);
    for (int x = 0; kind == KM_MEAN && x < own.length; x += 4)
        km_store_vector(own.data + x, km_load_vector(own.data + x) / (float)own.count);
}

void km_finish_planes(const km_epilogue *epilogue, const km_planes *planes, float *staging,
                      float *out)
{
    const km_planes own = *planes;
    km_epilogue rest = *epilogue;
    for (int plane = 0; rest.scale && plane < own.count; plane++) {
        km_floats scale = km_load_splat(rest.scale + plane),
                  bias = km_load_splat(rest.bias + plane);
        for (float *at = own.data + plane * own.pitch, *end = at + own.length; at < end; at += 8) {
            km_store_vector(at, km_madd(km_load_vector(at), scale, bias));
            km_store_vector(at + 4, km_madd(km_load_vector(at + 4), scale, bias));
        }
    }
    rest.scale = rest.bias = NULL;
    bool is_done = !rest.residual && !rest.later.kind && rest.low == -__builtin_inff() &&
                   rest.high == __builtin_inff();
    km_transpose_floats(own.data, own.pitch, is_done ? out : staging, own.count, own.count,
                        own.length);
    int total = own.count * own.length;
    if (!is_done) km_finish(&rest, staging, out, total, total);
}
