/* Keeping a large weight in the encoding that its file has. */
#include "cpu/compressed.h"
#include "cpu/kernels/compressed.h"
#include "formats/int8.h"
#include "keras/weights/bind-parts.h"

#include <string.h>

/* Kernels read a little past the last level, and must find numbers there. */
enum { PADDING_BYTES = 2 * KM_LEVELS_AT_ONCE };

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

static void *read_int8(const km_scaled_weight *stored, km_packing *packing)
{
    if (!stored) return NULL;
    void *data;
    packing->encoding = KM_AS_INT8;
    packing->channels = km_shape_count(&stored->scales->shape);
    packing->run = stored->run;
    float *scales = read_levels(*stored->values, packing->channels, &data);
    km_stored_read(stored->scales, KM_FLOAT32, scales);
    packing->scales = scales;
    return data;
}

static bool keep(const km_stored *stored, km_weight *weight)
{
    if (weight->dtype != KM_FLOAT32 || weight->shape.rank < 2 || weight->is_state ||
        km_shape_count(&weight->shape) < KM_FEWEST_COMPRESSED)
        return false;
    km_packing packing = {.unpack = km_expand_weight};
    void *data = km_holds_halves(stored) ? read_halves(stored, &packing)
                                         : read_int8(km_as_scaled(stored), &packing);
    if (!data) return false;
    km_keep();
    km_weight_free(weight);
    km_weight_init(weight, weight->dtype, weight->shape);
    weight->data = data;
    weight->packing = packing;
    return true;
}

const km_feature km_compressed_weights = {km_compression_role, &(const km_compression){keep}};
