/* Keras's recurrent cells, as recurrent.c drives them. Everything here is channels-last. */
#pragma once

#include "keras/layers/layers.h"

#define KM_CELL_OPTIONS                                                                            \
    KM_BIASED_OPTIONS                                                                              \
    "units recurrent_activation unit_forget_bias dropout recurrent_dropout implementation "        \
    "reset_after seed use_cudnn consume_less enable_caching_device "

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

/* Reads the config of `call`'s layer, and declares the weights on `holder`. */
km_cell_parts km_read_cell(km_call *call, km_layer *holder, km_cell_class class, int features);

/* The input's share of the gates: for [batch, steps, ...], at all steps at once. */
km_value *km_project_inputs(km_cell_parts *cell, km_value *x);

/* One step, in primitives. Replaces `states`, of which the first is the output. */
void km_step_cell(const km_cell_parts *cell, km_value *projected, km_value **states);

/* A stack's km_layer children, in order. */
const km_list *km_stacked_cells(km_call *call);

/* Calls any layer as a cell, on `count` states, which it replaces. Returns the output. */
km_value *km_call_cell(km_call *call, km_layer *cell, km_value *x, km_value **states, int count,
                       const km_arg *constants);

typedef struct {
    km_arg input;            /* with its mask */
    km_value *mask;          /* the one that skips steps, or NULL */
    km_list states;          /* the km_arg of each initial state */
    const km_arg *constants; /* or NULL */
} km_sequence_arguments;
km_sequence_arguments km_read_sequence_arguments(km_call *call);

/* These also tell what kind of layer a child or a parent is. */
km_arg km_lower_cell(km_call *call);
km_arg km_lower_rnn(km_call *call);
km_arg km_lower_bidirectional(km_call *call);
