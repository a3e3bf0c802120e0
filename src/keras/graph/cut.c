/*
 * Models made of another graph's nodes. Nodes are copied and layers are shared. To reach inside a
 * nested model, its call is swapped for a call to a cut of it that has the extra ends.
 */
#include "keras/graph/walk.h"

/* What is asked of the inside of one call to a nested model. */
typedef struct {
    km_list inner_inputs, outer_inputs;
    km_list inner_outputs, outer_outputs;
} opening;

typedef struct {
    km_arena *arena, *scratch;
    km_graph *source, *graph;
    km_map homes;    /* each nested graph to the first call that holds it */
    km_map heirs;    /* each node that `source` has a copy of, to that copy */
    km_map openings; /* by the source's node */
    km_map swaps;    /* each given input to the tensor that stands for it */
    km_map calls;    /* each layer to a km_list of the copies that call it */
    km_map needed, names;
    km_node **copies;
    bool is_indexed;
} cutter;

static km_layer *cut(km_arena *arena, km_graph *source, const km_cut_request *request,
                     int optional_count);

void km_fail_mixed_graphs(const km_tensor *tensor, const km_graph *graph)
{
    km_fail(KM_BAD_GRAPH, "things from different graphs are mixed: %q is in %q, not in %q",
            tensor->node->layer->name, tensor->node->graph->layer->name, graph->layer->name);
}

static void index_nested(cutter *c, const km_graph *graph, km_node *call)
{
    if (!graph || km_lookup(&c->homes, graph)) return;
    km_relate(c->scratch, &c->homes, graph, call);
    KM_EACH (km_node, node, graph->order) index_nested(c, node->layer->graph, call);
}

static void index_source(cutter *c)
{
    if (c->is_indexed) return;
    c->is_indexed = true;
    KM_EACH (km_node, node, c->source->nodes) {
        if (node->result) index_nested(c, node->layer->graph, node);
        for (const km_node *from = node->original; from; from = from->original)
            km_relate(c->scratch, &c->heirs, from, node);
    }
}

/* The source's own tensor for `tensor`, or NULL. */
static km_tensor *own_tensor(cutter *c, km_tensor *tensor)
{
    if (tensor->node->graph == c->source) return tensor;
    index_source(c);
    const km_node *heir = km_lookup(&c->heirs, tensor->node);
    bool is_same = heir && heir->layer == tensor->node->layer;
    return is_same ? heir->outputs.items[tensor->index] : NULL;
}

static km_node *home_of(const cutter *c, const km_tensor *tensor)
{
    km_node *call = km_lookup(&c->homes, tensor->node->graph);
    if (!call) km_fail_mixed_graphs(tensor, c->source);
    return call;
}

static opening *opening_for(cutter *c, const km_tensor *tensor)
{
    km_node *call = home_of(c, tensor);
    if (!km_lookup(&c->openings, call))
        km_relate(c->scratch, &c->openings, call, KM_NEW(c->scratch, opening));
    return km_lookup(&c->openings, call);
}

static km_tensor *copy_tensor(km_arena *arena, const km_tensor *tensor, km_node *node)
{
    km_tensor *copy = km_arena_copy(arena, tensor, sizeof *tensor);
    copy->node = node;
    return copy;
}

/* Its inputs are left for the caller. */
static km_node *copy_node(km_graph *graph, const km_node *node)
{
    km_arena *arena = graph->layer->arena;
    km_node *copy = km_node_new(arena, graph, node->layer);
    copy->args = node->args;
    copy->keywords = node->keywords;
    copy->result = node->result;
    copy->control_count = node->control_count;
    copy->pins_training = node->pins_training;
    KM_EACH (km_tensor, output, node->outputs)
        km_list_add(arena, &copy->outputs, copy_tensor(arena, output, copy));
    return copy;
}

static km_tensor *copied(const cutter *c, const km_tensor *tensor)
{
    km_tensor *swap = km_lookup(&c->swaps, tensor);
    return swap ? swap : c->copies[tensor->node->position]->outputs.items[tensor->index];
}

static km_list copy_needed_nodes(cutter *c, const km_cut_request *request)
{
    km_walk walk = km_walk_new(c->scratch, c->source);
    KM_EACH (km_tensor, given, request->inputs) {
        km_tensor *own = own_tensor(c, given);
        if (own && km_is_input(own->node))
            km_walk_from(&walk, own);
        else if (own)
            km_note(c->scratch, &walk.stops, own);
    }
    KM_EACH (km_tensor, wanted, request->outputs) {
        km_tensor *own = own_tensor(c, wanted);
        if (own)
            km_walk_from(&walk, own);
        else
            km_walk_from_node(&walk, home_of(c, wanted));
    }
    km_sort_as_made(&walk.entered);
    c->copies = KM_ARRAY(c->scratch, km_node *, c->source->nodes.count);
    KM_EACH (km_node, node, walk.entered) {
        c->copies[node->position] = copy_node(c->graph, node);
        c->copies[node->position]->original = node;
        if (!km_lookup(&c->calls, node->layer)) {
            km_relate(c->scratch, &c->calls, node->layer, KM_NEW(c->scratch, km_list));
            km_unique_name(c->scratch, &c->names, node->layer->name);
        }
        km_list_add(c->scratch, km_lookup(&c->calls, node->layer), c->copies[node->position]);
    }
    return walk.finished;
}

static km_tensor *make_input(cutter *c, km_tensor *given)
{
    km_tensor *own = own_tensor(c, given), *tensor = own ? own : given;
    if (km_lookup(&c->swaps, tensor) || (own && km_is_input(own->node))) return copied(c, tensor);
    const char *name = km_unique_name(c->scratch, &c->names, tensor->node->layer->name);
    km_tensor *input = km_new_input(c->graph, name, tensor->dtype, tensor->shape);
    km_relate(c->scratch, &c->swaps, tensor, input);
    if (!own) {
        opening *open = opening_for(c, tensor);
        km_list_add(c->scratch, &open->inner_inputs, tensor);
        km_list_add(c->scratch, &open->outer_inputs, input);
    }
    return input;
}

static km_tensor *make_output(cutter *c, km_tensor *wanted)
{
    km_tensor *own = own_tensor(c, wanted);
    if (own || km_lookup(&c->swaps, wanted)) return copied(c, own ? own : wanted);
    opening *open = opening_for(c, wanted);
    km_tensor *output = copy_tensor(c->arena, wanted, c->copies[home_of(c, wanted)->position]);
    km_list_add(c->scratch, &open->inner_outputs, wanted);
    km_list_add(c->scratch, &open->outer_outputs, output);
    return output;
}

/*
 * A km_arg for each input of the called model. Binding works on values, so each tensor gets one to
 * stand in for it, and `tensors` maps those back.
 */
static km_list feeds_of(km_arena *scratch, const km_node *call, km_map *tensors)
{
    km_program *p = km_program_new(scratch, true);
    km_arg *stand_ins = KM_ARRAY(scratch, km_arg, call->inputs.count), *next = stand_ins;
    KM_EACH (km_tensor, input, call->inputs) {
        *next = km_tensor_arg(km_input(p, KM_BOOL, KM_SCALAR));
        km_relate(scratch, tensors, next++->value, input);
    }
    km_call bound = km_bind_call(p, call, stand_ins, false);
    return km_match_inputs(&bound);
}

/* `used` says which of the old model's inputs the new one still has. */
static void rewire_call(cutter *c, km_node *call, const opening *open, const km_list *used)
{
    km_arena *arena = c->arena;
    km_map tensors = {0};
    km_list feeds = feeds_of(c->scratch, call, &tensors), inputs = {0}, masks = {0};
    cJSON *mask_tree = km_json_new(arena, cJSON_Array), *args = km_json_new(arena, cJSON_Array);
    int count = open->outer_inputs.count + used->count;
    KM_EACH (km_tensor, input, open->outer_inputs) {
        km_list_add(arena, &inputs, input);
        km_json_append(mask_tree, km_json_new(arena, cJSON_NULL));
    }
    KM_EACH (int, at, *used) {
        const km_arg *feed = feeds.items[*at];
        if (feed->kind != KM_ARG_TENSOR || feed->value->is_constant)
            km_fail(KM_UNSUPPORTED,
                    "%q is called on a constant or on None, so it cannot be cut into",
                    call->layer->name);
        bool is_masked = feed->mask && !feed->mask->is_constant;
        km_list_add(arena, &inputs, km_lookup(&tensors, feed->value));
        km_json_append(mask_tree, is_masked ? km_slot(arena, count + masks.count)
                                            : km_json_new(arena, cJSON_NULL));
        if (is_masked) km_list_add(c->scratch, &masks, km_lookup(&tensors, feed->mask));
    }
    KM_EACH (km_tensor, mask, masks) km_list_add(arena, &inputs, mask);
    for (int i = call->inputs.count - call->control_count; i < call->inputs.count; i++)
        km_list_add(arena, &inputs, call->inputs.items[i]);

    cJSON *keywords = km_json_new(arena, cJSON_Object);
    const cJSON *training = km_json_get(call->keywords, "training");
    if (masks.count) km_json_set(keywords, "mask", count == 1 ? mask_tree->child : mask_tree);
    if (cJSON_IsBool(training)) km_json_set(keywords, "training", km_json_alias(arena, training));
    km_json_append(args, km_json_alias(arena, km_flat_tree(arena, count)));
    call->args = args;
    call->keywords = keywords;
    call->inputs = inputs;
}

static km_list used_inputs(km_arena *scratch, const km_graph *before, const km_graph *after)
{
    km_map kept = {0};
    km_list used = {0};
    KM_EACH (km_tensor, input, after->inputs) km_note(scratch, &kept, input->node->original);
    for (int i = 0; i < before->inputs.count; i++)
        if (km_lookup(&kept, ((km_tensor *)before->inputs.items[i])->node))
            km_list_add(scratch, &used, km_arena_copy(scratch, &i, sizeof i));
    return used;
}

static bool is_called_again(const cutter *c, const km_layer *model)
{
    return ((km_list *)km_lookup(&c->calls, model))->count > 1;
}

static void redirect(km_node *call, km_layer *model)
{
    call->layer = model;
    call->origin.name = model->name;
    call->origin.class_name = model->class_name;
    call->result = model->graph->output_tree;
}

static void open_call(cutter *c, km_node *call, opening *open)
{
    km_layer *model = call->layer;
    km_graph *inner = model->graph;
    km_cut_request request = {.name = model->name, .inputs = open->inner_inputs};
    km_list outputs = {0};
    KM_EACH (km_tensor, output, call->outputs) {
        if (!km_lookup(&c->needed, output)) continue;
        km_list_add(c->scratch, &request.outputs, inner->outputs.items[output->index]);
        km_list_add(c->arena, &outputs, output);
    }
    KM_EACH (km_tensor, output, open->inner_outputs)
        km_list_add(c->scratch, &request.outputs, output);
    KM_EACH (km_tensor, output, open->outer_outputs) km_list_add(c->arena, &outputs, output);
    if (!outputs.count) return;
    for (int i = 0; i < outputs.count; i++) ((km_tensor *)outputs.items[i])->index = i;

    km_map given = {0};
    KM_EACH (km_tensor, input, open->inner_inputs) km_note(c->scratch, &given, input);
    KM_EACH (km_tensor, input, inner->inputs)
        if (!km_lookup(&given, input)) km_list_add(c->scratch, &request.inputs, input);
    if (is_called_again(c, model)) /* its other calls keep the name */
        request.name = km_unique_name(c->scratch, &c->names, model->name);
    int given_count = open->inner_inputs.count;
    km_layer *layer = cut(c->arena, inner, &request, request.inputs.count - given_count);
    layer->parent = model->parent;

    km_graph rest = *layer->graph;
    rest.inputs.items += given_count;
    rest.inputs.count -= given_count;
    km_list used = used_inputs(c->scratch, inner, &rest);
    rewire_call(c, call, open, &used);
    call->outputs = outputs;
    redirect(call, layer);
}

/*
 * A model that is called more than once gets the extra outputs in all its calls. It so stays one
 * model, as it must for Keras to keep its weights shared.
 */
static void widen_calls(cutter *c, km_node *opened, const opening *open)
{
    const km_layer *model = opened->layer;
    km_graph *inner = model->graph;
    km_cut_request request = {
        .name = model->name, .inputs = inner->inputs, .input_tree = inner->input_tree};
    KM_EACH (km_tensor, output, inner->outputs) km_list_add(c->scratch, &request.outputs, output);
    KM_EACH (km_tensor, output, open->inner_outputs)
        km_list_add(c->scratch, &request.outputs, output);
    km_layer *layer = cut(c->arena, inner, &request, 0);
    layer->parent = model->parent;
    KM_EACH (km_node, call, *(km_list *)km_lookup(&c->calls, model)) {
        KM_EACH (km_tensor, extra, open->outer_outputs) {
            km_tensor *output = call == opened ? extra : copy_tensor(c->arena, extra, call);
            output->index = call->outputs.count;
            km_list_add(c->arena, &call->outputs, output);
        }
        redirect(call, layer);
    }
}

/* Goes from the outputs back, so that each opened call knows which of its outputs are read. */
static void open_calls(cutter *c, const km_list *nodes)
{
    KM_EACH (km_tensor, output, c->graph->outputs) km_note(c->scratch, &c->needed, output);
    for (int i = nodes->count; i--;) {
        const km_node *node = nodes->items[i];
        km_node *copy = c->copies[node->position];
        opening *open = km_lookup(&c->openings, node);
        if (open && !open->inner_inputs.count && is_called_again(c, node->layer))
            widen_calls(c, copy, open);
        else if (open)
            open_call(c, copy, open);
        bool is_needed = false;
        KM_EACH (km_tensor, output, copy->outputs) is_needed |= !!km_lookup(&c->needed, output);
        if (is_needed)
            KM_EACH (km_tensor, input, copy->inputs) km_note(c->scratch, &c->needed, input);
    }
}

/* The last `optional_count` inputs are dropped where nothing reads them. */
static km_layer *cut(km_arena *arena, km_graph *source, const km_cut_request *request,
                     int optional_count)
{
    km_layer *layer = km_new_model_layer(arena, source->layer, request->name);
    km_graph *graph = layer->graph;
    cutter c = {.arena = arena, .scratch = km_arena_deferred(), .source = source, .graph = graph};
    km_list nodes = copy_needed_nodes(&c, request), inputs = {0};
    KM_EACH (km_tensor, given, request->inputs)
        km_list_add(c.scratch, &inputs, make_input(&c, given));
    KM_EACH (km_tensor, wanted, request->outputs)
        km_list_add(arena, &graph->outputs, make_output(&c, wanted));
    KM_EACH (km_node, node, nodes)
        KM_EACH (km_tensor, input, node->inputs)
            km_list_add(arena, &c.copies[node->position]->inputs, copied(&c, input));
    open_calls(&c, &nodes);
    for (int i = 0; i < inputs.count; i++)
        if (i < inputs.count - optional_count || km_lookup(&c.needed, inputs.items[i]))
            km_list_add(arena, &graph->inputs, inputs.items[i]);
    graph->input_tree =
        request->input_tree ? request->input_tree : km_flat_tree(arena, graph->inputs.count);
    graph->output_tree =
        request->output_tree ? request->output_tree : km_flat_tree(arena, graph->outputs.count);
    km_order_graph(graph);
    km_undo();
    return layer;
}

km_layer *km_cut(km_arena *arena, km_graph *source, const km_cut_request *request)
{
    return cut(arena, source, request, 0);
}

static km_tensor *adopt(cutter *c, km_tensor *tensor)
{
    if (own_tensor(c, tensor)) return own_tensor(c, tensor);
    const km_graph *from = tensor->node->graph;
    bool is_related = false;
    km_walk walk = km_walk_new(c->scratch, from);
    KM_EACH (km_node, node, from->nodes)
        if (km_lookup(&c->heirs, node)) is_related |= km_note(c->scratch, &walk.stops, node);
    if (!is_related) km_fail_mixed_graphs(tensor, c->source);
    km_walk_from(&walk, tensor);
    km_walk_check_inputs(&walk, &(km_map){0}, km_is_input);
    KM_EACH (km_node, node, walk.finished) {
        km_node *copy = copy_node(c->source, node);
        KM_EACH (km_tensor, input, node->inputs) {
            km_tensor *own = own_tensor(c, input);
            if (!own) km_fail_mixed_graphs(input, c->source);
            km_list_add(c->arena, &copy->inputs, own);
        }
        km_relate(c->scratch, &c->heirs, node, copy);
        copy->original = node;
    }
    return own_tensor(c, tensor);
}

km_tensor *km_adopt_tensor(km_graph *graph, km_tensor *tensor)
{
    cutter c = {.arena = graph->layer->arena, .scratch = km_arena_deferred(), .source = graph};
    km_tensor *own = adopt(&c, tensor);
    km_undo();
    return own;
}
