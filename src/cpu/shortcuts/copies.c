/* Copies that are not made of long runs. They are halved until a piece fits in the cache. */
#include "cpu/kernels/strided.h"
#include "cpu/loops.h"

#include <stdlib.h>

enum { PIECE = 4096, LINE = 16 };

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

static void copy_piece(const copying *c, const km_shape *shape, const char *from, char *to)
{
    const int *to_strides = c->nest->strides[0], *from_strides = c->nest->strides[1];
    bool transposes =
        c->read_axis >= 0 && shape->dims[c->read_axis] >= 4 && shape->dims[c->written_axis] >= 4;
    int across = transposes ? c->read_axis : longest_axis(shape, -1);
    int down = transposes ? c->written_axis : longest_axis(shape, across);
    km_block block = {
        .row_stride = {to_strides[down], from_strides[down]},
        .column_stride = {to_strides[across], from_strides[across]},
        .rows = shape->dims[down],
        .columns = shape->dims[across],
    };
    for (int at = 0, count = km_shape_count(shape) / block.rows / block.columns; at < count; at++) {
        block.data[0] = to;
        block.data[1] = (char *)from;
        for (int axis = shape->rank - 1, rest = at; rest; axis--) {
            if (axis == across || axis == down) continue;
            block.data[0] += (ptrdiff_t)(rest % shape->dims[axis]) * to_strides[axis];
            block.data[1] += (ptrdiff_t)(rest % shape->dims[axis]) * from_strides[axis];
            rest /= shape->dims[axis];
        }
        if (transposes)
            km_transpose_floats((float *)block.data[1], from_strides[down] / 4,
                                (float *)block.data[0], to_strides[across] / 4, block.rows,
                                block.columns);
        else
            km_copy_strided(&block, c->size);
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
    if (writes_runs &&
        (read_stride == size ? length * size >= 16 : !read_stride && size == 4 && length >= 8))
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
