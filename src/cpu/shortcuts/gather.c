/* Gathering entries so small that finding one costs more than copying it. */
#include "cpu/jobs.h"
#include "cpu/kernels/strided.h"

enum { MOST_BYTES = 64, CHUNK = 1024 };

static size_t entry_bytes(const km_step *step)
{
    const km_value *x = step->inputs[0];
    int axis = ((const km_gathering *)step->attributes)->axis;
    return (size_t)km_dtype_size(x->dtype) * km_shape_product(&x->shape, axis + 1, km_rank(x));
}

static void run_gather(km_job *job)
{
    const km_gathering *how = job->attributes;
    const km_value *x = job->inputs[0], *indices = job->inputs[1];
    size_t bytes = entry_bytes(job->step), index_bytes = km_dtype_size(indices->dtype);
    int length = km_dim(x, how->axis), batches = km_shape_product(&x->shape, 0, how->batch_axes);
    int rows = km_shape_product(&x->shape, how->batch_axes, how->axis);
    int taken = km_count(indices) / batches;
    int32_t positions[CHUNK];
    /* Where each row has a few indices of its own, several rows are taken as one. */
    int together = rows == 1 ? km_max(CHUNK / taken, 1) : 1;
    for (size_t batch = 0; batch < batches; batch += together) {
        int joined = km_min(together, batches - (int)batch);
        for (int first = 0; first < taken; first += CHUNK) {
            int count = km_min(CHUNK, taken - first) * joined;
            const char *given = (char *)indices->data + (batch * taken + first) * index_bytes;
            if (!km_find_positions(given, index_bytes == 8, count, length, how->wraps, positions))
                for (int i = 0; i < count; i++) /* to fail at the one that is out of range */
                    km_checked_index(km_load_integer(indices->dtype, given, i), length, how->wraps);
            for (int i = taken, start = length; i < count; start += length)
                for (int end = i + taken; i < end; i++) positions[i] += start;
            for (size_t row = batch * rows; row < (batch + 1) * rows; row++)
                km_gather_entries((char *)x->data + row * length * bytes, positions, count,
                                  (int)bytes,
                                  (char *)job->outputs[0]->data + (row * taken + first) * bytes);
        }
    }
}

static bool take_gather(km_program *p, km_job *job)
{
    (void)p;
    km_dtype dtype = job->inputs[1]->dtype;
    if ((dtype != KM_INT32 && dtype != KM_INT64) || entry_bytes(job->step) > MOST_BYTES)
        return false;
    job->run = run_gather;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_GATHER, take_gather},
    {0},
};
const km_feature km_cpu_small_gathers = {km_cpu_shortcuts_role, SHORTCUTS};
