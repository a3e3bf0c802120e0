/* Everything that is a strided copy: transposing, slicing, broadcasting, joining and padding. */
#include "cpu/loops.h"

static void run_copy(km_job *job) { km_copy_along(job->prepared, job, job->inputs[0]); }

static void prepare_broadcast(km_program *p, km_job *job)
{
    (void)p;
    km_broadcast_nest(job->prepared, job);
}

static void prepare_selection(km_program *p, km_job *job)
{
    (void)p;
    const km_selection *selection = job->attributes;
    const km_value *x = job->inputs[0];
    km_loop_nest *nest = job->prepared, source = {.shape = x->shape};
    km_nest_operand(&source, 1, x);
    nest->shape = job->outputs[0]->shape;
    km_nest_operand(nest, 0, job->outputs[0]);
    for (int axis = 0; axis < km_rank(x); axis++)
        nest->offsets[1] += selection->begins[axis] * source.strides[1][axis];
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (nest->shape.dims[axis] > 1)
            nest->strides[1][axis] =
                selection->steps[axis] * source.strides[1][selection->axes[axis]];
    km_simplify_nest(nest);
}

static void prepare_concat(km_program *p, km_job *job)
{
    int axis = *(const int *)job->attributes;
    km_loop_nest *nest = job->prepared = KM_ARRAY(p->arena, km_loop_nest, job->step->input_count);
    for (int i = 0, position = 0; i < job->step->input_count; i++, nest++) {
        const km_value *part = job->inputs[i];
        km_start_copy(nest, job, part, &part->shape);
        nest->offsets[0] = position * nest->strides[0][axis];
        position += part->shape.dims[axis];
        km_simplify_nest(nest);
    }
}

static void run_concat(km_job *job)
{
    for (int i = 0; i < job->step->input_count; i++)
        km_copy_along((km_loop_nest *)job->prepared + i, job, job->inputs[i]);
}

typedef struct {
    km_loop_nest filling, placing;
} padding_nests;

static void prepare_pad(km_program *p, km_job *job)
{
    (void)p;
    const km_padding *padding = job->attributes;
    padding_nests *nests = job->prepared;
    km_start_copy(&nests->filling, job, job->inputs[1], &job->outputs[0]->shape);
    km_start_copy(&nests->placing, job, job->inputs[0], &job->inputs[0]->shape);
    for (int axis = 0; axis < km_rank(job->outputs[0]); axis++)
        nests->placing.offsets[0] += padding->before[axis] * nests->placing.strides[0][axis];
    km_simplify_nest(&nests->filling);
    km_simplify_nest(&nests->placing);
}

static void run_pad(km_job *job)
{
    const padding_nests *nests = job->prepared;
    km_copy_along(&nests->filling, job, job->inputs[1]);
    km_copy_along(&nests->placing, job, job->inputs[0]);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_BROADCAST, run_copy, prepare_broadcast, sizeof(km_loop_nest)},
    {KM_TRANSPOSE, run_copy, prepare_selection, sizeof(km_loop_nest)},
    {KM_SLICE, run_copy, prepare_selection, sizeof(km_loop_nest)},
    {KM_WINDOWS, run_copy, prepare_selection, sizeof(km_loop_nest)},
    {KM_CONCATENATE, run_concat, prepare_concat},
    {KM_PAD, run_pad, prepare_pad, sizeof(padding_nests)},
    {0},
};
const km_feature km_cpu_copies = {km_cpu_role, PRIMITIVES};
