#include "cpu/kernels/elementwise.h"

#include "cpu/kernels/simd.h"

/* Stores `expression` of the vectors `a` and `b`, four at a time, while there are that many. */
#define COMBINE_FOURS(expression)                                                                  \
    for (; count >= 16; count -= 16, x += 16, y += 16, out += 16) {                                \
        KM_UNROLL for (int at = 0; at < 16; at += 4)                                               \
        {                                                                                          \
            km_floats a = km_load_vector(x + at), b = km_load_vector(y + at);                      \
            km_store_vector(out + at, expression);                                                 \
        }                                                                                          \
    }

/* The same one at a time. The last, which may be partial, is left in `last`. */
#define COMBINE_REST(expression)                                                                   \
    for (;; count -= 4, x += 4, y += 4, out += 4) {                                                \
        km_floats a = km_load_vector(x), b = km_load_vector(y);                                    \
        last = (expression);                                                                       \
        if (count <= 4) break;                                                                     \
        km_store_vector(out, last);                                                                \
    }

void km_combine_floats(km_scalar_op op, const float *x, const float *y, float *out, int count)
{
    if (op == KM_ADD) COMBINE_FOURS(a + b)
    if (op == KM_SUBTRACT) COMBINE_FOURS(a - b)
    if (op == KM_MULTIPLY) COMBINE_FOURS(a * b)
    if (!count) return;
    km_floats last;
    switch (op) {
    case KM_ADD: COMBINE_REST(a + b) break;
    case KM_SUBTRACT: COMBINE_REST(a - b) break;
    case KM_MULTIPLY: COMBINE_REST(a * b) break;
    case KM_DIVIDE: COMBINE_REST(a / b) break;
    case KM_MAXIMUM: COMBINE_REST(km_larger(a, b)) break;
    default: COMBINE_REST(km_smaller(a, b))
    }
    km_store_some(out, last, count);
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
    /* A very short row costs more to start than to copy, so such blocks go by columns. */
    bool by_columns = block->columns < 4 && block->rows > 4;
    const ptrdiff_t *inner = by_columns ? block->row_stride : block->column_stride;
    const ptrdiff_t *outer = by_columns ? block->column_stride : block->row_stride;
    int rows = by_columns ? block->columns : block->rows;
    int columns = by_columns ? block->rows : block->columns;
    ptrdiff_t from_step = inner[1], to_step = inner[0];
    bool is_run = from_step == size && to_step == size && (size != 4 || columns >= 4);
    for (int row = 0; row < rows; row++) {
        char *to = block->data[0] + row * outer[0];
        const char *from = block->data[1] + row * outer[1];
        if (is_run) {
            copy_run(from, to, (size_t)columns * size);
        } else if (size == 4 && !from_step && to_step == 4) {
            km_floats same = km_load_splat((const float *)from);
            int left = columns;
            for (; left >= 8; left -= 8, to += 32) {
                km_store_vector((float *)to, same);
                km_store_vector((float *)to + 4, same);
            }
            for (; left > 0; left -= 4, to += 16) km_store_some((float *)to, same, left);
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
