#include "cpu/kernels/pools.h"

#include "cpu/kernels/simd.h"

/* Four neighbouring floats, or every second one of eight. */
KM_INLINE km_floats load(const float *from, bool skips)
{
    km_floats first = km_load_vector(from);
    return skips ? KM_SHUFFLE(first, km_load_vector(from + 4), 0, 2, 4, 6) : first;
}

KM_INLINE void join(km_floats *results, const float *in, int step, const int count,
                    const bool is_max, const bool skips)
{
    KM_UNROLL for (int i = 0; i < count; i++, in += step) results[i] =
        is_max ? km_at_least(results[i], load(in, skips)) : results[i] + load(in, skips);
}

/* A vector of each of `count` pixels. */
KM_INLINE void pool(const km_pooling *how, const float *from, int step, bool skips,
                    km_floats *results, const int count, const bool is_max)
{
    KM_UNROLL for (int i = 0; i < count; i++) results[i] = km_splat(how->start);
    for (int tap = 0; tap < how->taps; tap++)
        if (skips)
            join(results, from + how->offsets[tap], step, count, is_max, true);
        else
            join(results, from + how->offsets[tap], step, count, is_max, false);
    if (is_max || how->divisor == 1) return;
    KM_UNROLL for (int i = 0; i < count; i++) results[i] /= how->divisor;
}

/* Channels go downwards, so that what a vector stores past its pixel is then overwritten. */
KM_INLINE void pool_pixels(const km_pooling how, int step, int count, int channels, float *out,
                           const bool is_max)
{
    const float *from = how.from;
    int total = count * channels;
    /* A run, or every second float of one, is taken as pixels that fill a vector. */
    bool skips = channels == 1 && step == 2;
    if (skips || step == channels) {
        step = skips ? 8 : 4;
        channels = 4;
    }
    int last = (channels - 1) & ~3;
    km_floats results[4];
    for (; total >= 3 * channels + last + 4; total -= 4 * channels) {
        for (int c = last; c >= 0; c -= 4) {
            pool(&how, from + c, step, skips, results, 4, is_max);
            KM_UNROLL for (int i = 0; i < 4; i++)
                km_store_vector(out + i * channels + c, results[i]);
        }
        from += 4 * step;
        out += 4 * channels;
    }
    for (; total > 0; total -= channels, from += step, out += channels) {
        for (int c = last; c >= 0; c -= 4) {
            pool(&how, from + c, step, skips, results, 1, is_max);
            km_store_some(out + c, results[0], total - c);
        }
    }
}

void km_pool_pixels(const km_pooling *how, int step, int count, int channels, float *out)
{
    if (how->is_max)
        pool_pixels(*how, step, count, channels, out, true);
    else
        pool_pixels(*how, step, count, channels, out, false);
}
