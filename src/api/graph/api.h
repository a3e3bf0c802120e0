/* What the API does for a TensorFlow graph, where that differs from a Keras model. */
#pragma once

#include "api/load.h"
#include "api/reply.h"

/* The part in km_graphs_role, and the `api` of each such model. */
typedef struct km_graph_api {
    /* `has_layers` says that the last failure tells why they cannot run. */
    km_model *(*load)(const km_load_request *request, bool has_layers);

    /* These answer the exports of the same names. */
    char *(*describe)(km_model *model);
    char *(*list_weights)(km_model *model, bool only_states);
    char *(*output_shapes)(km_model *model, const char *shapes);
    km_model *(*cut)(km_model *model, const char *request);
    char *(*nodes)(km_model *model, const void *outer);
    char *(*node_kernels)(km_model *model, const void *node, const char *shapes);
    char *(*node_scopes)(km_model *model, const void *node);
    km_truth (*truth)(const void *tensor);

    /* Times what follows the run's first plan, and adds it to the profile. */
    void (*profile_rest)(km_run *run, km_text *reply, double milliseconds);

    /* For the walks. */
    const km_list *(*peers)(const void *node); /* all the nodes of its body, by position */
    bool (*is_differentiable)(const void *node);
    bool (*is_input)(const void *node);
    void (*reply_nodes)(km_text *reply, const km_list *nodes);
    void (*reply_tensors)(km_text *reply, const km_list *tensors);
} km_graph_api;
