/* The types of weight that only a TensorFlow.js graph has. */
#include "formats/graph/parts.h"

static bool read_type(km_stored *stored, const char *dtype)
{
    if (km_equal(dtype, "complex64")) stored->width = 8;
    return stored->width || km_equal(dtype, "string");
}

static uint64_t bytes_left(const km_stored *rest)
{
    uint64_t size = rest->file->size;
    for (const km_shard *shard = rest->continued; shard; shard = shard->next)
        size += shard->file->size;
    return size > rest->offset ? size - rest->offset : 0;
}

/* Each follows 4 bytes of length. Only reading them tells where they end, so they are kept. */
static uint64_t read_strings(km_stored *stored)
{
    km_arena *arena = stored->file->reader->arena;
    km_stored rest = *stored;
    uint64_t room = bytes_left(stored), count = km_shape_count(&stored->shape), size = 4 * count;
    if (size > room) return size;
    km_cursor *strings = stored->layout = KM_ARRAY(arena, km_cursor, count);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t length = 0;
        km_stored_take(&rest, (uint8_t *)&length, 4);
        size += length;
        if (size > room) break;
        uint8_t *bytes = KM_ARRAY(arena, uint8_t, (uint64_t)length + 1);
        km_stored_take(&rest, bytes, length);
        strings[i] = (km_cursor){bytes, length, stored->file};
    }
    return size;
}

const km_feature km_graph_weight_types = {
    km_weight_types_role,
    &(const km_weight_types){.read_type = read_type, .measure = read_strings}};
