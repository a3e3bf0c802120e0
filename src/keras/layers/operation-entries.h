/* Naming a function of keras.ops as Keras 3 does in a model's config. */
#pragma once

#include "base/json.h"

/* The layer entry for the function `name`, as "top_k" or "image.resize". */
cJSON *km_operation_entry(km_arena *arena, const char *name, cJSON *config);

/* Where Keras keeps the class of an op, as "keras.src.ops.numpy". */
const char *km_operation_module(km_arena *arena, const char *class_name);
