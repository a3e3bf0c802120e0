/* Python's subscripts, and the functions that slice. */
#include "functions/function.h"

#include <math.h>

enum { START, STOP, STEP };
enum { MAX_KEYS = 31 }; /* as many as a mask has bits */

/* The start, stop and step of a slice, or of the dict that Keras 2 stores for one. */
static const km_arg *slice_part(km_fn *f, const km_arg *slice, int part)
{
    static const char *const names[] = {"start", "stop", "step"};
    const km_arg *found = slice->kind == KM_ARG_DICT ? km_arg_item(slice, names[part])
                          : slice->count == 3        ? &slice->items[part]
                                                     : NULL;
    if (!found) km_fn_refuse(f, KM_SECOND, "slices with a start, a stop and a step");
    return found;
}

/* Where a start or a stop lands, as Python's slice.indices() has it. */
static int64_t clamped(int bound, int length, int step)
{
    int64_t at = bound < 0 ? (int64_t)bound + length : bound, lowest = step < 0 ? -1 : 0;
    return at < lowest ? lowest : at > length + lowest ? length + lowest : at;
}

/* The same for a bound that only running can tell. */
static km_value *clamped_position(km_fn *f, const km_arg *bound, int fallback, int length, int step)
{
    km_program *p = f->p;
    if (bound->kind == KM_ARG_NONE)
        return km_typed_scalar(p, KM_INT32, (double)clamped(fallback, length, step));
    int lowest = step < 0 ? -1 : 0;
    km_value *at = km_fn_position(f, KM_SECOND, bound);
    at = km_select(p, km_with_number(p, KM_LESS, at, 0), km_with_number(p, KM_ADD, at, length), at);
    at = km_with_number(p, KM_MAXIMUM, at, lowest);
    return km_with_number(p, KM_MINIMUM, at, length + lowest);
}

/* What a missing start and a missing stop stand for. */
static int default_start(int step) { return step > 0 ? 0 : INT32_MAX; }
static int default_stop(int step) { return step > 0 ? INT32_MAX : -INT32_MAX; }

/* The size of a window such as `i:i + 2` while the axis holds all of it; 0 for any other slice. */
static int window_size(const km_arg *from, const km_arg *to, int step)
{
    if (from->kind != KM_ARG_TENSOR || to->kind != KM_ARG_TENSOR) return 0;
    double size = ceil(km_fixed_distance(from->value, to->value) / step);
    return size > 0 && size <= INT32_MAX ? (int)size : 0;
}

/*
 * Only the size needs a plan of its own, so a window that moves keeps one. A branch or a loop has
 * a single plan, so there a window that an end of the axis cuts short is moved outside it, to fail.
 */
static km_value *take_moving_slice(km_fn *f, km_value *x, int axis, const km_arg *from,
                                   const km_arg *to, int step)
{
    km_program *p = f->p;
    int length = km_dim(x, axis);
    km_value *start = clamped_position(f, from, default_start(step), length, step);
    km_value *stop = clamped_position(f, to, default_stop(step), length, step);
    /* Dividing the negated span rounds the count up. */
    km_value *count = km_with_number(p, KM_FLOOR_DIVIDE, km_subtract(p, start, stop), step);
    count = km_with_number(p, KM_MAXIMUM, km_with_number(p, KM_MULTIPLY, count, -1), 0);

    int size = p == p->root ? 0 : window_size(from, to, step);
    if (size) {
        km_value *is_whole = km_with_number(p, KM_EQUAL, count, size);
        start = km_select(p, is_whole, start, km_typed_scalar(p, KM_INT32, length));
    } else {
        size = km_data_size(p, count);
    }
    if (step == 1) return km_slice_at(p, x, axis, start, size);
    km_value *offsets = km_with_number(p, KM_MULTIPLY, km_iota(p, size), step);
    return km_gather(p, x, km_add(p, start, offsets), axis, false);
}

static km_value *take_slice(km_fn *f, km_value *x, int axis, const km_arg *slice)
{
    const km_arg *from = slice_part(f, slice, START), *to = slice_part(f, slice, STOP);
    const km_arg *stride = slice_part(f, slice, STEP);
    int step = stride->kind == KM_ARG_NONE ? 1 : km_fn_element(f, KM_SECOND, stride);
    if (step == 0) km_fn_refuse(f, KM_SECOND, "steps that are not zero");
    if (!f->p->is_symbolic && km_depends_on_run(slice))
        return take_moving_slice(f, x, axis, from, to, step);
    int start = from->kind == KM_ARG_NONE ? default_start(step) : km_fn_element(f, KM_SECOND, from);
    int stop = to->kind == KM_ARG_NONE ? default_stop(step) : km_fn_element(f, KM_SECOND, to);
    if (start == 0 && stop == default_stop(step) && step == 1) return x;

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
            km_fn_refuse(f, KM_SECOND, "integer scalars as indices");
        if (!index->is_constant && !index->is_partial) return km_gather(f->p, x, index, axis, true);
    } else if (key->kind == KM_ARG_BOOL || key->kind == KM_ARG_LIST) {
        km_fn_refuse(f, KM_SECOND, "integers, slices, None or ...");
    }
    int index = km_fn_element(f, KM_SECOND, key), length = km_dim(x, axis), at = KM_UNKNOWN;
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
    km_value *x = km_fn_tensor(f, KM_FIRST);
    const km_arg *key = km_fn_arg(f, KM_SECOND);
    if (key->kind == KM_ARG_TENSOR && key->value->dtype == KM_BOOL)
        return km_keep_where(f->p, x, key->value, 0);
    return key->kind == KM_ARG_LIST ? subscript(f, x, key->items, key->count)
                                    : subscript(f, x, key, 1);
}

static km_value *strided_slice_of(km_fn *f, km_value *x)
{
    int count = 0, end_count = 0;
    const km_arg *begins = km_fn_entries(f, "begin", &count),
                 *ends = km_fn_entries(f, "end", &end_count);
    int stride_count = count;
    const km_arg *strides =
        km_fn_given(f, "strides") ? km_fn_entries(f, "strides", &stride_count) : NULL;
    if (count > MAX_KEYS || end_count != count || stride_count != count)
        km_fn_refuse(f, "begin", "as many entries as the ends and the strides");
    km_arg keys = km_list_arg(f->p, count);
    for (int i = 0; i < count; i++) {
        km_arg *key = &keys.items[i];
        if (km_fn_integer(f, "ellipsis_mask") >> i & 1) {
            key->kind = KM_ARG_ELLIPSIS;
        } else if (km_fn_integer(f, "new_axis_mask") >> i & 1) {
            key->kind = KM_ARG_NONE;
        } else if (km_fn_integer(f, "shrink_axis_mask") >> i & 1) {
            *key = begins[i];
        } else {
            *key = km_list_arg(f->p, 3);
            key->kind = KM_ARG_SLICE;
            if (!(km_fn_integer(f, "begin_mask") >> i & 1)) key->items[START] = begins[i];
            if (!(km_fn_integer(f, "end_mask") >> i & 1)) key->items[STOP] = ends[i];
            if (strides) key->items[STEP] = strides[i];
        }
    }
    return subscript(f, x, keys.items, keys.count);
}

static km_value *strided_slice(km_fn *f) { return strided_slice_of(f, km_fn_tensor(f, KM_FIRST)); }

/* The same slice of the elements' positions says where the values go. */
static km_value *update_strided_slice(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_value *positions = strided_slice_of(f, km_reshape(p, km_iota(p, km_count(x)), x->shape));
    km_value *values = km_broadcast(p, km_fn_tensor(f, "value"), positions->shape);
    km_value *column = km_reshape(p, x, KM_SHAPE(km_count(x), 1));
    return km_reshape(p, km_scatter(p, column, positions, values, KM_REPLACES), x->shape);
}

/* Fills in an integer scalar for each axis of `x`. */
static void read_starts(km_fn *f, const char *name, const km_value *x, km_value **starts)
{
    int count = 0;
    const km_arg *entries = km_fn_entries(f, name, &count);
    if (count != km_rank(x)) km_fn_refuse(f, name, "an entry for each axis");
    for (int axis = 0; axis < count; axis++) starts[axis] = km_fn_position(f, name, &entries[axis]);
}

/* A size of -1 takes the rest of the axis. */
static km_value *slice_by_size(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST), *starts[KM_MAX_RANK];
    km_integers sizes = km_fn_integers(f, "size");
    read_starts(f, KM_SECOND, x, starts);
    if (sizes.count != km_rank(x)) km_fn_refuse(f, "size", "an entry for each axis");
    for (int axis = 0; axis < sizes.count; axis++) {
        if (sizes.values[axis] != -1) {
            x = km_slice_at(p, x, axis, starts[axis], km_as_size(sizes.values[axis]));
        } else if (km_known_integer(starts[axis], 0) != 0) {
            int begin = km_data_size(p, starts[axis]);
            int rest = begin == KM_UNKNOWN ? KM_UNKNOWN : km_size_plus(km_dim(x, axis), -begin);
            x = km_slice_from(p, x, axis, begin, rest);
        }
    }
    return x;
}

static km_value *update_slice(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST), *patch = km_fn_tensor(f, "updates"),
             *starts[KM_MAX_RANK];
    read_starts(f, "start_indices", x, starts);
    km_fn_need_rank(f, patch, km_rank(x), km_rank(x));
    return km_update_slice(f->p, x, patch, starts);
}

#define MASKS "begin_mask=0 end_mask=0 ellipsis_mask=0 new_axis_mask=0 shrink_axis_mask=0 ~Index"

static const km_function FUNCTIONS[] = {
    {"ops.get_item", "x key", get_item},
    {"tf.__operators__.getitem", "tensor slice_spec !var", get_item},
    {"tf.strided_slice raw.StridedSlice", "input_|input begin end strides " MASKS " !var",
     strided_slice},
    {"raw.TensorStridedSliceUpdate", "input begin end strides value " MASKS, update_strided_slice},
    {"ops.slice", "inputs start_indices shape|size", slice_by_size},
    {"tf.slice K.slice raw.Slice", "input_|x begin|start size ~Index", slice_by_size},
    {"ops.slice_update", "inputs start_indices updates", update_slice},
    {"raw.XlaDynamicUpdateSlice", "input update|updates indices|start_indices", update_slice},
    {0},
};
const km_feature km_indexing_functions = {km_functions_role, FUNCTIONS};
