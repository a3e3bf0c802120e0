/* What the primitives share with each other and with the compiler's passes. */
#pragma once

#include "ir/build.h"

km_value *km_new_value(km_program *p, km_dtype dtype, const km_shape *shape);

/* Makes a value with `data` a constant, or partial if an element is KM_UNKNOWN_ELEMENT. */
void km_settle_partial(km_value *value);

/* Equal for static values with equal contents. */
uint64_t km_fingerprint(km_value *value);

/* The dtype that holds both: bool < integers < float. */
km_dtype km_wider(km_dtype first, km_dtype second);

/* Sets a step's scratch to `floats` for each thread; km_thread_scratch() finds a thread's part. */
void km_reserve_scratch(km_step *step, uint64_t floats);
float *km_thread_scratch(const km_step *step, int thread);

/* The ops that the passes look for. */
extern const km_op km_binary_op;    /* options: km_binary_kind */
extern const km_op km_broadcast_op; /* options: none that the passes need */
extern const km_op km_pad_op;       /* options: km_padding */
extern const km_op km_sparse_op, km_recurrence_op;
extern const km_op km_pointwise_op; /* an epilogue on its own */

typedef struct {
    int before[KM_MAX_RANK];
    double value;
} km_padding;

/* One step that runs two recurrences, neither of which needs the other, side by side. */
km_step *km_pair_recurrences(km_program *p, km_step *first, km_step *second);

#define KM_OPTIONS(value) &(value), sizeof(value)
