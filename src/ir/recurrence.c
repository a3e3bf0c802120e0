/* The time loop of SimpleRNN, LSTM and GRU. */
#include "ir/build.h"

static km_value *checked(km_program *p, km_value *value, km_dtype dtype, km_shape shape,
                         const char *what)
{
    if (value && !km_shapes_agree(&value->shape, &shape))
        km_fail(KM_BAD_CONFIG, "expected %s of shape %S, but found %S.", what, &shape,
                &value->shape);
    return value ? km_cast(p, value, dtype) : NULL;
}

km_value *km_recur(km_program *p, km_recurrence *given)
{
    km_cell cell = given->direction.cell;
    int batch = km_dim(given->projected, 0), steps = km_dim(given->projected, 1);
    int units = km_dim(given->kernel, 0), width = km_size_times(units, km_gate_count(cell));
    km_shape state = KM_SHAPE(batch, units);
    km_value *kernel = checked(p, given->kernel, KM_FLOAT32, KM_SHAPE(units, width), "a kernel");
    km_value *bias = given->bias ? km_reshape(p, given->bias, KM_SHAPE(width)) : NULL;
    km_value *inputs[KM_RECURRENCE_INPUTS] = {
        [KM_PROJECTED] =
            checked(p, given->projected, KM_FLOAT32, KM_SHAPE(batch, steps, width), "inputs"),
        [KM_RECURRENT_KERNEL] = kernel,
        [KM_RECURRENT_BIAS] = checked(p, bias, KM_FLOAT32, KM_SHAPE(width), "a bias"),
        [KM_STEP_MASK] = checked(p, given->mask, KM_BOOL, KM_SHAPE(batch, steps), "a mask"),
        [KM_HIDDEN] = checked(p, given->state[0], KM_FLOAT32, state, "a state"),
        [KM_CARRY] = checked(p, given->state[1], KM_FLOAT32, state, "a state"),
    };
    if (!given->kernel->is_static) km_fail(KM_UNSUPPORTED, "a recurrent kernel must be a weight.");
    if (cell == KM_GRU_RESET_BEFORE) {
        inputs[KM_RECURRENT_KERNEL] = km_slice(p, kernel, 1, 0, 2 * units, 1);
        inputs[KM_CANDIDATE_KERNEL] = km_slice(p, kernel, 1, 2 * units, units, 1);
    }
    km_recurring recurring = {.count = 1, .directions = {given->direction}};
    km_step *step =
        km_step_begin(p, KM_RECURRENCE, inputs, KM_RECURRENCE_INPUTS, KM_ATTRIBUTES(recurring));
    km_step_output(step, KM_FLOAT32, KM_SHAPE(batch, steps, units));
    given->state[0] = km_step_output(step, KM_FLOAT32, state);
    given->state[1] = km_step_output(step, KM_FLOAT32, state);
    if (cell != KM_LSTM) given->state[1] = NULL;
    step->keeps_rows = true;
    return km_step_end(step);
}
