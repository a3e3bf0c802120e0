/* HDF5's superblock, object headers and groups. */
#include "formats/hdf5-parts.h"

#include <string.h>

km_role km_newer_hdf5_role = "newer HDF5 structures";

#define SIGNATURE "\211HDF\r\n\032\n"
enum { SUPERBLOCK_BYTES = 128, SMALLEST_USER_BLOCK = 512, SHARED_MESSAGE = 2 };

uint64_t km_hdf5_address(const km_hdf5 *hdf5, km_cursor *cursor)
{
    uint64_t address = km_take(cursor, hdf5->offset_size);
    return address == UINT64_MAX >> (64 - 8 * hdf5->offset_size) ? KM_HDF5_UNDEFINED : address;
}

uint64_t km_hdf5_length(const km_hdf5 *hdf5, km_cursor *cursor)
{
    return km_take(cursor, hdf5->length_size);
}

km_cursor km_hdf5_block(km_hdf5 *hdf5, uint64_t address, uint64_t size, const char *tag)
{
    km_cursor block = km_file_view_up_to(hdf5->file, address, size);
    if (!km_take_tag(&block, tag))
        km_file_damaged(hdf5->file, km_format(hdf5->arena, "an HDF5 %s block is missing", tag));
    return block;
}

void(km_hdf5_unsupported)(const km_hdf5 *hdf5, const char *feature)
{
    km_fail(KM_UNSUPPORTED, "%q uses HDF5's %s, which cannot be read. Save it again with Keras.",
            hdf5->file->name, feature);
}

void km_hdf5_walk_tree(const km_hdf5_tree *tree, uint64_t address, int depth)
{
    km_hdf5 *hdf5 = tree->hdf5;
    if (depth > KM_HDF5_MAX_DEPTH) km_file_damaged(hdf5->file, "its structure loops");
    km_cursor header = km_hdf5_block(hdf5, address, 8, "TREE");
    km_skip(&header, 1);
    bool is_leaf = km_take(&header, 1) == 0;
    uint64_t count = km_take(&header, 2);
    uint64_t offset_size = (uint64_t)hdf5->offset_size;
    km_cursor entries = km_file_view(hdf5->file, address + 8 + 2 * offset_size,
                                     count * (tree->key_size + offset_size));
    while (entries.left) {
        km_cursor key = km_take_part(&entries, tree->key_size);
        uint64_t child = km_hdf5_address(hdf5, &entries);
        if (is_leaf)
            tree->visit(tree->context, key, child);
        else
            km_hdf5_walk_tree(tree, child, depth + 1);
    }
}

void km_hdf5_add_link(km_hdf5_object *group, const char *name, uint64_t address)
{
    km_arena *arena = group->hdf5->arena;
    km_hdf5_link *link = KM_NEW(arena, km_hdf5_link);
    *link = (km_hdf5_link){name, address};
    km_file_charge(group->hdf5->file, strlen(name));
    km_list_add(arena, &group->links, link);
    km_map_put(arena, &group->link_names, name, link);
}

typedef struct {
    km_hdf5_object *group;
    km_cursor names; /* the local heap; a view always has a NUL after it */
} symbol_table;

static void read_symbols(void *context, km_cursor key, uint64_t address)
{
    (void)key;
    symbol_table *table = context;
    km_hdf5 *hdf5 = table->group->hdf5;
    km_cursor header = km_hdf5_block(hdf5, address, 8, "SNOD");
    km_skip(&header, 2);
    uint64_t entry_size = (uint64_t)hdf5->length_size + (uint64_t)hdf5->offset_size + 24;
    km_cursor entries = km_file_view(hdf5->file, address + 8, km_take(&header, 2) * entry_size);
    while (entries.left) {
        km_cursor name = table->names;
        km_skip(&name, km_hdf5_length(hdf5, &entries));
        km_hdf5_add_link(table->group, (const char *)name.at, km_hdf5_address(hdf5, &entries));
        km_skip(&entries, 24);
    }
}

static void read_symbol_table(km_hdf5_object *group, km_cursor message)
{
    km_hdf5 *hdf5 = group->hdf5;
    uint64_t root = km_hdf5_address(hdf5, &message);
    km_cursor heap = km_hdf5_block(hdf5, km_hdf5_address(hdf5, &message), 32, "HEAP");
    km_skip(&heap, 4);
    uint64_t size = km_hdf5_length(hdf5, &heap);
    km_hdf5_length(hdf5, &heap);
    symbol_table table = {group, km_file_view(hdf5->file, km_hdf5_address(hdf5, &heap), size)};
    km_hdf5_tree tree = {hdf5, (uint64_t)hdf5->length_size, read_symbols, &table};
    km_hdf5_walk_tree(&tree, root, 0);
}

void km_hdf5_read_message(km_hdf5_object *object, int type, int flags, km_cursor body)
{
    if (flags & SHARED_MESSAGE) km_hdf5_unsupported(object->hdf5, "shared messages");
    switch (type) {
    case KM_HDF5_DATASPACE: object->space = body; break;
    case KM_HDF5_DATATYPE: object->type = body; break;
    case KM_HDF5_LAYOUT: object->layout = body; break;
    case KM_HDF5_FILTERS: object->filters = body; break;
    case KM_HDF5_ATTRIBUTE: km_hdf5_add_attribute(object, body); break;
    case KM_HDF5_SYMBOL_TABLE: read_symbol_table(object, body); break;
    case KM_HDF5_EXTERNAL: km_hdf5_unsupported(object->hdf5, "external storage");
    case KM_HDF5_LINK:
    case KM_HDF5_LINK_INFO:
    case KM_HDF5_ATTRIBUTE_INFO: km_newer_hdf5()->read_message(object, type, body); break;
    default: break;
    }
}

static void queue_block(km_hdf5 *hdf5, km_list *blocks, uint64_t address, uint64_t size)
{
    km_cursor *block = KM_NEW(hdf5->arena, km_cursor);
    km_file_charge(hdf5->file, sizeof *block);
    *block = km_file_view(hdf5->file, address, size);
    km_list_add(hdf5->arena, blocks, block);
}

static void read_header(km_hdf5_object *object, uint64_t address)
{
    km_hdf5 *hdf5 = object->hdf5;
    km_cursor prefix = km_file_view(hdf5->file, address, 12);
    if (km_take_tag(&prefix, "OHDR")) {
        km_newer_hdf5()->read_header(object, address);
        return;
    }
    if (km_take(&prefix, 1) != 1) km_file_damaged(hdf5->file, "an HDF5 object has no header");
    km_skip(&prefix, 7);
    km_list blocks = {0};
    queue_block(hdf5, &blocks, address + 16, km_take(&prefix, 4));
    KM_EACH (km_cursor, block, blocks) {
        while (block->left >= 8) {
            int type = (int)km_take(block, 2);
            uint64_t size = km_take(block, 2);
            int flags = (int)(km_take(block, 4) & 0xff);
            km_cursor body = km_take_part(block, size);
            if (type == KM_HDF5_CONTINUATION) {
                uint64_t next = km_hdf5_address(hdf5, &body);
                queue_block(hdf5, &blocks, next, km_hdf5_length(hdf5, &body));
            } else {
                km_hdf5_read_message(object, type, flags, body);
            }
        }
    }
}

static km_hdf5_object *object_at(km_hdf5 *hdf5, uint64_t address)
{
    km_hdf5_object *object = km_map_get(&hdf5->objects, &address, sizeof address);
    if (object) return object;
    object = KM_NEW(hdf5->arena, km_hdf5_object);
    object->hdf5 = hdf5;
    object->space = object->type = (km_cursor){(const uint8_t *)"", 0, hdf5->file};
    if (address != KM_HDF5_UNDEFINED) read_header(object, address); /* else a soft link */
    km_map_set(hdf5->arena, &hdf5->objects, &address, sizeof address, object);
    return object;
}

km_hdf5_object *km_hdf5_follow(const km_hdf5_object *group, const km_hdf5_link *link)
{
    return object_at(group->hdf5, link->address);
}

km_hdf5_object *km_hdf5_find(km_hdf5_object *group, const char *path)
{
    while (*path) {
        size_t length = 0;
        while (path[length] && path[length] != '/') length++;
        if (length) {
            const km_hdf5_link *link = km_map_get(&group->link_names, path, length);
            if (!link) return NULL;
            group = km_hdf5_follow(group, link);
        }
        path += length + (path[length] == '/');
    }
    return group;
}

static int take_width(km_cursor *superblock)
{
    int width = (int)km_take(superblock, 1);
    if (width != 2 && width != 4 && width != 8)
        km_file_damaged(superblock->file, "its HDF5 superblock is invalid");
    return width;
}

static km_hdf5_object *read_superblock(const km_file *file, uint64_t base, km_cursor superblock)
{
    km_arena *arena = file->reader->arena;
    km_hdf5 *hdf5 = KM_NEW(arena, km_hdf5);
    hdf5->arena = arena;
    hdf5->file = km_arena_copy(arena, file, sizeof *file);
    hdf5->file->start += base;
    hdf5->file->size -= base;
    if (superblock.left < SUPERBLOCK_BYTES - 8) km_file_truncated(file);

    int version = (int)km_take(&superblock, 1);
    if (version > 3) km_hdf5_unsupported(hdf5, "superblock of a later version");
    km_skip(&superblock, version < 2 ? 4 : 0);
    hdf5->offset_size = take_width(&superblock);
    hdf5->length_size = take_width(&superblock);
    km_skip(&superblock, version < 2 ? 9 + 4 * (uint64_t)version : 1);
    uint64_t stated_base = km_hdf5_address(hdf5, &superblock);
    km_hdf5_address(hdf5, &superblock);
    if (km_hdf5_address(hdf5, &superblock) - stated_base > hdf5->file->size)
        km_file_truncated(file);
    if (version < 2)
        km_skip(&superblock, (uint64_t)hdf5->offset_size + (uint64_t)hdf5->length_size);
    return object_at(hdf5, km_hdf5_address(hdf5, &superblock));
}

km_hdf5_object *km_hdf5_open(km_file *file)
{
    for (uint64_t base = 0; base < file->size; base = base ? 2 * base : SMALLEST_USER_BLOCK) {
        km_cursor superblock = km_file_view_up_to(file, base, SUPERBLOCK_BYTES);
        if (km_take_tag(&superblock, SIGNATURE)) return read_superblock(file, base, superblock);
    }
    return NULL;
}
