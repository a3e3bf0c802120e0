/* Lists and dicts, and what any value can be asked for. */
#include "python/source/interpreter.h"

#include <math.h>
#include <string.h>

enum { LONGEST_UNINDEXED = 12 };

/* ---- Lists ---- */

py_value km_py_new_list(km_py *py, py_kind kind)
{
    return PY_VALUE(kind, KM_NEW(py->arena, py_list));
}

static void reserve(km_py *py, py_list *list, int more)
{
    if (list->count + more <= list->capacity) return;
    if (list->count + more > PY_MAX_ITEMS)
        km_fail(KM_LIMIT, "its Python makes a list past the limit of %d items", PY_MAX_ITEMS);
    km_py_spend(py, 1 + (list->count + more) / 8);
    list->capacity = km_max(list->count + more, 2 * list->count);
    py_value *items = KM_ARRAY(py->arena, py_value, list->capacity);
    if (list->count) memcpy(items, list->items, list->count * sizeof *items);
    list->items = items;
}

void km_py_append(km_py *py, py_list *list, py_value item)
{
    reserve(py, list, 1);
    list->items[list->count++] = item;
}

void km_py_extend(km_py *py, py_list *list, const py_list *more)
{
    int count = more->count;
    reserve(py, list, count);
    for (int i = 0; i < count; i++) list->items[list->count++] = more->items[i];
}

py_value km_py_list_of(km_py *py, py_kind kind, const py_value *items, int count)
{
    py_value list = km_py_new_list(py, kind);
    km_py_extend(py, list.list, &(py_list){.items = (py_value *)items, .count = count});
    return list;
}

py_value km_py_remove_at(km_py *py, py_list *list, int index)
{
    py_value removed = list->items[index];
    km_py_spend(py, (--list->count - index) / 8);
    memmove(list->items + index, list->items + index + 1, (list->count - index) * sizeof removed);
    return removed;
}

/* ---- Dicts ---- */

py_value km_py_new_dict(km_py *py) { return PY_VALUE(PY_DICT, KM_NEW(py->arena, py_dict)); }

py_value km_py_set_of(km_py *py, const py_list *items)
{
    py_value set = PY_VALUE(PY_SET, KM_NEW(py->arena, py_dict));
    km_py_spend(py, items->count);
    PY_EACH (item, items) km_py_set(py, set.dict, *item, PY_NONE_VALUE);
    return set;
}

/* Equal keys have equal hashes. */
static uint64_t hash_of(km_py *py, py_value key)
{
    if (key.kind == PY_STR) {
        size_t length = strlen(key.text);
        km_py_spend(py, (int64_t)length / 16);
        return km_hash(0, key.text, length);
    }
    if (py_is_number(key)) {
        double number = km_py_number(py, key) + 0.0; /* which has no negative zero */
        return km_hash(0, &number, sizeof number);
    }
    if (key.kind != PY_TUPLE) return (uintptr_t)key.pointer;
    km_py_enter(py);
    uint64_t hash = 0;
    PY_EACH (item, key.list) hash = km_hash(hash_of(py, *item), &hash, sizeof hash);
    py->depth--;
    return hash;
}

static bool is_same_key(km_py *py, py_value a, py_value b)
{
    return a.kind == PY_TENSOR || b.kind == PY_TENSOR ? km_py_is(a, b) : km_py_equal(py, a, b);
}

static int position_of(km_py *py, py_dict *dict, py_value key)
{
    if (km_py_is_unknown(key)) km_py_expected(py, "a key", key);
    const py_list *keys = &dict->keys;
    if (keys->count > LONGEST_UNINDEXED) {
        for (; dict->indexed < keys->count; dict->indexed++) {
            uint64_t hash = hash_of(py, keys->items[dict->indexed]);
            km_py_spend(py, 2);
            km_map_set(py->arena, &dict->positions, &hash, sizeof hash,
                       (void *)(intptr_t)(dict->indexed + 1));
        }
        uint64_t hash = hash_of(py, key);
        int position = (int)(intptr_t)km_map_get(&dict->positions, &hash, sizeof hash) - 1;
        if (position < 0 || is_same_key(py, keys->items[position], key)) return position;
        km_py_spend(py, keys->count);
    }
    for (int i = 0; i < keys->count; i++)
        if (is_same_key(py, keys->items[i], key)) return i;
    return -1;
}

py_value km_py_get(km_py *py, py_dict *dict, py_value key)
{
    int position = position_of(py, dict, key);
    return position < 0 ? PY_NOTHING : dict->values.items[position];
}

void km_py_set(km_py *py, py_dict *dict, py_value key, py_value value)
{
    int position = position_of(py, dict, key);
    if (position >= 0) {
        dict->values.items[position] = value;
        return;
    }
    km_py_append(py, &dict->values, value);
    km_py_append(py, &dict->keys, key);
}

py_value km_py_remove(km_py *py, py_dict *dict, py_value key)
{
    int position = position_of(py, dict, key);
    if (position < 0) return PY_NOTHING;
    dict->positions = (km_map){0};
    dict->indexed = 0;
    km_py_remove_at(py, &dict->keys, position);
    return km_py_remove_at(py, &dict->values, position);
}

py_value km_py_find(km_py *py, const py_dict *dict, const char *name)
{
    return km_py_get(py, (py_dict *)dict, py_str(name));
}

void km_py_put(km_py *py, py_dict *dict, const char *name, py_value value)
{
    km_py_set(py, dict, py_str(name), value);
}

void km_py_update(km_py *py, py_dict *dict, py_value from)
{
    const py_list *items = km_py_items(py, from);
    km_py_spend(py, items->count);
    for (int i = 0; i < items->count; i++) {
        if (from.kind == PY_DICT) {
            km_py_set(py, dict, items->items[i], from.dict->values.items[i]);
            continue;
        }
        const py_list *pair = km_py_items(py, items->items[i]);
        if (pair->count != 2) km_py_raise(py, "ValueError", "a dict is made of pairs");
        km_py_set(py, dict, pair->items[0], pair->items[1]);
    }
}

/* ---- Comparing ---- */

static bool is_none(py_value x)
{
    return x.kind == PY_NONE || (x.kind == PY_TENSOR && x.tensor->is_unknown_size);
}

bool km_py_is(py_value a, py_value b)
{
    if (is_none(a) || is_none(b)) return is_none(a) && is_none(b);
    if (a.kind != b.kind) return false;
    if (a.kind == PY_STR) return km_equal(a.text, b.text);
    return py_is_number(a) ? a.integer == b.integer : a.pointer == b.pointer;
}

static bool are_dicts_equal(km_py *py, py_dict *a, py_dict *b)
{
    bool is_equal = a->keys.count == b->keys.count;
    for (int i = 0; is_equal && i < a->keys.count; i++)
        is_equal = km_py_equal(py, a->values.items[i], km_py_get(py, b, a->keys.items[i]));
    return is_equal;
}

static bool are_lists_equal(km_py *py, const py_list *a, const py_list *b)
{
    bool is_equal = a->count == b->count;
    for (int i = 0; is_equal && i < a->count; i++)
        is_equal = km_py_equal(py, a->items[i], b->items[i]);
    return is_equal;
}

/* A list equals a tuple here, as TensorShape does, and as a config's list must its tuple. */
bool km_py_equal(km_py *py, py_value a, py_value b)
{
    if (a.kind == PY_STR && b.kind == PY_STR) return km_equal(km_py_text(py, a), b.text);
    if (py_is_number(a) && py_is_number(b)) return km_py_number(py, a) == km_py_number(py, b);
    if (km_py_is(a, b)) return true;
    if (a.kind == PY_UNKNOWN || b.kind == PY_UNKNOWN)
        km_py_expected(py, "a value", a.kind == PY_UNKNOWN ? a : b);
    if ((a.kind == PY_TENSOR && py_is_number(b)) || (b.kind == PY_TENSOR && py_is_number(a)))
        return !is_none(a) && !is_none(b) && km_py_number(py, a) == km_py_number(py, b);
    km_py_enter(py);
    bool is_equal = false;
    if (py_is_sequence(a) && py_is_sequence(b))
        is_equal = are_lists_equal(py, a.list, b.list);
    else if (a.kind == b.kind && (a.kind == PY_DICT || a.kind == PY_SET))
        is_equal = are_dicts_equal(py, a.dict, b.dict);
    py->depth--;
    return is_equal;
}

int km_py_compare(km_py *py, py_value a, py_value b)
{
    km_py_spend(py, 1);
    if (a.kind == PY_STR) return strcmp(a.text, km_py_text(py, b));
    if (!py_is_sequence(a) || !py_is_sequence(b)) {
        double first = km_py_number(py, a), second = km_py_number(py, b);
        return (first > second) - (first < second);
    }
    km_py_enter(py);
    int order = 0;
    for (int i = 0; !order && i < km_min(a.list->count, b.list->count); i++)
        order = km_py_compare(py, a.list->items[i], b.list->items[i]);
    py->depth--;
    return order ? order : a.list->count - b.list->count;
}

/* ---- Converting ---- */

static const km_value *constant_scalar(py_value x)
{
    const km_value *value = x.kind == PY_TENSOR ? x.tensor->value : NULL;
    return value && value->is_constant && km_count(value) == 1 && km_is_real(value->dtype) ? value
                                                                                           : NULL;
}

double km_py_number(km_py *py, py_value x)
{
    if (py_is_number(x)) return x.kind == PY_FLOAT ? x.number : (double)x.integer;
    if (x.kind == PY_ARRAY && km_shape_count(&x.array->shape) == 1) return *x.array->first;
    const km_value *value = constant_scalar(x);
    if (!value) km_py_expected(py, "a number", x);
    return value->dtype == KM_FLOAT32 ? *(float *)value->data
                                      : (double)km_load_integer(value->dtype, value->data, 0);
}

int64_t km_py_integer(km_py *py, py_value x)
{
    if (x.kind == PY_INT) return x.integer;
    double number = km_py_number(py, x);
    if (number != floor(number) || fabs(number) > 0x1p53) km_py_expected(py, "an integer", x);
    return (int64_t)number;
}

const char *km_py_text(km_py *py, py_value x)
{
    if (x.kind != PY_STR) km_py_expected(py, "a string", x);
    km_py_spend(py, (int64_t)strlen(x.text) / 16);
    return x.text;
}

bool km_py_is_computed(py_value x)
{
    return x.kind == PY_TENSOR && !(x.tensor->value && x.tensor->value->is_constant);
}

bool km_py_has_truth(py_value x)
{
    if (x.kind == PY_UNKNOWN) return x.unknown->is_object;
    return !km_py_is_unknown(x) && (is_none(x) || !km_py_is_computed(x));
}

bool km_py_truth(km_py *py, py_value x)
{
    if (x.kind <= PY_NONE || is_none(x)) return false;
    if (x.kind == PY_STR) return *x.text;
    if (!km_py_has_truth(x)) km_py_expected(py, "True or False", x);
    if (py_is_number(x) || x.kind == PY_TENSOR || x.kind == PY_ARRAY)
        return km_py_number(py, x) != 0;
    if (x.kind >= PY_TUPLE && x.kind <= PY_SET && x.kind != PY_SLICE) return km_py_length(py, x);
    py_value method = py_or(km_py_method(py, x, "__bool__"), km_py_method(py, x, "__len__"));
    return !method.kind || km_py_number(py, km_py_call_with(py, method, NULL, 0)) != 0;
}

int64_t km_py_length(km_py *py, py_value x)
{
    if (py_is_sequence(x)) return x.list->count;
    if (x.kind == PY_DICT || x.kind == PY_SET) return x.dict->keys.count;
    if (x.kind == PY_STR) return (int64_t)strlen(km_py_text(py, x));
    if (x.kind == PY_ARRAY && x.array->shape.rank) return x.array->shape.dims[0];
    if (x.kind == PY_RANGE) {
        const py_value *range = x.list->items;
        double count = (double)(range[1].integer - range[0].integer) / (double)range[2].integer;
        return count > 0 ? (int64_t)ceil(count) : 0;
    }
    py_value method = km_py_method(py, x, "__len__");
    if (!method.kind) km_py_expected(py, "a value with a length", x);
    return km_py_integer(py, km_py_call_with(py, method, NULL, 0));
}

const py_list *km_py_items(km_py *py, py_value x)
{
    if (x.kind == PY_TENSOR) {
        const km_shape *shape = km_py_shape_of(x.tensor);
        if (!shape->rank || shape->dims[0] == KM_UNKNOWN) km_py_expected(py, "a sequence", x);
        x = km_py_apply(py, "ops.unstack", &x, 1);
    }
    py_value iterate = km_py_method(py, x, "__iter__");
    if (iterate.kind) x = km_py_call_with(py, iterate, NULL, 0);
    if (x.kind == PY_CLASS) x = py_or(km_py_class_member(py, x.class, "_members"), x);
    if (py_is_sequence(x)) return x.list;
    if (x.kind == PY_DICT || x.kind == PY_SET) return &x.dict->keys;
    py_list *items = KM_NEW(py->arena, py_list);
    for (int64_t i = 0, count = km_py_length(py, x); i < count; i++)
        km_py_append(py, items, km_py_item(py, x, py_int(i)));
    return items;
}

/* ---- Nested values ---- */

static int has_earlier_key(const void *first, const void *second)
{
    const py_value *a = first, *b = second;
    return a->kind == PY_STR && b->kind == PY_STR && strcmp(a->text, b->text) < 0;
}

/* The places of a nest's own values, in flat order. */
static km_list places_in(km_py *py, py_value nest)
{
    km_list places = {0};
    const py_list *list = nest.kind == PY_DICT ? &nest.dict->keys : nest.list;
    km_py_spend(py, list->count);
    PY_EACH (item, list) km_list_add(py->arena, &places, (py_value *)item);
    if (nest.kind != PY_DICT) return places;
    km_list_sort(&places, has_earlier_key);
    for (int i = 0; i < places.count; i++)
        places.items[i] = nest.dict->values.items + ((py_value *)places.items[i] - list->items);
    return places;
}

void km_py_add_leaves(km_py *py, py_value x, py_list *found)
{
    if (!py_is_nest(x)) {
        km_py_append(py, found, x);
        return;
    }
    km_py_enter(py);
    km_list places = places_in(py, x);
    KM_EACH (py_value, place, places) km_py_add_leaves(py, *place, found);
    py->depth--;
}

py_list km_py_leaves(km_py *py, py_value x)
{
    py_list found = {0};
    km_py_add_leaves(py, x, &found);
    return found;
}

static py_value pack_from(km_py *py, py_value like, const py_list *leaves, int *next)
{
    if (!py_is_nest(like) && *next == leaves->count)
        km_py_raise(py, "ValueError", "two structures have different numbers of values");
    if (!py_is_nest(like)) return leaves->items[(*next)++];
    km_py_enter(py);
    py_value copy = like.kind == PY_DICT ? km_py_new_dict(py) : km_py_new_list(py, like.kind);
    if (like.kind == PY_DICT)
        km_py_update(py, copy.dict, like);
    else
        km_py_extend(py, copy.list, like.list);
    km_list places = places_in(py, copy);
    KM_EACH (py_value, place, places) *place = pack_from(py, *place, leaves, next);
    return km_py_leave(py, copy);
}

py_value km_py_pack(km_py *py, py_value like, const py_list *leaves)
{
    int next = 0;
    py_value packed = pack_from(py, like, leaves, &next);
    if (next < leaves->count)
        km_py_raise(py, "ValueError", "two structures have different numbers of values");
    return packed;
}
