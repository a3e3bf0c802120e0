/*
 * Pooling of few channels. The rows under a window are pooled first, as plain runs, and then the
 * pixels of the one row that results. A task is a piece of an output row.
 */
#include "cpu/jobs.h"
#include "cpu/kernels/pools.h"
#include "cpu/kernels/totals.h"
#include "cpu/window.h"

#include <float.h>

enum { MOST_CHANNELS = 15, PIECE_FLOATS = 2048, SHORTEST_PIECE = 16, FEWEST_PIXELS = 1024 };

typedef struct {
    int piece, pieces, reach;
    int offsets[KM_FEW_TERMS]; /* of the taps along the width */
} pooling;

/* `from` holds the input's pixel at column `left`, pooled over `lines` lines. */
typedef struct {
    const float *from;
    int left, lines;
} pooled_row;

/* Makes `count` pixels from output column `x`. The same taps of each lie inside the image. */
static void pool_across(const km_job *job, const pooled_row *row, int x, int count, float *out)
{
    const km_sliding *s = job->attributes;
    const km_window_axis *width = &s->width;
    int column = x * width->stride - width->before, taps = width->size;
    for (; taps && column < 0; taps--) column += width->dilation;
    while (taps && column + (taps - 1) * width->dilation >= width->in) taps--;
    bool is_max = s->pooling == KM_MAX;
    bool meets_zeros = s->pads_with_zeros && row->lines * taps < km_taps(s);
    km_pooling how = {
        .from = row->from + (taps ? column - row->left : 0) * s->channels,
        .offsets = ((const pooling *)job->prepared)->offsets,
        .taps = taps,
        .is_max = is_max,
        .start = is_max && !meets_zeros ? -FLT_MAX : 0,
        .divisor = (float)(meets_zeros ? km_taps(s) : row->lines * taps),
    };
    km_pool_pixels(&how, width->stride * s->channels, count, s->channels,
                   out + (size_t)x * s->channels);
}

/* Pools the input columns from `left` to `right` that lie under an output row. */
static pooled_row pool_down(const km_job *job, int output_row, int left, int right, float *scratch)
{
    const km_sliding *s = job->attributes;
    int offsets[KM_FEW_TERMS];
    km_pooling how = {
        .from = job->inputs[0]->data,
        .offsets = offsets,
        .is_max = s->pooling == KM_MAX,
        .start = s->pooling == KM_MAX ? -FLT_MAX : 0,
        .divisor = 1,
    };
    for (int line = 0; line < km_window_lines(s); line++) {
        int row = km_input_row(s, output_row, line);
        if (row >= 0) offsets[how.taps++] = (row * s->width.in + left) * s->channels;
    }
    if (how.taps == 1) return (pooled_row){how.from + offsets[0], left, 1};
    km_pool_pixels(&how, s->channels, right - left, s->channels, scratch);
    return (pooled_row){scratch, left, how.taps};
}

static void run_piece(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_sliding *s = job->attributes;
    const km_window_axis *width = &s->width;
    const pooling *plan = job->prepared;
    int output_row = task / plan->pieces, x = task % plan->pieces * plan->piece;
    int end = km_min(x + plan->piece, width->out);
    int left = km_min(km_max(x * width->stride - width->before, 0), width->in);
    int right = km_min((end - 1) * width->stride - width->before + plan->reach, width->in);
    pooled_row row = pool_down(job, output_row, left, right, km_thread_scratch(job, thread));
    float *out = (float *)job->outputs[0]->data + (size_t)output_row * width->out * s->channels;
    for (int count; x < end; x += count) {
        int column = x * width->stride - width->before, spare = right - column - plan->reach;
        count = column < 0 || spare < 0 ? 1 : spare / width->stride + 1;
        pool_across(job, &row, x, count, out);
    }
}

static void run(km_job *job)
{
    const pooling *plan = job->prepared;
    km_parallel(run_piece, job, km_output_rows(job->attributes) * plan->pieces,
                km_threads_for(4 * job->flops));
}

static bool take(km_program *p, km_job *job)
{
    const km_sliding *s = job->attributes;
    const km_window_axis *width = &s->width;
    int reach = (width->size - 1) * width->dilation + 1;
    if (s->channels > MOST_CHANNELS || km_taps(s) > KM_FEW_TERMS || width->out < 8 ||
        km_max(reach, width->stride) > width->in || km_output_rows(s) * width->out < FEWEST_PIXELS)
        return false;
    pooling *plan = job->prepared = KM_NEW(p->arena, pooling);
    plan->reach = reach;
    plan->piece = km_max(PIECE_FLOATS / s->channels / width->stride, SHORTEST_PIECE);
    plan->pieces = km_divide_up(width->out, plan->piece);
    for (int tap = 0; tap < width->size; tap++)
        plan->offsets[tap] = tap * width->dilation * s->channels;
    uint64_t columns = (uint64_t)plan->piece * width->stride + reach;
    km_reserve_scratch(job, (columns < width->in ? columns : width->in) * s->channels);
    job->flops = (double)km_count(job->outputs[0]) * km_taps(s);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_POOL, take},
    {0},
};
const km_feature km_cpu_narrow_pooling = {km_cpu_shortcuts_role, SHORTCUTS};
