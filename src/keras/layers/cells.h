/* Keras's recurrent cells, as recurrent.c drives them. Everything here is channels-last. */
#pragma once

#include "keras/layers/full-layers.h"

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
