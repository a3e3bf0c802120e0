/* Keras's own layers, when Python makes one or derives from one. */
#include "keras/source/source.h"

#include "ir/build.h"

#include <string.h>

/* ---- Making ---- */

static bool shapes_only_training(const char *option)
{
    return km_ends_with(option, "initializer") || km_ends_with(option, "regularizer") ||
           km_ends_with(option, "constraint") ||
           km_word_index("weights input_length seed dtype autocast", option) >= 0;
}

/* A wrapper gets a built-in layer as its config, and any other by reference. */
static py_value wrapped_entry(py_world *w, py_layer *inner)
{
    km_py *py = &w->py;
    if (inner->entry.kind && !inner->self.object->class->node) return inner->entry;
    if (inner->is_passing)
        km_fail(KM_UNSUPPORTED, "%p is wrapped inside a call; do that in __init__ or build",
                inner->layer->class_name);
    km_list *wrapped = &w->code->wrapped;
    int position = 0;
    while (position < wrapped->count && wrapped->items[position] != inner->layer) position++;
    if (position == wrapped->count) km_list_add(w->family->arena, wrapped, inner->layer);
    py_value entry = km_py_new_dict(py);
    km_py_put(py, entry.dict, "class_name", py_str(inner->layer->class_name));
    km_py_put(py, entry.dict, "config", km_py_new_dict(py));
    km_py_put(py, entry.dict, "python_layer", py_int(position));
    return entry;
}

/* A function stands in a config as a name that no other has. */
static py_value function_name(py_world *w, py_layer *self, const char *option, py_value function)
{
    km_py *py = &w->py;
    if (function.kind == PY_LIBRARY && km_starts_with(function.library->path, "activations."))
        return km_py_attribute(py, function, "__name__");
    const char *name =
        km_format(py->arena, "%s %l %s", PY_FUNCTION_MARK, (int64_t)(uintptr_t)self->layer, option);
    km_py_put(py, &w->functions, name, function);
    return py_str(name);
}

static py_value config_value(py_world *w, py_layer *self, const char *option, py_value value)
{
    km_py *py = &w->py;
    bool takes_function =
        km_ends_with(option, "activation") || km_word_index("standardize split", option) >= 0;
    if (takes_function && value.kind > PY_ARRAY && !km_py_is_unknown(value))
        return function_name(w, self, option, value);
    if (km_source_layer(value)) return wrapped_entry(w, km_source_layer(value));
    if (!py_is_sequence(value) || !value.list->count || !km_source_layer(*value.list->items))
        return value;
    py_value entries = km_py_new_list(py, PY_LIST);
    PY_EACH (item, value.list)
        km_py_append(py, entries.list,
                     km_source_layer(*item) ? wrapped_entry(w, km_source_layer(*item)) : *item);
    return entries;
}

static py_value entry_of(py_world *w, py_layer *self, const char *class_name,
                         const py_dict *options)
{
    km_py *py = &w->py;
    py_value config = km_py_new_dict(py), entry = km_py_new_dict(py);
    km_py_put(py, config.dict, "name", py_str(self->layer->name));
    km_py_put(py, config.dict, "trainable", km_py_attribute(py, self->self, "trainable"));
    km_py_put(py, config.dict, "dtype", km_py_attribute(py, self->self, "dtype"));
    for (int i = 0; i < options->keys.count; i++) {
        const char *option = options->keys.items[i].text;
        py_value value = options->values.items[i];
        if (shapes_only_training(option) || !value.kind) continue;
        km_py_put(py, config.dict, option, config_value(w, self, option, value));
    }
    km_py_put(py, entry.dict, "module", py_str("keras.layers"));
    km_py_put(py, entry.dict, "class_name", py_str(class_name));
    km_py_put(py, entry.dict, "config", config);
    return entry;
}

/* A class of Keras's own is its base. One that derives from it keeps the base apart. */
static void make_base(py_world *w, py_layer *self, const char *class_name)
{
    km_layer *layer = self->layer, *base = layer;
    const cJSON *entry = km_source_json(&w->py, layer->arena, self->entry, NULL);
    if (self->self.object->class->node) {
        base = km_bare_layer(w->family, layer->arena, NULL, layer->name, layer->dialect);
        base->parent = layer;
        base->attribute = base->checkpoint_path = "";
        base->has_exact_path = true;
    }
    base->class_name = class_name;
    base->entry = entry;
    base->config = km_json_get(entry, "config");
    base->is_from_keras = false;
    km_settle_kind(base);
    if (!base->kind) km_fail(KM_HOST_FAILED, "it holds a layer that cannot run");
    self->history->base = base;
}

static py_value start(py_native_call *c)
{
    km_py *py = c->py;
    py_world *w = py_world_of(py);
    py_layer *self = km_source_self(c);
    const py_class *stock = km_py_base_with(self->self.object->class, "Stock");
    if (!stock) km_py_expected(py, "a built-in layer", c->arg[0]);
    py_dict *keywords = c->arg[2].dict;
    py_value width = km_word_index("Embedding ReversibleEmbedding", stock->name) < 0
                         ? km_py_remove(py, keywords, py_str("input_dim"))
                         : km_py_find(py, keywords, "input_length");
    if (py_is_given(width))
        km_py_put(py, keywords, "input_shape", km_py_list_of(py, PY_TUPLE, &width, 1));
    km_source_start(w, self, keywords);
    py_dict options = km_source_options(py, stock->name, c->arg[1].list, keywords);
    self->entry = entry_of(w, self, stock->name, &options);
    if (!self->history->base) make_base(w, self, stock->name);
    for (int i = 0; i < options.keys.count; i++) {
        const char *option = options.keys.items[i].text;
        py_value value = py_or(options.values.items[i], PY_NONE_VALUE);
        if (km_ends_with(option, "activation"))
            value = km_py_call_with(py, km_py_library(py, "activations.get"), &value, 1);
        if (!km_equal(option, "dtype")) km_py_set_member(py, self->self.object, option, value);
    }
    self->configured_at = py->clock;
    return PY_NONE_VALUE;
}

/* ---- Calling ---- */

static km_layer *base_of(py_layer *self)
{
    if (!self->history->base)
        km_fail(KM_BAD_CONFIG, "%p never calls super().__init__()", self->layer->class_name);
    return self->history->base;
}

/* These read the file while they are first called, so they must know their place in it by then. */
static bool reads_file(const km_layer *base)
{
    return km_word_index("TextVectorization StringLookup IntegerLookup Discretization",
                         base->class_name) >= 0;
}

/* A subclassed model's file does not say what its inputs hold, but the layers that get them do. */
static void infer_dtype(py_world *w, const km_layer *base, const km_arg *input)
{
    km_tensor *declared =
        input && input->kind == KM_ARG_TENSOR ? km_lookup(&w->untyped_inputs, input->value) : NULL;
    if (!declared) return;
    if (km_word_index("Embedding IntegerLookup", base->class_name) >= 0) declared->dtype = KM_INT32;
    if (km_word_index("TextVectorization StringLookup", base->class_name) >= 0)
        declared->dtype = KM_STRING;
    input->value->dtype = declared->dtype;
}

static km_arg lower_base(py_world *w, py_layer *self, km_call *call)
{
    km_layer *base = call->layer, *layer = self->layer;
    if (!base->is_built && reads_file(base) && w->root) km_source_place(w, w->root, w->root_layer);
    if (!km_source_is_first(w)) base->is_built = true; /* so that no weight is new */
    infer_dtype(w, base, km_main_argument(call));
    km_py_spend(&w->py, 200);
    km_arg result = km_lower_call(call);
    for (int *next = &self->history->merged; base != layer && *next < base->parameters.count;
         ++*next)
        km_list_add(layer->arena, &km_source_holder(self)->parameters,
                    base->parameters.items[*next]);
    km_py_set_member(&w->py, self->self.object, "built", py_bool(true));
    return result;
}

py_value km_source_run_base(py_world *w, py_layer *self, const py_arguments *given)
{
    km_py *py = &w->py;
    py_arguments arguments = km_py_copy_arguments(py, given, 0);
    py_list *positional = &arguments.positional;
    py_value training = km_py_remove(py, &arguments.keywords, py_str("training"));
    if (positional->count == 2 && positional->items[1].kind == PY_BOOL)
        training = positional->items[--positional->count];
    km_call call = km_source_call(w, base_of(self));
    km_source_check_unchanged(py, self);
    if (py_is_given(training)) call.training = km_py_truth(py, training);
    if (positional->count && positional->items->kind == PY_UNKNOWN) return *positional->items;
    if (positional->count && km_source_overrides(py, self, "convolution_op"))
        return km_source_own_convolution(py, self, *positional->items);
    call.args = km_py_positional_args(py, &arguments);
    call.keywords = km_py_keyword_args(py, &arguments);
    const km_arg *mask = km_argument(&call, -1, "mask"), *first = km_main_argument(&call);
    if (mask && first) km_attach_masks(call.p, (km_arg *)first, mask);
    km_arg result = lower_base(w, self, &call);
    return km_py_from_arg(py, &result);
}

static py_value call_base(py_native_call *c)
{
    py_arguments arguments = km_py_copy_arguments(c->py, c->arguments, 1);
    return km_source_run_base(py_world_of(c->py), km_source_self(c), &arguments);
}

static km_arg stand_in(km_py *py, py_value shape)
{
    km_program *p = py->caller.p;
    if (!py_is_given(shape))
        return km_tensor_arg(km_undecided(p, KM_FLOAT32, KM_SHAPE(KM_UNKNOWN)));
    if (!py_is_sequence(shape) || !shape.list->count || !py_is_sequence(*shape.list->items))
        return km_tensor_arg(km_undecided(p, KM_FLOAT32, km_py_to_shape(py, shape)));
    km_arg list = km_list_arg(p, shape.list->count);
    for (int i = 0; i < list.count; i++)
        list.items[i] =
            km_tensor_arg(km_undecided(p, KM_FLOAT32, km_py_to_shape(py, shape.list->items[i])));
    return list;
}

/* A built-in layer declares its weights when it is first called, so it is called on stand-ins. */
static py_value build_base(py_native_call *c)
{
    km_py *py = c->py;
    py_world *w = py_world_of(py);
    py_layer *self = km_source_self(c);
    km_call call = km_source_call(w, base_of(self));
    const char *class_name = call.layer->class_name;
    bool has_no_weights = km_ends_with(class_name, "Dropout") ||
                          km_word_index("Activation Softmax Identity", class_name) >= 0;
    if (call.layer->is_built || has_no_weights || reads_file(call.layer) || !km_source_is_first(w))
        return PY_NONE_VALUE;
    py_list shapes = {0};
    km_py_extend(py, &shapes, c->arg[1].list);
    PY_EACH (shape, &c->arg[2].dict->values)
        if (py_is_given(*shape)) km_py_append(py, &shapes, *shape);
    if (!shapes.count) km_py_append(py, &shapes, PY_NONE_VALUE);
    bool takes_pair = km_word_index("MultiHeadAttention GroupQueryAttention", class_name) >= 0;
    bool is_cell = km_ends_with(class_name, "Cell");
    call.args = km_list_arg(call.p, takes_pair ? km_max(2, km_min(shapes.count, 3)) : 1 + is_cell);
    for (int i = 0; i < call.args.count; i++)
        call.args.items[i] = stand_in(py, shapes.items[km_min(i, shapes.count - 1)]);
    if (is_cell) {
        py_value state = km_py_list_of(
            py, PY_TUPLE, PY_ITEMS(PY_NONE_VALUE, km_py_attribute(py, self->self, "units")));
        call.args.items[1] = stand_in(py, km_py_list_of(py, PY_LIST, (py_value[]){state, state},
                                                        km_equal(class_name, "LSTMCell") ? 2 : 1));
    }
    lower_base(w, self, &call);
    return PY_NONE_VALUE;
}

/* An Embedding's; the other built-in layers leave their masks on their outputs. */
static py_value compute_mask(py_native_call *c)
{
    km_py *py = c->py;
    if (!km_py_find(py, &km_source_self(c)->self.object->attributes, "output_dim").kind)
        return py_or(c->arg[2], PY_NONE_VALUE);
    return km_py_truth(py, km_py_find_attribute(py, c->arg[0], "mask_zero"))
               ? km_py_binary(py, "!=", c->arg[1], py_int(0))
               : PY_NONE_VALUE;
}

static py_value get_config(py_native_call *c)
{
    py_value config = km_py_item(c->py, km_source_self(c)->entry, py_str("config"));
    return km_py_call_with(c->py, km_py_attribute(c->py, config, "copy"), NULL, 0);
}

py_value km_source_base_attribute(py_world *w, py_layer *self, const char *name)
{
    km_py *py = &w->py;
    const km_layer *base = self->history->base;
    if (!base || base->graph) return PY_NOTHING;
    py_value part = km_source_part_of(py, base, name);
    if (!part.kind) part = km_source_inner_part(py, self, name);
    if (part.kind) return part;
    if (km_equal(name, "bias")) return PY_NONE_VALUE;
    if (km_equal(name, "mask_zero")) return py_bool(false);
    if (*name == '_' && km_py_find(py, &self->self.object->attributes, name + 1).kind)
        return km_py_attribute(py, self->self, name + 1);
    return PY_NOTHING;
}

/* ---- The functions that make a merging layer and call it ---- */

static py_value merge(py_native_call *c)
{
    km_py *py = c->py;
    char *path = km_arena_string(py->arena, c->name);
    strrchr(path, '.')[1] += 'A' - 'a';
    py_arguments options = {.positional = *c->arg[1].list, .keywords = *c->arg[2].dict};
    return km_py_call_with(py, km_py_call(py, km_py_library(py, path), &options), c->arg, 1);
}

const py_native km_source_stock_natives[] = {
    {"Stock.__init__", "self * **", start},
    {"Stock.build", "self * **", build_base},
    {"Stock.call", "self * **", call_base},
    {"Stock.compute_mask", "self inputs mask", compute_mask},
    {"Stock.get_config", "self", get_config},
    {"keras.add keras.average keras.concatenate keras.dot keras.maximum keras.minimum "
     "keras.multiply keras.subtract",
     "inputs * **", merge},
    {0},
};
