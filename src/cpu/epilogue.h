/*
 * Steps flagged KM_OP_EPILOGUE end with activation(x * scale + bias + residual), which the fusing
 * pass fills in. Their inputs are laid out as below, and their options start with a km_ending.
 */
#pragma once

#include "cpu/internal.h"
#include "cpu/kernels/epilogue.h"

enum { KM_SOURCE, KM_KERNEL, KM_SCALE, KM_BIAS, KM_RESIDUAL, KM_EPILOGUE_INPUTS };

typedef struct {
    km_activation activation;
    int columns; /* the scale and bias are static, and their lengths divide this; 0 for any */
    km_epilogue prepared;
} km_ending;

/* Adds such a step, with float32 results. `kernel` may be NULL. */
km_value *km_emit_ending(km_program *p, const km_op *op, km_value *source, km_value *kernel,
                         const void *options, size_t options_size, const km_shape *shape);

/* Spreads the scale and bias over the columns. With `needs_scale` it makes them even if absent. */
void km_prepare_ending(km_program *p, km_step *step, bool needs_scale);

/* The epilogue for this run. */
km_epilogue km_epilogue_of(const km_step *step);
