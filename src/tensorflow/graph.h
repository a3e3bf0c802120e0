/*
 * A TensorFlow graph, as far as its signature reaches. Calls are inlined, and TensorFlow 1's frames
 * are While nodes, so only a branch or a loop has a body of its own and nothing is cyclic.
 */
#pragma once

#include "base/walk.h"
#include "formats/graph-def.h"
#include "functions/argument.h"
#include "ir/host.h"

/* docs/limits.md states these. */
enum { KM_TF_MAX_NODES = 500000, KM_TF_MAX_CALL_DEPTH = 64, KM_TF_MAX_NAME_BYTES = 64 << 20 };
enum { KM_TF_MAX_ATTRIBUTES = 256 };

typedef struct km_tf_graph km_tf_graph;
typedef struct km_tf_node km_tf_node;
typedef struct km_tf_body km_tf_body;

enum { KM_TF_CONTROL = -1 }; /* the index of the tensor that a control input reads */

typedef struct {
    km_tf_node *node;
    int index;
    int slot; /* among the tensors of its node's body */

    /* What judging found. Handles, lists and what lies in a dead branch have no dtype. */
    bool has_dtype, has_shape;
    bool is_no_tensor; /* a list, a table, or nothing at all */
    km_dtype dtype;
    km_shape shape;
    km_truth truth;
} km_tf_tensor;

/* A constant or a variable. */
typedef struct {
    const char *name;
    km_weight weight;
    bool is_set;
} km_tf_stored;

typedef struct {
    const char *name;
    km_dtype key_dtype, value_dtype;
    km_vocabulary keys;  /* gives 0 for a key that it lacks */
    km_tf_stored values; /* by what `keys` gives, so the first is never used */
} km_tf_table;

/* Its origin has its name, with those of the calls around it as "call/node", and its op. */
struct km_tf_node {
    KM_VERTEX_FIELDS; /* `outputs` stop at the last that is read */
    km_tf_body *body;
    km_tf_tensor *control;     /* NULL unless a node has it as a control input */
    const struct km_tf_op *op; /* NULL unless the front end lowers it itself */
    const km_arg *attributes;
    km_tf_stored *stored;
    km_tf_table *table;

    /*
     * A While has its test and its body, an If "then" and "else", and a Case its branches. Each
     * takes the node's inputs, but for the one that picks a branch.
     */
    km_list parts;
};

struct km_tf_body {
    km_tf_graph *graph;
    km_tf_node *owner; /* NULL for the top level */
    const char *part;  /* "test", "body", "then", "else" or "branch_N" */
    km_list nodes;     /* by position; a sub-model has those of its source */
    km_list arguments, results;
    km_list effects; /* nodes that must run though no result needs them */
    int slot_count;

    /* km_tf_order() finds these. */
    km_list order;  /* the nodes that are needed, each after its inputs; no argument's node */
    int *last_uses; /* by slot: the place in `order` of the last reader, or past its end */

    bool *is_argument; /* by slot */

    struct km_tf_segment **segments; /* by place in `order` */
    struct km_tf_value *draft_frame; /* for planning one of those; all unset in between */
};

/* What a model shares with those that are cut from it. */
struct km_tf_graph {
    km_budget budget;
    km_arena *arena;
    int references;

    km_tf_body *main;
    km_list stored, tables;
    km_stream stream;
    bool has_state;         /* running it assigns to a variable */
    uint64_t segment_bytes; /* held by the plans of its segments */
};

static inline int km_tf_data_count(const km_tf_node *node)
{
    return node->inputs.count - node->control_count;
}

static inline bool km_tf_is_loop(const km_tf_node *node)
{
    return km_equal(node->origin.class_name, "While");
}

/* body.c */
km_tf_node *km_tf_add_node(km_tf_graph *graph, km_tf_body *body, const char *name, const char *op);
km_tf_tensor *km_tf_output(km_tf_graph *graph, km_tf_node *node, int index); /* made on demand */

/* Walks back from its results and effects to its arguments. Its parts must be ordered apart. */
void km_tf_order(km_tf_graph *graph, km_arena *arena, km_tf_body *body);

/* Past the nodes that only forward it, as far as the arguments of `within`, which may be NULL. */
const km_tf_tensor *km_tf_source(const km_tf_body *within, const km_tf_tensor *tensor);

/* Whether it is an input of that model, and so not what its node would compute. */
bool km_tf_is_fed(const km_tf_body *within, const km_tf_tensor *tensor);

/* Whether a While's body gives back the input at `position` as it came. */
bool km_tf_is_invariant(const km_tf_node *loop, int position);

/* build.c */

/* A top level, not yet ordered, for these km_endpoint or with NULL for the file's initializers. */
km_tf_body *km_tf_build(km_tf_graph *graph, const km_graph_file *file, km_map *resources,
                        const km_list *inputs, const km_list *outputs);

/* resources.c. `resources` keeps each for the next node that means the same one. */
void km_tf_attach_resource(km_tf_graph *graph, const km_graph_file *file, km_map *resources,
                           const km_node_def *def, bool is_top_level, km_tf_node *node);

/* Gives it room for new values, which the caller fills. */
void *km_tf_store(km_tf_stored *stored, km_dtype dtype, km_shape shape);

/* attributes.c */
const km_attribute *km_tf_attribute(const km_node_def *def, const char *name,
                                    km_attribute_kind kind);             /* NULL when absent */
const km_arg *km_tf_attributes(km_arena *arena, const km_node_def *def); /* as a dict */
km_arg km_tf_attributes_in(km_program *p, const km_tf_node *node);       /* for a function */

km_shape km_tf_shape_from(const km_arg *sizes); /* an attribute; a negative size is unknown */

/* endpoints.c: the file's km_endpoint lists, or else its placeholders and what nothing reads. */
km_list km_tf_inputs_of(km_arena *arena, const km_graph_file *file);
km_list km_tf_outputs_of(km_arena *arena, const km_graph_file *file);
