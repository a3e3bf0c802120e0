/* NumPy's arrays, held in doubles: tables are made in float64, and changed through views. */
#include "python/source/interpreter.h"

#include "ir/build.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* ---- Dtypes ---- */

bool km_py_is_float_dtype(const char *dtype) { return strstr(dtype, "float"); }

const char *km_py_dtype_name(km_py *py, py_value dtype, const char *fallback)
{
    static km_word_pairs NAMES = {
        {"builtins.float", "float64"},
        {"float", "float64"},
        {"np.double", "float64"},
        {"builtins.int", "int64"},
        {"int", "int64"},
        {"np.int", "int64"},
        {"np.float", "float64"},
        {"builtins.bool", "bool"},
        {"np.bool_", "bool"},
        {0},
    };
    if (!py_is_given(dtype)) return fallback;
    const char *other =
        km_translate(NAMES, dtype.kind == PY_LIBRARY ? dtype.library->path : km_py_text(py, dtype));
    return other ? other : km_py_text(py, dtype);
}

py_value km_py_dtype_limit(const char *dtype, bool is_highest)
{
    if (km_py_is_float_dtype(dtype)) {
        double largest = km_equal(dtype, "float16")   ? 65504
                         : km_equal(dtype, "float64") ? DBL_MAX
                                                      : FLT_MAX;
        return py_float(is_highest ? largest : -largest);
    }
    if (!strstr(dtype, "int")) return PY_NOTHING;
    bool is_signed = *dtype != 'u';
    uint64_t highest = UINT64_MAX >> (64 - 8 * km_dtype_size(km_dtype_named(dtype)) + is_signed);
    return py_int(is_highest ? (int64_t)highest : is_signed ? -(int64_t)highest - 1 : 0);
}

static double narrowed(const char *dtype, double number)
{
    if (*dtype == 'f') return km_equal(dtype, "float64") ? number : (float)number;
    if (*dtype == 'b') return number != 0;
    int64_t cell = 0;
    km_dtype type = km_equal(dtype, "int64") ? KM_INT64 : km_dtype_named(dtype);
    km_store_integer(type, &cell, 0, fabs(number) < 0x1p63 ? (int64_t)number : 0);
    return (double)km_load_integer(type, &cell, 0);
}

/* ---- Elements ---- */

py_array *km_py_new_array(km_py *py, const char *dtype, km_shape shape)
{
    const char *dtypes = "float64 float32 int64 int32 int16 int8 uint8 uint16 uint32 bool";
    if (km_word_index(dtypes, dtype) < 0)
        km_fail(KM_UNSUPPORTED, "a NumPy array of %q is not supported", dtype);
    if (!km_shape_is_known(&shape)) km_py_raise(py, "TypeError", "an array's size cannot be None");
    int count = km_shape_count(&shape);
    if (count > PY_MAX_ELEMENTS)
        km_fail(KM_LIMIT, "its Python makes an array past the limit of %d elements",
                PY_MAX_ELEMENTS);
    km_py_spend(py, 5 + count / 8);
    py_array *array = KM_NEW(py->arena, py_array);
    *array =
        (py_array){.dtype = dtype, .shape = shape, .first = KM_ARRAY(py->arena, double, count + 1)};
    for (int axis = 0; count && axis < shape.rank; axis++)
        array->strides[axis] = km_shape_product(&shape, axis + 1, shape.rank);
    return array;
}

double *km_py_element(const py_array *array, int index)
{
    double *element = array->first;
    for (int axis = array->shape.rank - 1; axis >= 0; axis--) {
        element += (ptrdiff_t)(index % array->shape.dims[axis]) * array->strides[axis];
        index /= array->shape.dims[axis];
    }
    return element;
}

void km_py_store_element(const py_array *array, int index, double number)
{
    *km_py_element(array, index) = narrowed(array->dtype, number);
}

py_array km_py_broadcast(km_py *py, const py_array *array, const km_shape *shape)
{
    py_array view = {.dtype = array->dtype, .shape = *shape, .first = array->first};
    for (int from = array->shape.rank - 1, to = shape->rank - 1; from >= 0; from--, to--) {
        int size = array->shape.dims[from];
        if (size != 1 && (to < 0 || size != shape->dims[to]))
            km_py_raise(py, "ValueError", "the shape %S does not broadcast to %S", &array->shape,
                        shape);
        if (size != 1) view.strides[to] = array->strides[from];
    }
    return view;
}

static void copy_into(km_py *py, const py_array *target, const py_array *source)
{
    py_array spread = km_py_broadcast(py, source, &target->shape);
    int count = km_shape_count(&target->shape);
    km_py_spend(py, count / 8);
    for (int i = 0; i < count; i++) km_py_store_element(target, i, *km_py_element(&spread, i));
}

py_array *km_py_array_as(km_py *py, const py_array *array, const char *dtype)
{
    py_array *copy = km_py_new_array(py, dtype, array->shape);
    copy_into(py, copy, array);
    return copy;
}

static py_value number_of(const char *dtype, double number)
{
    if (*dtype == 'f') return py_float(number);
    return *dtype == 'b' ? py_bool(number != 0)
                         : py_int(fabs(number) < 0x1p63 ? (int64_t)number : 0);
}

py_value km_py_array_value(py_array *array)
{
    return array->shape.rank ? PY_VALUE(PY_ARRAY, array) : number_of(array->dtype, *array->first);
}

/* ---- To and from other values ---- */

const char *km_py_promote(const char *first, const char *second)
{
    if (km_equal(first, second) || *second == 'b') return first;
    if (*first == 'b') return second;
    return *first == 'f' || *second == 'f' ? "float64" : "int64";
}

static py_array *from_tensor(km_py *py, const km_value *value)
{
    py_array *array = km_py_new_array(py, km_dtype_name(value->dtype), value->shape);
    for (int i = 0, count = km_count(value); i < count; i++)
        array->first[i] = value->dtype == KM_FLOAT32
                              ? ((float *)value->data)[i]
                              : (double)km_load_integer(value->dtype, value->data, i);
    return array;
}

static py_array *from_rows(km_py *py, const py_list *items)
{
    km_list rows = {0};
    const char *dtype = items->count ? "bool" : "float64";
    km_shape shape = KM_SCALAR;
    PY_EACH (item, items) {
        py_array *row = km_py_as_array(py, *item);
        if (rows.count && !km_shapes_equal(&row->shape, &shape))
            km_py_raise(py, "ValueError", "an array's rows differ in shape");
        km_list_add(py->arena, &rows, row);
        dtype = km_py_promote(dtype, row->dtype);
        shape = row->shape;
    }
    km_shape_insert(&shape, 0, rows.count);
    py_array *array = km_py_new_array(py, dtype, shape);
    double *next = array->first;
    KM_EACH (py_array, row, rows)
        for (int i = 0, count = km_shape_count(&row->shape); i < count; i++)
            *next++ = *km_py_element(row, i);
    return array;
}

py_array *km_py_as_array(km_py *py, py_value x)
{
    if (x.kind == PY_ARRAY) return x.array;
    if (x.kind == PY_TENSOR && x.tensor->value && x.tensor->value->is_constant)
        return from_tensor(py, x.tensor->value);
    if (py_is_sequence(x) || x.kind == PY_RANGE) {
        km_py_enter(py);
        py_array *array = from_rows(py, km_py_items(py, x));
        py->depth--;
        return array;
    }
    py_array *scalar = km_py_new_array(py,
                                       x.kind == PY_BOOL  ? "bool"
                                       : x.kind == PY_INT ? "int64"
                                                          : "float64",
                                       KM_SCALAR);
    *scalar->first = km_py_number(py, x);
    return scalar;
}

/* NumPy's default integer becomes TensorFlow's, where that holds the values. */
km_value *km_py_array_tensor(km_py *py, const py_array *array)
{
    int count = km_shape_count(&array->shape);
    bool is_wide = false;
    km_py_spend(py, count / 8);
    for (int i = 0; i < count && *array->dtype == 'i'; i++)
        is_wide |= fabs(*km_py_element(array, i)) > INT32_MAX;
    km_dtype dtype =
        km_equal(array->dtype, "int64") && !is_wide ? KM_INT32 : km_dtype_named(array->dtype);
    km_value *tensor = km_blank_constant(py->caller.p, dtype, array->shape);
    for (int i = 0; i < count; i++) {
        double number = *km_py_element(array, i);
        if (dtype == KM_FLOAT32)
            ((float *)tensor->data)[i] = (float)number;
        else
            km_store_integer(dtype, tensor->data, i, number_of("int64", number).integer);
    }
    return tensor;
}

py_value km_py_compute_now(km_py *py, const char *path, const py_arguments *arguments)
{
    km_program *outer = py->caller.p;
    py->caller.p = km_program_new(km_arena_deferred(), false);
    py->caller.p->folds_all = true;
    py_value result = km_py_call_tensor_function(py, path, arguments);
    py_list leaves = km_py_leaves(py, result);
    for (int i = 0; i < leaves.count; i++)
        if (leaves.items[i].kind == PY_TENSOR)
            leaves.items[i] = PY_VALUE(PY_ARRAY, km_py_as_array(py, leaves.items[i]));
    result = km_py_pack(py, result, &leaves);
    py->caller.p = outer;
    km_undo();
    return result;
}

/* ---- Indexing ---- */

static bool is_basic(py_value key)
{
    return key.kind == PY_INT || key.kind == PY_SLICE || key.kind == PY_NONE ||
           key.kind == PY_ELLIPSIS;
}

/* Applies integers, slices, None and `...`. Other keys leave their axis whole: `*other_axis`. */
static py_array view_of(km_py *py, const py_array *array, const py_list *keys, int *other_axis)
{
    py_array view = {.dtype = array->dtype, .first = array->first};
    int rank = array->shape.rank, axis = 0, skipped = rank;
    PY_EACH (key, keys) skipped -= key->kind != PY_NONE && key->kind != PY_ELLIPSIS;
    if (skipped < 0)
        km_py_raise(py, "IndexError", "there are too many indices for the shape %S", &array->shape);
    for (int i = 0; i <= keys->count; i++) {
        py_value key = i < keys->count ? keys->items[i] : (py_value){.kind = PY_ELLIPSIS};
        if (key.kind == PY_NONE) km_shape_append(&view.shape, 1);
        if (!is_basic(key) && *other_axis < 0) *other_axis = view.shape.rank;
        for (int left = key.kind == PY_ELLIPSIS ? skipped : key.kind != PY_NONE; left;
             left--, axis++) {
            int size = array->shape.dims[axis], stride = array->strides[axis];
            py_span span = key.kind == PY_SLICE ? km_py_span(py, key.list, size)
                                                : (py_span){.step = 1, .count = size};
            if (key.kind == PY_INT) span.start = (int)km_py_position(py, key, size);
            view.first += (ptrdiff_t)span.start * stride;
            if (key.kind == PY_INT) continue;
            km_shape_append(&view.shape, span.count);
            view.strides[view.shape.rank - 1] = span.step * stride;
        }
        if (key.kind == PY_ELLIPSIS) skipped = 0;
    }
    return view;
}

/* For each key that is an array, the positions that it takes along each axis that it spans. */
static py_list index_arrays(km_py *py, const py_list *keys)
{
    py_list found = {0};
    int runs = 0;
    for (int i = 0; i < keys->count; i++) {
        py_value key = keys->items[i];
        bool gathers = !is_basic(key) || key.kind == PY_INT;
        runs +=
            gathers && (!i || (is_basic(keys->items[i - 1]) && keys->items[i - 1].kind != PY_INT));
        if (is_basic(key)) continue;
        key = PY_VALUE(PY_ARRAY, km_py_as_array(py, key));
        if (*key.array->dtype != 'b') {
            km_py_append(py, &found, key);
            continue;
        }
        py_array *mask = key.array;
        int count = 0, size = km_shape_count(&mask->shape);
        for (int at = 0; at < size; at++) count += *km_py_element(mask, at) != 0;
        for (int axis = 0; axis < mask->shape.rank; axis++) {
            py_array *positions = km_py_new_array(py, "int64", KM_SHAPE(count));
            int inner = km_shape_product(&mask->shape, axis + 1, mask->shape.rank), next = 0;
            for (int at = 0; at < size; at++)
                if (*km_py_element(mask, at) != 0)
                    positions->first[next++] = (int)(at / inner % mask->shape.dims[axis]);
            km_py_append(py, &found, PY_VALUE(PY_ARRAY, positions));
        }
    }
    if (runs > 1)
        km_fail(KM_UNSUPPORTED, "index arrays with slices between them are not supported");
    return found;
}

/* The offset from `view->first` of each element that the index arrays choose, from `axis` on. */
static py_array *gathered_offsets(km_py *py, const py_array *view, int axis, const py_list *indices)
{
    km_shape chosen = KM_SCALAR, shape = view->shape;
    if (axis + indices->count > shape.rank)
        km_py_raise(py, "IndexError", "there are too many indices");
    PY_EACH (index, indices) chosen = km_broadcast_shapes(&chosen, &index->array->shape);
    py_array rest = *view;
    for (int i = 0; i < indices->count; i++) {
        km_shape_remove(&shape, axis);
        rest.shape.dims[axis + i] = 1;
    }
    for (int i = 0; i < chosen.rank; i++) km_shape_insert(&shape, axis + i, chosen.dims[i]);
    py_array *offsets = km_py_new_array(py, "int64", shape);
    int inner = km_shape_product(&rest.shape, axis, rest.shape.rank),
        count = km_shape_count(&chosen);
    for (int at = 0, end = km_shape_count(&shape); at < end; at++) {
        int position = at / inner / count * inner + at % inner;
        offsets->first[at] = (double)(km_py_element(&rest, position) - view->first);
    }
    for (int i = 0; i < indices->count; i++) {
        py_array index = km_py_broadcast(py, indices->items[i].array, &chosen);
        for (int at = 0, end = km_shape_count(&shape); at < end; at++) {
            py_value position = py_float(*km_py_element(&index, at / inner % count));
            offsets->first[at] += (double)km_py_position(py, position, view->shape.dims[axis + i]) *
                                  view->strides[axis + i];
        }
    }
    return offsets;
}

/* With index arrays it returns the offsets in `*view`, and otherwise NULL. */
static py_array *locate(km_py *py, const py_array *array, py_value key, py_array *view)
{
    const py_list *keys = key.kind == PY_TUPLE ? key.list : &(py_list){.items = &key, .count = 1};
    int axis = -1;
    *view = view_of(py, array, keys, &axis);
    if (axis < 0) return NULL;
    py_list indices = index_arrays(py, keys);
    return gathered_offsets(py, view, axis, &indices);
}

py_value km_py_array_item(km_py *py, py_array *array, py_value key)
{
    py_list keys = key.kind == PY_TUPLE || key.kind == PY_SLICE
                       ? *key.list
                       : (py_list){.items = &key, .count = 1};
    PY_EACH (part, &keys) {
        bool has_tensor = part->kind == PY_TENSOR;
        for (int i = 0; part->kind == PY_SLICE && i < 3; i++)
            has_tensor |= part->list->items[i].kind == PY_TENSOR;
        if (has_tensor)
            return km_py_item(py, km_py_tensor(py, km_py_array_tensor(py, array), NULL), key);
    }
    py_array view, *offsets = locate(py, array, key, &view);
    if (!offsets && !view.shape.rank) return km_py_array_value(&view);
    if (!offsets) return PY_VALUE(PY_ARRAY, km_arena_copy(py->arena, &view, sizeof view));
    for (int i = 0, count = km_shape_count(&offsets->shape); i < count; i++)
        offsets->first[i] = view.first[(int)offsets->first[i]];
    offsets->dtype = array->dtype;
    return km_py_array_value(offsets);
}

void km_py_set_array_item(km_py *py, py_array *array, py_value key, py_value value)
{
    py_array view, *offsets = locate(py, array, key, &view);
    if (!offsets && !view.shape.rank) {
        km_py_store_element(&view, 0, km_py_number(py, value));
        return;
    }
    py_array *source =
        km_py_array_as(py, km_py_as_array(py, value), array->dtype); /* they may overlap */
    if (!offsets) {
        copy_into(py, &view, source);
        return;
    }
    py_array spread = km_py_broadcast(py, source, &offsets->shape);
    for (int i = 0, count = km_shape_count(&offsets->shape); i < count; i++)
        view.first[(int)offsets->first[i]] = *km_py_element(&spread, i);
}
