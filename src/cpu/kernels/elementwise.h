/* Loops over runs of elements, and copies of blocks that may be broadcast or strided. */
#pragma once

#include "ir/scalar.h"

enum { KM_BLOCK_OPERANDS = 16 };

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

/* From KM_ADD to KM_MINIMUM. In these three, `out` may be an input of its own type. */
void km_combine_floats(km_scalar_op op, const float *x, const float *y, float *out, int count);
void km_compare_floats(km_scalar_op op, const float *x, const float *y, bool *out, int count);
void km_select_elements(const uint8_t *conditions, const void *yes, const void *no, void *out,
                        int count, int size);

/* Operand 1 to operand 0, in elements of `size` bytes. */
void km_copy_block(const km_block *block, int size);

/*
 * A faster memcpy for short runs: V8 leaves wasm to do a memory.copy. This one rounds `count` up to
 * whole vectors, on both sides.
 */
void km_copy_floats_roughly(const float *from, float *to, int count);

/* Pixels often come as bytes. */
void km_floats_from_bytes(const unsigned char *from, float *to, int count);
