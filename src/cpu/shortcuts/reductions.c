/* Sums of squares, and reductions of integers by vectors. */
#include "cpu/kernels/reduce.h"
#include "cpu/kernels/squares.h"
#include "cpu/kernels/terms.h"
#include "cpu/loops.h"
#include "cpu/reduce.h"

#include <string.h>

enum { CHUNK = 128, FEWEST_INTEGERS = 16 };

/* Reduces `count` neighbouring columns from element `start` of the input, to output `at`. */
typedef void (*column_reducer)(const km_job *job, size_t start, int count, int at);

static void reduce_part(const km_job *job, int part, column_reducer reduce)
{
    const km_reduction_plan *r = job->prepared;
    int end = km_part_start(r->outer * r->inner, r->parts, part + 1);
    for (int at = km_part_start(r->outer * r->inner, r->parts, part), count; at < end;
         at += count) {
        count = km_min(end - at, r->inner - at % r->inner);
        reduce(job, (size_t)(at / r->inner) * r->size * r->inner + at % r->inner, count, at);
    }
}

static void add_squares(const km_job *job, size_t start, int count, int at)
{
    const km_reduction_plan *r = job->prepared;
    const float *in = (float *)job->inputs[0]->data + start;
    float *out = (float *)job->outputs[0]->data + at;
    if (r->inner == 1)
        *out = km_squared_distance(in, r->size, *out);
    else
        km_square_columns(in, r->inner, r->size, count, out);
    for (int i = 0; r->kind == KM_MEAN && i < count; i++) out[i] /= (float)r->size;
}

static void squares_part(void *job, int part, int thread)
{
    (void)thread;
    reduce_part(job, part, add_squares);
}

/* Each output starts as its centre. */
static void run_squares(km_job *job)
{
    km_value *out = job->outputs[0];
    if (job->step->input_count > 1) {
        km_loop_nest nest;
        km_start_copy(&nest, job, job->inputs[1], &out->shape);
        km_simplify_nest(&nest);
        km_copy_along(&nest, job, job->inputs[1]);
    } else {
        memset(out->data, 0, km_bytes(out));
    }
    km_run_reduction(job, squares_part);
}

static void fold(const km_job *job, char *totals, const char *more, int count)
{
    km_dtype dtype = job->inputs[0]->dtype;
    km_reduction kind = ((km_reduction_plan *)job->prepared)->kind;
    km_term term = {.op = km_op_of_reduction(kind), .dtype = dtype, .operands = {0, 1}};
    km_apply_typed_term(&term, dtype, (void *[]){totals, (char *)more}, totals, count);
}

static void fold_integers(const km_job *job, size_t start, int count, int at)
{
    const km_reduction_plan *r = job->prepared;
    size_t size = km_dtype_size(job->inputs[0]->dtype);
    const char *in = (char *)job->inputs[0]->data + start * size;
    char *out = (char *)job->outputs[0]->data + at * size;
    if (r->inner > 1) {
        memcpy(out, in, count * size);
        for (size_t row = 1; row < r->size; row++)
            fold(job, out, in + row * r->inner * size, count);
        return;
    }
    /* A run is folded onto its first chunk, and then that in halves. */
    int64_t room[CHUNK];
    char *totals = (char *)room;
    int left = km_min(r->size, CHUNK);
    memcpy(totals, in, left * size);
    for (int first = left; first < r->size; first += CHUNK)
        fold(job, totals, in + first * size, km_min(CHUNK, r->size - first));
    for (; left > 1; left -= left / 2)
        fold(job, totals, totals + (left - left / 2) * size, left / 2);
    memcpy(out, totals, size);
}

static void integers_part(void *job, int part, int thread)
{
    (void)thread;
    reduce_part(job, part, fold_integers);
}

static void run_integers(km_job *job) { km_run_reduction(job, integers_part); }

static bool has_many_integers(const km_step *step)
{
    km_reduction_plan r = km_plan_reduction(step);
    km_dtype dtype = step->inputs[0]->dtype;
    return dtype != KM_FLOAT32 && (dtype != KM_BOOL || r.kind >= KM_MAX) && r.size > 0 &&
           (r.inner > 1 ? r.inner >= 4 : r.size >= FEWEST_INTEGERS);
}

static bool take_reduction(km_program *p, km_job *job)
{
    bool has_squares = ((const km_reducing *)job->attributes)->squares;
    if (!has_squares && !has_many_integers(job->step)) return false;
    km_prepare_reduction(p, job);
    job->run = has_squares ? run_squares : run_integers;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_REDUCE, take_reduction},
    {0},
};
const km_feature km_cpu_reduction_shortcuts = {km_cpu_shortcuts_role, SHORTCUTS};
