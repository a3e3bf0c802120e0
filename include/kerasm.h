/*
 * kerasm's C API: what the JavaScript layer calls, and what native tests link against.
 *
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

void km_free(void *block);

/* Models. */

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
