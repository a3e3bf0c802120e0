/* Random numbers and state. A state that is used where it lies is not copied. */
#include "cpu/jobs.h"

#include <string.h>

static void run_random(km_job *job)
{
    const km_drawing *drawing = job->attributes;
    float *out = job->outputs[0]->data;
    const float below_one = 1 - 0x1p-24F; /* a uniform draw must not round up to 1 */
    for (int i = 0, count = km_count(job->outputs[0]); i < count; i++) {
        out[i] = (float)km_draw(drawing->stream, drawing->distribution);
        if (drawing->distribution == KM_UNIFORM && out[i] > below_one) out[i] = below_one;
    }
}

static void prepare_state(km_program *p, km_job *job)
{
    (void)p;
    job->prepared = km_weight_storage(*(km_weight *const *)job->attributes);
}

static void read_state(km_job *job)
{
    km_value *value = job->outputs[0];
    if (value->data != job->prepared) memcpy(value->data, job->prepared, km_bytes(value));
}

static void write_state(km_job *job)
{
    const km_value *value = job->inputs[0];
    if (value->data != job->prepared) memcpy(job->prepared, value->data, km_bytes(value));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_RANDOM, run_random},
    {KM_READ_STATE, read_state, prepare_state},
    {KM_WRITE_STATE, write_state, prepare_state},
    {0},
};
const km_feature km_cpu_sources = {km_cpu_role, PRIMITIVES};
