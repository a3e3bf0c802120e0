/* Products and lookups that read compressed weights where they lie. */
#include "cpu/compressed.h"

#include "cpu/epilogue.h"
#include "cpu/jobs.h"
#include "cpu/kernels/compressed.h"
#include "cpu/kernels/gemm.h"
#include "cpu/statics.h"
#include "ir/build.h"

#include <string.h>

enum {
    /* Up to this many rows each read the levels. Past that it is quicker to make floats of them. */
    FEW_ROWS = 8,
    FEW_ROWS_OF_HALVES = 4,
    /* They take long lines, for the prefetcher, or else few lines, which each group revisits. */
    LONGEST_LINE = 4096,
    TRANSPOSED_LINES = 32,
    SHARED_LINES = 128, /* which stay in L2 from one row to the next */

    /* A block of floats and the sums so far stay in L2. Fewer rows leave room for longer lines. */
    BLOCK_FLOATS = 32768,
    BLOCK_COLUMNS = 128,
    WIDE_BLOCK_COLUMNS = 512,
    ROWS_FOR_WIDE_BLOCKS = 32
};

typedef struct {
    km_compressed matrix;
    km_epilogue epilogue;
    int rows, row_blocks;
    bool has_few_rows;
    int block_columns;
    int width, cuts, task_columns; /* each `width` columns are cut into tasks of their own */
    int tasks, threads;
    km_scaled_row scaled[FEW_ROWS];
} compressed_product;

/* What a task gives. */
typedef struct {
    int row, rows, column, columns;
} area;

static area area_of(const compressed_product *c, int task)
{
    int row_block = task % c->row_blocks, cut = task / c->row_blocks;
    int row = km_part_start(c->rows, c->row_blocks, row_block);
    int within = cut % c->cuts * c->task_columns;
    return (area){
        .row = row,
        .rows = km_part_start(c->rows, c->row_blocks, row_block + 1) - row,
        .column = cut / c->cuts * c->width + within,
        .columns = km_min(c->task_columns, c->width - within),
    };
}

static void finish_row(const km_job *job, int row, int column, int columns, const float *sums)
{
    const compressed_product *c = job->prepared;
    size_t offset = (size_t)row * job->step->columns + column;
    km_epilogue epilogue = km_epilogue_at(&c->epilogue, column, offset);
    km_finish(&epilogue, sums, (float *)job->outputs[0]->data + offset, columns, columns);
}

/* At most `block_columns`, through floats. */
static void multiply_expanded(const km_job *job, area part, float *scratch)
{
    const compressed_product *c = job->prepared;
    int depth = c->matrix.depth, block_depth = BLOCK_FLOATS / c->block_columns;
    const float *left = (float *)job->inputs[KM_SOURCE]->data + (size_t)part.row * depth;
    float *sums = scratch + BLOCK_FLOATS;
    km_product product = km_plain_product(0, scratch, part.columns, sums, c->block_columns);
    bool is_whole = depth <= block_depth;
    if (is_whole) {
        product.out_stride = job->step->columns;
        size_t offset = part.row * product.out_stride + part.column;
        product.out = (float *)job->outputs[0]->data + offset;
        product.epilogue = km_epilogue_at(&c->epilogue, part.column, offset);
    }
    km_level_block block = {.matrix = &c->matrix, .column = part.column, .columns = part.columns};
    for (; block.row < depth; block.row += block_depth, product.epilogue.residual = sums) {
        product.depth = block.rows = km_min(depth - block.row, block_depth);
        km_expand_block(&block, scratch);
        km_multiply_rows(&product, left + block.row, depth, part.rows);
    }
    for (int r = 0; r < part.rows && !is_whole; r++)
        finish_row(job, part.row + r, part.column, part.columns, sums + r * c->block_columns);
}

/* A block of at most LONGEST_LINE columns, straight from the levels. */
static void multiply_directly(const km_job *job, area part, float *scratch)
{
    const compressed_product *c = job->prepared;
    int depth = c->matrix.depth, group = c->matrix.group_size ? c->matrix.group_size : depth;
    int most = part.rows > 1 && !km_is_transposed(&c->matrix) ? SHARED_LINES : KM_MOST_BLOCK_ROWS;
    int stride = km_round_up(part.columns, KM_LEVELS_AT_ONCE);
    float *totals = memset(scratch + 2 * stride, 0, (size_t)part.rows * stride * sizeof(float));
    km_level_block block = {.matrix = &c->matrix, .column = part.column, .columns = part.columns};
    for (; block.row < depth; block.row += block.rows) {
        block.rows = km_min(km_min(depth - block.row, group - block.row % group), most);
        for (int r = 0; r < part.rows; r++)
            km_add_block_product(&block, &c->scaled[r], scratch, totals + r * stride);
    }
    for (int r = 0; r < part.rows; r++)
        finish_row(job, r, part.column, part.columns, totals + r * stride);
}

typedef struct {
    const km_job *job;
    void (*multiply)(const km_job *job, area part, float *scratch);
    int columns; /* that it takes at once */
} method;

static void multiply_task(void *context, int task, int thread)
{
    const method *how = context;
    area whole = area_of(how->job->prepared, task), part = whole;
    for (int done = 0; done < whole.columns; done += how->columns) {
        part.column = whole.column + done;
        part.columns = km_min(how->columns, whole.columns - done);
        how->multiply(how->job, part, km_thread_scratch(how->job, thread));
    }
}

static bool scale_rows(compressed_product *c, const float *left)
{
    int depth = c->matrix.depth;
    for (int r = 0; r < c->rows; r++, left += depth)
        if (!km_scale_row(c->matrix.encoding, left, depth, &c->scaled[r])) return false;
    return true;
}

static void run_product(km_job *job)
{
    compressed_product *c = job->prepared;
    km_bind_residual(&c->epilogue, job);
    method how = {job, multiply_expanded, c->block_columns};
    if (c->has_few_rows && scale_rows(c, job->inputs[KM_SOURCE]->data))
        how = (method){job, multiply_directly,
                       km_is_transposed(&c->matrix) ? TRANSPOSED_LINES : LONGEST_LINE};
    km_parallel(multiply_task, &how, c->tasks, c->threads);
}

static void plan_tasks(compressed_product *c, int columns)
{
    c->threads = km_threads_for(2.0 * km_max(c->rows, 2) * c->matrix.depth * columns);
    c->width = km_is_transposed(&c->matrix) ? columns : c->matrix.width;
    int parts = columns / c->width;
    c->has_few_rows =
        c->rows <= (km_has_integer_levels(c->matrix.encoding) ? FEW_ROWS : FEW_ROWS_OF_HALVES);
    bool is_wide = c->rows <= ROWS_FOR_WIDE_BLOCKS && !km_is_transposed(&c->matrix) &&
                   c->width >= WIDE_BLOCK_COLUMNS * c->threads;
    c->block_columns = is_wide ? WIDE_BLOCK_COLUMNS : BLOCK_COLUMNS;
    int cuts = c->has_few_rows ? km_divide_up(c->threads, parts)
                               : km_divide_up(c->width, c->block_columns);
    c->task_columns = km_round_up(km_divide_up(c->width, cuts), KM_LEVELS_AT_ONCE);
    c->cuts = km_divide_up(c->width, c->task_columns);
    int wanted = km_min(km_divide_up(4 * (c->threads - 1), parts * c->cuts), c->rows / 32);
    c->row_blocks = km_max(km_divide_up(c->rows, BLOCK_FLOATS / c->block_columns), wanted);
    c->tasks = km_size_times(c->row_blocks, parts * c->cuts);
}

static bool take_product(km_program *p, km_job *job)
{
    km_compressed matrix;
    if (!job->executable || !km_find_compressed(job->step, &matrix)) return false;
    if (matrix.parts > 1 && matrix.width > 1 && matrix.width < KM_LEVELS_AT_ONCE) return false;
    if (!matrix.weight->data) km_weight_storage(matrix.weight); /* it was never written */
    matrix.weight->in_use = true;
    job->packed |= 1U << KM_KERNEL;
    if (matrix.scales) km_resolve(p, matrix.scales);
    if (matrix.zeros) km_resolve(p, matrix.zeros);

    compressed_product *c = job->prepared = KM_NEW(p->arena, compressed_product);
    c->matrix = matrix;
    c->epilogue = km_prepare_epilogue(p, job, false);
    c->rows = ((const km_matrices *)job->attributes)->rows;
    plan_tasks(c, job->step->columns);
    uint64_t room = (uint64_t)matrix.depth + KM_LEVELS_AT_ONCE;
    for (int r = 0; r < c->rows && c->has_few_rows; r++)
        c->scaled[r] = (km_scaled_row){
            .values = KM_ARRAY(p->arena, float, room),
            .high = KM_ARRAY(p->arena, int16_t, room),
            .low = KM_ARRAY(p->arena, int16_t, room),
        };
    int block_rows = km_divide_up(c->rows, c->row_blocks);
    km_reserve_scratch(job, km_max(BLOCK_FLOATS + block_rows * c->block_columns,
                                   c->has_few_rows ? (2 + c->rows) * LONGEST_LINE : 0));
    job->flops = 2.0 * c->rows * matrix.depth * job->step->columns;
    job->run = run_product;
    return true;
}

static void run_lookup(km_job *job)
{
    km_value *table = job->inputs[0];
    const km_value *indices = job->inputs[1];
    bool wraps = ((const km_gathering *)job->attributes)->wraps;
    int length = km_dim(table, 0), width = km_count(table) / length;
    float *out = job->outputs[0]->data;
    for (int i = 0, count = km_count(indices); i < count; i++, out += width) {
        int64_t index = km_load_integer(indices->dtype, indices->data, i);
        km_expand_numbers(km_viewed(table)->weight, km_checked_index(index, length, wraps) * width,
                          width, out);
    }
}

static bool take_lookup(km_program *p, km_job *job)
{
    (void)p;
    km_weight *weight = km_viewed(job->inputs[0])->weight;
    if (!job->executable || !weight || !weight->packing.encoding ||
        job->inputs[0]->dtype != KM_FLOAT32 || ((const km_gathering *)job->attributes)->axis)
        return false;
    weight->in_use = true;
    job->packed |= 1;
    job->run = run_lookup;
    return true;
}

void km_expand_weight(const km_weight *weight, float *to)
{
    km_expand_numbers(weight, 0, km_shape_count(&weight->shape), to);
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_MATMUL, take_product},
    {KM_GATHER, take_lookup},
    {0},
};
const km_feature km_cpu_compressed = {km_cpu_shortcuts_role, SHORTCUTS};
