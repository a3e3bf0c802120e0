/* One row that comes from a ReLU, times a matrix of floats: the rows for its zeros are skipped. */
#include "cpu/kernels/thin-row.h"

#include "cpu/blocking.h"
#include "cpu/epilogue.h"
#include "cpu/kernels/skipping.h"
#include "cpu/statics.h"
#include "ir/build.h"

/* With fewer columns, finding the zeros costs what skipping them saves. */
enum { FEWEST_COLUMNS = 64, SHORTEST_ROW = 128 };

/* A matrix past this comes from memory, where a cache line holds two rows and is fetched ahead. */
enum { LARGEST_CACHED = 1 << 20 };

typedef struct {
    km_product product;
    km_blocking blocking;
    int count;      /* of the entries in the job's scratch */
    int most_count; /* past which every row is read */
} thin_product;

static void multiply_block(void *context, int task, int thread)
{
    (void)thread;
    const km_job *job = context;
    const thin_product *t = job->prepared;
    km_product product = km_block_of(&t->blocking, &t->product, task).product;
    if (t->count > t->most_count)
        km_multiply_rows(&product, job->inputs[KM_SOURCE]->data, product.depth, 1);
    else
        km_multiply_entries(&product, job->scratch, t->count);
}

static void run(km_job *job)
{
    thin_product *t = job->prepared;
    int depth = t->product.depth;
    t->product.out = job->outputs[0]->data;
    km_bind_residual(&t->product.epilogue, job);
    t->count = km_list_entries(job->inputs[KM_SOURCE]->data, depth, job->scratch);
    km_parallel(multiply_block, job, t->blocking.tasks, t->blocking.threads);
}

static bool is_rectified(km_value *value)
{
    const km_step *step = km_viewed(value)->producer;
    return step && step->activation.kind == KM_CLAMP && step->activation.a == 0;
}

static bool take(km_program *p, km_job *job)
{
    const km_matrices *sizes = job->attributes;
    int depth = sizes->depth, columns = job->step->columns;
    if (sizes->batches != 1 || sizes->rows != 1 || depth < SHORTEST_ROW ||
        columns < FEWEST_COLUMNS || !job->inputs[KM_KERNEL]->is_static ||
        !is_rectified(job->inputs[KM_SOURCE]))
        return false;
    thin_product *t = job->prepared = KM_NEW(p->arena, thin_product);
    const float *packed = km_packed_input(job, KM_KERNEL, depth, columns);
    t->product = km_plain_product(depth, packed, columns, NULL, columns);
    t->product.epilogue = km_prepare_epilogue(p, job, false);
    t->blocking = km_plan_blocks(1, depth, columns, columns);
    size_t floats = (size_t)km_packed_floats(depth, columns);
    t->most_count = floats > LARGEST_CACHED ? depth / 3 : depth - depth / 4;
    if (!km_are_finite(packed, floats)) t->most_count = -1; /* zero times infinity is NaN */
    job->scratch_bytes = depth * sizeof(km_row_entry);
    job->flops = 2.0 * depth * columns;
    job->run = run;
    return true;
}

const km_feature km_cpu_thin_rows = {km_cpu_shortcuts_role,
                                     (const km_cpu_shortcut[]){{KM_MATMUL, take}, {0}}};
