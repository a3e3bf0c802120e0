/* The weights and the single step of each recurrent cell. */
#include "keras/layers/cells.h"

km_role km_old_cells_role = "the cells of Keras 1 and cuDNN";

static km_cell kind_of(km_call *call, km_cell_class class)
{
    if (class == KM_CELL_SIMPLE) return KM_SIMPLE_RNN;
    if (class != KM_CELL_GRU && class != KM_CELL_CUDNN_GRU) return KM_LSTM;
    bool by_default = class == KM_CELL_CUDNN_GRU || km_keras_has(call, KM_HAS_CUDNN_DEFAULTS);
    return km_option_flag(call, "reset_after", by_default) ? KM_GRU_RESET_AFTER
                                                           : KM_GRU_RESET_BEFORE;
}

static const cJSON *activation_or(km_call *call, const char *key, const char *fallback)
{
    const cJSON *given = km_json_member(call->layer->config, key);
    return given ? km_option(call, key) : km_json_new_string(call->p->arena, fallback);
}

void km_declare_kernels(km_cell_parts *cell, km_call *holder, int features)
{
    int width = km_size_times(km_gate_count(cell->kind), cell->units);
    km_shape shape = km_kernel_shape(&cell->window, features, width);
    cell->kernel = km_trainable(holder, "kernel", shape, "glorot_uniform");
    shape = km_kernel_shape(&cell->window, cell->units, width);
    cell->recurrent_kernel = km_trainable(holder, "recurrent_kernel", shape, "orthogonal");
}

void km_declare_two_biases(km_cell_parts *cell, km_call *holder, km_shape shape)
{
    km_program *p = holder->p;
    int width = km_dim(cell->kernel, -1);
    km_value *both = km_flattened(p, km_trainable(holder, "bias", shape, "zeros"));
    cell->bias = km_slice(p, both, 0, 0, width, 1);
    cell->recurrent_bias = km_slice(p, both, 0, width, width, 1);
}

static void declare_weights(km_cell_parts *cell, km_call *holder, int features)
{
    km_declare_kernels(cell, holder, features);
    int width = km_dim(cell->kernel, -1);
    if (!km_option_flag(cell->call, "use_bias", true)) return;
    if (cell->kind == KM_GRU_RESET_AFTER)
        km_declare_two_biases(cell, holder, KM_SHAPE(2, width));
    else
        cell->bias = km_trainable(holder, "bias", KM_SHAPE(width), "zeros");
}

static const km_old_cell_layouts *old_layouts(void) { return km_need_part(km_old_cells_role); }

km_cell_parts km_read_cell(km_call *call, km_layer *holder, km_cell_class class, int features)
{
    bool is_cudnn = km_is_cudnn(class);
    int spatial = km_spatial_axes(class);
    km_cell_parts cell = {.call = call, .kind = kind_of(call, class)};
    cell.units = km_option_count(call, spatial ? "filters" : "units");
    cell.state_count = cell.kind == KM_LSTM ? 2 : 1;
    cell.activation = activation_or(call, "activation", "tanh");
    cell.gate_activation = activation_or(
        call, "recurrent_activation",
        is_cudnn || km_keras_has(call, KM_HAS_CUDNN_DEFAULTS) ? "sigmoid" : "hard_sigmoid");
    if (spatial) cell.window = km_convolution_window(call, spatial);
    km_call weights = km_call_to(call, holder);
    if (km_keras_has(call, KM_HAS_FIRST_LAYOUTS) && cell.kind != KM_SIMPLE_RNN &&
        !km_equal(km_option_text(call, "consume_less", NULL), "gpu"))
        old_layouts()->declare_by_gate(&cell, &weights, features);
    else if (is_cudnn)
        old_layouts()->declare_for_cudnn(&cell, &weights, features);
    else
        declare_weights(&cell, &weights, features);
    return cell;
}

/* Every step drops the same features. `x` is [batch, steps, ...]; the factors lack the steps. */
static km_value *dropout_factors(km_call *call, const char *key, const km_value *x, int features)
{
    float rate = km_dropout_rate(call, key);
    km_shape shape = x->shape;
    shape.dims[shape.rank - 1] = features;
    km_shape_remove(&shape, 1);
    return rate > 0 && rate < 1
               ? km_dropout_factors(call->p, km_stream_of(call->layer), shape, rate)
               : NULL;
}

km_value *km_project_inputs(km_cell_parts *cell, km_value *x)
{
    km_program *p = cell->call->p;
    km_value *factors = dropout_factors(cell->call, "dropout", x, km_dim(x, -1));
    if (factors) x = km_multiply(p, x, km_expand_dims(p, factors, 1));
    km_value *y;
    if (cell->window.rank) {
        y = km_conv(p, km_join_steps(p, x), cell->kernel, &cell->window, 1);
        y = km_split_steps(p, km_add_bias(p, y, cell->bias), x);
    } else {
        y = km_add_bias(p, km_matmul(p, x, cell->kernel), cell->bias);
    }
    cell->recurrent_dropout = dropout_factors(cell->call, "recurrent_dropout", y, cell->units);
    return y;
}

static km_value *gates_of(const km_cell_parts *cell, km_value *all, int first, int count)
{
    return km_slice(cell->call->p, all, -1, first * cell->units, count * cell->units, 1);
}

static km_value *recur(const km_cell_parts *cell, km_value *hidden, km_value *kernel)
{
    km_program *p = cell->call->p;
    if (cell->recurrent_dropout) hidden = km_multiply(p, hidden, cell->recurrent_dropout);
    if (!cell->window.rank)
        return km_add_bias(p, km_matmul(p, hidden, kernel), cell->recurrent_bias);
    km_window window = {.rank = cell->window.rank, .stride = {1, 1, 1}, .same = true};
    for (int axis = 0; axis < window.rank; axis++) window.size[axis] = cell->window.size[axis];
    return km_conv(p, hidden, kernel, &window, 1);
}

static km_value *gate(const km_cell_parts *cell, km_value *sums, int index)
{
    return km_apply_activation(cell->call, cell->gate_activation, gates_of(cell, sums, index, 1));
}

static km_value *activate(const km_cell_parts *cell, km_value *x)
{
    return km_apply_activation(cell->call, cell->activation, x);
}

static km_value *step_gru(const km_cell_parts *cell, km_value *projected, km_value *hidden)
{
    km_program *p = cell->call->p;
    km_value *recurrent = recur(cell, hidden, cell->recurrent_kernel);
    km_value *sums = km_add(p, projected, recurrent);
    km_value *update = gate(cell, sums, 0);
    km_value *reset = gate(cell, sums, 1);
    if (cell->kind == KM_GRU_RESET_AFTER) {
        recurrent = km_multiply(p, reset, gates_of(cell, recurrent, 2, 1));
    } else { /* the whole kernel again, since a slice of it would be copied for every step */
        recurrent = recur(cell, km_multiply(p, reset, hidden), cell->recurrent_kernel);
        recurrent = gates_of(cell, recurrent, 2, 1);
    }
    km_value *candidate = activate(cell, km_add(p, gates_of(cell, projected, 2, 1), recurrent));
    return km_add(p, candidate, km_multiply(p, update, km_subtract(p, hidden, candidate)));
}

void km_step_cell(const km_cell_parts *cell, km_value *projected, km_value **states)
{
    km_program *p = cell->call->p;
    if (cell->kind == KM_GRU_RESET_BEFORE || cell->kind == KM_GRU_RESET_AFTER) {
        states[0] = step_gru(cell, projected, states[0]);
        return;
    }
    km_value *sums = km_add(p, recur(cell, states[0], cell->recurrent_kernel), projected);
    if (cell->kind == KM_SIMPLE_RNN) {
        states[0] = activate(cell, sums);
        return;
    }
    km_value *candidate = activate(cell, gates_of(cell, sums, 2, 1));
    km_value *added = km_multiply(p, gate(cell, sums, 0), candidate);
    states[1] = km_add(p, km_multiply(p, gate(cell, sums, 1), states[1]), added);
    states[0] = km_multiply(p, gate(cell, sums, 3), activate(cell, states[1]));
}

const km_list *km_stacked_cells(km_call *call) { return km_listed_children(call, "cells"); }
