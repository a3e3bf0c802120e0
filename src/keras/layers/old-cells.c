/* The layouts in which Keras 1 and the cuDNN layers hold a cell's weights. */
#include "keras/layers/cells.h"

/* Keras 1 holds three weights for each gate. `position` is the gate's in later versions. */
typedef struct {
    const char *kernel, *recurrent_kernel, *bias;
    int position;
} gate_weights;

static void declare_by_gate(km_cell_parts *cell, km_call *holder, int features)
{
    static const gate_weights LSTM[] = {
        {"W_i", "U_i", "b_i", 0},
        {"W_c", "U_c", "b_c", 2},
        {"W_f", "U_f", "b_f", 1},
        {"W_o", "U_o", "b_o", 3},
    };
    static const gate_weights GRU[] = {
        {"W_z", "U_z", "b_z", 0},
        {"W_r", "U_r", "b_r", 1},
        {"W_h", "U_h", "b_h", 2},
    };
    const char *start = "glorot_uniform";
    km_shape shape = km_kernel_shape(&cell->window, features, cell->units);
    km_shape recurrent_shape = km_kernel_shape(&cell->window, cell->units, cell->units);
    km_value *kernels[KM_LENGTH(LSTM)], *recurrent[KM_LENGTH(LSTM)], *biases[KM_LENGTH(LSTM)];
    int gates = km_gate_count(cell->kind);
    for (int i = 0; i < gates; i++) {
        gate_weights gate = cell->kind == KM_LSTM ? LSTM[i] : GRU[i];
        kernels[gate.position] = km_trainable(holder, gate.kernel, shape, start);
        recurrent[gate.position] =
            km_trainable(holder, gate.recurrent_kernel, recurrent_shape, start);
        biases[gate.position] = km_trainable(holder, gate.bias, KM_SHAPE(cell->units), start);
    }
    cell->kernel = km_concat(holder->p, kernels, gates, -1);
    cell->recurrent_kernel = km_concat(holder->p, recurrent, gates, -1);
    cell->bias = km_concat(holder->p, biases, gates, -1);
}

/* cuDNN reads the bytes of each gate's block as [units, rows]. */
static km_value *from_cudnn(km_program *p, km_value *kernel, int gates, int units)
{
    int rows = km_dim(kernel, 0);
    km_value *blocks = km_move_axis(p, km_reshape(p, kernel, KM_SHAPE(rows, gates, units)), 1, 0);
    blocks = km_move_axis(p, km_reshape(p, blocks, KM_SHAPE(gates, units, rows)), 2, 0);
    return km_reshape(p, blocks, kernel->shape);
}

static void declare_for_cudnn(km_cell_parts *cell, km_call *holder, int features)
{
    km_program *p = holder->p;
    int gates = km_gate_count(cell->kind);
    km_declare_kernels(cell, holder, features);
    km_declare_two_biases(cell, holder, KM_SHAPE(km_size_times(2, km_dim(cell->kernel, -1))));
    cell->kernel = from_cudnn(p, cell->kernel, gates, cell->units);
    cell->recurrent_kernel = from_cudnn(p, cell->recurrent_kernel, gates, cell->units);
    if (cell->kind == KM_LSTM) {
        cell->bias = km_add(p, cell->bias, cell->recurrent_bias);
        cell->recurrent_bias = NULL;
    }
}

static const km_old_cell_layouts LAYOUTS = {
    .declare_by_gate = declare_by_gate,
    .declare_for_cudnn = declare_for_cudnn,
};
const km_feature km_old_cells = {km_old_cells_role, &LAYOUTS};
