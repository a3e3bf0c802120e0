/* The weights and the single step of each recurrent cell. */
#include "keras/layers/cells.h"

static km_cell kind_of(km_call *call, km_cell_class class)
{
    if (class == KM_CELL_SIMPLE) return KM_SIMPLE_RNN;
    if (class != KM_CELL_GRU && class != KM_CELL_CUDNN_GRU) return KM_LSTM;
    bool by_default = class == KM_CELL_CUDNN_GRU || km_is_keras3(call);
    return km_option_flag(call, "reset_after", by_default) ? KM_GRU_RESET_AFTER
                                                           : KM_GRU_RESET_BEFORE;
}

static const cJSON *activation_or(km_call *call, const char *key, const char *fallback)
{
    const cJSON *given = cJSON_GetObjectItemCaseSensitive(call->layer->config, key);
    return given ? km_option(call, key) : km_json_new_string(call->p->arena, fallback);
}

/* Keras 1 holds three weights for each gate, and an LSTM's in the order i, c, f, o. */
static void declare_by_gate(km_cell_parts *cell, km_call *holder, int features)
{
    static const char *const lstm[][3] = {
        {"W_i", "U_i", "b_i"}, {"W_c", "U_c", "b_c"}, {"W_f", "U_f", "b_f"}, {"W_o", "U_o", "b_o"}};
    static const char *const gru[][3] = {
        {"W_z", "U_z", "b_z"}, {"W_r", "U_r", "b_r"}, {"W_h", "U_h", "b_h"}};
    static const int lstm_places[] = {0, 2, 1, 3};
    km_shape shapes[] = {km_kernel_shape(&cell->window, features, cell->units),
                         km_kernel_shape(&cell->window, cell->units, cell->units),
                         KM_SHAPE(cell->units)};
    bool is_lstm = cell->kind == KM_LSTM;
    int gates = is_lstm ? 4 : 3;
    km_value *parts[3][4];
    for (int gate = 0; gate < gates; gate++) {
        for (int i = 0; i < 3; i++) {
            const char *name = is_lstm ? lstm[gate][i] : gru[gate][i];
            parts[i][is_lstm ? lstm_places[gate] : gate] =
                km_trainable(holder, name, shapes[i], "glorot_uniform");
        }
    }
    cell->kernel = km_concat(holder->p, parts[0], gates, -1);
    cell->recurrent_kernel = km_concat(holder->p, parts[1], gates, -1);
    cell->bias = km_concat(holder->p, parts[2], gates, -1);
}

/* cuDNN reads the bytes of each gate's block as [units, rows]. */
static km_value *from_cudnn(km_program *p, km_value *kernel, int gates, int units)
{
    int rows = km_dim(kernel, 0);
    km_value *blocks = km_move_axis(p, km_reshape(p, kernel, KM_SHAPE(rows, gates, units)), 1, 0);
    blocks = km_move_axis(p, km_reshape(p, blocks, KM_SHAPE(gates, units, rows)), 2, 0);
    return km_reshape(p, blocks, kernel->shape);
}

static void declare_joined(km_cell_parts *cell, km_call *holder, int features, bool is_cudnn)
{
    km_program *p = holder->p;
    int gates = km_gate_count(cell->kind);
    int width = km_size_times(gates, cell->units);
    km_shape shape = km_kernel_shape(&cell->window, features, width);
    cell->kernel = km_trainable(holder, "kernel", shape, "glorot_uniform");
    shape = km_kernel_shape(&cell->window, cell->units, width);
    cell->recurrent_kernel = km_trainable(holder, "recurrent_kernel", shape, "orthogonal");
    if (is_cudnn) {
        cell->kernel = from_cudnn(p, cell->kernel, gates, cell->units);
        cell->recurrent_kernel = from_cudnn(p, cell->recurrent_kernel, gates, cell->units);
    }
    if (!km_option_flag(cell->call, "use_bias", true)) return;
    if (!is_cudnn && cell->kind != KM_GRU_RESET_AFTER) {
        cell->bias = km_trainable(holder, "bias", KM_SHAPE(width), "zeros");
        return;
    }
    km_shape flat = KM_SHAPE(km_size_times(2, width));
    km_value *both = km_trainable(holder, "bias", is_cudnn ? flat : KM_SHAPE(2, width), "zeros");
    both = km_reshape(p, both, flat);
    cell->bias = km_slice(p, both, 0, 0, width, 1);
    cell->recurrent_bias = km_slice(p, both, 0, width, width, 1);
    if (cell->kind == KM_LSTM) {
        cell->bias = km_add(p, cell->bias, cell->recurrent_bias);
        cell->recurrent_bias = NULL;
    }
}

km_cell_parts km_read_cell(km_call *call, km_layer *holder, km_cell_class class, int features)
{
    bool is_cudnn = class == KM_CELL_CUDNN_GRU || class == KM_CELL_CUDNN_LSTM;
    bool convolves = class >= KM_CELL_CONV_1D;
    km_cell_parts cell = {.call = call, .kind = kind_of(call, class)};
    cell.units = km_option_count(call, convolves ? "filters" : "units");
    cell.state_count = cell.kind == KM_LSTM ? 2 : 1;
    cell.activation = activation_or(call, "activation", "tanh");
    cell.gate_activation = activation_or(
        call, "recurrent_activation", is_cudnn || km_is_keras3(call) ? "sigmoid" : "hard_sigmoid");
    if (convolves) cell.window = km_convolution_window(call, (int)class - KM_CELL_CONV_1D + 1);
    km_call weights = km_call_to(call, holder);
    if (call->layer->dialect.major == 1 && cell.kind != KM_SIMPLE_RNN &&
        !km_equal(km_option_text(call, "consume_less", NULL), "gpu"))
        declare_by_gate(&cell, &weights, features);
    else
        declare_joined(&cell, &weights, features, is_cudnn);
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
    if (km_gate_count(cell->kind) == 3) {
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

static km_list tensors_in(km_program *p, const km_arg *arg)
{
    km_list found = {0};
    if (arg) km_arg_flatten(p->arena, arg, &found);
    return found;
}

static km_arg pair_of(km_program *p, km_value *output, km_arg states)
{
    km_arg pair = km_list_arg(p, 2);
    pair.items[0] = km_tensor_arg(output);
    pair.items[1] = states;
    return pair;
}

km_value *km_call_cell(km_call *call, km_layer *cell, km_value *x, km_value **states, int count,
                       const km_arg *constants)
{
    km_program *p = call->p;
    km_call inner = km_call_to(call, cell);
    inner.args = pair_of(p, x, km_tensor_list_arg(p, states, count));
    inner.keywords = km_list_arg(p, constants != NULL);
    inner.keywords.kind = KM_ARG_DICT;
    if (constants) {
        inner.keywords.items[0] = *constants;
        inner.keywords.items[0].key = "constants";
    }
    km_arg result = km_lower_call(&inner);
    km_list results = tensors_in(p, &result);
    if (results.count != count + 1) {
        km_fail(KM_BAD_CONFIG,
                "its cell %q must give an output and %d state(s), but gave %d tensors", cell->name,
                count, results.count);
    }
    for (int i = 0; i < count; i++) states[i] = ((km_arg *)results.items[i + 1])->value;
    return ((km_arg *)results.items[0])->value;
}

static km_arg lower_stack(km_call *call, const km_arg *states)
{
    km_program *p = call->p;
    const km_list *cells = km_stacked_cells(call);
    if (!states || states->kind != KM_ARG_LIST || states->count != cells->count)
        km_fail(KM_BAD_CONFIG, "expected states for each of its %d cells", cells->count);
    km_value *x = km_first_input(call)->value;
    km_arg next = km_list_arg(p, cells->count);
    for (int i = 0; i < cells->count; i++) {
        km_list given = tensors_in(p, &states->items[i]);
        km_value **values = KM_ARRAY(p->arena, km_value *, given.count);
        for (int j = 0; j < given.count; j++) values[j] = ((km_arg *)given.items[j])->value;
        x = km_call_cell(call, cells->items[i], x, values, given.count, NULL);
        next.items[i] = states->items[i].kind == KM_ARG_TENSOR
                            ? km_tensor_arg(values[0])
                            : km_tensor_list_arg(p, values, given.count);
    }
    return pair_of(p, x, cells->count == 1 ? next.items[0] : next);
}

/* A cell called as a layer of its own: (input, states) gives (output, states). */
km_arg km_lower_cell(km_call *call)
{
    km_program *p = call->p;
    km_cell_class class = (km_cell_class)call->layer->kind->variant;
    const km_arg *given = km_argument(call, 1, "states");
    if (class == KM_CELL_STACK) return lower_stack(call, given);
    km_value *x = km_float_input(call, 2);
    km_cell_parts cell = km_read_cell(call, call->layer, class, km_known_dim(x, -1));
    km_list tensors = tensors_in(p, given);
    if (tensors.count != cell.state_count)
        km_fail(KM_BAD_CONFIG, "expected %d state(s), found %d", cell.state_count, tensors.count);
    km_value *states[2] = {0};
    for (int i = 0; i < cell.state_count; i++) states[i] = ((km_arg *)tensors.items[i])->value;
    km_step_cell(&cell, km_squeeze(p, km_project_inputs(&cell, km_expand_dims(p, x, 1)), 1),
                 states);
    bool is_bare = given->kind == KM_ARG_TENSOR;
    return pair_of(p, states[0],
                   is_bare ? km_tensor_arg(states[0])
                           : km_tensor_list_arg(p, states, cell.state_count));
}

static const km_layer_kind LAYERS[] = {
    {"SimpleRNNCell", km_lower_cell, KM_CELL_SIMPLE, 0, KM_CELL_OPTIONS},
    {"GRUCell", km_lower_cell, KM_CELL_GRU, 0, KM_CELL_OPTIONS},
    {"LSTMCell", km_lower_cell, KM_CELL_LSTM, 0, KM_CELL_OPTIONS},
    {"StackedRNNCells", km_lower_cell, KM_CELL_STACK, 0, "cells"},
    {0},
};
const km_feature km_cell_layers = {km_layers_role, LAYERS, "Recurrent"};
