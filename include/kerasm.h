/*
 * kerasm's C API. The JavaScript layer calls it in wasm, and a C program can link against it:
 *
 *     #include <kerasm.h>
 *     #include <stdio.h>
 *
 *     static void classify(void *path)
 *     {
 *         km_model *model = km_load(km_open_path(path), KM_WEIGHTS_WITH_MODEL, 0, 0);
 *         km_close_files();
 *
 *         float pixels[28][28] = {0};
 *         for (int row = 4; row < 24; row++) pixels[row][13] = pixels[row][14] = 1;
 *         km_array image = {.dtype = KM_FLOAT32, .shape = KM_SHAPE(1, 28, 28, 1), .data = pixels};
 *         km_array scores;
 *         km_predict(model, &image, 1, &scores, 1);
 *
 *         for (int digit = 0; digit < scores.shape.dims[1]; digit++)
 *             printf("%d %g\n", digit, ((float *)scores.data)[digit]);
 *         km_free(scores.data);
 *         km_model_dispose(model);
 *     }
 *
 *     int main(int count, char **arguments)
 *     {
 *         km_start(0);
 *         if (count == 2 && km_try(classify, arguments[1]) == KM_OK) return 0;
 *         fprintf(stderr, "%s\n", km_error_message());
 *         return 1;
 *     }
 *
 * Failure: no function returns a status. One that fails frees what it had made, leaves the model as
 * it was, and unwinds to the nearest km_try(), or in wasm to JavaScript.
 *
 * Ownership: each `char *` result is text that the caller frees with km_free(), and is JSON unless
 * stated. Arguments are only borrowed. Layers, nodes, tensors and weights belong to the model that
 * gave them, and appear in JSON as an "id", which is the handle's address. Ids are trusted: pass
 * only live ones.
 *
 * Threads: one thread calls the library at a time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starting and failing. */

/* Call it first. A random `seed` keeps a file from being made of names whose hashes collide. */
void km_start(uint32_t seed);

typedef enum {
    KM_OK,
    KM_BAD_FILE,      /* the bytes are damaged, or are not a model */
    KM_BAD_CONFIG,    /* a layer's config, arguments or shapes make no sense */
    KM_BAD_GRAPH,     /* the layers do not form a model */
    KM_BAD_WEIGHTS,   /* weights are missing, or belong to another model */
    KM_BAD_INPUT,     /* the tensors given to predict do not fit */
    KM_BAD_ARGUMENT,  /* any other mistake of the caller's */
    KM_UNSUPPORTED,   /* valid Keras that cannot run here */
    KM_LIMIT,         /* past a limit that docs/limits.md states */
    KM_OUT_OF_MEMORY, /* past `max_memory`, or the host has no more */
    KM_HOST_FAILED,   /* a host callback failed; the host holds the cause */
    KM_NEEDS_FEATURE, /* only a larger module has the feature that the message names */
    KM_NEEDS_SIZE     /* lowering reached a size that depends on data; never leaves the library */
} km_status;

/* Runs `body` and returns KM_OK, or the status that it failed with. */
km_status km_try(void (*body)(void *context), void *context);

/* Of the last failure. */
km_status km_error_status(void);
const char *km_error_message(void);

void km_free(void *block); /* takes NULL */

/* Data. */

/* Every float type is held as KM_FLOAT32. */
typedef enum {
    KM_FLOAT32,
    KM_INT32,
    KM_INT64,
    KM_BOOL, /* one byte, 0 or 1 */
    KM_UINT8,
    KM_INT8,
    KM_INT16,
    KM_UINT16,
    KM_UINT32,
    KM_STRING,   /* each element is a const km_string *, never NULL */
    KM_COMPLEX64 /* two floats; only moved about, between Fourier ops */
} km_dtype;

typedef struct {
    uint32_t length;
    char bytes[]; /* `length` of them, and then a NUL */
} km_string;

enum { KM_MAX_RANK = 8 };

typedef struct {
    int rank;
    int dims[KM_MAX_RANK];
} km_shape;

#define KM_SHAPE(...) ((km_shape){(int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)), {__VA_ARGS__}})

typedef struct {
    void *data; /* row-major */
    km_dtype dtype;
    km_shape shape;
} km_array;

/* Loading. */

typedef struct km_model km_model;

/*
 * Handles of files, which last until km_close_files(); a loaded model no longer needs them. Not in
 * wasm. A path may be a folder. Bytes are borrowed, and find other such files by their names.
 */
int km_open_path(const char *path);
int km_open_bytes(const char *name, const void *bytes, size_t size);
void km_close_files(void);

/* For km_load()'s `weights`, in place of a handle. */
enum { KM_WEIGHTS_WITH_MODEL = 0, KM_WEIGHTS_SET_LATER = -1 };

/*
 * `model` and `weights` are handles of files. `max_memory` is 0 for no limit, and `host_id` is 0
 * unless JavaScript has customObjects for it. In wasm it returns NULL when the host must fetch more
 * first; call it again then. The caller owns the result.
 */
km_model *km_load(int model, int weights, double max_memory, int host_id);

/* The same with its Python, as the JSON that docs/c-api.md describes. In the python module. */
km_model *km_load_with_source(int model, int weights, double max_memory, int host_id,
                              const char *source);

/* The same for one signature of a SavedModel, as a TensorFlow graph. In the graph module. */
km_model *km_load_signature(int model, int weights, double max_memory, int host_id,
                            const char *signature);
bool km_model_is_graph(km_model *model);

/*
 * Leaves out the rearrangements that let one input's rounding reach outputs that do not read it.
 * Call it before the model is first planned. Models that are cut from it afterwards inherit it.
 */
void km_model_set_exact(km_model *model);

/* Sub-models keep what they share with it, so the order does not matter. Takes NULL. */
void km_model_dispose(km_model *model);
int km_model_host(km_model *model); /* its `host_id` */

/* Predicting. */

/*
 * Takes the inputs and gives the outputs in the model's order. The caller frees each output's
 * `data` with km_free(), which also frees its strings. Not in wasm, whose host copies the data
 * itself through the calls that follow.
 */
void km_predict(km_model *model, const km_array *inputs, int input_count, km_array *outputs,
                int output_count);

/* Keeps a model's recent plans, and makes one prediction at a time. */
typedef struct km_session km_session;
km_session *km_model_session(km_model *model); /* owned by the model */

/* A second session, for running the model while its own is in the middle of a run. */
km_session *km_model_open_session(km_model *model);
void km_model_close_session(km_session *session); /* before the model goes */

/* How one input will be given. */
typedef struct {
    km_dtype dtype;
    km_shape shape;
    int is_flat;         /* `shape` is [length], and the model's input says the rest */
    int sparse_capacity; /* when above 0, the room for entries that come as coordinates */
} km_feed;

enum {
    KM_RUN_TRAINING = 1,
    KM_RUN_WITH_MASKS = 2, /* a mask follows for each input; an empty flat one stands for none */
    KM_RUN_FOR_MASKS = 4,  /* gives each output's mask, or an integer where there is none */
    KM_RUN_FOR_LOSSES = 8, /* gives the input of each AddLoss and AddMetric */
    KM_RUN_WHOLE = 16      /* never in slices */
};

/*
 * A prediction. Its arrays lie in the session's memory, and hold one slice of a large batch at a
 * time. A sparse feed has three inputs: int32 [capacity, 2] rows and columns, their values, and an
 * int32 count.
 */
typedef struct {
    km_array *inputs, *outputs;
    int input_count, output_count;
    int batch;     /* the rows of all the slices, or 0 when the arrays are whole */
    int first_row; /* of this slice, which may overlap the one before */
} km_run;

/* The session owns the run, and replaces it at the next call. `flags` are KM_RUN_ ones. */
km_run *km_run_begin(km_session *session, const km_feed *feeds, int count, int flags);

/*
 * Computes the outputs, and may overwrite the inputs: fill them each time. Returns whether
 * `outputs` changed, as it does when their sizes depend on data.
 */
bool km_run_compute(km_run *run);

/* Moves to the next slice. After the last it moves back to the first, and returns false. */
bool km_run_next(km_run *run);

/* Whether the run can be computed again without km_run_begin(). Changing the model ends that. */
bool km_run_is_ready(km_run *run);

/* Computes it for about `milliseconds`. Gives [{kernel, layers, paths, milliseconds, flops}]. */
char *km_run_profile(km_run *run, double milliseconds);

/* Describing and changing a model. What has no meaning for a TensorFlow graph fails for one. */

typedef struct km_layer km_layer;
typedef struct km_node km_node;
typedef struct km_tensor km_tensor;
typedef struct km_weight km_weight;

/* {id, name, inputs, outputs, inputTree, outputTree, specs, outputNames}. */
char *km_model_describe(km_model *model);

/* The layers and their nodes in Keras's order, of `nested` or with NULL of the model itself. */
char *km_model_list_layers(km_model *model, km_layer *nested);

/* In their place for a graph: [{params, nodes}], for each node that computes something. */
char *km_model_list_ops(km_model *model);

/*
 * What to_json() holds for the layer `part`, or with NULL for the model. Without `for_keras`, each
 * layer keeps its own dialect, so nothing is refused but only kerasm reads the result.
 */
char *km_model_to_json(km_model *model, km_layer *part, bool for_keras);

/* From a flat list of input shapes to one of output shapes. */
char *km_model_output_shapes(km_model *model, const char *shapes);

/* Takes [{shape?, dtype?}], one for each input. Drops the session's plans. */
void km_model_set_input_spec(km_model *model, const char *specs);

/*
 * Takes {name?, inputs?, outputs}, with structures of tensor ids or, for a graph, of their names.
 * The caller owns the result.
 */
km_model *km_model_cut(km_model *source, const char *request);

/* Adds an AddLoss, or given a name an AddMetric. Drops the session's plans. */
void km_model_add_loss(km_model *model, km_tensor *tensor, const char *metric_name);

/* For each output of a run with KM_RUN_FOR_LOSSES: a metric's name, or null for a loss. */
char *km_model_list_losses(km_model *model);

void km_model_reset_states(km_model *model);

/* Weights. */

/* [{id, path, shape, dtype, trainable}] in Keras's order, of `part` or with NULL of the model. */
char *km_model_list_weights(km_model *model, km_layer *part);
char *km_model_list_states(km_model *model, km_layer *part); /* the same, of stateful layers */
void km_model_read_weight(km_model *model, km_weight *weight, void *destination);
void *km_model_write_weight(km_model *model, km_weight *weight); /* fill all of it, row-major */

/*
 * Saving, in the full module. A .keras file comes as pieces that fill it between them. `precision`
 * is "float32", "float16" or "int8". Keras opens the first two if `for_keras`, and then a model
 * that it could not run is KM_UNSUPPORTED. Leave the model as it is until km_saving_end().
 */
typedef struct km_saving km_saving;
typedef struct {
    const void *bytes;
    uint32_t size, offset, file_size;
} km_piece;
km_saving *km_saving_begin(km_model *model, const char *precision, bool for_keras);
const km_piece *km_saving_next(km_saving *saving); /* good until the next call; NULL at the end */
void km_saving_end(km_saving *saving);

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

/* What a tensor says as a predicate, before anything runs. */
typedef enum { KM_NOT_YET_KNOWN, KM_FALSE, KM_TRUE, KM_NO_PREDICATE } km_truth;
km_truth km_tensor_truth(km_model *model, km_tensor *tensor);

/* Plans the model for a flat list of shapes, and gives [{op, nodes}] for the node's kernels. */
char *km_node_kernels(km_model *model, km_node *node, const char *shapes);

/* Building, in the full module. km_model_cut() makes models, and km_model_dispose() ends it. */

km_model *km_builder_new(double max_memory, int host_id, uint32_t seed);

/* Takes {class_name, config}, which may be a whole model. */
km_layer *km_builder_layer(km_model *builder, const char *entry);

/* The same for a function of keras.ops, given as {name, config}. */
km_layer *km_builder_operation(km_model *builder, const char *request);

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

/* [{id, kind, part, name}] for each branch or loop around a node of any model, innermost first. */
char *km_node_scopes(km_model *model, km_node *node);

/* Looking inside, in the full module. */

/* {layers: [{family, classes}], activations, functions: [{names, parameters}], primitives}. */
char *km_module_contents(void);

/* The plan for a flat list of input shapes, as lines of text. */
char *km_model_print_plan(km_model *model, const char *shapes);
