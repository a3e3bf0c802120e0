/* The parts of the graph that only some modules have. */
#pragma once

#include "keras/graph/graph.h"

/* Layers and functions that the user supplies. */
typedef struct {
    const km_layer_kind *(*find_kind)(const km_layer *layer);         /* NULL when there is none */
    km_value *(*apply)(km_call *call, const char *name, km_value *x); /* likewise */
    void (*order_weights)(km_arena *arena, km_list *order, const km_list *tensors);
    void (*add_candidates)(km_text *message, struct km_store *store, const km_layer *layer);
} km_custom_objects;
extern km_role km_custom_objects_role;
extern const km_layer_kind km_custom_kind;

/* The first of a layer's names that the host has code for, or NULL. Any of them may be NULL. */
const char *km_custom_key(const km_family *family, const char *name, const char *registered,
                          const char *class_name);
bool km_is_traced(const km_family *family, const char *key); /* and not computed by the host */
cJSON *km_ask_host(km_arena *arena, km_family *family, const cJSON *request);

/* A Lambda's function: its name, or else its marshalled code. */
typedef struct {
    const char *name;
    const uint8_t *code;
    size_t size;
    km_arg defaults, closure, arguments;
} km_saved_function;

/* The Python source that came with a model. */
typedef struct km_user_code {
    /* NULL when `architecture` is a whole graph, to be read as usual. */
    km_layer *(*make_model)(km_family *family, cJSON *architecture, km_dialect dialect);
    void (*check_weights)(km_family *family); /* once the model is traced, and before it is bound */
    const km_layer_kind *(*find_kind)(const km_layer *layer, bool has_no_other); /* or NULL */
    km_value *(*apply)(km_call *call, const char *name, km_value *x);            /* or NULL */
    km_arg (*lower_lambda)(km_call *call, const km_saved_function *function);    /* or NULL */
    km_arg (*initial_states)(km_call *cell, km_value *x); /* None unless the cell is Python's */
    /*
     * Stands in for the class that has just failed, and returns whether a new try would differ.
     * `is_certain` says that the class fails whatever shapes it is given.
     */
    bool (*pass_over)(km_family *family, bool *is_certain);
} km_user_code;

/* Going on past a layer that cannot run, for a host that lists every problem. */
typedef struct {
    void (*settle_kind)(km_layer *layer, void (*settle)(void *layer)); /* or leaves it with none */
    void (*trace_or_guess)(km_tracing *tracing);
    km_layer *(*make_model)(km_family *family, cJSON *architecture,
                            km_layer *(*make)(km_family *family, cJSON *architecture));
    void (*note_missing_model)(km_family *family, const cJSON *architecture);

    bool (*is_listing)(int host_id); /* whether the host wants to hear of every problem */
    void (*report)(int host_id, km_status status, const char *message);
} km_checker;
extern km_role km_checker_role;

/* The nodes of keras.ops, whose classes are found by their function's name. */
typedef struct {
    const km_layer_kind *(*find_kind)(const char *class_name, const char *module);
} km_operations;
extern km_role km_operations_role;

typedef struct {
    /* Rewrites the config in Keras 2's words, in place, and returns the class's later name. */
    const char *(*modernize)(km_arena *arena, const char *class_name, cJSON *config);
} km_keras_1_reader;
extern km_role km_keras_1_role;

typedef struct {
    /* An older layer's entry as Keras 3 writes it. */
    cJSON *(*upgrade)(km_arena *arena, const km_layer *layer, const km_list *calls);
} km_upgrader;
extern km_role km_upgrader_role;
