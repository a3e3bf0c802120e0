/* Standardizing rows that are short enough to be added up as floats. */
#include "cpu/epilogue.h"
#include "cpu/kernels/runs.h"
#include "cpu/kernels/totals.h"

enum { CHUNK_FLOATS = 4096 };

static void run_chunk(void *context, int chunk, int thread)
{
    (void)thread;
    const km_job *job = context;
    int columns = job->step->columns, most = CHUNK_FLOATS / columns * columns;
    int start = chunk * most, count = km_min(most, km_count(job->outputs[0]) - start);
    const float *in = (float *)job->inputs[KM_SOURCE]->data + start;
    float *out = (float *)job->outputs[0]->data + start;
    km_epilogue epilogue = km_epilogue_at(job->prepared, 0, start);
    for (int at = 0; at < count; at += columns)
        km_standardize_run(in + at, columns, *(const float *)job->attributes, &epilogue, out + at);
    epilogue.scale = epilogue.bias = NULL;
    if (epilogue.residual || job->step->activation.kind)
        km_finish(&epilogue, out, out, count, count);
}

static void run(km_job *job)
{
    int columns = job->step->columns, rows = km_count(job->outputs[0]) / columns;
    km_bind_residual(job->prepared, job);
    km_parallel(run_chunk, job, km_divide_up(rows, CHUNK_FLOATS / columns),
                km_threads_for(4 * job->flops));
}

static bool take(km_program *p, km_job *job)
{
    if (job->step->columns < KM_SHORTEST_RUN || job->step->columns > KM_LONGEST_FLOAT_SUM)
        return false;
    km_epilogue *epilogue = job->prepared = KM_NEW(p->arena, km_epilogue);
    *epilogue = km_prepare_epilogue(p, job, true);
    job->flops = 8.0 * km_count(job->outputs[0]);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_STANDARDIZE, take},
    {0},
};
const km_feature km_cpu_float_standardizing = {km_cpu_shortcuts_role, SHORTCUTS};
