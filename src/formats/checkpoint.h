/* TensorFlow's checkpoints, and the Keras 2 SavedModels built on them. */
#pragma once

#include "formats/store.h"
#include "formats/tensor-types.h"

km_store *km_store_from_checkpoint(km_file *index);

/* The same file by its keys, as a graph reads it. */
typedef struct km_checkpoint km_checkpoint;
km_checkpoint *km_checkpoint_open(km_file *index);

/* NULL when absent. `part` may be the key of a slice, which is taken if the file has it. */
km_stored *km_checkpoint_find(const km_checkpoint *saved, const char *key, const km_text *part);
const km_tensor_type *km_checkpoint_type(const km_stored *stored);
km_cursor *km_checkpoint_strings(const km_stored *stored); /* one for each element */

/* A file at the top of the SavedModel that `beside` is at the top of. Ends the attempt to wait. */
km_file *km_saved_model_file(km_file *beside, const char *name, bool is_needed);
bool km_is_saved_model_pb(km_cursor head);
extern const km_feature km_saved_model_format, km_frozen_graph_format;

/* Adds the km_string that a lookup table starts with: its keys, or its values when inverted. */
void km_saved_model_tokens(km_store *store, const km_saved_object *table, bool is_inverted,
                           km_arena *arena, km_list *tokens);
void km_add_token(km_arena *arena, km_list *tokens, const char *bytes, size_t length);
