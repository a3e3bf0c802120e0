#include "formats/tensor.h"

#include <string.h>

enum { BLOCK_BYTES = 32768 };

uint64_t km_stored_bytes(const km_stored *stored)
{
    return (uint64_t)km_shape_count(&stored->shape) * (uint64_t)stored->width;
}

static float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float float_from_half(uint32_t half)
{
    uint32_t magnitude = (half & 0x7fff) << 13;
    bool is_finite = (half & 0x7c00) != 0x7c00;
    /* The product moves the exponent's bias from 15 to 127, and is right for subnormals too. */
    float value =
        is_finite ? float_from_bits(magnitude) * 0x1p112F : float_from_bits(magnitude | 0x7f800000);
    return half & 0x8000 ? -value : value;
}

static int64_t integer_from(const km_stored *stored, uint64_t bits)
{
    int spare = 64 - 8 * stored->width;
    return stored->kind == KM_STORED_SIGNED ? (int64_t)(bits << spare) >> spare : (int64_t)bits;
}

static float float_from(const km_stored *stored, uint64_t bits)
{
    if (stored->kind == KM_STORED_QUANTISED)
        return (float)((double)bits * stored->scale + stored->minimum);
    if (stored->kind == KM_STORED_BFLOAT) return float_from_bits((uint32_t)bits << 16);
    if (stored->kind != KM_STORED_FLOAT) return (float)integer_from(stored, bits);
    if (stored->width == 2) return float_from_half((uint32_t)bits);
    if (stored->width == 4) return float_from_bits((uint32_t)bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return (float)value;
}

static void convert(const km_stored *stored, const uint8_t *bytes, size_t count, km_dtype dtype,
                    void *values)
{
    int width = stored->width;
    for (size_t i = 0; i < count; i++, bytes += width) {
        uint64_t bits = 0;
        for (int k = 0; k < width; k++)
            bits = bits << 8 | bytes[stored->is_big_endian ? k : width - 1 - k];
        if (dtype == KM_FLOAT32)
            ((float *)values)[i] = float_from(stored, bits);
        else
            km_store_integer(dtype, values, i, integer_from(stored, bits));
    }
}

static bool is_integer(const km_stored *stored)
{
    return stored->kind == KM_STORED_SIGNED || stored->kind == KM_STORED_UNSIGNED;
}

static bool needs_no_conversion(const km_stored *stored, km_dtype dtype)
{
    if (stored->is_big_endian || stored->width != km_dtype_size(dtype)) return false;
    return dtype == KM_FLOAT32 ? stored->kind == KM_STORED_FLOAT : dtype != KM_BOOL;
}

void km_stored_take(km_stored *rest, uint8_t *bytes, uint64_t size)
{
    while (rest->continued && size > rest->file->size - rest->offset) {
        uint64_t part = rest->file->size - rest->offset;
        km_file_read(rest->file, rest->offset, bytes, part);
        bytes += part;
        size -= part;
        rest->file = rest->continued->file;
        rest->continued = rest->continued->next;
        rest->offset = 0;
    }
    km_file_read(rest->file, rest->offset, bytes, size);
    rest->offset += size;
}

void km_stored_check(const km_stored *stored, km_dtype dtype)
{
    if (!stored->kind || dtype == KM_STRING || (dtype != KM_FLOAT32 && !is_integer(stored)))
        km_fail(KM_BAD_WEIGHTS, "%q in %q does not hold numbers that can be read as %T.",
                stored->name, stored->file->name, dtype);
    if (stored->gather || stored->continued) return;
    km_file_check(stored->file, stored->offset, km_stored_bytes(stored));
    km_file_charge(stored->file, km_stored_bytes(stored));
}

void km_stored_read(const km_stored *stored, km_dtype dtype, void *values)
{
    uint64_t size = km_stored_bytes(stored);
    size_t width = (size_t)stored->width;
    km_stored rest = *stored;
    if (!size) return;
    if (needs_no_conversion(stored, dtype)) {
        if (stored->gather)
            stored->gather(stored, values);
        else
            km_stored_take(&rest, values, size);
    } else if (stored->gather) {
        uint8_t *bytes = km_allocate(size);
        km_defer(km_free, bytes);
        stored->gather(stored, bytes);
        if (!stored->file->reader->is_waiting)
            convert(stored, bytes, (size_t)size / width, dtype, values);
        km_undo();
    } else {
        uint8_t block[BLOCK_BYTES];
        for (uint8_t *to = values; size;) {
            size_t part = size < BLOCK_BYTES ? (size_t)size : BLOCK_BYTES;
            km_stored_take(&rest, block, part);
            convert(stored, block, part / width, dtype, to);
            to += part / width * (size_t)km_dtype_size(dtype);
            size -= part;
        }
    }
}
