/* Depthwise convolution and pooling, which both work on channels one by one. */
#include "base/parallel.h"
#include "cpu/kernels/window.h"
#include "cpu/window.h"

/* Long rows go in pieces, to bound the table and to give one-dimensional work several tasks. */
enum { PIECE = 32 * KM_DEPTHWISE_PIXELS };

typedef struct {
    km_sliding sliding;
    int is_max;
    int spread; /* a line of the table for each tap along the width, or 1 */
    int pieces;
    const float *padding;
    km_window_row row;
} channelwise;

static void prepare(km_program *p, km_step *step)
{
    channelwise *c = step->options;
    const km_sliding *s = &c->sliding;
    const km_span *x = &s->spans[2];
    bool is_pool = step->op == &km_pool_op;
    bool shares_taps = x->dilation == 1 && (is_pool ? x->stride <= x->size
                                                    : km_has_depthwise_kernel(x->size, x->stride));
    c->spread = shares_taps ? 1 : x->size;
    c->pieces = km_divide_up(x->out, PIECE);
    km_window_row *row = &c->row;
    row->width = x->size / c->spread;
    row->stride = shares_taps ? x->stride : 1;
    row->lines = km_taps(s) / row->width;
    int pixels = km_round_up(km_min(x->out, PIECE), KM_DEPTHWISE_PIXELS);
    row->pitch = km_size(((int64_t)pixels - 1) * row->stride + row->width);
    row->channels = s->channels;
    km_reserve_scratch(step, (uint64_t)row->lines * row->pitch * (sizeof(void *) / sizeof(float)));

    float *padding = KM_ARRAY(p->arena, float, s->channels + 4);
    for (int i = 0; c->is_max && !s->pads_with_zeros && i < s->channels; i++)
        padding[i] = -__builtin_inff();
    c->padding = padding;
    if (!is_pool) km_prepare_ending(p, step, true);
    step->flops = (is_pool ? 1.0 : 2.0) * km_count(step->outputs[0]) * km_taps(s);
}

static void run_piece(void *context, int task, int thread)
{
    const km_step *step = context;
    const channelwise *c = step->options;
    const km_sliding *s = &c->sliding;
    const km_span *x = &s->spans[2];
    int output_row = task / c->pieces;
    int first = task % c->pieces * PIECE;
    const float **table = (const float **)km_thread_scratch(step, thread);
    km_window_row row = c->row;
    row.table = table;
    row.pixels = km_min(PIECE, x->out - first);
    row.out = (float *)step->outputs[0]->data + ((size_t)output_row * x->out + first) * s->channels;

    for (int line = 0; line < row.lines; line++, table += row.pitch) {
        int input_row = km_input_row(s, output_row, line / c->spread);
        const float *pixels = step->inputs[KM_SOURCE]->data;
        if (input_row > 0) pixels += (size_t)input_row * x->in * s->channels;
        km_pixel_run run = {pixels, c->padding, input_row < 0 ? 0 : x->in, s->channels};
        km_point_at_pixels(&run, first * x->stride + line % c->spread * x->dilation - x->before,
                           x->stride / row.stride, row.pitch, table);
    }
    if (step->op == &km_pool_op) {
        km_pool_row(&row, c->is_max, s->pads_with_zeros ? NULL : c->padding);
        return;
    }
    km_depthwise_row(&row, step->inputs[KM_KERNEL]->data, &s->ending.prepared);
}

static void run(km_step *step)
{
    const channelwise *c = step->options;
    km_parallel(run_piece, step, km_output_rows(&c->sliding) * c->pieces,
                km_threads_for(4 * step->flops));
}

const km_op km_depthwise_op = {"depthwise", run, prepare, KM_OP_EPILOGUE};
const km_op km_pool_op = {"pool", run, prepare};

km_value *km_depthwise(km_program *p, km_value *x, km_value *kernel, const km_window *window)
{
    channelwise options = {.sliding.pads_with_zeros = true};
    km_slide(x, window, 1, &options.sliding);
    km_check_kernel(x, kernel, window, km_dim(x, -1));
    x = km_repeat(p, km_cast(p, x, KM_FLOAT32), -1, km_dim(kernel, -1));
    int filters = km_size_times(km_dim(kernel, -2), km_dim(kernel, -1));
    km_shape shape = km_slide(x, window, filters, &options.sliding);
    kernel = km_cast(p, kernel, KM_FLOAT32);
    return km_emit_ending(p, &km_depthwise_op, x, kernel, KM_OPTIONS(options), &shape);
}

km_value *km_pool(km_program *p, km_reduction kind, km_value *x, const km_window *window)
{
    channelwise options = {.is_max = kind == KM_MAX};
    km_shape shape = km_slide(x, window, km_dim(x, -1), &options.sliding);
    x = km_cast(p, x, KM_FLOAT32);
    return km_emit_ending(p, &km_pool_op, x, NULL, KM_OPTIONS(options), &shape);
}
