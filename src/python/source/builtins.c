/* Python's built-in functions and types. */
#include "python/source/interpreter.h"

#include <math.h>

/* ---- Numbers. A size that only a plan knows is a tensor, so these take tensors too. ---- */

static py_value parsed_number(km_py *py, const char *text)
{
    const char *digits = text + (*text == '-');
    if (km_word_index("inf Inf infinity", digits) >= 0)
        return py_float(*text == '-' ? -INFINITY : INFINITY);
    if (km_equal(text, "nan")) return py_float(NAN);
    char *end = NULL;
    double number = km_parse_number(text, &end);
    if (*end || end == text) km_py_raise(py, "ValueError", "%q is not a number", text);
    return py_float(number);
}

static py_value to_float(py_native_call *c)
{
    py_value x = c->arg[0];
    if (km_py_is_computed(x)) return km_py_apply(c->py, "ops.cast", PY_ITEMS(x, py_str("float32")));
    return x.kind == PY_STR ? parsed_number(c->py, x.text) : py_float(km_py_number(c->py, x));
}

enum { TRUNCATES, FLOORS, CEILS, ROUNDS };

static py_value to_integer(py_native_call *c)
{
    static const struct {
        double (*of_number)(double);
        const char *of_tensor;
    } WAYS[] = {
        [TRUNCATES] = {trunc, "ops.copy"},
        [FLOORS] = {floor, "ops.floor"},
        [CEILS] = {ceil, "ops.ceil"},
        [ROUNDS] = {rint, "ops.round"},
    };
    km_py *py = c->py;
    py_value x = c->arg[0].kind == PY_STR ? parsed_number(py, c->arg[0].text) : c->arg[0];
    if (km_py_is_computed(x))
        return km_py_apply(
            py, "ops.cast",
            PY_ITEMS(km_py_apply(py, WAYS[c->variant].of_tensor, &x, 1), py_str("int32")));
    double scale = py_is_given(c->arg[1]) ? pow(10, km_py_number(py, c->arg[1])) : 1;
    double whole = WAYS[c->variant].of_number(km_py_number(py, x) * scale);
    return py_is_given(c->arg[1]) ? py_float(whole / scale)
                                  : py_int(km_py_integer(py, py_float(whole)));
}

static py_value to_bool(py_native_call *c) { return py_bool(km_py_truth(c->py, c->arg[0])); }

static py_value to_text(py_native_call *c)
{
    return km_py_format(c->py, py_or(c->arg[0], py_str("")), c->variant,
                        c->arg[1].kind ? km_py_text(c->py, c->arg[1]) : "");
}

static py_value divide_with_rest(py_native_call *c)
{
    return km_py_list_of(c->py, PY_TUPLE,
                         PY_ITEMS(km_py_binary(c->py, "//", c->arg[0], c->arg[1]),
                                  km_py_binary(c->py, "%", c->arg[0], c->arg[1])));
}

static py_value is_whole(py_native_call *c)
{
    double number = km_py_number(c->py, c->arg[0]);
    return py_bool(number == floor(number));
}

static py_value bit_length(py_native_call *c)
{
    int64_t count = 0;
    for (double rest = fabs((double)km_py_integer(c->py, c->arg[0])); rest >= 1; rest /= 2) count++;
    return py_int(count);
}

/* ---- Sequences ---- */

static py_value length(py_native_call *c)
{
    py_value x = c->arg[0];
    if (x.kind != PY_TENSOR) return py_int(km_py_length(c->py, x));
    return km_py_item(c->py, km_py_attribute(c->py, x, "shape"), py_int(0));
}

static py_value sequence(py_native_call *c)
{
    py_value list = km_py_new_list(c->py, (py_kind)c->variant);
    if (c->arg[0].kind) km_py_extend(c->py, list.list, km_py_items(c->py, c->arg[0]));
    return list;
}

static py_value make_set(py_native_call *c)
{
    return km_py_set_of(c->py, c->arg[0].kind ? km_py_items(c->py, c->arg[0]) : &(py_list){0});
}

static py_value make_dict(py_native_call *c)
{
    py_value dict = km_py_new_dict(c->py);
    PY_EACH (from, c->arg[0].list) km_py_update(c->py, dict.dict, *from);
    km_py_update(c->py, dict.dict, c->arg[1]);
    return dict;
}

static py_value make_slice(py_native_call *c)
{
    py_value parts[] = {c->arg[1].kind ? c->arg[0] : PY_NONE_VALUE, py_or(c->arg[1], c->arg[0]),
                        py_or(c->arg[2], PY_NONE_VALUE)};
    if (c->variant == PY_SLICE) return km_py_list_of(c->py, PY_SLICE, parts, 3);
    if (!c->arg[1].kind) parts[0] = py_int(0);
    if (!c->arg[2].kind) parts[2] = py_int(1);
    for (int i = 0; i < 3; i++)
        parts[i] = py_int(km_py_integer(c->py, py_float(km_py_number(c->py, parts[i]))));
    if (!parts[2].integer) km_py_raise(c->py, "ValueError", "a range's step cannot be zero");
    return km_py_list_of(c->py, PY_RANGE, parts, 3);
}

static py_value next(py_native_call *c)
{
    if (c->arg[0].kind != PY_LIST) km_py_expected(c->py, "an iterator", c->arg[0]);
    if (c->arg[0].list->count) return km_py_remove_at(c->py, c->arg[0].list, 0);
    if (!c->arg[1].kind) km_py_raise(c->py, "StopIteration", "there is no next item");
    return c->arg[1];
}

static py_value reversed(py_native_call *c)
{
    const py_list *items = km_py_items(c->py, c->arg[0]);
    py_value list = km_py_new_list(c->py, PY_LIST);
    for (int i = items->count - 1; i >= 0; i--) km_py_append(c->py, list.list, items->items[i]);
    return list;
}

static py_value enumerate(py_native_call *c)
{
    const py_list *items = km_py_items(c->py, c->arg[0]);
    py_value list = km_py_new_list(c->py, PY_LIST), count = py_or(c->arg[1], py_int(0));
    PY_EACH (item, items) {
        km_py_append(c->py, list.list, km_py_list_of(c->py, PY_TUPLE, PY_ITEMS(count, *item)));
        count = km_py_binary(c->py, "+", count, py_int(1));
    }
    return list;
}

static py_value zipped(km_py *py, const py_list *sequences)
{
    py_list lists = {0};
    int count = sequences->count ? PY_MAX_ITEMS : 0;
    PY_EACH (each, sequences) {
        if (each->kind == PY_UNKNOWN) return *each;
        const py_list *items = km_py_items(py, *each);
        km_py_append(py, &lists, km_py_list_of(py, PY_LIST, items->items, items->count));
        count = km_min(count, items->count);
    }
    py_value rows = km_py_new_list(py, PY_LIST);
    for (int i = 0; i < count; i++) {
        py_value row = km_py_new_list(py, PY_TUPLE);
        PY_EACH (list, &lists) km_py_append(py, row.list, list->list->items[i]);
        km_py_append(py, rows.list, row);
    }
    return rows;
}

static py_value zip(py_native_call *c) { return zipped(c->py, c->arg[0].list); }

static py_value map(py_native_call *c)
{
    py_value rows = zipped(c->py, c->arg[1].list);
    for (int i = 0; rows.kind == PY_LIST && i < rows.list->count; i++) {
        const py_list *row = rows.list->items[i].list;
        rows.list->items[i] = km_py_call_with(c->py, c->arg[0], row->items, row->count);
    }
    return rows;
}

static py_value keyed(km_py *py, py_value key, py_value item)
{
    return py_is_given(key) ? km_py_call_with(py, key, &item, 1) : item;
}

static py_value filter(py_native_call *c)
{
    const py_list *items = km_py_items(c->py, c->arg[1]);
    py_value kept = km_py_new_list(c->py, PY_LIST);
    PY_EACH (item, items)
        if (km_py_truth(c->py, keyed(c->py, c->arg[0], *item)))
            km_py_append(c->py, kept.list, *item);
    return kept;
}

typedef struct {
    km_py *py;
    py_value key, item;
    int direction;
} sort_entry;

static int comes_before(const void *first, const void *second)
{
    const sort_entry *a = first, *b = second;
    return a->direction * km_py_compare(a->py, a->key, b->key) < 0;
}

static py_value sorted(py_native_call *c)
{
    km_py *py = c->py;
    const py_list *items = km_py_items(py, c->arg[0]);
    km_list entries = {0};
    PY_EACH (item, items) {
        sort_entry entry = {py, keyed(py, c->arg[1], *item), *item,
                            km_py_truth(py, c->arg[2]) ? -1 : 1};
        km_list_add(py->arena, &entries, km_arena_copy(py->arena, &entry, sizeof entry));
    }
    km_list_sort(&entries, comes_before);
    py_value list = km_py_new_list(py, PY_LIST);
    KM_EACH (sort_entry, entry, entries) km_py_append(py, list.list, entry->item);
    return list;
}

static py_value total(py_native_call *c)
{
    const py_list *items = km_py_items(c->py, c->arg[0]);
    py_value result = py_or(c->arg[1], py_int(c->variant == '*'));
    km_py_spend(c->py, items->count);
    PY_EACH (item, items)
        result = km_py_binary(c->py, c->variant == '*' ? "*" : "+", result, *item);
    return result;
}

static py_value extreme(py_native_call *c)
{
    km_py *py = c->py;
    const py_list *items = c->arg[0].list;
    if (items->count == 1 && items->items->kind != PY_UNKNOWN)
        items = km_py_items(py, *items->items);
    py_value best = PY_NOTHING, best_key = PY_NOTHING;
    PY_EACH (item, items) {
        py_value key = keyed(py, c->arg[1], *item);
        if (key.kind == PY_UNKNOWN) return key;
        if (best.kind && !c->arg[1].kind && (km_py_is_computed(key) || km_py_is_computed(best))) {
            best = km_py_apply(py, c->variant > 0 ? "ops.maximum" : "ops.minimum",
                               PY_ITEMS(best, key));
        } else if (!best.kind || c->variant * km_py_compare(py, key, best_key) > 0) {
            best = *item;
            best_key = key;
        }
    }
    if (!best.kind && !c->arg[2].kind) km_py_raise(py, "ValueError", "%s of no items", c->name);
    return py_or(best, c->arg[2]);
}

static py_value any_is(py_native_call *c)
{
    const py_list *items = km_py_items(c->py, c->arg[0]);
    km_py_spend(c->py, items->count);
    PY_EACH (item, items) {
        if (item->kind == PY_UNKNOWN) return *item;
        if (km_py_truth(c->py, *item) == c->variant) return py_bool(c->variant);
    }
    return py_bool(!c->variant);
}

/* ---- Objects ---- */

static bool has_type(km_py *py, py_value x, py_value type)
{
    static km_word_pairs OTHER_NAMES = {
        {"bool", "int"},
        {"int", "integer Integral Number Real"},
        {"float", "floating Number Real"},
        {"list", "Sequence Iterable List"},
        {"tuple", "Sequence Iterable Tuple TensorShape"},
        {"dict", "Mapping Dict Iterable OrderedDict"},
        {"Tensor", "KerasTensor"},
        {0},
    };
    if (type.kind == PY_CLASS)
        return x.kind == PY_OBJECT && km_py_is_subclass(x.object->class, type.class);
    if (type.kind == PY_STR) return false; /* NumPy's scalar types */
    if (type.kind != PY_LIBRARY) km_py_expected(py, "a type", type);
    const char *name = km_py_library_member(py, type.library, "__name__").text;
    const char *own = km_py_type_name(km_py_is(x, PY_NONE_VALUE) ? PY_NONE_VALUE : x);
    const char *others = km_translate(OTHER_NAMES, own);
    if (x.kind == PY_TENSOR && km_equal(name, "Variable")) return x.tensor->weight;
    return km_equal(name, own) || km_equal(name, "object") ||
           (others && km_word_index(others, name) >= 0);
}

static bool is_setting_of(const py_unknown *object, py_value type)
{
    static km_word_pairs MODULES = {
        {"keras.initializers.Initializer", "keras.initializers."},
        {"keras.regularizers.Regularizer", "keras.regularizers."},
        {"keras.constraints.Constraint", "keras.constraints."},
        {0},
    };
    const char *module = type.kind == PY_LIBRARY ? km_translate(MODULES, type.library->path) : NULL;
    return module && km_starts_with(object->origin, module);
}

static py_value is_instance(py_native_call *c)
{
    py_value x = c->arg[0];
    py_list types = km_py_leaves(c->py, c->arg[1]);
    PY_EACH (type, &types) {
        if (x.kind == PY_UNKNOWN && is_setting_of(x.unknown, *type)) return py_bool(true);
        /* An object that is not understood is still none of Python's own types. */
        if (x.kind == PY_UNKNOWN && (!x.unknown->is_object || km_py_is_unknown(*type))) return x;
        if (c->variant ? x.kind == PY_CLASS && type->kind == PY_CLASS &&
                             km_py_is_subclass(x.class, type->class)
                       : has_type(c->py, x, *type))
            return py_bool(true);
    }
    return py_bool(false);
}

static py_value type_of(py_native_call *c)
{
    if (c->arg[0].kind == PY_OBJECT) return PY_VALUE(PY_CLASS, c->arg[0].object->class);
    return km_py_library(c->py, km_format(c->py->arena, "builtins.%s", km_py_type_name(c->arg[0])));
}

static py_value is_callable(py_native_call *c)
{
    py_kind kind = c->arg[0].kind;
    return py_bool(kind == PY_FUNCTION || kind == PY_PARTIAL || kind == PY_LIBRARY ||
                   kind == PY_CLASS || km_py_method(c->py, c->arg[0], "__call__").kind);
}

static py_value identity_of(py_native_call *c)
{
    return py_int((int64_t)(uintptr_t)c->arg[0].pointer);
}

static py_value get_attribute(py_native_call *c)
{
    const char *name = km_py_text(c->py, c->arg[1]);
    if (!c->arg[2].kind) return km_py_attribute(c->py, c->arg[0], name);
    return py_or(km_py_find_attribute(c->py, c->arg[0], name), c->arg[2]);
}

static py_value has_attribute(py_native_call *c)
{
    py_value found = km_py_find_attribute(c->py, c->arg[0], km_py_text(c->py, c->arg[1]));
    return found.kind == PY_LIBRARY && km_py_is_unknown(found) ? km_py_as_unknown(c->py, found)
                                                               : py_bool(found.kind);
}

static py_value set_attribute(py_native_call *c)
{
    km_py_set_attribute(c->py, c->arg[0], km_py_text(c->py, c->arg[1]), c->arg[2]);
    return PY_NONE_VALUE;
}

static py_value make_super(py_native_call *c)
{
    const py_scope *scope = c->py->scope;
    while (scope && scope->is_comprehension) scope = scope->outer;
    py_value class = c->arg[0], self = c->arg[1];
    if (!class.kind && scope && scope->function && scope->function->class) {
        class = PY_VALUE(PY_CLASS, scope->function->class);
        self = scope->first;
    }
    if (class.kind != PY_CLASS || (self.kind != PY_OBJECT && self.kind != PY_CLASS))
        km_py_raise(c->py, "TypeError", "super() needs a class and its object");
    return km_py_list_of(c->py, PY_SUPER, PY_ITEMS(class, self));
}

static py_value wrap_method(py_native_call *c)
{
    return km_py_list_of(c->py, (py_kind)c->variant, c->arg, c->arg[1].kind ? 2 : 1);
}

static py_value with_setter(py_native_call *c)
{
    return km_py_list_of(c->py, PY_PROPERTY, PY_ITEMS(c->arg[0].list->items[0], c->arg[1]));
}

static py_value nothing(py_native_call *c)
{
    (void)c;
    return PY_NONE_VALUE;
}

static py_value start_exception(py_native_call *c)
{
    km_py_set_attribute(c->py, c->arg[0], "args", c->arg[1]);
    return PY_NONE_VALUE;
}

static py_value exception_text(py_native_call *c)
{
    py_value args = km_py_find_attribute(c->py, c->arg[0], "args");
    return args.kind == PY_TUPLE && args.list->count
               ? km_py_format(c->py, *args.list->items, false, "")
               : py_str("");
}

const py_native km_py_builtins[] = {
    {"builtins.float", "x", to_float},
    {"builtins.int math.trunc", "x", to_integer, TRUNCATES},
    {"builtins.round", "number ndigits", to_integer, ROUNDS},
    {"math.floor", "x", to_integer, FLOORS},
    {"math.ceil", "x", to_integer, CEILS},
    {"builtins.bool", "x", to_bool},
    {"builtins.str builtins.format", "x spec", to_text, false},
    {"builtins.repr", "x", to_text, true},
    {"builtins.divmod", "a b", divide_with_rest},
    {"number.is_integer", "self", is_whole},
    {"number.bit_length", "self", bit_length},
    {"builtins.len", "x", length},
    {"builtins.list builtins.iter", "items", sequence, PY_LIST},
    {"builtins.tuple", "items", sequence, PY_TUPLE},
    {"builtins.set builtins.frozenset", "items", make_set},
    {"builtins.dict collections.OrderedDict", "* **", make_dict},
    {"builtins.slice", "start stop step", make_slice, PY_SLICE},
    {"builtins.range", "start stop step", make_slice, PY_RANGE},
    {"builtins.next", "iterator default", next},
    {"builtins.reversed", "items", reversed},
    {"builtins.enumerate", "iterable start", enumerate},
    {"builtins.zip", "* strict", zip},
    {"builtins.map", "function *", map},
    {"builtins.filter", "function items", filter},
    {"builtins.sorted", "iterable key reverse", sorted},
    {"builtins.sum", "items start", total, '+'},
    {"math.prod", "items start", total, '*'},
    {"builtins.max", "* key default", extreme, 1},
    {"builtins.min", "* key default", extreme, -1},
    {"builtins.any", "items", any_is, true},
    {"builtins.all", "items", any_is, false},
    {"builtins.isinstance", "?x types", is_instance, false},
    {"builtins.issubclass", "x types", is_instance, true},
    {"builtins.type", "x", type_of},
    {"builtins.callable", "x", is_callable},
    {"builtins.id", "x", identity_of},
    {"builtins.getattr", "?x name default", get_attribute},
    {"builtins.hasattr", "x name", has_attribute},
    {"builtins.setattr builtins.delattr builtins.object.__setattr__", "?x name value",
     set_attribute},
    {"builtins.super", "class self", make_super},
    {"builtins.property functools.cached_property", "fget fset", wrap_method, PY_PROPERTY},
    {"builtins.staticmethod", "function", wrap_method, PY_STATIC_METHOD},
    {"builtins.classmethod", "function", wrap_method, PY_CLASS_METHOD},
    {"property.setter", "self function", with_setter},
    {"builtins.print builtins.object", NULL, nothing},
    {"Exception.__init__", "self *", start_exception},
    {"Exception.__str__", "self", exception_text},
    {0},
};
