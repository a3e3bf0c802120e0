/* What TensorFlow and Keras offer around tensors that adds no step of its own. */
#include "python/source/interpreter.h"

#include <string.h>

static py_value static_shape(py_native_call *c)
{
    py_value x = c->arg[0];
    return py_is_sequence(x) ? km_py_apply(c->py, "ops.shape", &x, 1)
                             : km_py_attribute(c->py, x, "shape");
}

/* For a symbol, Keras gives the static shape and records nothing. */
static py_value ops_shape(py_native_call *c)
{
    bool is_symbol = c->arg[0].kind == PY_TENSOR && c->arg[0].tensor->symbol;
    return is_symbol ? static_shape(c) : km_py_apply(c->py, "ops.shape", c->arg, 1);
}

static py_value property(py_native_call *c)
{
    return km_py_attribute(c->py, c->arg[0], strrchr(c->name, '.') + 1);
}

static py_value tensor_shape(py_native_call *c)
{
    km_shape sizes = km_py_to_shape(c->py, c->arg[0]);
    py_value shape = km_py_shape_tuple(c->py, &sizes);
    shape.list->is_shape = true;
    return shape;
}

/* As a method, it is the function of the same name. */
static py_value as_function(py_native_call *c)
{
    km_py *py = c->py;
    const char *name = strrchr(c->name, '.') + 1;
    const char *path = km_equal(name, "astype") ? "ops.cast" : km_format(py->arena, "ops.%s", name);
    return km_py_call_tensor_function(py, path, c->arguments);
}

static py_value first_argument(py_native_call *c) { return py_or(c->arg[0], PY_NONE_VALUE); }
static py_value is_tensor(py_native_call *c) { return py_bool(c->arg[0].kind == PY_TENSOR); }
static py_value is_false(py_native_call *c) { return py_bool(c->variant); }
static py_value learning_phase(py_native_call *c) { return py_bool(c->py->caller.training); }

static py_value backend_name(py_native_call *c)
{
    (void)c;
    return py_str("tensorflow");
}

static py_value to_array(py_native_call *c)
{
    return km_py_array_value(km_py_as_array(c->py, c->arg[0]));
}
static py_value dtype_name(py_native_call *c)
{
    return py_str(km_py_dtype_name(c->py, c->arg[0], "float32"));
}

static py_value is_float_dtype(py_native_call *c)
{
    return py_bool(km_py_is_float_dtype(dtype_name(c).text));
}

static py_value get_mask(py_native_call *c)
{
    return py_or(km_py_find_attribute(c->py, c->arg[0], "_keras_mask"), PY_NONE_VALUE);
}

static py_value set_mask(py_native_call *c)
{
    km_py_set_attribute(c->py, c->arg[0], "_keras_mask", c->arg[1]);
    return PY_NONE_VALUE;
}

/* An activation is the library's function of that name, unless the user registered another. */
static py_value get_activation(py_native_call *c)
{
    km_py *py = c->py;
    py_value name = py_is_given(c->arg[0]) ? c->arg[0] : py_str("linear");
    if (name.kind == PY_DICT) name = km_py_item(py, name, py_str("config"));
    if (name.kind == PY_DICT)
        return km_py_call_with(py, km_py_library(py, "keras.deserialize"), c->arg, 1);
    if (name.kind != PY_STR) return name;
    py_value own = km_py_library(py, km_format(py->arena, "activations.%s", name.text));
    return km_py_is_unknown(own) ? py_or(km_py_custom_object(py, name.text), own) : own;
}

/* Initializers, regularizers and constraints shape only training. */
static py_value get_setting(py_native_call *c)
{
    if (!py_is_given(c->arg[0])) return PY_NONE_VALUE;
    py_value setting = km_py_unknown(c->py, c->name, "is not supported");
    setting.unknown->is_object = setting.unknown->was_called = true;
    return setting;
}

/* ---- Nested values ---- */

static py_value flatten(py_native_call *c)
{
    py_list leaves = km_py_leaves(c->py, c->arg[0]);
    return km_py_list_of(c->py, PY_LIST, leaves.items, leaves.count);
}

static py_value pack(py_native_call *c)
{
    return km_py_pack(c->py, c->arg[0], km_py_items(c->py, c->arg[1]));
}
static py_value is_nested(py_native_call *c) { return py_bool(py_is_nest(c->arg[0])); }

static py_value map_structure(py_native_call *c)
{
    km_py *py = c->py;
    py_arguments arguments = {0};
    km_py_append(py, &arguments.positional, c->arg[0]);
    PY_EACH (nest, c->arg[1].list)
        km_py_append(py, &arguments.positional,
                     km_py_call_with(py, km_py_library(py, "tf.nest.flatten"), nest, 1));
    py_value results = km_py_call(py, km_py_library(py, "builtins.map"), &arguments);
    return km_py_pack(py, km_py_item(py, c->arg[1], py_int(0)), km_py_items(py, results));
}

const py_native km_py_tensor_natives[] = {
    {"Tensor.get_shape", "self", static_shape},
    {"K.int_shape", "x", static_shape},
    {"ops.shape", "x", ops_shape},
    {"ops.ndim K.ndim np.ndim ops.dtype K.dtype np.shape", "x", property},
    {"tf.TensorShape", "dims", tensor_shape},
    {"Tensor.astype Tensor.reshape Tensor.squeeze", "self * **", as_function},
    {"Tensor.set_shape Tensor.read_value number.item number.numpy", "self *", first_argument},
    {"tf.compat.dimension_value tf.debugging.check_numerics", "x * **", first_argument},
    {"tf.is_tensor ops.is_tensor K.is_tensor", "x", is_tensor},
    {"tf.executing_eagerly K.is_keras_tensor K.is_sparse", "*", is_false},
    {"K.get_keras_mask", "x", get_mask},
    {"K.set_keras_mask", "x mask", set_mask},
    {"K.learning_phase", "", learning_phase},
    {"K.backend", "", backend_name},
    {"Tensor.numpy", "self", to_array},
    {"ops.convert_to_numpy K.get_value K.eval tf.get_static_value", "x", to_array},
    {"K.standardize_dtype tf.as_dtype np.dtype", "dtype", dtype_name},
    {"K.is_float_dtype", "dtype", is_float_dtype},
    {"activations.get activations.deserialize", "identifier custom_objects", get_activation},
    {"keras.initializers.get keras.regularizers.get keras.constraints.get "
     "keras.initializers.deserialize keras.regularizers.deserialize keras.constraints.deserialize",
     "?identifier", get_setting},
    {"tf.nest.flatten keras.tree.flatten", "structure", flatten},
    {"tf.nest.pack_sequence_as keras.tree.pack_sequence_as", "structure flat_sequence", pack},
    {"tf.nest.is_nested keras.tree.is_nested", "structure", is_nested},
    {"tf.nest.map_structure keras.tree.map_structure", "func *", map_structure},
    {0},
};
