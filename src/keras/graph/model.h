/* A model as the API hands it out, and the family that owns its layers and weights. */
#pragma once

#include "formats/saved.h"
#include "keras/graph/layer.h"
#include "runtime/model.h"

/* A loaded or built model, and every sub-model cut from it. It goes with the last of them. */
typedef struct km_family {
    km_budget budget;
    km_arena *arena;
    km_store *store; /* only while loading: where lookup layers find their vocabularies */
    const struct km_user_code *user_code; /* NULL unless Python source came with the model */
    int references;
    int host_id; /* tells the host whose customObjects to ask; 0 for none */

    /* Private to src/keras/graph. */
    km_map shared; /* layers by their shared_object_id */
    int layer_count;
    km_map missing_classes; /* the set of those that checking has described */
} km_family;

typedef struct km_keras_model {
    km_model base;
    struct km_building *building; /* set for a builder, which has no inputs and no session */
    km_family *family;
    km_layer *layer; /* the model as a layer */
    km_arena *arena;
    struct km_keras_model *source; /* the model it was cut from, whose arena it points into */
    int references;
    bool is_a_layer; /* of a model being built, so its arena has passed to the family */
} km_keras_model;

/* Fails for a model of another front end. Makes its budget the current one. */
km_keras_model *km_keras(km_model *model);

/* Holds one reference, and makes its budget the current one. `max_memory` is 0 for no limit. */
km_family *km_family_new(uint64_t max_memory, int host_id);
void km_family_release(void *family); /* suits km_defer() */

/*
 * Rebuilds the graph, checks it and lowers it symbolically, which declares every weight.
 * `architecture` must live in the family's arena. The model holds a reference to the family.
 */
km_model *km_model_from_config(km_family *family, cJSON *architecture, const char *keras_version);

/* The model is deferred: km_keep() it once km_model_finish() has given it a layer. */
km_keras_model *km_model_begin(km_family *family, km_keras_model *source);
void km_model_finish(km_keras_model *model, km_layer *layer);

/* A model's layers as Keras's `layers` lists them, or any other layer's children. */
km_list km_sublayers(km_arena *arena, const km_layer *layer);

/* Adds each km_parameter once, as `layer.weights` lists them in the layer's own dialect. */
void km_layer_weights(km_arena *arena, const km_layer *layer, km_list *found);

/* The same in a legacy .h5's order: trainable weights, then the others. */
void km_layer_legacy_weights(km_arena *arena, const km_layer *layer, km_list *found);
