/* Sorting along the last axis. Each row becomes 32-bit keys, which rise in the order wanted. */
#include "cpu/jobs.h"
#include "cpu/kernels/contenders.h"
#include "cpu/kernels/ranking.h"

enum { SIGN = INT32_MIN };

typedef struct {
    int rows, length, count, parts;
    bool has_halves; /* an int64 is sorted by its low half, and then by its high one */
} sorting;

static void prepare_sort(km_program *p, km_job *job)
{
    (void)p;
    sorting *s = job->prepared;
    s->length = km_dim(job->inputs[0], -1);
    s->count = km_dim(job->outputs[0], -1);
    s->rows = km_count(job->outputs[0]) / s->count;
    s->parts = km_min(km_threads_for(20.0 * km_count(job->inputs[0])), s->rows);
    s->has_halves = job->inputs[0]->dtype == KM_INT64;
    uint64_t bytes = km_ordering_bytes(s->length, s->has_halves ? s->length : s->count);
    km_reserve_scratch(job, (1ULL + s->has_halves) * (s->length + 3ULL) + bytes / sizeof(float));
}

/* A small top_k of a long row orders only the contenders. False if there are too many. */
static bool order_contenders(const sorting *s, const float *row, uint32_t *keys, int32_t *out)
{
    int32_t positions[KM_MOST_CONTENDERS];
    float values[KM_MOST_CONTENDERS];
    if (s->count > KM_CONTENDER_LANES || s->length < 2 * KM_MOST_CONTENDERS) return false;
    int found = km_find_contenders(row, s->length, s->count, positions);
    if (!found) return false;
    for (int i = 0; i < found; i++) values[i] = row[positions[i]];
    km_keys_of_floats(values, found, UINT32_MAX, keys);
    km_order_keys(keys, found, s->count, keys + KM_MOST_CONTENDERS, out);
    for (int i = 0; i < s->count; i++) out[i] = positions[out[i]];
    return true;
}

static uint32_t flip_of(const km_job *job)
{
    return ((const km_seeking *)job->attributes)->is_largest ? UINT32_MAX : 0;
}

static void make_keys(const km_job *job, size_t start, int count, uint32_t *keys)
{
    const km_value *x = job->inputs[0];
    uint32_t flip = flip_of(job);
    if (x->dtype == KM_FLOAT32) {
        km_keys_of_floats((const float *)x->data + start, count, flip, keys);
    } else if (x->dtype == KM_INT32) {
        km_keys_of_words((const uint32_t *)x->data + start, count, flip ^ SIGN, keys);
    } else {
        uint32_t mask = flip ^ (x->dtype == KM_INT64 || km_is_unsigned(x->dtype) ? 0 : SIGN);
        for (int i = 0; i < count; i++)
            keys[i] = (uint32_t)km_load_integer(x->dtype, x->data, start + i) ^ mask;
    }
}

static void sort_short_rows(const km_job *job, int first, int end)
{
    enum { CHUNK_ROWS = 64 };
    const sorting *s = job->prepared;
    uint32_t keys[CHUNK_ROWS * KM_LONGEST_SHORT_ROW + 4];
    for (size_t row = first; row < end; row += CHUNK_ROWS) {
        int rows = km_min(CHUNK_ROWS, end - (int)row);
        make_keys(job, row * s->length, rows * s->length, keys);
        km_order_short_rows(keys, rows, s->length, s->count,
                            (int32_t *)job->outputs[0]->data + row * s->count);
    }
}

static void sort_row(const km_job *job, size_t row, uint32_t *keys)
{
    const sorting *s = job->prepared;
    const km_value *x = job->inputs[0];
    size_t start = row * s->length, padded = km_round_up(s->length, 4);
    uint32_t flip = flip_of(job);
    int32_t *out = (int32_t *)job->outputs[0]->data + row * s->count;
    if (x->dtype == KM_FLOAT32 && flip &&
        order_contenders(s, (const float *)x->data + start, keys, out))
        return;
    make_keys(job, start, s->length, keys);
    if (!s->has_halves) {
        km_order_keys(keys, s->length, s->count, keys + padded, out);
        return;
    }
    int32_t *by_low = (int32_t *)keys + padded;
    km_order_keys(keys, s->length, s->length, by_low + padded, by_low);
    for (int i = 0; i < s->length; i++)
        keys[i] = (uint32_t)(((const uint64_t *)x->data)[start + by_low[i]] >> 32) ^ flip ^ SIGN;
    km_order_keys(keys, s->length, s->count, by_low + padded, out);
    for (int i = 0; i < s->count; i++) out[i] = by_low[out[i]];
}

static void sort_part(void *context, int part, int thread)
{
    const km_job *job = context;
    const sorting *s = job->prepared;
    uint32_t *keys = (uint32_t *)km_thread_scratch(job, thread);
    int first = km_part_start(s->rows, s->parts, part),
        end = km_part_start(s->rows, s->parts, part + 1);
    if (s->length <= KM_LONGEST_SHORT_ROW && !s->has_halves)
        sort_short_rows(job, first, end);
    else
        for (int row = first; row < end; row++) sort_row(job, row, keys);
}

static void run_sort(km_job *job)
{
    int parts = ((sorting *)job->prepared)->parts;
    km_parallel(sort_part, job, parts, parts);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SORT, run_sort, prepare_sort, sizeof(sorting)},
    {0},
};
const km_feature km_cpu_sort = {km_cpu_role, PRIMITIVES};
