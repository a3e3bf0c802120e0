/*
 * Lowering nodes. The same code makes plans, judges a graph with unknown sizes, and runs a node
 * eagerly: then all its inputs are constants, so every size is known and every step folds.
 */
#pragma once

#include "tensor/tensor.h"
#include "tensorflow/graph.h"

typedef struct km_tf_heap km_tf_heap;
typedef struct km_tf_items km_tf_items;

/*
 * A TensorList or a TensorArray. It never changes: a write gives a new one. In a plan its elements
 * have one shape, and lie in one tensor. Between plans they may be `items` of any shapes.
 */
typedef struct {
    km_dtype dtype;
    int length;
    bool grows; /* when it is written past its end */
    bool has_element_shape;
    km_shape element_shape; /* as declared, perhaps with unknown sizes */

    km_value *stacked;  /* both are NULL until something is written */
    km_tf_items *items; /* shared with other versions */
    int version;
} km_tf_list;

typedef enum {
    KM_TF_UNSET,   /* not computed yet, or an output that its node does not have */
    KM_TF_NOTHING, /* a control edge, or a handle that carries nothing */
    KM_TF_DEAD,    /* on the side of a Switch that was not taken */
    KM_TF_UNKNOWN, /* only while judging: a plan may know it */
    KM_TF_TENSOR,
    KM_TF_STORED,
    KM_TF_TABLE,
    KM_TF_LIST
} km_tf_kind;

/* What flows along an edge. A frame is an array of them, by slot. */
typedef struct km_tf_value {
    km_tf_kind kind;
    bool is_known; /* between plans: a small tensor that follows from shapes alone */
    union {
        void *any;
        km_value *tensor;
        km_tf_stored *stored;
        km_tf_table *table;
        km_tf_list *list;
    };
} km_tf_value;

typedef struct {
    km_tf_graph *graph;
    km_tf_heap *heap;          /* only when it is eager */
    const km_graph_file *file; /* only while initializers run */
    const km_tf_body *body;    /* no pattern may reach back past its arguments */
    int64_t work;              /* the nodes lowered so far */
} km_tf_lowering;

/* One node being lowered. */
typedef struct {
    km_tf_lowering *lowering;
    km_program *p;
    const km_tf_node *node;
    km_tf_value *frame;
} km_tf_call;

enum {
    KM_TF_FORWARDS = 1, /* each output is the input in its place */
    KM_TF_HOLDS_TENSOR = 2,
    KM_TF_HOLDS_TABLE = 4,
    KM_TF_ASSIGNS = 8, /* to its first input */
    KM_TF_SWITCHES = 16,
    KM_TF_MERGES = 32 /* it lives unless all its inputs are dead */
};

/* An op that is about more than tensors. `outputs` are named only where there are several. */
typedef struct km_tf_op {
    const char *names, *inputs;
    void (*lower)(km_tf_call *call);
    unsigned flags;
    const char *outputs;
    int variant;
} km_tf_op;

extern const km_tf_op km_tf_flow_ops[], km_tf_variable_ops[], km_tf_list_ops[], km_tf_table_ops[];

/* lower.c */
const km_tf_op *km_tf_find_op(const char *name); /* NULL for one that is a function, or unknown */

void km_tf_lower_node(km_tf_call *call);
bool km_tf_skip_if_dead(const km_tf_call *call); /* its outputs are then dead too */

km_tf_value *km_tf_new_frame(km_arena *arena, const km_tf_body *body);
void km_tf_set_argument(km_tf_value *frame, const km_tf_tensor *argument, km_tf_value value);

static inline km_tf_value km_tf_result(const km_tf_body *body, const km_tf_value *frame, int index)
{
    return frame[((km_tf_tensor *)body->results.items[index])->slot];
}

km_tf_value *km_tf_results_of(km_arena *arena, const km_tf_body *body, const km_tf_value *frame);

/* Lowers all of a body whose arguments are in `frame`. */
void km_tf_lower_body(km_tf_lowering *lowering, km_program *p, const km_tf_body *body,
                      km_tf_value *frame);

/* Ends the plan before this node, which will then run eagerly. */
_Noreturn void km_tf_need_values(void);

km_tf_value km_tf_input_at(const km_tf_call *call, int position);
bool km_tf_has_input(const km_tf_call *call, const char *name); /* by the names in its row */
km_tf_value km_tf_input(const km_tf_call *call, const char *name, km_tf_kind kind);
km_value *km_tf_tensor_input(const km_tf_call *call, const char *name);
km_value *km_tf_constant_input(const km_tf_call *call, const char *name);

km_value *km_tf_as_tensor(const km_tf_call *call, km_tf_value value);

/* Whether a predicate holds, as tf.cond reads it. It needs a constant. */
bool km_tf_is_true(const km_value *predicate);

void km_tf_give(const km_tf_call *call, int index, km_tf_value value);
void km_tf_give_all(const km_tf_call *call, km_tf_kind kind);

static inline km_tf_value km_tf_tensor_value(km_value *tensor)
{
    return (km_tf_value){KM_TF_TENSOR, .tensor = tensor};
}

/* The tensor that a value is, or that a list lies in, or NULL; and the value with another. */
km_value *km_tf_tensor_in(km_tf_value value);
km_tf_value km_tf_holding(km_arena *arena, km_tf_value value, km_value *tensor);

/* A constant whose data stays where it is. */
km_value *km_tf_borrow(km_program *p, km_dtype dtype, const km_shape *shape, void *data);

/* flow.c */
km_tf_body *km_tf_chosen_part(const km_tf_node *node, const km_value *selector);

/* loops.c */
void km_tf_lower_while(km_tf_call *call);

typedef struct {
    km_tf_call *call;
    int count;
    km_tf_value *values; /* what goes in */
    bool *varies;
    int *places;      /* among the operands, or -1 for what passes in no tensor */
    km_list operands; /* the variables first */
} km_tf_loop;

/* recurrent.c. Takes the lowered parts, and gives the loop's results if it is a recurrent layer. */
bool km_tf_recognize_recurrence(const km_tf_loop *loop, const km_tf_call *test,
                                const km_tf_call *body);

/* tables.c. It copies both. */
void km_tf_fill_table(km_tf_graph *graph, km_tf_table *table, const km_value *keys,
                      const km_value *values);

const km_string *km_tf_new_string(km_arena *arena, km_token token);

/* Copies the strings that `values` point at into `arena`, and points at those. */
void km_tf_keep_strings(km_arena *arena, const km_string **values, int count);

/* patterns.c: `x`, the node's first result, or the same from a fused primitive. */
km_value *km_tf_recognize(const km_tf_call *call, km_value *x);

/* Hears of each op that cannot run, where a failure's message has room for only a few. */
typedef struct {
    void (*on_fault)(void *context, const char *message);
    void *context;
} km_tf_listener;

/* judge.c. Fails if an op cannot run, and finds the dtypes and shapes of tensors. */
void km_tf_judge(km_tf_graph *graph, const km_tf_body *body, const km_tf_listener *listener);
