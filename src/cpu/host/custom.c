/* Running a step that the host computes. js/model/custom-layers.js is the other half. */
#include "base/host.h"
#include "cpu/jobs.h"
#include "ir/host.h"

#include <string.h>

/* `data` has the step's inputs, then its outputs, then the job. */
KM_IMPORT(runCustom) bool km_host_run_custom(int host_id, const char *request, void **data);

/* One string of a running job's result. */
KM_EXPORT(km_custom_string)
km_string *km_custom_string(km_job *job, const char *bytes, size_t length)
{
    km_string *text = km_job_string(job, length);
    memcpy(text->bytes, bytes, length);
    return text;
}

static void prepare_call(km_program *p, km_job *job)
{
    job->prepared =
        KM_ARRAY(p->arena, void *, job->step->input_count + job->step->output_count + 1);
}

static void run_call(km_job *job)
{
    const km_host_call *call = job->attributes;
    void **next = job->prepared;
    for (int i = 0; i < job->step->input_count; i++) *next++ = job->inputs[i]->data;
    for (int i = 0; i < job->step->output_count; i++) *next++ = job->outputs[i]->data;
    *next = job;
    km_barrier outer = km_barrier_enter();
    bool succeeded = km_host_run_custom(call->host_id, call->request, job->prepared);
    km_barrier_leave(outer);
    if (!succeeded) km_fail(KM_HOST_FAILED, "its function failed:");
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_CALL_HOST, run_call, prepare_call},
    {0},
};
const km_feature km_cpu_host_calls = {km_cpu_role, PRIMITIVES};
