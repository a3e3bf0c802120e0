/* Passes along the last axis: running totals, and finding the largest. */
#include "cpu/kernels/scan.h"
#include "cpu/jobs.h"
#include "cpu/kernels/ranking.h"

/* A product is rounded each time, so that it overflows and vanishes as a float does. */
static void multiply_floats(const km_scanning *how, const float *in, float *out, int length)
{
    float running = 1;
    for (int i = 0; i < length; i++) {
        float next = running * in[i];
        out[i] = how->is_exclusive ? running : next;
        running = next;
    }
}

/* As in positions from a mask. */
static void add_words(const km_scanning *how, const uint32_t *in, uint32_t *out, int length)
{
    uint32_t running = 0;
    if (how->is_exclusive) *out++ = 0;
    for (const uint32_t *end = in + length - how->is_exclusive; in < end;)
        *out++ = running += *in++;
}

static void scan_integers(const km_scanning *how, const km_value *x, void *out, int start,
                          int length)
{
    uint64_t running = how->kind == KM_PRODUCT;
    for (int i = start; i < start + length; i++) {
        uint64_t entry = (uint64_t)km_load_integer(x->dtype, x->data, i);
        uint64_t next = how->kind == KM_PRODUCT ? running * entry : running + entry;
        km_store_integer(x->dtype, out, i, (int64_t)(how->is_exclusive ? running : next));
        running = next;
    }
}

static void run_scan(km_job *job)
{
    const km_scanning *how = job->attributes;
    const km_value *x = job->inputs[0];
    void *out = job->outputs[0]->data;
    int count = km_count(x), length = km_dim(x, -1);
    if (x->dtype == KM_FLOAT32 && how->kind == KM_SUM) {
        km_running_sums(x->data, count / length, length, how->is_exclusive, out);
        return;
    }
    for (int start = 0; start < count; start += length)
        if (x->dtype == KM_FLOAT32)
            multiply_floats(how, (const float *)x->data + start, (float *)out + start, length);
        else if (x->dtype == KM_INT32 && how->kind == KM_SUM)
            add_words(how, (const uint32_t *)x->data + start, (uint32_t *)out + start, length);
        else
            scan_integers(how, x, out, start, length);
}

static void run_argmax(km_job *job)
{
    km_find_best(job->attributes, job->inputs[0]->data, km_count(job->outputs[0]),
                 km_dim(job->inputs[0], -1), job->outputs[0]->data);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SCAN, run_scan},
    {KM_ARGMAX, run_argmax},
    {0},
};
const km_feature km_cpu_scans = {km_cpu_role, PRIMITIVES};
