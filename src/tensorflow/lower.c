/* Lowering one node: by a row of the front end, or as the function of its op's name. */
#include "tensorflow/lower.h"

#include "functions/graph-ops.h"

/* A larger constant is a weight, which plans share and may pack in place. */
enum { LARGEST_CONSTANT = 4096 };

const km_tf_op *km_tf_find_op(const char *name)
{
    static const km_tf_op *const TABLES[] = {km_tf_flow_ops, km_tf_variable_ops, km_tf_list_ops,
                                             km_tf_table_ops};
    for (int i = 0; i < KM_LENGTH(TABLES); i++)
        for (const km_tf_op *row = TABLES[i]; row->names; row++)
            if (km_word_index(row->names, name) >= 0) return row;
    return NULL;
}

void km_tf_need_values(void) { km_fail(KM_NEEDS_SIZE, "it needs the values of its inputs"); }

km_tf_value *km_tf_new_frame(km_arena *arena, const km_tf_body *body)
{
    return KM_ARRAY(arena, km_tf_value, body->slot_count);
}

void km_tf_set_argument(km_tf_value *frame, const km_tf_tensor *argument, km_tf_value value)
{
    const km_tf_tensor *control = argument->node->control;
    frame[argument->slot] = value;
    if (control) frame[control->slot] = (km_tf_value){KM_TF_NOTHING};
}

km_value *km_tf_tensor_in(km_tf_value value)
{
    return value.kind == KM_TF_TENSOR ? value.tensor
           : value.kind == KM_TF_LIST ? value.list->stacked
                                      : NULL;
}

km_tf_value km_tf_holding(km_arena *arena, km_tf_value value, km_value *tensor)
{
    if (value.kind == KM_TF_TENSOR) return km_tf_tensor_value(tensor);
    if (value.kind != KM_TF_LIST) return value;
    value.list = km_arena_copy(arena, value.list, sizeof *value.list);
    value.list->stacked = tensor;
    return value;
}

km_tf_value *km_tf_results_of(km_arena *arena, const km_tf_body *body, const km_tf_value *frame)
{
    km_tf_value *results = KM_ARRAY(arena, km_tf_value, body->results.count);
    for (int i = 0; i < body->results.count; i++) results[i] = km_tf_result(body, frame, i);
    return results;
}

km_value *km_tf_borrow(km_program *p, km_dtype dtype, const km_shape *shape, void *data)
{
    km_value *value = km_new_value(p, dtype, shape);
    value->data = data;
    value->is_constant = value->is_static = true;
    return value;
}

static km_value *read_stored(const km_tf_call *call, km_tf_stored *stored)
{
    km_weight *weight = &stored->weight;
    if (!stored->is_set) km_fail(KM_BAD_WEIGHTS, "the file has no value for %q", stored->name);
    bool is_small = km_shape_count(&weight->shape) <= LARGEST_CONSTANT;
    if (!call->lowering->heap && (weight->is_state || !is_small))
        return km_read_weight(call->p, weight);
    if (!weight->is_state && !weight->packing.unpack)
        return km_tf_borrow(call->p, weight->dtype, &weight->shape, weight->data);
    km_value *copy = km_blank_constant(call->p, weight->dtype, weight->shape);
    km_weight_read(weight, copy->data);
    return copy;
}

km_value *km_tf_as_tensor(const km_tf_call *call, km_tf_value value)
{
    if (value.kind == KM_TF_STORED) return read_stored(call, value.stored);
    if (value.kind != KM_TF_TENSOR)
        km_fail(KM_BAD_GRAPH, "it is given something that is not a tensor");
    return value.tensor;
}

km_tf_value km_tf_input_at(const km_tf_call *call, int position)
{
    if (position >= km_tf_data_count(call->node))
        km_fail(KM_BAD_GRAPH, "it lacks its input %d", position);
    const km_tf_tensor *input = call->node->inputs.items[position];
    km_tf_value value = call->frame[input->slot];
    if (value.kind == KM_TF_UNSET)
        km_fail(KM_BAD_GRAPH, "it reads output %d of %q, which has no such output", input->index,
                input->node->origin.name);
    return value;
}

bool km_tf_has_input(const km_tf_call *call, const char *name)
{
    int position = km_word_index(call->node->op->inputs, name);
    return position >= 0 && position < km_tf_data_count(call->node);
}

static km_tf_value named_input(const km_tf_call *call, const char *name)
{
    return km_tf_input_at(call, km_word_index(call->node->op->inputs, name));
}

km_tf_value km_tf_input(const km_tf_call *call, const char *name, km_tf_kind kind)
{
    km_tf_value value = named_input(call, name);
    if (value.kind != kind) km_fail(KM_BAD_GRAPH, "its input %q is not a %s", name, name);
    return value;
}

km_value *km_tf_tensor_input(const km_tf_call *call, const char *name)
{
    return km_tf_as_tensor(call, named_input(call, name));
}

km_value *km_tf_constant_input(const km_tf_call *call, const char *name)
{
    km_value *x = km_tf_tensor_input(call, name);
    if (!x->is_constant) km_tf_need_values();
    return x;
}

bool km_tf_is_true(const km_value *predicate)
{
    if (!predicate->is_constant) km_tf_need_values();
    if (km_rank(predicate)) return km_count(predicate) > 0;
    if (predicate->dtype == KM_STRING) return km_token_at(predicate, 0).length > 0;
    if (predicate->dtype == KM_FLOAT32) return *(float *)predicate->data != 0;
    return km_known_integer(predicate, 0) != 0;
}

void km_tf_give(const km_tf_call *call, int index, km_tf_value value)
{
    const km_list *outputs = &call->node->outputs;
    if (index < outputs->count) call->frame[((km_tf_tensor *)outputs->items[index])->slot] = value;
}

void km_tf_give_all(const km_tf_call *call, km_tf_kind kind)
{
    const km_tf_node *node = call->node;
    for (int i = 0; i < node->outputs.count; i++) km_tf_give(call, i, (km_tf_value){kind});
    if (node->control)
        call->frame[node->control->slot] = (km_tf_value){kind == KM_TF_DEAD ? kind : KM_TF_NOTHING};
}

bool km_tf_skip_if_dead(const km_tf_call *call)
{
    const km_tf_node *node = call->node;
    bool merges = node->op && node->op->flags & KM_TF_MERGES;
    int count = merges ? km_tf_data_count(node) : node->inputs.count, dead = 0;
    for (int i = 0; i < count; i++)
        dead += call->frame[((km_tf_tensor *)node->inputs.items[i])->slot].kind == KM_TF_DEAD;
    bool is_dead = merges ? dead == count : dead > 0;
    km_tf_give_all(call, is_dead ? KM_TF_DEAD : KM_TF_UNSET);
    return is_dead;
}

static void lower_function(km_tf_call *call)
{
    km_program *p = call->p;
    const km_tf_node *node = call->node;
    km_arg inputs = km_list_arg(p, km_tf_data_count(node));
    for (int i = 0; i < inputs.count; i++) {
        km_tf_value input = km_tf_input_at(call, i);
        const km_origin *source = &km_tf_source(NULL, node->inputs.items[i])->node->origin;
        if (input.kind == KM_TF_NOTHING)
            km_fail(KM_UNSUPPORTED, "it reads %q (%p), whose result is not computed", source->name,
                    source->class_name);
        inputs.items[i] = km_tensor_arg(km_tf_as_tensor(call, input));
    }
    km_arg attributes = km_tf_attributes_in(p, node);
    km_caller caller = {.p = p, .dialect = {3, 0}, .stream = &call->lowering->graph->stream};
    km_arg results = km_call_graph_op(&caller, node->origin.class_name, &inputs, &attributes);
    for (int i = 0; i < results.count; i++) {
        km_value *result = results.items[i].value;
        if (result)
            km_tf_give(call, i, km_tf_tensor_value(i ? result : km_tf_recognize(call, result)));
    }
}

void km_tf_lower_node(km_tf_call *call)
{
    if (++call->lowering->work > KM_MAX_PRIMITIVES)
        km_fail(KM_LIMIT, "the model takes more than the limit of %d steps.", KM_MAX_PRIMITIVES);
    if (km_tf_skip_if_dead(call)) return;
    const km_origin *outer = km_blame;
    km_blame = &call->node->origin;
    (call->node->op ? call->node->op->lower : lower_function)(call);
    km_blame = outer;
}

void km_tf_lower_body(km_tf_lowering *lowering, km_program *p, const km_tf_body *body,
                      km_tf_value *frame)
{
    KM_EACH (km_tf_node, node, body->order)
        km_tf_lower_node(&(km_tf_call){lowering, p, node, frame});
}
