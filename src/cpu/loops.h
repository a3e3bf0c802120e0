/* Loop nests over strided or broadcast tensors, whose two inner loops are a km_block. */
#pragma once

#include "cpu/jobs.h"
#include "cpu/kernels/elementwise.h"

/* Operand 0 is the output. Strides and offsets are in bytes. */
typedef struct {
    km_shape shape;
    int strides[KM_BLOCK_OPERANDS][KM_MAX_RANK];
    int offsets[KM_BLOCK_OPERANDS];
} km_loop_nest;

/* Gives an operand the strides of a row-major `value`, aligned and broadcast as numpy does. */
void km_nest_operand(km_loop_nest *nest, int operand, const km_value *value);

/* Merges loops that can be one. Afterwards there are at least 2. */
void km_simplify_nest(km_loop_nest *nest);

/* The simplified nest in which all of a job's inputs are broadcast to its output. */
void km_broadcast_nest(km_loop_nest *nest, const km_job *job);

typedef void (*km_block_function)(const km_block *block, const km_job *job, int thread);

/* Runs a simplified nest over output 0 and `count` inputs. It may fail only on one thread. */
void km_run_nest(const km_loop_nest *nest, const km_job *job, km_value *const *inputs, int count,
                 km_block_function function, int threads);

/* Copies `input` to output 0 along a simplified nest. */
void km_copy_along(const km_loop_nest *nest, const km_job *job, km_value *input);

/* Does that in pieces that suit the cache, or returns false where plain runs are as good. */
typedef struct {
    bool (*copy)(const km_loop_nest *nest, const km_value *input, km_value *output, int threads);
} km_tiled_copier;
extern km_role km_tiled_copier_role;

/* A nest for km_copy_along(), not yet simplified, with the strides that each has on its own. */
void km_start_copy(km_loop_nest *nest, const km_job *job, const km_value *input,
                   const km_shape *shape);
