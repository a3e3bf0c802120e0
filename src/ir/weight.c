#include "ir/weight.h"

#include "base/memory.h"

#include <string.h>

uint64_t km_weights_epoch;

void km_weight_init(km_weight *weight, km_dtype dtype, km_shape shape)
{
    km_tensor_bytes(dtype, &shape);
    *weight = (km_weight){.dtype = dtype, .shape = shape, .version = ++km_weights_epoch};
}

static size_t bytes_of(const km_weight *weight)
{
    return km_tensor_bytes(weight->dtype, &weight->shape);
}

void *km_weight_write(km_weight *weight)
{
    if (weight->packing.encoding) km_weight_storage(weight);
    if (!weight->data) weight->data = km_allocate(bytes_of(weight));
    weight->version = ++km_weights_epoch;
    weight->in_use = false;
    weight->packing = (km_packing){0};
    return weight->data;
}

void km_weight_read(const km_weight *weight, void *destination)
{
    if (!weight->data)
        memset(destination, 0, bytes_of(weight));
    else if (weight->packing.unpack)
        weight->packing.unpack(weight, destination);
    else
        memcpy(destination, weight->data, bytes_of(weight));
}

void km_weight_clear(km_weight *weight)
{
    if (weight->data) memset(weight->data, 0, bytes_of(weight));
}

void *km_weight_storage(km_weight *weight)
{
    if (!weight->data || weight->packing.encoding) {
        void *plain = km_allocate(bytes_of(weight));
        km_weight_read(weight, plain);
        km_free(weight->data);
        weight->data = plain;
        weight->packing = (km_packing){0};
    }
    return weight->data;
}

void km_weight_free(void *weight)
{
    km_free(((km_weight *)weight)->data);
    ((km_weight *)weight)->data = NULL;
}
