#include "cpu/kernels/elementwise.h"

#include "cpu/kernels/simd.h"

/* Stores `expression` of the vectors `a` and `b`, until less than `vectors` of them are left. */
#define COMBINE(vectors, expression)                                                               \
    for (; count >= 4 * (vectors);                                                                 \
         count -= 4 * (vectors), x += 4 * (vectors), y += 4 * (vectors), out += 4 * (vectors)) {   \
        KM_UNROLL for (int at = 0; at < 4 * (vectors); at += 4)                                    \
        {                                                                                          \
            km_floats a = km_load_vector(x + at), b = km_load_vector(y + at);                      \
            km_store_vector(out + at, expression);                                                 \
        }                                                                                          \
    }

KM_INLINE km_floats combine(km_scalar_op op, km_floats a, km_floats b)
{
    switch (op) {
    case KM_ADD: return a + b;
    case KM_SUBTRACT: return a - b;
    case KM_MULTIPLY: return a * b;
    case KM_DIVIDE: return a / b;
    case KM_MAXIMUM: return km_larger(a, b);
    default: return km_smaller(a, b);
    }
}

void km_combine_floats(km_scalar_op op, const float *x, const float *y, float *out, int count)
{
    if (op == KM_ADD) COMBINE(4, a + b)
    if (op == KM_MULTIPLY) COMBINE(4, a * b)
    if (op == KM_SUBTRACT) COMBINE(2, a - b)
    for (int at = 0; at < count; at += 4)
        km_store_some(out + at, combine(op, km_load_vector(x + at), km_load_vector(y + at)),
                      count - at);
}

void km_compare_floats(km_scalar_op op, const float *x, const float *y, bool *out, int count)
{
    /* Only KM_NOT_EQUAL holds for NaN, so it is found as the opposite of KM_EQUAL. */
    bool flips = op == KM_NOT_EQUAL;
    int if_less = km_compare(op, -1) != flips, if_equal = km_compare(op, 0) != flips;
    int if_greater = km_compare(op, 1) != flips;
    for (int i = 0; i < count; i++)
        out[i] = (((x[i] < y[i]) & if_less) | ((x[i] == y[i]) & if_equal) |
                  ((x[i] > y[i]) & if_greater)) != flips;
}

void km_select_elements(const uint8_t *conditions, const void *yes, const void *no, void *out,
                        int count, int size)
{
    for (int i = 0; i < count; i++) {
        const char *from = (const char *)(conditions[i] ? yes : no) + (size_t)i * size;
        char *to = (char *)out + (size_t)i * size;
        if (size == 4)
            *(uint32_t *)to = *(const uint32_t *)from;
        else
            for (int byte = 0; byte < size; byte++) to[byte] = from[byte];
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
        } else if (size == 4 && !from_step && to_step == 4) {
            km_floats same = km_load_splat((const float *)from);
            for (int c = 0; c < columns; c += 4) km_store_some((float *)to + c, same, columns - c);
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
    for (int at = 0; at < count; at += 4) km_store_vector(to + at, km_load_vector(from + at));
}

void km_floats_from_bytes(const unsigned char *from, float *to, int count)
{
    typedef unsigned char four_bytes __attribute__((vector_size(4), aligned(1)));
    for (int at = 0; at < count; at += 4) {
        km_ints wide = __builtin_convertvector(*(const four_bytes *)(from + at), km_ints);
        km_store_some(to + at, __builtin_convertvector(wide, km_floats), count - at);
    }
}
