/* The Functional API in Python: keras.Input, calls on its tensors, Model and Sequential. */
#include "keras/source/source.h"

#include "python/python.h"

/* ---- Symbols ---- */

static km_node **node_slot(py_world *w, const char *what)
{
    km_node **slot = (km_node **)km_source_slot(w, what);
    if (!slot || (!*slot && !km_source_is_first(w)))
        km_fail(KM_UNSUPPORTED,
                "a Functional model is put together inside a call; do that in __init__ or build");
    return slot;
}

/* A symbol has a value only so that shapes can be found, so no program holds it. */
static km_value *placeholder(km_py *py, km_dtype dtype, km_shape shape)
{
    return km_arena_copy(py->arena, &(km_value){.dtype = dtype, .shape = shape}, sizeof(km_value));
}

static py_value symbol_of(km_py *py, km_tensor *tensor)
{
    km_shape steps = tensor->shape;
    if (steps.rank > 2 || (steps.rank == 2 && tensor->dtype == KM_FLOAT32)) steps.rank--;
    py_value symbol = km_py_tensor(py, placeholder(py, tensor->dtype, tensor->shape),
                                   tensor->has_mask ? placeholder(py, KM_BOOL, steps) : NULL);
    symbol.tensor->symbol = tensor;
    return symbol;
}

static py_value symbols_of(km_py *py, const km_node *node)
{
    km_program *p = py->caller.p;
    km_arg *values = KM_ARRAY(py->arena, km_arg, node->outputs.count);
    for (int i = 0; i < node->outputs.count; i++) values[i] = km_integer_arg(i);
    km_arg tree = km_fill_slots(p, node->result, values);
    py_value positions = km_py_from_arg(py, &tree);
    py_list leaves = km_py_leaves(py, positions);
    for (int i = 0; i < leaves.count; i++)
        if (leaves.items[i].kind == PY_INT)
            leaves.items[i] = symbol_of(py, node->outputs.items[leaves.items[i].integer]);
    return km_py_pack(py, positions, &leaves);
}

py_value km_source_input(py_world *w, const char *name, km_dtype dtype, km_shape shape)
{
    km_node **slot = node_slot(w, "input");
    if (!*slot)
        *slot = km_new_input(
                    w->code->bench,
                    name ? name : km_unique_name(w->family->arena, &w->code->names, "input_layer"),
                    dtype, shape)
                    ->node;
    return symbols_of(&w->py, *slot);
}

py_value km_source_inputs_of_shapes(py_world *w, py_value shapes, const char *name)
{
    km_py *py = &w->py;
    const py_list *parts = shapes.kind == PY_DICT ? &shapes.dict->values : km_py_items(py, shapes);
    if (shapes.kind != PY_DICT && (!parts->count || !py_is_nest(*parts->items)))
        return km_source_input(w, name, KM_FLOAT32, km_py_to_shape(py, shapes));
    km_py_enter(py);
    py_value inputs = km_py_call_with(py, km_py_library(py, "copy.copy"), &shapes, 1);
    py_list *places = inputs.kind == PY_DICT ? &inputs.dict->values : inputs.list;
    for (int i = 0; i < places->count; i++)
        places->items[i] = km_source_inputs_of_shapes(
            w, places->items[i],
            inputs.kind == PY_DICT ? km_py_text(py, inputs.dict->keys.items[i]) : name);
    return km_py_leave(py, inputs);
}

static py_value input(py_native_call *c)
{
    km_py *py = c->py;
    py_dict *options = c->arg[3].dict;
    py_value shape = py_or(c->arg[0], km_py_find(py, options, "input_shape"));
    py_value whole =
        py_or(km_py_find(py, options, "batch_shape"), km_py_find(py, options, "batch_input_shape"));
    py_value name = km_py_find(py, options, "name"),
             dtype = py_or(km_py_find(py, options, "dtype"), c->arg[2]);
    if (c->arg[2].kind == PY_STR && !py_keras_has(py, KM_HAS_BATCH_SHAPE) &&
        !km_py_find(py, &c->arguments->keywords, "dtype").kind) {
        name = c->arg[2]; /* Keras 2's third argument */
        dtype = PY_NOTHING;
    }
    if (km_py_truth(py, km_py_find(py, options, "ragged")))
        km_fail(KM_UNSUPPORTED, "ragged inputs cannot run");
    km_shape sizes = km_py_to_shape(py, py_is_given(whole) ? whole : shape);
    if (!py_is_given(whole))
        km_shape_insert(
            &sizes, 0, py_is_given(c->arg[1]) ? km_size(km_py_integer(py, c->arg[1])) : KM_UNKNOWN);
    return km_source_input(py_world_of(py), name.kind == PY_STR ? name.text : NULL,
                           km_dtype_named(km_py_dtype_name(py, dtype, "float32")), sizes);
}

/* ---- Nodes ---- */

/* `x` with a plain tensor in place of each symbol, so that a call on it is lowered. */
static py_value unsymbolic(km_py *py, py_value x)
{
    py_list leaves = km_py_leaves(py, x);
    for (int i = 0; i < leaves.count; i++) {
        py_value *leaf = &leaves.items[i];
        if (leaf->kind != PY_TENSOR || !leaf->tensor->symbol) continue;
        leaf->tensor = km_arena_copy(py->arena, leaf->tensor, sizeof *leaf->tensor);
        leaf->tensor->symbol = NULL;
    }
    return km_py_pack(py, x, &leaves);
}

static py_arguments unsymbolic_arguments(km_py *py, const py_arguments *arguments)
{
    return (py_arguments){
        .positional = *unsymbolic(py, PY_VALUE(PY_LIST, (void *)&arguments->positional)).list,
        .keywords = *unsymbolic(py, PY_VALUE(PY_DICT, (void *)&arguments->keywords)).dict,
    };
}

static km_node *new_node(py_world *w, km_graph *graph, km_layer *layer,
                         const py_arguments *arguments, py_value result)
{
    km_py *py = &w->py;
    km_arena *arena = w->family->arena;
    km_list inputs = {0};
    const cJSON *args =
        km_source_json(py, arena, PY_VALUE(PY_LIST, (void *)&arguments->positional), &inputs);
    const cJSON *keywords =
        km_source_json(py, arena, PY_VALUE(PY_DICT, (void *)&arguments->keywords), &inputs);
    km_arg outputs = km_source_result(py, result);
    km_node *node = km_node_new(arena, graph, layer);
    node->args = args;
    node->keywords = keywords->child ? keywords : NULL;
    node->inputs = inputs;
    node->pins_training = py_keras_has(py, KM_NODE_PINS_TRAINING);
    km_record_outputs(py->caller.p, node, &outputs);
    return node;
}

km_node *km_source_new_node(py_world *w, km_graph *graph, py_layer *self,
                            const py_arguments *arguments)
{
    if (self->is_passing)
        km_fail(KM_UNSUPPORTED, "a layer that was made inside a call cannot join a model");
    py_arguments plain = unsymbolic_arguments(&w->py, arguments);
    return new_node(w, graph, self->layer, arguments, km_source_run(w, self, &plain));
}

py_value km_source_add_node(py_world *w, py_layer *self, const py_arguments *arguments)
{
    km_py *py = &w->py;
    km_node **slot = node_slot(w, "node");
    if (*slot)
        km_source_rebuild(w, self);
    else
        *slot = km_source_new_node(w, w->code->bench, self, arguments);
    py_value outputs = symbols_of(py, *slot);
    if (km_py_base_with(self->self.object->class, "Model")) return outputs;
    self->inputs = arguments->positional.count ? *arguments->positional.items : PY_NOTHING;
    return self->outputs = outputs;
}

static km_arg lower_function(km_call *call)
{
    km_caller caller = km_caller_of(call);
    caller.stream = km_stream_of(call->layer);
    return km_python_call_function(&caller, call->layer->class_name, call->args, call->keywords);
}

py_value km_source_record(km_py *py, const char *path, const py_arguments *arguments)
{
    static const km_layer_kind operation = {"Function", lower_function, 0,
                                            KM_IS_OPERATION | KM_HAS_NO_CONFIG, NULL};
    py_world *w = py_world_of(py);
    km_node **slot = node_slot(w, path);
    if (*slot) return symbols_of(py, *slot);
    km_arena *arena = w->family->arena;
    const char *class_name = km_arena_string(arena, path);
    km_layer *layer =
        km_bare_layer(w->family, arena, &operation,
                      km_unique_name(arena, &w->code->names, class_name), w->code->dialect);
    layer->class_name = class_name;
    layer->parent = w->code->bench->layer;
    py_arguments plain = unsymbolic_arguments(py, arguments);
    *slot =
        new_node(w, w->code->bench, layer, arguments, km_py_call_tensor_function(py, path, &plain));
    return symbols_of(py, *slot);
}

/* ---- Models ---- */

/* The ends of a model, in flat order. As Keras does, it takes a list of one for that one. */
static const cJSON *read_ends(py_world *w, py_value ends, km_list *tensors)
{
    km_py *py = &w->py;
    if (py_is_sequence(ends) && ends.list->count == 1 && !py_is_nest(*ends.list->items))
        ends = *ends.list->items;
    py_list leaves = km_py_leaves(py, ends);
    PY_EACH (leaf, &leaves) {
        if (leaf->kind != PY_TENSOR || !leaf->tensor->symbol)
            km_py_expected(py, "a tensor that comes from keras.Input", *leaf);
        km_list_add(w->family->arena, tensors, leaf->tensor->symbol);
    }
    km_arg nest = km_py_to_arg(py, unsymbolic(py, ends));
    return km_slots_of(w->family->arena, &nest);
}

km_layer *km_source_cut(py_world *w, const char *name, py_value inputs, py_value outputs)
{
    km_layer **slot = (km_layer **)node_slot(w, "model");
    if (*slot) return *slot;
    km_cut_request request = {.name = name};
    request.input_tree = read_ends(w, inputs, &request.inputs);
    request.output_tree = read_ends(w, outputs, &request.outputs);
    km_py_spend(&w->py, 10 * (int64_t)w->code->bench->nodes.count);
    *slot = km_cut(w->family->arena, w->code->bench, &request);
    (*slot)->parent = w->code->bench->layer;
    return *slot;
}

void km_source_become(py_world *w, py_layer *self, km_layer *model)
{
    if (!model)
        km_fail(KM_UNSUPPORTED, "a model is made inside a call; do that in __init__ or build");
    self->history->base = model;
    if (km_source_overrides(&w->py, self, "call")) return;
    if (self->self.object->class->node) model->class_name = self->layer->class_name;
    self->layer = model;
    km_source_history(w, model)->maker = self->history->maker;
    km_relate(w->py.arena, &w->layers, model, self);
}

static py_value start_model(py_native_call *c)
{
    py_world *w = py_world_of(c->py);
    py_layer *self = km_source_self(c);
    py_dict *options = c->arg[4].dict;
    if (c->arg[3].kind) km_py_put(c->py, options, "name", c->arg[3]);
    km_source_start(w, self, options);
    if (!py_is_given(c->arg[1]) || !py_is_given(c->arg[2])) return PY_NONE_VALUE;
    self->inputs = c->arg[1];
    self->outputs = c->arg[2];
    km_source_become(w, self, km_source_cut(w, self->layer->name, c->arg[1], c->arg[2]));
    km_py_set_member(c->py, self->self.object, "built", py_bool(true));
    return PY_NONE_VALUE;
}

static py_value call_model(py_native_call *c)
{
    py_layer *self = km_source_self(c);
    if (!self->history->base)
        km_py_raise(c->py, "NotImplementedError", "%p has no call method", self->layer->class_name);
    py_arguments arguments = km_py_copy_arguments(c->py, c->arguments, 1);
    return km_source_run_base(py_world_of(c->py), self, &arguments);
}

/* ---- Sequential ---- */

static py_value leading_input(py_world *w, py_layer *first)
{
    km_py *py = &w->py;
    py_value shape = km_py_find(py, &first->self.object->attributes, "_batch_input_shape");
    if (!shape.kind && km_py_base_with(first->self.object->class, "Model") &&
        first->inputs.kind == PY_TENSOR)
        shape = km_py_attribute(py, first->inputs, "shape");
    if (!shape.kind) return shape;
    /* Inside a layer, the call gives the shape that the data would have. */
    py_list sizes = km_py_leaves(py, shape);
    PY_EACH (size, &sizes)
        if (size->kind == PY_UNKNOWN) return *size;
    return km_source_input(
        w, NULL, km_dtype_named(km_py_text(py, km_py_attribute(py, first->self, "dtype"))),
        km_py_to_shape(py, shape));
}

static void add_member(py_world *w, py_layer *self, py_value member)
{
    km_py *py = &w->py;
    bool is_first = !self->members.count && !self->inputs.kind;
    if (is_first && member.kind == PY_TENSOR && member.tensor->symbol) {
        self->inputs = self->outputs = member;
        return;
    }
    if (!km_source_layer(member)) km_py_expected(py, "a layer", member);
    if (is_first && !py->is_calling)
        self->inputs = self->outputs = leading_input(w, km_source_layer(member));
    km_py_append(py, &self->members, member);
    if (self->outputs.kind && self->outputs.kind != PY_UNKNOWN)
        self->outputs = km_py_call_with(py, member, &self->outputs, 1);
}

static py_value start_sequential(py_native_call *c)
{
    py_layer *self = km_source_self(c);
    if (c->arg[2].kind == PY_STR) km_py_put(c->py, c->arg[3].dict, "name", c->arg[2]);
    km_source_start(py_world_of(c->py), self, c->arg[3].dict);
    const py_list *members = py_is_given(c->arg[1]) ? km_py_items(c->py, c->arg[1]) : &(py_list){0};
    PY_EACH (member, members) add_member(py_world_of(c->py), self, *member);
    return PY_NONE_VALUE;
}

static py_value add(py_native_call *c)
{
    add_member(py_world_of(c->py), km_source_self(c), c->arg[1]);
    return PY_NONE_VALUE;
}

static py_value call_members(km_py *py, const py_layer *self, py_value x)
{
    PY_EACH (member, &self->members) x = km_py_call_with(py, *member, &x, 1);
    return x;
}

/* When a call builds it, that call is about to build its layers anyway. */
static py_value build_sequential(py_native_call *c)
{
    py_layer *self = km_source_self(c);
    if (self->inputs.kind || self->is_being_built || !py_is_given(c->arg[1])) return PY_NONE_VALUE;
    self->inputs = km_source_inputs_of_shapes(py_world_of(c->py), c->arg[1], NULL);
    self->outputs = call_members(c->py, self, self->inputs);
    return PY_NONE_VALUE;
}

static py_value call_sequential(py_native_call *c)
{
    py_value x = c->arg[1], mask = c->arg[3];
    if (x.kind == PY_TENSOR && mask.kind == PY_TENSOR)
        x = km_py_tensor(c->py, km_py_as_tensor(c->py, x), km_py_as_tensor(c->py, mask));
    return call_members(c->py, km_source_self(c), x);
}

/* ---- What a model tells of itself ---- */

static py_value layers_of(py_world *w, py_layer *self)
{
    km_py *py = &w->py;
    const km_layer *base = self->history->base;
    if (km_py_base_with(self->self.object->class, "Sequential"))
        return km_py_list_of(py, PY_LIST, self->members.items, self->members.count);
    py_value found = km_py_new_list(py, PY_LIST);
    if (!base) {
        km_list tracked = km_source_tracked(py, self);
        KM_EACH (py_layer, member, tracked) km_py_append(py, found.list, member->self);
        return found;
    }
    km_list members = km_sublayers(py->arena, base);
    KM_EACH (km_layer, member, members) {
        const py_layer *known = km_lookup(&w->layers, member);
        km_py_append(py, found.list,
                     known ? known->self
                           : km_py_unknown(py, member->name, "is not a layer that Python made"));
    }
    return found;
}

py_value km_source_model_attribute(py_world *w, py_layer *self, const char *name)
{
    km_py *py = &w->py;
    if (km_equal(name, "layers") && km_py_base_with(self->self.object->class, "Model"))
        return layers_of(w, self);
    if (km_word_index("input inputs input_shape output outputs output_shape", name) < 0)
        return PY_NOTHING;
    py_value ends = *name == 'i' ? self->inputs : self->outputs;
    if (!ends.kind) return ends;
    if (km_ends_with(name, "shape")) return km_py_attribute(py, ends, "shape");
    return km_ends_with(name, "s")
               ? km_py_call_with(py, km_py_library(py, "tf.nest.flatten"), &ends, 1)
               : ends;
}

static py_value get_layer(py_native_call *c)
{
    py_value layers = layers_of(py_world_of(c->py), km_source_self(c));
    if (py_is_given(c->arg[2])) return km_py_item(c->py, layers, c->arg[2]);
    PY_EACH (member, layers.list)
        if (km_source_layer(*member) &&
            km_equal(km_source_layer(*member)->layer->name, km_py_text(c->py, c->arg[1])))
            return *member;
    km_py_raise(c->py, "ValueError", "there is no layer %q", km_py_text(c->py, c->arg[1]));
}

const py_native km_source_model_natives[] = {
    {"keras.Input keras.InputLayer", "?shape batch_size dtype **", input},
    {"Model.__init__", "self inputs outputs name **", start_model},
    {"Model.call", "self * **", call_model},
    {"Model.get_layer", "self name index", get_layer},
    {"Sequential.__init__", "self layers name **", start_sequential},
    {"Sequential.add", "self layer **", add},
    {"Sequential.build", "self input_shape *", build_sequential},
    {"Sequential.call", "self inputs training mask", call_sequential},
    {0},
};
