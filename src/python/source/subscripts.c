/* Getting, setting and deleting items. */
#include "python/source/interpreter.h"

static int64_t clamped_bound(km_py *py, py_value bound, int64_t fallback, int length, int lowest)
{
    if (!py_is_given(bound)) return fallback;
    int64_t at = km_py_integer(py, bound);
    if (at < 0) at += length;
    return at < lowest ? lowest : at > length + lowest ? length + lowest : at;
}

py_span km_py_span(km_py *py, const py_list *slice, int length)
{
    int64_t step = py_is_given(slice->items[2]) ? km_py_integer(py, slice->items[2]) : 1;
    if (!step) km_py_raise(py, "ValueError", "a slice's step cannot be zero");
    if (step > length || step < -length) step = step > 0 ? length + 1 : -length - 1;
    bool is_backward = step < 0;
    int64_t start =
        clamped_bound(py, slice->items[0], is_backward ? length - 1 : 0, length, -is_backward);
    int64_t stop =
        clamped_bound(py, slice->items[1], is_backward ? -1 : length, length, -is_backward);
    int64_t count = (stop - start + step + (is_backward ? 1 : -1)) / step;
    if (count <= 0) return (py_span){.step = 1};
    return (py_span){.start = (int)start, .step = count > 1 ? (int)step : 1, .count = (int)count};
}

int64_t km_py_position(km_py *py, py_value index, int64_t length)
{
    int64_t at = km_py_integer(py, index);
    if (at < -length || at >= length)
        km_py_raise(py, "IndexError", "the index %l is out of range for a length of %l", at,
                    length);
    return at < 0 ? at + length : at;
}

static py_value text_item(km_py *py, py_value text, py_value key)
{
    int length = (int)km_py_length(py, text);
    py_span span = key.kind == PY_SLICE
                       ? km_py_span(py, key.list, length)
                       : (py_span){.start = (int)km_py_position(py, key, length), .count = 1};
    char *part = KM_ARRAY(py->arena, char, span.count + 1);
    for (int i = 0; i < span.count; i++) {
        part[i] = text.text[span.start + i * span.step];
        if (part[i] & 0x80) return km_py_unknown(py, "a part of a string", "is not ASCII");
    }
    return py_str(part);
}

static py_value list_item(km_py *py, py_value list, py_value key)
{
    if (key.kind != PY_SLICE) return list.list->items[km_py_position(py, key, list.list->count)];
    py_span span = km_py_span(py, key.list, list.list->count);
    py_value part = km_py_new_list(py, list.kind);
    for (int i = 0; i < span.count; i++)
        km_py_append(py, part.list, list.list->items[span.start + i * span.step]);
    return part;
}

static py_value dict_item(km_py *py, py_dict *dict, py_value key)
{
    py_value found = km_py_get(py, dict, key);
    if (found.kind) return found;
    if (!dict->factory.kind)
        km_py_throw(py, km_py_call_with(py, km_py_exception_class(py, "KeyError"), &key, 1));
    found = km_py_call_with(py, dict->factory, NULL, 0);
    km_py_set(py, dict, key, found);
    return found;
}

/* As in NumPy, a list of positions gathers. TensorFlow takes a list of slices as a tuple. */
static py_value tensor_item(km_py *py, py_value x, py_value key)
{
    bool are_positions =
        key.kind == PY_LIST && key.list->count && key.list->items[0].kind == PY_INT;
    if (are_positions || (key.kind == PY_ARRAY && !km_equal(key.array->dtype, "bool")))
        return km_py_apply(py, "ops.take", PY_ITEMS(x, key, py_int(0)));
    return km_py_apply(py, "ops.get_item", PY_ITEMS(x, key));
}

static py_value unknown_in(km_py *py, py_value key)
{
    if (km_py_is_unknown(key)) return km_py_as_unknown(py, key);
    for (int i = 0; key.kind == PY_SLICE && i < 3; i++)
        if (key.list->items[i].kind == PY_UNKNOWN) return key.list->items[i];
    return PY_NOTHING;
}

py_value km_py_item(km_py *py, py_value container, py_value key)
{
    py_value unknown = py_or(unknown_in(py, container), unknown_in(py, key));
    if (unknown.kind) return unknown;
    switch (container.kind) {
    case PY_STR: return text_item(py, container, key);
    case PY_TUPLE:
    case PY_LIST: return list_item(py, container, key);
    case PY_DICT: return dict_item(py, container.dict, key);
    case PY_TENSOR: return tensor_item(py, container, key);
    case PY_ARRAY: return km_py_array_item(py, container.array, key);
    case PY_CLASS:
        return km_py_attribute(py, container, km_py_text(py, key)); /* an Enum's member */
    case PY_RANGE: {
        if (key.kind == PY_SLICE)
            return list_item(py, PY_VALUE(PY_LIST, (void *)km_py_items(py, container)), key);
        const py_value *range = container.list->items;
        return py_int(range[0].integer +
                      km_py_position(py, key, km_py_length(py, container)) * range[2].integer);
    }
    default: break;
    }
    py_value method = km_py_method(py, container, "__getitem__");
    if (!method.kind) km_py_expected(py, "a value that has items", container);
    return km_py_call_with(py, method, &key, 1);
}

static void set_slice(km_py *py, py_list *list, const py_list *slice, py_value value)
{
    py_list none = {0}, before = {0};
    const py_list *items = value.kind ? km_py_items(py, value) : &none;
    py_span span = km_py_span(py, slice, list->count);
    bool is_run = !py_is_given(slice->items[2]);
    if (!is_run && value.kind && items->count != span.count)
        km_py_raise(py, "ValueError", "a slice of %d cannot take %d items", span.count,
                    items->count);
    if (is_run) span.start = (int)clamped_bound(py, slice->items[0], 0, list->count, 0);
    km_py_extend(py, &before, list);
    for (int i = 0; i < span.count; i++)
        before.items[span.start + i * span.step] =
            is_run || !value.kind ? PY_NOTHING : items->items[i];
    py_list after = {0};
    for (int i = 0; i <= before.count; i++) {
        if (is_run && i == span.start) km_py_extend(py, &after, items);
        if (i < before.count && before.items[i].kind) km_py_append(py, &after, before.items[i]);
    }
    *list = after;
}

void km_py_set_item(km_py *py, py_value container, py_value key, py_value value)
{
    if (km_py_is_unknown(container)) return;
    if (container.kind == PY_DICT && value.kind) {
        km_py_set(py, container.dict, key, value);
    } else if (container.kind == PY_DICT) {
        dict_item(py, container.dict, key);
        km_py_remove(py, container.dict, key);
    } else if (container.kind == PY_LIST && key.kind == PY_SLICE) {
        set_slice(py, container.list, key.list, value);
    } else if (container.kind == PY_LIST) {
        int at = (int)km_py_position(py, key, container.list->count);
        container.list->items[at] = value;
        if (!value.kind) km_py_remove_at(py, container.list, at);
    } else if (container.kind == PY_ARRAY) {
        km_py_set_array_item(py, container.array, key, value);
    } else {
        py_value method = km_py_method(py, container, value.kind ? "__setitem__" : "__delitem__");
        if (!method.kind)
            km_py_raise(py, "TypeError", "a %s's items cannot change", km_py_type_name(container));
        km_py_call_with(py, method, (py_value[]){key, value}, value.kind ? 2 : 1);
    }
}
