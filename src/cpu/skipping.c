#include "cpu/skipping.h"

#include "cpu/kernels/skipping.h"
#include "cpu/kernels/totals.h"
#include "cpu/kernels/widening.h"

/* The more rows share the copy of a patch the better, while their sums and entries stay in cache.
 */
enum { MOST_ROWS = 256, MOST_LEFT_FLOATS = 256 * 1024 };

static int table_floats(const km_skipping *s)
{
    return km_round_up(
        s->product->taps * s->blocking.block_rows * (int)(sizeof(void *) / sizeof(float)), 16);
}

uint64_t km_prepare_skipping(km_skipping *s, const km_job *job, const km_product *product, int rows,
                             km_pointer point)
{
    int columns = product->columns, depth = product->depth, all = product->taps * depth;
    int most_rows = km_min(MOST_ROWS, MOST_LEFT_FLOATS / km_max(all, 1));
    if (!depth || depth % 4 || columns % (KM_PATCH_COLUMNS / 2) || !most_rows ||
        km_tile_rows() == KM_MAX_TILE_ROWS)
        return 0;
    km_blocking plan = {.rows = rows, .columns = columns, .threads = km_threads_for(job->flops)};
    plan.row_blocks = km_divide_up(rows, most_rows);
    plan.block_rows = km_divide_up(rows, plan.row_blocks);
    plan.block_columns = km_round_up(
        km_divide_up(columns, km_divide_up(plan.threads, plan.row_blocks)), KM_PATCH_COLUMNS);
    plan.column_blocks = km_divide_up(columns, plan.block_columns);
    plan.row_blocks = km_divide_up(rows, plan.block_rows);
    plan.tasks = plan.row_blocks * plan.column_blocks;
    float overhead =
        14.0F / all + 6.0F / km_patch_depth(depth) + 20.0F / columns + 8.0F / plan.block_rows;
    if (overhead > 0.5F) return 0;
    *s = (km_skipping){job, product, point, plan, overhead};
    return table_floats(s) + km_skipping_scratch_floats(product, plan.block_rows);
}

static void multiply_block(void *context, int task, int thread)
{
    const km_skipping *s = context;
    km_product_block block = km_block_of(&s->blocking, s->product, task);
    float *scratch = km_thread_scratch(s->job, thread);
    s->point(s->job, block.row, block.rows, (const float **)scratch);
    km_multiply_skipping(&block.product, (const float **)scratch, block.rows,
                         scratch + table_floats(s));
}

bool km_run_skipping(km_skipping *s)
{
    const km_product *product = s->product;
    if (!product) return false;
    const km_value *source = s->job->inputs[KM_SOURCE];
    int all = product->taps * product->depth;
    /* Long sums round differently here, so for them the choice must not change with the form. */
    float overhead = km_is_widened() || all > KM_LONGEST_FLOAT_SUM ? s->overhead : s->overhead / 2;
    if (km_density(source->data, km_count(source)) + overhead > 0.9F) return false;
    /* Zero times infinity is NaN. */
    if (!s->has_checked_weights &&
        !km_are_finite(product->packed, (size_t)all * product->columns)) {
        s->product = NULL;
        return false;
    }
    s->has_checked_weights = true;
    km_parallel(multiply_block, s, s->blocking.tasks, s->blocking.threads);
    return true;
}
