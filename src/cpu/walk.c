#include "cpu/walk.h"

#include "base/parallel.h"

#include <string.h>

void km_walk_operand(km_walk *walk, int operand, const km_value *value)
{
    int stride = km_dtype_size(value->dtype);
    int skipped = walk->shape.rank - value->shape.rank;
    for (int axis = value->shape.rank - 1; axis >= 0; axis--) {
        int size = value->shape.dims[axis];
        walk->strides[operand][axis + skipped] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

void km_walk_simplify(km_walk *walk)
{
    km_walk simple = {.shape = {2, {1, 1}}};
    int rank = 0;
    for (int axis = 0; axis < walk->shape.rank; axis++) {
        int size = walk->shape.dims[axis];
        if (size == 1) continue;
        bool merges = rank > 0;
        for (int i = 0; merges && i < KM_BLOCK_OPERANDS; i++)
            merges = simple.strides[i][rank - 1] == (int64_t)walk->strides[i][axis] * size;
        if (!merges) simple.shape.dims[rank++] = 1;
        simple.shape.dims[rank - 1] *= size;
        for (int i = 0; i < KM_BLOCK_OPERANDS; i++)
            simple.strides[i][rank - 1] = walk->strides[i][axis];
    }
    if (rank == 1) {
        simple.shape = KM_SHAPE(1, simple.shape.dims[0]);
        for (int i = 0; i < KM_BLOCK_OPERANDS; i++) simple.strides[i][1] = simple.strides[i][0];
    }
    simple.shape.rank = km_max(rank, 2);
    memcpy(simple.offsets, walk->offsets, sizeof simple.offsets);
    *walk = simple;
}

typedef struct {
    const km_walk *walk;
    const km_step *step;
    km_block_function function;
    char *data[KM_BLOCK_OPERANDS];
    int operands, parts;
} walk_job;

/* Parts divide the first axis that is longer than 1. */
static void walk_part(void *context, int part, int thread)
{
    (void)thread;
    const walk_job *job = context;
    const km_walk *walk = job->walk;
    km_shape shape = walk->shape;
    int split = shape.dims[0] == 1;
    int start = km_part_start(shape.dims[split], job->parts, part);
    shape.dims[split] = km_part_start(shape.dims[split], job->parts, part + 1) - start;
    if (!km_shape_count(&shape)) return;

    int outer = shape.rank - 2;
    km_block block = {.rows = shape.dims[outer], .columns = shape.dims[outer + 1]};
    for (int i = 0; i < job->operands; i++) {
        block.data[i] =
            job->data[i] + walk->offsets[i] + (ptrdiff_t)start * walk->strides[i][split];
        block.row_stride[i] = walk->strides[i][outer];
        block.column_stride[i] = walk->strides[i][outer + 1];
    }
    int position[KM_MAX_RANK] = {0};
    for (int axis = 0; axis >= 0;) {
        job->function(&block, job->step);
        for (axis = outer - 1; axis >= 0; axis--) {
            int move = ++position[axis] < shape.dims[axis] ? 1 : 1 - shape.dims[axis];
            for (int i = 0; i < job->operands; i++)
                block.data[i] += (ptrdiff_t)move * walk->strides[i][axis];
            if (move == 1) break;
            position[axis] = 0;
        }
    }
}

void km_walk_run(const km_walk *walk, km_step *step, km_value *const *inputs, int count,
                 km_block_function function)
{
    int threads = km_threads_for(8.0 * km_shape_count(&walk->shape));
    walk_job job = {walk, step, function, {step->outputs[0]->data}, count + 1, threads};
    for (int i = 0; i < count; i++) job.data[i + 1] = inputs[i]->data;
    km_parallel(walk_part, &job, job.parts, threads);
}

void km_prepare_broadcast(km_program *p, km_step *step)
{
    km_walk *walk = KM_NEW(p->arena, km_walk);
    walk->shape = step->outputs[0]->shape;
    km_walk_operand(walk, 0, step->outputs[0]);
    for (int i = 0; i < step->input_count; i++) km_walk_operand(walk, i + 1, step->inputs[i]);
    km_walk_simplify(walk);
    step->prepared = walk;
    step->flops = km_count(step->outputs[0]);
}

void km_run_broadcast(km_step *step, km_block_function function)
{
    km_walk_run(step->prepared, step, step->inputs, step->input_count, function);
}
