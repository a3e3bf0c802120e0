/* The parts of the graph that only some modules have. */
#pragma once

#include "keras/graph/graph.h"

/* Layers and functions that the user supplies. */
typedef struct {
    const km_layer_kind *(*find_kind)(const km_layer *layer);         /* NULL when there is none */
    km_value *(*apply)(km_call *call, const char *name, km_value *x); /* likewise */
    void (*order_weights)(km_arena *arena, km_list *order, const km_list *tensors);
} km_custom_objects;
extern km_role km_custom_objects_role;
extern const km_layer_kind km_custom_kind;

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
    km_arg (*lower_lambda)(km_call *call, const km_saved_function *function);
    km_arg (*initial_states)(km_call *cell, km_value *x); /* None unless the cell is Python's */
} km_user_code;

/* Going on past a layer that cannot run, for a host that lists every problem. */
typedef struct {
    /* Runs `body`. A failure is reported, and gives false. */
    bool (*attempt)(km_family *family, void (*body)(void *), void *context, bool is_guess);
    void (*trace_or_guess)(km_tracing *tracing);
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
