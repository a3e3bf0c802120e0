/* Between Python's values and the arguments of tensor functions. */
#include "python/python.h"
#include "python/source/interpreter.h"

enum { STEPS_PER_FUNCTION = 100 };

py_value km_py_tensor(km_py *py, km_value *value, km_value *mask)
{
    py_tensor *tensor = KM_NEW(py->arena, py_tensor);
    *tensor = (py_tensor){
        .value = value, .object = KM_NEW(py->arena, km_tensor_object), .program = py->caller.p};
    *tensor->object = (km_tensor_object){.value = value, .mask = mask};
    return PY_VALUE(PY_TENSOR, tensor);
}

const km_shape *km_py_shape_of(const py_tensor *tensor)
{
    return tensor->weight ? &tensor->weight->shape : &tensor->value->shape;
}

static km_arg tensor_arg(km_py *py, const py_tensor *tensor)
{
    if (tensor->weight) return km_tensor_arg(km_read_weight(py->caller.p, tensor->weight));
    if (tensor->symbol)
        km_fail(KM_UNSUPPORTED, "a tensor that comes from keras.Input is used outside its model");
    km_value *mask = tensor->object->mask;
    km_arg arg = km_masked_arg(km_py_bring_in(py, tensor->value, tensor->program),
                               mask ? km_py_bring_in(py, mask, tensor->program) : NULL);
    arg.object = tensor->object;
    return arg;
}

static km_arg items_arg(km_py *py, km_arg_kind kind, const py_list *items, const py_list *keys)
{
    km_py_enter(py);
    km_py_spend(py, items->count);
    km_arg arg = km_list_arg(py->caller.p, items->count);
    arg.kind = kind;
    for (int i = 0; i < arg.count; i++) {
        arg.items[i] = km_py_to_arg(py, items->items[i]);
        if (keys) arg.items[i].key = km_py_text(py, keys->items[i]);
    }
    py->depth--;
    return arg;
}

km_arg km_py_to_arg(km_py *py, py_value x)
{
    km_arg list;
    switch (x.kind) {
    case PY_ABSENT:
    case PY_NONE: return (km_arg){0};
    case PY_ELLIPSIS: return (km_arg){.kind = KM_ARG_ELLIPSIS};
    case PY_BOOL: return km_bool_arg(x.integer);
    case PY_INT: return km_integer_arg(x.integer);
    case PY_FLOAT: return km_python_float(x.number);
    case PY_STR: return km_text_arg(x.text);
    case PY_TENSOR: return tensor_arg(py, x.tensor);
    case PY_ARRAY: return km_tensor_arg(km_py_array_tensor(py, x.array));
    case PY_SLICE: return items_arg(py, KM_ARG_SLICE, x.list, NULL);
    case PY_DICT: return items_arg(py, KM_ARG_DICT, &x.dict->values, &x.dict->keys);
    case PY_TUPLE:
    case PY_LIST:
    case PY_RANGE:
        list = items_arg(py, KM_ARG_LIST, km_py_items(py, x), NULL);
        list.is_tuple = x.kind == PY_TUPLE;
        return list;
    case PY_LIBRARY:
        if (km_equal(x.library->path, "builtins.int")) return km_text_arg("int32");
        return km_python_value((km_object){.path = x.library->path});
    default: km_py_expected(py, "a tensor", x);
    }
}

km_arg km_py_positional_args(km_py *py, const py_arguments *arguments)
{
    return items_arg(py, KM_ARG_LIST, &arguments->positional, NULL);
}

km_arg km_py_keyword_args(km_py *py, const py_arguments *arguments)
{
    return items_arg(py, KM_ARG_DICT, &arguments->keywords.values, &arguments->keywords.keys);
}

km_value *km_py_as_tensor(km_py *py, py_value x)
{
    km_arg arg = km_py_to_arg(py, x);
    return km_arg_tensor(py->caller.p, &arg);
}

static py_value from_items(km_py *py, const km_arg *arg)
{
    py_kind kind = arg->kind == KM_ARG_SLICE ? PY_SLICE : arg->is_tuple ? PY_TUPLE : PY_LIST;
    py_value result = arg->kind == KM_ARG_DICT ? km_py_new_dict(py) : km_py_new_list(py, kind);
    km_text fields = {.arena = py->arena};
    for (int i = 0; i < arg->count; i++) {
        const km_arg *item = &arg->items[i];
        if (arg->kind == KM_ARG_DICT) {
            km_py_put(py, result.dict, item->key, km_py_from_arg(py, item));
            continue;
        }
        km_py_append(py, result.list, km_py_from_arg(py, item));
        if (item->key) km_text_format(&fields, i ? " %s" : "%s", item->key); /* top_k's */
        result.list->fields = fields.data;
    }
    return result;
}

py_value km_py_from_arg(km_py *py, const km_arg *arg)
{
    switch (arg->kind) {
    case KM_ARG_NONE: return PY_NONE_VALUE;
    case KM_ARG_ELLIPSIS: return (py_value){.kind = PY_ELLIPSIS};
    case KM_ARG_BOOL: return py_bool(arg->integer);
    case KM_ARG_INTEGER: return py_int(arg->integer);
    case KM_ARG_FLOAT: return py_float(arg->number);
    case KM_ARG_STRING: return py_str(arg->text);
    case KM_ARG_TENSOR: {
        py_value x = km_py_tensor(py, arg->value, arg->mask);
        if (km_object_of(arg)) x.tensor->object = arg->object;
        return x;
    }
    default: return from_items(py, arg);
    }
}

/* ---- Shapes ---- */

py_value km_py_shape_tuple(km_py *py, const km_shape *shape)
{
    py_value sizes = km_py_new_list(py, PY_TUPLE);
    for (int axis = 0; axis < shape->rank; axis++)
        km_py_append(py, sizes.list,
                     shape->dims[axis] == KM_UNKNOWN ? PY_NONE_VALUE : py_int(shape->dims[axis]));
    return sizes;
}

km_shape km_py_to_shape(km_py *py, py_value sizes)
{
    km_shape shape = KM_SCALAR;
    const py_list *items =
        py_is_number(sizes) ? &(py_list){.items = &sizes, .count = 1} : km_py_items(py, sizes);
    PY_EACH (size, items)
        km_shape_append(&shape, km_py_is(*size, PY_NONE_VALUE) ? KM_UNKNOWN
                                                               : km_size(km_py_integer(py, *size)));
    return shape;
}

/* An unknown size is None to `is`, and a tensor to all else: other backends know every size. */
static py_value shape_attribute(km_py *py, py_value x)
{
    py_value sizes = km_py_shape_tuple(py, km_py_shape_of(x.tensor));
    for (int axis = 0; axis < sizes.list->count && !x.tensor->symbol; axis++) {
        py_value *size = &sizes.list->items[axis];
        if (size->kind != PY_NONE) continue;
        km_program *p = py->caller.p;
        *size =
            km_py_tensor(py, km_element_at(p, km_shape_of(p, km_py_as_tensor(py, x)), axis), NULL);
        size->tensor->is_unknown_size = true;
    }
    return sizes;
}

py_value km_py_tensor_attribute(km_py *py, py_value x, const char *name)
{
    const py_tensor *tensor = x.tensor;
    if (km_equal(name, "shape")) return shape_attribute(py, x);
    if (km_equal(name, "ndim")) return py_int(km_py_shape_of(tensor)->rank);
    if (km_equal(name, "dtype"))
        return py_str(km_dtype_name(tensor->weight ? tensor->weight->dtype : tensor->value->dtype));
    if (km_equal(name, "T")) return km_py_apply(py, "ops.transpose", &x, 1);
    if (km_equal(name, "value")) return x;
    if (km_equal(name, "name")) return km_py_unknown(py, "a tensor's name", "is not kept");
    if (!km_equal(name, "_keras_mask") || !tensor->object->mask) return PY_NOTHING;
    py_value mask = km_py_tensor(py, tensor->object->mask, NULL);
    mask.tensor->program = tensor->program;
    return mask;
}

/* ---- Functions ---- */

py_list km_py_argument_leaves(km_py *py, const py_arguments *arguments)
{
    py_list leaves = {0};
    PY_EACH (item, &arguments->positional) km_py_add_leaves(py, *item, &leaves);
    PY_EACH (item, &arguments->keywords.values) km_py_add_leaves(py, *item, &leaves);
    return leaves;
}

bool km_py_holds_symbol(km_py *py, const py_arguments *arguments)
{
    py_list leaves = km_py_argument_leaves(py, arguments);
    PY_EACH (leaf, &leaves)
        if (leaf->kind == PY_TENSOR && leaf->tensor->symbol) return true;
    return false;
}

py_value km_py_unknown_argument(km_py *py, const py_arguments *arguments)
{
    py_list leaves = km_py_argument_leaves(py, arguments);
    PY_EACH (leaf, &leaves)
        if (km_py_is_unknown(*leaf)) return km_py_as_unknown(py, *leaf);
    return PY_NOTHING;
}

py_value km_py_call_tensor_function(km_py *py, const char *path, const py_arguments *arguments)
{
    km_py_spend(py, STEPS_PER_FUNCTION);
    py_arguments given = km_py_copy_arguments(py, arguments, 0);
    km_py_remove(py, &given.keywords, py_str("name"));
    /* Without a number for a seed, such as with a SeedGenerator, a draw is from the layer's stream.
     */
    if (km_py_find(py, &given.keywords, "seed").kind != PY_INT)
        km_py_remove(py, &given.keywords, py_str("seed"));
    py_value unknown = km_py_unknown_argument(py, &given);
    if (unknown.kind) return unknown;
    if (km_py_holds_symbol(py, &given)) return py->host->record(py, path, &given);
    km_arg result = km_python_call_function(&py->caller, path, km_py_positional_args(py, &given),
                                            km_py_keyword_args(py, &given));
    return km_py_from_arg(py, &result);
}

py_value km_py_apply(km_py *py, const char *path, const py_value *items, int count)
{
    py_arguments arguments = {.positional = {.items = (py_value *)items, .count = count}};
    return km_py_call_tensor_function(py, path, &arguments);
}
