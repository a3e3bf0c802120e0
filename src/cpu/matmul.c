#include "cpu/blocking.h"
#include "cpu/epilogue.h"
#include "cpu/skipping.h"
#include "cpu/statics.h"

#include <string.h>

typedef struct {
    km_matrices sizes; /* with one batch, all rows share the right side */
    bool is_packed;    /* the right side, once and for all */
    km_blocking blocking;
    km_product product;
    km_skipping skipping;
} matmul;

static void prepare_product(km_program *p, km_job *job)
{
    matmul *m = job->prepared;
    int columns = job->step->columns;
    m->sizes = *(const km_matrices *)job->attributes;
    m->product = km_plain_product(m->sizes.depth, NULL, columns, NULL, columns);
    m->product.epilogue = km_prepare_epilogue(p, job, false);
    m->is_packed = job->inputs[KM_KERNEL]->is_static && m->sizes.batches == 1;
    if (m->is_packed)
        m->product.packed = km_packed_input(job, KM_KERNEL, m->sizes.depth, columns);
    else
        km_reserve_scratch(job, km_packed_floats(m->sizes.depth, columns));
}

static void point_at_rows(const km_job *job, int first, int rows, const float **pieces)
{
    size_t depth = ((const matmul *)job->prepared)->sizes.depth;
    for (int r = 0; r < rows; r++)
        pieces[r] = (float *)job->inputs[KM_SOURCE]->data + (first + r) * depth;
}

static void prepare_matmul(km_program *p, km_job *job)
{
    matmul *m = job->prepared;
    prepare_product(p, job);
    m->blocking =
        km_plan_blocks(m->sizes.rows, m->sizes.depth, job->step->columns, job->step->columns);
    job->flops = 2.0 * m->sizes.batches * m->sizes.rows * m->sizes.depth * job->step->columns;
    if (!m->is_packed) return;
    uint64_t floats =
        km_prepare_skipping(&m->skipping, job, &m->product, m->sizes.rows, point_at_rows);
    if (floats) km_reserve_scratch(job, floats);
}

/* Packs a right side that is not static, into the thread's scratch. */
static const float *packed_right(const km_job *job, int batch, int thread)
{
    const matmul *m = job->prepared;
    if (m->is_packed) return m->product.packed;
    int columns = job->step->columns;
    float *packed = km_thread_scratch(job, thread);
    km_pack((float *)job->inputs[KM_KERNEL]->data + (size_t)batch * m->sizes.depth * columns,
            columns, 1, m->sizes.depth, columns, packed);
    return packed;
}

static void multiply_block(void *context, int task, int thread)
{
    (void)thread;
    const km_job *job = context;
    const matmul *m = job->prepared;
    km_product_block block = km_block_of(&m->blocking, &m->product, task);
    const float *left = job->inputs[KM_SOURCE]->data;
    km_multiply_rows(&block.product, left + (size_t)block.row * m->sizes.depth, m->sizes.depth,
                     block.rows);
}

static void multiply_batch(void *context, int batch, int thread)
{
    const km_job *job = context;
    const matmul *m = job->prepared;
    size_t row = (size_t)batch * m->sizes.rows;
    km_product product = m->product;
    product.packed = packed_right(job, batch, thread);
    product.out += row * product.out_stride;
    product.epilogue = km_epilogue_at(&product.epilogue, 0, row * product.out_stride);
    km_multiply_rows(&product, (float *)job->inputs[KM_SOURCE]->data + row * m->sizes.depth,
                     m->sizes.depth, m->sizes.rows);
}

static void run_matmul(km_job *job)
{
    matmul *m = job->prepared;
    m->product.out = job->outputs[0]->data;
    km_bind_residual(&m->product.epilogue, job);
    if (m->sizes.batches > 1) {
        km_parallel(multiply_batch, job, m->sizes.batches, km_threads_for(job->flops));
        return;
    }
    m->product.packed = packed_right(job, 0, 0);
    if (km_run_skipping(&m->skipping)) return;
    if (m->blocking.tasks == 1)
        km_multiply_rows(&m->product, job->inputs[KM_SOURCE]->data, m->sizes.depth, m->sizes.rows);
    else
        km_parallel(multiply_block, job, m->blocking.tasks, m->blocking.threads);
}

/* The last inputs of a sparse step: coordinates, values and count. */
typedef struct {
    const int *coordinates;
    const float *values;
    int count;
} entries;

/* Also zeroes the output, which the entries are added to. */
static entries checked_entries(const km_job *job, int rows, int width)
{
    km_value *const *inputs = job->inputs + job->step->input_count - 3;
    entries given = {
        .coordinates = inputs[0]->data,
        .values = inputs[1]->data,
        .count = km_min(*(int *)inputs[2]->data, km_count(inputs[1])),
    };
    for (const int *at = given.coordinates; at < given.coordinates + 2 * (ptrdiff_t)given.count;
         at += 2)
        if (at[0] < 0 || at[0] >= rows || at[1] < 0 || at[1] >= width)
            km_fail(KM_BAD_INPUT, "the sparse index [%d, %d] is outside the shape [%d, %d].", at[0],
                    at[1], rows, width);
    km_value *output = job->outputs[0];
    memset(output->data, 0, km_bytes(output));
    return given;
}

static void run_from_sparse(km_job *job)
{
    km_value *dense = job->outputs[0];
    int width = km_dim(dense, -1);
    entries given = checked_entries(job, km_count(dense) / width, width);
    for (const int *at = given.coordinates; given.count-- > 0; at += 2)
        ((float *)dense->data)[(size_t)at[0] * width + at[1]] += *given.values++;
}

static void run_sparse_matmul(km_job *job)
{
    const matmul *m = job->prepared;
    int columns = job->step->columns;
    entries given = checked_entries(job, m->sizes.rows, m->sizes.depth);
    const float *packed = packed_right(job, 0, 0);
    float *out = job->outputs[0]->data;
    job->flops = 2.0 * given.count * columns;
    for (const int *at = given.coordinates; given.count-- > 0; at += 2)
        km_add_packed_row(packed, m->sizes.depth, columns, at[1], *given.values++,
                          out + (size_t)at[0] * columns);
    km_epilogue epilogue = m->product.epilogue;
    km_bind_residual(&epilogue, job);
    km_finish(&epilogue, out, out, (size_t)m->sizes.rows * columns, columns);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_MATMUL, run_matmul, prepare_matmul, sizeof(matmul)},
    {KM_SPARSE_MATMUL, run_sparse_matmul, prepare_product, sizeof(matmul)},
    {KM_FROM_SPARSE, run_from_sparse},
    {0},
};
const km_feature km_cpu_products = {km_cpu_role, PRIMITIVES};
