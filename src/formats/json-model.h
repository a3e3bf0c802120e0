/* JSON that describes a model or lists its weights, as Keras and TensorFlow.js write it. */
#pragma once

#include "formats/format.h"

bool km_is_json(const km_source *from);
bool km_is_keras_config(const km_source *from);     /* the config.json of a .keras archive */
const cJSON *km_manifest_of(const km_source *from); /* TensorFlow.js's list of shards, or NULL */

/* Reads the architecture from the source's `json`. */
void km_read_json_config(km_arena *arena, km_source *from, km_saved *saved, bool needs_weights);
