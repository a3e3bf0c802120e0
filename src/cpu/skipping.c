#include "cpu/skipping.h"

#include "cpu/kernels/skipping.h"
#include "cpu/kernels/totals.h"
#include "cpu/kernels/widening.h"

/* The more rows share the copy of a patch the better, while their sums and entries stay in cache.
 */
enum { MOST_ROWS = 256, MOST_LEFT_FLOATS = 256 * 1024 };

/* Few layers are thinner than this, so one that would not gain even then is given no scratch. */
#define LEAST_DENSITY 0.35F

static int whole_depth(const km_product *product) { return product->taps * product->depth; }

/* Whether it would take less than the tiles. The shares of their time were measured. */
static bool pays(const km_skipping *s, float density, bool is_wide)
{
    float multiplying = 1.3F * density + 3.0F / (float)km_patch_depth(s->product->depth);
    float listing = (is_wide ? 22.0F : 11.0F) / (float)s->blocking.block_columns;
    float copying = 4.0F / (float)s->blocking.block_rows;
    float finishing =
        (s->job->inputs[KM_RESIDUAL] ? 45.0F : 25.0F) / (float)whole_depth(s->product);
    return multiplying + listing + copying + finishing < 1;
}

static km_blocking plan_blocks(int rows, int most_rows, int columns, int threads)
{
    km_blocking plan = {.rows = rows, .columns = columns, .threads = threads};
    int cuts = km_divide_up(rows, most_rows);
    /* Threads divide the rows if there are enough, and otherwise each lists them all. */
    plan.block_rows = km_divide_up(rows, cuts > 1 ? km_round_up(cuts, threads) : 1);
    plan.row_blocks = km_divide_up(rows, plan.block_rows);
    plan.block_columns =
        km_round_up(km_divide_up(columns, cuts > 1 ? 1 : threads), KM_PATCH_COLUMNS / 2);
    plan.column_blocks = km_divide_up(columns, plan.block_columns);
    plan.tasks = plan.row_blocks * plan.column_blocks;
    return plan;
}

static int table_floats(const km_skipping *s)
{
    return km_round_up(s->product->taps * s->blocking.block_rows * KM_POINTER_FLOATS, 16);
}

uint64_t km_prepare_skipping(km_skipping *s, const km_job *job, const km_product *product, int rows,
                             km_pointer point)
{
    int depth = whole_depth(product);
    /* A host with more registers has more multipliers than its loads could feed. */
    if (!depth || depth > MOST_LEFT_FLOATS || product->depth % 4 ||
        product->columns % (KM_PATCH_COLUMNS / 2) || km_tile_rows() == KM_MAX_TILE_ROWS)
        return 0;
    km_skipping planned = {job, product, point,
                           plan_blocks(rows, km_min(MOST_ROWS, MOST_LEFT_FLOATS / depth),
                                       product->columns, km_threads_for(job->flops))};
    if (!pays(&planned, LEAST_DENSITY, false)) return 0;
    *s = planned;
    return table_floats(s) + km_skipping_scratch_floats(product, s->blocking.block_rows);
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
    int depth = whole_depth(product);
    /* Long sums round differently here, and a result must not depend on the form. */
    bool is_wide = km_is_widened() || depth > KM_LONGEST_FLOAT_SUM;
    if (!pays(s, km_density(source->data, km_count(source)), is_wide)) return false;
    /* Zero times infinity is NaN. */
    if (!s->has_finite_weights &&
        !km_are_finite(product->packed, (size_t)depth * product->columns)) {
        s->product = NULL;
        return false;
    }
    s->has_finite_weights = true;
    km_parallel(multiply_block, s, s->blocking.tasks, s->blocking.threads);
    return true;
}
