/* Reductions, softmax and standardizing. */
#include "cpu/reduce.h"

#include "cpu/epilogue.h"
#include "cpu/kernels/reduce.h"

static int64_t reduce_integers(const km_reduction_plan *r, const km_value *x, size_t start)
{
    int64_t total = r->kind == KM_PRODUCT;
    bool is_signed = x->dtype != KM_BOOL && !km_is_unsigned(x->dtype);
    int64_t highest = INT64_MAX >> (is_signed ? 64 - 8 * km_dtype_size(x->dtype) : 0);
    if (r->kind == KM_MAX) total = is_signed ? ~highest : 0;
    if (r->kind == KM_MIN) total = highest;
    for (int i = 0; i < r->size; i++) {
        int64_t next = km_load_integer(x->dtype, x->data, start + (size_t)i * r->inner);
        if (r->kind == KM_SUM)
            total = (int64_t)((uint64_t)total + next);
        else if (r->kind == KM_PRODUCT)
            total = (int64_t)((uint64_t)total * next);
        else if ((next > total) == (r->kind == KM_MAX))
            total = next;
    }
    return total;
}

/* A part is a run of the output. */
static void reduce_part(void *context, int part, int thread)
{
    (void)thread;
    const km_job *job = context;
    const km_reduction_plan *r = job->prepared;
    const km_value *x = job->inputs[0];
    float *out = job->outputs[0]->data;
    int end = km_part_start(r->outer * r->inner, r->parts, part + 1);
    for (int at = km_part_start(r->outer * r->inner, r->parts, part), count; at < end;
         at += count) {
        size_t start = (size_t)(at / r->inner) * r->size * r->inner + at % r->inner;
        count = 1;
        if (x->dtype != KM_FLOAT32) {
            km_store_integer(x->dtype, out, at, reduce_integers(r, x, start));
        } else if (r->inner == 1) {
            out[at] = km_reduce_run(r->kind, (float *)x->data + start, r->size);
        } else {
            count = km_min(end - at, r->inner - at % r->inner);
            km_reduce_columns(r->kind, (float *)x->data + start, r->inner, r->size, count,
                              out + at);
        }
    }
}

km_reduction_plan km_plan_reduction(const km_step *step)
{
    const km_reducing *how = step->attributes;
    const km_shape *shape = &step->inputs[0]->shape;
    return (km_reduction_plan){
        .kind = how->kind,
        .outer = km_shape_product(shape, 0, how->from),
        .size = km_shape_product(shape, how->from, how->to),
        .inner = km_shape_product(shape, how->to, shape->rank),
        .parts = km_threads_for(4.0 * km_shape_count(shape)),
    };
}

void km_prepare_reduction(km_program *p, km_job *job)
{
    (void)p;
    *(km_reduction_plan *)job->prepared = km_plan_reduction(job->step);
    job->flops = km_count(job->inputs[0]);
}

void km_run_reduction(km_job *job, km_task task)
{
    int parts = ((km_reduction_plan *)job->prepared)->parts;
    km_parallel(task, job, parts, parts);
}

static void run_reduce(km_job *job) { km_run_reduction(job, reduce_part); }

/* Softmax and standardizing. */
typedef struct {
    km_epilogue epilogue;
    int rows, parts;
} row_work;

static void normalize_part(void *context, int part, int thread)
{
    (void)thread;
    const km_job *job = context;
    const row_work *work = job->prepared;
    int columns = job->step->columns;
    km_epilogue whole = work->epilogue;
    km_bind_residual(&whole, job);
    bool has_epilogue = whole.scale || whole.residual || job->step->activation.kind;
    int end = km_part_start(work->rows, work->parts, part + 1);
    for (int row = km_part_start(work->rows, work->parts, part); row < end; row++) {
        size_t start = (size_t)row * columns;
        const float *in = (float *)job->inputs[KM_SOURCE]->data + start;
        float *out = (float *)job->outputs[0]->data + start;
        if (job->step->primitive == KM_SOFTMAX)
            km_softmax_row(in, out, columns);
        else
            km_standardize_row(in, out, columns, *(const float *)job->attributes);
        km_epilogue epilogue = km_epilogue_at(&whole, 0, start);
        if (has_epilogue) km_finish(&epilogue, out, out, columns, columns);
    }
}

static void prepare_rows(km_program *p, km_job *job)
{
    row_work *work = job->prepared;
    int count = km_count(job->outputs[0]);
    work->rows = count / job->step->columns;
    job->flops = 8.0 * count;
    work->parts = km_threads_for(4 * job->flops);
    work->epilogue = km_prepare_epilogue(p, job, false);
}

static void run_rows(km_job *job)
{
    int parts = ((row_work *)job->prepared)->parts;
    km_parallel(normalize_part, job, parts, parts);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_REDUCE, run_reduce, km_prepare_reduction, sizeof(km_reduction_plan)},
    {KM_SOFTMAX, run_rows, prepare_rows, sizeof(row_work)},
    {KM_STANDARDIZE, run_rows, prepare_rows, sizeof(row_work)},
    {0},
};
const km_feature km_cpu_reductions = {km_cpu_role, PRIMITIVES};
