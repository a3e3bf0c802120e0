/* Convolution as a matrix product whose left rows are pointed at, one tile at a time. */
#include "cpu/conv.h"

#include "cpu/kernels/elementwise.h"
#include "cpu/statics.h"

enum { FEWEST_POINTED_CHANNELS = 8 };

static int patch_floats(const km_convolution *c) { return c->product.depth + 4; }

_Static_assert(KM_GROUP_FILTERS % KM_PANEL == 0, "each group starts on a panel");

static void pack_kernel(km_job *job)
{
    km_product *product = &((km_convolution *)job->prepared)->product;
    product->packed =
        km_packed_input(job, KM_KERNEL, product->taps * product->depth, product->columns);
}

/* A window that is not in one place. Only what Winograd's method leaves comes here. */
static bool is_scattered(const km_sliding *s) { return s->joined_channels || s->is_doubled[0]; }

static void prepare_conv(km_program *p, km_job *job)
{
    km_convolution *c = job->prepared;
    const km_sliding *s = c->sliding = job->attributes;
    int filters = job->step->columns;
    int channels = s->channels / s->groups;
    int depth = km_size_times(km_taps(s), channels);
    int pixels = km_output_rows(s) * s->width.out;
    job->flops = 2.0 * pixels * depth * filters;
    c->zeros = KM_ARRAY(p->arena, float, (uint64_t)s->channels * s->width.size + 8);
    c->copies_patches = channels < FEWEST_POINTED_CHANNELS || is_scattered(s);
    c->blocking = km_plan_blocks(pixels, depth, filters, filters / s->groups);
    int taps = c->copies_patches ? 1 : km_taps(s);
    c->product = (km_product){
        .taps = taps, .depth = depth / taps, .columns = filters, .out_stride = filters};

    uint64_t floats =
        ((uint64_t)km_taps(s) * KM_MAX_TILE_ROWS + km_window_lines(s)) * KM_POINTER_FLOATS;
    if (c->copies_patches) floats += (uint64_t)KM_MAX_TILE_ROWS * patch_floats(c);
    uint64_t other_floats = km_prepare_winograd(p, job);
    if (!c->winograd && s->groups == 1 && !c->copies_patches)
        other_floats =
            km_prepare_skipping(&c->skipping, job, &c->product, pixels, km_point_at_taps);
    c->product.epilogue = km_prepare_epilogue(p, job, c->winograd);
    km_reserve_scratch(job, floats > other_floats ? floats : other_floats);
    if (!c->winograd) pack_kernel(job);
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
    const km_sliding *s = at->conv->sliding;
    for (int line = 0; line < at->line_count; line++) {
        int row = km_input_row(s, at->row, line);
        at->lines[line] = row < 0 ? NULL : at->input + (size_t)row * s->width.in * s->channels;
    }
}

/* Fills in row `r` of the tile's pieces, with pointers to each tap or to a copy in `patch`. */
static void take_pixel(cursor *at, const float **pieces, float *patch)
{
    const km_convolution *c = at->conv;
    const km_window_axis *width = &c->sliding->width;
    if (at->x == width->out) {
        at->x = 0;
        at->row++;
        find_lines(at);
    }
    int channels = c->sliding->channels;
    int left = at->x++ * width->stride - width->before;
    bool is_run = patch && c->sliding->groups == 1 && width->dilation == 1 && left >= 0 &&
                  left + width->size <= width->in;
    int taps = is_run ? 1 : width->size;
    int floats = is_run ? width->size * channels : channels / c->sliding->groups;
    for (int line = 0; line < at->line_count; line++) {
        const float *row = at->lines[line];
        for (int tap = 0, x = left; tap < taps; tap++, x += width->dilation) {
            const float *pixel =
                row && x >= 0 && x < width->in ? row + (size_t)x * channels : c->zeros;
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
 * Away from the sides, each line of the window is one run of floats, and so one piece. Takes as
 * many of the tiles as are like that. Returns false, having done nothing, when the first is not.
 */
static bool take_runs(cursor *at, const float **pieces, km_tiles *tiles)
{
    const km_convolution *c = at->conv;
    const km_window_axis *width = &c->sliding->width;
    int left = at->x * width->stride - width->before, spare = width->in - width->size - left;
    int pixels = km_min(spare / width->stride + 1, width->out - at->x);
    if (c->sliding->groups > 1 || width->dilation > 1 || left < 0 || spare < 0 ||
        pixels < tiles->rows)
        return false;
    tiles->count = km_min(tiles->count, pixels / tiles->rows);
    size_t channels = c->sliding->channels;
    tiles->step = tiles->rows * width->stride * channels;
    for (int line = 0; line < at->line_count; line++, pieces += KM_MAX_TILE_ROWS) {
        const float *row = at->lines[line];
        if (!row) tiles->count = 1;
        const float *run = row ? row + left * channels : c->zeros;
        size_t step = row ? width->stride * channels : 0;
        for (int r = 0; r < tiles->rows; r++, run += step) pieces[r] = run;
    }
    at->x += tiles->rows * tiles->count;
    return true;
}

static void convolve_block(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_convolution *c = job->prepared;
    const km_sliding *s = c->sliding;
    km_product_block block = km_block_of(&c->blocking, &c->product, task);
    const km_product *product = &block.product;
    int group = block.column / (c->product.columns / s->groups);

    const float **pieces = (const float **)km_thread_scratch(job, thread);
    cursor at = {
        .conv = c,
        .input = (float *)job->inputs[KM_SOURCE]->data + (size_t)group * (s->channels / s->groups),
        .lines = pieces + (size_t)km_taps(s) * KM_MAX_TILE_ROWS,
        .line_count = km_window_lines(s),
        .row = block.row / s->width.out,
        .x = block.row % s->width.out,
    };
    float *patches = (float *)(at.lines + at.line_count);
    if (!is_scattered(s)) find_lines(&at);
    km_product by_lines = *product;
    by_lines.taps = at.line_count;
    by_lines.depth = s->width.size * s->channels;
    for (int row = 0, count; row < block.rows; row += count) {
        km_tiles tiles = {pieces, row};
        km_choose_next_tiles(product, block.rows - row, &tiles);
        bool has_runs = !is_scattered(s) && take_runs(&at, pieces, &tiles);
        for (int r = 0; r < tiles.rows && !has_runs; r++) {
            tiles.count = 1;
            float *patch = c->copies_patches ? patches + (size_t)r * patch_floats(c) : NULL;
            pieces[r] = patch;
            if (is_scattered(s))
                km_gather_patch(job, block.row + row + r, patch);
            else
                take_pixel(&at, pieces + r, patch);
        }
        km_multiply_tiles(has_runs ? &by_lines : product, &tiles);
        count = tiles.rows * tiles.count;
        km_finish_later(&product->epilogue, product->out + row * product->out_stride, count,
                        product->columns, product->out_stride);
    }
}

static void run_conv(km_job *job)
{
    km_convolution *c = job->prepared;
    c->product.out = job->outputs[0]->data;
    km_bind_residual(&c->product.epilogue, job);
    if (c->winograd && km_run_winograd(job)) return;
    if (km_run_skipping(&c->skipping)) return;
    if (!c->product.packed) pack_kernel(job);
    km_parallel(convolve_block, job, c->blocking.tasks, c->blocking.threads);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_CONVOLUTION, run_conv, prepare_conv, sizeof(km_convolution)},
    {0},
};
const km_feature km_cpu_convolution = {km_cpu_role, PRIMITIVES};
