/* Convolution as a matrix product whose left rows are pointed at, one tile at a time. */
#include "cpu/conv.h"

#include "base/parallel.h"
#include "cpu/kernels/elementwise.h"
#include "cpu/statics.h"

enum { FEWEST_POINTED_CHANNELS = 8, POINTER_FLOATS = sizeof(void *) / sizeof(float) };

static int count_lines(const km_sliding *s) { return s->spans[0].size * s->spans[1].size; }

static int patch_floats(const km_convolution *c) { return c->product.depth + 4; }

static void prepare_conv(km_program *p, km_step *step)
{
    km_convolution *c = step->options;
    const km_sliding *s = &c->sliding;
    int filters = s->ending.columns;
    int channels = s->channels / c->groups;
    int depth = km_size_times(km_taps(s), channels);
    int pixels = km_output_rows(s) * s->spans[2].out;
    step->flops = 2.0 * pixels * depth * filters;
    c->zeros = KM_ARRAY(p->arena, float, (uint64_t)s->channels * s->spans[2].size + 4);
    c->copies_patches = channels < FEWEST_POINTED_CHANNELS;
    c->blocking = km_plan_blocks(pixels, depth, filters, filters / c->groups);
    int taps = c->copies_patches ? 1 : km_taps(s);
    c->product = (km_product){taps, depth / taps, NULL, filters, NULL, filters};

    uint64_t floats = ((uint64_t)km_taps(s) * KM_MAX_TILE_ROWS + count_lines(s)) * POINTER_FLOATS;
    if (c->copies_patches) floats += (uint64_t)KM_MAX_TILE_ROWS * patch_floats(c);
    uint64_t winograd_floats = km_prepare_winograd(p, step);
    km_prepare_ending(p, step, c->winograd);
    km_reserve_scratch(step, floats > winograd_floats ? floats : winograd_floats);
    c->product.packed = km_packed(p, step->inputs[KM_KERNEL], depth, filters);
    step->inputs[KM_KERNEL] = NULL;
}

/* Where a task is in the output, and the input rows that its window covers there. */
typedef struct {
    const km_convolution *conv;
    const float *input;  /* at the group's first channel */
    const float **lines; /* NULL in the padding */
    int line_count, row, x;
} cursor;

static void find_lines(cursor *at)
{
    const km_sliding *s = &at->conv->sliding;
    for (int line = 0; line < at->line_count; line++) {
        int row = km_input_row(s, at->row, line);
        at->lines[line] = row < 0 ? NULL : at->input + (size_t)row * s->spans[2].in * s->channels;
    }
}

/* Fills in row `r` of the tile's pieces, with pointers to each tap or to a copy in `patch`. */
static void take_pixel(cursor *at, const float **pieces, float *patch)
{
    const km_convolution *c = at->conv;
    const km_span *span = &c->sliding.spans[2];
    if (at->x == span->out) {
        at->x = 0;
        at->row++;
        find_lines(at);
    }
    int channels = c->sliding.channels;
    int left = at->x++ * span->stride - span->before;
    bool is_run = patch && c->groups == 1 && span->dilation == 1 && left >= 0 &&
                  left + span->size <= span->in;
    int taps = is_run ? 1 : span->size;
    int floats = is_run ? span->size * channels : channels / c->groups;
    if (patch) *pieces = patch;
    for (int line = 0; line < at->line_count; line++) {
        const float *row = at->lines[line];
        for (int tap = 0, x = left; tap < taps; tap++, x += span->dilation) {
            const float *pixel =
                row && x >= 0 && x < span->in ? row + (size_t)x * channels : c->zeros;
            if (patch) {
                km_copy_floats_roughly(pixel, patch, floats);
                patch += floats;
            } else {
                *pieces = pixel;
                pieces += KM_MAX_TILE_ROWS;
            }
        }
    }
}

/*
 * Away from the sides, each line of the window is one run of floats, and so one piece.
 * Returns false, having done nothing, when these pixels are not all like that.
 */
static bool take_runs(cursor *at, const float **pieces, int count)
{
    const km_convolution *c = at->conv;
    const km_span *span = &c->sliding.spans[2];
    int left = at->x * span->stride - span->before;
    if (c->groups > 1 || span->dilation > 1 || left < 0 || count > span->out - at->x ||
        left + (count - 1) * span->stride + span->size > span->in)
        return false;
    size_t channels = c->sliding.channels;
    for (int line = 0; line < at->line_count; line++, pieces += KM_MAX_TILE_ROWS) {
        const float *row = at->lines[line];
        const float *run = row ? row + left * channels : c->zeros;
        size_t step = row ? span->stride * channels : 0;
        for (int r = 0; r < count; r++, run += step) pieces[r] = run;
    }
    at->x += count;
    return true;
}

static void convolve_block(void *context, int task, int thread)
{
    const km_step *step = context;
    const km_convolution *c = step->options;
    const km_sliding *s = &c->sliding;
    km_product_block block = km_block_of(&c->blocking, &c->product, task);
    const km_product *product = &block.product;
    int group = block.column / (s->ending.columns / c->groups);

    const float **pieces = (const float **)km_thread_scratch(step, thread);
    cursor at = {c,
                 (float *)step->inputs[KM_SOURCE]->data + (size_t)group * (s->channels / c->groups),
                 pieces + (size_t)km_taps(s) * KM_MAX_TILE_ROWS,
                 count_lines(s),
                 block.row / s->spans[2].out,
                 block.row % s->spans[2].out};
    float *patches = (float *)(at.lines + at.line_count);
    find_lines(&at);
    km_product by_lines = *product;
    by_lines.taps = at.line_count;
    by_lines.depth = s->spans[2].size * s->channels;
    int most = km_tile_rows();
    for (int row = 0, count; row < block.rows; row += count) {
        count = km_next_tile_rows(block.rows - row, most);
        bool has_runs = take_runs(&at, pieces, count);
        for (int r = 0; r < count && !has_runs; r++)
            take_pixel(&at, pieces + r,
                       c->copies_patches ? patches + (size_t)r * patch_floats(c) : NULL);
        km_multiply_tile(has_runs ? &by_lines : product, pieces, row, count);
        km_finish_later(&product->epilogue, product->out + row * product->out_stride, count,
                        product->columns, product->out_stride);
    }
}

static void run_conv(km_step *step)
{
    km_convolution *c = step->options;
    c->product.out = step->outputs[0]->data;
    c->product.epilogue = km_epilogue_of(step);
    if (c->winograd && km_run_winograd(step)) return;
    km_parallel(convolve_block, step, c->blocking.tasks, c->blocking.threads);
}

const km_op km_conv_op = {"convolution", run_conv, prepare_conv, KM_OP_EPILOGUE};

/* Splits the last axis into [groups, rest], or with 0 groups joins the last two. */
static km_value *regroup(km_program *p, km_value *x, int groups)
{
    km_shape shape = x->shape;
    int last = shape.dims[--shape.rank];
    if (groups) {
        km_shape_append(&shape, groups);
        km_shape_append(&shape, last / groups);
    } else {
        shape.dims[shape.rank - 1] = km_size_times(shape.dims[shape.rank - 1], last);
    }
    return km_reshape(p, x, shape);
}

/* A group must start on a panel, so others get filters of zeros that are dropped afterwards. */
static km_value *conv_with_wider_groups(km_program *p, km_value *x, km_value *kernel,
                                        const km_window *window, int groups)
{
    int filters = km_dim(kernel, -1) / groups;
    int before[KM_MAX_RANK] = {0};
    int after[KM_MAX_RANK] = {0};
    after[km_rank(kernel)] = KM_PANEL - filters % KM_PANEL;
    kernel = regroup(p, km_pad(p, regroup(p, kernel, groups), before, after, 0), 0);
    x = regroup(p, km_conv(p, x, kernel, window, groups), groups);
    return regroup(p, km_slice(p, x, -1, 0, filters, 1), 0);
}

static bool is_pointwise(const km_window *window)
{
    for (int axis = 0; axis < window->rank; axis++)
        if (window->size[axis] != 1 || window->stride[axis] != 1 ||
            (!window->same && (window->before[axis] || window->after[axis])))
            return false;
    return true;
}

km_value *km_conv(km_program *p, km_value *x, km_value *kernel, const km_window *window, int groups)
{
    km_convolution options = {.sliding.pads_with_zeros = true, .groups = groups};
    int filters = km_dim(kernel, -1);
    km_shape shape = km_slide(x, window, filters, &options.sliding);
    int channels = options.sliding.channels;
    if (groups < 1 || filters < 1 || filters % groups ||
        (channels != KM_UNKNOWN && channels % groups))
        km_fail(KM_BAD_CONFIG, "%d groups do not divide %d channels and %d filters.", groups,
                channels, filters);
    km_check_kernel(x, kernel, window, km_size_over(channels, groups));
    x = km_cast(p, x, KM_FLOAT32);
    kernel = km_cast(p, kernel, KM_FLOAT32);
    channels = km_dim(kernel, -2);

    if (groups == 1 && is_pointwise(window))
        return km_matmul(p, x, km_reshape(p, kernel, KM_SHAPE(channels, filters)));
    if (groups > 1 && channels == 1)
        return km_depthwise(p, x, km_squeeze(p, regroup(p, kernel, groups), -3), window);
    if (groups > 1 && filters / groups % KM_PANEL)
        return conv_with_wider_groups(p, x, kernel, window, groups);
    if (!kernel->is_static)
        km_fail(KM_UNSUPPORTED, "a convolution's kernel must be a weight or a constant.");
    return km_emit_ending(p, &km_conv_op, x, kernel, KM_OPTIONS(options), &shape);
}
