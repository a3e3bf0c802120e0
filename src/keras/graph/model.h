/* A model as the API hands it out, and the family that owns its layers and weights. */
#pragma once

#include "formats/saved.h"
#include "keras/graph/layer.h"
#include "runtime/session.h"

/* A loaded or built model, and every sub-model cut from it. It goes with the last of them. */
typedef struct km_family {
    km_budget budget;
    km_arena *arena;
    km_store *store; /* only while loading: where lookup layers find their vocabularies */
    int references;
    int host_id; /* tells the host whose customObjects to ask; 0 for none */

    /* Private to src/graph. */
    km_map shared; /* layers by their shared_object_id */
    int layer_count;
    int depth, calls; /* of the lowering in progress */
    bool is_tracing;  /* it is for the graph, and not for a plan */
    km_list *losses;  /* when set, ancillary nodes run too, and add their km_loss here */
} km_family;

/* What predict accepts for one input. */
typedef struct {
    km_shape shape;
    km_dtype dtype;
    bool needs_dtype; /* other dtypes are refused, not cast */
} km_input_spec;

typedef struct km_model {
    km_family *family;
    km_layer *layer; /* the model as a layer */
    km_session *session;

    /* Private to src/graph and src/api. */
    km_arena *arena;
    struct km_model *source; /* the model it was cut from, whose arena it points into */
    int references;
    bool is_a_layer; /* of a model being built, so its arena has passed to the family */
    km_input_spec *specs;
} km_model;

/* The bits of a session's variant. js/model/model.js has the same. */
enum {
    KM_RUN_TRAINING = 1,
    KM_RUN_WITH_MASKS = 2, /* a mask follows for each input; an empty bare one stands for none */
    KM_RUN_FOR_MASKS = 4,  /* gives each output's mask, or an integer where there is none */
    KM_RUN_FOR_LOSSES = 8  /* gives the input of each AddLoss and AddMetric */
};

/* Holds one reference, and makes its budget the current one. `max_memory` is 0 for no limit. */
km_family *km_family_new(uint64_t max_memory, int host_id);
void km_family_release(void *family); /* suits km_defer() */

/*
 * Rebuilds the graph, checks it and lowers it symbolically, which declares every weight.
 * `architecture` must live in the family's arena. The model holds a reference to the family.
 */
km_model *km_model_from_config(km_family *family, cJSON *architecture, const char *keras_version);
void km_model_free(void *model); /* suits km_defer() */

/* Adds a model's km_layer to `found`, as Keras's `layers` lists them. */
void km_model_layers(km_arena *arena, const km_layer *model, km_list *found);

/* Adds each km_parameter once, as `layer.weights` lists them in the layer's own dialect. */
void km_layer_weights(km_arena *arena, const km_layer *layer, km_list *found);

/* The same in a legacy .h5's order: trainable weights, then the others. */
void km_layer_legacy_weights(km_arena *arena, const km_layer *layer, km_list *found);
