/* Sums of squares or of few columns, extremes of long runs, and integers by vectors. */
#include "cpu/kernels/reduce.h"
#include "cpu/kernels/runs.h"
#include "cpu/kernels/squares.h"
#include "cpu/kernels/terms.h"
#include "cpu/loops.h"
#include "cpu/reduce.h"

#include <string.h>

enum {
    CHUNK = 128,
    FEWEST_INTEGERS = 16,
    WIDEST_PIXEL = 256,
    JOINED_ROWS = 16,
    FEWEST_JOINED = 1024
};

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

/* The same where a part is some whole matrices, so that the threads do not change how they are
 * read. */
static void reduce_matrices(const km_job *job, int part, column_reducer reduce)
{
    const km_reduction_plan *r = job->prepared;
    int end = km_part_start(r->outer, r->parts, part + 1);
    for (int at = km_part_start(r->outer, r->parts, part); at < end; at++)
        reduce(job, (size_t)at * r->size * r->inner, r->inner, at * r->inner);
}

/* `out` starts as the centres, if it adds up squares. */
static void add_columns(const km_job *job, const float *in, int stride, int rows, int count,
                        float *out)
{
    if (((const km_reducing *)job->attributes)->squares)
        km_square_columns(in, stride, rows, count, out);
    else
        km_reduce_columns(KM_SUM, in, stride, rows, count, out);
}

/* All of a few columns, with sixteen rows taken as one so that they fill vectors. */
static void add_few_columns(const km_job *job, const float *in, float *out)
{
    const km_reduction_plan *r = job->prepared;
    float sums[(JOINED_ROWS + 1) * JOINED_ROWS + 4] = {0};
    int width = JOINED_ROWS * r->inner, rows = r->size / JOINED_ROWS, left = r->size % JOINED_ROWS;
    for (int at = 0; at < width + r->inner; at++) sums[at] = out[at % r->inner];
    add_columns(job, in, width, rows, width, sums);
    if (left) add_columns(job, in + (size_t)rows * width, r->inner, left, r->inner, sums + width);
    km_reduce_columns(KM_SUM, sums, r->inner, JOINED_ROWS + (left > 0), r->inner, out);
}

static bool has_few_columns(const km_reduction_plan *r)
{
    return r->kind <= KM_MEAN && r->inner > 1 && r->inner < JOINED_ROWS && r->size >= FEWEST_JOINED;
}

static void add_up(const km_job *job, size_t start, int count, int at)
{
    const km_reduction_plan *r = job->prepared;
    const float *in = (float *)job->inputs[0]->data + start;
    float *out = (float *)job->outputs[0]->data + at;
    if (r->inner == 1)
        *out = km_squared_distance(in, r->size, *out);
    else if (has_few_columns(r))
        add_few_columns(job, in, out);
    else
        add_columns(job, in, r->inner, r->size, count, out);
    for (int i = 0; r->kind == KM_MEAN && i < count; i++) out[i] /= (float)r->size;
}

static void sums_part(void *job, int part, int thread)
{
    (void)thread;
    bool takes_all = has_few_columns(((km_job *)job)->prepared);
    (takes_all ? reduce_matrices : reduce_part)(job, part, add_up);
}

/* Each output starts as its centre. */
static void run_sums(km_job *job)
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
    km_run_reduction(job, sums_part);
}

static void find_extremes(const km_job *job, size_t start, int count, int at)
{
    const km_reduction_plan *r = job->prepared;
    km_find_extremes(r->kind == KM_MAX, (float *)job->inputs[0]->data + start, r->size * count,
                     count, (float *)job->outputs[0]->data + at);
}

static void extremes_part(void *job, int part, int thread)
{
    (void)thread;
    reduce_matrices(job, part, find_extremes);
}

static void run_extremes(km_job *job) { km_run_reduction(job, extremes_part); }

static bool has_long_runs(const km_reduction_plan *r)
{
    bool is_wide = r->inner >= KM_SHORTEST_RUN && r->inner <= WIDEST_PIXEL;
    return (r->kind == KM_MAX || r->kind == KM_MIN) && (r->inner <= 4 || is_wide) &&
           r->size * r->inner >= KM_SHORTEST_RUN;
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
    if (km_reduce_integer_run(r->kind, job->inputs[0]->dtype, in, r->size, out)) return;
    /* Any other run is folded onto its first chunk, and then that in halves. */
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

static bool has_many_integers(const km_reduction_plan *r, km_dtype dtype)
{
    return dtype != KM_FLOAT32 && (dtype != KM_BOOL || r->kind >= KM_MAX) && r->size > 0 &&
           (r->inner > 1 ? r->inner >= 4 : r->size >= FEWEST_INTEGERS);
}

static bool take_reduction(km_program *p, km_job *job)
{
    km_reduction_plan r = km_plan_reduction(job->step);
    km_dtype dtype = job->inputs[0]->dtype;
    if (dtype == KM_FLOAT32 &&
        (((const km_reducing *)job->attributes)->squares || has_few_columns(&r)))
        job->run = run_sums;
    else if (dtype == KM_FLOAT32 && has_long_runs(&r))
        job->run = run_extremes;
    else if (has_many_integers(&r, dtype))
        job->run = run_integers;
    else
        return false;
    km_prepare_reduction(p, job);
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_REDUCE, take_reduction},
    {0},
};
const km_feature km_cpu_reduction_shortcuts = {km_cpu_shortcuts_role, SHORTCUTS};
