/* Visiting every element of strided or broadcast tensors, a two-dimensional block at a time. */
#pragma once

#include "cpu/kernels/elementwise.h"
#include "ir/program.h"

/* Operand 0 is the output. Strides and offsets are in bytes. */
typedef struct {
    km_shape shape;
    int strides[KM_BLOCK_OPERANDS][KM_MAX_RANK];
    int offsets[KM_BLOCK_OPERANDS];
} km_walk;

/* Gives an operand the strides of a row-major `value`, aligned and broadcast as numpy does. */
void km_walk_operand(km_walk *walk, int operand, const km_value *value);

/* Merges axes that can be walked as one. Afterwards the rank is at least 2. */
void km_walk_simplify(km_walk *walk);

typedef void (*km_block_function)(const km_block *block, const km_step *step);

/* Walks a simplified walk over output 0 and `count` inputs. `function` must not fail. */
void km_walk_run(const km_walk *walk, km_step *step, km_value *const *inputs, int count,
                 km_block_function function);

/* A prepare and a run for steps that broadcast all their inputs to their output. */
void km_prepare_broadcast(km_program *p, km_step *step);
void km_run_broadcast(km_step *step, km_block_function function);
