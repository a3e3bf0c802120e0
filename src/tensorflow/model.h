/* A TensorFlow graph as a model. */
#pragma once

#include "runtime/model.h"
#include "tensorflow/segments.h"

/* An output, as the signature states it or else as judging found it. */
typedef struct {
    const char *name;
    const km_tf_tensor *tensor;
    bool has_dtype, has_shape;
    km_dtype dtype;
    km_shape shape;
} km_tf_output_spec;

typedef struct {
    km_model base; /* an input whose tensor has no shape takes any rank */
    const char *name;
    km_arena *arena;
    km_tf_graph *graph;
    km_tf_body *body;           /* its arguments are the inputs, and its results the outputs */
    km_tf_output_spec *outputs; /* one for each result */
    km_array *arrays;
    km_tf_heap heap; /* holds the last outputs */
    km_tf_run run;
} km_graph_model;

/* It copies what it needs, and may ask the file's reader for assets. The caller owns the result. */
km_model *km_graph_model_new(const km_graph_file *file, uint64_t max_memory);

km_graph_model *km_as_graph_model(km_model *model); /* NULL for a model of another kind */

/* A sub-model between km_tf_tensor of the top level, keyed by these names. The caller owns it. */
km_model *km_graph_model_cut(km_graph_model *source, const char *name, const km_list *inputs,
                             const km_list *input_names, const km_list *outputs,
                             const km_list *output_names);
