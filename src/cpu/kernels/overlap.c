/* Works one output row at a time, so that the row stays in cache while its patches are added. */
#include "cpu/kernels/overlap.h"

#include "cpu/kernels/simd.h"

KM_INLINE void accumulate(float *sum, const float *values, int count)
{
    int i = 0;
    for (; i + 4 <= count; i += 4) km_store(sum + i, km_load(sum + i) + km_load(values + i));
    for (; i < count; i++) sum[i] += values[i];
}

static void fill_row(float *row, int width, const float *bias, int filters)
{
    for (int x = 0; x < width; x++, row += filters) {
        int i = 0;
        for (; i + 4 <= filters; i += 4) km_store(row + i, km_load(bias + i));
        for (; i < filters; i++) row[i] = bias[i];
    }
}

/* The input position that reaches `output` through `tap`, or -1. */
static int source(const km_spread *axis, int output, int tap)
{
    int64_t at = (int64_t)output + axis->skipped - (int64_t)tap * axis->dilation;
    int reaches = at >= 0 && at % axis->stride == 0 && at / axis->stride < axis->inputs;
    return reaches ? (int)(at / axis->stride) : -1;
}

/* Adds one row of taps from each patch of one input row. */
static void add_row(const km_spread *axis, const float *taps, size_t patch, int filters, float *row)
{
    for (int input = 0; input < axis->inputs; input++, taps += patch) {
        int64_t at = (int64_t)input * axis->stride - axis->skipped;
        for (int tap = 0; tap < axis->size; tap++, at += axis->dilation)
            if (at >= 0 && at < axis->outputs)
                accumulate(row + at * filters, taps + (size_t)tap * filters, filters);
    }
}

void km_overlap_add(const km_spread axes[3], int batch, int filters, const float *patches,
                    const float *bias, float *out)
{
    int tap_rows = axes[0].size * axes[1].size;
    size_t tap_row = (size_t)axes[2].size * filters;
    size_t patch = tap_rows * tap_row;
    int rows = axes[2].outputs ? batch * axes[0].outputs * axes[1].outputs : 0;
    for (int row = 0; row < rows; row++, out += (size_t)axes[2].outputs * filters) {
        fill_row(out, axes[2].outputs, bias, filters);
        int plane = row / axes[1].outputs;
        size_t sample = (size_t)(plane / axes[0].outputs);
        for (int tap = 0; tap < tap_rows; tap++) {
            int z = source(&axes[0], plane % axes[0].outputs, tap / axes[1].size);
            int y = source(&axes[1], row % axes[1].outputs, tap % axes[1].size);
            if (z >= 0 && y >= 0) {
                size_t pixel =
                    ((sample * axes[0].inputs + z) * axes[1].inputs + y) * axes[2].inputs;
                add_row(&axes[2], patches + pixel * patch + tap * tap_row, patch, filters, out);
            }
        }
    }
}
