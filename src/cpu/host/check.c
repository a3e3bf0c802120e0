/* Failing on data that an op must refuse. */
#include "cpu/jobs.h"

#include <string.h>

static void run_check(km_job *job)
{
    const km_value *bools = job->inputs[1];
    if (memchr(bools->data, 0, km_count(bools)))
        km_fail(KM_BAD_INPUT, "%s", (const char *)job->attributes);
    km_copy_value(job->inputs[0], job->outputs[0]);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_CHECK, run_check},
    {0},
};
const km_feature km_cpu_check = {km_cpu_role, PRIMITIVES};
