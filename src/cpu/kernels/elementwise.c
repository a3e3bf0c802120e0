#include "cpu/kernels/elementwise.h"

#include "cpu/kernels/simd.h"

#define COMBINE(expression)                                                                        \
    for (int left = block->columns; left > 0; left -= 4, out += 4) {                               \
        km_floats a = km_load(first);                                                              \
        km_floats b = km_load(second);                                                             \
        first += first_step;                                                                       \
        second += second_step;                                                                     \
        last = (expression);                                                                       \
        if (left < 4) break;                                                                       \
        km_store(out, last);                                                                       \
    }                                                                                              \
    break

/* Gating each pixel's channels is common, and no epilogue can take it. */
KM_INLINE void multiply_runs(const float *first, const float *second, float *out, int count)
{
    for (const float *end = out + count; out != end; first += 16, second += 16, out += 16) {
        KM_UNROLL for (int at = 0; at < 16; at += 4)
            km_store(out + at, km_load(first + at) * km_load(second + at));
    }
}

void km_combine_floats(const km_block *block, km_float_operation operation)
{
    /* A constant operand is spread over a vector, and read with a step of zero. */
    float spread[2][4];
    int first_step = block->column_stride[1] ? 4 : 0;
    int second_step = block->column_stride[2] ? 4 : 0;
    for (int row = 0; row < block->rows; row++) {
        float *out = (float *)(block->data[0] + row * block->row_stride[0]);
        const float *first = (const float *)(block->data[1] + row * block->row_stride[1]);
        const float *second = (const float *)(block->data[2] + row * block->row_stride[2]);
        km_store(spread[0], km_load_splat(first));
        km_store(spread[1], km_load_splat(second));
        if (!first_step) first = spread[0];
        if (!second_step) second = spread[1];
        if (operation == KM_FLOAT_MULTIPLY && first_step && second_step &&
            block->columns % 16 == 0) {
            multiply_runs(first, second, out, block->columns);
            continue;
        }
        km_floats last = {0};
        switch (operation) {
        case KM_FLOAT_ADD: COMBINE(a + b);
        case KM_FLOAT_SUBTRACT: COMBINE(a - b);
        case KM_FLOAT_MULTIPLY: COMBINE(a * b);
        case KM_FLOAT_DIVIDE: COMBINE(a / b);
        case KM_FLOAT_MAXIMUM: COMBINE(km_larger(a, b));
        case KM_FLOAT_MINIMUM: COMBINE(km_smaller(a, b));
        }
        km_store_some(out, last, block->columns % 4);
    }
}

KM_INLINE void copy_run(const char *from, char *to, size_t bytes)
{
    if (bytes < 16 || bytes > 1024) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t at = 0; at + 16 < bytes; at += 16) memcpy(to + at, from + at, 16);
    memcpy(to + bytes - 16, from + bytes - 16, 16);
}

void km_copy_block(const km_block *block, int size)
{
    ptrdiff_t from_step = block->column_stride[1];
    ptrdiff_t to_step = block->column_stride[0];
    int columns = block->columns;
    bool is_run = from_step == size && to_step == size && (size != 4 || columns >= 4);
    for (int row = 0; row < block->rows; row++) {
        char *to = block->data[0] + row * block->row_stride[0];
        const char *from = block->data[1] + row * block->row_stride[1];
        if (is_run) {
            copy_run(from, to, (size_t)columns * size);
        } else if (size == 4) {
            for (int c = 0; c < columns; c++) memcpy(to + c * to_step, from + c * from_step, 4);
        } else {
            for (int c = 0; c < columns; c++)
                for (int byte = 0; byte < size; byte++)
                    to[c * to_step + byte] = from[c * from_step + byte];
        }
    }
}

void km_copy_floats_roughly(const float *from, float *to, int count)
{
    for (int at = 0; at < count; at += 4) km_store(to + at, km_load(from + at));
}

void km_floats_from_bytes(const unsigned char *from, float *to, int count)
{
    typedef unsigned char four_bytes __attribute__((vector_size(4), aligned(1)));
    for (int at = 0; at < count; at += 4) {
        km_ints wide = __builtin_convertvector(*(const four_bytes *)(from + at), km_ints);
        km_store_some(to + at, __builtin_convertvector(wide, km_floats), count - at);
    }
}
