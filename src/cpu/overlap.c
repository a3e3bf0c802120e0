#include "cpu/kernels/overlap.h"
#include "cpu/jobs.h"

static void run_overlap_add(km_job *job)
{
    km_add_overlaps(job->attributes, job->inputs[0]->data, job->inputs[1]->data,
                    job->outputs[0]->data);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_OVERLAP_ADD, run_overlap_add},
    {0},
};
const km_feature km_cpu_overlap_add = {km_cpu_role, PRIMITIVES};
