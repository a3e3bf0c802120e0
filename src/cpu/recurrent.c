/* The time loop of SimpleRNN, LSTM and GRU. The inputs were projected beforehand, all at once. */
#include "cpu/jobs.h"
#include "cpu/kernels/elementwise.h"
#include "cpu/kernels/gates.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/strips.h"
#include "cpu/statics.h"

#include <string.h>

/* The values of a kernel that stays in the second-level cache, and is worth a copy in strips. */
enum { MOST_STRIP_FLOATS = 256 * 1024 };

typedef struct {
    km_direction direction;
    km_value *const *inputs, *const *outputs; /* its own part of the job's */
    int batch, steps, units, width;
    int tasks, task_rows;
    bool has_strips;
    const float *kernel, *candidate_kernel;
} recurrence;

static int first_width(const recurrence *r)
{
    return r->direction.cell == KM_GRU_RESET_BEFORE ? 2 * r->units : r->width;
}

static void pack_strips(const km_form *form, const float *plain, float *out)
{
    km_pack_strips(plain, form->rows, form->columns, out);
}

static void prepare_kernel(km_program *p, km_job *job, recurrence *r, int input)
{
    km_form form = {.make = pack_strips, .rows = r->units, .columns = first_width(r)};
    uint64_t floats = (uint64_t)r->units * km_round_up(form.columns, KM_STRIP);
    r->has_strips = r->task_rows == 1 && floats <= MOST_STRIP_FLOATS;
    job->packed |= 1U << input;
    r->kernel = r->has_strips ? km_derived(p, job->inputs[input], &form, floats)
                              : km_packed_input(job, input, r->units, form.columns);
}

static void prepare_recurrence(km_program *p, km_job *job)
{
    const km_recurring *recurring = job->attributes;
    uint64_t scratch_floats = 0;
    for (int i = 0; i < recurring->count; i++) {
        recurrence *r = (recurrence *)job->prepared + i;
        int first = i * KM_RECURRENCE_INPUTS;
        r->direction = recurring->directions[i];
        r->inputs = job->inputs + first;
        r->outputs = job->outputs + i * KM_RECURRENCE_OUTPUTS;
        r->batch = km_dim(r->inputs[KM_PROJECTED], 0);
        r->steps = km_dim(r->inputs[KM_PROJECTED], 1);
        r->width = km_dim(r->inputs[KM_PROJECTED], 2);
        r->units = km_dim(r->inputs[KM_RECURRENT_KERNEL], 0);
        if (r->inputs[KM_CANDIDATE_KERNEL])
            r->candidate_kernel =
                km_packed_input(job, first + KM_CANDIDATE_KERNEL, r->units, r->units);
        double flops = 2.0 * r->batch * r->steps * r->units * r->width;
        job->flops += flops;
        r->task_rows = km_min(km_divide_up(r->batch, km_threads_for(flops)), 4 * km_tile_rows());
        r->tasks = km_divide_up(r->batch, r->task_rows);
        prepare_kernel(p, job, r, first + KM_RECURRENT_KERNEL);
        uint64_t floats = (uint64_t)r->task_rows * (r->width + r->units) + KM_STRIP;
        if (floats > scratch_floats) scratch_floats = floats;
    }
    km_reserve_scratch(job, scratch_floats);
}

static void add(const float *a, const float *b, float *out, int count)
{
    km_combine_floats(KM_ADD, a, b, out, count);
}

static void activate(const km_activation *activation, float *values, int count)
{
    km_activate_floats(activation, values, values, count);
}

/* `gates` holds hidden . kernel, and `input` this step's projection. */
static void advance(const recurrence *r, float *gates, const float *input, float *hidden,
                    float *carry)
{
    int units = r->units;
    float *second = gates + units;
    float *third = second + units;
    if (r->direction.cell == KM_SIMPLE_RNN) {
        add(gates, input, hidden, units);
        activate(&r->direction.activation, hidden, units);
    } else if (r->direction.cell == KM_LSTM && r->direction.activation.kind == KM_TANH &&
               r->direction.gate_activation.kind == KM_SIGMOID) {
        km_advance_lstm(gates, input, hidden, carry, units);
    } else if (r->direction.cell == KM_LSTM) {
        add(gates, input, gates, r->width);
        activate(&r->direction.gate_activation, gates, 2 * units);
        activate(&r->direction.activation, third, units);
        activate(&r->direction.gate_activation, third + units, units);
        km_sum_of_products(gates, third, second, carry, carry, units);
        km_activate_floats(&r->direction.activation, carry, third, units);
        km_combine_floats(KM_MULTIPLY, third + units, third, hidden, units);
    } else {
        if (r->direction.cell == KM_GRU_RESET_AFTER) {
            if (r->inputs[KM_RECURRENT_BIAS])
                add(gates, r->inputs[KM_RECURRENT_BIAS]->data, gates, r->width);
            add(gates, input, gates, 2 * units);
            activate(&r->direction.gate_activation, gates, 2 * units);
            km_multiply_add(second, third, input + 2 * (size_t)units, third, units);
        } else {
            add(third, input + 2 * (size_t)units, third, units);
        }
        activate(&r->direction.activation, third, units);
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
        add(own, inputs + row * r->steps * r->width, own, 2 * r->units);
        activate(&r->direction.gate_activation, own, 2 * r->units);
        km_combine_floats(KM_MULTIPLY, own + units, hidden + row * units, reset + row * units,
                          r->units);
    }
    km_product product =
        km_plain_product(r->units, r->candidate_kernel, r->units, gates + 2 * units, r->width);
    km_multiply_rows(&product, reset, units, rows);
}

static void copy_or_zero(float *to, const float *from, size_t count)
{
    if (from)
        km_copy_floats(from, to, (int)count);
    else
        memset(to, 0, count * sizeof(float));
}

static void run_rows(const recurrence *r, int task, float *gates)
{
    size_t units = r->units;
    size_t first = (size_t)task * r->task_rows;
    int rows = km_min(r->task_rows, r->batch - (int)first);
    float *state[2];
    for (int i = 0; i < 2; i++) {
        const km_value *given = r->inputs[KM_HIDDEN + i];
        state[i] = (float *)r->outputs[KM_FINAL_HIDDEN + i]->data + first * units;
        copy_or_zero(state[i], given ? (float *)given->data + first * units : NULL, rows * units);
    }

    const uint8_t *mask = r->inputs[KM_STEP_MASK] ? r->inputs[KM_STEP_MASK]->data : NULL;
    km_product product = km_plain_product(r->units, r->kernel, first_width(r), gates, r->width);
    for (int turn = 0; turn < r->steps; turn++) {
        size_t at = first * r->steps + (r->direction.backwards ? r->steps - 1 - turn : turn);
        const float *inputs = r->inputs[KM_PROJECTED]->data;
        /* What the last step read last is still in the nearest cache. */
        product.runs_backwards = turn % 2;
        if (r->has_strips)
            km_multiply_strips(state[0], r->kernel, r->units, product.columns, gates,
                               product.runs_backwards);
        else
            km_multiply_rows(&product, state[0], units, rows);
        if (r->direction.cell == KM_GRU_RESET_BEFORE)
            reset_first(r, gates, inputs + at * r->width, state[0], rows);
        for (size_t row = 0; row < rows; row++, at += r->steps) {
            float *out = (float *)r->outputs[KM_SEQUENCE]->data + at * units;
            const float *result = state[0] + row * units;
            if (!mask || mask[at])
                advance(r, gates + row * r->width, inputs + at * r->width, state[0] + row * units,
                        state[1] + row * units);
            else
                result = r->direction.zeroes_masked || !turn ? NULL
                         : r->direction.backwards            ? out + units
                                                             : out - units;
            copy_or_zero(out, result, units);
        }
    }
}

static void run_task(void *context, int task, int thread)
{
    const km_job *job = context;
    const recurrence *r = job->prepared;
    if (task >= r->tasks) task -= r++->tasks;
    run_rows(r, task, km_thread_scratch(job, thread));
}

static void run_recurrence(km_job *job)
{
    const recurrence *r = job->prepared;
    km_parallel(run_task, job, r[0].tasks + r[1].tasks, km_threads_for(job->flops));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_RECURRENCE, run_recurrence, prepare_recurrence, 2 * sizeof(recurrence)},
    {0},
};
const km_feature km_cpu_recurrence = {km_cpu_role, PRIMITIVES};
