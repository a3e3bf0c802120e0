/* Positions are found in float, as TensorFlow finds them: its rounding decides between pixels. */
#include "cpu/spans.h"

#include "base/series.h"

static const float RADII[] = {
    [KM_BILINEAR] = 1, [KM_BICUBIC] = 2,     [KM_LANCZOS3] = 3,
    [KM_LANCZOS5] = 5, [KM_GAUSSIAN] = 1.5F, [KM_MITCHELL] = 2,
};

static double sinc(double x) { return x == 0 ? 1 : km_sin_pi(x) / (KM_PI * x); }

/* A series, which is smaller than the C library's. */
static double exponential(double x)
{
    double series = 1;
    for (int n = 24; n > 0; n--) series = 1 + series * x / n;
    return series;
}

static double filter(km_interpolation method, double x)
{
    double radius = RADII[method];
    if (x >= radius) return 0;
    switch (method) {
    case KM_BILINEAR: return 1 - x;
    case KM_BICUBIC:
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : -0.5 * (x - 1) * (x - 2) * (x - 2);
    case KM_GAUSSIAN: return 1 / exponential(2 * x * x);
    case KM_MITCHELL:
        return x < 1 ? ((21 * x - 36) * x * x + 16) / 18 : (8 - 7 * x) * (x - 2) * (x - 2) / 18;
    default: return sinc(x) * sinc(x / radius);
    }
}

static int clamp_index(float position, int size)
{
    if (position >= (float)(size - 1)) return size - 1;
    return position > 0 ? (int)position : 0;
}

/* Covers the positions from `low` to `high` that exist; returns the weights to fill. */
static float *cover(km_arena *arena, km_span *span, float low, float high, int size)
{
    span->first = clamp_index(low, size);
    span->count = km_max(clamp_index(high, size) - span->first, 0) + 1;
    float *weights = KM_ARRAY(arena, float, span->count);
    span->weights = weights;
    return weights;
}

static void normalize(float *weights, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++) sum += weights[i];
    for (int i = 0; i < count; i++)
        weights[i] = sum == 0 ? 1 / (float)count : weights[i] / (float)sum;
}

static void area_span(km_arena *arena, km_span *span, float low, float high, int size)
{
    float *weights = cover(arena, span, low, __builtin_ceilf(high) - 1, size);
    for (int i = 0; i < span->count; i++) {
        float left = (float)(span->first + i);
        weights[i] = (left + 1 < high ? left + 1 : high) - (left > low ? left : low);
    }
    normalize(weights, span->count);
}

/* A filter stretched `spread` times around `centre`, over the positions from `low` to `high`. */
typedef struct {
    double centre;
    float spread, low, high;
} footprint;

/* Plain bilinear and bicubic resizing have kernels of their own in TensorFlow. */
static footprint interpolated(km_interpolation method, float centre)
{
    float below = __builtin_floorf(centre);
    if (method == KM_BILINEAR) return (footprint){centre, 1, below, __builtin_ceilf(centre)};
    /* Its cubic is a table of 1024 steps. */
    double fraction = __builtin_rintf((centre - below) * 1024) / 1024;
    return (footprint){below + fraction, 1, below - 1, below + 2};
}

static footprint filtered(km_interpolation method, float middle, float spread)
{
    float reach = RADII[method] * spread;
    return (footprint){middle - 0.5, spread, __builtin_ceilf(middle - reach - 0.5F),
                       __builtin_floorf(middle + reach - 0.5F)};
}

static void filter_span(km_arena *arena, km_span *span, km_interpolation method, footprint print,
                        int size)
{
    float *weights = cover(arena, span, print.low, print.high, size);
    for (int i = 0; i < span->count; i++) {
        double distance = __builtin_fabs(span->first + i - print.centre);
        weights[i] = (float)filter(method, distance / print.spread);
    }
    normalize(weights, span->count);
}

km_span *km_spans(km_arena *arena, int from, int to, km_interpolation method, bool antialias)
{
    km_span *spans = KM_ARRAY(arena, km_span, to);
    float step = (float)from / (float)to;
    float filter_step = 1 / ((float)to / (float)from);
    float spread = antialias && filter_step > 1 ? filter_step : 1;
    bool interpolates = !antialias && method <= KM_BICUBIC;
    for (int i = 0; i < to; i++) {
        float middle = (float)i + 0.5F;
        float source = middle * step;
        if (method == KM_NEAREST) {
            *cover(arena, &spans[i], source, source, from) = 1;
        } else if (method == KM_AREA) {
            area_span(arena, &spans[i], (float)i * step, (float)(i + 1) * step, from);
        } else {
            footprint print = interpolates ? interpolated(method, source - 0.5F)
                                           : filtered(method, middle * filter_step, spread);
            filter_span(arena, &spans[i], method, print, from);
        }
    }
    return spans;
}
