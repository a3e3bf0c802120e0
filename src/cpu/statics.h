/*
 * The bytes of static values, in the layouts that plans want. They are worked out once, and the
 * large ones are shared by all plans that ask for the same.
 */
#pragma once

#include "cpu/cpu.h"

/* Sets `value->data` to its row-major bytes, for as long as the program lives. */
void km_resolve(km_program *p, km_value *value);

/* Copies its row-major bytes to `out`, and keeps nothing. */
void km_evaluate(km_value *value, void *out);

/* That input of the job as a packed matrix. A weight is packed in place where it can be. */
const float *km_packed_input(km_job *job, int input, int rows, int columns);

/* Another form of a value: `make` fills `floats` floats from the row-major ones. */
typedef struct {
    void (*make)(const float *plain, const int *sizes, float *out);
    int sizes[4];
} km_form;
const float *km_derived(km_program *p, km_value *value, const km_form *form, uint64_t floats);

/* Prepares and runs a step whose inputs have their data, giving it outputs in `arena`. */
void km_run_once(km_step *step, km_arena *arena);
