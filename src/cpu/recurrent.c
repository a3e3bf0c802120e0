/* The time loop of SimpleRNN, LSTM and GRU. The inputs were projected beforehand, all at once. */
#include "base/parallel.h"
#include "cpu/internal.h"
#include "cpu/kernels/gates.h"
#include "cpu/kernels/gemm.h"
#include "cpu/statics.h"

#include <string.h>

/* CANDIDATE_KERNEL is split off for the GRU that resets before it multiplies. */
enum { PROJECTED, KERNEL, CANDIDATE_KERNEL, BIAS, MASK, HIDDEN, CARRY, INPUT_COUNT };
enum { SEQUENCE, FINAL_HIDDEN, FINAL_CARRY, OUTPUT_COUNT };

typedef struct {
    km_cell cell;
    km_activation activation, gate_activation;
    int backwards, zeroes_masked;
    int batch, steps, units, width;
    int task_rows;
    const float *packed[2];
} recurrence;

static int first_width(const recurrence *r)
{
    return r->cell == KM_GRU_RESET_BEFORE ? 2 * r->units : r->width;
}

static void prepare_recurrence(km_program *p, km_step *step)
{
    recurrence *r = step->options;
    for (int i = 0; i < 2 && step->inputs[KERNEL + i]; i++) {
        r->packed[i] =
            km_packed(p, step->inputs[KERNEL + i], r->units, i ? r->units : first_width(r));
        step->inputs[KERNEL + i] = NULL;
    }
    step->flops = 2.0 * r->batch * r->steps * r->units * r->width;
    r->task_rows = km_min(km_divide_up(r->batch, km_threads_for(step->flops)), 4 * km_tile_rows());
    km_reserve_scratch(step, (uint64_t)r->task_rows * (r->width + r->units));
}

static void activate(const km_activation *activation, float *values, int count)
{
    km_activate_floats(activation, values, values, count);
}

/* `gates` holds hidden . kernel, and `input` this step's projection. */
static void advance(const km_step *step, float *gates, const float *input, float *hidden,
                    float *carry)
{
    const recurrence *r = step->options;
    int units = r->units;
    float *second = gates + units;
    float *third = second + units;
    if (r->cell == KM_SIMPLE_RNN) {
        km_add_floats(gates, input, hidden, units);
        activate(&r->activation, hidden, units);
    } else if (r->cell == KM_LSTM && r->activation.kind == KM_TANH &&
               r->gate_activation.kind == KM_SIGMOID) {
        km_advance_lstm(gates, input, hidden, carry, units);
    } else if (r->cell == KM_LSTM) {
        km_add_floats(gates, input, gates, r->width);
        activate(&r->gate_activation, gates, 2 * units);
        activate(&r->activation, third, units);
        activate(&r->gate_activation, third + units, units);
        km_sum_of_products(gates, third, second, carry, carry, units);
        km_activate_floats(&r->activation, carry, third, units);
        km_multiply_add(third + units, third, NULL, hidden, units);
    } else {
        if (r->cell == KM_GRU_RESET_AFTER) {
            if (step->inputs[BIAS]) km_add_floats(gates, step->inputs[BIAS]->data, gates, r->width);
            km_add_floats(gates, input, gates, 2 * units);
            activate(&r->gate_activation, gates, 2 * units);
            km_multiply_add(second, third, input + 2 * (size_t)units, third, units);
        } else {
            km_add_floats(third, input + 2 * (size_t)units, third, units);
        }
        activate(&r->activation, third, units);
        km_interpolate(gates, third, hidden, units);
    }
}

/* Fills the third of each row's gates with (reset * hidden) . candidate kernel. */
static void reset_first(const recurrence *r, float *gates, const float *inputs, const float *hidden,
                        int rows)
{
    size_t units = r->units;
    float *reset = gates + (size_t)r->task_rows * r->width;
    for (size_t row = 0; row < rows; row++) {
        float *own = gates + row * r->width;
        km_add_floats(own, inputs + row * r->steps * r->width, own, 2 * r->units);
        activate(&r->gate_activation, own, 2 * r->units);
        km_multiply_add(own + units, hidden + row * units, NULL, reset + row * units, r->units);
    }
    km_product product = {1,        r->units,           r->packed[1], r->units, gates + 2 * units,
                          r->width, km_plain_epilogue()};
    km_multiply_rows(&product, reset, units, rows);
}

static void copy_or_zero(float *to, const float *from, size_t count)
{
    if (from)
        km_add_floats(from, NULL, to, (int)count);
    else
        memset(to, 0, count * sizeof(float));
}

static void run_rows(void *context, int task, int thread)
{
    const km_step *step = context;
    const recurrence *r = step->options;
    size_t units = r->units;
    size_t first = (size_t)task * r->task_rows;
    int rows = km_min(r->task_rows, r->batch - (int)first);
    float *state[2];
    for (int i = 0; i < 2; i++) {
        const km_value *given = step->inputs[HIDDEN + i];
        state[i] = (float *)step->outputs[FINAL_HIDDEN + i]->data + first * units;
        copy_or_zero(state[i], given ? (float *)given->data + first * units : NULL, rows * units);
    }
    float *gates = km_thread_scratch(step, thread);
    const uint8_t *mask = step->inputs[MASK] ? step->inputs[MASK]->data : NULL;
    km_product product = {1,     r->units, r->packed[0],       first_width(r),
                          gates, r->width, km_plain_epilogue()};
    for (int turn = 0; turn < r->steps; turn++) {
        size_t at = first * r->steps + (r->backwards ? r->steps - 1 - turn : turn);
        const float *inputs = step->inputs[PROJECTED]->data;
        km_multiply_rows(&product, state[0], units, rows);
        if (r->cell == KM_GRU_RESET_BEFORE)
            reset_first(r, gates, inputs + at * r->width, state[0], rows);
        for (size_t row = 0; row < rows; row++, at += r->steps) {
            float *out = (float *)step->outputs[SEQUENCE]->data + at * units;
            const float *result = state[0] + row * units;
            if (!mask || mask[at])
                advance(step, gates + row * r->width, inputs + at * r->width,
                        state[0] + row * units, state[1] + row * units);
            else
                result = r->zeroes_masked || !turn ? NULL
                         : r->backwards            ? out + units
                                                   : out - units;
            copy_or_zero(out, result, units);
        }
    }
}

static int count_tasks(const km_step *step)
{
    const recurrence *r = step->options;
    return km_divide_up(r->batch, r->task_rows);
}

static void run_recurrence(km_step *step)
{
    km_parallel(run_rows, step, count_tasks(step), km_threads_for(step->flops));
}

const km_op km_recurrence_op = {"recurrence", run_recurrence, prepare_recurrence};

/* A pair's options are its two steps, whose inputs are parts of its own. */
static void prepare_pair(km_program *p, km_step *step)
{
    km_step **halves = step->options;
    for (int i = 0; i < 2; i++) {
        prepare_recurrence(p, halves[i]);
        step->flops += halves[i]->flops;
        if (halves[i]->scratch_bytes > step->scratch_bytes)
            step->scratch_bytes = halves[i]->scratch_bytes;
    }
}

static void run_half(void *context, int task, int thread)
{
    km_step **halves = context;
    int second = task - count_tasks(halves[0]);
    run_rows(halves[second >= 0], second >= 0 ? second : task, thread);
}

static void run_pair(km_step *step)
{
    km_step **halves = step->options;
    for (int i = 0; i < 2; i++) {
        halves[i]->scratch = step->scratch;
        halves[i]->scratch_bytes = step->scratch_bytes;
    }
    km_parallel(run_half, halves, count_tasks(halves[0]) + count_tasks(halves[1]),
                km_threads_for(step->flops));
}

km_step *km_pair_recurrences(km_program *p, km_step *first, km_step *second)
{
    static const km_op op = {"recurrence", run_pair, prepare_pair};
    km_step *halves[] = {first, second};
    km_value *inputs[2 * INPUT_COUNT] = {0};
    km_step *pair = km_step_begin(p, &op, inputs, 2 * INPUT_COUNT, KM_OPTIONS(halves));
    pair->origin = first->origin;
    if (second->origin) km_list_add(p->arena, &pair->fused, (void *)second->origin);
    pair->outputs = KM_ARRAY(p->arena, km_value *, 2 * OUTPUT_COUNT);
    for (int i = 0; i < 2; i++) {
        halves[i]->inputs =
            memcpy(pair->inputs + i * INPUT_COUNT, halves[i]->inputs, INPUT_COUNT * sizeof(void *));
        for (int at = 0; at < OUTPUT_COUNT; at++) {
            pair->outputs[pair->output_count++] = halves[i]->outputs[at];
            halves[i]->outputs[at]->producer = pair;
        }
    }
    return pair;
}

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
    static const int GATES[] = {1, 4, 3, 3};
    recurrence r = {given->cell,
                    given->activation,
                    given->gate_activation,
                    given->backwards,
                    given->zeroes_masked,
                    km_dim(given->projected, 0),
                    km_dim(given->projected, 1),
                    km_dim(given->kernel, 0)};
    r.width = km_size_times(r.units, GATES[r.cell]);
    km_shape state = KM_SHAPE(r.batch, r.units);
    km_value *inputs[INPUT_COUNT] = {
        checked(p, given->projected, KM_FLOAT32, KM_SHAPE(r.batch, r.steps, r.width), "inputs"),
        checked(p, given->kernel, KM_FLOAT32, KM_SHAPE(r.units, r.width), "a kernel"),
        NULL,
        given->bias ? checked(p, km_reshape(p, given->bias, KM_SHAPE(r.width)), KM_FLOAT32,
                              KM_SHAPE(r.width), "a bias")
                    : NULL,
        checked(p, given->mask, KM_BOOL, KM_SHAPE(r.batch, r.steps), "a mask"),
        checked(p, given->state[0], KM_FLOAT32, state, "a state"),
        checked(p, given->state[1], KM_FLOAT32, state, "a state")};
    if (!inputs[KERNEL]->is_static) km_fail(KM_UNSUPPORTED, "a recurrent kernel must be a weight.");
    if (r.cell == KM_GRU_RESET_BEFORE) {
        inputs[CANDIDATE_KERNEL] = km_slice(p, inputs[KERNEL], 1, 2 * r.units, r.units, 1);
        inputs[KERNEL] = km_slice(p, inputs[KERNEL], 1, 0, 2 * r.units, 1);
    }
    km_step *step = km_step_begin(p, &km_recurrence_op, inputs, INPUT_COUNT, KM_OPTIONS(r));
    km_step_output(step, KM_FLOAT32, KM_SHAPE(r.batch, r.steps, r.units));
    given->state[0] = km_step_output(step, KM_FLOAT32, state);
    given->state[1] = km_step_output(step, KM_FLOAT32, state);
    if (r.cell != KM_LSTM) given->state[1] = NULL;
    step->keeps_rows = true;
    return km_step_end(step);
}
