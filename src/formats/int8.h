/*
 * kerasm's own int8 weights, which docs/saving.md specifies. Where Keras has an array, the file has
 * a group of values and their scales.
 */
#pragma once

#include "base/features.h"
#include "formats/hdf5.h"

#define KM_INT8_SCALES "kerasm_scales"
#define KM_INT8_VALUES "int8_v1"

typedef struct {
    /* The weight, as floats, of a group that has KM_INT8_SCALES. */
    km_stored *(*open)(km_file *file, const km_hdf5_object *group, const char *name);
} km_int8_reader;
extern km_role km_int8_role;
