/* Telling what a file is from its content. */
#pragma once

#include "formats/hdf5.h"

typedef enum {
    KM_FORMAT_UNKNOWN,
    KM_FORMAT_FOLDER,
    KM_FORMAT_ZIP,
    KM_FORMAT_HDF5,
    KM_FORMAT_JSON,
    KM_FORMAT_SAVED_MODEL, /* its saved_model.pb or keras_metadata.pb */
    KM_FORMAT_CHECKPOINT   /* its .index */
} km_file_format;

/* Sets `root` for HDF5. */
km_file_format km_sniff(km_file *file, km_hdf5_object **root);

/* What came in place of a file when getting it went wrong, with advice; otherwise NULL. */
const char *km_name_stand_in(km_file *file);

/* `expected` is as "an HDF5 shard". */
_Noreturn void km_refuse_file(km_file *file, const char *expected);
