/* A step's epilogue in the form that kernels take. */
#pragma once

#include "cpu/jobs.h"
#include "cpu/kernels/epilogue.h"

/* Spreads the scale and bias over the columns. With `needs_scale` it makes them even if absent. */
km_epilogue km_prepare_epilogue(km_program *p, km_job *job, bool needs_scale);

/* Points the prepared epilogue at the residual. Call it when the job runs. */
static inline void km_bind_residual(km_epilogue *epilogue, const km_job *job)
{
    if (job->inputs[KM_RESIDUAL]) epilogue->residual = job->inputs[KM_RESIDUAL]->data;
}
