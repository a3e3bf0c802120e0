/* A stretch of memory that values take turns in. */
#pragma once

#include "ir/weight.h"

typedef struct {
    uint64_t bytes, offset;
    int first_use, last_use; /* steps, inclusive */

    /* With either of these it is borrowed, and takes no room in the block. */
    struct km_value *outer; /* of the program around this one */
    km_weight *state;
} km_buffer;
