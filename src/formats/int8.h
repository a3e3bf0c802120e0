/*
 * kerasm's own int8 weights, which docs/saving.md specifies. Where Keras has an array, the file has
 * a group of values and their scales.
 */
#pragma once

#include "formats/hdf5.h"

#define KM_INT8_SCALES "kerasm_scales"
#define KM_INT8_VALUES "int8_v1"

/* The weight that `group` holds, as floats; NULL if it is any other group. */
km_stored *km_int8_weight(km_file *file, const km_hdf5_object *group, const char *name);
