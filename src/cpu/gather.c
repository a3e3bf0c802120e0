#include "cpu/jobs.h"
#include "cpu/kernels/elementwise.h"

static void run_gather(km_job *job)
{
    const km_gathering *how = job->attributes;
    const km_value *x = job->inputs[0], *indices = job->inputs[1];
    int size = km_dtype_size(x->dtype), length = km_dim(x, how->axis);
    int batches = km_shape_product(&x->shape, 0, how->batch_axes);
    int taken = km_count(indices) / batches;
    km_block block = {
        .rows = km_shape_product(&x->shape, how->batch_axes, how->axis),
        .columns = km_shape_product(&x->shape, how->axis + 1, km_rank(x)),
        .column_stride = {size, size},
    };
    ptrdiff_t entry = (ptrdiff_t)block.columns * size;
    block.row_stride[0] = entry * taken;
    block.row_stride[1] = entry * length;
    for (int batch = 0; batch < batches; batch++) {
        char *out = (char *)job->outputs[0]->data + batch * block.rows * block.row_stride[0];
        char *in = (char *)x->data + batch * block.rows * block.row_stride[1];
        for (int i = 0; i < taken; i++) {
            int64_t index = km_load_integer(indices->dtype, indices->data, batch * taken + i);
            block.data[0] = out + i * entry;
            block.data[1] = in + km_checked_index(index, length, how->wraps) * entry;
            km_copy_block(&block, size);
        }
    }
}

int km_checked_index(int64_t index, int length, bool wraps)
{
    if (index >= length || index < (wraps ? -length : 0))
        km_fail(KM_BAD_INPUT, "index %l is out of range: expected 0 to %d.", index, length - 1);
    return (int)(index < 0 ? index + length : index);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_GATHER, run_gather},
    {0},
};
const km_feature km_cpu_gather = {km_cpu_role, PRIMITIVES};
