/* Keras's recurrent cells, as recurrent.c drives them. Everything here is channels-last. */
#pragma once

#include "keras/layers/layers.h"

/* The variant of a recurrent layer or a cell. */
typedef enum {
    KM_CELL_GIVEN, /* the layer's config holds it */
    KM_CELL_SIMPLE,
    KM_CELL_GRU,
    KM_CELL_LSTM,
    KM_CELL_CUDNN_GRU,
    KM_CELL_CUDNN_LSTM,
    KM_CELL_CONV_1D,
    KM_CELL_CONV_2D,
    KM_CELL_CONV_3D,
    KM_CELL_STACK
} km_cell_class;

static inline bool km_is_cudnn(km_cell_class class)
{
    return class == KM_CELL_CUDNN_GRU || class == KM_CELL_CUDNN_LSTM;
}

/* Those that it convolves over, or 0. */
static inline int km_spatial_axes(km_cell_class class)
{
    bool convolves = class >= KM_CELL_CONV_1D && class <= KM_CELL_CONV_3D;
    return convolves ? (int)class - KM_CELL_CONV_1D + 1 : 0;
}

typedef struct {
    km_call *call; /* of the layer whose config describes the cell */
    km_cell kind;
    int units, state_count;
    const cJSON *activation, *gate_activation;
    km_value *kernel, *recurrent_kernel;
    km_value *bias, *recurrent_bias; /* or NULL */
    km_window window;                /* of rank 0, unless the cell convolves */
    km_value *recurrent_dropout;     /* factors for the hidden state, or NULL */
} km_cell_parts;

/* cells.c */

/* Reads the config of `call`'s layer, and declares the weights on `holder`. */
km_cell_parts km_read_cell(km_call *call, km_layer *holder, km_cell_class class, int features);

/* Parts of that. The input's bias and the recurrent one are the halves of one weight of `shape`. */
void km_declare_kernels(km_cell_parts *cell, km_call *holder, int features);
void km_declare_two_biases(km_cell_parts *cell, km_call *holder, km_shape shape);

typedef struct {
    void (*declare_by_gate)(km_cell_parts *cell, km_call *holder, int features); /* Keras 1 */
    void (*declare_for_cudnn)(km_cell_parts *cell, km_call *holder, int features);
} km_old_cell_layouts;
extern km_role km_old_cells_role;

/* The input's share of the gates: for [batch, steps, ...], at all steps at once. */
km_value *km_project_inputs(km_cell_parts *cell, km_value *x);

/* One step, in primitives. Replaces `states`, of which the first is the output. */
void km_step_cell(const km_cell_parts *cell, km_value *projected, km_value **states);

/* A stack's km_layer children, in order. */
const km_list *km_stacked_cells(km_call *call);

/* cell-calls.c */

/* One of Keras's cells, called outside a recurrent layer. */
km_arg km_lower_cell_call(km_call *call);

/* Calls any layer as a cell, on `count` states, which it replaces. Returns the output. */
km_value *km_call_cell(km_call *call, km_layer *cell, km_value *x, km_value **states, int count,
                       const km_arg *constants);

/* recurrent.c and wrappers.c */

typedef struct {
    km_arg input;            /* with its mask */
    km_value *mask;          /* the one that skips steps, or NULL */
    km_list states;          /* the km_arg of each initial state */
    const km_arg *constants; /* or NULL */
} km_sequence_arguments;
km_sequence_arguments km_read_sequence_arguments(km_call *call);

/* These also tell what kind of layer a child or a parent is. */
km_arg km_lower_rnn(km_call *call);
km_arg km_lower_bidirectional(km_call *call);
