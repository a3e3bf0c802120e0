#include "tensorflow/model.h"

#include <string.h>

/* ---- Running ---- */

static km_value *conform(km_program *p, km_value *x, const km_input_spec *spec, bool has_shape)
{
    if (has_shape && !km_shapes_agree(&x->shape, &spec->allowed))
        km_fail(KM_BAD_INPUT, "the input %q takes the shape %S, and was given %S%s", spec->name,
                &spec->allowed, &x->shape,
                km_rank(x) == spec->allowed.rank - 1 ? "; is the batch axis missing?" : "");
    if ((x->dtype == KM_STRING) != (spec->dtype == KM_STRING))
        km_fail(KM_BAD_INPUT, "the input %q takes %T, and was given %T", spec->name, spec->dtype,
                x->dtype);
    return x->dtype == spec->dtype ? x : km_cast(p, x, spec->dtype);
}

static km_tf_value output_value(const km_graph_model *self, const km_tf_value *frame, int index)
{
    km_tf_value value = km_tf_result(self->body, frame, index);
    if (value.kind == KM_TF_TENSOR || value.kind == KM_TF_STORED) return value;
    km_fail(KM_BAD_GRAPH,
            value.kind == KM_TF_DEAD ? "the output %q lies in a branch that was not taken."
                                     : "the output %q is not a tensor.",
            (char *)self->outputs.names.items[index]);
}

static void lower_model(km_model *model, km_program *p, km_value **inputs, const km_feed *feeds,
                        int count, int flags)
{
    (void)feeds;
    km_graph_model *self = (km_graph_model *)model;
    const km_tf_body *body = self->body;
    if (flags)
        km_fail(KM_UNSUPPORTED,
                "training, masks and losses have no meaning for a TensorFlow graph.");
    if (count != model->input_count)
        km_fail(KM_BAD_INPUT, "the model takes %d inputs, and was given %d.", model->input_count,
                count);
    km_tf_value *frame = km_tf_new_frame(km_arena_deferred(), body);
    for (int i = 0; i < count; i++) {
        const km_tf_tensor *input = body->arguments.items[i];
        km_tf_set_argument(
            frame, input,
            km_tf_tensor_value(conform(p, inputs[i], &model->inputs[i], input->has_shape)));
    }
    km_tf_segment *first = p->front_end_state = km_tf_first_segment(self->graph, p, body, frame);
    p->is_unfinished = first->end < body->order.count;
    p->has_effects |= self->graph->has_state;
    km_tf_call call = {&(km_tf_lowering){self->graph}, p};
    for (int i = 0; !p->is_unfinished && i < body->results.count; i++)
        km_mark_output(p, km_tf_as_tensor(&call, output_value(self, frame, i)));
    km_undo();
}

static void finish_run(km_model *model, const km_program *p, km_run *run)
{
    km_graph_model *self = (km_graph_model *)model;
    const km_tf_segment *first = p->front_end_state;
    km_current_budget = model->budget;
    km_tf_heap_clear(&self->heap);
    km_defer(km_tf_heap_clear, &self->heap);
    km_tf_value *frame = km_tf_new_frame(km_arena_deferred(), self->body);
    self->run.is_exact = model->is_exact;
    km_tf_take_results(&self->run, first, frame);
    km_tf_run_from(&self->run, self->body, first->end, frame);
    for (int i = 0; i < self->body->results.count; i++) {
        const km_value *output = km_tf_held_tensor(&self->run, output_value(self, frame, i));
        if (output->dtype == KM_COMPLEX64) km_fail(KM_UNSUPPORTED, "an output cannot be complex.");
        self->arrays[i] = (km_array){output->data, output->dtype, output->shape};
    }
    km_undo();
    km_keep();
    run->outputs = self->arrays;
    run->output_count = self->body->results.count;
}

/* ---- Lifetimes ---- */

static void release_graph(void *pointer)
{
    km_tf_graph *graph = pointer;
    if (--graph->references) return;
    km_arena_free(graph->arena);
    if (km_current_budget == &graph->budget) km_current_budget = NULL;
    km_free(graph);
}

km_tf_graph *km_tf_graph_new(uint64_t max_memory)
{
    km_current_budget = NULL;
    km_tf_graph *graph = km_allocate_zeroed(sizeof *graph);
    *graph =
        (km_tf_graph){.budget.limit = max_memory, .references = 1, .stream = km_seeded_stream(0)};
    km_defer(release_graph, graph);
    km_current_budget = &graph->budget;
    graph->arena = km_arena_new();
    return graph;
}

static void free_model(km_model *model)
{
    km_graph_model *self = (km_graph_model *)model;
    km_tf_graph *graph = self->graph;
    km_tf_heap_clear(&self->heap);
    km_arena_free(self->arena);
    release_graph(graph);
}

static const km_front_end GRAPH = {"a TensorFlow graph", lower_model, free_model, finish_run};

km_graph_model *km_as_graph(km_model *model)
{
    if (model->front_end != &GRAPH) km_fail(KM_UNSUPPORTED, "this needs %s.", GRAPH.name);
    km_current_budget = model->budget;
    return (km_graph_model *)model;
}

km_graph_model *km_graph_model_begin(km_tf_graph *graph)
{
    km_arena *arena = km_arena_deferred();
    km_graph_model *self = KM_NEW(arena, km_graph_model);
    *self = (km_graph_model){
        .base = {&GRAPH, &graph->budget},
        .arena = arena,
        .graph = graph,
        .body = KM_NEW(arena, km_tf_body),
        .run = {graph, &self->heap},
    };
    *self->body = (km_tf_body){.nodes = graph->main->nodes, .slot_count = graph->main->slot_count};
    km_keep();
    graph->references++;
    km_defer(km_model_free, self);
    return self;
}

bool km_tf_is_input(const void *node)
{
    return km_equal(((const km_tf_node *)node)->origin.class_name, "Placeholder");
}

static void check_inputs(const km_tf_body *body)
{
    km_walk walk = km_walk_over(km_arena_deferred(), body->nodes.count);
    KM_EACH (km_tf_tensor, input, body->arguments) {
        const char *name = km_edge_name(walk.arena, input);
        if (!km_note(walk.arena, &walk.stops, input))
            km_fail(KM_BAD_GRAPH, "the tensor %q is an input twice.", name);
        if (!input->has_dtype)
            km_fail(KM_BAD_GRAPH, "%q cannot be an input, as its dtype is not known.", name);
        if (input->node->control) km_note(walk.arena, &walk.stops, input->node->control);
    }
    KM_EACH (km_tf_tensor, output, body->results) km_walk_from(&walk, output);
    km_walk_check_inputs(&walk, &(km_map){0}, km_tf_is_input);
    km_undo();
}

void km_graph_model_finish(km_graph_model *self)
{
    km_tf_body *body = self->body;
    check_inputs(body);
    km_tf_order(self->graph, self->arena, body);
    self->arrays = KM_ARRAY(self->arena, km_array, body->results.count);
    self->base.inputs = KM_ARRAY(self->arena, km_input_spec, body->arguments.count);
    KM_EACH (km_tf_tensor, input, body->arguments) {
        int at = self->base.input_count++;
        km_shape shape = input->has_shape ? input->shape : KM_SHAPE(KM_UNKNOWN);
        self->base.inputs[at] =
            (km_input_spec){self->inputs.names.items[at], shape, shape, .dtype = input->dtype};
    }
    self->base.session = km_session_new(&self->base);
}

/* ---- Loading ---- */

/* A placeholder's own attributes count where the signature says less. */
static void declare_input(km_tf_tensor *input, const km_endpoint *stated, bool is_early)
{
    const km_arg *dtype = km_arg_item(input->node->attributes, "dtype"),
                 *sizes = km_arg_item(input->node->attributes, "shape");
    bool is_placeholder = km_tf_is_input(input->node);
    const char *type = is_placeholder && dtype && dtype->text ? dtype->text : stated->type;
    input->has_dtype = true;
    input->dtype = km_dtype_named(type ? type : "float32");
    bool has_sizes = sizes && sizes->kind == KM_ARG_LIST && (sizes->count || !is_early);
    input->has_shape = stated->shape || (is_placeholder && has_sizes);
    if (input->has_shape) input->shape = stated->shape ? *stated->shape : km_tf_shape_from(sizes);
}

static bool needs_initializers(const km_tf_graph *graph)
{
    KM_EACH (km_tf_stored, stored, graph->stored)
        if (!stored->is_set) return true;
    return graph->tables.count > 0;
}

static void run_initializers(km_tf_graph *graph, const km_graph_file *file, km_map *resources)
{
    /* All assets are asked for at once, since each wait starts the load again. */
    KM_EACH (km_node_def, def, file->main.nodes) {
        const char *path = km_map_find(&file->assets, def->name);
        if (path) km_file_beside(file->file, path);
    }
    km_reader_settle(file->file->reader);
    km_tf_body *body = km_tf_build(graph, file, resources, NULL, NULL);
    km_tf_order(graph, graph->arena, body);
    km_tf_heap heap = {0};
    km_defer(km_tf_heap_clear, &heap);
    km_tf_run_from(&(km_tf_run){graph, &heap, file}, body, 0,
                   km_tf_new_frame(file->file->reader->arena, body));
    km_undo();
}

/* A file that lists no inputs may hold placeholders that no output needs. */
static void drop_unread_inputs(km_tf_graph *graph, km_arena *scratch, km_list *endpoints)
{
    km_tf_body *main = graph->main;
    km_walk walk = km_walk_over(scratch, main->nodes.count);
    KM_EACH (km_tf_tensor, output, main->results) km_walk_from(&walk, output);
    int kept = 0;
    for (int i = 0; i < endpoints->count; i++) {
        km_tf_tensor *input = main->arguments.items[i];
        if (!km_walk_reached(&walk, input->node)) continue;
        main->arguments.items[kept] = input;
        endpoints->items[kept++] = endpoints->items[i];
    }
    main->arguments.count = endpoints->count = kept;
}

/* Among the nodes that nothing reads, a frozen loop may leave a list. */
static void drop_unfit_outputs(km_tf_body *main, km_list *endpoints, bool are_stated)
{
    int kept = 0;
    for (int i = 0; i < endpoints->count; i++) {
        km_tf_tensor *output = main->results.items[i];
        const km_endpoint *endpoint = endpoints->items[i];
        if (output->is_no_tensor && are_stated)
            km_fail(KM_UNSUPPORTED, "the output %q (%p) is not a tensor that is computed.",
                    endpoint->key, km_tf_source(NULL, output)->node->origin.class_name);
        if (output->is_no_tensor) continue;
        main->results.items[kept] = output;
        endpoints->items[kept++] = endpoints->items[i];
    }
    if (!kept) km_fail(KM_BAD_GRAPH, "the graph has no outputs.");
    main->results.count = endpoints->count = kept;
}

/* The signature may know what judging could not. */
static void declare_output(km_tf_tensor *output, const km_endpoint *stated)
{
    if (stated->type && !output->has_dtype) output->dtype = km_dtype_named(stated->type);
    output->has_dtype |= stated->type != NULL;
    if (!stated->shape) return;
    if (!output->has_shape) output->shape = *stated->shape;
    output->has_shape = true;
    if (!km_shapes_agree(&output->shape, stated->shape)) return;
    for (int axis = 0; axis < output->shape.rank; axis++)
        output->shape.dims[axis] = km_max(output->shape.dims[axis], stated->shape->dims[axis]);
}

static void name_ends(km_arena *arena, km_tf_ends *ends, const km_list *endpoints)
{
    KM_EACH (km_endpoint, endpoint, *endpoints)
        km_list_add(arena, &ends->names, km_arena_string(arena, endpoint->key));
}

km_model *km_graph_model_load(km_tf_graph *graph, const km_graph_file *file,
                              const km_tf_listener *listener)
{
    km_arena *scratch = file->file->reader->arena;
    km_list inputs = km_tf_inputs_of(scratch, file), outputs = km_tf_outputs_of(scratch, file);
    km_map resources = {0};
    km_tf_body *main = graph->main = km_tf_build(graph, file, &resources, &inputs, &outputs);
    if (!file->inputs.count) drop_unread_inputs(graph, scratch, &inputs);
    for (int i = 0; i < inputs.count; i++)
        declare_input(main->arguments.items[i], inputs.items[i], file->is_early);
    if (needs_initializers(graph)) run_initializers(graph, file, &resources);
    km_tf_order(graph, graph->arena, main);
    km_tf_judge(graph, main, listener);
    drop_unfit_outputs(main, &outputs, file->outputs.count);
    for (int i = 0; i < outputs.count; i++)
        declare_output(main->results.items[i], outputs.items[i]);

    km_graph_model *self = km_graph_model_begin(graph);
    self->name = km_arena_string(self->arena, file->name);
    self->body->arguments = main->arguments;
    self->body->results = main->results;
    name_ends(self->arena, &self->inputs, &inputs);
    name_ends(self->arena, &self->outputs, &outputs);
    km_graph_model_finish(self);
    km_keep();
    return &self->base;
}
