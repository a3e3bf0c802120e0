/* From a lowered program to steps that can run: prune, fuse, prepare, and give each value a place.
 */
#pragma once

#include "ir/program.h"

/* Leaves only the steps that an output or an effect needs at run time, and counts readers. */
void km_prune(km_program *p);

/* Merges padding into windows, and scales, biases, residuals and activations into epilogues. */
void km_fuse(km_program *p);

/* Lets two threads run the two directions of a recurrent layer, which a small batch cannot split.
 */
void km_pair_steps(km_program *p);

/* Gives every value that is not static a place in one block, which the program's arena owns. */
void km_place_values(km_program *p);

/* All of the above. Afterwards each input and output has its `data`. */
void km_compile(km_program *p);

/* Program 0 or 1 of a branch or loop; NULL for any other step. */
const km_program *km_inner_program(const km_step *step, int index);

void km_run_step(km_step *step);
void km_run_program(km_program *p);

/*
 * For a symbolic program whose inputs have an unknown batch: the elements in one row of its largest
 * value, or 0 when a row of the outputs may depend on other rows.
 */
int64_t km_independent_row_size(km_program *p);
