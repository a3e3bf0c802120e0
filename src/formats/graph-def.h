/* A TensorFlow graph as its file states it, whether that is protobuf or TensorFlow.js's JSON. */
#pragma once

#include "formats/tensor.h"

/* Its values stay in the file until they are asked for. */
typedef struct km_graph_tensor {
    const char *type; /* see km_attribute */
    km_shape shape;
    /* Fills all of `values`. Strings are made in `arena`. Fails unless the file holds enough. */
    void (*read)(const struct km_graph_tensor *tensor, km_dtype dtype, km_arena *arena,
                 void *values);
    void *source; /* for `read` */
} km_graph_tensor;

typedef enum {
    KM_ATTRIBUTE_INTEGER,
    KM_ATTRIBUTE_FLOAT,
    KM_ATTRIBUTE_BOOL,
    KM_ATTRIBUTE_TEXT,
    KM_ATTRIBUTE_TYPE, /* `text` is as "float32", "string", "resource" or "variant" */
    KM_ATTRIBUTE_SHAPE,
    KM_ATTRIBUTE_TENSOR,
    KM_ATTRIBUTE_FUNCTION, /* `text` is its name */
    KM_ATTRIBUTE_LIST
} km_attribute_kind;

typedef struct {
    const char *name;
    km_attribute_kind kind;
    int64_t integer; /* a bool too, and a text's length */
    double number;
    const char *text;
    const km_shape *shape; /* NULL for an unknown rank */
    km_graph_tensor *tensor;
    km_list items; /* km_attribute */
} km_attribute;

typedef struct {
    const char *name, *op;
    km_list inputs;     /* as written: "x", "x:1", "x:output:1" or "^x" */
    km_list attributes; /* km_attribute. A Const always has its tensor as "value" */
} km_node_def;

typedef struct {
    const char *name;
    km_list nodes;           /* km_node_def */
    km_list arguments;       /* their names */
    km_list results;         /* written as inputs are, in the order of the outputs */
    km_list result_names;    /* what those outputs are called */
    km_list control_results; /* the names of nodes that must run */
} km_function_def;

/* An input or output of the signature. */
typedef struct {
    const char *key, *tensor;
    const char *type;      /* or NULL */
    const km_shape *shape; /* or NULL */
} km_endpoint;

/* All of it lives in the reader's arena. */
typedef struct km_graph_file {
    const char *name; /* the signature's, or else the file's */
    km_function_def main;
    bool is_early;    /* from before TensorFlow 1.2, when an empty shape stood for an unknown one */
    km_map functions; /* km_function_def, by name */

    /* km_endpoint, sorted by key. Where the file does not say, a list is empty. */
    km_list inputs, outputs;

    /* What fills the tables: the names of nodes of `main` to run once. */
    km_list initializers;

    /*
     * By the name of a node of `main`, the km_graph_tensor of a restored variable. A restored
     * table has two, with "-keys" and "-values" after its name.
     */
    km_map variables;
    /* By the name of a node of `main`, the path that it stands for, as "assets/words.txt". */
    km_map assets;
    km_map asset_paths; /* the set of those */
    km_file *file;      /* which those paths start beside */
} km_graph_file;

/* `weights` may be NULL, and so may `signature`, for the serving one. */
km_graph_file *km_graph_open(km_file *model, km_file *weights, const char *signature);

const km_attribute *km_attribute_named(const km_node_def *node, const char *name); /* or NULL */
const char *km_producer_name(km_arena *arena, const char *input); /* of "^x" or "x:1", "x" */
int km_has_earlier_key(const void *first, const void *second);    /* sorts km_endpoint */
