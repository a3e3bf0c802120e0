/* Putting numbers in bins, and counting what is in each. */
#include "cpu/kernels/bins.h"
#include "cpu/jobs.h"
#include "ir/host.h"

#include <string.h>

enum { MOST_COUNTED_EDGES = 256 };

static bool is_below(const km_value *a, int i, const km_value *b, int j)
{
    if (a->dtype == KM_FLOAT32) return ((const float *)a->data)[i] < ((const float *)b->data)[j];
    return km_load_integer(a->dtype, a->data, i) < km_load_integer(b->dtype, b->data, j);
}

/* Only for edges in order does counting them agree with a search. */
static bool are_few_rising_floats(const km_value *edges)
{
    const float *data = edges->data;
    if (edges->dtype != KM_FLOAT32 || km_rank(edges) > 1 || km_count(edges) > MOST_COUNTED_EDGES)
        return false;
    for (int i = 1; i < km_count(edges); i++)
        if (!(data[i - 1] <= data[i])) return false;
    return true;
}

/* So a NaN lands in the last bin if equal boundaries are passed, and otherwise in the first. */
static void run_bucketize(km_job *job)
{
    const km_value *x = job->inputs[0], *edges = job->inputs[1];
    bool passes_equal = *(const bool *)job->attributes;
    int32_t *bins = job->outputs[0]->data;
    int edge_count = km_dim(edges, -1), count = km_count(x);
    if (are_few_rising_floats(edges)) {
        km_count_edges(x->data, count, edges->data, edge_count, passes_equal, bins);
        return;
    }
    int width = km_rank(edges) > 1 ? km_dim(x, -1) : count;
    for (int i = 0; i < count; i++) {
        int first = i / width * edge_count, low = 0;
        for (int high = edge_count; low < high;) {
            int middle = low + (high - low) / 2, edge = first + middle;
            if (passes_equal ? !is_below(x, i, edges, edge) : is_below(edges, edge, x, i))
                low = middle + 1;
            else
                high = middle;
        }
        bins[i] = low;
    }
}

/* A row is counted in doubles: a float stops growing at 2^24, and weights drift long before. */
static void prepare_count(km_program *p, km_job *job)
{
    (void)p;
    km_reserve_scratch(job, 2 * (uint64_t)km_dim(job->outputs[0], -1));
}

static void run_count(km_job *job)
{
    const km_counting *how = job->attributes;
    const int64_t *indices = job->inputs[0]->data;
    const float *weights = job->inputs[1] ? job->inputs[1]->data : NULL;
    float *counts = job->outputs[0]->data;
    double *totals = job->scratch;
    int width = km_dim(job->inputs[0], -1);
    int depth = km_dim(job->outputs[0], -1);
    memset(counts, 0, km_count(job->outputs[0]) * sizeof(float));
    for (int at = 0, total = km_count(job->inputs[0]); at < total; at++) {
        int64_t index = indices[at];
        if (at % width == 0) memset(totals, 0, depth * sizeof *totals);
        if (index >= 0 && index < depth) {
            totals[index] = how->is_binary ? 1 : totals[index] + (weights ? weights[at] : 1);
            counts[(size_t)(at / width) * depth + index] = (float)totals[index];
        } else if (index < 0 ? how->refuses_negative : how->refuses_large) {
            km_fail(KM_BAD_INPUT, "category %l is out of range: expected 0 to %d", index,
                    depth - 1);
        }
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_BUCKETIZE, run_bucketize},
    {KM_COUNT_CATEGORIES, run_count, prepare_count},
    {0},
};
const km_feature km_cpu_bins = {km_cpu_role, PRIMITIVES};
