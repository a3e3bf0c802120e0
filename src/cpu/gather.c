#include "cpu/internal.h"
#include "cpu/kernels/elementwise.h"

typedef struct {
    int axis, wraps;
} gather_options;

static void run_gather(km_step *step)
{
    const gather_options *options = step->options;
    const km_value *x = step->inputs[0];
    const km_value *indices = step->inputs[1];
    int size = km_dtype_size(x->dtype);
    int length = x->shape.dims[options->axis];
    int count = km_count(indices);
    int inner = km_shape_product(&x->shape, options->axis + 1, x->shape.rank);
    ptrdiff_t entry = (ptrdiff_t)inner * size;
    km_block block = {.row_stride = {entry * count, entry * length},
                      .column_stride = {size, size},
                      .rows = km_shape_product(&x->shape, 0, options->axis),
                      .columns = inner};
    for (int i = 0; i < count; i++) {
        int64_t index = km_load_integer(indices->dtype, indices->data, i);
        if (index >= length || index < (options->wraps ? -length : 0))
            km_fail(KM_BAD_INPUT, "index %l is out of range: expected 0 to %d.", index, length - 1);
        block.data[0] = (char *)step->outputs[0]->data + i * entry;
        block.data[1] = (char *)x->data + (index < 0 ? index + length : index) * entry;
        km_copy_block(&block, size);
    }
}

km_value *km_gather(km_program *p, km_value *x, km_value *indices, int axis, bool wraps)
{
    /* Only the table may be partial: an unknown index cannot be followed. */
    static const km_op ops[] = {{"gather", run_gather}, {"gather", run_gather, NULL, KM_OP_MOVES}};
    if (indices->dtype >= KM_STRING)
        km_fail(KM_BAD_CONFIG, "indices must be integers, not %T.", indices->dtype);
    gather_options options = {km_axis(axis, km_rank(x)), wraps};
    km_shape shape = x->shape;
    km_shape_remove(&shape, options.axis);
    for (int at = 0; at < km_rank(indices); at++)
        km_shape_insert(&shape, options.axis + at, indices->shape.dims[at]);
    km_value *inputs[] = {x, indices};
    return km_keeping_rows(
        km_emit(p, &ops[indices->is_constant], inputs, 2, KM_OPTIONS(options), x->dtype, shape),
        options.axis || x->is_static);
}
