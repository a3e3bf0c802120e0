/* Python's subscripts, and the functions that slice. */
#include "functions/function.h"

/* The start, stop and step of a slice, or of the dict that Keras 2 stores for one. */
static const km_arg *slice_part(km_fn *f, const km_arg *slice, int part)
{
    static const char *const names[] = {"start", "stop", "step"};
    const km_arg *found = slice->kind == KM_ARG_DICT ? km_arg_item(slice, names[part])
                          : slice->count == 3        ? &slice->items[part]
                                                     : NULL;
    if (!found) km_fn_refuse(f, 1, "slices with a start, a stop and a step");
    return found;
}

/* Where a start or a stop lands, as Python's slice.indices() has it. */
static int64_t clamped(int bound, int length, int step)
{
    int64_t at = bound < 0 ? (int64_t)bound + length : bound, lowest = step < 0 ? -1 : 0;
    return at < lowest ? lowest : at > length + lowest ? length + lowest : at;
}

km_value *km_slice_from(km_program *p, km_value *x, int axis, int begin, int size)
{
    if (begin != KM_UNKNOWN) return km_slice(p, x, axis, begin, size, 1);
    km_shape shape = x->shape;
    shape.dims[axis] = size;
    return km_unknown_value(p, x->dtype, shape);
}

static km_value *take_slice(km_fn *f, km_value *x, int axis, const km_arg *slice)
{
    const km_arg *from = slice_part(f, slice, 0), *to = slice_part(f, slice, 1);
    const km_arg *stride = slice_part(f, slice, 2);
    int step = stride->kind == KM_ARG_NONE ? 1 : km_fn_element(f, 1, stride);
    if (step == 0) km_fn_refuse(f, 1, "steps that are not zero");
    int first = step > 0 ? 0 : INT32_MAX, last = step > 0 ? INT32_MAX : -INT32_MAX;
    int start = from->kind == KM_ARG_NONE ? first : km_fn_element(f, 1, from);
    int stop = to->kind == KM_ARG_NONE ? last : km_fn_element(f, 1, to);
    if (start == first && stop == last && step == 1) return x;

    int length = km_dim(x, axis);
    if (length == KM_UNKNOWN || start == KM_UNKNOWN_ELEMENT || stop == KM_UNKNOWN_ELEMENT ||
        step == KM_UNKNOWN_ELEMENT)
        return km_slice_from(f->p, x, axis, KM_UNKNOWN, KM_UNKNOWN);
    int64_t begin = clamped(start, length, step), span = clamped(stop, length, step) - begin;
    int size =
        span == 0 || (span > 0) != (step > 0) ? 0 : (int)((span - (step > 0 ? 1 : -1)) / step + 1);
    return km_slice(f->p, x, axis, size ? (int)begin : 0, size, size > 1 ? step : 1);
}

static km_value *take_entry(km_fn *f, km_value *x, int axis, const km_arg *key)
{
    if (key->kind == KM_ARG_TENSOR) {
        km_value *index = key->value;
        if (km_rank(index) != 0 || index->dtype == KM_FLOAT32 || index->dtype == KM_BOOL)
            km_fn_refuse(f, 1, "integer scalars as indices");
        if (!index->is_constant && !index->is_partial) return km_gather(f->p, x, index, axis, true);
    } else if (key->kind == KM_ARG_BOOL || key->kind == KM_ARG_LIST) {
        km_fn_refuse(f, 1, "integers, slices, None or ...");
    }
    int index = km_fn_element(f, 1, key), length = km_dim(x, axis), at = KM_UNKNOWN;
    if (index != KM_UNKNOWN_ELEMENT && length != KM_UNKNOWN) {
        if (index < -length || index >= length)
            km_fail(KM_BAD_CONFIG, "index %d is out of range for axis %d of shape %S", index, axis,
                    &x->shape);
        at = index < 0 ? index + length : index;
    }
    return km_squeeze(f->p, km_slice_from(f->p, x, axis, at, 1), axis);
}

static km_value *subscript(km_fn *f, km_value *x, const km_arg *keys, int count)
{
    int named = 0, ellipses = 0;
    for (int i = 0; i < count; i++) {
        ellipses += keys[i].kind == KM_ARG_ELLIPSIS;
        named += keys[i].kind != KM_ARG_ELLIPSIS && keys[i].kind != KM_ARG_NONE;
    }
    int skipped = km_rank(x) - named;
    if (ellipses > 1 || skipped < 0)
        km_fail(KM_BAD_CONFIG, "there are too many indices for shape %S", &x->shape);
    for (int i = 0, axis = 0; i < count; i++) {
        switch (keys[i].kind) {
        case KM_ARG_ELLIPSIS: axis += skipped; break;
        case KM_ARG_NONE: x = km_expand_dims(f->p, x, axis++); break;
        case KM_ARG_DICT:
        case KM_ARG_SLICE: x = take_slice(f, x, axis++, &keys[i]); break;
        default: x = take_entry(f, x, axis, &keys[i]);
        }
    }
    return x;
}

static km_value *get_item(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    const km_arg *key = &f->slots[1];
    if (key->kind == KM_ARG_TENSOR && key->value->dtype == KM_BOOL)
        return km_keep_where(f->p, x, key->value, 0);
    return key->kind == KM_ARG_LIST ? subscript(f, x, key->items, key->count)
                                    : subscript(f, x, key, 1);
}

/* An element of km_fn_integers() as a subscript. */
static km_arg index_arg(km_program *p, int element)
{
    if (element == KM_UNKNOWN_ELEMENT)
        return km_tensor_arg(km_unknown_value(p, KM_INT32, KM_SCALAR));
    return (km_arg){.kind = KM_ARG_INTEGER, .integer = element, .number = element};
}

static km_value *strided_slice(km_fn *f)
{
    enum { BEGIN_MASK = 4, END_MASK, ELLIPSIS_MASK, NEW_AXIS_MASK, SHRINK_MASK, MAX_KEYS = 31 };
    km_integers begin = km_fn_integers(f, 1), end = km_fn_integers(f, 2);
    km_integers strides =
        km_fn_given(f, 3) ? km_fn_integers(f, 3) : (km_integers){begin.count, NULL};
    if (begin.count > MAX_KEYS || end.count != begin.count || strides.count != begin.count)
        km_fn_refuse(f, 1, "as many entries as the ends and the strides");
    km_arg keys = km_list_arg(f->p, begin.count);
    for (int i = 0; i < begin.count; i++) {
        km_arg *key = &keys.items[i];
        if (km_fn_integer(f, ELLIPSIS_MASK) >> i & 1) {
            key->kind = KM_ARG_ELLIPSIS;
        } else if (km_fn_integer(f, NEW_AXIS_MASK) >> i & 1) {
            key->kind = KM_ARG_NONE;
        } else if (km_fn_integer(f, SHRINK_MASK) >> i & 1) {
            *key = index_arg(f->p, begin.values[i]);
        } else {
            *key = km_list_arg(f->p, 3);
            key->kind = KM_ARG_SLICE;
            if (!(km_fn_integer(f, BEGIN_MASK) >> i & 1))
                key->items[0] = index_arg(f->p, begin.values[i]);
            if (!(km_fn_integer(f, END_MASK) >> i & 1))
                key->items[1] = index_arg(f->p, end.values[i]);
            if (strides.values) key->items[2] = index_arg(f->p, strides.values[i]);
        }
    }
    return subscript(f, km_fn_tensor(f, 0), keys.items, keys.count);
}

/* A size of -1 takes the rest of the axis. */
static km_value *slice_by_size(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    km_shape begins = km_fn_shape(f, 1);
    km_integers sizes = km_fn_integers(f, 2);
    if (begins.rank != km_rank(x) || sizes.count != km_rank(x))
        km_fn_refuse(f, begins.rank != km_rank(x) ? 1 : 2, "an entry for each axis");
    for (int axis = 0; axis < sizes.count; axis++) {
        int begin = begins.dims[axis], size = sizes.values[axis];
        if (size == -1 && begin == 0) continue;
        if (size != -1)
            size = km_as_size(size);
        else if (begin != KM_UNKNOWN)
            size = km_size_plus(km_dim(x, axis), -begin);
        x = km_slice_from(f->p, x, axis, begin, size);
    }
    return x;
}

/* `x` with `patch` written from `begins`, along `axis` and those after it. */
static km_value *patched(km_program *p, km_value *x, km_value *patch, const km_shape *begins,
                         int axis)
{
    if (axis == km_rank(x)) return patch;
    int begin = begins->dims[axis], size = km_dim(patch, axis), end = km_size_add(begin, size);
    if (begin == 0 && size == km_dim(x, axis)) return patched(p, x, patch, begins, axis + 1);
    int rest = end == KM_UNKNOWN ? KM_UNKNOWN : km_size_plus(km_dim(x, axis), -end);
    km_value *middle = patched(p, km_slice(p, x, axis, begin, size, 1), patch, begins, axis + 1);
    km_value *parts[] = {km_slice(p, x, axis, 0, begin, 1), middle,
                         km_slice(p, x, axis, rest ? end : 0, rest, 1)};
    return km_reshape(p, km_concat(p, parts, 3, axis), x->shape);
}

static km_value *update_slice(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0), *patch = km_cast(f->p, km_fn_tensor(f, 2), x->dtype);
    km_shape begins = km_fn_shape(f, 1);
    if (begins.rank != km_rank(x)) km_fn_refuse(f, 1, "an entry for each axis");
    km_fn_need_rank(f, patch, km_rank(x), km_rank(x));
    return patched(f->p, x, patch, &begins, 0);
}

const km_function km_indexing_functions[] = {
    {"ops.get_item", "x key", get_item},
    {"tf.__operators__.getitem", "tensor slice_spec !var", get_item},
    {"tf.strided_slice raw.StridedSlice",
     "input_|input begin end strides begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 "
     "shrink_axis_mask=0 ~Index !var",
     strided_slice},
    {"ops.slice", "inputs start_indices shape", slice_by_size},
    {"tf.slice K.slice raw.Slice", "input_|x begin|start size ~Index", slice_by_size},
    {"ops.slice_update", "inputs start_indices updates", update_slice},
    {0}};
