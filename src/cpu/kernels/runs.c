#include "cpu/kernels/runs.h"

#include "base/shape.h"
#include "cpu/kernels/simd.h"

#define EACH_VECTOR(v) KM_UNROLL for (int v = 0; v < 4; v++)

/* The extreme of each of sixteen lanes, over blocks that start `step` apart and at `last`. */
KM_INLINE void fold_lanes(const float *in, int last, int step, km_floats *best, const bool is_max)
{
    km_ints nans[4] = {0};
    EACH_VECTOR (v) best[v] = km_load_vector(in + last + 4 * v);
    for (int at = 0; at < last; at += step) {
        EACH_VECTOR (v) {
            km_floats x = km_load_vector(in + at + 4 * v);
            best[v] = is_max ? km_at_least(best[v], x) : km_at_most(best[v], x);
            nans[v] |= km_is_nan(x);
        }
    }
    EACH_VECTOR (v) best[v] = (km_floats)((km_ints)best[v] | nans[v]);
}

KM_INLINE km_floats extreme(km_floats a, km_floats b, const bool is_max)
{
    return is_max ? km_larger(a, b) : km_smaller(a, b);
}

KM_INLINE void find_extremes(const float *in, int count, int channels, float *out,
                             const bool is_max)
{
    km_floats best[4];
    if (channels >= 16) {
        for (int first = 0; first < channels; first += 16) {
            int c = km_min(first, channels - 16);
            fold_lanes(in + c, count - channels, channels, best, is_max);
            EACH_VECTOR (v) km_store_vector(out + c + 4 * v, best[v]);
        }
        return;
    }
    /* A block holds whole pixels, so that a lane keeps to one channel. */
    int step = channels == 3 ? 15 : 16;
    fold_lanes(in, count - step, step, best, is_max);
    km_floats all;
    if (channels == 3) {
        float lanes[16];
        EACH_VECTOR (v) km_store_vector(lanes + 4 * v, best[v]);
        all = best[0];
        for (int at = 3; at < 15; at += 3) all = extreme(all, km_load_vector(lanes + at), is_max);
    } else {
        all = extreme(extreme(best[0], best[1], is_max), extreme(best[2], best[3], is_max), is_max);
    }
    if (channels <= 2) all = extreme(all, KM_SHUFFLE(all, all, 2, 3, 0, 1), is_max);
    if (channels == 1) all = extreme(all, KM_SHUFFLE(all, all, 1, 0, 3, 2), is_max);
    km_store_some(out, all, channels);
}

void km_find_extremes(bool is_max, const float *in, int count, int channels, float *out)
{
    if (is_max)
        find_extremes(in, count, channels, out, true);
    else
        find_extremes(in, count, channels, out, false);
}

KM_INLINE km_floats add_term(km_floats sum, km_floats distance, const bool squares)
{
    return squares ? km_madd(distance, distance, sum) : sum + distance;
}

/* The mean of x - centre, or of its square. */
KM_INLINE float mean_about(const float *in, int count, float centre, const bool squares)
{
    km_floats sums[4] = {0};
    int at = 0;
    for (; at + 16 <= count; at += 16)
        EACH_VECTOR (v)
            sums[v] = add_term(sums[v], km_load_vector(in + at + 4 * v) - centre, squares);
    for (; at < count; at += 4)
        sums[0] = add_term(sums[0], km_load_some(in + at, count - at, centre) - centre, squares);
    return km_lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3])) / (float)count;
}

void km_standardize_run(const float *in, int count, float epsilon, const km_epilogue *epilogue,
                        float *out)
{
    /* Summing the distances from the first keeps the mean of equal values exact. */
    float mean = in[0] + mean_about(in, count, in[0], false);
    float factor = 1 / __builtin_sqrtf(mean_about(in, count, mean, true) + epsilon);
    const float *scale = epilogue->scale, *bias = epilogue->bias;
#define RESULT(at)                                                                                 \
    km_madd((km_load_vector(in + (at)) - mean) * factor, km_load_vector(scale + (at)),             \
            km_load_vector(bias + (at)))
    int at = 0;
    for (; at + 16 <= count; at += 16)
        EACH_VECTOR (v) km_store_vector(out + at + 4 * v, RESULT(at + 4 * v));
    for (; at < count; at += 4) km_store_some(out + at, RESULT(at), count - at);
}
