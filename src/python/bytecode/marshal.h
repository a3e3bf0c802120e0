/* Reads a code object from Python's marshal format. Nothing in it is run. */
#pragma once

#include "functions/argument.h"

/* Names and constants are lists of km_arg. */
typedef struct {
    int positional_count, keyword_only_count, flags;
    const uint8_t *bytecode;
    int bytecode_size;
    km_arg constants, names;
    km_arg variables;  /* parameters first, and the closure's last */
    int closure_count; /* of `variables` */
} km_code;

enum { KM_TAKES_MORE_POSITIONS = 4, KM_TAKES_MORE_KEYWORDS = 8 }; /* in `flags` */

/*
 * Reads `bytes` with the fields that Python 3.`minor` writes. Returns false when they do not fit
 * exactly; then `*obstacle` may name something well formed that cannot be a straight-line function.
 */
bool km_unmarshal(km_arena *arena, const uint8_t *bytes, size_t size, int minor, km_code *code,
                  const char **obstacle);
