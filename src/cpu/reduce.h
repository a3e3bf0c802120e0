/* What the ways of running a reduction share. */
#pragma once

#include "cpu/jobs.h"

/* The reduced axes, seen as the middle of [outer, size, inner]. */
typedef struct {
    km_reduction kind;
    int outer, size, inner, parts;
} km_reduction_plan;

km_reduction_plan km_plan_reduction(const km_step *step);

/* A `prepare` that leaves that plan in `prepared`. */
void km_prepare_reduction(km_program *p, km_job *job);

/* Runs `task` for each part of the job's plan, with the job as its context. */
void km_run_reduction(km_job *job, km_task task);
