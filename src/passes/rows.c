/*
 * Whether a batch can run in slices. Each value that depends on the batch must have it as its only
 * unknown size, on axis 0, and each step must keep that axis's rows apart. A reshape may split a
 * sample into several rows, which `rows_per_sample` follows.
 */
#include "passes/passes.h"

/* The elements in a row, or 0 unless axis 0 alone is unknown. */
static int64_t row_size(const km_value *value)
{
    if (!value->shape.rank || value->shape.dims[0] != KM_UNKNOWN) return 0;
    int64_t size = 1;
    for (int axis = 1; axis < value->shape.rank; axis++) {
        if (value->shape.dims[axis] == KM_UNKNOWN) return 0;
        size *= value->shape.dims[axis];
    }
    return size;
}

/* What the step's batched inputs agree on: 0 when there are none, -1 when they differ. */
static int64_t shared_rows(const km_step *step)
{
    int64_t rows = 0;
    for (int i = 0; i < step->input_count; i++) {
        int64_t own = step->inputs[i] ? step->inputs[i]->rows_per_sample : 0;
        if (own && rows && own != rows) return -1;
        if (own) rows = own;
    }
    return rows;
}

static bool follow(const km_step *step, int64_t *largest)
{
    int64_t rows = shared_rows(step);
    if (rows < 0 || step->flags & (KM_IS_IMPURE | KM_HAS_EFFECT)) return false;
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        if (!rows && km_shape_is_known(&output->shape)) continue;
        int64_t size = row_size(output);
        /* A fill is the same in every row; anything else made to the batch's size may not be. */
        if (!size || !step->keeps_rows || (!rows && step->primitive != KM_BROADCAST)) return false;
        output->rows_per_sample = rows ? rows : 1;
        if (step->primitive == KM_VIEW) {
            int64_t sample = rows * row_size(step->inputs[0]);
            if (sample % size) return false;
            output->rows_per_sample = sample / size;
        }
        if (output->rows_per_sample * size > *largest) *largest = output->rows_per_sample * size;
    }
    return true;
}

int64_t km_independent_row_size(km_program *p)
{
    km_prune(p);
    int64_t largest = 1;
    KM_EACH (km_value, input, p->inputs) {
        input->rows_per_sample = 1;
        if (row_size(input) > largest) largest = row_size(input);
    }
    KM_EACH (km_step, step, p->steps)
        if (!follow(step, &largest)) return 0;
    KM_EACH (km_value, output, p->outputs)
        if (output->rows_per_sample != 1) return 0;
    return largest;
}
