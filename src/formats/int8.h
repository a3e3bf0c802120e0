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

typedef struct {
    km_stored weight, *values, *scales;
    int run; /* how many values in a row share a scale */
} km_scaled_weight;

/* The parts of a weight that the reader opened; NULL for any other. */
const km_scaled_weight *km_as_scaled(const km_stored *stored);
