#include "cpu/loops.h"

#include <string.h>

km_role km_tiled_copier_role = "tiles";

enum { FEWEST_TILED = 1024 };

void km_nest_operand(km_loop_nest *nest, int operand, const km_value *value)
{
    int stride = km_dtype_size(value->dtype);
    int skipped = nest->shape.rank - value->shape.rank;
    for (int axis = value->shape.rank - 1; axis >= 0; axis--) {
        int size = value->shape.dims[axis];
        nest->strides[operand][axis + skipped] = size == 1 ? 0 : stride;
        stride *= size;
    }
}

void km_simplify_nest(km_loop_nest *nest)
{
    km_loop_nest simple = {.shape = {2, {1, 1}}};
    int rank = 0;
    for (int axis = 0; axis < nest->shape.rank; axis++) {
        int size = nest->shape.dims[axis];
        if (size == 1) continue;
        bool merges = rank > 0;
        for (int i = 0; merges && i < KM_BLOCK_OPERANDS; i++)
            merges = simple.strides[i][rank - 1] == (int64_t)nest->strides[i][axis] * size;
        if (!merges) simple.shape.dims[rank++] = 1;
        simple.shape.dims[rank - 1] *= size;
        for (int i = 0; i < KM_BLOCK_OPERANDS; i++)
            simple.strides[i][rank - 1] = nest->strides[i][axis];
    }
    if (rank == 1) {
        simple.shape = KM_SHAPE(1, simple.shape.dims[0]);
        for (int i = 0; i < KM_BLOCK_OPERANDS; i++) simple.strides[i][1] = simple.strides[i][0];
    }
    simple.shape.rank = km_max(rank, 2);
    memcpy(simple.offsets, nest->offsets, sizeof simple.offsets);
    *nest = simple;
}

typedef struct {
    const km_loop_nest *nest;
    const km_job *job;
    km_block_function function;
    char *data[KM_BLOCK_OPERANDS];
    int operands, parts;
} nest_run;

/* Parts divide the first axis that is longer than 1. */
static void run_part(void *context, int part, int thread)
{
    const nest_run *run = context;
    const km_loop_nest *nest = run->nest;
    km_shape shape = nest->shape;
    int split = shape.dims[0] == 1;
    int start = km_part_start(shape.dims[split], run->parts, part);
    shape.dims[split] = km_part_start(shape.dims[split], run->parts, part + 1) - start;
    if (!km_shape_count(&shape)) return;

    int outer = shape.rank - 2;
    km_block block = {.rows = shape.dims[outer], .columns = shape.dims[outer + 1]};
    for (int i = 0; i < run->operands; i++) {
        block.data[i] =
            run->data[i] + nest->offsets[i] + (ptrdiff_t)start * nest->strides[i][split];
        block.row_stride[i] = nest->strides[i][outer];
        block.column_stride[i] = nest->strides[i][outer + 1];
    }
    int position[KM_MAX_RANK] = {0};
    for (int axis = 0; axis >= 0;) {
        run->function(&block, run->job, thread);
        for (axis = outer - 1; axis >= 0; axis--) {
            int move = ++position[axis] < shape.dims[axis] ? 1 : 1 - shape.dims[axis];
            for (int i = 0; i < run->operands; i++)
                block.data[i] += (ptrdiff_t)move * nest->strides[i][axis];
            if (move == 1) break;
            position[axis] = 0;
        }
    }
}

void km_run_nest(const km_loop_nest *nest, const km_job *job, km_value *const *inputs, int count,
                 km_block_function function, int threads)
{
    nest_run run = {
        .nest = nest,
        .job = job,
        .function = function,
        .data = {job->outputs[0]->data},
        .operands = count + 1,
        .parts = threads,
    };
    for (int i = 0; i < count; i++) run.data[i + 1] = inputs[i]->data;
    km_parallel(run_part, &run, threads, threads);
}

void km_broadcast_nest(km_loop_nest *nest, const km_job *job)
{
    nest->shape = job->outputs[0]->shape;
    km_nest_operand(nest, 0, job->outputs[0]);
    for (int i = 0; i < job->step->input_count; i++) km_nest_operand(nest, i + 1, job->inputs[i]);
    km_simplify_nest(nest);
}

static void copy_block(const km_block *block, const km_job *job, int thread)
{
    (void)thread;
    km_copy_block(block, km_dtype_size(job->outputs[0]->dtype));
}

void km_copy_along(const km_loop_nest *nest, const km_job *job, km_value *input)
{
    int count = km_shape_count(&nest->shape), threads = km_threads_for(8.0 * count);
    const km_tiled_copier *tiled = count < FEWEST_TILED ? NULL : km_find_part(km_tiled_copier_role);
    if (!tiled || !tiled->copy(nest, input, job->outputs[0], threads))
        km_run_nest(nest, job, &input, 1, copy_block, threads);
}

void km_start_copy(km_loop_nest *nest, const km_job *job, const km_value *input,
                   const km_shape *shape)
{
    *nest = (km_loop_nest){.shape = *shape};
    km_nest_operand(nest, 0, job->outputs[0]);
    km_nest_operand(nest, 1, input);
}
