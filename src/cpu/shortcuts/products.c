/* Products with one column, and batches of matrices that are too small to repay packing. */
#include "cpu/epilogue.h"
#include "cpu/kernels/small-products.h"
#include "cpu/kernels/totals.h"

enum { CHUNK_FLOATS = 1024, FEWEST_ROWS = 64, MOST_SMALL_SUMS = 64 };

static bool is_small_product(const km_step *step)
{
    const km_matrices *sizes = step->attributes;
    if (sizes->batches * sizes->rows < FEWEST_ROWS) return false;
    if (step->columns == 1) return true;
    return sizes->batches > 1 && sizes->depth <= KM_FEW_TERMS && step->columns <= CHUNK_FLOATS &&
           (sizes->rows == 1 ||
            (sizes->rows <= 4 && sizes->rows * step->columns <= MOST_SMALL_SUMS));
}

static void prepare(km_program *p, km_job *job)
{
    km_epilogue *epilogue = job->prepared = KM_NEW(p->arena, km_epilogue);
    *epilogue = km_prepare_epilogue(p, job, false);
    job->flops = 2.0 * km_count(job->outputs[0]) * ((const km_matrices *)job->attributes)->depth;
    km_reserve_scratch(job, CHUNK_FLOATS);
}

/* A chunk of rows may run over several matrices. */
static void multiply_chunk(void *context, int chunk, int thread)
{
    const km_job *job = context;
    const km_matrices *sizes = job->attributes;
    int columns = job->step->columns, first = chunk * (CHUNK_FLOATS / columns);
    int end = first + km_min(CHUNK_FLOATS / columns, sizes->batches * sizes->rows - first);
    const float *left = job->inputs[KM_SOURCE]->data, *right = job->inputs[KM_KERNEL]->data;
    float *sums = km_thread_scratch(job, thread);
    for (int row = first, batch = first / sizes->rows, next; row < end; row = next, batch++) {
        next = km_min((batch + 1) * sizes->rows, end);
        km_multiply_unpacked(left + (size_t)row * sizes->depth,
                             right + (size_t)batch * sizes->depth * columns, next - row,
                             sizes->depth, columns, sums + (row - first) * columns);
    }
    size_t offset = (size_t)first * columns;
    km_epilogue epilogue = km_epilogue_at(job->prepared, 0, offset);
    int count = (end - first) * columns;
    km_finish(&epilogue, sums, (float *)job->outputs[0]->data + offset, count,
              epilogue.scale ? columns : count);
}

static void run(km_job *job)
{
    int columns = job->step->columns, rows = km_count(job->outputs[0]) / columns;
    km_bind_residual(job->prepared, job);
    km_parallel(multiply_chunk, job, km_divide_up(rows, CHUNK_FLOATS / columns),
                km_threads_for(2 * job->flops));
}

static bool take(km_program *p, km_job *job)
{
    if (!is_small_product(job->step)) return false;
    prepare(p, job);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_MATMUL, take},
    {0},
};
const km_feature km_cpu_small_products = {km_cpu_shortcuts_role, SHORTCUTS};
