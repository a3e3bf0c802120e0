/* TensorFlow's checkpoints, and the Keras 2 SavedModels built on them. */
#pragma once

#include "formats/store.h"

km_store *km_store_from_checkpoint(km_file *index);

/* Adds the km_string that a lookup table starts with: its keys, or its values when inverted. */
void km_saved_model_tokens(km_store *store, const km_saved_object *table, bool is_inverted,
                           km_arena *arena, km_list *tokens);
void km_add_token(km_arena *arena, km_list *tokens, const char *bytes, size_t length);
