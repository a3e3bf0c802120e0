/* The branches and loops of tensors, which become those of the program. */
#include "python/source/interpreter.h"
#include "tensor/tensor.h"

enum { DEFAULT_MAX_ITERATIONS = 1000000 };

/* Two programs that take the same operands: a branch's sides, or a loop's test and body. */
typedef struct py_region {
    km_program *parent, *programs[2];
    km_list operands; /* km_value of the parent */
    km_map positions; /* of each among them, plus one */
    struct py_region *outer;
} py_region;

/* ---- Bringing outer values in ---- */

static void add_operand(km_py *py, py_region *region, km_value *value)
{
    km_list_add(py->arena, &region->operands, value);
    for (int side = 0; side < 2; side++)
        km_input(region->programs[side], value->dtype, value->shape);
}

/* What depends on weights and constants alone is made again, so that it stays static. */
static km_value *copy_static(km_py *py, km_value *value)
{
    km_program *p = py->caller.p;
    if (value->is_constant) {
        km_py_spend(py, km_count(value) / 16);
        return km_constant(p, value->dtype, value->shape, value->data);
    }
    if (!value->producer) return km_read_weight(p, value->weight);
    km_py_enter(py);
    const km_step *original = value->producer;
    km_value **inputs = KM_ARRAY(py->arena, km_value *, original->input_count), *copy = NULL;
    for (int i = 0; i < original->input_count; i++)
        if (original->inputs[i]) inputs[i] = copy_static(py, original->inputs[i]);
    km_step *step = km_step_begin(p, original->primitive, inputs, original->input_count,
                                  original->attributes, original->attributes_size);
    step->columns = original->columns;
    for (int i = 0; i < original->output_count; i++) {
        km_value *output =
            km_step_output(step, original->outputs[i]->dtype, original->outputs[i]->shape);
        if (original->outputs[i] == value) copy = output;
    }
    km_step_end(step);
    py->depth--;
    return copy;
}

static km_value *capture(km_py *py, py_region *region, const km_program *into, km_value *value,
                         const km_program *home)
{
    if (into == home) return value;
    if (!region || (into != region->programs[0] && into != region->programs[1]))
        km_fail(KM_UNSUPPORTED,
                "a tensor that was made inside a branch or a loop is used outside it");
    km_value *outer = capture(py, region->outer, region->parent, value, home);
    if (!km_lookup(&region->positions, outer)) {
        add_operand(py, region, outer);
        km_relate(py->arena, &region->positions, outer, (void *)(intptr_t)region->operands.count);
    }
    return into->inputs.items[(intptr_t)km_lookup(&region->positions, outer) - 1];
}

km_value *km_py_bring_in(km_py *py, km_value *value, const km_program *home)
{
    if (home == py->caller.p) return value;
    return value->is_static ? copy_static(py, value)
                            : capture(py, py->region, py->caller.p, value, home);
}

/* ---- Regions ---- */

static py_region *new_region(km_py *py)
{
    km_program *p = py->caller.p;
    py_region *region = KM_NEW(py->arena, py_region);
    *region = (py_region){
        .parent = p, .programs = {km_program_inside(p), km_program_inside(p)}, .outer = py->region};
    return region;
}

static void enter(km_py *py, py_region *region, int side)
{
    py->region = region;
    py->caller.p = region->programs[side];
}

static void leave(km_py *py)
{
    py->caller.p = py->region->parent;
    py->region = py->region->outer;
}

/* Marks the tensors of `result` as the current program's outputs, in the dtypes of `like`. */
static void mark_outputs(km_py *py, py_value result, const km_list *like)
{
    py_list leaves = km_py_leaves(py, result);
    if (like && leaves.count != like->count)
        km_py_raise(py, "ValueError", "%d values stand where %d are needed", leaves.count,
                    like->count);
    for (int i = 0; i < leaves.count; i++) {
        km_value *value = km_py_as_tensor(py, leaves.items[i]);
        if (like && leaves.items[i].kind != PY_TENSOR)
            value = km_cast(py->caller.p, value, ((km_value *)like->items[i])->dtype);
        km_mark_output(py->caller.p, value);
    }
}

static py_value packed_like(km_py *py, py_value like, km_value *const *values)
{
    py_list leaves = km_py_leaves(py, like);
    for (int i = 0; i < leaves.count; i++) leaves.items[i] = km_py_tensor(py, values[i], NULL);
    return km_py_pack(py, like, &leaves);
}

/* K.switch takes values as well as functions. */
static py_value outcome(km_py *py, py_value side)
{
    return side.kind > PY_ARRAY ? km_py_call_with(py, side, NULL, 0) : side;
}

static py_value cond(py_native_call *c)
{
    km_py *py = c->py;
    if (!km_py_is_computed(c->arg[0]))
        return outcome(py, c->arg[km_py_truth(py, c->arg[0]) ? 1 : 2]);
    if (km_py_shape_of(c->arg[0].tensor)->rank && km_equal(c->name, "K.switch"))
        return km_py_apply(py, c->name,
                           PY_ITEMS(c->arg[0], outcome(py, c->arg[1]), outcome(py, c->arg[2])));
    km_value *predicate = km_py_as_tensor(py, c->arg[0]);
    py_region *region = new_region(py);
    py_value result = PY_NOTHING;
    for (int side = 0; side < 2; side++) {
        enter(py, region, side);
        result = outcome(py, c->arg[1 + side]);
        mark_outputs(py, result, side ? &region->programs[0]->outputs : NULL);
        leave(py);
    }
    km_step *step = km_branch(py->caller.p, predicate, region->programs[0], region->programs[1],
                              (km_value **)region->operands.items, region->operands.count);
    return packed_like(py, result, step->outputs);
}

static py_value by_phase(py_native_call *c)
{
    bool training = py_is_given(c->arg[2]) ? km_py_truth(c->py, c->arg[2]) : c->py->caller.training;
    return outcome(c->py, c->arg[training == c->variant ? 0 : 1]);
}

/* ---- Loops ---- */

typedef struct loop {
    py_native_call *c;
    py_value (*test)(const struct loop *work, py_value state);
    py_value (*body)(const struct loop *work, py_value state);
    py_value elements, count; /* for a scan */
    bool is_reversed;
} loop;

static py_value run_loop(const loop *work, py_value state, int limit)
{
    km_py *py = work->c->py;
    py_list leaves = km_py_leaves(py, state);
    py_region *region = new_region(py);
    PY_EACH (leaf, &leaves) add_operand(py, region, km_py_as_tensor(py, *leaf));
    km_list variables = region->operands;
    for (int side = 0; side < 2; side++) {
        enter(py, region, side);
        py_value inside = packed_like(py, state, (km_value **)py->caller.p->inputs.items);
        mark_outputs(py, (side ? work->body : work->test)(work, inside), side ? &variables : NULL);
        leave(py);
    }
    km_step *step = km_loop(py->caller.p, region->programs[0], region->programs[1],
                            (km_value **)region->operands.items, region->operands.count, limit);
    return packed_like(py, state, step->outputs);
}

static py_value call_on_state(const loop *work, int function, py_value state)
{
    km_py *py = work->c->py;
    if (!py_is_sequence(state)) return km_py_call_with(py, work->c->arg[function], &state, 1);
    py_value result =
        km_py_call_with(py, work->c->arg[function], state.list->items, state.list->count);
    return function && !py_is_sequence(result) ? km_py_list_of(py, state.kind, &result, 1) : result;
}

static py_value while_test(const loop *work, py_value state)
{
    return call_on_state(work, 0, state);
}
static py_value while_body(const loop *work, py_value state)
{
    return call_on_state(work, 1, state);
}

static bool holds_object(km_py *py, py_value state)
{
    py_list leaves = km_py_leaves(py, state);
    PY_EACH (leaf, &leaves)
        if (leaf->kind == PY_OBJECT) return true;
    return false;
}

/* One that fills a TensorArray, or whose shapes may change, is unrolled. */
static py_value while_loop(py_native_call *c)
{
    km_py *py = c->py;
    loop work = {.c = c, .test = while_test, .body = while_body};
    py_value state = c->arg[2],
             most = c->variant ? c->arg[3] : km_py_find(py, c->arg[4].dict, "maximum_iterations");
    int limit = py_is_given(most) ? km_size(km_py_integer(py, most)) : DEFAULT_MAX_ITERATIONS;
    if (!holds_object(py, state) && (c->variant || !py_is_given(c->arg[3])))
        return run_loop(&work, state, limit);
    for (int turn = 0; turn < limit && km_py_truth(py, while_test(&work, state)); turn++)
        state = while_body(&work, state);
    return state;
}

/* The state of a counted loop is (position, carry, outputs). */
static py_value count_test(const loop *work, py_value state)
{
    return km_py_binary(work->c->py, "<", state.list->items[0], work->count);
}

static py_value next_state(km_py *py, py_value state, py_value carry, py_value outputs)
{
    return km_py_list_of(
        py, PY_TUPLE,
        PY_ITEMS(km_py_binary(py, "+", state.list->items[0], py_int(1)), carry, outputs));
}

static py_value fori_body(const loop *work, py_value state)
{
    km_py *py = work->c->py;
    return next_state(py, state, km_py_call_with(py, work->c->arg[2], state.list->items, 2),
                      state.list->items[2]);
}

static py_value fori_loop(py_native_call *c)
{
    loop work = {.c = c, .test = count_test, .body = fori_body, .count = c->arg[1]};
    py_value state = km_py_list_of(c->py, PY_TUPLE,
                                   PY_ITEMS(c->arg[0], c->arg[3], km_py_new_list(c->py, PY_TUPLE)));
    return run_loop(&work, state, INT32_MAX).list->items[1];
}

enum { MAPS, ACCUMULATES, SCANS };

/* One turn of any scan, as (carry, output). */
static py_value scan_turn(const loop *work, py_value position, py_value carry)
{
    km_py *py = work->c->py;
    py_list entries = km_py_leaves(py, work->elements);
    for (int i = 0; i < entries.count; i++)
        if (py_is_given(entries.items[i]))
            entries.items[i] = km_py_item(py, entries.items[i], position);
    py_value entry = km_py_pack(py, work->elements, &entries), function = work->c->arg[0];
    if (work->c->variant == MAPS)
        return km_py_list_of(py, PY_TUPLE,
                             PY_ITEMS(carry, km_py_call_with(py, function, &entry, 1)));
    py_value result = km_py_call_with(py, function, PY_ITEMS(carry, entry));
    return work->c->variant == SCANS ? result
                                     : km_py_list_of(py, PY_TUPLE, PY_ITEMS(result, result));
}

static py_value scan_body(const loop *work, py_value state)
{
    km_py *py = work->c->py;
    km_program *p = py->caller.p;
    py_value position = state.list->items[0];
    if (work->is_reversed)
        position = km_py_binary(py, "-", km_py_binary(py, "-", work->count, position), py_int(1));
    py_value turn = scan_turn(work, position, state.list->items[1]);
    py_list buffers = km_py_leaves(py, state.list->items[2]);
    py_list outputs = km_py_leaves(py, km_py_item(py, turn, py_int(1)));
    for (int i = 0; i < km_min(buffers.count, outputs.count); i++) {
        km_value *starts[KM_MAX_RANK] = {km_py_as_tensor(py, position)};
        for (int axis = 1; axis < KM_MAX_RANK; axis++)
            starts[axis] = km_typed_scalar(p, KM_INT32, 0);
        km_value *row = km_expand_dims(p, km_py_as_tensor(py, outputs.items[i]), 0);
        buffers.items[i] = km_py_tensor(
            py, km_update_slice(p, km_py_as_tensor(py, buffers.items[i]), row, starts), NULL);
    }
    return next_state(py, state, km_py_item(py, turn, py_int(0)),
                      km_py_pack(py, state.list->items[2], &buffers));
}

/* A turn is first traced into a program that is thrown away, to see what it gives. */
static py_value empty_outputs(const loop *work, py_value carry, int length)
{
    km_py *py = work->c->py;
    py_region *region = new_region(py);
    add_operand(py, region, km_typed_scalar(py->caller.p, KM_INT32, 0));
    enter(py, region, 0);
    py_value position = km_py_tensor(py, py->caller.p->inputs.items[0], NULL);
    py_value output = km_py_item(py, scan_turn(work, position, carry), py_int(1));
    if (output.kind == PY_NONE) output = km_py_new_list(py, PY_TUPLE);
    mark_outputs(py, output, NULL);
    km_list rows = py->caller.p->outputs;
    leave(py);
    for (int i = 0; i < rows.count; i++) {
        const km_value *row = rows.items[i];
        km_shape shape = row->shape;
        km_shape_insert(&shape, 0, length);
        rows.items[i] = km_fill(py->caller.p, row->dtype, shape, 0);
    }
    return packed_like(py, output, (km_value **)rows.items);
}

static py_value scan_over(loop *work, py_value carry, py_value length)
{
    km_py *py = work->c->py;
    py_list leaves = km_py_leaves(py, work->elements);
    for (int i = 0; i < leaves.count; i++) {
        if (!py_is_given(leaves.items[i])) continue;
        leaves.items[i] = km_py_tensor(py, km_py_as_tensor(py, leaves.items[i]), NULL);
        length = km_py_item(py, km_py_attribute(py, leaves.items[i], "shape"), py_int(0));
    }
    work->elements = km_py_pack(py, work->elements, &leaves);
    work->count = length;
    work->test = count_test;
    work->body = scan_body;
    int count = !km_py_is_computed(length) ? km_size(km_py_integer(py, length)) : KM_UNKNOWN;
    py_value state =
        km_py_list_of(py, PY_TUPLE, PY_ITEMS(py_int(0), carry, empty_outputs(work, carry, count)));
    return km_py_list_of(py, PY_TUPLE, run_loop(work, state, INT32_MAX).list->items + 1, 2);
}

static py_value map_rows(py_native_call *c)
{
    return scan_over(&(loop){.c = c, .elements = c->arg[1]}, km_py_new_list(c->py, PY_TUPLE),
                     PY_NOTHING)
        .list->items[1];
}

static py_value accumulate(py_native_call *c)
{
    km_py *py = c->py;
    loop work = {.c = c,
                 .elements = c->arg[1],
                 .is_reversed = km_py_truth(py, km_py_find(py, c->arg[3].dict, "reverse"))};
    py_value start = c->arg[2];
    if (py_is_given(start))
        return scan_over(&work, start, PY_NOTHING).list->items[km_equal(c->name, "tf.scan")];
    /* The first entry is the start, and the first output. */
    py_value first = py_int(work.is_reversed ? -1 : 0), none = PY_NONE_VALUE;
    py_value others = work.is_reversed
                          ? km_py_list_of(py, PY_SLICE, PY_ITEMS(none, first, none))
                          : km_py_list_of(py, PY_SLICE, PY_ITEMS(py_int(1), none, none));
    if (c->arg[1].kind != PY_TENSOR) km_py_expected(py, "one tensor, or an initializer", c->arg[1]);
    start = km_py_item(py, c->arg[1], first);
    work.elements = km_py_item(py, c->arg[1], others);
    const py_value *results = scan_over(&work, start, PY_NOTHING).list->items;
    if (!km_equal(c->name, "tf.scan")) return results[0];
    py_value parts[] = {km_py_item(py, start, none), results[1], km_py_item(py, start, none)};
    return km_py_apply(py, "ops.concatenate",
                       PY_ITEMS(km_py_list_of(py, PY_LIST, parts + work.is_reversed, 2)));
}

static py_value scan(py_native_call *c)
{
    loop work = {.c = c,
                 .elements = py_or(c->arg[2], PY_NONE_VALUE),
                 .is_reversed = km_py_truth(c->py, c->arg[4])};
    return scan_over(&work, c->arg[1], c->arg[3]);
}

/* ---- A TensorArray is a list, so its positions must be known. ---- */

static py_value new_tensor_array(py_native_call *c)
{
    py_value class = km_py_native_class(c->py, "TensorArray", "TensorArray", PY_NOTHING);
    py_object *array = km_py_new_object(c->py, class.class);
    km_py_set_member(c->py, array, "items", km_py_new_list(c->py, PY_LIST));
    return PY_VALUE(PY_OBJECT, array);
}

static py_value items_of(py_native_call *c) { return km_py_attribute(c->py, c->arg[0], "items"); }

static py_value write_entry(py_native_call *c)
{
    py_value items = items_of(c), position = py_int(km_py_integer(c->py, c->arg[1]));
    if (items.kind != PY_LIST) km_py_expected(c->py, "a list", items);
    while (items.list->count <= position.integer) km_py_append(c->py, items.list, PY_NONE_VALUE);
    km_py_set_item(c->py, items, position, py_or(c->arg[2], PY_NONE_VALUE));
    return c->arg[0];
}

static py_value read_entry(py_native_call *c) { return km_py_item(c->py, items_of(c), c->arg[1]); }
static py_value stack_entries(py_native_call *c)
{
    return km_py_apply(c->py, "ops.stack", PY_ITEMS(items_of(c)));
}

static py_value unstack_entries(py_native_call *c)
{
    const py_list *rows = km_py_items(c->py, c->arg[1]);
    km_py_set_attribute(c->py, c->arg[0], "items",
                        km_py_list_of(c->py, PY_LIST, rows->items, rows->count));
    return c->arg[0];
}

const py_native km_py_control_flow[] = {
    {"tf.cond ops.cond", "pred true_fn false_fn name", cond},
    {"K.switch", "condition then_expression else_expression", cond},
    {"K.in_train_phase", "?x alt training", by_phase, true},
    {"K.in_test_phase", "?x alt training", by_phase, false},
    {"tf.while_loop", "cond body loop_vars shape_invariants **", while_loop, false},
    {"ops.while_loop", "cond body loop_vars maximum_iterations", while_loop, true},
    {"ops.fori_loop", "lower upper body_fun init_val", fori_loop},
    {"tf.map_fn tf.vectorized_map K.map_fn", "?fn elems dtype **", map_rows, MAPS},
    {"ops.map", "f xs", map_rows, MAPS},
    {"ops.vectorized_map", "function elements", map_rows, MAPS},
    {"tf.scan tf.foldl", "fn elems initializer **", accumulate, ACCUMULATES},
    {"ops.scan", "f init xs length reverse unroll", scan, SCANS},
    {"tf.TensorArray", "?* **", new_tensor_array},
    {"TensorArray.write", "self index value", write_entry},
    {"TensorArray.read", "self index", read_entry},
    {"TensorArray.stack", "self", stack_entries},
    {"TensorArray.unstack", "self value", unstack_entries},
    {0},
};
