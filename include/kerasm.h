/*
 * kerasm's C API: what the JavaScript layer calls, and what native tests link against.
 *
 *     km_model *model = km_load(file, 0, 0, 0);     // `file` is the host's handle
 *     char *about = km_model_describe(model);       // {"inputs": [{"id", "name", "shape"...
 *     km_free(about);
 *
 *     km_feed feed = {KM_FLOAT32, KM_SHAPE(1, 28, 28, 1)};
 *     km_plan *plan = km_session_plan(km_model_session(model), &feed, 1, 0);
 *     km_value *input = km_plan_program(plan)->inputs.items[0];
 *     memcpy(input->data, pixels, 28 * 28 * sizeof(float));
 *     km_value *scores = km_plan_program(km_plan_run(plan))->outputs.items[0];
 *
 *     km_model_dispose(model);
 *
 * Failure: no function returns a status. One that fails frees what it had made, leaves the model as
 * it was, and unwinds to the nearest km_try() or to JavaScript (src/base/error.h).
 *
 * Ownership: each `char *` result is JSON that the caller frees with km_free(). Arguments are only
 * borrowed. Layers, nodes, tensors and weights belong to the model that gave them, and appear in
 * JSON as an "id", which is the handle's address. Ids are trusted: pass only live ones.
 *
 * Threads: one thread calls an instance at a time. src/runtime/session.h has the calls that run.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct km_model km_model;
typedef struct km_layer km_layer;
typedef struct km_node km_node;
typedef struct km_tensor km_tensor;
typedef struct km_weight km_weight;
typedef struct km_session km_session;

void km_free(void *block); // NOLINT(readability-redundant-declaration): src/base has it too

/* Models. */

/*
 * `model` and `weights` are the host's handles (src/formats/file.h). Returns NULL when the host has
 * answered "not yet" to a request; call it again when the host is ready. `max_memory` is 0 for no
 * limit. The caller owns the result.
 */
km_model *km_load(int model, int weights, double max_memory, int host_id);

/* Sub-models keep what they share with it, so the order does not matter. Takes NULL. */
void km_model_dispose(km_model *model);
km_session *km_model_session(km_model *model); /* owned by the model */
int km_model_host(km_model *model);            /* the id of its customObjects, or 0 */

/* A second session, for running the model while its own is in the middle of a run. */
km_session *km_model_open_session(km_model *model);
void km_model_close_session(km_session *session); /* before the model goes */

/* {id, name, inputs, outputs, inputTree, outputTree, specs, outputNames}. */
char *km_model_describe(km_model *model);

/* The layers and their nodes in Keras's order, of `nested` or with NULL of the model itself. */
char *km_model_list_layers(km_model *model, km_layer *nested);

/*
 * What to_json() holds for the layer `part`, or with NULL for the model. Without `for_keras`, each
 * layer keeps its own dialect, so nothing is refused but only kerasm reads the result.
 */
char *km_model_to_json(km_model *model, km_layer *part, bool for_keras);

/* From a flat list of input shapes to one of output shapes. */
char *km_model_output_shapes(km_model *model, const char *shapes);

/* Takes [{shape?, dtype?}], one for each input. Drops the session's plans. */
void km_model_set_input_spec(km_model *model, const char *specs);

/* Takes {name?, inputs?, outputs}, with structures of tensor ids. The caller owns the result. */
km_model *km_model_cut(km_model *source, const char *request);

/* Adds an AddLoss, or given a name an AddMetric. Drops the session's plans. */
void km_model_add_loss(km_model *model, km_tensor *tensor, const char *metric_name);

/* For each output of a run with KM_RUN_FOR_LOSSES: a metric's name, or null for a loss. */
char *km_model_list_losses(km_model *model);

void km_model_reset_states(km_model *model);

/* Weights. */

/* [{id, path, shape, dtype, trainable}] in Keras's order, of `part` or with NULL of the model. */
char *km_model_list_weights(km_model *model, km_layer *part);
void km_model_read_weight(km_model *model, km_weight *weight, void *destination);
void *km_model_write_weight(km_model *model, km_weight *weight); /* fill all of it, row-major */

/*
 * Topology. A request holds lists of ids, all of one graph; answers are lists of nodes unless
 * stated. `model` is any model or builder of the graph's family.
 */

/* The model's nodes, deepest first; given `outer`, those of the models that it calls or holds. */
char *km_graph_nodes(km_model *model, km_node *outer);

/* Takes one of {produced}, {consumed}, or {beside_nodes} for all the nodes of their graph. */
char *km_graph_neighbors(km_model *model, const char *request);

/*
 * Takes {seeds, seed_nodes, stops, within_nodes, refused_nodes, inclusive, controlInputs,
 * onlyDifferentiable}, with at least one seed.
 */
char *km_graph_walk(km_model *model, const char *request);

/* Takes {ends: [from, to]}, and gives {tensors, text}; there are no tensors if there is no path. */
char *km_graph_path(km_model *model, const char *request);

/* Takes {outputs, sources, allowed}. Without `allowed`, any input may be needed. */
char *km_graph_subgraph(km_model *model, const char *request);

/* 0 if only running can tell, 1 for false, 2 for true, 3 for a constant that is no predicate. */
int km_tensor_truth(km_model *model, km_tensor *tensor);

/* [{id, kind, part, name}] for each branch or loop around it, innermost first. */
char *km_node_scopes(km_model *model, km_node *node);

/* Plans the model for a flat list of shapes, and gives [{op, nodes}] for the node's kernels. */
char *km_node_kernels(km_model *model, km_node *node, const char *shapes);

/* Building, in the full module only. km_model_cut() makes models, and km_model_dispose() ends it.
 */

km_model *km_builder_new(double max_memory, int host_id, uint32_t seed);

/* Takes {class_name, config}, which may be a whole model. */
km_layer *km_builder_layer(km_model *builder, const char *entry);

/* Says that the layer's weights have been set, so that its first call does not initialize them. */
void km_builder_keep_weights(km_model *builder, km_layer *layer);

/* A model of this builder's family as a layer, which outlives the model. */
km_layer *km_builder_adopt(km_model *builder, km_model *model);

/* Takes {args, kwargs, after}, with each tensor as {"__tensor__": id}. Gives the new node. */
char *km_builder_call(km_model *builder, km_layer *layer, const char *call);

/*
 * Between enter and leave, calls go to the branch {name} of the Cond or While `owner`. Entering
 * gives an input for each of {values}. Closing takes its outputs, and gives the outer tensors that
 * it reads. Leave it whether or not it was closed.
 */
char *km_builder_enter(km_model *builder, km_layer *owner, const char *request);
char *km_builder_close(km_model *builder, const char *outputs);
void km_builder_leave(km_model *builder);

/* For tests, in the full module only; km_plan_overlaps() of the plan for these shapes. */
bool km_model_overlaps(km_model *model, const char *shapes);
