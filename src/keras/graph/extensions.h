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
