/* Passes along the last axis: running totals, and finding the largest. */
#include "cpu/jobs.h"

#include <float.h>
#include <math.h>

static void scan_floats(const km_scanning *how, const float *in, float *out, int length)
{
    double running = how->kind == KM_PRODUCT;
    for (int i = 0; i < length; i++) {
        /* A product is rounded each time, so that it overflows and vanishes as a float does. */
        double next = how->kind == KM_PRODUCT ? (float)(running * in[i]) : running + in[i];
        out[i] = (float)(how->is_exclusive ? running : next);
        running = next;
    }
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
    const km_value *x = job->inputs[0];
    void *out = job->outputs[0]->data;
    for (int start = 0, count = km_count(x), length = km_dim(x, -1); start < count; start += length)
        if (x->dtype == KM_FLOAT32)
            scan_floats(job->attributes, (const float *)x->data + start, (float *)out + start,
                        length);
        else
            scan_integers(job->attributes, x, out, start, length);
}

/* As in TensorFlow, a NaN is never the largest or the smallest. */
static void run_argmax(km_job *job)
{
    const float *row = job->inputs[0]->data;
    const km_seeking *how = job->attributes;
    float sign = how->is_largest ? 1 : -1;
    float negative_zero = how->tells_zeros_apart ? -FLT_MIN : 0;
    int32_t *out = job->outputs[0]->data;
    int length = km_dim(job->inputs[0], -1);
    for (int at = 0, end = km_count(job->outputs[0]); at < end; at++, row += length) {
        float best = -INFINITY;
        out[at] = 0;
        for (int i = 0; i < length; i++) {
            float next = sign * (row[i] == 0 && signbit(row[i]) ? negative_zero : row[i]);
            if (!(next > best)) continue;
            best = next;
            out[at] = i;
        }
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SCAN, run_scan},
    {KM_ARGMAX, run_argmax},
    {0},
};
const km_feature km_cpu_scans = {km_cpu_role, PRIMITIVES};
