/* The weights of a saved model, indexed as their format names them. No values are read yet. */
#pragma once

#include "base/features.h"
#include "base/limits.h"
#include "formats/hdf5.h"
#include "formats/saved.h"

enum { KM_MAX_GROUP_DEPTH = 4 * KM_MAX_NESTING }; /* of a path in a .weights.h5 */

typedef enum {
    KM_BY_PATH,  /* .weights.h5: paths made of classes and positions */
    KM_BY_ORDER, /* legacy .h5: a list of weights for each layer */
    KM_BY_NAME,  /* TensorFlow.js: the names of variables */
    KM_BY_OBJECT /* TensorFlow checkpoints: a graph of Python objects */
} km_store_layout;

typedef struct {
    const char *name;
    km_list tensors; /* km_stored */
} km_saved_layer;

typedef struct km_saved_object {
    km_map children;  /* km_saved_object, by attribute name */
    km_list members;  /* the same as km_saved_member, in order */
    km_stored *value; /* a variable's */
    int id;
} km_saved_object;

typedef struct {
    const char *name;
    km_saved_object *object;
} km_saved_member;

struct km_store {
    km_store_layout layout;
    km_file *file;
    km_arena *arena;
    km_list tensors; /* km_stored, by path or by name */

    km_map datasets; /* by path: each km_stored */
    km_map groups;   /* by path: not NULL for each group */
    bool has_assets;

    km_list layers;        /* by order: km_saved_layer */
    km_map layers_by_name; /* the same */
    bool shares_names;     /* the architecture came from the same file */
    bool is_theano;

    km_list objects;      /* by object: km_saved_object, the root first */
    km_file *saved_model; /* any file at the top of the SavedModel that it is part of */
    struct km_saved_graph *saved_graph;

    km_map places; /* for src/keras/weights: where each layer was found */
};

km_store *km_store_new(km_file *file, km_store_layout layout);

km_store *km_store_from_hdf5(km_file *file, km_hdf5_object *root);

/* Whether a group of this name holds the state of training, and nothing that a prediction needs. */
bool km_is_training_state(const char *name);

/* Keras's .weights.json. `map` is its "weight_map". */
km_store *km_store_from_shards(km_file *file, const cJSON *map);

/*
 * TensorFlow.js's "weightsManifest". The shards are beside `file`, unless `joined` is given, which
 * then holds all of them end to end.
 */
km_store *km_store_from_manifest(km_file *file, const cJSON *manifest, km_file *joined);

/* For the types that only a graph's weights have. */
typedef struct {
    bool (*read_type)(km_stored *stored, const char *dtype); /* whether it is one of them */
    uint64_t (*measure)(km_stored *stored);                  /* the bytes of one with no width */
} km_weight_types;
extern km_role km_weight_types_role;

/* For a manifest that names its weights by their paths in a .weights.h5: turns it into that. */
typedef struct {
    void (*index)(km_store *store);
} km_path_indexer;
extern km_role km_path_indexer_role;
