/* The model itself, when Python gives it: a subclass that the file names, or the `architecture`. */
#include "keras/source/source.h"

#include "tensor/tensor.h"

/*
 * A subclassed model's graph is one call, which also gives the inputs of each of its layers.
 * Calling those again, in nodes that no output needs, is what lets them be listed and tapped.
 */
typedef struct {
    km_layer *model;
    km_list tapped; /* km_node, each of which reads the call's outputs in order */
} body;

static bool can_tap(km_py *py, const py_arguments *arguments)
{
    py_list leaves = km_py_argument_leaves(py, arguments);
    bool has_tensor = false;
    PY_EACH (leaf, &leaves) {
        if (leaf->kind > PY_TENSOR) return false;
        has_tensor |= leaf->kind == PY_TENSOR;
    }
    return has_tensor;
}

static py_list tensors_of(km_py *py, const py_arguments *arguments)
{
    py_list leaves = km_py_argument_leaves(py, arguments), tensors = {0};
    PY_EACH (leaf, &leaves)
        if (leaf->kind == PY_TENSOR) km_py_append(py, &tensors, *leaf);
    return tensors;
}

static py_value call_model(py_world *w, km_layer *model, const py_arguments *arguments,
                           km_map *calls)
{
    py_layer *self = km_source_layer_of(w, model);
    w->first_calls = calls;
    w->root = self;
    w->root_layer = model;
    py_value result = km_py_call(&w->py, self->self, arguments);
    w->first_calls = NULL;
    return result;
}

/* A layer that this plan does not call has inputs with no elements. */
static km_arg run_body(py_world *w, km_call *call, const void *context)
{
    km_py *py = &w->py;
    const body *own = context;
    km_map calls = {0};
    py_arguments arguments = km_source_arguments(py, call);
    py_value all =
        km_py_list_of(py, PY_LIST, PY_ITEMS(call_model(w, own->model, &arguments, &calls)));
    KM_EACH (km_node, node, own->tapped) {
        const py_arguments *given = km_lookup(&calls, node->layer);
        py_list tensors = given ? tensors_of(py, given) : (py_list){0};
        for (int i = 0; i < node->inputs.count; i++)
            km_py_append(
                py, all.list,
                tensors.count == node->inputs.count
                    ? tensors.items[i]
                    : km_py_tensor(py, km_fill(call->p, KM_FLOAT32, KM_SHAPE(0), 0), NULL));
    }
    return km_source_result(py, all);
}

static km_arg lower_body(km_call *call)
{
    return km_source_enter_or_guess(call, run_body, call->layer->cache);
}

/* Stands a symbol in for each tensor of `x`, as the next output of `source`. */
static py_value as_outputs(km_py *py, py_value x, km_node *source)
{
    py_list leaves = km_py_leaves(py, x);
    for (int i = 0; i < leaves.count; i++) {
        if (leaves.items[i].kind != PY_TENSOR) continue;
        km_value *value = km_py_as_tensor(py, leaves.items[i]);
        km_tensor *output =
            km_add_output(source->graph->layer->arena, source, value->dtype, value->shape);
        output->has_mask = leaves.items[i].tensor->object->mask;
        leaves.items[i] = km_py_tensor(py, value, leaves.items[i].tensor->object->mask);
        leaves.items[i].tensor->symbol = output;
    }
    return km_py_pack(py, x, &leaves);
}

static void add_taps(py_world *w, km_layer *model, const km_map *calls, km_node *source)
{
    km_py *py = &w->py;
    body *own = source->layer->cache;
    km_map names = {0};
    KM_EACH (km_layer, layer, model->graph->layers)
        km_map_put(py->arena, &names, layer->name, layer);
    KM_EACH (km_layer, layer, model->children) {
        const py_arguments *given = km_lookup(calls, layer);
        if (!given || !can_tap(py, given) || km_map_find(&names, layer->name)) continue;
        km_map_put(py->arena, &names, layer->name, layer);
        py_arguments symbols = {
            .positional =
                *as_outputs(py, PY_VALUE(PY_LIST, (void *)&given->positional), source).list};
        for (int i = 0; i < given->keywords.keys.count; i++)
            km_py_set(py, &symbols.keywords, given->keywords.keys.items[i],
                      as_outputs(py, given->keywords.values.items[i], source));
        km_list_add(model->arena, &own->tapped,
                    km_source_new_node(w, model->graph, km_source_layer_of(w, layer), &symbols));
    }
    km_order_ancillary(model->graph, &own->tapped);
}

static km_layer *subclassed_model(py_world *w, py_layer *self, py_value inputs, bool are_guessed)
{
    static const km_layer_kind kind = {"Call", lower_body, 0, KM_IS_OPERATION | KM_HAS_NO_CONFIG,
                                       NULL};
    km_py *py = &w->py;
    km_arena *arena = w->family->arena;
    km_layer *model = self->layer,
             *op = km_bare_layer(w->family, arena, &kind, "call", model->dialect);
    model->parent = NULL;
    op->parent = model;
    op->cache = km_arena_copy(arena, &(body){.model = model}, sizeof(body));
    km_graph *graph = km_graph_new(model);
    graph->is_subclassed = graph->is_traced = true;

    py_list leaves = km_py_leaves(py, inputs);
    for (int i = 0; i < leaves.count; i++) {
        if (leaves.items[i].kind != PY_TENSOR || !leaves.items[i].tensor->symbol)
            km_py_expected(py, "a keras.Input", leaves.items[i]);
        const km_tensor *like = leaves.items[i].tensor->symbol;
        km_shape shape = like->shape;
        if (shape.rank && are_guessed) shape.dims[0] = KM_UNKNOWN;
        km_tensor *input = km_new_input(graph, like->node->layer->name, like->dtype, shape);
        input->node->layer->takes_any_size = are_guessed;
        km_list_add(arena, &graph->inputs, input);
        leaves.items[i] = km_py_tensor(py, km_input(py->caller.p, like->dtype, shape), NULL);
        if (are_guessed)
            km_relate(py->arena, &w->untyped_inputs, leaves.items[i].tensor->value, input);
    }
    inputs = km_py_pack(py, inputs, &leaves);
    km_arg nest = km_py_to_arg(py, inputs);
    graph->input_tree = km_slots_of(arena, &nest);
    km_node *node = km_node_new(arena, graph, op);
    cJSON *args = km_json_new(arena, cJSON_Array);
    km_json_append(args, km_json_alias(arena, graph->input_tree));
    node->args = args;
    node->inputs = graph->inputs;

    km_map calls = {0};
    km_arg result = km_source_result(
        py, call_model(w, model, &(py_arguments){.positional = {.items = &inputs, .count = 1}},
                       &calls));
    km_record_outputs(py->caller.p, node, &result);
    graph->output_tree = node->result;
    KM_EACH (km_tensor, output, node->outputs) km_list_add(arena, &graph->outputs, output);
    km_order_graph(graph);
    km_source_place(w, self, model);
    add_taps(w, model, &calls, node);
    node->result = km_slot_list(arena, 0, node->outputs.count);
    return model;
}

static km_layer *graph_model(py_world *w, py_layer *self)
{
    km_layer *model = self->layer;
    if (!model->graph) {
        model = km_source_cut(w, model->name, self->inputs, self->outputs);
        model->class_name = "Sequential";
        model->graph->is_sequential = true;
        km_json_set_text(model->arena, (cJSON *)model->entry, "class_name", model->class_name);
        km_json_remove((cJSON *)model->entry, "registered_name");
        km_json_remove((cJSON *)model->entry, "module");
        /* No other layer's config holds the shape, so the input has to be listed. */
        km_layer *input = ((km_tensor *)model->graph->inputs.items[0])->node->layer;
        cJSON *entry = km_json_new(input->arena, cJSON_Object);
        km_json_set_text(input->arena, entry, "class_name", input->class_name);
        input->entry = entry;
    }
    model->parent = NULL;
    KM_EACH (km_tensor, input, model->graph->inputs) input->node->layer->parent = model;
    km_source_place(w, self, model);
    return model;
}

/* Only the rank matters, and the first layer that a model holds is what its input usually meets. */
static py_value likely_shape(km_py *py, const py_layer *self)
{
    for (int depth = 0; depth < KM_MAX_NESTING; depth++) {
        if (self->inputs.kind == PY_TENSOR) return km_py_attribute(py, self->inputs, "shape");
        const km_layer *base = self->history->base;
        if (base && km_equal(base->class_name, "Embedding"))
            return km_py_shape_tuple(py, &KM_SHAPE(KM_UNKNOWN, KM_UNKNOWN));
        km_list tracked = km_source_tracked(py, self);
        if (!tracked.count) break;
        self = tracked.items[0];
    }
    return PY_NOTHING;
}

/* The option gives the model, its inputs, or the two as a pair. */
static km_arg make_model(py_world *w, km_call *call, const void *context)
{
    km_py *py = &w->py;
    km_layer *saved = call->layer, **made = (km_layer **)context;
    py_value model = km_source_architecture(w), inputs = PY_NOTHING;
    if (model.kind == PY_TUPLE && model.list->count == 2 &&
        model.list->items[0].kind != PY_TENSOR) {
        inputs = model.list->items[1];
        model = model.list->items[0];
    } else if (saved->entry && !km_source_layer(model) && model.kind != PY_UNKNOWN) {
        inputs = model;
        model = km_source_layer_of(w, saved)->self;
    }
    py_layer *self = km_source_layer(model);
    if (!self) km_py_expected(py, "a model", model);
    bool is_sequential = km_py_base_with(self->self.object->class, "Sequential") &&
                         !km_source_overrides(py, self, "call");
    if (is_sequential && inputs.kind && self->inputs.kind != PY_TENSOR) {
        self->inputs = self->outputs = inputs;
        PY_EACH (member, &self->members)
            self->outputs = km_py_call_with(py, *member, &self->outputs, 1);
    }
    bool has_graph = self->layer->graph && !self->layer->graph->is_subclassed;
    if (has_graph || (is_sequential && self->inputs.kind)) {
        *made = graph_model(w, self);
        return (km_arg){0};
    }
    const cJSON *recorded = km_json_get(km_json_get(saved->entry, "build_config"), "input_shape");
    py_value shapes = recorded ? km_source_from_json(py, recorded) : self->build_shape;
    inputs = py_or(inputs, self->inputs);
    if (!py_is_given(shapes)) shapes = likely_shape(py, self);
    if (!inputs.kind && !py_is_given(shapes))
        km_fail(KM_BAD_GRAPH,
                "nothing says what inputs %p takes. Give them in the `architecture` option, as in "
                "'%skeras.Input((28, 28, 1))'",
                self->layer->class_name, saved->entry ? "" : "model, ");
    *made = subclassed_model(
        w, self, inputs.kind ? inputs : km_source_inputs_of_shapes(w, shapes, NULL), !inputs.kind);
    return (km_arg){0};
}

km_layer *km_source_make_model(km_family *family, cJSON *architecture)
{
    py_code *code = (py_code *)family->user_code;
    km_layer *saved = km_bare_layer(family, family->arena, &km_python_kind, "model", code->dialect),
             *model = NULL;
    if (km_json_string(architecture, "class_name")) {
        saved->class_name = km_json_string(architecture, "class_name");
        saved->entry = architecture;
        if (cJSON_IsObject(km_json_get(architecture, "config")))
            saved->config = km_json_get(architecture, "config");
    }
    km_call call = {.p = km_program_new(km_arena_deferred(), true),
                    .lowering = &(km_lowering){.is_tracing = true},
                    .layer = saved};
    km_source_enter(&call, make_model, (const void *)&model);
    km_undo();
    if (saved->entry && model->graph->is_subclassed) {
        model->kind = &km_python_kind;
        model->entry = saved->entry;
        model->config = saved->config;
    }
    return model;
}
