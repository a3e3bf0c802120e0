/* Copies that are not made of long runs. They are halved until a piece fits in the cache. */
#include "cpu/kernels/strided.h"
#include "cpu/loops.h"

#include <stdlib.h>

enum { PIECE = 4096, LINE = 16, PAGE = 4096, LONGEST_ELEMENT = 32 };

typedef struct {
    const km_loop_nest *nest;
    const char *from;
    char *to;
    int size, parts;
    /* The axes along which each side lies in runs, if those differ and it copies floats. */
    int read_axis, written_axis;
} copying;

static int longest_axis(const km_shape *shape, int other)
{
    int longest = other == 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (axis != other && shape->dims[axis] >= shape->dims[longest]) longest = axis;
    return longest;
}

/* The kernel needs four rows, or else a few long ones that it can write as one run. */
static bool suits_transposing(const copying *c, const km_shape *shape)
{
    int rows = shape->dims[c->written_axis], columns = shape->dims[c->read_axis];
    if (rows >= 4) return rows * columns >= 16 && columns > 1;
    return columns >= 16 && c->nest->strides[0][c->read_axis] == rows * c->size;
}

/* Rows that are whole pages apart compete for the same sets of the cache, so they are first
 * gathered. */
static void transpose_block(const km_block *block)
{
    const float *from = (const float *)block->data[1];
    ptrdiff_t stride = block->row_stride[1] / 4;
    float gathered[PIECE + 4];
    if (block->columns >= LINE && block->rows >= LINE && block->row_stride[1] % PAGE == 0) {
        km_copy_rows(from, stride, gathered, block->columns, block->rows, block->columns);
        from = gathered;
        stride = block->columns;
    }
    km_transpose_floats(from, stride, (float *)block->data[0], block->column_stride[0] / 4,
                        block->rows, block->columns);
}

static void copy_piece(const copying *c, const km_shape *shape, const char *from, char *to)
{
    const int *to_strides = c->nest->strides[0], *from_strides = c->nest->strides[1];
    bool transposes = c->read_axis >= 0 && suits_transposing(c, shape);
    int across = transposes ? c->read_axis : longest_axis(shape, -1);
    int down = transposes ? c->written_axis : longest_axis(shape, across);
    km_block block = {
        .data = {to, (char *)from},
        .row_stride = {to_strides[down], from_strides[down]},
        .column_stride = {to_strides[across], from_strides[across]},
        .rows = shape->dims[down],
        .columns = shape->dims[across],
    };
    int position[KM_MAX_RANK] = {0};
    for (int axis = 0; axis >= 0;) {
        if (transposes)
            transpose_block(&block);
        else
            km_copy_strided(&block, c->size);
        for (axis = shape->rank - 1; axis >= 0; axis--) {
            if (axis == across || axis == down) continue;
            int move = ++position[axis] < shape->dims[axis] ? 1 : 1 - shape->dims[axis];
            block.data[0] += (ptrdiff_t)move * to_strides[axis];
            block.data[1] += (ptrdiff_t)move * from_strides[axis];
            if (move == 1) break;
            position[axis] = 0;
        }
    }
}

/* The axis that spans most memory on the side where it spans less. Cutting it parts fewest lines.
 */
static int widest_axis(const copying *c, const km_shape *shape)
{
    int widest = 0;
    int64_t most = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        int written = c->nest->strides[0][axis], read = abs(c->nest->strides[1][axis]);
        int64_t span = (int64_t)(shape->dims[axis] - 1) * (read ? km_min(written, read) : written);
        if (span <= most) continue;
        most = span;
        widest = axis;
    }
    return widest;
}

static void copy_range(const copying *c, km_shape shape, const char *from, char *to, int axis,
                       int start, int end)
{
    shape.dims[axis] = end - start;
    from += (ptrdiff_t)start * c->nest->strides[1][axis];
    to += (ptrdiff_t)start * c->nest->strides[0][axis];
    if (start == end) return;
    if (km_shape_count(&shape) <= PIECE) {
        copy_piece(c, &shape, from, to);
        return;
    }
    axis = widest_axis(c, &shape);
    int length = shape.dims[axis], half = length < 2 * LINE ? length / 2 : length / 2 / LINE * LINE;
    copy_range(c, shape, from, to, axis, 0, half);
    copy_range(c, shape, from, to, axis, half, length);
}

static void copy_part(void *context, int part, int thread)
{
    (void)thread;
    const copying *c = context;
    const km_shape *shape = &c->nest->shape;
    int axis = widest_axis(c, shape);
    copy_range(c, *shape, c->from, c->to, axis, km_part_start(shape->dims[axis], c->parts, part),
               km_part_start(shape->dims[axis], c->parts, part + 1));
}

static bool copy_in_tiles(const km_loop_nest *nest, const km_value *input, km_value *output,
                          int threads)
{
    int size = km_dtype_size(output->dtype), last = nest->shape.rank - 1;
    int length = nest->shape.dims[last], read_stride = nest->strides[1][last];
    bool writes_runs = nest->strides[0][last] == size;
    int longest_run = size == 4 ? LONGEST_ELEMENT : 15;
    if (writes_runs && (read_stride == size ? length * size > longest_run
                                            : !read_stride && size == 4 && length >= 8))
        return false;
    /* A short run, such as a pixel, moves as one element. */
    km_loop_nest whole = *nest;
    if (writes_runs && read_stride == size && size == 4) {
        size *= length;
        whole.shape.dims[last] = 1;
    }
    copying c = {
        .nest = &whole,
        .from = (const char *)input->data + nest->offsets[1],
        .to = (char *)output->data + nest->offsets[0],
        .size = size,
        .parts = threads,
        .read_axis = -1,
        .written_axis = last,
    };
    for (int axis = 0; axis < last && size == 4 && writes_runs; axis++)
        if (nest->strides[1][axis] == size) c.read_axis = axis;
    km_parallel(copy_part, &c, threads, threads);
    return true;
}

const km_feature km_cpu_tiled_copies = {km_tiled_copier_role,
                                        &(const km_tiled_copier){copy_in_tiles}};
