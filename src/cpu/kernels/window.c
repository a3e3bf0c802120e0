#include "cpu/kernels/window.h"

#include "base/features.h"
#include "cpu/kernels/totals.h"
#include "cpu/kernels/widening.h"

#include <float.h>

enum { PIXELS = KM_DEPTHWISE_PIXELS };

/* The clamped results of `PIXELS` outputs, for `halves` vectors of channels from `c`. */
KM_INLINE void slide(const km_window_row *row, int first, size_t c, const float *weights,
                     const km_epilogue *epilogue, km_floats sums[][2], const int width,
                     const int stride, const int halves)
{
#define EACH_HALF KM_UNROLL for (int half = 0; half < halves; half++)
    const float *const *line = row->table + first * stride;
    const float *weight = weights + c;
    size_t channels = row->channels;
    int lines = row->lines;
    do {
        km_floats taps[7][2];
        KM_UNROLL for (int tap = 0; tap < width; tap++, weight += channels)
            EACH_HALF taps[tap][half] = km_load_vector(weight + 4 * half);
        KM_UNROLL for (int at = 0; at < (PIXELS - 1) * stride + width; at++) EACH_HALF
        {
            km_floats value = km_load_vector(line[at] + c + 4 * half);
            KM_UNROLL for (int x = 0; x < PIXELS; x++)
            {
                int tap = at - x * stride;
                if (tap >= 0 && tap < width)
                    sums[x][half] = km_madd(value, taps[tap][half], sums[x][half]);
            }
        }
        line += row->pitch;
    } while (--lines);

    km_floats low = km_load_splat(&epilogue->low);
    km_floats high = km_load_splat(&epilogue->high);
    EACH_HALF
    {
        km_floats scale = km_load_vector(epilogue->scale + c + 4 * half);
        km_floats bias = km_load_vector(epilogue->bias + c + 4 * half);
        KM_UNROLL for (int x = 0; x < PIXELS; x++) sums[x][half] =
            km_at_most(km_at_least(km_madd(sums[x][half], scale, bias), low), high);
    }
#undef EACH_HALF
}

__attribute__((noinline)) static void store_edge(const float *edge, float *out, int pixels,
                                                 size_t stride, int count)
{
    for (int x = 0; x < pixels && x < PIXELS; x++)
        km_store_some(out + x * stride, km_load_vector(edge + 4 * x), count);
}

KM_INLINE void depthwise(const km_window_row *row, int first, const float *weights,
                         const km_epilogue *epilogue, const int width, const int stride)
{
    size_t channels = row->channels;
    int pixels = row->pixels - first;
    for (size_t c = 0; c < channels; c += 4) {
        km_floats sums[PIXELS][2] = {0};
        slide(row, first, c, weights, epilogue, sums, width, stride, 1);
        bool is_whole = pixels >= PIXELS && c + 4 <= channels;
        float edge[PIXELS * 4], *out = row->out + first * channels + c, *to = is_whole ? out : edge;
        size_t step = is_whole ? channels : 4;
        KM_UNROLL for (int x = 0; x < PIXELS; x++, to += step) km_store_vector(to, sums[x][0]);
        if (!is_whole) store_edge(edge, out, pixels, channels, (int)(channels - c));
    }
}

/* It takes only whole groups of pixels, and of 8 channels. */
KM_INLINE void wide_depthwise(const km_window_row *row, int first, const float *weights,
                              const km_epilogue *epilogue, const int width, const int stride)
{
    size_t channels = row->channels;
    for (size_t c = 0; c < channels; c += 8) {
        km_floats sums[PIXELS][2] = {0};
        slide(row, first, c, weights, epilogue, sums, width, stride, 2);
        float *out = row->out + first * channels + c;
        KM_UNROLL for (int x = 0; x < PIXELS; x++) km_store_pair(out + x * channels, sums[x]);
    }
}

typedef void (*depthwise_kernel)(const km_window_row *, int, const float *, const km_epilogue *);

#define KERNEL(form, width, stride)                                                                \
    static void form##_##width##_##stride(const km_window_row *row, int first,                     \
                                          const float *weights, const km_epilogue *epilogue)       \
    {                                                                                              \
        form(row, first, weights, epilogue, width, stride);                                        \
    }
KERNEL(depthwise, 1, 1)
KERNEL(depthwise, 3, 1)
KERNEL(depthwise, 3, 2)
KERNEL(depthwise, 5, 1)
KERNEL(depthwise, 5, 2)
KERNEL(depthwise, 7, 1)
KERNEL(wide_depthwise, 3, 1)
KERNEL(wide_depthwise, 3, 2)
KERNEL(wide_depthwise, 5, 1)
KERNEL(wide_depthwise, 5, 2)
KERNEL(wide_depthwise, 7, 1)

#define WIDE(width, stride) (KM_MAY_WIDEN ? wide_depthwise_##width##_##stride : NULL)

typedef struct {
    depthwise_kernel narrow, wide;
} forms;

/* Few of the first module's models have such a window, and there it goes a tap at a time. */
static km_role seven_taps_role = "seven taps";
const km_feature km_cpu_seven_taps = {seven_taps_role, &(const forms){depthwise_7_1, WIDE(7, 1)}};

/* NULL, or with no `narrow`, if there is none. */
static const forms *find_forms(int width, int stride)
{
    static const forms FORMS[3][2] = {
        {{depthwise_1_1}},
        {{depthwise_3_1, WIDE(3, 1)}, {depthwise_3_2, WIDE(3, 2)}},
        {{depthwise_5_1, WIDE(5, 1)}, {depthwise_5_2, WIDE(5, 2)}},
    };
    if (width == 7 && stride == 1) return km_find_part(seven_taps_role);
    return width % 2 && width < 7 && stride < 3 ? &FORMS[width / 2][stride - 1] : NULL;
}

bool km_has_depthwise_kernel(int width, int stride)
{
    const forms *found = find_forms(width, stride);
    return found && found->narrow;
}

/*
 * One pixel from channel `c` on, added up in doubles and divided by `count`. `weights` is NULL for
 * a plain sum.
 */
__attribute__((noinline)) static void add_window(const km_window_row *row, int x, int c,
                                                 const float *weights, km_floats count)
{
    size_t channels = row->channels;
    for (; c < row->channels; c += 4) {
        const float *const *table = row->table + x * row->stride;
        size_t weight = c;
        km_doubles total = {0};
        for (int line = 0; line < row->lines; line++, table += row->pitch) {
            for (int tap = 0; tap < row->width; tap++, weight += channels) {
                km_floats term = km_load_vector(table[tap] + c);
                total += KM_WIDENED(weights ? term * km_load_vector(weights + weight) : term);
            }
        }
        km_store_some(row->out + x * channels + c, KM_NARROWED(total) / count, row->channels - c);
    }
}

void km_depthwise_row(const km_window_row *row, const float *weights, const km_epilogue *epilogue)
{
    if (row->lines * row->width > KM_LONGEST_FLOAT_SUM) {
        for (int x = 0; x < row->pixels; x++) add_window(row, x, 0, weights, km_splat(1));
        km_finish(epilogue, row->out, row->out, (size_t)row->pixels * row->channels, row->channels);
        return;
    }
    const forms *kernel = find_forms(row->width, row->stride);
    bool is_wide = km_is_widened() && kernel->wide && row->channels % 8 == 0;
    for (int first = 0; first < row->pixels; first += PIXELS) {
        int pixels = row->pixels - first < PIXELS ? row->pixels - first : PIXELS;
        (is_wide && pixels == PIXELS ? kernel->wide : kernel->narrow)(row, first, weights,
                                                                      epilogue);
        km_finish_later(epilogue, row->out + (size_t)first * row->channels, pixels, row->channels,
                        row->channels);
    }
}

/*
 * `vectors` vectors of one output pixel, from channel `c`. As in TensorFlow, the largest passes
 * over a NaN, and is at least -FLT_MAX.
 */
KM_INLINE void pool(const km_window_row *row, const float *const *table, float *out, int c,
                    km_floats count, const bool is_max, const int vectors)
{
    km_floats results[4];
    KM_UNROLL for (int v = 0; v < vectors; v++) results[v] = km_splat(is_max ? -FLT_MAX : 0);
    for (int line = 0; line < row->lines; line++, table += row->pitch) {
        for (int tap = 0; tap < row->width; tap++) {
            const float *in = table[tap] + c;
            KM_UNROLL for (int v = 0; v < vectors; v++)
            {
                km_floats value = km_load_vector(in + 4 * v);
                results[v] = is_max ? km_at_least(results[v], value) : results[v] + value;
            }
        }
    }
    KM_UNROLL for (int v = 0; v < vectors; v++)
        km_store_some(out + c + 4 * v, is_max ? results[v] : results[v] / count,
                      vectors > 1 ? 4 : row->channels - c);
}

static int count_taps(const km_window_row *row, const float *const *table, const float *padding)
{
    int count = 0;
    for (int line = 0; line < row->lines; line++)
        for (int tap = 0; tap < row->width; tap++)
            count += table[line * row->pitch + tap] != padding;
    return count;
}

void km_pool_row(const km_window_row *row, bool is_max, const float *padding)
{
    bool is_short = row->lines * row->width <= KM_FEW_TERMS;
    for (int x = 0; x < row->pixels; x++) {
        const float *const *table = row->table + x * row->stride;
        float *out = row->out + (size_t)x * row->channels;
        int c = 0;
        if (is_max) {
            for (; c + 16 <= row->channels; c += 16) pool(row, table, out, c, km_splat(1), true, 4);
            for (; c < row->channels; c += 4) pool(row, table, out, c, km_splat(1), true, 1);
            continue;
        }
        km_floats count = km_splat((float)count_taps(row, table, padding));
        for (; is_short && c + 16 <= row->channels; c += 16)
            pool(row, table, out, c, count, false, 4);
        if (c < row->channels) add_window(row, x, c, NULL, count);
    }
}

void km_point_at_pixels(const km_pixel_run *run, int first, int step, int count,
                        const float **table)
{
    km_pixel_run row = *run;
    unsigned x = first;
    for (int i = 0; i < count; i++, x += step)
        table[i] = x < (unsigned)row.count
                       ? row.pixels + (size_t)(x >> row.is_doubled) * row.channels
                       : row.padding;
}
