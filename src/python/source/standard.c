/* The parts of Python's standard library that models are written with, records aside. */
#include "python/source/interpreter.h"

#include <string.h>

static py_value partial(py_native_call *c)
{
    if (!c->arguments->positional.count) km_py_expected(c->py, "a function", PY_NOTHING);
    py_partial *made = KM_NEW(c->py->arena, py_partial);
    made->callee = c->arguments->positional.items[0];
    made->arguments = km_py_copy_arguments(c->py, c->arguments, 1);
    return PY_VALUE(PY_PARTIAL, made);
}

static py_value reduce(py_native_call *c)
{
    const py_list *items = km_py_items(c->py, c->arg[1]);
    py_value result = c->arg[2];
    PY_EACH (item, items)
        result = result.kind ? km_py_call_with(c->py, c->arg[0], PY_ITEMS(result, *item)) : *item;
    if (!result.kind) km_py_raise(c->py, "TypeError", "reduce of no items");
    return result;
}

/* A decorator that changes no result. Given options and no function, it gives itself. */
static py_value unchanged(py_native_call *c)
{
    const py_list *positional = &c->arguments->positional;
    py_kind kind = positional->count ? positional->items->kind : PY_NONE;
    bool is_function = !c->variant && kind > PY_ARRAY;
    return is_function ? *positional->items : km_py_library(c->py, "abc.abstractmethod");
}

static py_value with_gradient(py_native_call *c)
{
    if (c->arg[0].kind != PY_FUNCTION) km_py_expected(c->py, "a function", c->arg[0]);
    py_function *copy = km_arena_copy(c->py->arena, c->arg[0].function, sizeof *copy);
    copy->gives_pair = true;
    return PY_VALUE(PY_FUNCTION, copy);
}

static py_value operate(py_native_call *c)
{
    static km_word_pairs SYMBOLS = {
        {"operator.add", "+"},     {"operator.sub", "-"},  {"operator.mul", "*"},
        {"operator.truediv", "/"}, {"builtins.pow", "**"}, {0},
    };
    return km_py_binary(c->py, km_translate(SYMBOLS, c->name), c->arg[0], c->arg[1]);
}

static py_value chain(py_native_call *c)
{
    const py_list *sequences = km_py_items(c->py, c->arg[0]);
    py_value all = km_py_new_list(c->py, PY_LIST);
    PY_EACH (each, sequences) km_py_extend(c->py, all.list, km_py_items(c->py, *each));
    return all;
}

static py_value product(py_native_call *c)
{
    km_py *py = c->py;
    py_value rows = km_py_list_of(py, PY_LIST, PY_ITEMS(km_py_new_list(py, PY_TUPLE)));
    const py_list *factors =
        km_py_items(py, km_py_binary(py, "*", c->arg[0], py_or(c->arg[1], py_int(1))));
    PY_EACH (factor, factors) {
        const py_list *items = km_py_items(py, *factor), *shorter = rows.list;
        rows = km_py_new_list(py, PY_LIST);
        PY_EACH (row, shorter)
            PY_EACH (item, items)
                km_py_append(py, rows.list,
                             km_py_binary(py, "+", *row, km_py_list_of(py, PY_TUPLE, item, 1)));
    }
    return rows;
}

static py_value default_dict(py_native_call *c)
{
    py_value dict = km_py_new_dict(c->py);
    if (py_is_given(c->arg[0])) dict.dict->factory = c->arg[0];
    return dict;
}

static py_value copied(km_py *py, py_value x, bool is_deep);

static void copy_items(km_py *py, py_list *list)
{
    for (int i = 0; i < list->count; i++) list->items[i] = copied(py, list->items[i], true);
}

static py_value copied(km_py *py, py_value x, bool is_deep)
{
    km_py_enter(py);
    if (x.kind == PY_OBJECT && x.object->native) {
        x = km_py_unknown(py, x.object->class->name, "cannot be copied");
    } else if (x.kind == PY_OBJECT) {
        py_object *object = km_py_new_object(py, x.object->class);
        object->attributes = *copied(py, PY_VALUE(PY_DICT, &x.object->attributes), is_deep).dict;
        x.object = object;
    } else if (py_is_sequence(x)) {
        x = km_py_list_of(py, x.kind, x.list->items, x.list->count);
        if (is_deep) copy_items(py, x.list);
    } else if (x.kind == PY_DICT || x.kind == PY_SET || x.kind == PY_ARRAY) {
        x = km_py_call_with(py, km_py_attribute(py, x, "copy"), NULL, 0);
        if (is_deep && x.kind == PY_DICT) copy_items(py, &x.dict->values);
    }
    return km_py_leave(py, x);
}

static py_value copy(py_native_call *c) { return copied(c->py, c->arg[0], c->variant); }

static py_value escape_pattern(py_native_call *c)
{
    km_text text = {.arena = c->py->arena};
    for (const char *at = km_py_text(c->py, c->arg[0]); *at; at++)
        km_text_format(&text, strchr("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", *at) ? "\\%c" : "%c", *at);
    return km_py_finish_text(c->py, &text);
}

const py_native km_py_standard_library[] = {
    {"functools.partial", NULL, partial},
    {"functools.reduce", "function items initial", reduce},
    {"abc.abstractmethod functools.lru_cache functools.cache typing.final typing.override "
     "tf.function tf.recompute_grad tf.autograph.experimental.do_not_convert",
     NULL, unchanged, false},
    {"functools.wraps", NULL, unchanged, true},
    {"tf.custom_gradient ops.custom_gradient", "f", with_gradient},
    {"operator.add operator.sub operator.mul operator.truediv builtins.pow", "a b", operate},
    {"itertools.chain", "*", chain},
    {"itertools.chain.from_iterable", "iterable", chain},
    {"itertools.product", "* repeat", product},
    {"collections.defaultdict", "factory", default_dict},
    {"copy.copy", "x", copy, false},
    {"copy.deepcopy", "x", copy, true},
    {"re.escape", "pattern", escape_pattern},
    {0},
};
