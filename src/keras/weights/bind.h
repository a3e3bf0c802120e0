/* Giving a model's layers what a file saved for them. */
#pragma once

#include "keras/graph/model.h"

/*
 * Fills every weight of `model`. Fails, naming the layer, on one missing, misshapen or spare.
 * With no store, the model must have no weights.
 */
void km_bind_weights(km_store *store, km_layer *model);

/* Reorders a layer's km_parameter, so that a custom one's meet the km_stored of their names. */
void km_order_custom_weights(km_arena *arena, km_list *order, const km_list *tensors);

/* A saved weight, by its name below a layer's place in the file where the layout has such names. */
typedef struct {
    const char *name;
    const struct km_stored *stored;
} km_nearby;

/* The km_nearby of `layer` and of all that it holds, in the store's arena. */
km_list km_weights_near(km_store *store, const km_layer *layer);

/* Ends the message of a failed binding with the nearest saved weights that nothing takes. */
void km_add_candidates(km_text *message, km_store *store, const km_layer *layer);

/* A class's name in a path: Conv2DTranspose is conv2d_transpose, and PReLU is p_re_lu. */
char *km_snake_case(km_arena *arena, const char *name);

/*
 * The rest is for preprocessing layers, during their first call. `layer` is the one that the model
 * lists, such as a TextVectorization, and not a part of it. Results live in `arena`.
 */

/*
 * Adds the saved vocabulary to `tokens` as km_string, in index order; integers are in decimal.
 * It starts with the mask and OOV tokens when the file has them, so treat it as set_vocabulary()
 * would. Returns false when the file holds none for this layer, or there is no file.
 */
bool km_saved_vocabulary(km_layer *layer, km_arena *arena, km_list *tokens);

/* State whose shape only the file knows, such as Discretization's "summary"; NULL if none. */
float *km_saved_floats(km_layer *layer, const char *name, km_arena *arena, km_shape *shape);

/* The saved weights of "tf_idf" mode, one for each index, special ones included; NULL if none. */
float *km_saved_idf_weights(km_layer *layer, km_arena *arena, int *count);
