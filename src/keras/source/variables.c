/* The weights that Python declares. */
#include "keras/source/source.h"

static py_value variable_of(km_py *py, km_weight *weight)
{
    py_value variable = km_py_tensor(py, NULL, NULL);
    variable.tensor->weight = weight;
    return variable;
}

km_layer *km_source_holder(const py_layer *self)
{
    const km_layer *layer = self->layer;
    if (!self->history->holder)
        self->history->holder =
            km_bare_layer(layer->family, layer->arena, NULL, layer->name, layer->dialect);
    return self->history->holder;
}

static py_value declare(py_world *w, py_layer *self, py_value name, py_value shape, py_value dtype,
                        py_value trainable)
{
    km_py *py = &w->py;
    km_layer *holder = km_source_holder(self);
    km_call call = km_source_call(w, holder);
    km_py_spend(py, 200 + holder->parameters.count);
    const char *unique = km_unique_name(py->arena, &self->weight_names,
                                        name.kind == PY_STR ? name.text : "variable");
    int count = holder->parameters.count;
    km_shape sizes = py_is_given(shape) ? km_py_to_shape(py, shape) : KM_SCALAR;
    if (!km_source_is_first(w)) holder->is_built = true; /* so that no weight is new */
    km_value *read = km_frozen(
        &call, unique, km_dtype_named(km_py_dtype_name(py, dtype, "float32")), sizes, "zeros");
    km_parameter *parameter = (km_parameter *)read->weight;
    parameter->trainable = !py_is_given(trainable) || km_py_truth(py, trainable);
    if (holder->parameters.count > count && py->scope)
        parameter->declared_at = km_py_place(holder->arena, py->scope->at);
    return variable_of(py, read->weight);
}

/* Keras 2 takes the name first, and Keras 3 the shape. */
static py_value add_weight(py_native_call *c)
{
    km_py *py = c->py;
    static const char *const NAME_FIRST[] = {"name",        "shape",       "dtype",
                                             "initializer", "regularizer", "trainable"};
    static const char *const SHAPE_FIRST[] = {"shape",     "initializer", "dtype",
                                              "trainable", "autocast",    "regularizer"};
    const py_list *positional = c->arg[1].list;
    py_dict *options = c->arg[2].dict;
    bool is_name_first = positional->count && (positional->items->kind == PY_STR ||
                                               !py_keras_has(py, KM_WEIGHT_SHAPE_COMES_FIRST));
    for (int i = 0; i < km_min(positional->count, KM_LENGTH(NAME_FIRST)); i++)
        km_py_put(py, options, (is_name_first ? NAME_FIRST : SHAPE_FIRST)[i], positional->items[i]);
    return declare(py_world_of(py), km_source_self(c), km_py_find(py, options, "name"),
                   km_py_find(py, options, "shape"), km_py_find(py, options, "dtype"),
                   km_py_find(py, options, "trainable"));
}

/* The layer whose constructor or `build` is running, if this kind of variable is one of its
 * weights. */
static py_layer *tracker(py_native_call *c)
{
    bool is_tracked =
        km_equal(c->name, "keras.Variable") || py_keras_has(c->py, KM_TRACKS_BACKEND_VARIABLES);
    return is_tracked && !c->py->is_calling ? km_lookup(&py_world_of(c->py)->layers, c->py->maker)
                                            : NULL;
}

static py_value loosened(km_py *py, py_value variable)
{
    py_world *w = py_world_of(py);
    km_note(w->family->arena, &w->code->loose, variable.tensor->weight);
    return variable;
}

/* One that no layer tracks is not in the file, so it has its initial value. */
static py_value variable(py_native_call *c)
{
    km_py *py = c->py;
    py_dict *options = c->arg[2].dict;
    py_value start = c->arg[0], dtype = km_py_find(py, options, "dtype"),
             shape = km_py_find(py, options, "shape");
    py_value trainable = km_py_find(py, options, "trainable");
    py_value *second = km_equal(c->name, "tf.Variable")  ? &trainable
                       : km_equal(c->name, "K.variable") ? &dtype
                                                         : &shape;
    *second = py_or(c->arg[1], py_or(*second, PY_NONE_VALUE));
    if (start.kind == PY_FUNCTION) start = km_py_call_with(py, start, NULL, 0);
    py_layer *owner = tracker(c);
    if (owner && start.kind == PY_UNKNOWN && !py_is_given(shape)) shape = start.unknown->shape;
    if (!owner || !py_is_given(shape)) {
        if (!py_is_given(dtype) && km_equal(c->name, "K.variable")) dtype = py_str("float32");
        start =
            km_py_apply(py, "ops.convert_to_tensor", PY_ITEMS(start, py_or(dtype, PY_NONE_VALUE)));
        if (!owner) return start;
        shape = km_py_attribute(py, start, "shape");
        dtype = km_py_attribute(py, start, "dtype");
    }
    return loosened(py, declare(py_world_of(py), owner, km_py_find(py, options, "name"), shape,
                                dtype, trainable));
}

static py_value filled_variable(py_native_call *c)
{
    py_layer *owner = tracker(c);
    if (!owner) return km_py_call_tensor_function(c->py, c->name, c->arguments);
    return loosened(
        c->py, declare(py_world_of(c->py), owner, c->arg[2], c->arg[0], c->arg[1], PY_NOTHING));
}

/* Before the first call it sets a value that the file's then replaces. */
static py_value assign(py_native_call *c)
{
    if (c->py->is_calling || !c->arg[0].tensor->weight)
        km_fail(KM_UNSUPPORTED, "changing a variable during a prediction is not supported");
    return c->arg[0];
}

/* Keras's names for a built-in layer's weights and parts are their attributes too. */
py_value km_source_part_of(km_py *py, const km_layer *layer, const char *name)
{
    KM_EACH (km_parameter, parameter, layer->parameters)
        if (km_equal(parameter->name, name + (*name == '_')))
            return variable_of(py, &parameter->weight);
    return PY_NOTHING;
}

const py_native km_source_variable_natives[] = {
    {"Layer.add_weight Layer.add_variable", "self * **", add_weight},
    {"tf.Variable", "?initial_value trainable **", variable},
    {"K.variable", "?value dtype **", variable},
    {"keras.Variable", "?initializer shape **", variable},
    {"K.zeros K.ones", "shape dtype name", filled_variable},
    {"Tensor.assign Tensor.assign_add Tensor.assign_sub", "self * **", assign},
    {0},
};
