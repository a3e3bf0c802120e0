/* Datasets that are not one run of bytes: compact ones, and chunked ones with their filters. */
#include "formats/checksums.h"
#include "formats/hdf5-parts.h"

#include <string.h>

enum { COMPACT = 0, CHUNKED = 2 };
enum { SINGLE_CHUNK = 1, IMPLICIT = 2, FIXED_ARRAY = 3 };
enum { DEFLATE = 1, SHUFFLE = 2, FLETCHER32 = 3, LZF = 32000, MAX_FILTERS = 4 };
enum { EDGES_ARE_UNFILTERED = 1, SINGLE_IS_FILTERED = 2 };

typedef struct {
    uint64_t address, size;
    uint32_t skipped_filters; /* as bits */
} chunk;

typedef struct {
    km_hdf5 *hdf5;
    const km_stored *stored;
    km_shape chunk_shape, grid;
    size_t chunk_bytes;
    int count, flags;
    chunk *chunks; /* row-major in the grid */
    int filters[MAX_FILTERS], filter_count;
} chunked;

_Noreturn static void fail_chunks(const chunked *data)
{
    km_file_damaged(data->hdf5->file,
                    km_format(data->hdf5->arena, "the chunks of %q are invalid or incomplete",
                              data->stored->name));
}

static void read_filters(chunked *data, km_cursor message)
{
    if (!message.at) return;
    bool is_padded = km_take(&message, 1) == 1;
    data->filter_count = (int)km_take(&message, 1);
    km_skip(&message, is_padded ? 6 : 0);
    for (int i = 0; i < data->filter_count; i++) {
        int id = (int)km_take(&message, 2);
        if (i == MAX_FILTERS || (id != DEFLATE && id != SHUFFLE && id != FLETCHER32 && id != LZF))
            km_hdf5_unsupported(data->hdf5, km_format(data->hdf5->arena, "filter %d", id));
        uint64_t name_size = is_padded || id >= 256 ? km_take(&message, 2) : 0;
        km_skip(&message, 2);
        uint64_t values = km_take(&message, 2);
        km_skip(&message, name_size + 4 * (values + (is_padded && values % 2)));
        data->filters[i] = id;
    }
}

static void read_grid(chunked *data, km_cursor *layout, int dimensions, int width)
{
    const km_shape *shape = &data->stored->shape;
    if (dimensions != shape->rank + 1 || !shape->rank) fail_chunks(data);
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = km_size((int64_t)km_take(layout, width));
        if (!size) fail_chunks(data);
        km_shape_append(&data->chunk_shape, size);
        km_shape_append(&data->grid, km_divide_up(shape->dims[axis], size));
    }
    if (km_take(layout, width) != (uint64_t)data->stored->width) fail_chunks(data);
    data->chunk_bytes =
        (size_t)km_size_times(km_shape_count(&data->chunk_shape), data->stored->width);
    data->count = km_shape_count(&data->grid);
    km_file_charge(data->hdf5->file, 8 * (uint64_t)data->count);
    data->chunks = KM_ARRAY(data->hdf5->arena, chunk, data->count);
}

static void read_tree_entry(void *context, km_cursor key, uint64_t address)
{
    chunked *data = context;
    chunk found = {address, km_take(&key, 4), 0};
    found.skipped_filters = (uint32_t)km_take(&key, 4);
    uint64_t index = 0;
    for (int axis = 0; axis < data->grid.rank; axis++) {
        uint64_t start = km_take(&key, 8);
        uint64_t step = (uint64_t)data->chunk_shape.dims[axis];
        if (start % step || start / step >= (uint64_t)data->grid.dims[axis]) fail_chunks(data);
        index = index * (uint64_t)data->grid.dims[axis] + start / step;
    }
    data->chunks[index] = found;
}

static void read_fixed_array(chunked *data, uint64_t address)
{
    km_hdf5 *hdf5 = data->hdf5;
    km_cursor header = km_hdf5_block(hdf5, address, 28, "FAHD");
    km_skip(&header, 1);
    bool is_filtered = km_take(&header, 1);
    int entry_size = (int)km_take(&header, 1);
    int page_size = 1 << km_min((int)km_take(&header, 1), 30);
    if (km_hdf5_length(hdf5, &header) != (uint64_t)data->count)
        km_hdf5_unsupported(hdf5, "resizable datasets in the newest layout");
    int pages = km_divide_up(data->count, page_size);
    uint64_t bitmap = pages > 1 ? (uint64_t)km_divide_up(pages, 8) : 0;
    uint64_t size = 18 + bitmap + (uint64_t)data->count * (uint64_t)entry_size + 4ULL * pages;
    km_cursor block = km_hdf5_block(hdf5, km_hdf5_address(hdf5, &header), size, "FADB");
    const uint8_t *start = km_skip(&block, 2 + (uint64_t)hdf5->offset_size + bitmap) - 4;
    for (int i = 0; i < data->count; i++) {
        if (pages > 1 && i % page_size == 0) {
            km_hdf5_verify(start, &block);
            start = block.at;
        }
        km_cursor entry = km_take_part(&block, (uint64_t)entry_size);
        data->chunks[i] = (chunk){km_hdf5_address(hdf5, &entry), data->chunk_bytes, 0};
        if (!is_filtered) continue;
        data->chunks[i].size = km_take(&entry, (int)entry.left - 4);
        data->chunks[i].skipped_filters = (uint32_t)km_take(&entry, 4);
    }
    km_hdf5_verify(start, &block);
}

static void read_newest_index(chunked *data, km_cursor layout)
{
    km_hdf5 *hdf5 = data->hdf5;
    data->flags = (int)km_take(&layout, 1);
    int dimensions = (int)km_take(&layout, 1);
    read_grid(data, &layout, dimensions, (int)km_take(&layout, 1));
    uint64_t kind = km_take(&layout, 1);
    if (kind == FIXED_ARRAY) {
        km_skip(&layout, 1);
        read_fixed_array(data, km_hdf5_address(hdf5, &layout));
        return;
    }
    if (kind != SINGLE_CHUNK && kind != IMPLICIT)
        km_hdf5_unsupported(hdf5, "resizable datasets in the newest layout");
    chunk next = {0, data->chunk_bytes, 0};
    if (kind == SINGLE_CHUNK && data->flags & SINGLE_IS_FILTERED) {
        next.size = km_hdf5_length(hdf5, &layout);
        next.skipped_filters = (uint32_t)km_take(&layout, 4);
    }
    next.address = km_hdf5_address(hdf5, &layout);
    for (int i = 0; i < data->count; i++, next.address += next.size) data->chunks[i] = next;
}

static km_cursor unshuffle(km_arena *arena, km_cursor from, size_t width)
{
    uint8_t *to = km_arena_copy(arena, from.at, from.left);
    size_t count = from.left / width;
    for (size_t byte = 0; byte < width; byte++)
        for (size_t i = 0; i < count; i++) to[i * width + byte] = from.at[byte * count + i];
    return (km_cursor){to, from.left, from.file};
}

/* Runs of literal bytes, and of bytes repeated from earlier. */
static km_cursor expand_lzf(const chunked *data, km_arena *arena, km_cursor from, size_t most)
{
    enum { BEST_RATIO = 88 };
    if (data->chunk_bytes / BEST_RATIO > from.left) fail_chunks(data);
    uint8_t *to = km_arena_take(arena, most, 1);
    size_t size = 0;
    while (from.left) {
        size_t control = (size_t)km_take(&from, 1);
        size_t length = control + 1;
        const uint8_t *source;
        if (control < 32) {
            source = km_skip(&from, length);
        } else {
            length = 2 + (control >> 5) + (control >> 5 == 7 ? (size_t)km_take(&from, 1) : 0);
            size_t distance = 1 + ((control & 31) << 8 | (size_t)km_take(&from, 1));
            if (distance > size) fail_chunks(data);
            source = to + size - distance;
        }
        if (length > most - size) fail_chunks(data);
        while (length--) to[size++] = *source++;
    }
    return (km_cursor){to, size, from.file};
}

static km_cursor read_range(km_arena *arena, const km_file *file, uint64_t offset, uint64_t size)
{
    uint8_t *bytes = km_arena_take(arena, size, 1);
    km_file_read(file, offset, bytes, size);
    return (km_cursor){bytes, (size_t)size, file};
}

/* Undoes the filters, last first. Gives no bytes while the host is yet to inflate them. */
static km_cursor decode(const chunked *data, km_arena *arena, chunk piece)
{
    const km_file *file = data->hdf5->file;
    km_cursor bytes = read_range(arena, file, piece.address, piece.size);
    size_t most = data->chunk_bytes + 4; /* with a checksum */
    bool is_as_stored = true;
    for (int i = data->filter_count - 1; i >= 0; i--) {
        int filter = data->filters[i];
        if (piece.skipped_filters >> i & 1) continue;
        if (filter == FLETCHER32) {
            km_cursor body = km_take_part(&bytes, (uint64_t)bytes.left - 4);
            km_expect_checksum(file, km_fletcher32(body.at, body.left),
                               (uint32_t)km_take(&bytes, 4));
            bytes = body;
            continue;
        }
        if (filter == SHUFFLE) bytes = unshuffle(arena, bytes, (size_t)data->stored->width);
        if (filter == LZF) bytes = expand_lzf(data, arena, bytes, most);
        if (filter == DEFLATE) {
            if (!is_as_stored) km_hdf5_unsupported(data->hdf5, "filters in an unusual order");
            const km_file *inflated = km_file_inflate(file, piece.address, bytes.left, most, true);
            if (!inflated) return (km_cursor){0};
            bytes = read_range(arena, inflated, 0, inflated->size);
        }
        is_as_stored = false;
    }
    if (bytes.left != data->chunk_bytes) fail_chunks(data);
    return bytes;
}

/* Where chunk `index` starts, and how much of it is within the dataset. */
static bool locate(const chunked *data, int index, km_shape *start, km_shape *extent)
{
    *start = *extent = data->chunk_shape;
    for (int axis = data->grid.rank - 1; axis >= 0; index /= data->grid.dims[axis--]) {
        start->dims[axis] *= index % data->grid.dims[axis];
        int rest = data->stored->shape.dims[axis] - start->dims[axis];
        extent->dims[axis] = km_min(extent->dims[axis], rest);
    }
    return km_shapes_equal(extent, &data->chunk_shape);
}

static void copy_rows(const chunked *data, const km_shape *start, const km_shape *extent,
                      const uint8_t *from, uint8_t *to)
{
    int last = extent->rank - 1;
    size_t width = (size_t)data->stored->width;
    int rows = km_shape_product(extent, 0, last);
    for (int row = 0; row < rows; row++) {
        size_t from_at = 0, to_at = (size_t)start->dims[last], from_step = 1, to_step = 1;
        for (int axis = last - 1, rest = row; axis >= 0; rest /= extent->dims[axis--]) {
            from_step *= (size_t)data->chunk_shape.dims[axis + 1];
            to_step *= (size_t)data->stored->shape.dims[axis + 1];
            from_at += (size_t)(rest % extent->dims[axis]) * from_step;
            to_at += (size_t)(rest % extent->dims[axis] + start->dims[axis]) * to_step;
        }
        memcpy(to + to_at * width, from + from_at * width, (size_t)extent->dims[last] * width);
    }
}

static void gather_chunks(const km_stored *stored, uint8_t *bytes)
{
    const chunked *data = stored->layout;
    for (int i = 0; i < data->count; i++) {
        km_shape start, extent;
        chunk piece = data->chunks[i];
        if (!locate(data, i, &start, &extent) && data->flags & EDGES_ARE_UNFILTERED)
            piece.skipped_filters = UINT32_MAX;
        km_cursor values = decode(data, km_arena_deferred(), piece);
        if (values.at) copy_rows(data, &start, &extent, values.at, bytes);
        km_undo();
    }
}

static void gather_compact(const km_stored *stored, uint8_t *bytes)
{
    memcpy(bytes, stored->layout, (size_t)km_stored_bytes(stored));
}

void km_hdf5_read_layout(const km_hdf5_object *object, km_stored *stored, int version,
                         int layout_class, km_cursor layout)
{
    km_hdf5 *hdf5 = object->hdf5;
    if (layout_class == COMPACT) {
        km_skip(&layout, 2);
        stored->layout = (void *)km_skip(&layout, km_stored_bytes(stored));
        stored->gather = gather_compact;
        return;
    }
    if (layout_class != CHUNKED) km_hdf5_unsupported(hdf5, "virtual datasets");
    chunked *data = KM_NEW(hdf5->arena, chunked);
    data->hdf5 = hdf5;
    data->stored = stored;
    read_filters(data, object->filters);
    if (version > 3) {
        read_newest_index(data, layout);
    } else {
        int dimensions = (int)km_take(&layout, 1);
        uint64_t root = km_hdf5_address(hdf5, &layout);
        read_grid(data, &layout, dimensions, 4);
        km_hdf5_tree tree = {hdf5, 8 + 8 * (uint64_t)dimensions, read_tree_entry, data};
        if (root != KM_HDF5_UNDEFINED) km_hdf5_walk_tree(&tree, root, 0);
    }
    for (int i = 0; i < data->count; i++) {
        const chunk *piece = &data->chunks[i];
        if (!piece->size || (!data->filter_count && piece->size != data->chunk_bytes))
            fail_chunks(data);
        km_file_check(hdf5->file, piece->address, piece->size);
        km_file_charge(hdf5->file, piece->size);
    }
    stored->layout = data;
    stored->gather = gather_chunks;
}
