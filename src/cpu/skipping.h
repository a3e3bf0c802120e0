/* When a product should skip the zeros of its left side, and its split into tasks. */
#pragma once

#include "cpu/blocking.h"
#include "cpu/jobs.h"

/* Sets `pieces[tap * rows + r]` to that piece of the left side's row `first + r`. */
typedef void (*km_pointer)(const km_job *job, int first, int rows, const float **pieces);

typedef struct {
    const km_job *job;
    const km_product *product; /* NULL when it never pays */
    km_pointer point;
    km_blocking blocking;
    bool has_finite_weights;
} km_skipping;

/* Returns the floats of scratch that each thread needs for it. */
uint64_t km_prepare_skipping(km_skipping *s, const km_job *job, const km_product *product, int rows,
                             km_pointer point);

/* Returns false, having done nothing, when the job's source has too few zeros this time. */
bool km_run_skipping(km_skipping *s);
