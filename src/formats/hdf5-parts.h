/* What the HDF5 reader's files share. Names follow the HDF5 File Format Specification, 3.0. */
#pragma once

#include "base/features.h"
#include "formats/hdf5.h"

#define KM_HDF5_UNDEFINED UINT64_MAX
enum { KM_HDF5_MAX_DEPTH = 32 }; /* of a B-tree or a heap */

struct km_hdf5 {
    km_file *file; /* from the superblock on, which is where addresses count from */
    km_arena *arena;
    int offset_size, length_size;
    km_map objects;      /* by address */
    km_map heaps;        /* the addresses of the global heaps read so far */
    km_map heap_objects; /* their km_cursor, by address and index */
};

/* An attribute's messages. */
typedef struct {
    km_cursor type, space, data;
} km_hdf5_values;

uint64_t km_hdf5_address(const km_hdf5 *hdf5, km_cursor *cursor);
uint64_t km_hdf5_length(const km_hdf5 *hdf5, km_cursor *cursor);

/* Up to `size` bytes at `address`, which must start with `tag`; the cursor is just past that. */
km_cursor km_hdf5_block(km_hdf5 *hdf5, uint64_t address, uint64_t size, const char *tag);

_Noreturn void km_hdf5_unsupported(const km_hdf5 *hdf5, const char *feature);

/* Calls `visit` with the key and the address of each entry in a version 1 B-tree's leaves. */
typedef struct {
    km_hdf5 *hdf5;
    uint64_t key_size;
    void (*visit)(void *context, km_cursor key, uint64_t address);
    void *context;
} km_hdf5_tree;
void km_hdf5_walk_tree(const km_hdf5_tree *tree, uint64_t address, int depth);

void km_hdf5_add_link(km_hdf5_object *group, const char *name, uint64_t address);
void km_hdf5_add_attribute(km_hdf5_object *object, km_cursor message);
void km_hdf5_read_message(km_hdf5_object *object, int type, int flags, km_cursor body);

enum {
    KM_HDF5_DATASPACE = 1,
    KM_HDF5_LINK_INFO = 2,
    KM_HDF5_DATATYPE = 3,
    KM_HDF5_LINK = 6,
    KM_HDF5_EXTERNAL = 7,
    KM_HDF5_LAYOUT = 8,
    KM_HDF5_FILTERS = 11,
    KM_HDF5_ATTRIBUTE = 12,
    KM_HDF5_CONTINUATION = 16,
    KM_HDF5_SYMBOL_TABLE = 17,
    KM_HDF5_ATTRIBUTE_INFO = 21
};

/* `layout` is the rest of a compact or chunked layout message, after its class. */
void km_hdf5_read_layout(const km_hdf5_object *object, km_stored *stored, int version,
                         int layout_class, km_cursor layout);

/* What Keras never writes unasked, but other tools do. */
typedef struct {
    void (*read_header)(km_hdf5_object *object, uint64_t address);
    void (*read_message)(km_hdf5_object *object, int type, km_cursor body);
    void (*read_layout)(const km_hdf5_object *object, km_stored *stored, int version,
                        int layout_class, km_cursor layout);
} km_hdf5_extension;
extern km_role km_newer_hdf5_role;

static inline const km_hdf5_extension *km_newer_hdf5(void)
{
    return km_need_part(km_newer_hdf5_role);
}

/* Checks the four bytes at `end` against those from `start` up to them. */
void km_hdf5_verify(const uint8_t *start, km_cursor *end);
