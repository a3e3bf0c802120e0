#include "cpu/kernels/strided.h"

#include "cpu/kernels/simd.h"

KM_INLINE void copy_line(const char *from, ptrdiff_t from_step, char *to, ptrdiff_t to_step,
                         int count, const int size)
{
    for (; count >= 4; count -= 4) {
        KM_UNROLL for (int i = 0; i < 4; i++, from += from_step, to += to_step)
            memcpy(to, from, size);
    }
    for (; count > 0; count--, from += from_step, to += to_step) memcpy(to, from, size);
}

KM_INLINE void transpose_square(const float *from, ptrdiff_t from_stride, float *to,
                                ptrdiff_t to_stride)
{
    km_floats square[4];
    KM_UNROLL for (int i = 0; i < 4; i++) square[i] = km_load_vector(from + i * from_stride);
    km_transpose_vectors(square);
    KM_UNROLL for (int i = 0; i < 4; i++) km_store_vector(to + i * to_stride, square[i]);
}

void km_transpose_floats(const float *from, ptrdiff_t from_stride, float *to, ptrdiff_t to_stride,
                         int rows, int columns)
{
    if (rows >= 4 && columns >= 4) {
        /* The last squares overlap those before them. */
        for (int column = 0; column < columns; column += 4) {
            int c = km_min(column, columns - 4);
            int row = 0;
            for (; row + 16 <= rows; row += 16) {
                KM_UNROLL for (int r = 0; r < 16; r += 4)
                    transpose_square(from + (row + r) * from_stride + c, from_stride,
                                     to + c * to_stride + row + r, to_stride);
            }
            for (; row < rows; row += 4) {
                int r = km_min(row, rows - 4);
                transpose_square(from + r * from_stride + c, from_stride, to + c * to_stride + r,
                                 to_stride);
            }
        }
    } else if (columns == 1 ? from_stride == 1 : rows == 1 && to_stride == 1) {
        memcpy(to, from, sizeof(float) * rows * columns);
    } else if (rows > columns) {
        for (int c = 0; c < columns; c++)
            copy_line((const char *)(from + c), 4 * from_stride, (char *)(to + c * to_stride), 4,
                      rows, 4);
    } else {
        for (int r = 0; r < rows; r++)
            copy_line((const char *)(from + r * from_stride), 4, (char *)(to + r), 4 * to_stride,
                      columns, 4);
    }
}

void km_copy_strided(const km_block *block, int size)
{
    ptrdiff_t from_step = block->column_stride[1], to_step = block->column_stride[0];
    for (int row = 0; row < block->rows; row++) {
        const char *from = km_block_at(block, 1, row, 0);
        char *to = km_block_at(block, 0, row, 0);
        switch (size) {
        case 1: copy_line(from, from_step, to, to_step, block->columns, 1); break;
        case 2: copy_line(from, from_step, to, to_step, block->columns, 2); break;
        case 4: copy_line(from, from_step, to, to_step, block->columns, 4); break;
        case 8: copy_line(from, from_step, to, to_step, block->columns, 8); break;
        default: copy_line(from, from_step, to, to_step, block->columns, 12);
        }
    }
}

bool km_repeat_floats(const km_block *block, int size)
{
    int columns = block->columns;
    if (size != 4 || block->column_stride[1] || columns > 8) return false;
    const char *from = block->data[1];
    ptrdiff_t step = block->row_stride[1];
    float *to = (float *)block->data[0], *end = to + block->rows * columns;
    /* What a row stores past its end, the next one overwrites. */
    for (; end - to >= 8; to += columns, from += step) {
        km_floats same = km_load_splat((const float *)from);
        km_store_vector(to, same);
        if (columns > 4) km_store_vector(to + 4, same);
    }
    for (; to < end; from += step)
        for (int c = 0; c < columns; c++) memcpy(to++, from, sizeof(float));
    return true;
}

/* Each entry is one piece, or two that overlap. */
KM_INLINE void gather(const char *from, const int32_t *positions, int count, size_t bytes, char *to,
                      const size_t piece, const bool is_whole)
{
    for (int i = 0; i < count; i++, to += bytes) {
        const char *entry = from + positions[i] * bytes;
        memcpy(to, entry, piece);
        if (!is_whole) memcpy(to + bytes - piece, entry + bytes - piece, piece);
    }
}

void km_gather_entries(const char *from, const int32_t *positions, int count, int bytes, char *to)
{
    if (bytes == 1)
        gather(from, positions, count, 1, to, 1, true);
    else if (bytes == 4)
        gather(from, positions, count, 4, to, 4, true);
    else if (bytes < 4)
        gather(from, positions, count, bytes, to, 2, false);
    else if (bytes < 8)
        gather(from, positions, count, bytes, to, 4, false);
    else if (bytes < 16)
        gather(from, positions, count, bytes, to, 8, false);
    else if (bytes <= 32)
        gather(from, positions, count, bytes, to, 16, false);
    else
        gather(from, positions, count, bytes, to, 32, false);
}

bool km_find_positions(const void *indices, bool are_int64, int count, int length, bool wraps,
                       int32_t *positions)
{
    int64_t wrap = wraps ? length : 0;
    for (int i = 0; i < count; i++) {
        int64_t index = are_int64 ? ((const int64_t *)indices)[i] : ((const int32_t *)indices)[i];
        index += index >> 63 & wrap;
        if ((uint64_t)index >= (uint64_t)length) return false;
        positions[i] = (int32_t)index;
    }
    return true;
}
