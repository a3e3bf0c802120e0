/* Keeping a large weight in the encoding that its file has. */
#include "cpu/compressed.h"
#include "cpu/kernels/compressed.h"
#include "formats/int8.h"
#include "keras/weights/bind-parts.h"

#include <string.h>

/* Kernels read a little past the last level, and must find numbers there. */
enum { PADDING_BYTES = 2 * KM_LEVELS_AT_ONCE };

/* One of the two arrays that an int8 weight was opened from; NULL for any other weight. */
static km_stored *int8_part(const km_store *store, const km_stored *stored, const char *part)
{
    const char *base = km_base_name(stored->name);
    if (!stored->gather || base == stored->name) return NULL;
    const char *folder = km_arena_copy(store->arena, stored->name, base - stored->name - 1);
    km_hdf5_object *group = km_map_find(&store->groups, folder);
    if (!group || store->layout != KM_BY_PATH) return NULL;
    km_hdf5_object *array = km_hdf5_find(group, km_format(store->arena, "%s/%s", base, part));
    return array ? km_hdf5_dataset(array, stored->name) : NULL;
}

/* Reads the levels into a block that is deferred, and gives the room for their scales. */
static float *read_levels(km_stored levels, int channels, void **data)
{
    uint64_t bytes = km_stored_bytes(&levels), padded = (bytes + 3) / 4 * 4 + PADDING_BYTES;
    char *block = *data = km_allocate(padded + (uint64_t)channels * sizeof(float));
    km_defer(km_free, block);
    memset(block + bytes, 0, (size_t)(padded - bytes));
    levels.kind = KM_STORED_SIGNED;
    km_stored_read(&levels, levels.width == 1 ? KM_INT8 : KM_INT16, block);
    return (float *)(block + padded);
}

/* This and the next give a block that is deferred, or NULL. */
static void *read_halves(const km_stored *stored, km_packing *packing)
{
    void *data;
    float *scale = read_levels(*stored, 1, &data);
    packing->encoding = stored->kind == KM_STORED_FLOAT ? KM_AS_FLOAT16 : KM_AS_BFLOAT16;
    packing->scales = scale;
    packing->channels = 1;
    packing->run = km_shape_count(&stored->shape);
    *scale = km_settle_halves(packing->encoding, data, packing->run);
    if (*scale > 0) return data;
    km_undo();
    return NULL;
}

static void *read_int8(const km_store *store, const km_stored *stored, km_packing *packing)
{
    const km_stored *levels = int8_part(store, stored, KM_INT8_VALUES);
    const km_stored *scales = int8_part(store, stored, KM_INT8_SCALES);
    if (!levels || !scales || levels->width != 1 ||
        !km_shapes_equal(&levels->shape, &stored->shape))
        return NULL;
    packing->encoding = KM_AS_INT8;
    packing->channels = km_shape_count(&scales->shape);
    packing->run = 1;
    int own = scales->shape.rank, axis = levels->shape.rank;
    while (own-- && axis-- && scales->shape.dims[own] == 1)
        packing->run *= levels->shape.dims[axis];
    if (!packing->channels) return NULL;
    km_stored_check(scales, KM_FLOAT32);
    void *data;
    float *room = read_levels(*levels, packing->channels, &data);
    km_stored_read(scales, KM_FLOAT32, room);
    packing->scales = room;
    return data;
}

static bool keep(const km_store *store, const km_stored *stored, km_weight *weight)
{
    if (weight->dtype != KM_FLOAT32 || weight->shape.rank < 2 || weight->is_state ||
        km_shape_count(&weight->shape) < KM_FEWEST_COMPRESSED)
        return false;
    km_packing packing = {.unpack = km_expand_weight};
    void *data = km_holds_halves(stored) ? read_halves(stored, &packing)
                                         : read_int8(store, stored, &packing);
    if (!data) return false;
    km_keep();
    km_weight_free(weight);
    km_weight_init(weight, weight->dtype, weight->shape);
    weight->data = data;
    weight->packing = packing;
    return true;
}

const km_feature km_compressed_weights = {km_compression_role, &(const km_compression){keep}};
