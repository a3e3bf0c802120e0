/* What the two kinds of resizing share. They differ only in their spans. */
#pragma once

#include "cpu/jobs.h"
#include "cpu/kernels/resize.h"

typedef struct {
    const km_span *rows, *columns;
} km_image_spans;

void km_prepare_resize(km_program *p, km_job *job);
void km_prepare_resample(km_program *p, km_job *job);

/* The job's `prepared` is a km_image_spans, and its scratch holds a row of its input. */
void km_run_resize(km_job *job);
