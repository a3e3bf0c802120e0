#include "formats/hdf5-writer.h"

#include "formats/store.h"
#include "formats/writing.h"

#include <string.h>

/* A node of a group's B-tree has room for twice this many entries. Most groups hold one or two. */
enum { HALF_NODE = 2, NODE_ENTRIES = 2 * HALF_NODE };
enum { SUPERBLOCK_BYTES = 96, SYMBOL_BYTES = 40, TREE_NODE_BYTES = 32 + 16 * NODE_ENTRIES };
enum { DATASPACE = 1, DATATYPE = 3, FILL_VALUE = 5, LAYOUT = 8, SYMBOL_TABLE = 17 };
static const uint64_t NOWHERE = UINT64_MAX;

typedef struct {
    km_stored array; /* a group has only a name here */
    km_list members;
    km_map members_by_name;
    uint64_t address, name_offset; /* of its header, and in its group's heap */
} object;

struct km_hdf5_writer {
    km_arena *arena;
    object root;
    uint64_t values_end;
    km_text structures;
};

km_hdf5_writer *km_hdf5_new_writer(km_arena *arena)
{
    km_hdf5_writer *writer = KM_NEW(arena, km_hdf5_writer);
    writer->arena = writer->structures.arena = arena;
    writer->values_end = SUPERBLOCK_BYTES;
    return writer;
}

static object *object_at(km_hdf5_writer *writer, const char *path)
{
    object *found = &writer->root;
    for (int depth = 0; *path; depth++) {
        if (depth > KM_MAX_GROUP_DEPTH) km_fail(KM_LIMIT, "a layer lies too deep to be saved.");
        size_t length = strcspn(path, "/");
        object *member = km_map_get(&found->members_by_name, path, length);
        if (!member && length) {
            member = KM_NEW(writer->arena, object);
            member->array.name = km_arena_copy(writer->arena, path, length);
            km_map_set(writer->arena, &found->members_by_name, path, length, member);
            km_list_add(writer->arena, &found->members, member);
        }
        if (member) found = member;
        path += length + (path[length] == '/');
    }
    return found;
}

void km_hdf5_add_group(km_hdf5_writer *writer, const char *path) { object_at(writer, path); }

void km_hdf5_add_array(km_hdf5_writer *writer, const char *path, km_stored_kind kind, int width,
                       const km_shape *shape)
{
    km_stored *array = &object_at(writer, path)->array;
    if (array->kind || !array->name)
        km_fail(KM_UNSUPPORTED, "two weights would be saved as %q.", path);
    array->kind = kind;
    array->width = width;
    array->shape = *shape;
    array->offset = writer->values_end;
    writer->values_end += km_stored_bytes(array);
}

static void align(km_text *out) { km_put(out, 0, -(int)out->length & 7); }

static uint64_t next_address(const km_hdf5_writer *writer)
{
    return writer->values_end + writer->structures.length;
}

static void begin_header(km_hdf5_writer *writer, object *self, int messages, int message_bytes)
{
    km_text *out = &writer->structures;
    self->address = next_address(writer);
    km_put(out, 1, 2); /* its version */
    km_put(out, messages, 2);
    km_put(out, 1, 4); /* how many links lead to it */
    km_put(out, 8 * messages + message_bytes, 8);
}

static void begin_message(km_text *out, int type, int bytes)
{
    km_put(out, type, 2);
    km_put(out, bytes, 6);
}

static void put_datatype(km_text *out, const km_stored *array)
{
    enum { INTEGER_TYPE = 0x10, FLOAT_TYPE = 0x11, IS_SIGNED = 8, IMPLIES_TOP_BIT = 0x20 };
    bool is_float = array->kind == KM_STORED_FLOAT;
    int bits = 8 * array->width, exponent = bits == 16 ? 5 : 8, mantissa = bits - 1 - exponent;
    km_put(out, is_float ? FLOAT_TYPE : INTEGER_TYPE, 1);
    km_put(out, is_float ? IMPLIES_TOP_BIT : array->kind == KM_STORED_SIGNED ? IS_SIGNED : 0, 1);
    km_put(out, is_float ? bits - 1 : 0, 2); /* where the sign lies */
    km_put(out, array->width, 6);
    km_put(out, bits, 2);
    if (!is_float) {
        km_put(out, 0, 12);
        return;
    }
    km_put(out, mantissa, 1); /* where the exponent lies */
    km_put(out, exponent, 2);
    km_put(out, mantissa, 1);
    km_put(out, (1 << (exponent - 1)) - 1, 8); /* the exponent's bias */
}

static void write_array(km_hdf5_writer *writer, object *self)
{
    enum { DATATYPE_BYTES = 24, FILL_BYTES = 8, LAYOUT_BYTES = 24 };
    enum { NO_FILL_VERSION_2 = 0x020202, CONTIGUOUS_VERSION_3 = 0x0103 };
    km_text *out = &writer->structures;
    const km_stored *array = &self->array;
    int space_bytes = 8 + 8 * array->shape.rank;
    begin_header(writer, self, 4, space_bytes + DATATYPE_BYTES + FILL_BYTES + LAYOUT_BYTES);
    begin_message(out, DATASPACE, space_bytes);
    km_put(out, 1, 1); /* its version */
    km_put(out, array->shape.rank, 7);
    for (int axis = 0; axis < array->shape.rank; axis++) km_put(out, array->shape.dims[axis], 8);
    begin_message(out, DATATYPE, DATATYPE_BYTES);
    put_datatype(out, array);
    begin_message(out, FILL_VALUE, FILL_BYTES);
    km_put(out, NO_FILL_VERSION_2, FILL_BYTES);
    begin_message(out, LAYOUT, LAYOUT_BYTES);
    km_put(out, CONTIGUOUS_VERSION_3, 2);
    km_put(out, km_stored_bytes(array) ? array->offset : NOWHERE, 8);
    km_put(out, km_stored_bytes(array), 14);
}

/* The names of a group's members, after an empty one. */
static uint64_t write_heap(km_hdf5_writer *writer, const object *group)
{
    enum { NO_FREE_BLOCK = 1 };
    km_text *out = &writer->structures;
    uint64_t names = next_address(writer);
    km_put(out, 0, 8);
    KM_EACH (object, member, group->members) {
        member->name_offset = next_address(writer) - names;
        km_text_add(out, member->array.name, strlen(member->array.name) + 1);
        align(out);
    }
    uint64_t heap = next_address(writer);
    km_text_add(out, "HEAP\0\0\0\0", 8);
    km_put(out, heap - names, 8);
    km_put(out, NO_FREE_BLOCK, 8);
    km_put(out, names, 8);
    return heap;
}

static void put_symbol(km_text *out, const object *member)
{
    km_put(out, member->name_offset, 8);
    km_put(out, member->address, SYMBOL_BYTES - 8);
}

/* A node of a group's B-tree, and the last name below it. */
typedef struct {
    uint64_t address, last_name;
} subtree;

/* Returns how many nodes it wrote. */
static int write_leaves(km_hdf5_writer *writer, const km_list *members, subtree *nodes)
{
    km_text *out = &writer->structures;
    int written = 0;
    for (int first = 0; first < members->count; first += NODE_ENTRIES) {
        int count = km_min(NODE_ENTRIES, members->count - first);
        const object *last = members->items[first + count - 1];
        nodes[written++] = (subtree){next_address(writer), last->name_offset};
        km_text_add(out, "SNOD\1\0", 6);
        km_put(out, count, 2);
        for (int i = 0; i < count; i++) put_symbol(out, members->items[first + i]);
        km_put(out, 0, (NODE_ENTRIES - count) * SYMBOL_BYTES);
    }
    return written;
}

/* Writes the level above `nodes`, and puts it in their place. Returns how many nodes it has. */
static int write_level(km_hdf5_writer *writer, int level, subtree *nodes, int below)
{
    km_text *out = &writer->structures;
    int written = 0;
    for (int first = 0; first < below || !written; first += NODE_ENTRIES) {
        int count = km_min(NODE_ENTRIES, below - first);
        subtree node = {next_address(writer), written ? nodes[written - 1].last_name : 0};
        km_text_add(out, "TREE\0", 5);
        km_put(out, level, 1);
        km_put(out, count, 2);
        km_put(out, first ? node.address - TREE_NODE_BYTES : NOWHERE, 8);
        km_put(out, first + count < below ? node.address + TREE_NODE_BYTES : NOWHERE, 8);
        km_put(out, node.last_name, 8);
        for (int i = first; i < first + count; i++) {
            node.last_name = nodes[i].last_name;
            km_put(out, nodes[i].address, 8);
            km_put(out, node.last_name, 8);
        }
        km_put(out, 0, (NODE_ENTRIES - count) * 16);
        nodes[written++] = node;
    }
    return written;
}

static int is_before(const void *first, const void *second)
{
    return strcmp(((const object *)first)->array.name, ((const object *)second)->array.name) < 0;
}

/* Members come first, so that each address is known when it is written. */
static void write_group(km_hdf5_writer *writer, object *group)
{
    km_list_sort(&group->members, is_before);
    KM_EACH (object, member, group->members)
        (member->array.kind ? write_array : write_group)(writer, member);
    uint64_t heap = write_heap(writer, group);
    subtree *nodes = KM_ARRAY(writer->arena, subtree, group->members.count + 1);
    int count = write_leaves(writer, &group->members, nodes);
    for (int level = 0; !level || count > 1; level++)
        count = write_level(writer, level, nodes, count);
    begin_header(writer, group, 1, 16);
    begin_message(&writer->structures, SYMBOL_TABLE, 16);
    km_put(&writer->structures, nodes[0].address, 8);
    km_put(&writer->structures, heap, 8);
}

km_hdf5_frame km_hdf5_finish(km_hdf5_writer *writer)
{
    write_group(writer, &writer->root);
    km_text out = {.arena = writer->arena};
    km_text_add(&out, "\x89HDF\r\n\x1a\n", 8);
    km_put(&out, 0, 5); /* the versions of its parts */
    km_put(&out, 8, 1); /* bytes in an address */
    km_put(&out, 8, 2); /* and in a length */
    km_put(&out, HALF_NODE, 2);
    km_put(&out, HALF_NODE, 6);
    km_put(&out, 0, 8);       /* where addresses count from */
    km_put(&out, NOWHERE, 8); /* free space */
    km_put(&out, next_address(writer), 8);
    km_put(&out, NOWHERE, 8); /* a driver's data */
    put_symbol(&out, &writer->root);
    return (km_hdf5_frame){out, writer->structures, next_address(writer)};
}
