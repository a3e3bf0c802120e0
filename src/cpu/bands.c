/*
 * A product, a depthwise convolution and another product, an output row at a time. The maps between
 * them are many times larger than those outside, and here they never leave the cache.
 */
#include "cpu/depthwise.h"
#include "cpu/kernels/gemm.h"
#include "cpu/statics.h"

/* A thread that goes on to the next task finds the rows that they share still in its ring. */
typedef struct {
    int next_task, newest_row;
} progress;

typedef struct {
    km_job parts[KM_BAND_PARTS];
    km_product products[KM_BAND_PARTS];
    const km_sliding *sliding;
    size_t input_row, output_row; /* the floats of the depthwise step's rows */
    size_t table_floats;
    int tasks;
    progress *threads;
} bands;

static void prepare_bands(km_program *p, km_job *job)
{
    bands *b = job->prepared;
    const km_banding *banding = job->attributes;
    const km_sliding *s = b->sliding = banding->parts[KM_BAND_DEPTHWISE]->attributes;
    for (int at = 0; at < KM_BAND_PARTS; at++) {
        const km_step *step = banding->parts[at];
        if (!step) continue;
        km_job *part = &b->parts[at];
        *part = (km_job){step, step->inputs, step->outputs, step->attributes};
        if (at == KM_BAND_DEPTHWISE) {
            part->prepared = KM_NEW(p->arena, km_channelwise);
            km_prepare_channelwise(p, part);
            b->table_floats = part->scratch_bytes / sizeof(float) / km_thread_count();
        } else {
            int depth = km_dim(step->inputs[KM_KERNEL], 0), columns = step->columns;
            b->products[at] = km_plain_product(
                depth, km_packed_input(part, KM_KERNEL, depth, columns), columns, NULL, columns);
            b->products[at].epilogue = km_prepare_epilogue(p, part, false);
            part->flops = 2.0 * depth * km_count(step->outputs[0]);
        }
        job->flops += part->flops;
        job->packed |= part->packed << at * KM_EPILOGUE_INPUTS;
    }
    b->input_row = (size_t)s->width.in * s->channels;
    b->output_row = (size_t)s->width.out * s->channels;
    /* A task that is stolen computes again the rows that it shares, so none is very short. */
    int threads = km_threads_for(job->flops);
    b->tasks = threads > 1 ? km_min(4 * threads, km_divide_up(km_output_rows(s), 4)) : 1;
    b->threads = KM_ARRAY(p->arena, progress, km_thread_count());
    km_reserve_scratch(job,
                       (uint64_t)s->height.size * b->input_row + b->output_row + b->table_floats);
}

static void multiply_row(const bands *b, int part, const float *left, float *out, size_t offset,
                         int pixels)
{
    km_product product = b->products[part];
    km_bind_residual(&product.epilogue, &b->parts[part]);
    product.epilogue = km_epilogue_at(&product.epilogue, 0, offset);
    product.out = out;
    km_multiply_rows(&product, left, product.depth, pixels);
}

static void run_band(void *context, int task, int thread)
{
    const km_job *job = context;
    const bands *b = job->prepared;
    const km_sliding *s = b->sliding;
    const km_job *before = &b->parts[KM_BAND_BEFORE], *depthwise = &b->parts[KM_BAND_DEPTHWISE];
    const km_step *after = b->parts[KM_BAND_AFTER].step;
    float *table = km_thread_scratch(job, thread), *middle = table + b->table_floats;
    float *ring = middle + b->output_row, *out = job->outputs[0]->data;
    const float *source = (before->step ? before : depthwise)->inputs[KM_SOURCE]->data;
    km_input_rows rows = {before->step ? ring : source, before->step ? s->height.size : INT32_MAX};

    int64_t all = km_output_rows(s);
    int newest = b->threads[thread].next_task == task ? b->threads[thread].newest_row : -1;
    for (int row = (int)(all * task / b->tasks); row < all * (task + 1) / b->tasks; row++) {
        for (int line = 0; before->step && line < s->height.size; line++) {
            int needed = km_input_row(s, row, line);
            if (needed <= newest) continue;
            newest = needed;
            multiply_row(b, KM_BAND_BEFORE,
                         source + (size_t)needed * s->width.in * b->products->depth,
                         ring + needed % rows.count * b->input_row, 0, s->width.in);
        }
        float *slid = after ? middle : out + row * b->output_row;
        for (int first = 0; first < s->width.out; first += KM_ROW_PIECE)
            km_slide_along(depthwise, rows, row, first, table, slid);
        if (!after) continue;
        size_t offset = (size_t)row * s->width.out * after->columns;
        multiply_row(b, KM_BAND_AFTER, middle, out + offset, offset, s->width.out);
    }
    b->threads[thread] = (progress){task + 1, newest};
}

static void run_bands(km_job *job)
{
    const bands *b = job->prepared;
    for (int thread = 0; thread < km_thread_count(); thread++) b->threads[thread].next_task = -1;
    km_parallel(run_band, job, b->tasks, km_threads_for(job->flops));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_BANDS, run_bands, prepare_bands, sizeof(bands)},
    {0},
};
const km_feature km_cpu_bands = {km_cpu_role, PRIMITIVES};
