/*
 * Writing HDF5 in its first and plainest form, which every reader knows. A file is its superblock,
 * then the values of its arrays in the order that they were added, then its structures.
 */
#pragma once

#include "base/text.h"
#include "formats/tensor.h"

typedef struct km_hdf5_writer km_hdf5_writer;

km_hdf5_writer *km_hdf5_new_writer(km_arena *arena);

/* Both make the groups along `path`, which has "/" between its names. */
void km_hdf5_add_group(km_hdf5_writer *writer, const char *path);
void km_hdf5_add_array(km_hdf5_writer *writer, const char *path, km_stored_kind kind, int width,
                       const km_shape *shape);

/* The bytes that go before and after the values. They lie in the writer's arena. */
typedef struct {
    km_text superblock, structures;
    uint64_t size; /* of the whole file */
} km_hdf5_frame;
km_hdf5_frame km_hdf5_finish(km_hdf5_writer *writer);
