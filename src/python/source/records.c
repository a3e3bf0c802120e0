/* Classes that Python writes for you: dataclasses, named tuples, namespaces and enums. */
#include "python/source/interpreter.h"

static py_class *class_at(py_native_call *c, int index)
{
    py_value x = c->arg[index];
    if (x.kind != PY_CLASS && x.kind != PY_OBJECT) km_py_expected(c->py, "a class", x);
    return x.kind == PY_CLASS ? x.class : x.object->class;
}

py_value km_py_record_base(km_py *py, const char *path)
{
    if (km_equal(path, "enum.Enum")) return km_py_native_class(py, "Enum", "Enum", PY_NOTHING);
    if (km_equal(path, "typing.NamedTuple"))
        return km_py_native_class(py, "NamedTuple", "NamedTuple", PY_NOTHING);
    if (km_word_index("types.SimpleNamespace threading.local", path) < 0) return PY_NOTHING;
    return km_py_native_class(py, "Namespace", "Namespace", PY_NOTHING);
}

/* ---- Fields ---- */

static py_dict fields_of(km_py *py, const py_class *class)
{
    py_dict fields = {0};
    for (int i = class->order.count - 1; i >= 0; i--)
        km_py_update(py, &fields, PY_VALUE(PY_DICT, &((py_class *)class->order.items[i])->fields));
    return fields;
}

/* A value for each of the class's fields, from a constructor's `positional` and `keywords`. */
static py_dict fill_fields(km_py *py, const py_class *class, const py_list *positional,
                           py_dict *keywords)
{
    py_dict fields = fields_of(py, class);
    for (int i = 0; i < fields.keys.count; i++) {
        py_value *value = &fields.values.items[i], name = fields.keys.items[i];
        py_value given =
            i < positional->count ? positional->items[i] : km_py_remove(py, keywords, name);
        bool has_factory = value->kind == PY_STATIC_METHOD;
        *value = given.kind    ? given
                 : has_factory ? km_py_call_with(py, *value->list->items, NULL, 0)
                               : *value;
        if (!value->kind)
            km_py_raise(py, "TypeError", "%p() needs the argument %q", class->name, name.text);
    }
    if (positional->count > fields.keys.count || keywords->keys.count)
        km_py_raise(py, "TypeError", "%p() was given an argument that is no field", class->name);
    return fields;
}

/* ---- Dataclasses ---- */

static py_value dataclass(py_native_call *c)
{
    if (!c->arg[0].kind) return km_py_library(c->py, c->name);
    py_dict *attributes = &class_at(c, 0)->attributes;
    if (!km_py_find(c->py, attributes, "__init__").kind)
        km_py_put(c->py, attributes, "__init__", km_py_native(c->py, "dataclass", "__init__"));
    return c->arg[0];
}

/* A factory is marked as a static method, which no default would be. */
static py_value field(py_native_call *c)
{
    if (c->arg[1].kind) return km_py_list_of(c->py, PY_STATIC_METHOD, c->arg + 1, 1);
    return py_or(c->arg[0], km_py_unknown(c->py, "a field", "was not given a value"));
}

static py_value start_dataclass(py_native_call *c)
{
    km_py *py = c->py;
    py_dict fields = fill_fields(py, class_at(c, 0), c->arg[1].list, c->arg[2].dict);
    for (int i = 0; i < fields.keys.count; i++)
        km_py_set_attribute(py, c->arg[0], fields.keys.items[i].text, fields.values.items[i]);
    py_value finish = km_py_method(py, c->arg[0], "__post_init__");
    if (finish.kind) km_py_call_with(py, finish, NULL, 0);
    return PY_NONE_VALUE;
}

static py_value as_dict(py_native_call *c)
{
    py_value dict = km_py_new_dict(c->py);
    *dict.dict = fields_of(c->py, class_at(c, 0));
    for (int i = 0; i < dict.dict->keys.count; i++)
        dict.dict->values.items[i] =
            km_py_attribute(c->py, c->arg[0], dict.dict->keys.items[i].text);
    return dict;
}

static py_value replace(py_native_call *c)
{
    py_arguments arguments = {.keywords = *as_dict(c).dict};
    km_py_update(c->py, &arguments.keywords, c->arg[1]);
    return km_py_instantiate(c->py, class_at(c, 0), &arguments);
}

/* ---- Named tuples and namespaces ---- */

static py_value make_tuple(py_native_call *c)
{
    km_py *py = c->py;
    py_dict fields = fill_fields(py, class_at(c, 0), c->arg[1].list, c->arg[2].dict);
    py_value tuple = km_py_list_of(py, PY_TUPLE, fields.values.items, fields.values.count);
    py_value join = km_py_attribute(py, py_str(" "), "join");
    tuple.list->fields =
        km_py_text(py, km_py_call_with(py, join, PY_ITEMS(PY_VALUE(PY_LIST, &fields.keys))));
    return tuple;
}

static py_value named_tuple(py_native_call *c)
{
    km_py *py = c->py;
    py_class *class =
        km_py_new_class(py, km_py_text(py, c->arg[0]), km_py_library(py, "typing.NamedTuple"));
    py_value names = c->arg[1];
    if (names.kind == PY_STR) {
        names = km_py_call_with(py, km_py_attribute(py, names, "replace"),
                                PY_ITEMS(py_str(","), py_str(" ")));
        names = km_py_call_with(py, km_py_attribute(py, names, "split"), NULL, 0);
    }
    const py_list *fields = km_py_items(py, names);
    const py_list *defaults =
        km_py_items(py, py_is_given(c->arg[2]) ? c->arg[2] : km_py_new_list(py, PY_TUPLE));
    for (int i = 0, at = defaults->count - fields->count; i < fields->count; i++, at++)
        km_py_put(py, &class->fields, km_py_text(py, fields->items[i]),
                  at < 0 ? PY_NOTHING : defaults->items[at]);
    return PY_VALUE(PY_CLASS, class);
}

static py_value start_namespace(py_native_call *c)
{
    const py_dict *values = c->arg[1].dict;
    for (int i = 0; i < values->keys.count; i++)
        km_py_set_attribute(c->py, c->arg[0], values->keys.items[i].text, values->values.items[i]);
    return PY_NONE_VALUE;
}

/* ---- Enums ---- */

void km_py_finish_enum(km_py *py, py_class *class)
{
    py_value members = km_py_new_list(py, PY_LIST);
    for (int i = 0, count = 0; i < class->attributes.keys.count; i++) {
        py_value name = class->attributes.keys.items[i],
                 *value = &class->attributes.values.items[i];
        if (*name.text == '_' || (value->kind > PY_ARRAY && value->kind != PY_UNKNOWN)) continue;
        bool is_automatic =
            value->kind == PY_UNKNOWN && km_equal(value->unknown->origin, "enum.auto");
        if (is_automatic) *value = py_int(count + 1);
        count++;
        if (class->is_plain_value) continue; /* as in `class Mode(str, Enum)` */
        py_object *member = km_py_new_object(py, class);
        km_py_set_member(py, member, "name", name);
        km_py_set_member(py, member, "value", *value);
        *value = PY_VALUE(PY_OBJECT, member);
        km_py_append(py, members.list, *value);
    }
    km_py_put(py, &class->attributes, "_members", members);
}

static py_value find_member(py_native_call *c)
{
    const py_list *members = km_py_items(c->py, PY_VALUE(PY_CLASS, class_at(c, 0)));
    PY_EACH (member, members)
        if (km_py_is(*member, c->arg[1]) ||
            km_py_equal(c->py, km_py_attribute(c->py, *member, "value"), c->arg[1]))
            return *member;
    km_py_raise(c->py, "ValueError", "that is not a value of %p", class_at(c, 0)->name);
}

const py_native km_py_record_classes[] = {
    {"dataclasses.dataclass", "?class **", dataclass},
    {"dataclasses.field", "default default_factory **", field},
    {"dataclass.__init__", "self * **", start_dataclass},
    {"dataclasses.asdict", "obj", as_dict},
    {"dataclasses.replace", "obj **", replace},
    {"NamedTuple.__make__", "?class * **", make_tuple},
    {"collections.namedtuple", "typename field_names defaults", named_tuple},
    {"Namespace.__init__", "self **", start_namespace},
    {"Enum.__make__", "class value", find_member},
    {0},
};
