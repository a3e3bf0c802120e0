/* From a model to the members of a .keras archive. */
#pragma once

#include "formats/hdf5-writer.h"
#include "keras/graph/graph.h"

typedef enum { KM_SAVE_FLOAT32, KM_SAVE_FLOAT16, KM_SAVE_INT8 } km_precision;

/* config.c. A file that is not `for_keras` can hold any model, and Keras refuses it. */

/* The Keras that the file is written for. */
km_dialect km_saving_dialect(const km_layer *model, bool for_keras);
km_text km_saving_metadata(km_arena *arena, km_dialect dialect);
km_text km_saving_config(km_arena *arena, const km_layer *model, bool for_keras);

/* for-keras.c: a copy of the model's entry that Keras can read from a .keras, or else a failure. */
cJSON *km_respell_for_keras(km_arena *arena, const cJSON *entry, const km_layer *model);

/* variables.c */

/* An array that the file will hold. */
typedef struct {
    const char *path;
    km_dtype dtype;
    km_shape shape;
    const km_parameter *parameter; /* NULL when `constant` has the values */
    const void *constant;
    km_precision precision;
} km_variable;

/* Each km_variable, at the path where Keras looks for it. Adds each layer's group to `file`. */
km_list km_saving_variables(km_arena *arena, km_hdf5_writer *file, const km_layer *model,
                            km_dialect dialect);

/* A copy of its values, row-major, in `arena`. */
void *km_variable_values(km_arena *arena, const km_variable *variable);

/* precision.c */

/* Adds it to `file` at the `wanted` precision, or at a higher one that suits it better. */
void km_add_variable(km_hdf5_writer *file, km_variable *variable, km_precision wanted);

/* The bytes of the arrays that km_add_variable() added, in `arena`. */
km_text km_encode_variable(km_arena *arena, const km_variable *variable);
