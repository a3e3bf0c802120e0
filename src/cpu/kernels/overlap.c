/* Works one output row at a time, so that the row stays in cache while its patches are added. */
#include "cpu/kernels/overlap.h"

#include "cpu/kernels/simd.h"

KM_INLINE void accumulate(float *sum, const float *values, int count)
{
    int i = 0;
    for (; i + 4 <= count; i += 4)
        km_store_vector(sum + i, km_load_vector(sum + i) + km_load_vector(values + i));
    for (; i < count; i++) sum[i] += values[i];
}

static void fill_row(float *row, int width, const float *bias, int filters)
{
    for (int x = 0; x < width; x++, row += filters) {
        int i = 0;
        for (; i + 4 <= filters; i += 4) km_store_vector(row + i, km_load_vector(bias + i));
        for (; i < filters; i++) row[i] = bias[i];
    }
}

/* The input position that reaches `output` through `tap`, or -1. */
static int source(const km_window_axis *axis, int output, int tap)
{
    int64_t at = (int64_t)output + axis->before - (int64_t)tap * axis->dilation;
    int reaches = at >= 0 && at % axis->stride == 0 && at / axis->stride < axis->in;
    return reaches ? (int)(at / axis->stride) : -1;
}

/* Adds one row of taps from each patch of one input row. */
static void add_row(const km_window_axis *axis, const float *taps, size_t patch, int filters,
                    float *row)
{
    for (int input = 0; input < axis->in; input++, taps += patch) {
        int64_t at = (int64_t)input * axis->stride - axis->before;
        for (int tap = 0; tap < axis->size; tap++, at += axis->dilation)
            if (at >= 0 && at < axis->out)
                accumulate(row + at * filters, taps + (size_t)tap * filters, filters);
    }
}

void km_add_overlaps(const km_sliding *s, const float *patches, const float *bias, float *out)
{
    int filters = s->channels;
    int tap_rows = s->depth.size * s->height.size;
    size_t tap_row = (size_t)s->width.size * filters;
    size_t patch = tap_rows * tap_row;
    int rows = s->width.out ? s->batch * s->depth.out * s->height.out : 0;
    for (int row = 0; row < rows; row++, out += (size_t)s->width.out * filters) {
        fill_row(out, s->width.out, bias, filters);
        int plane = row / s->height.out;
        size_t sample = (size_t)(plane / s->depth.out);
        for (int tap = 0; tap < tap_rows; tap++) {
            int z = source(&s->depth, plane % s->depth.out, tap / s->height.size);
            int y = source(&s->height, row % s->height.out, tap % s->height.size);
            if (z >= 0 && y >= 0) {
                size_t pixel = ((sample * s->depth.in + z) * s->height.in + y) * s->width.in;
                add_row(&s->width, patches + pixel * patch + tap * tap_row, patch, filters, out);
            }
        }
    }
}
