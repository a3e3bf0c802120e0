/* Getting and setting attributes. */
#include "python/source/interpreter.h"

const char *km_py_type_name(py_value x)
{
    static const char *const NAMES[] = {
        [PY_ABSENT] = "nothing",
        [PY_NONE] = "NoneType",
        [PY_ELLIPSIS] = "ellipsis",
        [PY_BOOL] = "bool",
        [PY_INT] = "int",
        [PY_FLOAT] = "float",
        [PY_STR] = "str",
        [PY_TUPLE] = "tuple",
        [PY_LIST] = "list",
        [PY_SLICE] = "slice",
        [PY_RANGE] = "range",
        [PY_DICT] = "dict",
        [PY_SET] = "set",
        [PY_TENSOR] = "Tensor",
        [PY_ARRAY] = "ndarray",
        [PY_FUNCTION] = "function",
        [PY_PARTIAL] = "method",
        [PY_LIBRARY] = "function",
        [PY_MODULE] = "module",
        [PY_CLASS] = "type",
        [PY_OBJECT] = "object",
        [PY_SUPER] = "super",
        [PY_PROPERTY] = "property",
        [PY_STATIC_METHOD] = "staticmethod",
        [PY_CLASS_METHOD] = "classmethod",
        [PY_UNKNOWN] = "unknown",
    };
    return NAMES[x.kind];
}

static py_class *class_of(py_value owner)
{
    return owner.kind == PY_OBJECT  ? owner.object->class
           : owner.kind == PY_CLASS ? owner.class
                                    : NULL;
}

/* What a class's `member` is when it is reached through `owner`, an object or the class. */
static py_value through(km_py *py, py_value member, py_value owner)
{
    bool is_object = owner.kind == PY_OBJECT;
    if (member.kind == PY_STATIC_METHOD) return member.list->items[0];
    if (member.kind == PY_CLASS_METHOD)
        return km_py_bind(py, member.list->items[0], PY_VALUE(PY_CLASS, class_of(owner)));
    if (member.kind == PY_PROPERTY && is_object)
        return km_py_call_with(py, member.list->items[0], &owner, 1);
    const char *parameters = member.kind == PY_LIBRARY && member.library->native
                                 ? member.library->native->parameters
                                 : NULL;
    if (parameters && km_starts_with(parameters, "cls"))
        return km_py_bind(py, member, PY_VALUE(PY_CLASS, class_of(owner)));
    bool binds = member.kind == PY_FUNCTION || (parameters && km_starts_with(parameters, "self"));
    return binds && is_object ? km_py_bind(py, member, owner) : member;
}

py_value km_py_method(km_py *py, py_value owner, const char *name)
{
    if (owner.kind != PY_OBJECT) return PY_NOTHING;
    return through(py, km_py_class_member(py, owner.object->class, name), owner);
}

static py_value object_attribute(km_py *py, py_value owner, const char *name)
{
    py_object *object = owner.object;
    py_value member = km_py_class_member(py, object->class, name);
    py_value own =
        member.kind == PY_PROPERTY ? PY_NOTHING : km_py_find(py, &object->attributes, name);
    if (own.kind || member.kind) return own.kind ? own : through(py, member, owner);
    if (km_equal(name, "__class__")) return PY_VALUE(PY_CLASS, object->class);
    if (km_equal(name, "__dict__")) return PY_VALUE(PY_DICT, &object->attributes);
    py_value fallback = km_py_method(py, owner, "__getattr__");
    return fallback.kind ? km_py_call_with(py, fallback, PY_ITEMS(py_str(name))) : PY_NOTHING;
}

static py_value class_attribute(km_py *py, py_value owner, const char *name)
{
    if (km_word_index("__name__ __qualname__", name) >= 0) return py_str(owner.class->name);
    return py_or(through(py, km_py_class_member(py, owner.class, name), owner),
                 owner.class->unknown_base);
}

static py_value super_attribute(km_py *py, const py_list *pair, const char *name)
{
    py_value self = pair->items[1];
    py_value member = km_py_inherited(py, class_of(self), pair->items[0].class, name);
    if (member.kind) return through(py, member, self);
    if (km_equal(name, "__init__")) return km_py_library(py, "builtins.print"); /* does nothing */
    py_value fallback = km_py_method(py, self, "__getattr__");
    return fallback.kind ? km_py_call_with(py, fallback, PY_ITEMS(py_str(name))) : PY_NOTHING;
}

static py_value sequence_attribute(const py_list *list, const char *name)
{
    int field = list->fields ? km_word_index(list->fields, name) : -1;
    if (field >= 0 && field < list->count) return list->items[field];
    if (km_word_index("rank ndims", name) >= 0) return py_int(list->count); /* a TensorShape's */
    return km_equal(name, "dims") ? PY_VALUE(PY_LIST, (void *)list) : PY_NOTHING;
}

/* A dtype is its name here. */
static py_value dtype_attribute(py_value dtype, const char *name)
{
    bool is_float = km_py_is_float_dtype(dtype.text);
    if (km_word_index("name value base_dtype as_numpy_dtype compute_dtype variable_dtype", name) >=
        0)
        return dtype;
    if (km_equal(name, "is_floating")) return py_bool(is_float);
    if (km_equal(name, "is_integer"))
        return py_bool(!is_float && km_word_index("bool string", dtype.text) < 0);
    if (km_word_index("min max", name) < 0) return PY_NOTHING;
    return km_py_dtype_limit(dtype.text, km_equal(name, "max"));
}

static py_value plain_attribute(km_py *py, py_value owner, const char *name)
{
    switch (owner.kind) {
    case PY_TUPLE:
    case PY_LIST: return sequence_attribute(owner.list, name);
    case PY_SLICE:
    case PY_RANGE: {
        int part = km_word_index("start stop step", name);
        return part < 0 ? PY_NOTHING : owner.list->items[part];
    }
    case PY_STR: return dtype_attribute(owner, name);
    case PY_INT: return km_equal(name, "value") ? owner : PY_NOTHING; /* TensorFlow 1's Dimension */
    case PY_FUNCTION:
        return km_equal(name, "__name__") ? py_str(owner.function->node->text) : PY_NOTHING;
    case PY_TENSOR: return km_py_tensor_attribute(py, owner, name);
    case PY_ARRAY: return km_py_array_attribute(py, owner, name);
    default: return PY_NOTHING;
    }
}

py_value km_py_find_attribute(km_py *py, py_value owner, const char *name)
{
    switch (owner.kind) {
    case PY_OBJECT: return object_attribute(py, owner, name);
    case PY_CLASS: return class_attribute(py, owner, name);
    case PY_SUPER: return super_attribute(py, owner.list, name);
    case PY_LIBRARY: return km_py_library_member(py, owner.library, name);
    case PY_MODULE:
    case PY_UNKNOWN: return km_py_module_member(py, owner, name);
    default: break;
    }
    const char *type = owner.kind == PY_TUPLE ? "list"
                       : py_is_number(owner)  ? "number"
                                              : km_py_type_name(owner);
    py_value method = km_py_native(py, type, name);
    return method.kind ? km_py_bind(py, method, owner) : plain_attribute(py, owner, name);
}

/* Python may have the attribute that a library's value lacks here, so no `except` applies. */
py_value km_py_attribute(km_py *py, py_value owner, const char *name)
{
    py_value found = km_py_find_attribute(py, owner, name);
    if (found.kind) return found;
    const py_class *class = class_of(owner);
    if (class || owner.kind == PY_NONE || owner.kind == PY_MODULE)
        km_py_raise(py, "AttributeError",
                    class && class->prepare ? "%p has no attribute %q, or none that is supported"
                                            : "%p has no attribute %q",
                    class ? class->name : km_py_type_name(owner), name);
    km_fail(KM_UNSUPPORTED, "a %s's attribute %q is not supported", km_py_type_name(owner), name);
}

void km_py_set_member(km_py *py, py_object *object, const char *name, py_value value)
{
    if (!km_py_is(km_py_find(py, &object->attributes, name), value))
        km_py_put(py, &object->set_at, name, py_int(++py->clock));
    if (value.kind)
        km_py_put(py, &object->attributes, name, value);
    else
        km_py_remove(py, &object->attributes, py_str(name));
}

void km_py_set_attribute(km_py *py, py_value owner, const char *name, py_value value)
{
    if (owner.kind == PY_CLASS) {
        km_py_put(py, &owner.class->attributes, name, value);
    } else if (owner.kind == PY_MODULE) {
        km_py_put(py, &owner.module->assigned, name, value);
    } else if (owner.kind == PY_OBJECT) {
        py_value member = km_py_class_member(py, owner.object->class, name);
        if (member.kind == PY_PROPERTY && member.list->count == 2 && value.kind)
            km_py_call_with(py, member.list->items[1], PY_ITEMS(owner, value));
        else
            km_py_set_member(py, owner.object, name, value);
    } else if (owner.kind == PY_TENSOR && km_equal(name, "_keras_mask")) {
        owner.tensor->object->mask = py_is_given(value) ? km_py_as_tensor(py, value) : NULL;
    } else if (!km_py_is_unknown(owner) && owner.kind != PY_FUNCTION &&
               !(owner.kind == PY_TENSOR && km_equal(name, "trainable"))) {
        km_fail(KM_UNSUPPORTED, "setting %q on a %s is not supported", name,
                km_py_type_name(owner));
    }
}
