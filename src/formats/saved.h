/* What a saved model yields, whatever its format: a config, and named byte ranges. */
#pragma once

#include "base/memory.h"

#include <cJSON.h>
#include <stdbool.h>

typedef struct km_store km_store; /* the weights and assets of an opened file */

typedef struct {
    cJSON *architecture;       /* {class_name, config}, in the arena that will own the model */
    const char *keras_version; /* NULL when the file does not say */
    km_store *store;           /* NULL when the caller sets the weights afterwards */
} km_saved;

struct km_file;
enum { KM_NEEDS_ARCHITECTURE = 1, KM_NEEDS_WEIGHTS = 2 };

/*
 * `weights` may be NULL: they are then looked for in or beside `model`, if they are needed.
 * The architecture is made in `arena`, and all else in the files' reader.
 */
km_saved km_saved_open(km_arena *arena, struct km_file *model, struct km_file *weights,
                       unsigned needs);
