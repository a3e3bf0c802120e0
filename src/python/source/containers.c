/* The methods of lists, tuples, dicts and sets. Only a value of its kind reaches each. */
#include "python/source/interpreter.h"

static py_value needed(py_native_call *c, int index)
{
    if (!c->arg[index].kind) km_py_raise(c->py, "TypeError", "%s lacks an argument", c->name);
    return c->arg[index];
}

/* ---- Lists ---- */

static py_value append(py_native_call *c)
{
    km_py_append(c->py, c->arg[0].list, needed(c, 1));
    return PY_NONE_VALUE;
}

static py_value extend(py_native_call *c)
{
    km_py_extend(c->py, c->arg[0].list, km_py_items(c->py, c->arg[1]));
    return PY_NONE_VALUE;
}

static py_value insert(py_native_call *c)
{
    km_py *py = c->py;
    py_value place = km_py_list_of(py, PY_SLICE, PY_ITEMS(needed(c, 1), c->arg[1], PY_NONE_VALUE));
    km_py_set_item(py, c->arg[0], place, km_py_list_of(py, PY_LIST, PY_ITEMS(needed(c, 2))));
    return PY_NONE_VALUE;
}

static py_value pop(py_native_call *c)
{
    py_list *list = c->arg[0].list;
    return km_py_remove_at(c->py, list,
                           (int)km_py_position(c->py, py_or(c->arg[1], py_int(-1)), list->count));
}

enum { FINDS, REMOVES, COUNTS };

static py_value search(py_native_call *c)
{
    py_list *list = c->arg[0].list;
    int count = 0;
    km_py_spend(c->py, list->count);
    for (int i = 0; i < list->count; i++) {
        if (!km_py_equal(c->py, list->items[i], c->arg[1])) continue;
        if (c->variant == FINDS) return py_int(i);
        if (c->variant == REMOVES) return km_py_remove_at(c->py, list, i), PY_NONE_VALUE;
        count++;
    }
    if (c->variant != COUNTS) km_py_raise(c->py, "ValueError", "the item is not in the list");
    return py_int(count);
}

/* Sorts or reverses, by the built-in that gives a copy. */
static py_value reorder(py_native_call *c)
{
    py_value function = km_py_library(c->py, c->variant ? "builtins.sorted" : "builtins.reversed");
    *c->arg[0].list = *km_py_items(c->py, km_py_call(c->py, function, c->arguments));
    return PY_NONE_VALUE;
}

static py_value copy_list(py_native_call *c)
{
    return km_py_list_of(c->py, PY_LIST, c->arg[0].list->items, c->arg[0].list->count);
}

static py_value concatenate(py_native_call *c)
{
    return km_py_binary(c->py, "+", c->arg[0], c->arg[1]);
}

static py_value clear(py_native_call *c)
{
    if (py_is_sequence(c->arg[0]))
        c->arg[0].list->count = 0;
    else
        *c->arg[0].dict = (py_dict){0};
    return PY_NONE_VALUE;
}

/* ---- Dicts and sets ---- */

static py_value get(py_native_call *c)
{
    return py_or(km_py_get(c->py, c->arg[0].dict, c->arg[1]), py_or(c->arg[2], PY_NONE_VALUE));
}

static py_value set_default(py_native_call *c)
{
    py_value value = get(c);
    km_py_set(c->py, c->arg[0].dict, needed(c, 1), value);
    return value;
}

static py_value pop_key(py_native_call *c)
{
    py_value found = py_or(km_py_remove(c->py, c->arg[0].dict, c->arg[1]), c->arg[2]);
    if (found.kind || c->variant) return py_or(found, PY_NONE_VALUE);
    km_py_throw(c->py,
                km_py_call_with(c->py, km_py_exception_class(c->py, "KeyError"), c->arg + 1, 1));
}

static py_value update(py_native_call *c)
{
    PY_EACH (from, c->arg[1].list) km_py_update(c->py, c->arg[0].dict, *from);
    km_py_update(c->py, c->arg[0].dict, c->arg[2]);
    return PY_NONE_VALUE;
}

static py_value copy_dict(py_native_call *c)
{
    py_value copy = km_py_new_dict(c->py);
    km_py_update(c->py, copy.dict, PY_VALUE(PY_DICT, c->arg[0].dict));
    copy.kind = c->arg[0].kind;
    return copy;
}

enum { KEYS, VALUES, ITEMS };

static py_value view(py_native_call *c)
{
    km_py *py = c->py;
    py_dict *dict = c->arg[0].dict;
    if (c->variant == ITEMS)
        return km_py_call_with(
            py, km_py_library(py, "builtins.zip"),
            PY_ITEMS(PY_VALUE(PY_LIST, &dict->keys), PY_VALUE(PY_LIST, &dict->values)));
    const py_list *list = c->variant == KEYS ? &dict->keys : &dict->values;
    return km_py_list_of(py, PY_LIST, list->items, list->count);
}

static py_value combine(py_native_call *c)
{
    return km_py_binary(c->py, (char[]){(char)c->variant, 0}, c->arg[0],
                        km_py_set_of(c->py, km_py_items(c->py, c->arg[1])));
}

const py_native km_py_container_methods[] = {
    {"list.append", "self item", append},
    {"list.extend", "self items", extend},
    {"list.insert", "self index item", insert},
    {"list.pop", "self index", pop},
    {"list.index", "self item", search, FINDS},
    {"list.remove", "self item", search, REMOVES},
    {"list.count", "self item", search, COUNTS},
    {"list.sort", "self key reverse", reorder, true},
    {"list.reverse", "self", reorder, false},
    {"list.copy list.as_list", "self", copy_list},
    {"list.concatenate", "self other", concatenate}, /* a TensorShape's */
    {"list.clear dict.clear set.clear", "self", clear},
    {"dict.get", "self key default", get},
    {"dict.setdefault set.add", "self key default", set_default},
    {"dict.pop set.remove", "self key default", pop_key, false},
    {"set.discard", "self key", pop_key, true},
    {"dict.update", "self * **", update},
    {"dict.copy set.copy", "self", copy_dict},
    {"dict.keys", "self", view, KEYS},
    {"dict.values", "self", view, VALUES},
    {"dict.items", "self", view, ITEMS},
    {"set.union", "self other", combine, '|'},
    {"set.intersection", "self other", combine, '&'},
    {"set.difference", "self other", combine, '-'},
    {0},
};
