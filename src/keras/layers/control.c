/*
 * The layers that only the builder makes. Cond and While hold their branches as child models.
 *
 *   Cond(predicate, [what "then" takes], [what "else" takes])
 *   While([the values], [what else "test" takes], [what else "body" takes])
 */
#include "keras/graph/graph.h"
#include "keras/layers/layers.h"

static km_layer *branch_of(km_call *call, const char *attribute)
{
    km_layer *layer = call->layer;
    km_layer *branch = km_map_find(&layer->child_index, attribute);
    const cJSON *entry = km_json_get(layer->config, attribute);
    if (!branch && entry) branch = km_child(layer, attribute, attribute, entry);
    if (!branch || !branch->graph) km_fail(KM_BAD_CONFIG, "its %q must be a model", attribute);
    return branch;
}

static km_arg tensors_at(const km_call *call, int position)
{
    const km_arg *list = km_argument(call, position, NULL);
    bool is_list = list && list->kind == KM_ARG_LIST;
    for (int i = 0; is_list && i < list->count; i++) is_list = list->items[i].kind == KM_ARG_TENSOR;
    if (!is_list) km_fail(KM_BAD_CONFIG, "its argument %d must be a list of tensors", position);
    return *list;
}

static km_arg joined(km_program *p, km_arg first, km_arg second)
{
    km_arg both = km_list_arg(p, first.count + second.count);
    for (int i = 0; i < both.count; i++)
        both.items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return both;
}

static km_arg call_branch(const km_call *call, km_program *p, km_layer *branch, km_arg inputs)
{
    km_call inside = *call;
    inside.p = p;
    return km_call_child(&inside, branch, inputs);
}

/* Masks go in after the values. */
static km_list operands_of(km_arena *arena, km_arg tensors)
{
    km_list operands = {0};
    for (int i = 0; i < tensors.count; i++) km_list_add(arena, &operands, tensors.items[i].value);
    for (int i = 0; i < tensors.count; i++)
        if (tensors.items[i].mask) km_list_add(arena, &operands, tensors.items[i].mask);
    return operands;
}

/* `tensors` as the inputs of `inside`. Constants stay constants there, unless they will change. */
static km_arg pass_inside(km_program *inside, km_arg tensors, int changing_count)
{
    km_arg passed = km_list_arg(inside, tensors.count);
    for (int i = 0; i < tensors.count; i++) {
        const km_value *outer = tensors.items[i].value;
        passed.items[i] = km_tensor_arg(km_input(inside, outer->dtype, outer->shape));
        if (outer->is_constant && i >= changing_count)
            passed.items[i].value = km_constant(inside, outer->dtype, outer->shape, outer->data);
    }
    for (int i = 0; i < tensors.count; i++) {
        const km_value *mask = tensors.items[i].mask;
        if (mask) passed.items[i].mask = km_input(inside, mask->dtype, mask->shape);
    }
    return passed;
}

static km_arg part_of(km_arg list, int first, int count)
{
    list.items += first;
    list.count = count;
    return list;
}

/* Lowers a branch into its own program, where a loss could not be read. Returns its results. */
static km_arg fill_program(const km_call *call, km_program *inside, km_layer *branch, km_arg inputs,
                           km_list *flat)
{
    km_lowering *lowering = call->lowering;
    km_list *losses = lowering->losses;
    lowering->losses = NULL;
    km_arg *result = KM_NEW(inside->arena, km_arg);
    *result = call_branch(call, inside, branch, inputs);
    lowering->losses = losses;
    km_arg_flatten(inside->arena, result, flat);
    return *result;
}

static void check_counts(const char *what, int first, int second)
{
    if (first != second)
        km_fail(KM_BAD_CONFIG, "%s must have as many tensors, but have %d and %d", what, first,
                second);
}

/* A result that has a mask on either side has one on both; the other side's hides nothing. */
static void mark_results(km_program *inside, const km_list *own, const km_list *other)
{
    KM_EACH (km_arg, result, *own) km_mark_output(inside, result->value);
    for (int i = 0; i < own->count; i++) {
        km_value *mask = ((km_arg *)own->items[i])->mask;
        const km_value *other_mask = ((km_arg *)other->items[i])->mask;
        if (!mask && other_mask) mask = km_fill(inside, KM_BOOL, other_mask->shape, 1);
        if (mask) km_mark_output(inside, mask);
    }
}

static km_arg lower_cond(km_call *call)
{
    km_program *p = call->p;
    km_layer *yes = branch_of(call, "then"), *no = branch_of(call, "else");
    km_arg yes_inputs = tensors_at(call, 1), no_inputs = tensors_at(call, 2);
    km_value *predicate = km_cast(p, km_first_input(call)->value, KM_BOOL);
    if (predicate->is_constant && km_count(predicate) == 1 && call->layer->is_built)
        return km_known_integer(predicate, 0) ? call_branch(call, p, yes, yes_inputs)
                                              : call_branch(call, p, no, no_inputs);

    km_arg all = joined(p, yes_inputs, no_inputs);
    km_program *if_yes = km_program_inside(p), *if_no = km_program_inside(p);
    km_list yes_results = {0}, no_results = {0};
    yes_inputs = part_of(pass_inside(if_yes, all, 0), 0, yes_inputs.count);
    no_inputs = part_of(pass_inside(if_no, all, 0), yes_inputs.count, no_inputs.count);
    km_arg result = fill_program(call, if_yes, yes, yes_inputs, &yes_results);
    fill_program(call, if_no, no, no_inputs, &no_results);
    check_counts("its branches", yes_results.count, no_results.count);
    mark_results(if_yes, &yes_results, &no_results);
    mark_results(if_no, &no_results, &yes_results);

    km_list operands = operands_of(p->arena, all);
    km_step *step =
        km_branch(p, predicate, if_yes, if_no, (km_value **)operands.items, operands.count);
    km_arg *outputs = KM_ARRAY(p->arena, km_arg, yes_results.count);
    for (int i = 0, next_mask = yes_results.count; i < yes_results.count; i++) {
        bool has_mask =
            ((km_arg *)yes_results.items[i])->mask || ((km_arg *)no_results.items[i])->mask;
        outputs[i] = km_masked_arg(step->outputs[i], has_mask ? step->outputs[next_mask++] : NULL);
    }
    return km_fill_slots(p, km_slots_of(p->arena, &result), outputs);
}

/* The values keep the masks that they came in with. */
static km_arg lower_while(km_call *call)
{
    km_program *p = call->p;
    km_layer *test = branch_of(call, "test"), *body = branch_of(call, "body");
    km_arg values = tensors_at(call, 0), test_extra = tensors_at(call, 1);
    km_arg body_extra = tensors_at(call, 2);
    km_arg all = joined(p, joined(p, values, test_extra), body_extra);
    int count = values.count, limit = km_option_count(call, "max_iterations");

    km_program *testing = km_program_inside(p), *stepping = km_program_inside(p);
    km_list verdicts = {0}, after = {0};
    km_arg passed = pass_inside(testing, all, count);
    fill_program(call, testing, test, part_of(passed, 0, count + test_extra.count), &verdicts);
    if (verdicts.count != 1) km_fail(KM_BAD_CONFIG, "its test must give one tensor");
    km_mark_output(testing, ((km_arg *)verdicts.items[0])->value);

    passed = pass_inside(stepping, all, count);
    body_extra = part_of(passed, count + test_extra.count, body_extra.count);
    fill_program(call, stepping, body, joined(p, part_of(passed, 0, count), body_extra), &after);
    check_counts("its values and its body's result", count, after.count);
    KM_EACH (km_arg, result, after) km_mark_output(stepping, result->value);

    km_list operands = operands_of(p->arena, all);
    km_step *step =
        km_loop(p, testing, stepping, (km_value **)operands.items, operands.count, limit);
    km_arg results = km_tensor_list_arg(p, step->outputs, count);
    for (int i = 0; i < count; i++) results.items[i].mask = values.items[i].mask;
    return results;
}

/* Each plan is made for one value of the flag. Until there is a plan, it is unknown. */
static km_arg lower_training(km_call *call)
{
    km_program *p = call->p;
    return km_tensor_arg(p->is_symbolic && call->lowering->is_tracing
                             ? km_undecided(p, KM_BOOL, KM_SCALAR)
                             : km_typed_scalar(p, KM_BOOL, call->training));
}

static km_arg lower_constant(km_call *call)
{
    km_arg value = km_arg_from_json(call->p, km_json_get(call->layer->config, "value"));
    return km_tensor_arg(km_arg_tensor(call->p, &value));
}

static km_arg lower_variable(km_call *call)
{
    km_dtype dtype = km_dtype_named(km_option_text(call, "value_dtype", "float32"));
    km_shape shape = km_shape_from_json(km_option(call, "shape"));
    if (dtype == KM_STRING) km_fail(KM_UNSUPPORTED, "a variable cannot hold strings");
    return km_tensor_arg(km_frozen(call, "value", dtype, shape, "zeros"));
}

static const km_layer_kind LAYERS[] = {
    {"Cond", lower_cond, 0, KM_IS_OURS | KM_HOLDS_BRANCHES, "then else"},
    {"While", lower_while, 0, KM_IS_OURS | KM_HOLDS_BRANCHES, "test body max_iterations"},
    {"Training", lower_training, 0, KM_IS_OURS | KM_IS_OPERATION, ""},
    {"Constant", lower_constant, 0, KM_IS_OURS | KM_IS_OPERATION, "value"},
    {"Variable", lower_variable, 0, KM_IS_OURS, "shape value_dtype"},
    {0},
};
const km_feature km_control_layers = {km_layers_role, LAYERS, "Made by the builder"};
