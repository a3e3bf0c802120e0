/*
 * A TensorFlow checkpoint. Its .index is a sorted table, as LevelDB writes them, from keys to
 * ranges of the .data files. One entry holds the graph of objects that says which key is whose.
 */
#include "formats/checkpoint.h"

#include "formats/checksums.h"
#include "formats/format.h"
#include "formats/protobuf.h"

#include <string.h>

enum { FOOTER_BYTES = 48, TRAILER_BYTES = 5, MAX_KEY = 65536 };

/* Field numbers, from tensor_bundle.proto and trackable_object_graph.proto. */
enum { HEADER_SHARDS = 1, HEADER_IS_BIG_ENDIAN = 2 };
enum {
    ENTRY_DTYPE = 1,
    ENTRY_SHAPE,
    ENTRY_SHARD,
    ENTRY_OFFSET,
    ENTRY_SIZE,
    ENTRY_CRC,
    ENTRY_SLICE
};
enum { SHAPE_DIMENSION = 2, DIMENSION_SIZE = 1 };
enum { GRAPH_NODE = 1, NODE_CHILD = 1, NODE_ATTRIBUTE = 2, CHILD_ID = 1, CHILD_NAME = 2 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_KEY = 3 };

struct km_checkpoint {
    km_arena *arena;
    km_file *index;
    km_map entries; /* km_cursor, by key */
    km_file **shards;
    uint64_t shard_count;
    bool is_big_endian;
};

/* The entries of the block that `handle` points at, without its list of restarts. */
static km_cursor read_block(km_file *index, km_cursor *handle)
{
    uint64_t offset = km_take_varint(handle);
    uint64_t size = km_take_varint(handle);
    km_cursor trailer = km_file_view(index, offset, size + TRAILER_BYTES);
    km_cursor block = km_take_part(&trailer, size);
    uint64_t compression = km_take(&trailer, 1);
    km_expect_checksum(index, km_masked_crc(km_crc32c(0, block.at, block.left + 1)),
                       (uint32_t)km_take(&trailer, 4));
    if (compression) km_fail(KM_UNSUPPORTED, "%q is a compressed checkpoint index.", index->name);
    km_cursor body = km_take_part(&block, size - 4);
    return km_take_part(&body, body.left - 4 * km_take(&block, 4));
}

/* A key starts with some bytes of the one before it. */
static km_cursor next_entry(km_file *index, km_cursor *block, km_text *key)
{
    uint64_t shared = km_take_varint(block);
    uint64_t added = km_take_varint(block);
    uint64_t value_size = km_take_varint(block);
    const uint8_t *ending = km_skip(block, added);
    if (shared > key->length || shared + added > MAX_KEY)
        km_file_damaged(index, "a key is invalid");
    km_file_charge(index, shared / 4);
    key->length = (size_t)shared;
    km_text_add(key, (const char *)ending, (size_t)added);
    return km_take_part(block, value_size);
}

static void read_table(km_checkpoint *saved)
{
    km_arena *arena = saved->arena;
    km_file *index = saved->index;
    km_cursor footer = km_file_view(index, index->size - FOOTER_BYTES, FOOTER_BYTES);
    km_take_varint(&footer);
    km_take_varint(&footer);
    km_text separator = {.arena = arena};
    km_text key = {.arena = arena};
    for (km_cursor handles = read_block(index, &footer); handles.left;) {
        km_cursor handle = next_entry(index, &handles, &separator);
        for (km_cursor block = read_block(index, &handle); block.left;) {
            km_cursor value = next_entry(index, &block, &key);
            km_map_set(arena, &saved->entries, key.length ? key.data : "", key.length,
                       km_arena_copy(arena, &value, sizeof value));
        }
    }
}

static void open_shards(km_checkpoint *saved)
{
    km_arena *arena = saved->arena;
    const km_cursor *header = km_map_find(&saved->entries, "");
    saved->shard_count = header ? km_field_of(*header, HEADER_SHARDS).value : 0;
    if (!saved->shard_count || saved->shard_count > KM_MAX_FILES)
        km_file_damaged(saved->index, "its header is invalid");
    saved->is_big_endian = km_field_of(*header, HEADER_IS_BIG_ENDIAN).value;
    saved->shards = KM_ARRAY(arena, km_file *, saved->shard_count);
    char *prefix = km_arena_string(arena, km_base_name(saved->index->name));
    if (km_ends_with(prefix, ".index")) prefix[strlen(prefix) - strlen(".index")] = 0;
    /* Five digits each: the leading 1 is dropped. */
    const char *count = km_format(arena, "%d", 100000 + (int)saved->shard_count) + 1;
    for (int i = 0; i < (int)saved->shard_count; i++) {
        const char *number = km_format(arena, "%d", 100000 + i) + 1;
        const char *name = km_format(arena, "%s.data-%s-of-%s", prefix, number, count);
        saved->shards[i] = km_file_needed(saved->index, name);
    }
    km_reader_settle(saved->index->reader);
}

static km_file *shard_of(const km_checkpoint *saved, km_cursor entry)
{
    uint64_t number = km_field_of(entry, ENTRY_SHARD).value;
    if (number >= saved->shard_count) km_file_damaged(saved->index, "it names an unknown shard");
    km_file *shard = saved->shards[number];
    uint64_t offset = km_field_of(entry, ENTRY_OFFSET).value;
    if (offset > shard->size || km_field_of(entry, ENTRY_SIZE).value > shard->size - offset)
        km_file_truncated(shard);
    return shard;
}

static void gather_checked(const km_stored *stored, uint8_t *bytes)
{
    uint64_t size = km_stored_bytes(stored);
    km_file_charge(stored->file, size);
    km_file_read(stored->file, stored->offset, bytes, size);
    km_expect_checksum(stored->file, km_masked_crc(km_crc32c(0, bytes, (size_t)size)),
                       (uint32_t)km_field_of(*(km_cursor *)stored->layout, ENTRY_CRC).value);
}

km_stored *km_checkpoint_find(const km_checkpoint *saved, const char *key, const km_text *part)
{
    km_cursor *entry = part ? km_map_get(&saved->entries, part->data, part->length) : NULL;
    if (!entry) entry = km_map_find(&saved->entries, key);
    if (!entry) return NULL;
    km_file_charge(saved->index, entry->left);
    if (km_field_of(*entry, ENTRY_SLICE).number)
        km_fail(KM_UNSUPPORTED, "%q holds %q in slices, which cannot be read.", saved->index->name,
                key);
    km_stored *stored = KM_NEW(saved->arena, km_stored);
    stored->name = key;
    km_store_as(stored, km_type_numbered(km_field_of(*entry, ENTRY_DTYPE).value));
    stored->is_big_endian = saved->is_big_endian;
    km_cursor shape = km_field_of(*entry, ENTRY_SHAPE).bytes;
    for (km_field size; km_next_field(&shape, SHAPE_DIMENSION, &size);)
        km_shape_append(&stored->shape,
                        km_size((int64_t)km_field_of(size.bytes, DIMENSION_SIZE).value));
    stored->file = shard_of(saved, *entry);
    stored->offset = km_field_of(*entry, ENTRY_OFFSET).value;
    if (stored->width && km_stored_bytes(stored) != km_field_of(*entry, ENTRY_SIZE).value)
        km_file_damaged(saved->index, "a variable's size differs from its shape");
    stored->gather = gather_checked;
    stored->layout = entry;
    return stored;
}

const km_tensor_type *km_checkpoint_type(const km_stored *stored)
{
    return km_type_numbered(km_field_of(*(km_cursor *)stored->layout, ENTRY_DTYPE).value);
}

/* They are stored as all their lengths, a checksum of those, and all their bytes. */
km_cursor *km_checkpoint_strings(const km_stored *stored)
{
    km_cursor entry = *(km_cursor *)stored->layout;
    km_file *shard = stored->file;
    km_cursor bytes = km_file_view(shard, stored->offset, km_field_of(entry, ENTRY_SIZE).value);
    int count = km_shape_count(&stored->shape);
    if ((size_t)count > bytes.left) km_file_damaged(shard, "a record is cut short");
    km_cursor *strings = KM_ARRAY(shard->reader->arena, km_cursor, count);
    uint32_t crc = 0;
    for (int i = 0; i < count; i++) {
        uint32_t length = (uint32_t)km_take_varint(&bytes);
        crc = km_crc32c(crc, (uint8_t *)&length, 4);
        strings[i].left = length;
    }
    km_expect_checksum(shard, km_masked_crc(km_crc32c(crc, bytes.at, bytes.left)),
                       (uint32_t)km_field_of(entry, ENTRY_CRC).value);
    km_skip(&bytes, 4);
    for (int i = 0; i < count; i++) strings[i] = km_take_part(&bytes, strings[i].left);
    return strings;
}

static km_cursor read_object_graph(const km_checkpoint *saved)
{
    const km_stored *stored = km_checkpoint_find(saved, "_CHECKPOINTABLE_OBJECT_GRAPH", NULL);
    if (!stored)
        km_fail(KM_UNSUPPORTED,
                "%q is a TensorFlow 1 checkpoint, which does not say whose each variable is. Load "
                "it in Keras and save the model.",
                saved->index->name);
    if (stored->shape.rank) km_file_damaged(saved->index, "its object graph is invalid");
    return *km_checkpoint_strings(stored);
}

static void read_object(km_store *store, const km_checkpoint *saved, km_saved_object *object,
                        km_cursor node)
{
    km_cursor children = node;
    for (km_field child; km_next_field(&children, NODE_CHILD, &child);) {
        uint64_t id = km_field_of(child.bytes, CHILD_ID).value;
        if (id >= (uint64_t)store->objects.count)
            km_file_damaged(saved->index, "its object graph is invalid");
        km_saved_member *member = KM_NEW(store->arena, km_saved_member);
        *member =
            (km_saved_member){km_text_field(child.bytes, CHILD_NAME), store->objects.items[id]};
        km_list_add(store->arena, &object->members, member);
        km_map_put(store->arena, &object->children, member->name, member->object);
    }
    for (km_field attribute; km_next_field(&node, NODE_ATTRIBUTE, &attribute);)
        if (km_equal(km_text_field(attribute.bytes, ATTRIBUTE_NAME), "VARIABLE_VALUE"))
            object->value =
                km_checkpoint_find(saved, km_text_field(attribute.bytes, ATTRIBUTE_KEY), NULL);
}

km_checkpoint *km_checkpoint_open(km_file *index)
{
    km_checkpoint *saved = KM_NEW(index->reader->arena, km_checkpoint);
    *saved = (km_checkpoint){.arena = index->reader->arena, .index = index};
    read_table(saved);
    open_shards(saved);
    return saved;
}

km_store *km_store_from_checkpoint(km_file *index)
{
    km_store *store = km_store_new(index, KM_BY_OBJECT);
    const km_checkpoint *saved = km_checkpoint_open(index);
    km_cursor graph = read_object_graph(saved);
    km_cursor nodes = graph;
    km_field node;
    while (km_next_field(&nodes, GRAPH_NODE, &node))
        km_list_add(store->arena, &store->objects, KM_NEW(store->arena, km_saved_object));
    if (!store->objects.count) km_file_damaged(index, "its object graph is empty");
    int id = 0;
    KM_EACH (km_saved_object, object, store->objects) {
        object->id = id++;
        km_next_field(&graph, GRAPH_NODE, &node);
        read_object(store, saved, object, node.bytes);
    }
    return store;
}

static bool is_checkpoint_index(km_source *source, km_cursor head)
{
    (void)head;
    km_file *file = source->file;
    if (file->size < 8) return false;
    km_cursor tail = km_file_view(file, file->size - 8, 8);
    return km_take(&tail, 8) == 0xdb4775248b80fb57;
}

static km_store *open_store(const km_source *from) { return km_store_from_checkpoint(from->file); }

const km_feature km_checkpoint_format = {
    km_formats_role,
    &(const km_file_format){.recognises = is_checkpoint_index, .open_store = open_store},
    "TensorFlow checkpoint"};
const km_feature km_checkpoint_signature = {
    km_formats_role, &(const km_file_format){.recognises = is_checkpoint_index},
    "TensorFlow checkpoint"};
