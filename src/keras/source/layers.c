/* keras.layers.Layer: making one, building it and calling it. */
#include "keras/source/source.h"

#include "keras/weights/bind.h"

#include <string.h>

py_layer *km_source_layer(py_value x) { return x.kind == PY_OBJECT ? x.object->native : NULL; }

py_layer *km_source_self(py_native_call *c)
{
    py_layer *self = km_source_layer(c->arg[0]);
    if (!self) km_py_expected(c->py, "a layer", c->arg[0]);
    return self;
}

bool km_source_overrides(km_py *py, const py_layer *self, const char *method)
{
    return km_py_class_member(py, self->self.object->class, method).kind == PY_FUNCTION;
}

/* ---- Making ---- */

static km_layer *new_layer(py_world *w, const py_class *class, bool lasts)
{
    km_arena *arena = lasts ? w->family->arena : w->py.arena;
    const char *name = km_snake_case(arena, class->name);
    if (lasts) name = km_unique_name(arena, &w->code->names, name);
    if (lasts && ++w->family->layer_count > KM_MAX_LAYERS)
        km_fail(KM_LIMIT, "the model is past the limit of %d layers", KM_MAX_LAYERS);
    km_layer *layer = km_bare_layer(w->family, arena, &km_made_kind, name, w->code->dialect);
    layer->class_name = km_arena_string(arena, class->name);
    layer->parent = w->code->bench->layer;
    return layer;
}

static bool has_weights(km_py *py, const km_layer *layer)
{
    km_list weights = {0};
    km_layer_weights(py->arena, layer, &weights);
    return weights.count;
}

/* A layer that a call makes, as in `Reshape(shape)(x)`, is made anew for each plan's sizes. */
static void prepare(km_py *py, py_object *object)
{
    py_world *w = py_world_of(py);
    object->class = km_source_stand_in(py, object->class);
    km_layer **slot = (km_layer **)km_source_slot(w, object->class->name);
    py_layer *self = object->native = KM_NEW(py->arena, py_layer);
    *self = (py_layer){.self = PY_VALUE(PY_OBJECT, object), .made_at = ++py->clock};
    if (slot && *slot && py->is_calling) {
        const km_layer *base = km_source_history(w, *slot)->base;
        if (base && !has_weights(py, base)) slot = NULL;
    }
    self->is_passing = !slot;
    self->layer = slot && *slot ? *slot : new_layer(w, object->class, slot);
    self->history = slot ? km_source_history(w, self->layer) : KM_NEW(py->arena, py_history);
    if (slot && !*slot) {
        *slot = self->layer;
        km_list_add(w->family->arena, &w->code->layers, self->layer);
        self->history->maker =
            km_lookup(&w->code->histories, py->maker) ? (km_layer *)py->maker : w->code->origin;
    }
    object->maker = self->layer;
    km_relate(py->arena, &w->layers, self->layer, self);
    km_py_set_member(py, object, "build",
                     km_py_bind(py, km_py_native(py, "Layer", "_build"), self->self));
}

py_value km_source_find_class(km_py *py, const char *path)
{
    const char *name = km_starts_with(path, "keras.") ? path + strlen("keras.") : "";
    bool is_model = km_word_index("Model Functional Sequential", name) >= 0;
    bool is_base = km_word_index("Layer Operation AbstractRNNCell", name) >= 0;
    const char *stock = is_model || is_base ? NULL : km_source_stock_name(py, name);
    if (!is_model && !is_base && !stock) return PY_NOTHING;
    py_value class = km_py_native_class(py, "Layer", "Layer", PY_NOTHING);
    class.class->prepare = prepare;
    if (stock)
        return km_py_native_class(py, stock, km_equal(stock, "Lambda") ? "Lambda" : "Stock", class);
    if (is_model) class = km_py_native_class(py, "Model", "Model", class);
    return km_equal(name, "Sequential") ? km_py_native_class(py, "Sequential", "Sequential", class)
                                        : class;
}

/* A policy that is not a plain dtype computes in float32 here. */
static py_value dtype_of(km_py *py, py_value policy)
{
    if (policy.kind == PY_DICT)
        policy = km_py_item(py, km_py_item(py, policy, py_str("config")), py_str("name"));
    return policy.kind == PY_STR && !km_py_is_float_dtype(policy.text) ? policy : py_str("float32");
}

void km_source_start(py_world *w, py_layer *self, py_dict *keywords)
{
    km_py *py = &w->py;
    py_object *object = self->self.object;
    km_layer *layer = self->layer;
    py_value name = km_py_remove(py, keywords, py_str("name"));
    if (name.kind == PY_STR && !km_equal(name.text, layer->name)) {
        layer->name = km_arena_string(layer->arena, name.text);
        if (!self->is_passing) km_unique_name(layer->arena, &w->code->names, layer->name);
        km_json_set_text(layer->arena, layer->config, "name", layer->name);
    }
    km_py_set_member(py, object, "name", py_str(layer->name));
    km_py_set_member(py, object, "trainable",
                     py_or(km_py_remove(py, keywords, py_str("trainable")), py_bool(true)));
    py_value dtype = dtype_of(py, km_py_find(py, keywords, "dtype"));
    const char *const dtypes[] = {"dtype", "compute_dtype", "variable_dtype", "dtype_policy"};
    for (int i = 0; i < KM_LENGTH(dtypes); i++) km_py_set_member(py, object, dtypes[i], dtype);
    if (!km_py_find(py, &object->attributes, "built").kind)
        km_py_set_member(py, object, "built", py_bool(false));

    py_value sample = km_py_remove(py, keywords, py_str("input_shape"));
    py_value batch = py_or(km_py_remove(py, keywords, py_str("batch_input_shape")),
                           km_py_remove(py, keywords, py_str("batch_shape")));
    py_value batch_size = py_or(km_py_remove(py, keywords, py_str("batch_size")), PY_NONE_VALUE);
    if (py_is_given(sample))
        batch = km_py_binary(py, "+", km_py_list_of(py, PY_TUPLE, &batch_size, 1), sample);
    if (py_is_given(batch)) km_py_set_member(py, object, "_batch_input_shape", batch);
}

static py_value start(py_native_call *c)
{
    km_source_start(py_world_of(c->py), km_source_self(c), c->arg[2].dict);
    return PY_NONE_VALUE;
}

/* ---- Building ---- */

static py_value mark_built(py_native_call *c)
{
    km_py_set_attribute(c->py, c->arg[0], "built", py_bool(true));
    return PY_NONE_VALUE;
}

/* Keras wraps each layer's `build` in this. */
static py_value build(py_native_call *c)
{
    km_py *py = c->py;
    py_layer *self = km_source_self(c);
    km_py outside = *py;
    py->maker = self->layer;
    py->is_calling = self->is_passing;
    py_arguments shapes = km_py_copy_arguments(py, c->arguments, 1);
    if (!self->build_shape.kind && shapes.positional.count)
        self->build_shape = *shapes.positional.items;
    km_py_call(py, km_py_method(py, self->self, "build"), &shapes);
    km_py_resume(py, &outside);
    return mark_built(c);
}

static py_value shapes_of(km_py *py, py_value x)
{
    py_list leaves = km_py_leaves(py, x);
    bool has_tensor = false;
    for (int i = 0; i < leaves.count; i++) {
        py_value *leaf = &leaves.items[i];
        has_tensor |= leaf->kind == PY_TENSOR || leaf->kind == PY_ARRAY;
        *leaf = leaf->kind == PY_TENSOR  ? km_py_shape_tuple(py, km_py_shape_of(leaf->tensor))
                : leaf->kind == PY_ARRAY ? km_py_shape_tuple(py, &leaf->array->shape)
                                         : PY_NONE_VALUE;
    }
    return has_tensor ? km_py_pack(py, x, &leaves) : PY_NOTHING;
}

static py_dict by_name(km_py *py, const py_function *call, int filled,
                       const py_arguments *arguments)
{
    py_dict named = {0};
    for (int i = 0; i < arguments->positional.count; i++) {
        const char *name = call ? km_py_child(km_py_child(call->node, 0), filled + i)->text : "";
        km_py_put(py, &named, *name && *name != '*' ? name : km_format(py->arena, "%d", i),
                  arguments->positional.items[i]);
    }
    km_py_update(py, &named, PY_VALUE(PY_DICT, (void *)&arguments->keywords));
    return named;
}

/* [name, shape] for each argument that holds a tensor. */
static py_value argument_shapes(km_py *py, const py_dict *named)
{
    py_value pairs = km_py_new_list(py, PY_LIST);
    for (int i = 0; i < named->keys.count; i++) {
        py_value shapes = shapes_of(py, named->values.items[i]);
        if (shapes.kind)
            km_py_append(py, pairs.list,
                         km_py_list_of(py, PY_LIST, PY_ITEMS(named->keys.items[i], shapes)));
    }
    return pairs;
}

static bool is_built(km_py *py, const py_layer *self)
{
    return km_py_truth(py, km_py_find(py, &self->self.object->attributes, "built"));
}

/* A `build` with one parameter gets the first shape; one with more, each of its `NAME_shape`s. */
static void build_with(km_py *py, py_layer *self, py_value pairs)
{
    int filled = 0;
    const py_function *function = km_py_function_of(km_py_method(py, self->self, "build"), &filled);
    int count =
        function ? function->defaults.count - filled - (km_py_parameter_index(function, "**") >= 0)
                 : -1;
    py_arguments arguments = {0};
    PY_EACH (pair, pairs.list) {
        const char *name = km_format(py->arena, "%s_shape", pair->list->items[0].text);
        if (count > 1 && km_py_parameter_index(function, name) >= 0)
            km_py_put(py, &arguments.keywords, name, pair->list->items[1]);
        else if (count < 0 || (count && pair == pairs.list->items))
            km_py_append(py, &arguments.positional, pair->list->items[1]);
    }
    if (count == 1 && !arguments.positional.count)
        km_py_append(py, &arguments.positional, PY_NONE_VALUE);
    self->is_being_built = true;
    km_py_call(py, km_py_attribute(py, self->self, "build"), &arguments);
    self->is_being_built = false;
}

void km_source_rebuild(py_world *w, py_layer *self)
{
    if (self->history->shapes && !is_built(&w->py, self))
        build_with(&w->py, self, km_source_from_json(&w->py, self->history->shapes));
}

static void build_once(py_world *w, py_layer *self, const py_dict *named)
{
    km_py *py = &w->py;
    km_source_rebuild(w, self);
    if (is_built(py, self)) return;
    py_value pairs = argument_shapes(py, named);
    if (km_source_is_first(w) && !self->is_passing)
        self->history->shapes = km_source_json(py, w->family->arena, pairs, NULL);
    build_with(py, self, pairs);
}

/* ---- Calling ---- */

/* The flag that a call was given holds for all the layers that it calls. */
static void pass_training(km_py *py, const py_function *call, int filled, py_arguments *arguments)
{
    int position = call ? km_py_parameter_index(call, "training") - filled : -1;
    py_value *positional = position >= 0 && position < arguments->positional.count
                               ? &arguments->positional.items[position]
                               : NULL;
    py_value given =
        positional ? *positional : km_py_remove(py, &arguments->keywords, py_str("training"));
    if (py_is_given(given)) py->caller.training = km_py_truth(py, given);
    bool takes_any = call && km_py_parameter_index(call, "**") >= 0;
    if (positional)
        *positional = py_bool(py->caller.training);
    else if (position >= 0 ||
             (takes_any && (given.kind || py_keras_has(py, KM_ANY_KEYWORDS_TAKE_CONTEXT))))
        km_py_put(py, &arguments->keywords, "training", py_bool(py->caller.training));
}

static py_value run_code(py_world *w, py_layer *self, py_arguments *arguments)
{
    km_py *py = &w->py;
    py_value method = km_py_attribute(py, self->self, "call");
    int filled = 0;
    const py_function *call = km_py_function_of(method, &filled);
    pass_training(py, call, filled, arguments);
    py_dict named = by_name(py, call, filled, arguments);
    build_once(w, self, &named);
    py_value input = named.values.count ? *named.values.items : PY_NONE_VALUE;
    if (call) km_source_pass_masks(py, call, &named, arguments);
    py_value masks = km_py_find(py, &named, "mask");
    if (!py_is_given(masks)) masks = km_source_masks_of(py, input);
    py_value outputs = km_py_call(py, method, arguments);
    km_source_mask_outputs(py, self, input, masks, outputs);
    return outputs;
}

py_value km_source_run(py_world *w, py_layer *self, const py_arguments *given)
{
    km_py *py = &w->py, outside = *py;
    py_arguments arguments = km_py_copy_arguments(py, given, 0);
    if (w->first_calls && !km_lookup(w->first_calls, self->layer) &&
        py->caller.p == py->caller.p->root) {
        py_arguments copy = km_py_copy_arguments(py, given, 0);
        km_relate(py->arena, w->first_calls, self->layer,
                  km_arena_copy(py->arena, &copy, sizeof copy));
    }
    if (py->is_calling && km_source_is_first(w)) self->history->caller = (km_layer *)py->maker;
    py->maker = self->layer;
    py->is_calling = true;
    py->caller.stream = km_stream_of(self->layer);
    bool is_built_in = !self->self.object->class->node && self->history->base;
    py_value outputs =
        is_built_in ? km_source_run_base(w, self, &arguments) : run_code(w, self, &arguments);
    km_py_resume(py, &outside);
    return outputs;
}

static py_value call(py_native_call *c)
{
    py_arguments arguments = km_py_copy_arguments(c->py, c->arguments, 1);
    return (km_py_holds_symbol(c->py, &arguments) ? km_source_add_node : km_source_run)(
        py_world_of(c->py), km_source_self(c), &arguments);
}

static py_value pass_through(py_native_call *c) { return km_py_item(c->py, c->arg[1], py_int(0)); }

/* Traces a call, unless the class says it itself. */
static py_value compute_output_shape(py_native_call *c)
{
    km_py *py = c->py;
    py_arguments arguments = {0};
    PY_EACH (shape, c->arg[1].list)
        km_py_append(py, &arguments.positional,
                     km_source_inputs_of_shapes(py_world_of(py), *shape, NULL));
    return shapes_of(py, km_source_add_node(py_world_of(py), km_source_self(c), &arguments));
}

static py_value keeps_mask(py_native_call *c)
{
    return km_py_truth(c->py, km_py_attribute(c->py, c->arg[0], "supports_masking"))
               ? py_or(c->arg[2], PY_NONE_VALUE)
               : PY_NONE_VALUE;
}

static py_value ignored(py_native_call *c)
{
    (void)c;
    return PY_NONE_VALUE;
}

static py_value attribute(py_native_call *c)
{
    km_py *py = c->py;
    py_layer *self = km_source_self(c);
    const char *name = km_py_text(py, c->arg[1]);
    if (km_equal(name, "supports_masking"))
        return py_bool(km_source_overrides(py, self, "compute_mask"));
    if (km_equal(name, "activity_regularizer")) return PY_NONE_VALUE;
    if (km_word_index("losses metrics optimizer weights trainable_weights non_trainable_weights "
                      "variables trainable_variables",
                      name) >= 0)
        return km_py_unknown(py, km_format(py->arena, "%s.%s", self->layer->class_name, name),
                             "is not supported");
    return py_or(km_source_model_attribute(py_world_of(py), self, name),
                 km_source_base_attribute(py_world_of(py), self, name));
}

const py_native km_source_layer_natives[] = {
    {"Layer.__init__", "self * **", start},
    {"Layer._build", "self * **", build},
    {"Layer.build", "self * **", mark_built},
    {"Layer.__call__", "self * **", call},
    {"Layer.call", "self * **", pass_through},
    {"Layer.compute_output_shape", "self *", compute_output_shape},
    {"Layer.compute_mask", "self inputs mask", keeps_mask},
    {"Layer.add_loss Layer.add_metric Layer.add_update Model.compile Model.summary "
     "Model.load_weights",
     "self * **", ignored},
    {"Layer.__getattr__", "self name", attribute},
    {0},
};
