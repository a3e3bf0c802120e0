#include "base/shape.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

static const struct {
    char name[10];
    char size;
} DTYPES[] = {
    {"float32", 4},  {"int32", 4}, {"int64", 8},  {"bool", 1},   {"uint8", 1},
    {"int8", 1},     {"int16", 2}, {"uint16", 2}, {"uint32", 4}, {"string", sizeof(void *)},
    {"complex64", 8}};

int km_dtype_size(km_dtype dtype) { return DTYPES[dtype].size; }

const char *km_dtype_name(km_dtype dtype) { return DTYPES[dtype].name; }

km_dtype km_dtype_named(const char *name)
{
    for (int i = 0; i < KM_LENGTH(DTYPES); i++)
        if (km_equal(name, DTYPES[i].name)) return (km_dtype)i;
    if (km_word_index("float16 bfloat16 float64 float half double", name) >= 0) return KM_FLOAT32;
    km_fail(KM_UNSUPPORTED, "the dtype %q is not supported.", name);
}

/* As x86 converts, which is what TensorFlow does with a float that does not fit. */
static int64_t truncated(float value)
{
    return value > -0x1p63F && value < 0x1p63F ? (int64_t)value : INT64_MIN;
}

int64_t km_load_integer(km_dtype dtype, const void *data, size_t index)
{
    switch (dtype) {
    case KM_FLOAT32: return truncated(((const float *)data)[index]);
    case KM_INT32: return ((const int32_t *)data)[index];
    case KM_INT64: return ((const int64_t *)data)[index];
    case KM_INT8: return ((const int8_t *)data)[index];
    case KM_INT16: return ((const int16_t *)data)[index];
    case KM_UINT16: return ((const uint16_t *)data)[index];
    case KM_UINT32: return ((const uint32_t *)data)[index];
    default: return ((const uint8_t *)data)[index];
    }
}

void km_store_integer(km_dtype dtype, void *data, size_t index, int64_t value)
{
    switch (dtype) {
    case KM_FLOAT32: ((float *)data)[index] = (float)value; break;
    case KM_INT64: ((int64_t *)data)[index] = value; break;
    case KM_INT32:
    case KM_UINT32: ((uint32_t *)data)[index] = (uint32_t)value; break;
    case KM_INT16:
    case KM_UINT16: ((uint16_t *)data)[index] = (uint16_t)value; break;
    default: ((uint8_t *)data)[index] = dtype == KM_BOOL ? value != 0 : (uint8_t)value;
    }
}

int km_size(int64_t size)
{
    if (size < 0) km_fail(KM_BAD_CONFIG, "a size would be negative (%l).", size);
    if (size > INT32_MAX) km_fail(KM_LIMIT, "a size of %l is too large; the limit is 2^31.", size);
    return (int)size;
}

int km_size_add(int first, int second)
{
    return second == KM_UNKNOWN ? KM_UNKNOWN : km_size_plus(first, second);
}

int km_size_plus(int size, int64_t change)
{
    if (size == KM_UNKNOWN) return KM_UNKNOWN;
    return km_size(change > INT32_MAX ? change : size + change);
}

int km_size_times(int first, int second)
{
    if (first == KM_UNKNOWN || second == KM_UNKNOWN) return KM_UNKNOWN;
    return km_size((int64_t)first * second);
}

int km_size_over(int size, int divisor)
{
    if (size == KM_UNKNOWN || divisor == KM_UNKNOWN) return KM_UNKNOWN;
    if (divisor <= 0) km_fail(KM_BAD_CONFIG, "a size would be divided by %d.", divisor);
    return size / divisor;
}

bool km_sizes_agree(int first, int second)
{
    return first == second || first == KM_UNKNOWN || second == KM_UNKNOWN;
}

int km_shape_product(const km_shape *shape, int from, int to)
{
    int product = 1;
    for (int axis = from; axis < to; axis++) product = km_size_times(product, shape->dims[axis]);
    return product;
}

int km_shape_count(const km_shape *shape) { return km_shape_product(shape, 0, shape->rank); }

bool km_shape_is_known(const km_shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] == KM_UNKNOWN) return false;
    return true;
}

bool km_shapes_equal(const km_shape *first, const km_shape *second)
{
    return first->rank == second->rank &&
           !memcmp(first->dims, second->dims, first->rank * sizeof(int));
}

bool km_shapes_agree(const km_shape *first, const km_shape *second)
{
    if (first->rank != second->rank) return false;
    for (int axis = 0; axis < first->rank; axis++)
        if (!km_sizes_agree(first->dims[axis], second->dims[axis])) return false;
    return true;
}

void km_shape_insert(km_shape *shape, int axis, int size)
{
    if (shape->rank == KM_MAX_RANK)
        km_fail(KM_LIMIT, "a tensor would pass the limit of %d axes.", KM_MAX_RANK);
    for (int at = shape->rank++; at > axis; at--) shape->dims[at] = shape->dims[at - 1];
    shape->dims[axis] = size;
}

void km_shape_append(km_shape *shape, int size) { km_shape_insert(shape, shape->rank, size); }

void km_shape_remove(km_shape *shape, int axis)
{
    shape->rank--;
    for (int at = axis; at < shape->rank; at++) shape->dims[at] = shape->dims[at + 1];
}

int km_axis(int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        km_fail(KM_BAD_CONFIG, "axis %l is out of range for a tensor with %d axes.", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

size_t km_tensor_bytes(km_dtype dtype, const km_shape *shape)
{
    /* Empty axes count as 1 towards the limit, so that no part of a shape can overflow either. */
    int64_t bytes = km_dtype_size(dtype);
    bool is_empty = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        is_empty |= shape->dims[axis] == 0;
        bytes *= km_max(shape->dims[axis], 1);
        if (bytes > KM_MAX_TENSOR_BYTES)
            km_fail(KM_LIMIT, "a tensor of shape %S is too large; the limit is 2 GB.", shape);
    }
    return is_empty ? 0 : (size_t)bytes;
}
