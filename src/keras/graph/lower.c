/* Running a graph's calls in order, each adding its primitives to a program. */
#include "keras/graph/extensions.h"
#include "tensor/tensor.h"

void km_check_call_count(int count)
{
    if (count > KM_MAX_PRIMITIVES)
        km_fail(KM_LIMIT, "the model is past the limit of %d layer calls", KM_MAX_PRIMITIVES);
}

km_arg km_lower_call(km_call *call)
{
    km_layer *layer = call->layer;
    km_lowering *lowering = call->lowering;
    int depth = lowering->depth++;
    if (depth > KM_MAX_NESTING)
        km_fail(KM_LIMIT, "layers are nested past the limit of %d deep", KM_MAX_NESTING);
    km_check_call_count(++lowering->calls);
    km_arg result = layer->kind->lower(call);
    km_settle_masks(call, &result);
    layer->is_built = true;
    lowering->depth = depth;
    return result;
}

km_arg km_call_child(const km_call *call, km_layer *child, km_arg input)
{
    km_call inner = km_call_to(call, child);
    inner.args = km_list_arg(call->p, 1);
    inner.args.items[0] = input;
    inner.keywords = (km_arg){.kind = KM_ARG_DICT};
    return km_lower_call(&inner);
}

km_arg *km_values_of(km_program *p, const km_list *tensors, km_arg **values)
{
    km_arg *found = KM_ARRAY(p->arena, km_arg, tensors->count);
    for (int i = 0; i < tensors->count; i++) {
        const km_tensor *tensor = tensors->items[i];
        found[i] = values[tensor->node->position][tensor->index];
        if (found[i].object) found[i].mask = found[i].object->mask;
    }
    return found;
}

void km_record_outputs(km_program *p, km_node *node, const km_arg *result)
{
    km_list outputs = {0};
    km_arg_flatten(p->arena, result, &outputs);
    if (!outputs.count) km_fail(KM_BAD_CONFIG, "the call gives no tensor");
    km_arena *arena = node->graph->layer->arena;
    node->outputs.count = 0;
    KM_EACH (km_arg, output, outputs) {
        km_tensor *tensor = km_add_output(arena, node, output->value->dtype, output->value->shape);
        tensor->truth = km_truth_of(output->value);
        tensor->has_mask = output->mask != NULL;
    }
    node->result = km_slots_of(arena, result);
}

km_call km_bind_call(km_program *p, const km_node *node, const km_arg *inputs, bool training)
{
    km_call call = {
        .p = p,
        .layer = node->layer,
        .args = km_fill_slots(p, node->args, inputs),
        .keywords.kind = KM_ARG_DICT,
        .training = training,
    };
    if (node->keywords) {
        call.keywords = km_fill_slots(p, node->keywords, inputs);
        const km_arg *flag = km_argument(&call, -1, "training");
        const km_arg *mask = km_argument(&call, -1, "mask"), *first = km_main_argument(&call);
        bool pins = node->pins_training || km_keras_has(&call, KM_SAVED_TRAINING_WINS_AGAIN);
        if (flag && flag->kind == KM_ARG_TENSOR && pins)
            km_fail(KM_UNSUPPORTED, "`training` must be true or false, not a tensor");
        if (flag && pins) call.training = flag->number != 0;
        if (mask && first) km_attach_masks(p, (km_arg *)first, mask);
    }
    return call;
}

km_arg *km_lower_node(km_program *p, km_lowering *lowering, km_node *node, km_arg **values,
                      bool training)
{
    const km_origin *outer = km_blame;
    /* A copy, because a nested model's nodes are lowered again for each call to it. */
    km_origin *origin = km_arena_copy(p->arena, &node->origin, sizeof *origin);
    origin->outer = outer;
    km_blame = origin;
    const km_arg *inputs = km_values_of(p, &node->inputs, values);
    for (int i = node->inputs.count - node->control_count; i < node->inputs.count; i++)
        if (inputs[i].value) km_keep_alive(p, inputs[i].value);
    km_call call = km_bind_call(p, node, inputs, training);
    call.lowering = lowering;
    km_arg *result = KM_NEW(p->arena, km_arg), *flat = result;
    *result = km_lower_call(&call);
    km_list outputs = KM_LIST_OF_ONE(result);
    if (result->kind != KM_ARG_TENSOR) {
        outputs = (km_list){0};
        km_arg_flatten(p->arena, result, &outputs);
        flat = KM_ARRAY(p->arena, km_arg, outputs.count);
        for (int i = 0; i < outputs.count; i++) flat[i] = *(km_arg *)outputs.items[i];
    }
    if (!node->result) km_record_outputs(p, node, result);
    if (outputs.count != node->outputs.count)
        km_fail(KM_BAD_INPUT, "this input gives %d outputs, where the model has %d", outputs.count,
                node->outputs.count);
    km_blame = outer;
    return flat;
}

static km_arg **input_values(km_program *p, const km_graph *graph, km_arg *inputs)
{
    km_arg **values = KM_ARRAY(p->arena, km_arg *, graph->nodes.count);
    KM_EACH (km_tensor, input, graph->inputs) {
        km_store_mask(p, inputs, NULL);
        values[input->node->position] = inputs++;
    }
    return values;
}

km_arg **km_lower_graph(km_program *p, km_lowering *lowering, km_graph *graph, km_arg *inputs,
                        bool training)
{
    km_arg **values = input_values(p, graph, inputs);
    KM_EACH (km_node, node, graph->order)
        if (!km_is_input(node) && (lowering->losses || !node->is_ancillary))
            values[node->position] = km_lower_node(p, lowering, node, values, training);
    return values;
}

km_arg *km_symbolic_inputs(km_program *p, const km_graph *graph)
{
    km_arg *inputs = KM_ARRAY(p->arena, km_arg, graph->inputs.count), *next = inputs;
    KM_EACH (km_tensor, input, graph->inputs)
        *next++ = km_tensor_arg(km_input(p, input->dtype, input->shape));
    return inputs;
}

/* Swaps each stand-in for the tensor that it names. */
static void find_tensors(km_list *tensors)
{
    for (int i = 0; i < tensors->count; i++) {
        const km_tensor *named = tensors->items[i];
        const km_list *outputs = &named->node->outputs;
        if (named->index >= outputs->count)
            km_fail(KM_BAD_GRAPH, "the graph needs output %d of the layer %q, which has %d",
                    named->index, named->node->layer->name, outputs->count);
        tensors->items[i] = outputs->items[named->index];
    }
}

/* In a Sequential, a layer takes all that the one before it gives. */
static void follow_on(km_node *node)
{
    const km_node *before = ((km_tensor *)node->inputs.items[0])->node;
    km_arena *arena = node->graph->layer->arena;
    node->inputs = before->outputs;
    if (before->result == km_one_slot) return;
    cJSON *args = km_json_new(arena, cJSON_Array);
    km_json_append(args, km_json_alias(arena, before->result));
    node->args = args;
}

void km_trace_node(void *context)
{
    km_tracing *t = context;
    if (t->node->graph->is_sequential) follow_on(t->node);
    find_tensors(&t->node->inputs);
    t->values[t->node->position] = km_lower_node(t->p, t->lowering, t->node, t->values, false);
}

void km_trace_graph(km_lowering *lowering, km_graph *graph)
{
    const km_checker *checker = km_find_part(km_checker_role);
    km_tracing t = {.p = km_program_new(km_arena_deferred(), true), .lowering = lowering};
    t.values = input_values(t.p, graph, km_symbolic_inputs(t.p, graph));
    KM_EACH (km_node, node, graph->order) {
        if (km_is_input(node)) continue;
        t.node = node;
        if (checker)
            checker->trace_or_guess(&t);
        else
            km_trace_node(&t);
    }
    if (t.has_guessed) km_fail(KM_HOST_FAILED, "the model holds layers that cannot run");
    if (graph->is_sequential) {
        const km_node *last = ((km_tensor *)graph->outputs.items[0])->node;
        graph->outputs = last->outputs;
        graph->output_tree = last->result;
    }
    find_tensors(&graph->outputs);
    graph->is_traced = true;
    km_undo();
}

/* Like km_arg_flatten(), but None holds its place, and a list of numbers is one tensor. */
static void gather_inputs(km_program *p, const km_arg *arg, km_list *found)
{
    if (arg->kind == KM_ARG_LIST && !arg->count) return;
    if (!arg->count || (arg->items->kind >= KM_ARG_BOOL && arg->items->kind <= KM_ARG_STRING)) {
        km_list_add(p->arena, found, (km_arg *)arg);
        return;
    }
    km_list items = km_arg_items(p->arena, arg);
    KM_EACH (km_arg, item, items) gather_inputs(p, item, found);
}

/* A dict is matched by the model's own keys or its inputs' names, and failing that by order. */
km_list km_match_inputs(const km_call *call)
{
    km_program *p = call->p;
    const km_graph *graph = call->layer->graph;
    const km_arg *given = km_main_argument(call);
    if (!given) given = &call->args;
    km_list found = {0};
    if (given->kind == KM_ARG_DICT) {
        km_map by_key = {0};
        for (int i = 0; i < given->count; i++)
            km_map_put(p->arena, &by_key, given->items[i].key, &given->items[i]);
        const cJSON *member = cJSON_IsObject(graph->input_tree) ? graph->input_tree->child : NULL;
        KM_EACH (km_tensor, input, graph->inputs) {
            km_arg *arg = km_map_find(&by_key, member ? member->string : input->node->layer->name);
            if (arg && !arg->count) km_list_add(p->arena, &found, arg);
            if (member) member = member->next;
        }
        if (found.count == graph->inputs.count) return found;
        found.count = 0;
    }
    gather_inputs(p, given, &found);
    if (found.count != graph->inputs.count)
        km_fail(KM_BAD_CONFIG, "the model takes %d inputs, and was given %d", graph->inputs.count,
                found.count);
    return found;
}

km_arg km_lower_model(km_call *call)
{
    km_program *p = call->p;
    km_graph *graph = call->layer->graph;
    km_list matched = km_match_inputs(call);
    km_arg *inputs = KM_ARRAY(p->arena, km_arg, matched.count);
    for (int i = 0; i < matched.count; i++) {
        km_tensor *input = graph->inputs.items[i];
        const km_arg *arg = matched.items[i];
        if (arg->kind == KM_ARG_NONE && km_is_optional(input)) continue;
        km_value *x = km_arg_tensor(p, arg);
        if (graph->takes_any_input && !graph->is_traced) {
            input->dtype = x->dtype;
            input->shape = x->shape;
        }
        /* Only Keras 3's Functional refuses other sizes than it was built for. */
        km_shape allowed = input->shape;
        bool is_strict = km_keras_has(call, KM_NESTED_MODEL_CHECKS_SIZES) && !graph->is_sequential;
        for (int axis = 0; axis < allowed.rank; axis++)
            if (!axis || !is_strict) allowed.dims[axis] = KM_UNKNOWN;
        if (!graph->takes_any_input) x = km_conform(p, x, input, &allowed);
        inputs[i] = km_masked_arg(x, arg->mask);
        inputs[i].object = arg->object;
    }
    if (!graph->is_traced) km_trace_graph(call->lowering, graph);
    km_arg **values = km_lower_graph(p, call->lowering, graph, inputs, call->training);
    return km_fill_slots(p, graph->output_tree, km_values_of(p, &graph->outputs, values));
}
