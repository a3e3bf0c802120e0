/* Casts, selection and scalar functions. */
#include "cpu/internal.h"
#include "cpu/walk.h"

#include <string.h>

km_dtype km_wider(km_dtype first, km_dtype second)
{
    if (first == second || second == KM_BOOL || first >= KM_STRING) return first;
    if (first == KM_BOOL || second >= KM_STRING) return second;
    if (first == KM_FLOAT32 || second == KM_FLOAT32) return KM_FLOAT32;
    bool needs_64 =
        first == KM_INT64 || second == KM_INT64 || first == KM_UINT32 || second == KM_UINT32;
    return needs_64 ? KM_INT64 : KM_INT32;
}

static void run_cast(km_step *step)
{
    const km_value *in = step->inputs[0];
    km_value *out = step->outputs[0];
    int count = km_count(out);
    if (in->dtype == KM_UINT8 && out->dtype == KM_FLOAT32) {
        km_floats_from_bytes(in->data, out->data, count);
        return;
    }
    bool tests_floats = in->dtype == KM_FLOAT32 && out->dtype == KM_BOOL;
    for (int i = 0; i < count; i++)
        km_store_integer(out->dtype, out->data, i,
                         tests_floats ? ((float *)in->data)[i] != 0
                                      : km_load_integer(in->dtype, in->data, i));
}

km_value *km_cast(km_program *p, km_value *x, km_dtype dtype)
{
    static const km_op op = {"cast", run_cast};
    if (x->dtype == dtype) return x;
    if (x->dtype >= KM_STRING || dtype >= KM_STRING)
        km_fail(KM_BAD_CONFIG, "expected %T, but found %T.", dtype, x->dtype);
    km_value *result = km_emit(p, &op, &x, 1, NULL, 0, dtype, x->shape);
    for (int i = 0; result->is_partial && i < km_count(result); i++)
        km_store_integer(dtype, result->data, i, km_known_integer(x, i));
    return km_keeping_rows(result, true);
}

static void select_block(const km_block *block, const km_step *step)
{
    int size = km_dtype_size(step->outputs[0]->dtype);
    for (int row = 0; row < block->rows; row++) {
        for (int column = 0; column < block->columns; column++) {
            int chosen = *(uint8_t *)km_block_at(block, 1, row, column) ? 2 : 3;
            void *to = km_block_at(block, 0, row, column);
            const void *from = km_block_at(block, chosen, row, column);
            if (size == 4)
                *(uint32_t *)to = *(const uint32_t *)from;
            else
                memcpy(to, from, size);
        }
    }
}

static void run_select(km_step *step) { km_run_broadcast(step, select_block); }

km_value *km_select(km_program *p, km_value *condition, km_value *yes, km_value *no)
{
    static const km_op op = {"select", run_select, km_prepare_broadcast};
    km_dtype dtype = km_wider(yes->dtype, no->dtype);
    km_shape shape = km_broadcast_shapes(&yes->shape, &no->shape);
    shape = km_broadcast_shapes(&condition->shape, &shape);
    km_value *inputs[] = {km_cast(p, condition, KM_BOOL), km_cast(p, yes, dtype),
                          km_cast(p, no, dtype)};
    return km_keeping_rows(km_emit(p, &op, inputs, 3, NULL, 0, dtype, shape), true);
}

static void run_apply(km_step *step)
{
    float (*function)(float) = *(float (**)(float))step->options;
    const float *in = step->inputs[0]->data;
    float *out = step->outputs[0]->data;
    for (int i = km_count(step->outputs[0]); i--;) out[i] = function(in[i]);
}

km_value *km_apply(km_program *p, float (*function)(float), km_value *x)
{
    static const km_op op = {"function", run_apply, NULL, KM_OP_IN_PLACE};
    x = km_cast(p, x, KM_FLOAT32);
    return km_keeping_rows(km_emit(p, &op, &x, 1, KM_OPTIONS(function), KM_FLOAT32, x->shape),
                           true);
}

static void apply_to_block(const km_block *block, const km_step *step)
{
    float (*function)(float, float) = *(float (**)(float, float))step->options;
    for (int row = 0; row < block->rows; row++)
        for (int column = 0; column < block->columns; column++)
            *(float *)km_block_at(block, 0, row, column) =
                function(*(float *)km_block_at(block, 1, row, column),
                         *(float *)km_block_at(block, 2, row, column));
}

static void run_apply_pair(km_step *step) { km_run_broadcast(step, apply_to_block); }

km_value *km_apply_pair(km_program *p, float (*function)(float, float), km_value *a, km_value *b)
{
    static const km_op op = {"function", run_apply_pair, km_prepare_broadcast, KM_OP_IN_PLACE};
    km_shape shape = km_broadcast_shapes(&a->shape, &b->shape);
    km_value *inputs[] = {km_cast(p, a, KM_FLOAT32), km_cast(p, b, KM_FLOAT32)};
    return km_keeping_rows(km_emit(p, &op, inputs, 2, KM_OPTIONS(function), KM_FLOAT32, shape),
                           true);
}
