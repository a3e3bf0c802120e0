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

/* Another layout of a matrix. Its bytes are hashed, so it must have no padding. */
typedef struct km_form {
    void (*make)(const struct km_form *form, const float *plain, float *out);
    int rows, columns;
    size_t block_side; /* of Winograd's output blocks */
} km_form;

/* The value in that form, which takes `floats` floats. */
const float *km_derived(km_program *p, km_value *value, const km_form *form, uint64_t floats);

/* Prepares and runs a step whose inputs have their data, giving it outputs in `arena`. */
void km_run_once(km_step *step, km_arena *arena);
