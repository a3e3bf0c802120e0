#include "cpu/kernels/strided.h"

#include "cpu/kernels/columns.h"

/* An element is one piece, or two that overlap. */
KM_INLINE void copy_element(const char *from, char *to, size_t bytes, const size_t piece,
                            const bool is_whole)
{
    memcpy(to, from, piece);
    if (!is_whole) memcpy(to + bytes - piece, from + bytes - piece, piece);
}

KM_INLINE void copy_line(const char *from, ptrdiff_t from_step, char *to, ptrdiff_t to_step,
                         int count, size_t bytes, const size_t piece, const bool is_whole)
{
    for (; is_whole && count >= 4; count -= 4) {
        KM_UNROLL for (int i = 0; i < 4; i++, from += from_step, to += to_step)
            memcpy(to, from, piece);
    }
    for (; count > 0; count--, from += from_step, to += to_step)
        copy_element(from, to, bytes, piece, is_whole);
}

KM_INLINE void copy_sixteen(const float *from, float *to)
{
    KM_UNROLL for (int at = 0; at < 16; at += 4)
        km_store_vector(to + at, km_load_vector(from + at));
}

void km_copy_run(const float *from, float *to, int count)
{
    for (; count >= 16; count -= 16, from += 16, to += 16) copy_sixteen(from, to);
    for (int at = 0; at < count; at += 4)
        km_store_some(to + at, km_load_vector(from + at), count - at);
}

void km_copy_rows(const float *from, ptrdiff_t from_stride, float *to, ptrdiff_t to_stride,
                  int rows, int columns)
{
    enum { TOGETHER = 8 };
    int whole = columns & ~15;
    for (int first = 0; first < rows; first += TOGETHER) {
        int some = km_min(TOGETHER, rows - first);
        for (int c = 0; c < whole; c += 16) {
            const float *in = from + first * from_stride + c;
            float *out = to + first * to_stride + c;
            for (int row = 0; row < some; row++, in += from_stride, out += to_stride)
                copy_sixteen(in, out);
        }
    }
    for (int row = 0; whole < columns && row < rows; row++)
        km_copy_run(from + row * from_stride + whole, to + row * to_stride + whole,
                    columns - whole);
}

/* Four rows of up to four columns. */
KM_INLINE void transpose_square(const float *from, ptrdiff_t from_stride, float *to,
                                ptrdiff_t to_stride, const int columns)
{
    km_floats square[4];
    km_load_columns(from, from_stride, square);
    KM_UNROLL for (int i = 0; i < columns; i++) km_store_vector(to + i * to_stride, square[i]);
}

/* At least four rows. The last square overlaps the one before it. */
KM_INLINE void transpose_strip(const float *from, ptrdiff_t from_stride, float *to,
                               ptrdiff_t to_stride, int rows, const int columns)
{
    int row = 0;
    for (; columns == 4 && row + 16 <= rows; row += 16) {
        KM_UNROLL for (int r = 0; r < 16; r += 4) transpose_square(
            from + (row + r) * from_stride, from_stride, to + row + r, to_stride, 4);
    }
    for (; row < rows; row += 4) {
        int r = km_min(row, rows - 4);
        transpose_square(from + r * from_stride, from_stride, to + r, to_stride, columns);
    }
}

/* Four rows of a multiple of four columns. */
KM_INLINE void transpose_band(const float *from, ptrdiff_t from_stride, float *to,
                              ptrdiff_t to_stride, int columns)
{
    for (const float *end = from + columns; from < end; from += 4, to += 4 * to_stride)
        transpose_square(from, from_stride, to, to_stride, 4);
}

void km_interleave_floats(const float *const *runs, int count, int length, float *to)
{
    const float *first = runs[0], *second = runs[1], *third = runs[km_min(2, count - 1)];
    const float *last = runs[count - 1];
    int at = 0;
    for (; count == 2 && at + 4 <= length; at += 4, to += 8) {
        km_floats a = km_load_vector(first + at), b = km_load_vector(second + at);
        km_store_vector(to, KM_SHUFFLE(a, b, 0, 4, 1, 5));
        km_store_vector(to + 4, KM_SHUFFLE(a, b, 2, 6, 3, 7));
    }
    /* What a row of three stores past its end, the next one overwrites. */
    for (; at + 4 < length; at += 4) {
        km_floats square[] = {km_load_vector(first + at), km_load_vector(second + at),
                              km_load_vector(third + at), km_load_vector(last + at)};
        km_transpose_vectors(square);
        KM_UNROLL for (int i = 0; i < 4; i++, to += count) km_store_vector(to, square[i]);
    }
    for (; at < length; at++)
        for (int run = 0; run < count; run++) memcpy(to++, runs[run] + at, sizeof *to);
}

void km_transpose_floats(const float *from, ptrdiff_t from_stride, float *to, ptrdiff_t to_stride,
                         int rows, int columns)
{
    if (columns == 1 ? from_stride == 1 : rows == 1 && to_stride == 1) {
        km_copy_run(from, to, rows * columns);
    } else if (rows >= 4) {
        /* A strip of few rows would be over as it began, so those go along the columns. */
        int wide = rows < 16 ? columns & ~3 : 0;
        for (int row = 0; wide && row < rows; row += 4)
            transpose_band(from + km_min(row, rows - 4) * from_stride, from_stride,
                           to + km_min(row, rows - 4), to_stride, wide);
        from += wide;
        to += wide * to_stride;
        columns -= wide;
        for (; columns >= 4; columns -= 4, from += 4, to += 4 * to_stride)
            transpose_strip(from, from_stride, to, to_stride, rows, 4);
        if (columns == 3) transpose_strip(from, from_stride, to, to_stride, rows, 3);
        if (columns == 2) transpose_strip(from, from_stride, to, to_stride, rows, 2);
        if (columns == 1) transpose_strip(from, from_stride, to, to_stride, rows, 1);
    } else if (rows > 1 && to_stride == rows) {
        const float *runs[] = {from, from + from_stride, from + (rows - 1) * from_stride};
        km_interleave_floats(runs, rows, columns, to);
    } else {
        for (int r = 0; r < rows; r++)
            copy_line((const char *)(from + r * from_stride), 4, (char *)(to + r), 4 * to_stride,
                      columns, 4, 4, true);
    }
}

void km_copy_strided(const km_block *block, int size)
{
    ptrdiff_t from_step = block->column_stride[1], to_step = block->column_stride[0];
    int count = block->columns;
    for (int row = 0; row < block->rows; row++) {
        const char *from = km_block_at(block, 1, row, 0);
        char *to = km_block_at(block, 0, row, 0);
        switch (size) {
        case 1: copy_line(from, from_step, to, to_step, count, 1, 1, true); break;
        case 2: copy_line(from, from_step, to, to_step, count, 2, 2, true); break;
        case 4: copy_line(from, from_step, to, to_step, count, 4, 4, true); break;
        case 8: copy_line(from, from_step, to, to_step, count, 8, 8, true); break;
        case 12: copy_line(from, from_step, to, to_step, count, 12, 12, true); break;
        default: copy_line(from, from_step, to, to_step, count, size, 16, false);
        }
    }
}

/* What a row stores past its end, the next one overwrites. */
static void repeat_floats(const char *from, ptrdiff_t step, int rows, int columns, float *to)
{
    float *end = to + rows * columns;
    while (end - to >= 3 * columns + 8) {
        KM_UNROLL for (int row = 0; row < 4; row++, to += columns, from += step)
        {
            km_floats same = km_load_splat((const float *)from);
            km_store_vector(to, same);
            if (columns > 4) km_store_vector(to + 4, same);
        }
    }
    for (; to < end; from += step)
        for (int c = 0; c < columns; c++) memcpy(to++, from, sizeof(float));
}

bool km_repeat_elements(const km_block *block, int size)
{
    const char *from = block->data[1];
    char *to = block->data[0];
    ptrdiff_t step = block->row_stride[1];
    int rows = block->rows, columns = block->columns;
    if (block->column_stride[1]) return false;
    if (size == 4 && columns <= 8) {
        repeat_floats(from, step, rows, columns, (float *)to);
        return true;
    }
    if (size != 1 || columns < 16) return false;
    for (int row = 0; row < rows; row++) memset(to + row * columns, from[row * step], columns);
    return true;
}

KM_INLINE void gather(const char *from, const int32_t *positions, int count, size_t bytes, char *to,
                      const size_t piece, const bool is_whole)
{
    const int32_t *end = positions + count;
    for (; is_whole && end - positions >= 4; positions += 4, to += 4 * piece) {
        KM_UNROLL for (int i = 0; i < 4; i++)
            memcpy(to + i * piece, from + positions[i] * piece, piece);
    }
    for (; positions < end; positions++, to += bytes)
        copy_element(from + *positions * bytes, to, bytes, piece, is_whole);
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
    else if (bytes == 16)
        gather(from, positions, count, 16, to, 16, true);
    else if (bytes <= 32)
        gather(from, positions, count, bytes, to, 16, false);
    else
        gather(from, positions, count, bytes, to, 32, false);
}

bool km_find_positions(const void *indices, bool are_int64, int count, int length, bool wraps,
                       int32_t *positions)
{
    int wrap = wraps ? length : 0, i = 0;
    km_ints are_outside = {0};
    for (; !are_int64 && i + 4 <= count; i += 4) {
        km_ints four = *(const km_ints *)((const int32_t *)indices + i);
        four += four >> 31 & wrap;
        are_outside |= (km_bits)four >= (uint32_t)length;
        *(km_ints *)(positions + i) = four;
    }
    for (; i < count; i++) {
        int64_t index = are_int64 ? ((const int64_t *)indices)[i] : ((const int32_t *)indices)[i];
        index += index >> 63 & wrap;
        if ((uint64_t)index >= (uint64_t)length) return false;
        positions[i] = (int32_t)index;
    }
    return !km_any(are_outside);
}
