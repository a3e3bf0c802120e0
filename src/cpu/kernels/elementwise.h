/* Loops over a two-dimensional block of operands that may be broadcast or strided. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { KM_BLOCK_OPERANDS = 4 };

/* Operand 0 is the output. Strides are in bytes. */
typedef struct {
    char *data[KM_BLOCK_OPERANDS];
    ptrdiff_t row_stride[KM_BLOCK_OPERANDS], column_stride[KM_BLOCK_OPERANDS];
    int rows, columns;
} km_block;

static inline void *km_block_at(const km_block *block, int operand, int row, int column)
{
    return block->data[operand] + row * block->row_stride[operand] +
           column * block->column_stride[operand];
}

/* The first kinds of km_binary_kind. */
typedef enum {
    KM_FLOAT_ADD,
    KM_FLOAT_SUBTRACT,
    KM_FLOAT_MULTIPLY,
    KM_FLOAT_DIVIDE,
    KM_FLOAT_MAXIMUM,
    KM_FLOAT_MINIMUM
} km_float_operation;

/* Along a row the output is contiguous, and each input contiguous or constant. */
void km_combine_floats(const km_block *block, km_float_operation operation);

/* Operand 1 to operand 0, in elements of `size` bytes. */
void km_copy_block(const km_block *block, int size);

/*
 * A faster memcpy for short runs: V8 leaves wasm to do a memory.copy. This one rounds `count` up to
 * whole vectors, on both sides.
 */
void km_copy_floats_roughly(const float *from, float *to, int count);

/* Pixels often come as bytes. */
void km_floats_from_bytes(const unsigned char *from, float *to, int count);
