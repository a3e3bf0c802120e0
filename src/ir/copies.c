/* Steps that copy elements in a fixed pattern. */
#include "ir/build.h"

km_value *km_copy(km_program *p, km_value *x)
{
    return km_emit(p, KM_BROADCAST, &x, 1, KM_NO_ATTRIBUTES, x->dtype, x->shape);
}

km_value *km_broadcast(km_program *p, km_value *x, km_shape shape)
{
    km_shape joint = km_broadcast_shapes(&x->shape, &shape);
    if (!km_shapes_agree(&joint, &shape))
        km_fail(KM_BAD_CONFIG, "cannot broadcast %S to %S.", &x->shape, &shape);
    if (km_shapes_equal(&x->shape, &shape)) return x;
    return km_keeping_rows(km_emit(p, KM_BROADCAST, &x, 1, KM_NO_ATTRIBUTES, x->dtype, shape),
                           true);
}

static km_selection select_all(void)
{
    km_selection all = {0};
    for (int axis = 0; axis < KM_MAX_RANK; axis++) {
        all.axes[axis] = axis;
        all.steps[axis] = 1;
    }
    return all;
}

km_value *km_transpose(km_program *p, km_value *x, const int *order)
{
    km_selection selection = select_all();
    km_shape shape = x->shape;
    unsigned seen = 0;
    int latest = -1;
    bool keeps_order = true;
    for (int axis = 0; axis < shape.rank; axis++) {
        int from = selection.axes[axis] = km_axis(order[axis], shape.rank);
        if (seen & 1U << from) km_fail(KM_BAD_CONFIG, "a permutation repeats axis %d.", from);
        seen |= 1U << from;
        shape.dims[axis] = x->shape.dims[from];
        if (shape.dims[axis] == 1) continue;
        keeps_order &= from > latest;
        latest = from;
    }
    if (keeps_order) return km_reshape(p, x, shape);
    return km_keeping_rows(
        km_emit(p, KM_TRANSPOSE, &x, 1, KM_ATTRIBUTES(selection), x->dtype, shape),
        selection.axes[0] == 0);
}

km_value *km_slice(km_program *p, km_value *x, int axis, int begin, int size, int step)
{
    km_shape shape = x->shape;
    axis = km_axis(axis, shape.rank);
    int length = shape.dims[axis];
    shape.dims[axis] = size;
    if (size == 0) begin = 0;
    if (size == 0 || size == 1) step = 1;
    if (length != KM_UNKNOWN && (!p->is_symbolic || (begin != KM_UNKNOWN && size != KM_UNKNOWN))) {
        int64_t last = begin + ((int64_t)size - 1) * step;
        if (size && (begin < 0 || begin >= length || last < 0 || last >= length))
            km_fail(KM_BAD_CONFIG, "cannot take %d entries from position %d along axis %d of %S.",
                    size, begin, axis, &x->shape);
        if (size == length && step == 1) return x;
    }
    if (begin == KM_UNKNOWN && x->data) return km_undecided(p, x->dtype, shape);
    km_selection selection = select_all();
    selection.begins[axis] = begin;
    selection.steps[axis] = step;
    return km_keeping_rows(km_emit(p, KM_SLICE, &x, 1, KM_ATTRIBUTES(selection), x->dtype, shape),
                           axis > 0);
}

km_value *km_windows(km_program *p, km_value *x, int axis, int length, int step, int dilation)
{
    if (length < 1 || step < 1)
        km_fail(KM_BAD_CONFIG, "windows need a positive length and step, not %d and %d", length,
                step);
    km_shape shape = x->shape;
    axis = km_axis(axis, shape.rank);
    int size = shape.dims[axis], reach = km_size_times(length - 1, dilation);
    if (size != KM_UNKNOWN) shape.dims[axis] = size > reach ? (size - reach - 1) / step + 1 : 0;
    km_shape_insert(&shape, axis + 1, length);
    km_selection selection = select_all();
    for (int later = axis + 1; later < shape.rank; later++) selection.axes[later] = later - 1;
    selection.steps[axis] = step;
    selection.steps[axis + 1] = dilation;
    return km_keeping_rows(km_emit(p, KM_WINDOWS, &x, 1, KM_ATTRIBUTES(selection), x->dtype, shape),
                           axis > 0);
}

km_value *km_concat_alike(km_program *p, km_value *const *parts, int count, int axis)
{
    km_shape shape = parts[0]->shape;
    axis = km_axis(axis, shape.rank);
    if (count == 1) return parts[0];
    for (int i = 1; i < count; i++) {
        km_shape other = parts[i]->shape;
        int size = other.dims[axis];
        other.dims[axis] = KM_UNKNOWN;
        if (!km_shapes_agree(&shape, &other))
            km_fail(KM_BAD_CONFIG, "cannot concatenate %S and %S along axis %d.", &parts[0]->shape,
                    &parts[i]->shape, axis);
        for (int at = 0; at < shape.rank; at++)
            shape.dims[at] = km_max(shape.dims[at], other.dims[at]);
        shape.dims[axis] = km_size_add(shape.dims[axis], size);
    }
    return km_keeping_rows(
        km_emit(p, KM_CONCATENATE, parts, count, KM_ATTRIBUTES(axis), parts[0]->dtype, shape),
        axis > 0);
}

km_value *km_pad(km_program *p, km_value *x, const int *before, const int *after, double value)
{
    km_padding padding = {0};
    km_shape shape = x->shape;
    bool pads = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (km_min(before[axis], after[axis]) < (p->is_symbolic ? KM_UNKNOWN : 0))
            km_fail(KM_BAD_CONFIG, "padding cannot be negative.");
        padding.before[axis] = before[axis];
        shape.dims[axis] = km_size_add(shape.dims[axis], km_size_add(before[axis], after[axis]));
        pads |= before[axis] || after[axis];
    }
    if (!pads) return x;
    km_value *inputs[] = {x, km_typed_scalar(p, x->dtype, value)};
    return km_keeping_rows(km_emit(p, KM_PAD, inputs, 2, KM_ATTRIBUTES(padding), x->dtype, shape),
                           !before[0] && !after[0]);
}
