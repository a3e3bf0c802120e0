/* Finding what is true, and what is new. */
#include "cpu/jobs.h"

#include <math.h>
#include <string.h>

enum { POSITIONS, COUNT, IDS };

static void finish(km_job *job, int count)
{
    km_value *positions = job->outputs[POSITIONS];
    memset((int32_t *)positions->data + count, 0, (km_count(positions) - count) * sizeof(int32_t));
    *(int32_t *)job->outputs[COUNT]->data = count;
}

static void run_find_true(km_job *job)
{
    const uint8_t *bools = job->inputs[0]->data;
    int32_t *positions = job->outputs[POSITIONS]->data;
    int count = 0;
    for (int at = 0, end = km_count(job->inputs[0]); at < end; at++) {
        positions[count] = at;
        count += bools[at] != 0;
    }
    finish(job, count);
}

typedef struct {
    const void *bytes;
    size_t length;
} element;

/* Equal elements have equal bytes, but for NaN, which equals nothing. */
static element element_at(const km_value *x, size_t at)
{
    static const float zero = 0;
    size_t size = km_dtype_size(x->dtype);
    if (x->dtype == KM_STRING) {
        const km_string *text = ((const km_string *const *)x->data)[at];
        return (element){text->bytes, text->length};
    }
    bool is_zero = x->dtype == KM_FLOAT32 && ((const float *)x->data)[at] == 0;
    return (element){is_zero ? (const void *)&zero : (const char *)x->data + at * size, size};
}

static bool rows_are_equal(const km_value *x, size_t width, size_t first, size_t second)
{
    for (size_t i = 0; i < width; i++) {
        element a = element_at(x, first * width + i), b = element_at(x, second * width + i);
        if (a.length != b.length || memcmp(a.bytes, b.bytes, a.length) != 0) return false;
    }
    return true;
}

/* False for a row that holds a NaN. */
static bool hash_row(const km_value *x, size_t width, size_t row, uint64_t *hash)
{
    for (size_t at = row * width; at < (row + 1) * width; at++) {
        if (x->dtype == KM_FLOAT32 && isnan(((const float *)x->data)[at])) return false;
        element next = element_at(x, at);
        *hash = km_hash(*hash, next.bytes, next.length);
    }
    return true;
}

/* The scratch is a hash table, at most half full. A slot holds a row's id plus 1. */
static void prepare_unique(km_program *p, km_job *job)
{
    (void)p;
    job->scratch_bytes = km_tensor_bytes(KM_INT32, &KM_SHAPE(2, km_dim(job->inputs[0], 0)));
}

static void run_unique(km_job *job)
{
    const km_value *x = job->inputs[0];
    int32_t *positions = job->outputs[POSITIONS]->data, *ids = job->outputs[IDS]->data;
    int32_t *slots = memset(job->scratch, 0, job->scratch_bytes);
    size_t rows = km_dim(x, 0), width = km_dim(x, 1);
    int count = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t hash = 0;
        int32_t alone = 0, *slot = &alone;
        if (hash_row(x, width, row, &hash)) {
            size_t at = (size_t)((hash ^ hash >> 32) % (2 * rows));
            while (slots[at] && !rows_are_equal(x, width, row, positions[slots[at] - 1]))
                at = (at + 1) % (2 * rows);
            slot = &slots[at];
        }
        if (!*slot) {
            positions[count++] = (int32_t)row;
            *slot = count;
        }
        ids[row] = *slot - 1;
    }
    finish(job, count);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_FIND_TRUE, run_find_true},
    {KM_UNIQUE, run_unique, prepare_unique},
    {0},
};
const km_feature km_cpu_searches = {km_cpu_role, PRIMITIVES};
