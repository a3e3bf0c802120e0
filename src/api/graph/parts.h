/* The members of km_graph_api, by the file that has them. */
#pragma once

#include "api/graph/api.h"
#include "tensorflow/model.h"

extern const km_graph_api km_tf_api;

/* describe.c */
char *km_tf_describe(km_model *model);
char *km_tf_list_weights(km_model *model, bool only_states);
char *km_tf_output_shapes(km_model *model, const char *shapes);

/* cut.c */
km_model *km_tf_cut(km_model *model, const char *request);

/* nodes.c */
char *km_tf_nodes(km_model *model, const void *outer);
char *km_tf_node_scopes(km_model *model, const void *node);
km_truth km_tf_truth(const void *tensor);
const km_list *km_tf_peers(const void *node);
bool km_tf_is_differentiable(const void *node);
void km_tf_reply_nodes(km_text *reply, const km_list *nodes);
void km_tf_reply_tensors(km_text *reply, const km_list *tensors);

/* The nodes of its arguments, and then those that run. With `is_deep`, those of their parts too. */
km_list km_tf_members(km_arena *arena, const km_tf_body *body, bool is_deep);

/* profile.c */
void km_tf_profile_rest(km_run *run, km_text *reply, double milliseconds);
char *km_tf_node_kernels(km_model *model, const void *node, const char *shapes);
