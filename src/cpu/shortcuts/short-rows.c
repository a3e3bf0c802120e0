/* Reductions, softmax and standardizing over many short rows, a tile of them at a time in planes.
 */
#include "cpu/epilogue.h"
#include "cpu/kernels/planes.h"
#include "cpu/kernels/strided.h"
#include "cpu/reduce.h"

enum { TILE_FLOATS = 2048, LONGEST_ROW = 32, FEWEST_ROWS = 256 };

typedef struct {
    km_epilogue epilogue;
    int rows, columns, tile_rows;
    int inner; /* the results for each row of a reduction */
} short_rows;

static int row_length(const km_step *step)
{
    if (step->primitive != KM_REDUCE) return step->columns;
    km_reduction_plan r = km_plan_reduction(step);
    return r.size * r.inner;
}

static bool has_short_rows(const km_step *step)
{
    int columns = row_length(step);
    return step->inputs[0]->dtype == KM_FLOAT32 && columns > 0 && columns <= LONGEST_ROW &&
           km_count(step->inputs[0]) / columns >= FEWEST_ROWS;
}

static void prepare(km_program *p, km_job *job)
{
    short_rows *work = job->prepared = KM_NEW(p->arena, short_rows);
    bool reduces = job->step->primitive == KM_REDUCE;
    work->columns = row_length(job->step);
    work->rows = km_count(job->inputs[0]) / work->columns;
    work->inner = km_count(job->outputs[0]) / work->rows;
    work->tile_rows = TILE_FLOATS / work->columns / KM_PLANE_UNIT * KM_PLANE_UNIT;
    work->epilogue = reduces ? km_plain_epilogue() : km_prepare_epilogue(p, job, false);
    job->flops = (reduces ? 1.0 : 8.0) * km_count(job->inputs[0]);
    km_reserve_scratch(job, 2 * TILE_FLOATS);
}

static void run_tile(void *context, int tile, int thread)
{
    const km_job *job = context;
    const short_rows *work = job->prepared;
    size_t row = (size_t)tile * work->tile_rows, offset = row * work->inner;
    float *scratch = km_thread_scratch(job, thread);
    km_planes planes = {scratch, work->columns, km_min(work->tile_rows, work->rows - (int)row),
                        work->tile_rows};
    const float *in = (float *)job->inputs[0]->data + row * work->columns;
    float *out = (float *)job->outputs[0]->data + offset;
    const km_reducing *how = job->attributes; /* if it is a reduction */
    if (job->step->primitive == KM_REDUCE && how->kind <= KM_MEAN && work->inner == 1 &&
        planes.length >= 4) {
        km_add_short_rows(in, planes.length, work->columns, how->squares,
                          how->kind == KM_MEAN ? (float)work->columns : 1, out);
        return;
    }
    km_transpose_floats(in, work->columns, scratch, planes.pitch, planes.length, work->columns);
    if (job->step->primitive == KM_SOFTMAX) {
        km_softmax_planes(&planes);
    } else if (job->step->primitive == KM_STANDARDIZE) {
        km_standardize_planes(&planes, *(const float *)job->attributes);
    } else {
        int pitch = work->inner * planes.pitch;
        if (how->squares)
            km_combine_floats(KM_MULTIPLY, scratch, scratch, scratch, planes.count * planes.pitch);
        km_reduce_planes(how->kind,
                         &(km_planes){scratch, work->columns / work->inner, pitch, pitch});
        planes.count = work->inner;
    }
    km_epilogue epilogue = km_epilogue_at(&work->epilogue, 0, offset);
    km_finish_planes(&epilogue, &planes, scratch + TILE_FLOATS, out);
}

static void run(km_job *job)
{
    short_rows *work = job->prepared;
    if (job->step->primitive != KM_REDUCE) km_bind_residual(&work->epilogue, job);
    km_parallel(run_tile, job, km_divide_up(work->rows, work->tile_rows),
                km_threads_for(4 * job->flops));
}

static bool take(km_program *p, km_job *job)
{
    if (!has_short_rows(job->step)) return false;
    prepare(p, job);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_REDUCE, take},
    {KM_SOFTMAX, take},
    {KM_STANDARDIZE, take},
    {0},
};
const km_feature km_cpu_short_rows = {km_cpu_shortcuts_role, SHORTCUTS};
