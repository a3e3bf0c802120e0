/* Element types and shapes. */
#pragma once

#include "base/limits.h"
#include "kerasm.h"

int km_dtype_size(km_dtype dtype);
const char *km_dtype_name(km_dtype dtype);
km_dtype km_dtype_named(const char *name); /* fails on a type that cannot be held */

static inline bool km_is_real(km_dtype dtype) { return dtype < KM_STRING; } /* bools too */
static inline bool km_is_unsigned(km_dtype dtype)
{
    return dtype == KM_UINT8 || dtype == KM_UINT16 || dtype == KM_UINT32;
}

/* Element `index` of any numeric type. Stores wrap, as a cast does. */
int64_t km_load_integer(km_dtype dtype, const void *data, size_t index);
void km_store_integer(km_dtype dtype, void *data, size_t index, int64_t value);

/* A size that is not known yet. Only symbolic programs hold these. */
enum { KM_UNKNOWN = -1 };

#define KM_SCALAR ((km_shape){0, {0}})

/* Arithmetic on sizes: unknown in, unknown out; overflow fails. */
int km_size(int64_t size); /* fails unless 0 <= size <= INT32_MAX */
int km_size_add(int first, int second);
int km_size_plus(int size, int64_t change); /* `change` may be negative; the result may not */
int km_size_times(int first, int second);
int km_size_over(int size, int divisor); /* rounds down */
bool km_sizes_agree(int first, int second);

int km_shape_product(const km_shape *shape, int from, int to); /* axes [from, to), or unknown */
int km_shape_count(const km_shape *shape);                     /* all axes, or unknown */
bool km_shape_is_known(const km_shape *shape);
bool km_shapes_equal(const km_shape *first, const km_shape *second);
bool km_shapes_agree(const km_shape *first, const km_shape *second); /* unknown matches any */
void km_shape_insert(km_shape *shape, int axis, int size);           /* fails past KM_MAX_RANK */
void km_shape_append(km_shape *shape, int size);
void km_shape_remove(km_shape *shape, int axis);

/* Counts a negative axis from the end; fails when it is out of range. */
int km_axis(int64_t axis, int rank);

/* The bytes of a tensor with a known shape; fails past KM_MAX_TENSOR_BYTES. */
size_t km_tensor_bytes(km_dtype dtype, const km_shape *shape);

static inline int km_min(int first, int second) { return first < second ? first : second; }
static inline int km_max(int first, int second) { return first > second ? first : second; }
static inline int km_divide_up(int size, int step) { return size / step + (size % step != 0); }
static inline int km_round_up(int size, int step) { return km_divide_up(size, step) * step; }
