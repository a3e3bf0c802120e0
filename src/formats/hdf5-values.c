/* HDF5's attributes and datasets. */
#include "formats/hdf5-parts.h"

enum { FIXED_POINT = 0, FLOATING_POINT = 1, STRING = 3, OPAQUE = 5, ENUMERATED = 8, VARIABLE = 9 };
enum { CONTIGUOUS = 1, NULL_SPACE = 2 };

static uint64_t padded(uint64_t size) { return (size + 7) & ~7ULL; }

void km_hdf5_add_attribute(km_hdf5_object *object, km_cursor message)
{
    km_arena *arena = object->hdf5->arena;
    uint64_t version = km_take(&message, 1);
    bool has_shared_parts = km_take(&message, 1) && version > 1;
    uint64_t sizes[3];
    km_cursor parts[3]; /* its name, type and space */
    for (int i = 0; i < 3; i++) sizes[i] = km_take(&message, 2);
    km_skip(&message, version == 3);
    for (int i = 0; i < 3; i++)
        parts[i] = km_take_part(&message, version == 1 ? padded(sizes[i]) : sizes[i]);
    if (has_shared_parts) km_hdf5_unsupported(object->hdf5, "shared messages");
    km_hdf5_values *values = KM_NEW(arena, km_hdf5_values);
    *values = (km_hdf5_values){parts[1], parts[2], message};
    km_map_put(arena, &object->attributes, km_take_text(&parts[0], sizes[0]), values);
}

static km_shape read_space(const km_hdf5 *hdf5, km_cursor space)
{
    uint64_t version = km_take(&space, 1);
    uint64_t rank = km_take(&space, 1);
    km_skip(&space, 1);
    if (km_take(&space, version == 1 ? 5 : 1) == NULL_SPACE && version > 1) return KM_SHAPE(0);
    km_shape shape = KM_SCALAR;
    while (rank--) km_shape_append(&shape, km_size((int64_t)km_hdf5_length(hdf5, &space)));
    return shape;
}

static void read_global_heap(km_hdf5 *hdf5, uint64_t address)
{
    km_cursor header = km_hdf5_block(hdf5, address, 16, "GCOL");
    km_skip(&header, 4);
    km_cursor heap = km_file_view(hdf5->file, address, km_hdf5_length(hdf5, &header));
    km_skip(&heap, 16);
    while (heap.left >= 16) {
        km_cursor entry = km_take_part(&heap, 16);
        uint64_t key[] = {address, km_take(&entry, 2)};
        if (!key[1]) break; /* the rest is free space */
        km_skip(&entry, 6);
        uint64_t size = km_hdf5_length(hdf5, &entry);
        km_cursor *object = KM_NEW(hdf5->arena, km_cursor);
        *object = km_take_part(&heap, size);
        km_skip(&heap, padded(size) - size);
        km_map_set(hdf5->arena, &hdf5->heap_objects, key, sizeof key, object);
    }
    km_map_set(hdf5->arena, &hdf5->heaps, &address, sizeof address, hdf5);
}

static char *take_variable_text(km_hdf5 *hdf5, km_cursor *data)
{
    uint64_t length = km_take(data, 4);
    uint64_t key[2];
    key[0] = km_hdf5_address(hdf5, data);
    key[1] = km_take(data, 4);
    if (!length) return "";
    if (!km_map_get(&hdf5->heaps, key, sizeof key[0])) read_global_heap(hdf5, key[0]);
    const km_cursor *object = km_map_get(&hdf5->heap_objects, key, sizeof key);
    if (!object) km_file_damaged(hdf5->file, "an HDF5 string is missing");
    km_cursor text = *object;
    km_file_charge(hdf5->file, length);
    return km_take_text(&text, length);
}

bool km_hdf5_texts(const km_hdf5_object *object, const char *name, km_list *texts)
{
    km_hdf5 *hdf5 = object->hdf5;
    const km_hdf5_values *found = km_map_find(&object->attributes, name);
    if (!found) return false;
    km_hdf5_values values = *found;
    km_shape shape = read_space(hdf5, values.space);
    int type_class = (int)(km_take(&values.type, 4) & 15);
    uint64_t width = km_take(&values.type, 4);
    /* An empty list comes as an empty array of floats. */
    for (int count = km_shape_count(&shape); count > 0; count--) {
        if (type_class != STRING && type_class != VARIABLE)
            km_file_damaged(hdf5->file, km_format(hdf5->arena, "its %s is not text", name));
        km_file_charge(hdf5->file, width + 16);
        km_list_add(hdf5->arena, texts,
                    type_class == STRING ? km_take_text(&values.data, width)
                                         : take_variable_text(hdf5, &values.data));
    }
    return true;
}

const char *km_hdf5_text(const km_hdf5_object *object, const char *name)
{
    km_list texts = {0};
    km_hdf5_texts(object, name, &texts);
    return texts.count ? texts.items[0] : NULL;
}

/* Leaves the kind as "other" unless the bits are laid out in the usual way. */
static void read_type(km_stored *stored, km_cursor type)
{
    if (type.left && (*type.at & 15) == ENUMERATED) km_skip(&type, 8); /* h5py's bool */
    int type_class = (int)(km_take(&type, 1) & 15);
    uint64_t flags = km_take(&type, 3);
    uint64_t width = km_take(&type, 4);
    stored->width = 1;
    if (width != 1 && width != 2 && width != 4 && width != 8) return;
    stored->width = (int)width;
    /* HDF5 has no name for bfloat16, so h5py writes it as two opaque bytes. */
    if (type_class == OPAQUE && width == 2) stored->kind = KM_STORED_BFLOAT;
    if (type_class > FLOATING_POINT || km_take(&type, 4) != 8 * width << 16) return;
    stored->is_big_endian = flags & 1;
    if (type_class == FIXED_POINT) {
        stored->kind = flags & 8 ? KM_STORED_SIGNED : KM_STORED_UNSIGNED;
        return;
    }
    uint64_t mantissa = km_take(&type, 4) >> 24;
    bool is_vax = flags & 64;
    if (width > 1 && !is_vax && mantissa == (width == 2 ? 10 : width == 4 ? 23 : 52))
        stored->kind = KM_STORED_FLOAT;
    if (width == 2 && mantissa == 7) stored->kind = KM_STORED_BFLOAT;
}

km_stored *km_hdf5_dataset(const km_hdf5_object *object, const char *name)
{
    km_hdf5 *hdf5 = object->hdf5;
    if (!object->layout.at) return NULL;
    km_stored *stored = KM_NEW(hdf5->arena, km_stored);
    stored->name = name;
    stored->file = hdf5->file;
    stored->shape = read_space(hdf5, object->space);
    read_type(stored, object->type);
    if (!stored->kind || !km_stored_bytes(stored)) return stored;

    km_cursor layout = object->layout;
    int version = (int)km_take(&layout, 1);
    if (version < 3 || version > 5) km_hdf5_unsupported(hdf5, "data layout of another version");
    int layout_class = (int)km_take(&layout, 1);
    if (layout_class != CONTIGUOUS) {
        km_newer_hdf5()->read_layout(object, stored, version, layout_class, layout);
        return stored;
    }
    stored->offset = km_hdf5_address(hdf5, &layout);
    if (stored->offset == KM_HDF5_UNDEFINED ||
        km_hdf5_length(hdf5, &layout) != km_stored_bytes(stored))
        km_file_damaged(hdf5->file, km_format(hdf5->arena, "%q was not written whole", name));
    return stored;
}
