/* Comparing indices with 0, 1, 2... to choose one of two numbers: a fill, and a store for each row.
 */
#include "cpu/jobs.h"
#include "cpu/kernels/bins.h"
#include "cpu/kernels/elementwise.h"
#include "cpu/statics.h"

#include <string.h>

enum { CHUNK_VALUES = 16384, FEWEST_CLASSES = 16 };

typedef struct {
    const km_value *indices;
    const void *on, *off;
    int classes, chunk_rows;
} one_hot;

/* Negative for a float that is not whole. */
static int64_t index_at(const km_value *x, int at)
{
    int64_t index = km_load_integer(x->dtype, x->data, at);
    return x->dtype != KM_FLOAT32 || ((const float *)x->data)[at] == (float)index ? index : -1;
}

static bool counts_up(km_program *p, km_value *x, int count)
{
    if (!x->is_static || !km_rank(x) || km_count(x) != count || km_dim(x, -1) != count)
        return false;
    km_resolve(p, x);
    for (int i = 0; i < count; i++)
        if (index_at(x, i) != i) return false;
    return true;
}

/* The data of an operand that is one constant, or NULL. */
static const void *scalar_at(const km_job *job, int operand)
{
    const km_value *x = operand < KM_MAX_OPERANDS ? job->inputs[operand] : NULL;
    return x && x->is_constant && km_count(x) == 1 ? x->data : NULL;
}

static void run_chunk(void *context, int chunk, int thread)
{
    (void)thread;
    const km_job *job = context;
    const one_hot *hot = job->prepared;
    int first = chunk * hot->chunk_rows;
    int rows = km_min(hot->chunk_rows, km_count(hot->indices) - first);
    uint32_t *out = (uint32_t *)job->outputs[0]->data + (size_t)first * hot->classes;
    km_block filling = {
        .data = {(char *)out, (char *)hot->off},
        .column_stride = {sizeof *out},
        .rows = 1,
        .columns = rows * hot->classes,
    };
    /* The host fills whole cache lines without reading them first. */
    if (*(const uint32_t *)hot->off)
        km_copy_block(&filling, sizeof *out);
    else
        memset(out, 0, filling.columns * sizeof *out);
    int row = 0;
    if (hot->indices->dtype == KM_FLOAT32)
        row = km_mark_classes((const float *)hot->indices->data + first, rows, hot->classes,
                              hot->on, hot->off, (float *)out);
    for (; row < rows; row++) {
        int64_t index = index_at(hot->indices, first + row);
        if (index >= 0 && index < hot->classes)
            out[row * hot->classes + index] = *(const uint32_t *)hot->on;
    }
}

static void run(km_job *job)
{
    const one_hot *hot = job->prepared;
    km_parallel(run_chunk, job, km_divide_up(km_count(hot->indices), hot->chunk_rows),
                km_threads_for(4 * job->flops));
}

static bool take(km_program *p, km_job *job)
{
    static const float ONE = 1, ZERO = 0;
    const km_expression *expression = job->attributes;
    const km_term *test = expression->terms, *choice = test + 1;
    const km_value *out = job->outputs[0];
    if (expression->count != 2 || test->op != KM_EQUAL || choice->operands[0] != KM_MAX_OPERANDS ||
        out->dtype != KM_FLOAT32 || !km_rank(out))
        return false;
    one_hot hot = {.classes = km_dim(out, -1), .on = &ONE, .off = &ZERO};
    hot.chunk_rows = km_max(CHUNK_VALUES / hot.classes, 1);
    hot.indices = job->inputs[test->operands[0]];
    /* With one class the output may lie where the indices do. */
    if (hot.classes < (hot.indices->dtype == KM_FLOAT32 ? 2 : FEWEST_CLASSES)) return false;
    if (choice->op == KM_SELECT) {
        hot.on = scalar_at(job, choice->operands[1]);
        hot.off = scalar_at(job, choice->operands[2]);
    }
    if (!hot.on || !hot.off || !km_is_real(hot.indices->dtype) || !km_rank(hot.indices) ||
        km_dim(hot.indices, -1) != 1 || !counts_up(p, job->inputs[test->operands[1]], hot.classes))
        return false;
    job->prepared = km_arena_copy(p->arena, &hot, sizeof hot);
    job->flops = km_count(out);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_ELEMENTWISE, take},
    {0},
};
const km_feature km_cpu_one_hot = {km_cpu_shortcuts_role, SHORTCUTS};
