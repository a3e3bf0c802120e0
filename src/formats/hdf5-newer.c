/* What HDF5 1.8 added: checksummed object headers, and links and attributes in fractal heaps. */
#include "formats/checksums.h"
#include "formats/hdf5-parts.h"

void km_hdf5_verify(const uint8_t *start, km_cursor *end)
{
    uint32_t found = km_lookup3(start, (size_t)(end->at - start));
    km_expect_checksum(end->file, found, (uint32_t)km_take(end, 4));
}

/* The bytes needed for numbers up to `largest`. */
static int width_of(uint64_t largest)
{
    int width = 1;
    while (largest >>= 8) width++;
    return width;
}

/* A checksummed block of messages, without the `prefix` bytes before them. */
static void queue_messages(km_hdf5 *hdf5, km_list *blocks, uint64_t address, uint64_t size,
                           uint64_t prefix)
{
    km_cursor whole = km_file_view(hdf5->file, address, size);
    const uint8_t *start = km_skip(&whole, prefix);
    km_cursor *messages = KM_NEW(hdf5->arena, km_cursor);
    *messages = km_take_part(&whole, (uint64_t)whole.left - 4);
    km_hdf5_verify(start, &whole);
    km_list_add(hdf5->arena, blocks, messages);
}

static void read_header(km_hdf5_object *object, uint64_t address)
{
    enum { TRACKS_ORDER = 4, HAS_THRESHOLDS = 16, HAS_TIMES = 32, LONGEST_PREFIX = 34 };
    km_hdf5 *hdf5 = object->hdf5;
    km_cursor prefix = km_hdf5_block(hdf5, address, LONGEST_PREFIX, "OHDR");
    const uint8_t *start = km_skip(&prefix, 1) - 4;
    int flags = (int)km_take(&prefix, 1);
    km_skip(&prefix, (flags & HAS_TIMES ? 16 : 0) + (flags & HAS_THRESHOLDS ? 4 : 0));
    uint64_t size = km_take(&prefix, 1 << (flags & 3));
    uint64_t prefix_size = (uint64_t)(prefix.at - start);
    size_t order_size = flags & TRACKS_ORDER ? 2 : 0;

    km_list blocks = {0};
    queue_messages(hdf5, &blocks, address, prefix_size + size + 4, prefix_size);
    KM_EACH (km_cursor, block, blocks) {
        while (block->left >= 4 + order_size) {
            int type = (int)km_take(block, 1);
            uint64_t body_size = km_take(block, 2);
            int message_flags = (int)km_take(block, 1);
            km_skip(block, order_size);
            km_cursor body = km_take_part(block, body_size);
            if (type == KM_HDF5_CONTINUATION) {
                uint64_t next = km_hdf5_address(hdf5, &body);
                queue_messages(hdf5, &blocks, next, km_hdf5_length(hdf5, &body), 4);
            } else {
                km_hdf5_read_message(object, type, message_flags, body);
            }
        }
    }
}

/* A version 2 B-tree. */
enum { NODE_OVERHEAD = 10 };
typedef struct {
    km_hdf5 *hdf5;
    uint64_t node_size, record_size;
    int count_width;                     /* of a child's count of records */
    int total_widths[KM_HDF5_MAX_DEPTH]; /* of the count below a child, by the child's depth */
    km_list *records;
} record_tree;

static void read_node(const record_tree *tree, uint64_t address, uint64_t count, int depth)
{
    km_hdf5 *hdf5 = tree->hdf5;
    km_cursor node = km_hdf5_block(hdf5, address, tree->node_size, depth ? "BTIN" : "BTLF");
    const uint8_t *start = km_skip(&node, 2) - 4;
    for (uint64_t i = 0; i < count; i++) {
        km_cursor record = km_take_part(&node, tree->record_size);
        km_list_add(hdf5->arena, tree->records, km_arena_copy(hdf5->arena, &record, sizeof record));
    }
    for (uint64_t i = 0; depth && i <= count; i++) {
        uint64_t child = km_hdf5_address(hdf5, &node);
        read_node(tree, child, km_take(&node, tree->count_width), depth - 1);
        km_skip(&node, (uint64_t)tree->total_widths[depth - 1]);
    }
    km_hdf5_verify(start, &node);
}

/* A km_cursor for each record. */
static km_list read_records(km_hdf5 *hdf5, uint64_t address)
{
    km_list records = {0};
    km_cursor header = km_hdf5_block(hdf5, address, 38, "BTHD");
    const uint8_t *start = km_skip(&header, 2) - 4;
    record_tree tree = {.hdf5 = hdf5, .records = &records};
    tree.node_size = km_take(&header, 4);
    tree.record_size = km_take(&header, 2);
    int depth = (int)km_take(&header, 2);
    km_skip(&header, 2);
    uint64_t root = km_hdf5_address(hdf5, &header);
    uint64_t count = km_take(&header, 2);
    km_hdf5_length(hdf5, &header);
    km_hdf5_verify(start, &header);
    if (tree.record_size < 8 || depth >= KM_HDF5_MAX_DEPTH)
        km_file_damaged(hdf5->file, "an HDF5 B-tree is invalid");

    uint64_t room = tree.node_size - NODE_OVERHEAD;
    uint64_t most_below = room / tree.record_size;
    tree.count_width = width_of(most_below);
    for (int level = 1; level < depth; level++) {
        int pointer = hdf5->offset_size + tree.count_width + tree.total_widths[level - 1];
        uint64_t most = (room - (uint64_t)pointer) / (tree.record_size + (uint64_t)pointer);
        most_below = (most + 1) * most_below + most;
        tree.total_widths[level] = width_of(most_below);
    }
    if (root != KM_HDF5_UNDEFINED) read_node(&tree, root, count, depth);
    return records;
}

typedef struct {
    km_hdf5 *hdf5;
    uint64_t columns, first_block_size, largest_direct_size, root;
    bool root_is_direct;
    int offset_width, length_width;
    km_map huge; /* the records of objects kept outside the heap, by id */
} fractal_heap;

static void index_huge_objects(fractal_heap *heap, uint64_t address)
{
    km_hdf5 *hdf5 = heap->hdf5;
    km_list records = read_records(hdf5, address);
    KM_EACH (km_cursor, record, records) {
        km_cursor fields = *record;
        km_skip(&fields, (uint64_t)hdf5->offset_size + (uint64_t)hdf5->length_size);
        uint64_t id = km_hdf5_length(hdf5, &fields);
        km_map_set(hdf5->arena, &heap->huge, &id, sizeof id, record);
    }
}

static fractal_heap read_heap(km_hdf5 *hdf5, uint64_t address)
{
    fractal_heap heap = {.hdf5 = hdf5};
    km_cursor header = km_hdf5_block(hdf5, address, 146, "FRHP");
    const uint8_t *start = km_skip(&header, 3) - 4;
    if (km_take(&header, 2)) km_hdf5_unsupported(hdf5, "compressed groups");
    km_skip(&header, 1);
    uint64_t largest_object = km_take(&header, 4);
    km_hdf5_length(hdf5, &header);
    uint64_t huge_tree = km_hdf5_address(hdf5, &header);
    km_skip(&header, 9 * (uint64_t)hdf5->length_size + (uint64_t)hdf5->offset_size);
    heap.columns = km_take(&header, 2);
    heap.first_block_size = km_hdf5_length(hdf5, &header);
    heap.largest_direct_size = km_hdf5_length(hdf5, &header);
    heap.offset_width = (int)(km_take(&header, 2) + 7) / 8;
    km_skip(&header, 2);
    heap.root = km_hdf5_address(hdf5, &header);
    heap.root_is_direct = km_take(&header, 2) == 0;
    km_hdf5_verify(start, &header);
    heap.length_width = km_min(width_of(heap.largest_direct_size - 1), width_of(largest_object));
    if (!heap.columns || !heap.first_block_size || heap.offset_width > 7)
        km_file_damaged(hdf5->file, "an HDF5 heap is invalid");
    if (huge_tree != KM_HDF5_UNDEFINED) index_huge_objects(&heap, huge_tree);
    return heap;
}

/* Blocks lie in rows. From the third row on, each row's blocks are twice as large as the last's. */
static uint64_t managed_address(const fractal_heap *heap, uint64_t offset)
{
    km_hdf5 *hdf5 = heap->hdf5;
    uint64_t block = heap->root;
    uint64_t width = (uint64_t)hdf5->offset_size;
    for (bool is_direct = heap->root_is_direct; !is_direct;) {
        uint64_t size = heap->first_block_size;
        uint64_t row = 0;
        for (; offset / size >= heap->columns; row++) {
            offset -= heap->columns * size;
            if (row) size *= 2;
        }
        km_hdf5_block(hdf5, block, 4, "FHIB");
        uint64_t entries = block + 5 + width + (uint64_t)heap->offset_width;
        uint64_t index = row * heap->columns + offset / size;
        km_cursor entry = km_file_view(hdf5->file, entries + index * width, width);
        km_file_charge(hdf5->file, 32);
        block = km_hdf5_address(hdf5, &entry);
        offset %= size;
        is_direct = size <= heap->largest_direct_size;
    }
    return block + offset;
}

static km_cursor heap_object(const fractal_heap *heap, km_cursor id)
{
    enum { MANAGED, HUGE };
    km_hdf5 *hdf5 = heap->hdf5;
    uint64_t flags = km_take(&id, 1);
    if (flags >> 4 == MANAGED) {
        uint64_t address = managed_address(heap, km_take(&id, heap->offset_width));
        return km_file_view(hdf5->file, address, km_take(&id, heap->length_width));
    }
    if (flags >> 4 != HUGE) return km_take_part(&id, (flags & 15) + 1); /* it fits in its own id */
    uint64_t key = km_take(&id, (int)id.left);
    const km_cursor *record = km_map_get(&heap->huge, &key, sizeof key);
    if (!record) km_file_damaged(hdf5->file, "an HDF5 attribute is missing");
    km_cursor fields = *record;
    uint64_t address = km_hdf5_address(hdf5, &fields);
    return km_file_view(hdf5->file, address, km_hdf5_length(hdf5, &fields));
}

static void read_link(km_hdf5_object *group, km_cursor message)
{
    enum { HAS_ORDER = 4, HAS_TYPE = 8, HAS_CHARACTER_SET = 16 };
    km_skip(&message, 1);
    int flags = (int)km_take(&message, 1);
    bool is_hard = !(flags & HAS_TYPE) || km_take(&message, 1) == 0;
    km_skip(&message, (flags & HAS_ORDER ? 8 : 0) + (flags & HAS_CHARACTER_SET ? 1 : 0));
    const char *name = km_take_text(&message, km_take(&message, 1 << (flags & 3)));
    /* A soft or external link is never followed: the second kind would leave the file. */
    km_hdf5_add_link(group, name,
                     is_hard ? km_hdf5_address(group->hdf5, &message) : KM_HDF5_UNDEFINED);
}

static void read_dense_storage(km_hdf5_object *object, bool holds_links, km_cursor message)
{
    km_hdf5 *hdf5 = object->hdf5;
    km_skip(&message, 1);
    if (km_take(&message, 1) & 1) km_skip(&message, holds_links ? 8 : 2);
    uint64_t address = km_hdf5_address(hdf5, &message);
    if (address == KM_HDF5_UNDEFINED) return;
    fractal_heap heap = read_heap(hdf5, address);
    km_list records = read_records(hdf5, km_hdf5_address(hdf5, &message));
    KM_EACH (km_cursor, record, records) {
        if (holds_links) {
            km_skip(record, 4); /* the hash of its name */
            read_link(object, heap_object(&heap, km_take_part(record, 7)));
        } else {
            km_cursor body = heap_object(&heap, km_take_part(record, 8));
            km_hdf5_read_message(object, KM_HDF5_ATTRIBUTE, (int)km_take(record, 1), body);
        }
    }
}

static void read_message(km_hdf5_object *object, int type, km_cursor body)
{
    if (type == KM_HDF5_LINK)
        read_link(object, body);
    else
        read_dense_storage(object, type == KM_HDF5_LINK_INFO, body);
}

const km_feature km_newer_hdf5_structures = {
    km_newer_hdf5_role, &(const km_hdf5_extension){read_header, read_message, km_hdf5_read_layout}};
