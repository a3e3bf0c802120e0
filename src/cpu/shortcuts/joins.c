/* Joining parts that each give one value to a row, such as images of one channel. */
#include "cpu/jobs.h"
#include "cpu/kernels/strided.h"

enum { MOST_PARTS = 4, CHUNK_ROWS = 16384 };

static void join_chunk(void *context, int chunk, int thread)
{
    (void)thread;
    const km_job *job = context;
    int parts = job->step->input_count, first = chunk * CHUNK_ROWS;
    const float *runs[MOST_PARTS];
    for (int i = 0; i < parts; i++) runs[i] = (const float *)job->inputs[i]->data + first;
    km_interleave_floats(runs, parts, km_min(CHUNK_ROWS, km_count(job->inputs[0]) - first),
                         (float *)job->outputs[0]->data + (size_t)first * parts);
}

static void run(km_job *job)
{
    km_parallel(join_chunk, job, km_divide_up(km_count(job->inputs[0]), CHUNK_ROWS),
                km_threads_for(8.0 * km_count(job->outputs[0])));
}

static bool take(km_program *p, km_job *job)
{
    (void)p;
    const km_value *out = job->outputs[0];
    int rows = km_shape_product(&out->shape, 0, *(const int *)job->attributes);
    if (km_dtype_size(out->dtype) != sizeof(float) || job->step->input_count > MOST_PARTS)
        return false;
    for (int i = 0; i < job->step->input_count; i++)
        if (km_count(job->inputs[i]) != rows) return false;
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_CONCATENATE, take},
    {0},
};
const km_feature km_cpu_narrow_joins = {km_cpu_shortcuts_role, SHORTCUTS};
