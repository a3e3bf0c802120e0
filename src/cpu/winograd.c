/* When Winograd's convolution pays, and its split into tasks of a few blocks each. */
#include "cpu/kernels/winograd.h"
#include "cpu/conv.h"
#include "cpu/statics.h"
#include "passes/passes.h"

enum {
    /* Larger weights than this cost more to stream and to keep than they save on a small image. */
    SMALL_WEIGHT_FLOATS = 384 * 1024,
    FEWEST_BLOCKS_FOR_LARGE_WEIGHTS = 32,
    /* What a task's transformed inputs and products may take of L2. */
    TASK_FLOATS = 48 * 1024,
    FEWEST_TASK_BLOCKS = 16
};

struct km_winograd {
    int n, positions; /* the side of an output block, and the products that each block takes */
    int blocks_down, blocks_across, blocks;
    int tasks, task_blocks, threads;
    size_t input_row, product_row;           /* floats for a block at one position */
    size_t input_position, product_position; /* and for all of a task's */
    const float *weights;
    bool met_non_finite;
};

static void transform_weights(const km_form *form, const float *plain, float *out)
{
    km_winograd_weights((int)form->block_side, plain, form->rows, form->columns, out);
}

/* The side of an output block: 4, 2, or 0 for direct convolution. */
static int choose_block(const km_sliding *s, double filters)
{
    double channels = s->channels;
    double least = 9 * channels * filters * s->height.out * s->width.out;
    int best = 0;
    for (int n = 2; n <= 4; n += 2) {
        double positions = (n + 2) * (n + 2);
        int blocks = km_divide_up(s->height.out, n) * km_divide_up(s->width.out, n);
        if (positions * channels * filters > SMALL_WEIGHT_FLOATS &&
            blocks < FEWEST_BLOCKS_FOR_LARGE_WEIGHTS)
            continue;
        /* In multiply-adds; a transform costs about 8 for each value that it reads or writes. */
        double cost = blocks * positions * (channels * filters + 8 * (channels + filters));
        if (cost < least) {
            least = cost;
            best = n;
        }
    }
    return best;
}

/* Positions an odd number of cache lines apart do not compete for the same sets. */
static size_t position_stride(size_t floats) { return ((floats + 15) / 16 | 1) * 16; }

uint64_t km_prepare_winograd(km_program *p, km_job *job)
{
    km_convolution *c = job->prepared;
    const km_sliding *s = c->sliding;
    int filters = job->step->columns;
    int n = km_allows_winograd(job->step) ? choose_block(s, filters) : 0;
    if (!n) return 0;
    km_winograd *w = c->winograd = KM_NEW(p->arena, km_winograd);
    w->n = n;
    w->positions = (n + 2) * (n + 2);
    w->blocks_down = km_divide_up(s->height.out, n);
    w->blocks_across = km_divide_up(s->width.out, n);
    w->blocks = s->batch * s->depth.out * w->blocks_down * w->blocks_across;
    w->input_row = km_round_up(s->channels, 8);
    w->product_row = km_round_up(filters, KM_PANEL);
    w->threads = km_threads_for(job->flops / 2);

    /* Each task reads all the weights, so the larger they are the more blocks should share them. */
    uint64_t weight_floats = w->positions * km_packed_floats(s->channels, filters);
    int fitting = (int)(TASK_FLOATS / w->positions / (w->input_row + w->product_row));
    int wanted =
        km_max(fitting, FEWEST_TASK_BLOCKS * (weight_floats > SMALL_WEIGHT_FLOATS ? 4 : 1));
    w->tasks = km_min(km_round_up(km_divide_up(w->blocks, wanted), w->threads), w->blocks);
    w->task_blocks = km_round_up(km_divide_up(w->blocks, w->tasks), km_tile_rows());
    w->tasks = km_divide_up(w->blocks, w->task_blocks);
    w->input_position = position_stride(w->input_row * w->task_blocks);
    w->product_position = position_stride(w->product_row * w->task_blocks);

    km_form form = {
        .make = transform_weights, .rows = s->channels, .columns = filters, .block_side = n};
    w->weights = km_derived(p, job->inputs[KM_KERNEL], &form, weight_floats);
    job->packed |= 1U << KM_KERNEL;
    return (uint64_t)w->positions * (w->input_position + w->product_position);
}

typedef struct {
    int row; /* among all output rows */
    int y, x;
} corner;

static corner corner_of(const km_convolution *c, int block)
{
    const km_winograd *w = c->winograd;
    int band = block / w->blocks_across;
    int y = band % w->blocks_down * w->n;
    return (corner){
        .row = band / w->blocks_down * c->sliding->height.out + y,
        .y = y,
        .x = block % w->blocks_across * w->n,
    };
}

static void transform_inputs(const km_job *job, int source, int first, int count, float *inputs)
{
    const km_convolution *c = job->prepared;
    const km_winograd *w = c->winograd;
    const km_sliding *s = c->sliding;
    int channels = km_source_row(job, source, -1).channels;
    /* Blocks side by side share their pointers. */
    for (int block = first, blocks; block < first + count; block += blocks) {
        corner at = corner_of(c, block);
        blocks = km_min(km_min(first + count - block, w->blocks_across - at.x / w->n),
                        (KM_WINOGRAD_PITCH - 2) / 4);
        const float *pixels[6 * KM_WINOGRAD_PITCH];
        for (int line = 0; line < w->n + 2; line++) {
            /* A line of the block is the first that its own output row reads, or a later one. */
            int lowest = km_min(line, s->height.out - 1 - at.y);
            int row = line - lowest < 3 ? km_input_row(s, at.row + lowest, line - lowest) : -1;
            km_pixel_run run = km_source_row(job, source, row);
            km_point_at_pixels(&run, at.x - s->width.before, 1, blocks * w->n + 2,
                               pixels + line * KM_WINOGRAD_PITCH);
        }
        for (int i = 0; i < blocks; i++, inputs += w->input_row)
            km_winograd_input(w->n, pixels + i * w->n, channels, inputs, w->input_position);
    }
}

static void transform_outputs(const km_job *job, int first, int count, const float *products)
{
    const km_convolution *c = job->prepared;
    km_winograd *w = c->winograd;
    const km_sliding *s = c->sliding;
    int filters = c->product.columns;
    for (int i = 0; i < count; i++) {
        corner at = corner_of(c, first + i);
        size_t offset = ((size_t)at.row * s->width.out + at.x) * filters;
        km_winograd_block block = {
            .out = c->product.out + offset,
            .row_stride = (size_t)s->width.out * filters,
            .rows = km_min(w->n, s->height.out - at.y),
            .columns = km_min(w->n, s->width.out - at.x),
            .filters = filters,
            .epilogue = km_epilogue_at(&c->product.epilogue, 0, offset),
        };
        if (!km_winograd_output(w->n, products + i * w->product_row, w->product_position, &block))
            w->met_non_finite = true;
    }
}

static void run_task(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_convolution *c = job->prepared;
    const km_winograd *w = c->winograd;
    int first = task * w->task_blocks;
    int count = km_min(w->task_blocks, w->blocks - first);
    float *inputs = km_thread_scratch(job, thread);
    float *products = inputs + w->positions * w->input_position;

    int channels = c->sliding->channels, joined = c->sliding->joined_channels;
    transform_inputs(job, 0, first, count, inputs);
    if (joined) transform_inputs(job, 1, first, count, inputs + channels - joined);
    km_product product =
        km_plain_product(channels, w->weights, (int)w->product_row, products, w->product_row);
    for (int position = 0; position < w->positions; position++) {
        km_multiply_rows(&product, inputs + position * w->input_position, w->input_row, count);
        product.packed += channels * w->product_row;
        product.out += w->product_position;
    }
    transform_outputs(job, first, count, products);
}

bool km_run_winograd(km_job *job)
{
    km_winograd *w = ((km_convolution *)job->prepared)->winograd;
    w->met_non_finite = false;
    km_parallel(run_task, job, w->tasks, w->threads);
    return !w->met_non_finite;
}
