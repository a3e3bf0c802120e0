/*
 * Recurrent layers. Keras's own cells run in km_recur(), and a stack of them one after another.
 * Any other step (a convolution, a rare activation, recurrent dropout, a custom cell) is unrolled.
 */
#include "keras/graph/extensions.h"
#include "keras/layers/cells.h"

typedef struct {
    km_call *call;
    km_value *mask; /* [batch, steps], or NULL */
    bool backwards, zeroes_masked;
    km_list initial;         /* the km_arg of each given state */
    const km_arg *constants; /* for a custom cell, or NULL */
    int states_begun;
    km_list kept;  /* a stateful layer's km_weight for each state */
    km_list final; /* the km_value of each state after the last step */
} sequence;

/* A cell to unroll: Keras's own, with `parts`, or a `layer` that is called as one. */
typedef struct stepper {
    /* Replaces the states, and returns the output. */
    km_value *(*advance)(const sequence *run, const struct stepper *cell, km_value *x);
    const km_cell_parts *parts;
    km_layer *layer;
    km_value **states;
    int count;
} stepper;

/* Calling a cell as a layer is rare, so only some modules can. */
typedef struct {
    km_arg (*lower_alone)(km_call *call);
    km_value *(*run_custom)(sequence *run, km_call *cell, km_value *x);
} cell_caller;
static km_role cell_caller_role = "calling cells";

static const cell_caller *need_cell_caller(void) { return km_need_part(cell_caller_role); }

static km_value *kept_state(sequence *run, km_shape shape, km_value *given)
{
    km_call *call = run->call;
    km_program *p = call->p;
    const km_list *known = &call->layer->states;
    int index = run->kept.count;
    if (shape.dims[0] == KM_UNKNOWN && index < known->count)
        shape.dims[0] = ((km_parameter *)known->items[index])->weight.shape.dims[0];
    if (!km_shape_is_known(&shape)) {
        km_fail(KM_BAD_CONFIG, "a stateful layer needs a fixed batch size, but its state is %S",
                &shape);
    }
    const char *name = index < known->count ? ((km_parameter *)known->items[index])->name
                                            : km_format(call->layer->arena, "state_%d", index);
    km_weight *state = km_state(call, name, KM_FLOAT32, shape);
    km_list_add(p->arena, &run->kept, state);
    return given && km_keras_has(call, KM_GIVEN_STATE_ALWAYS_WINS) ? given
                                                                   : km_read_weight(p, state);
}

/* Fills `states` with the next `count` starting states; NULL stands for zeros. */
static void begin_states(sequence *run, const km_shape *shapes, int count, km_value **states)
{
    km_call *call = run->call;
    km_program *p = call->p;
    km_value **given = KM_ARRAY(p->arena, km_value *, count);
    for (int i = 0; i < count; i++, run->states_begun++) {
        if (run->states_begun < run->initial.count) {
            given[i] = ((km_arg *)run->initial.items[run->states_begun])->value;
            given[i] = km_to_channels_last(call, km_cast(p, given[i], KM_FLOAT32));
            if (!km_shapes_agree(&given[i]->shape, &shapes[i])) {
                km_fail(KM_BAD_CONFIG, "expected an initial state of shape %S, found %S",
                        &shapes[i], &given[i]->shape);
            }
        }
        states[i] = given[i];
    }
    if (!km_option_flag(call, "stateful", false)) return;
    km_value *has_run = km_typed_scalar(p, KM_BOOL, 0);
    for (int i = 0; i < count; i++) {
        states[i] = kept_state(run, shapes[i], given[i]);
        km_value *nonzero = km_cast(p, states[i], KM_BOOL);
        nonzero = km_reduce(p, KM_MAX, nonzero, km_all_axes(nonzero), false);
        has_run = km_binary(p, KM_OR, has_run, nonzero);
    }
    for (int i = 0; i < count && !km_keras_has(call, KM_GIVEN_STATE_ALWAYS_WINS);
         i++) /* Keras 2 uses `given` only once */
        states[i] = given[i] ? km_select(p, has_run, states[i], given[i]) : states[i];
}

static void end_states(sequence *run, km_value **states, int count)
{
    for (int i = 0; i < count; i++) km_list_add(run->call->p->arena, &run->final, states[i]);
}

static km_value *at_step(km_program *p, km_value *x, int step)
{
    return km_squeeze(p, km_slice(p, x, 1, step, 1, 1), 1);
}

static km_value *unless_masked(km_program *p, km_value *keep, km_value *next, km_value *previous)
{
    while (km_rank(keep) < km_rank(next)) keep = km_expand_dims(p, keep, -1);
    return km_select(p, keep, next, previous);
}

static km_value *take_step(sequence *run, const stepper *cell, km_value *x, int step,
                           km_value *previous)
{
    km_program *p = run->call->p;
    km_value **before = km_arena_copy(p->arena, cell->states, cell->count * sizeof(km_value *));
    km_value *output = cell->advance(run, cell, at_step(p, x, step));
    if (!run->mask) return output;
    km_value *keep = at_step(p, run->mask, step);
    for (int i = 0; i < cell->count; i++)
        cell->states[i] = unless_masked(p, keep, cell->states[i], before[i]);
    bool is_zero = run->zeroes_masked || !previous;
    return unless_masked(p, keep, output, is_zero ? km_scalar(p, 0) : previous);
}

static km_value *unroll(sequence *run, const stepper *cell, const km_shape *shapes, km_value *x)
{
    km_program *p = run->call->p;
    for (int i = 0; i < cell->count; i++)
        cell->states[i] = cell->states[i] ? cell->states[i] : km_fill(p, KM_FLOAT32, shapes[i], 0);
    int steps = km_dim(x, 1);
    if (p->is_symbolic) { /* one step tells the shapes */
        km_value *output = km_expand_dims(p, take_step(run, cell, x, 0, NULL), 1);
        km_shape shape = output->shape;
        shape.dims[1] = steps;
        return km_broadcast(p, output, shape);
    }
    km_value **outputs = KM_ARRAY(p->arena, km_value *, steps);
    km_value *output = NULL;
    for (int i = 0; i < steps; i++) {
        int step = run->backwards ? steps - 1 - i : i;
        outputs[step] = output = take_step(run, cell, x, step, output);
    }
    return km_stack(p, outputs, steps, 1);
}

static km_value *advance_parts(const sequence *run, const stepper *cell, km_value *projected)
{
    (void)run;
    km_step_cell(cell->parts, projected, cell->states);
    return cell->states[0];
}

static km_value *run_keras_cell(sequence *run, km_call *config, km_layer *holder,
                                km_cell_class class, km_value *x)
{
    km_cell_parts cell = km_read_cell(config, holder, class, km_known_dim(x, -1));
    km_recurrence recurrence = {
        .direction = {.cell = cell.kind,
                      .backwards = run->backwards,
                      .zeroes_masked = run->zeroes_masked},
        .projected = km_project_inputs(&cell, x),
        .kernel = cell.recurrent_kernel,
        .bias = cell.recurrent_bias,
        .mask = run->mask,
    };
    km_shape shapes[2] = {recurrence.projected->shape};
    shapes[0].dims[shapes[0].rank - 1] = cell.units;
    km_shape_remove(&shapes[0], 1);
    shapes[1] = shapes[0];
    begin_states(run, shapes, cell.state_count, recurrence.state);
    if (!cell.window.rank && !cell.recurrent_dropout &&
        km_kernel_activation(config, cell.activation, &recurrence.direction.activation) &&
        km_kernel_activation(config, cell.gate_activation, &recurrence.direction.gate_activation)) {
        x = km_recur(config->p, &recurrence);
    } else {
        stepper steps = {
            .advance = advance_parts,
            .parts = &cell,
            .states = recurrence.state,
            .count = cell.state_count,
        };
        x = unroll(run, &steps, shapes, recurrence.projected);
    }
    end_states(run, recurrence.state, cell.state_count);
    return x;
}

static km_value *advance_layer(const sequence *run, const stepper *cell, km_value *x)
{
    return km_call_cell(run->call, cell->layer, x, cell->states, cell->count, run->constants);
}

/* Without the cell's source, its state_size comes from the config or the initial states. */
static km_value *run_custom_cell(sequence *run, km_call *cell, km_value *x)
{
    km_program *p = cell->p;
    const char *key = km_option(cell, "state_size") ? "state_size" : "units";
    bool is_given = run->initial.count && run->call->layer == cell->layer->parent;
    const km_user_code *code = cell->layer->family->user_code;
    km_arg *own = KM_NEW(p->arena, km_arg);
    km_list initial = is_given ? run->initial : (km_list){0};
    if (code && !is_given) *own = code->initial_states(cell, x);
    km_arg_flatten(p->arena, own, &initial);
    is_given = initial.count;
    if (!is_given && !km_option(cell, key)) {
        km_fail(KM_UNSUPPORTED, "its cell %q needs state_size or units in its config",
                cell->layer->name);
    }
    km_shape sizes = is_given ? KM_SCALAR : km_option_shape(cell, key);
    int count = is_given ? initial.count : sizes.rank;
    km_shape *shapes = KM_ARRAY(p->arena, km_shape, count);
    for (int i = 0; i < count; i++) {
        shapes[i] = is_given ? ((km_arg *)initial.items[i])->value->shape
                             : KM_SHAPE(km_dim(x, 0), km_size(sizes.dims[i]));
    }
    stepper steps = {
        .advance = advance_layer,
        .layer = cell->layer,
        .states = KM_ARRAY(p->arena, km_value *, count),
        .count = count,
    };
    begin_states(run, shapes, count, steps.states);
    for (int i = 0; i < initial.count; i++)
        if (!steps.states[i]) steps.states[i] = ((km_arg *)initial.items[i])->value;
    x = unroll(run, &steps, shapes, x);
    end_states(run, steps.states, count);
    return x;
}

static const cell_caller CELL_CALLER = {
    .lower_alone = km_lower_cell_call,
    .run_custom = run_custom_cell,
};
const km_feature km_cell_calls = {cell_caller_role, &CELL_CALLER};

static km_arg lower_cell(km_call *call) { return need_cell_caller()->lower_alone(call); }

static km_value *run_cell_layer(sequence *run, km_layer *layer, km_value *x, int depth)
{
    km_call cell = km_call_to(run->call, layer);
    if (!layer->kind || layer->kind->lower != lower_cell)
        return need_cell_caller()->run_custom(run, &cell, x);
    if (layer->kind->variant != KM_CELL_STACK)
        return run_keras_cell(run, &cell, layer, (km_cell_class)layer->kind->variant, x);
    if (depth == KM_MAX_NESTING)
        km_fail(KM_LIMIT, "its cells are nested past the limit of %d", KM_MAX_NESTING);
    const km_list *cells = km_stacked_cells(&cell);
    for (int i = 0; i < cells->count; i++) x = run_cell_layer(run, cells->items[i], x, depth + 1);
    return x;
}

static km_value *run_layer(sequence *run, km_cell_class class, km_value *x)
{
    km_call *call = run->call;
    if (class == KM_CELL_GIVEN) return run_cell_layer(run, km_required_child(call, "cell"), x, 0);
    static const char *const names[] = {
        [KM_CELL_SIMPLE] = "simple_rnn_cell",
        [KM_CELL_GRU] = "gru_cell",
        [KM_CELL_LSTM] = "lstm_cell",
    };
    const char *name = class <= KM_CELL_LSTM ? names[class] : "conv_lstm_cell";
    km_layer *holder = km_is_cudnn(class) ? call->layer : km_child(call->layer, "cell", name, NULL);
    return run_keras_cell(run, call, holder, class, x);
}

km_sequence_arguments km_read_sequence_arguments(km_call *call)
{
    km_program *p = call->p;
    km_sequence_arguments found = {0};
    km_list inputs = {0};
    const km_arg *first = km_main_argument(call);
    km_arg_flatten(p->arena, first ? first : km_first_input(call), &inputs);
    int constants = km_option_integer(call, "num_constants", 0);
    found.constants = km_argument(call, -1, "constants");
    if (inputs.count < 1 || constants < 0 || (!found.constants && constants >= inputs.count))
        km_fail(KM_BAD_CONFIG, "expected a sequence, then any states and constants");
    if (constants && !found.constants) {
        km_arg *list = KM_NEW(p->arena, km_arg);
        *list = km_list_arg(p, constants);
        inputs.count -= constants;
        for (int i = 0; i < constants; i++)
            list->items[i] = *(km_arg *)inputs.items[inputs.count + i];
        found.constants = list;
    }
    found.input = *(km_arg *)inputs.items[0];
    const km_arg *initial = km_argument(
        call, km_keras_has(call, KM_STATE_IS_SECOND_ARGUMENT) ? 1 : -1, "initial_state");
    if (inputs.count > 1) /* Keras 2 lists the states among the inputs */
        found.states = (km_list){inputs.items + 1, inputs.count - 1, inputs.count - 1};
    else if (initial)
        km_arg_flatten(p->arena, initial, &found.states);
    /* Keras 3 hands an input's own mask only to a call that has no other tensor. */
    bool is_lost = km_keras_has(call, KM_STATES_HIDE_MASK) && found.states.count &&
                   !km_mask_argument(call, -1, "mask");
    found.mask = is_lost ? NULL : found.input.mask;
    return found;
}

static bool is_in_bidirectional(const km_layer *layer)
{
    return layer->parent && layer->parent->kind &&
           layer->parent->kind->lower == km_lower_bidirectional;
}

/* `y` is in the input's order. Keras gives the order of the steps, which Bidirectional undoes. */
static km_arg shape_output(sequence *run, km_value *y, km_value *mask)
{
    km_call *call = run->call;
    km_program *p = call->p;
    if (!km_option_flag(call, "return_sequences", false)) {
        int last = run->backwards ? 0 : km_size_plus(km_dim(y, 1), -1);
        return km_tensor_arg(km_from_channels_last(call, at_step(p, y, last)));
    }
    if (run->backwards != km_equal(call->layer->attribute, "backward_layer"))
        y = km_reverse(p, y, 1);
    y = km_is_channels_first(call) ? km_move_axis(p, y, -1, 2) : y;
    y = km_option_flag(call, "time_major", false) ? km_move_axis(p, y, 0, 1) : y;
    return km_masked_arg(y, km_keras_has(call, KM_SEQUENCE_LAYERS_DROP_MASK) ? NULL : mask);
}

static km_value *batch_major_input(sequence *run, km_cell_class class, const km_arg *input)
{
    km_call *call = run->call;
    km_program *p = call->p;
    km_value *x = km_cast(p, input->value, KM_FLOAT32);
    int rank = 3 + km_spatial_axes(class);
    if (class == KM_CELL_GIVEN ? km_rank(x) < rank : km_rank(x) != rank) {
        km_fail(KM_BAD_CONFIG, "expected an input with %d axes, found the shape %S", rank,
                &x->shape);
    }
    if (run->mask && km_rank(run->mask) == 3) run->mask = km_squeeze(p, run->mask, -1);
    if (km_option_flag(call, "time_major", false)) {
        x = km_move_axis(p, x, 0, 1);
        run->mask = run->mask ? km_move_axis(p, run->mask, 0, 1) : NULL;
    }
    if (km_dim(x, 1) == 0)
        km_fail(KM_BAD_INPUT, "expected at least one step, found the shape %S", &x->shape);
    return km_is_channels_first(call) ? km_move_axis(p, x, 2, -1) : x;
}

km_arg km_lower_rnn(km_call *call)
{
    km_program *p = call->p;
    km_cell_class class = (km_cell_class)call->layer->kind->variant;
    km_sequence_arguments arguments = km_read_sequence_arguments(call);
    const char *zeroes =
        is_in_bidirectional(call->layer) ? "return_sequences" : "zero_output_for_mask";
    sequence run = {
        .call = call,
        .mask = arguments.mask,
        .backwards = km_option_flag(call, "go_backwards", false),
        .zeroes_masked = km_option_flag(call, zeroes, false),
        .initial = arguments.states,
        .constants = arguments.constants,
    };
    km_value *y = run_layer(&run, class, batch_major_input(&run, class, &arguments.input));
    if (run.initial.count && run.initial.count != run.final.count) {
        km_fail(KM_BAD_CONFIG, "expected %d initial state(s), found %d", run.final.count,
                run.initial.count);
    }
    for (int i = 0; i < run.kept.count; i++) km_assign(p, run.kept.items[i], run.final.items[i]);
    km_arg output = shape_output(&run, y, arguments.input.mask);
    if (!km_option_flag(call, "return_state", false)) return output;
    km_arg outputs = km_list_arg(p, 1 + run.final.count);
    outputs.items[0] = output;
    for (int i = 0; i < run.final.count; i++)
        outputs.items[i + 1] = km_tensor_arg(km_from_channels_last(call, run.final.items[i]));
    return outputs;
}

#define CELL                                                                                       \
    KM_BIASED_OPTIONS                                                                              \
    "units recurrent_activation unit_forget_bias dropout recurrent_dropout implementation "        \
    "reset_after seed use_cudnn consume_less enable_caching_device "
#define SEQUENCE                                                                                   \
    "return_sequences return_state go_backwards stateful unroll time_major zero_output_for_mask "
#define CONV_CELL CELL KM_WINDOW_OPTIONS "filters"

static const km_layer_kind LAYERS[] = {
    {"SimpleRNN", km_lower_rnn, KM_CELL_SIMPLE, 0, SEQUENCE CELL},
    {"GRU", km_lower_rnn, KM_CELL_GRU, 0, SEQUENCE CELL},
    {"LSTM", km_lower_rnn, KM_CELL_LSTM, 0, SEQUENCE CELL},
    {"ConvLSTM1D", km_lower_rnn, KM_CELL_CONV_1D, 0, SEQUENCE CONV_CELL},
    {"ConvLSTM2D", km_lower_rnn, KM_CELL_CONV_2D, 0, SEQUENCE CONV_CELL},
    {"ConvLSTM3D", km_lower_rnn, KM_CELL_CONV_3D, 0, SEQUENCE CONV_CELL},
    /* TensorFlow.js saves the cell's options in the layer too. */
    {"RNN", km_lower_rnn, KM_CELL_GIVEN, 0, SEQUENCE "cell num_constants cells " CELL},
    {"SimpleRNNCell", lower_cell, KM_CELL_SIMPLE, 0, CELL},
    {"GRUCell", lower_cell, KM_CELL_GRU, 0, CELL},
    {"LSTMCell", lower_cell, KM_CELL_LSTM, 0, CELL},
    {"StackedRNNCells", lower_cell, KM_CELL_STACK, 0, "cells"},
    {0},
};
const km_feature km_recurrent_layers = {km_layers_role, LAYERS, "Recurrent"};

static const km_layer_kind CUDNN[] = {
    {"UnifiedGRU", km_lower_rnn, KM_CELL_GRU, 0, SEQUENCE CELL}, /* TensorFlow 2's previews */
    {"UnifiedLSTM", km_lower_rnn, KM_CELL_LSTM, 0, SEQUENCE CELL},
    {"CuDNNGRU", km_lower_rnn, KM_CELL_CUDNN_GRU, 0, SEQUENCE "units"},
    {"CuDNNLSTM", km_lower_rnn, KM_CELL_CUDNN_LSTM, 0, SEQUENCE "units unit_forget_bias"},
    {0},
};
const km_feature km_cudnn_layers = {km_layers_role, CUDNN, "Recurrent"};
