/* Reads a code object from Python's marshal format. Nothing in it is run. */
#pragma once

#include "functions/argument.h"

/* Names and constants are lists of km_arg. */
typedef struct {
    const char *name;
    int positional_count, keyword_only_count, flags, first_line;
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

/* What tells a function from the others in its source, whatever its bytecode does. */
typedef struct {
    const char *name;
    int first_line, positional_count;
    km_map words;      /* its variables and the names that it uses, inner functions' included */
    km_list constants; /* km_arg; likewise */
    km_arg closure;    /* names */
} km_code_outline;

bool km_outline_code(km_arena *arena, const uint8_t *bytes, size_t size, km_code_outline *outline);
