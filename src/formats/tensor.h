/* An array in a file, and reading it as one of our types. */
#pragma once

#include "base/shape.h"
#include "formats/file.h"

typedef enum {
    KM_STORED_OTHER, /* not numbers that we read */
    KM_STORED_FLOAT,
    KM_STORED_BFLOAT,
    KM_STORED_SIGNED,
    KM_STORED_UNSIGNED,
    KM_STORED_QUANTISED /* unsigned; stands for minimum + scale * value */
} km_stored_kind;

/* One of several files that hold a run of bytes between them. */
typedef struct km_shard {
    km_file *file;
    struct km_shard *next;
} km_shard;

typedef struct km_stored {
    const char *name;
    km_shape shape;
    km_stored_kind kind;
    int width; /* bytes in an element */
    bool is_big_endian;
    double scale, minimum;

    km_file *file;
    uint64_t offset;
    const km_shard *continued; /* where its bytes go on after the end of `file` */

    /* When set, this writes all of its bytes instead: for compressed or checksummed data. */
    void (*gather)(const struct km_stored *stored, uint8_t *bytes);
    void *layout; /* for `gather` */

    bool is_used; /* a layer has taken it */
} km_stored;

uint64_t km_stored_bytes(const km_stored *stored);

/* Fails unless it can be read as `dtype`. Call it before making room for the values. */
void km_stored_check(const km_stored *stored, km_dtype dtype);
void km_stored_read(const km_stored *stored, km_dtype dtype, void *values);

/* Reads the next `size` bytes as they are, and moves `rest` past them. */
void km_stored_take(km_stored *rest, uint8_t *bytes, uint64_t size);
