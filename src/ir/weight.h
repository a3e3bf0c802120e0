/* A settable tensor that plans share. The first plan to use it may permute it in place. */
#pragma once

#include "base/shape.h"

/* How bytes stand for numbers, whatever the dtype. */
typedef enum {
    KM_AS_DTYPE,
    KM_AS_FLOAT16,
    KM_AS_BFLOAT16,
    KM_AS_INT8,
    KM_AS_INT4,      /* neighbours in a line share a byte, the first in its low half */
    KM_AS_INT4_APART /* two lines share their bytes, the first in the low halves */
} km_encoding;

/* What the bytes are when they are not the dtype's, row-major. */
typedef struct {
    void (*unpack)(const km_weight *weight, float *to);
    int rows, columns; /* of a matrix in a back end's own layout */

    /* Compressed floats are row-major. Number i is level i times scales[i / run % channels]. */
    km_encoding encoding;
    const float *scales; /* in the block of `data` */
    int run, channels;
} km_packing;

struct km_weight {
    km_dtype dtype;
    km_shape shape;
    bool is_state; /* changed by km_assign() while a plan runs, so never folded or packed */

    /* For back ends. */
    void *data;
    uint64_t version;   /* unique among all weights, and new after each write */
    bool in_use;        /* a plan points at `data`, so its layout is settled */
    km_packing packing; /* all zero while it is row-major */
};

/* Changes whenever any weight is written. */
extern uint64_t km_weights_epoch;

/* Holds no memory yet. A weight that was never written reads as zeros. */
void km_weight_init(km_weight *weight, km_dtype dtype, km_shape shape);

/* Returns its storage for the caller to fill, row-major. Plans that read it become stale. */
void *km_weight_write(km_weight *weight);

/* Copies it out, row-major. */
void km_weight_read(const km_weight *weight, void *destination);

/* Its bytes as they lie, made on first use. Compressed floats are expanded for good. */
void *km_weight_storage(km_weight *weight);

/* Zeroes a state weight without disturbing any plan. */
void km_weight_clear(km_weight *weight);

/* Takes a km_weight; made to be given to km_arena_on_free(). Free its sessions first. */
void km_weight_free(void *weight);
