/* The JSON that API functions take and give. */
#pragma once

#include "base/host.h"
#include "keras/graph/graph.h"

/* Opens a reply in a deferred arena, which also serves as scratch, under the model's budget. */
km_text km_reply_begin(km_model *model);

/* Frees that arena, and returns a copy of the text for the caller to km_free(). */
char *km_reply_end(km_text *reply);

/* Adds a comma, unless a list or object has just been opened. */
void km_reply_separate(km_text *reply);
void km_reply_string(km_text *reply, const char *text);

/* Handles travel as numbers. */
static inline int64_t km_id(const void *handle) { return (int64_t)(uintptr_t)handle; }
void *km_handle(const cJSON *id);

typedef void (*km_reply_list)(km_text *reply, const km_list *items);

/* What a node of any front end has, in an object that is left open. */
void km_reply_vertex(km_text *reply, const void *node, km_reply_list reply_tensors);

/* These are of a Keras graph. */
void km_reply_tensors(km_text *reply, const km_list *tensors);
void km_reply_node(km_text *reply, const km_node *node);
void km_reply_nodes(km_text *reply, const km_list *nodes);

/* A structure, with each slot as its position. */
void km_reply_tree(km_text *reply, const cJSON *tree);

void km_reply_specs(km_text *reply, const km_model *model); /* as a further member */

/* Each adds an item to a list. */
void km_reply_weight(km_text *reply, const km_weight *weight, bool is_trained, const char *path);
void km_reply_scope(km_text *reply, const void *id, bool is_loop, const char *part,
                    const char *name);

cJSON *km_request(km_arena *arena, const char *json);

/* Copies a structure of ids with slots in their place, and adds the tensors to `tensors`. */
cJSON *km_request_tree(km_arena *arena, const cJSON *ids, km_list *tensors);
