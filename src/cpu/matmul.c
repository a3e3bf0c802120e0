#include "base/parallel.h"
#include "cpu/blocking.h"
#include "cpu/epilogue.h"
#include "cpu/statics.h"

#include <string.h>

typedef struct {
    km_ending ending;
    int batches, rows, depth; /* with one batch, all rows share the right side */
    km_blocking blocking;
    km_product product;
} matmul;

static void prepare_product(km_program *p, km_step *step)
{
    matmul *m = step->options;
    int columns = m->ending.columns;
    km_prepare_ending(p, step, false);
    m->product = (km_product){1, m->depth, NULL, columns, NULL, columns};
    km_value *right = step->inputs[KM_KERNEL];
    if (right->is_static && m->batches == 1) {
        m->product.packed = km_packed(p, right, m->depth, columns);
        step->inputs[KM_KERNEL] = NULL;
    } else {
        km_reserve_scratch(step, km_packed_floats(m->depth, columns));
    }
}

static void prepare_matmul(km_program *p, km_step *step)
{
    matmul *m = step->options;
    prepare_product(p, step);
    m->blocking = km_plan_blocks(m->rows, m->depth, m->ending.columns, m->ending.columns);
    step->flops = 2.0 * m->batches * m->rows * m->depth * m->ending.columns;
}

/* Packs a right side that is not static, into the thread's scratch. */
static const float *packed_right(const km_step *step, int batch, int thread)
{
    const matmul *m = step->options;
    if (!step->inputs[KM_KERNEL]) return m->product.packed;
    int columns = m->ending.columns;
    float *packed = km_thread_scratch(step, thread);
    km_pack((float *)step->inputs[KM_KERNEL]->data + (size_t)batch * m->depth * columns, columns, 1,
            m->depth, columns, packed);
    return packed;
}

static void multiply_block(void *context, int task, int thread)
{
    (void)thread;
    const km_step *step = context;
    const matmul *m = step->options;
    km_product_block block = km_block_of(&m->blocking, &m->product, task);
    const float *left = step->inputs[KM_SOURCE]->data;
    km_multiply_rows(&block.product, left + (size_t)block.row * m->depth, m->depth, block.rows);
}

static void multiply_batch(void *context, int batch, int thread)
{
    const km_step *step = context;
    const matmul *m = step->options;
    size_t row = (size_t)batch * m->rows;
    km_product product = m->product;
    product.packed = packed_right(step, batch, thread);
    product.out += row * product.out_stride;
    product.epilogue = km_epilogue_at(&product.epilogue, 0, row * product.out_stride);
    km_multiply_rows(&product, (float *)step->inputs[KM_SOURCE]->data + row * m->depth, m->depth,
                     m->rows);
}

static void run_matmul(km_step *step)
{
    matmul *m = step->options;
    m->product.out = step->outputs[0]->data;
    m->product.epilogue = km_epilogue_of(step);
    if (m->batches > 1) {
        km_parallel(multiply_batch, step, m->batches, km_threads_for(step->flops));
        return;
    }
    m->product.packed = packed_right(step, 0, 0);
    if (m->blocking.tasks == 1)
        km_multiply_rows(&m->product, step->inputs[KM_SOURCE]->data, m->depth, m->rows);
    else
        km_parallel(multiply_block, step, m->blocking.tasks, m->blocking.threads);
}

/* The last inputs of a sparse step: coordinates, values and count. */
typedef struct {
    const int *coordinates;
    const float *values;
    int count;
} entries;

static entries checked_entries(const km_step *step, int rows, int width)
{
    km_value *const *inputs = step->inputs + step->input_count - 3;
    entries given = {inputs[0]->data, inputs[1]->data,
                     km_min(*(int *)inputs[2]->data, km_count(inputs[1]))};
    for (const int *at = given.coordinates; at < given.coordinates + 2 * (ptrdiff_t)given.count;
         at += 2)
        if (at[0] < 0 || at[0] >= rows || at[1] < 0 || at[1] >= width)
            km_fail(KM_BAD_INPUT, "the sparse index [%d, %d] is outside the shape [%d, %d].", at[0],
                    at[1], rows, width);
    km_value *output = step->outputs[0];
    memset(output->data, 0, km_tensor_bytes(KM_FLOAT32, &output->shape));
    return given;
}

static void run_from_sparse(km_step *step)
{
    km_value *dense = step->outputs[0];
    int width = km_dim(dense, -1);
    entries given = checked_entries(step, km_count(dense) / width, width);
    for (const int *at = given.coordinates; given.count-- > 0; at += 2)
        ((float *)dense->data)[(size_t)at[0] * width + at[1]] += *given.values++;
}

const km_op km_sparse_op = {"from sparse", run_from_sparse};

km_value *km_from_sparse(km_program *p, km_value *coordinates, km_value *values, km_value *count,
                         km_shape shape)
{
    km_value *inputs[] = {coordinates, values, count};
    return km_emit(p, &km_sparse_op, inputs, 3, NULL, 0, KM_FLOAT32, shape);
}

static void run_sparse_matmul(km_step *step)
{
    const matmul *m = step->options;
    int columns = m->ending.columns;
    entries given = checked_entries(step, m->rows, m->depth);
    const float *packed = packed_right(step, 0, 0);
    float *out = step->outputs[0]->data;
    step->flops = 2.0 * given.count * columns;
    for (const int *at = given.coordinates; given.count-- > 0; at += 2)
        km_add_packed_row(packed, m->depth, columns, at[1], *given.values++,
                          out + (size_t)at[0] * columns);
    km_epilogue epilogue = km_epilogue_of(step);
    km_finish(&epilogue, out, out, (size_t)m->rows * columns, columns);
}

static km_value *sparse_matmul(km_program *p, const km_step *sparse, km_value *b, const matmul *m,
                               const km_shape *shape)
{
    static const km_op op = {"sparse matmul", run_sparse_matmul, prepare_product, KM_OP_EPILOGUE};
    km_value *inputs[KM_EPILOGUE_INPUTS + 3] = {NULL, b};
    memcpy(inputs + KM_EPILOGUE_INPUTS, sparse->inputs, 3 * sizeof(void *));
    return km_emit(p, &op, inputs, KM_LENGTH(inputs), KM_OPTIONS(*m), KM_FLOAT32, *shape);
}

static km_shape with_matrix(km_shape leading, int rows, int columns)
{
    km_shape_append(&leading, rows);
    km_shape_append(&leading, columns);
    return leading;
}

km_value *km_matmul(km_program *p, km_value *a, km_value *b)
{
    static const km_op op = {"matmul", run_matmul, prepare_matmul,
                             KM_OP_EPILOGUE | KM_OP_OVER_RESIDUAL};
    if (km_rank(b) < 2 || km_rank(a) < (km_rank(b) > 2 ? 2 : 1) ||
        !km_sizes_agree(km_dim(a, -1), km_dim(b, -2)))
        km_fail(KM_BAD_CONFIG, "cannot multiply matrices of shapes %S and %S.", &a->shape,
                &b->shape);
    a = km_cast(p, a, KM_FLOAT32);
    b = km_cast(p, b, KM_FLOAT32);
    matmul m;
    memset(&m, 0, sizeof m);
    m.ending.columns = km_dim(b, -1);
    m.depth = km_dim(b, -2);
    m.batches = 1;
    km_shape shape = a->shape;
    shape.dims[shape.rank - 1] = m.ending.columns;
    m.rows = km_shape_product(&shape, 0, shape.rank - 1);
    if (km_rank(b) > 2) {
        km_shape leading[] = {a->shape, b->shape};
        leading[0].rank -= 2;
        leading[1].rank -= 2;
        km_shape batch = km_broadcast_shapes(&leading[0], &leading[1]);
        shape = with_matrix(batch, km_dim(a, -2), m.ending.columns);
        if (km_shape_count(&leading[1]) != 1) {
            m.batches = km_shape_count(&batch);
            m.rows = km_dim(a, -2);
            a = km_broadcast(p, a, with_matrix(batch, m.rows, km_dim(a, -1)));
            b = km_broadcast(p, b, with_matrix(batch, m.depth, m.ending.columns));
        }
    }
    if (a->producer && a->producer->op == &km_sparse_op && m.batches == 1)
        return sparse_matmul(p, a->producer, b, &m, &shape);
    return km_keeping_rows(km_emit_ending(p, &op, a, b, KM_OPTIONS(m), &shape),
                           km_rank(a) > 1 && (km_rank(b) > 2 || b->is_static));
}
