/* Depthwise convolution and pooling, which both work on channels one by one. */
#include "cpu/depthwise.h"

void km_prepare_channelwise(km_program *p, km_job *job)
{
    km_channelwise *c = job->prepared;
    const km_sliding *s = job->attributes;
    const km_window_axis *x = &s->width;
    bool is_pool = job->step->primitive == KM_POOL;
    bool shares_taps = x->dilation == 1 && (is_pool ? x->stride <= x->size
                                                    : km_has_depthwise_kernel(x->size, x->stride));
    c->spread = shares_taps ? 1 : x->size;
    c->pieces = km_divide_up(x->out, KM_ROW_PIECE);
    km_window_row *row = &c->row;
    row->width = x->size / c->spread;
    row->stride = shares_taps ? x->stride : 1;
    row->lines = km_taps(s) / row->width;
    int pixels = km_round_up(km_min(x->out, KM_ROW_PIECE), is_pool ? 1 : KM_DEPTHWISE_PIXELS);
    row->pitch = km_size(((int64_t)pixels - 1) * row->stride + row->width);
    row->channels = s->channels;
    km_reserve_scratch(job, (uint64_t)row->lines * row->pitch * KM_POINTER_FLOATS);

    float *padding = KM_ARRAY(p->arena, float, s->channels + 4);
    for (int i = 0; s->pooling == KM_MAX && !s->pads_with_zeros && i < s->channels; i++)
        padding[i] = -__builtin_inff();
    c->padding = padding;
    if (!is_pool) c->epilogue = km_prepare_epilogue(p, job, true);
    job->flops = (is_pool ? 1.0 : 2.0) * km_count(job->outputs[0]) * km_taps(s);
}

void km_slide_along(const km_job *job, km_input_rows input, int output_row, int first,
                    void *scratch, float *out)
{
    const km_channelwise *c = job->prepared;
    const km_sliding *s = job->attributes;
    const km_window_axis *x = &s->width;
    const float **table = (const float **)scratch;
    km_window_row row = c->row;
    row.table = table;
    row.pixels = km_min(KM_ROW_PIECE, x->out - first);
    row.out = out + (size_t)first * s->channels;

    for (int line = 0; line < row.lines; line++, table += row.pitch) {
        int input_row = km_input_row(s, output_row, line / c->spread);
        const float *pixels = input.data;
        if (input_row > 0) pixels += (size_t)(input_row % input.count) * x->in * s->channels;
        km_pixel_run run = {
            .pixels = pixels,
            .padding = c->padding,
            .count = input_row < 0 ? 0 : x->in,
            .channels = s->channels,
        };
        km_point_at_pixels(&run, first * x->stride + line % c->spread * x->dilation - x->before,
                           x->stride / row.stride, row.pitch, table);
    }
    if (job->step->primitive == KM_POOL) {
        km_pool_row(&row, s->pooling == KM_MAX, s->pads_with_zeros ? NULL : c->padding);
        return;
    }
    km_depthwise_row(&row, job->inputs[KM_KERNEL]->data, &c->epilogue);
}

static void run_piece(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_sliding *s = job->attributes;
    int pieces = ((km_channelwise *)job->prepared)->pieces, row = task / pieces;
    km_slide_along(job, (km_input_rows){job->inputs[KM_SOURCE]->data, INT32_MAX}, row,
                   task % pieces * KM_ROW_PIECE, km_thread_scratch(job, thread),
                   (float *)job->outputs[0]->data + (size_t)row * s->width.out * s->channels);
}

static void run(km_job *job)
{
    const km_channelwise *c = job->prepared;
    km_parallel(run_piece, job, km_output_rows(job->attributes) * c->pieces,
                km_threads_for(4 * job->flops));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_DEPTHWISE, run, km_prepare_channelwise, sizeof(km_channelwise)},
    {KM_POOL, run, km_prepare_channelwise, sizeof(km_channelwise)},
    {0},
};
const km_feature km_cpu_channelwise = {km_cpu_role, PRIMITIVES};
