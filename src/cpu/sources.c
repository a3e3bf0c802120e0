/* Random numbers and state. A state that is used where it lies is not copied. */
#include "cpu/jobs.h"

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
    km_weight *state = *(km_weight *const *)job->attributes;
    *(km_value *)job->prepared =
        (km_value){.dtype = state->dtype, .shape = state->shape, .data = km_weight_storage(state)};
}

static void read_state(km_job *job) { km_copy_value(job->prepared, job->outputs[0]); }
static void write_state(km_job *job) { km_copy_value(job->inputs[0], job->prepared); }

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_RANDOM, run_random},
    {KM_READ_STATE, read_state, prepare_state, sizeof(km_value)},
    {KM_WRITE_STATE, write_state, prepare_state, sizeof(km_value)},
    {0},
};
const km_feature km_cpu_sources = {km_cpu_role, PRIMITIVES};
