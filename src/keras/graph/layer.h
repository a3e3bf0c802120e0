/*
 * What the graph and the layers know of each other. A layer class is one function that reads the
 * config and lowers a call to primitives. The first call is symbolic, and declares the weights.
 */
#pragma once

#include "functions/argument.h"
#include "functions/caller.h"

#include <cJSON.h>

typedef struct km_layer km_layer;

/* One pass over a model. A custom layer may start another meanwhile, which has its own. */
typedef struct {
    int depth, calls;
    bool is_tracing; /* it is for the graph, and not for a plan */
    km_list *losses; /* when set, ancillary nodes run too, and add their km_loss here */
} km_lowering;

typedef struct {
    km_program *p;
    km_lowering *lowering;
    km_layer *layer;
    km_arg args;     /* a list; Keras 2's inputs are its first item */
    km_arg keywords; /* a dict */
    bool training;   /* from the `training` keyword if there is one, else from the caller */
} km_call;

enum {
    /* After the call, outputs with no mask take the first input's. Otherwise only `lower` sets. */
    KM_KEEPS_MASK_2 = 1, /* in Keras 1 and 2 */
    KM_KEEPS_MASK_3 = 2,
    KM_KEEPS_MASK = 3,
    KM_NOT_DIFFERENTIABLE = 4, /* gradients stop here, whatever the dtype */
    KM_IS_OPERATION = 8,       /* a keras.ops node: not among a Keras 3 model's `layers` */
    KM_IS_OURS = 16,           /* of the module "kerasm": only the builder makes it */
    KM_HAS_NO_CONFIG = 64,     /* Python code made it, so Keras's JSON cannot describe it */
    KM_HOLDS_BRANCHES = 32     /* its children are the models that it runs */
};

typedef struct {
    const char *class_name;
    km_arg (*lower)(km_call *call);
    int variant; /* tells apart the classes that share `lower` */
    unsigned flags;
    /*
     * The config keys that it reads or may ignore, space-separated; NULL if it checks them itself.
     * Any other key that is not null is refused by name, except those all layers have (name, dtype,
     * trainable, input shapes) and those that end in initializer, regularizer or constraint.
     */
    const char *options;
} km_layer_kind;

/* A family is a table of kinds, and its feature's name is its heading in docs/layers.md. */
extern km_role km_layers_role;

/*
 * `module` is the config's "module" or NULL: it tells keras.ops' Add from the layer. Returns NULL
 * for a class that no module has.
 */
const km_layer_kind *km_find_layer_kind(const char *class_name, const char *module);

typedef struct {
    km_weight weight;
    const char *name; /* Keras's variable name, as "kernel" */
    km_layer *layer;
    bool trainable;              /* by nature, whether or not the layer is frozen */
    bool is_adapted;             /* frozen by LoRA, though still listed as a trainable one is */
    const char *initializer;     /* default for a new layer; the config's <name>_initializer wins */
    const char *declared_at;     /* the line of Python that declares it, or NULL */
    const char *checkpoint_path; /* the attribute that Python keeps it in, or NULL */
} km_parameter;

struct km_layer {
    const char *name, *class_name;
    cJSON *config; /* never NULL; in `arena`; what getConfig writes back */
    const km_layer_kind *kind;
    km_dialect dialect;
    km_arena *arena; /* lives as long as the layer */
    bool trainable;
    bool is_from_keras; /* Keras wrote its config, and not the builder or a person */
    bool is_built;      /* set after its first call has been lowered */

    km_list parameters;          /* its own km_parameter, in the order that Keras creates them */
    km_list states;              /* km_parameter that no file holds; resetStates() zeroes them */
    km_list children;            /* km_layer that it owns, in the order that Keras tracks them */
    km_layer *parent;            /* the layer that owns it, or the model that first listed it */
    const char *attribute;       /* a child's path under its parent in .weights.h5, as "cell" */
    const char *checkpoint_path; /* the same in a checkpoint, where Python made it */
    bool has_exact_path; /* `attribute` is the path in every version, and under a graph too */
    bool takes_any_size; /* an input whose sizes are only those that it happened to be saved with */

    struct km_graph *graph;   /* set for a model */
    struct km_family *family; /* what a model shares with its sub-models */
    void *cache;              /* for `lower` to keep what it parsed, in `arena` */
    km_stream *stream;        /* made by km_stream_of() */

    /* Private to src/keras/graph. */
    const cJSON *entry; /* the {class_name, config, ...} that it was made from, if any */
    km_map child_index;
};

/* The name of its dtype policy, as "mixed_float16"; NULL if the config has none. */
const char *km_policy_of(const km_layer *layer);

/* Whether the Keras that saved the layer has a behaviour of functions/versions.h. */
bool km_keras_has(const km_call *call, km_behaviour behaviour);

/*
 * Reads the layer's weight `name`. The first call declares it; later calls must agree on the shape.
 * Declare weights in Keras's order. `initializer` is a name such as "zeros" or "glorot_uniform".
 */
km_value *km_trainable(km_call *call, const char *name, km_shape shape, const char *initializer);
km_value *km_frozen(km_call *call, const char *name, km_dtype dtype, km_shape shape,
                    const char *initializer);

/* A buffer that starts as zeros and lasts between predictions; see km_assign(). */
km_weight *km_state(km_call *call, const char *name, km_dtype dtype, km_shape shape);

/*
 * The child at `attribute`, made on first use from `serialized` ({class_name, config}, which may be
 * a model or a custom layer). With NULL it is a bare holder of weights, with an empty config.
 * `name` is its Keras name where the config gives none, as "query".
 */
km_layer *km_child(km_layer *parent, const char *attribute, const char *name,
                   const cJSON *serialized);

/* `call`, addressed to another layer: for declaring a child's weights or reading its config. */
km_call km_call_to(const km_call *call, km_layer *layer);

/* Lowers a call to any layer or model, with the nesting limit and default masks. */
km_arg km_lower_call(km_call *call);
km_arg km_call_child(const km_call *call, km_layer *child, km_arg input); /* with one argument */

/* Removes the masks from the call's arguments, for all later calls. Those of `result` stay. */
void km_take_masks(const km_call *call, km_arg *result);

/* The argument at `position` (-1: by keyword only) or named `keyword`; NULL if absent or None. */
const km_arg *km_argument(const km_call *call, int position, const char *keyword);

/* The first argument, also when given under one of its usual keywords; NULL if there is none. */
const km_arg *km_main_argument(const km_call *call);

/* The one input tensor: the first argument, also when given by keyword or as a list of one. */
const km_arg *km_first_input(const km_call *call);

/* A JSON value with Keras's tags, such as __tuple__, __numpy__ or __slice__, as an argument. */
km_arg km_arg_from_json(km_program *p, const cJSON *json);

/* Its random numbers: they differ in every prediction, and repeat with every load of the model. */
km_stream *km_stream_of(km_layer *layer);

/* The call as functions see it, with no `stream`. It borrows `call`. */
km_caller km_caller_of(km_call *call);

/* Applies the user's customObjects function `name` to `x`; NULL when there is none. */
km_value *km_custom_function(km_call *call, const char *name, km_value *x);
