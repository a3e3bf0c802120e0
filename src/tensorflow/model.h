/* A TensorFlow graph as a model. */
#pragma once

#include "runtime/model.h"
#include "tensorflow/segments.h"

/* What callers know its inputs, or its outputs, as. */
typedef struct {
    km_list names;
    const char *tree; /* how a sub-model nests them, as JSON; NULL to key them by name */
} km_tf_ends;

typedef struct {
    km_model base; /* an input whose tensor has no shape takes any rank */
    const char *name;
    km_arena *arena;
    km_tf_graph *graph;
    km_tf_body *body; /* its arguments are the inputs, and its results the outputs */
    km_tf_ends inputs, outputs;
    km_array *arrays;
    km_tf_heap heap; /* holds the last outputs */
    km_tf_run run;
} km_graph_model;

/* An empty one, whose budget becomes the current one. Its reference is left deferred. */
km_tf_graph *km_tf_graph_new(uint64_t max_memory);

/* It copies what it needs, and may ask the file's reader for assets. The caller owns the result. */
km_model *km_graph_model_load(km_tf_graph *graph, const km_graph_file *file,
                              const km_tf_listener *listener);

/*
 * A sub-model. Between these two, give it a name and its ends, and its body the arguments and
 * results, all in its arena. It is deferred: km_keep() it at last.
 */
km_graph_model *km_graph_model_begin(km_tf_graph *graph);
void km_graph_model_finish(km_graph_model *self);

km_graph_model *km_as_graph(km_model *model); /* fails for a model of another kind */

bool km_tf_is_input(const void *node);
