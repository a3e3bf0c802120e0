/* Everything that is a strided copy: transposing, slicing, broadcasting, joining and padding. */
#include "cpu/internal.h"
#include "cpu/walk.h"

#include <string.h>

static void copy_block(const km_block *block, const km_step *step)
{
    km_copy_block(block, km_dtype_size(step->outputs[0]->dtype));
}

static void run_copy(km_step *step) { km_run_broadcast(step, copy_block); }

/* A walk over `shape`, with the strides that the output and the input have on their own. */
static void start_walk(km_walk *walk, const km_value *output, const km_value *input,
                       const km_shape *shape)
{
    walk->shape = *shape;
    km_walk_operand(walk, 0, output);
    km_walk_operand(walk, 1, input);
}

/* Output axis i runs along input axis `order[i]`; `axis` also starts at `begin` and strides. */
typedef struct {
    int order[KM_MAX_RANK];
    int axis, begin, step;
} selection;

static void prepare_selection(km_program *p, km_step *step)
{
    const selection *options = step->options;
    km_walk plain = {0};
    start_walk(&plain, step->outputs[0], step->inputs[0], &step->outputs[0]->shape);
    km_walk *walk = km_arena_copy(p->arena, &plain, sizeof plain);
    for (int axis = 0; axis < plain.shape.rank; axis++)
        walk->strides[1][axis] = plain.strides[1][options->order[axis]];
    walk->offsets[1] = options->begin * walk->strides[1][options->axis];
    walk->strides[1][options->axis] *= options->step;
    km_walk_simplify(walk);
    step->prepared = walk;
}

km_value *km_transpose(km_program *p, km_value *x, const int *order)
{
    static const km_op op = {"transpose", run_copy, prepare_selection, KM_OP_MOVES};
    selection options = {.step = 1};
    km_shape shape = x->shape;
    unsigned seen = 0;
    int latest = -1;
    bool keeps_order = true;
    for (int axis = 0; axis < shape.rank; axis++) {
        int from = options.order[axis] = km_axis(order[axis], shape.rank);
        if (seen & 1U << from) km_fail(KM_BAD_CONFIG, "a permutation repeats axis %d.", from);
        seen |= 1U << from;
        shape.dims[axis] = x->shape.dims[from];
        if (shape.dims[axis] == 1) continue;
        keeps_order &= from > latest;
        latest = from;
    }
    if (keeps_order) return km_reshape(p, x, shape);
    return km_keeping_rows(km_emit(p, &op, &x, 1, KM_OPTIONS(options), x->dtype, shape),
                           options.order[0] == 0);
}

km_value *km_move_axis(km_program *p, km_value *x, int from, int to)
{
    int rank = km_rank(x);
    km_shape order = {rank, {0, 1, 2, 3, 4, 5, 6, 7}};
    from = km_axis(from, rank);
    km_shape_remove(&order, from);
    km_shape_insert(&order, km_axis(to, rank), from);
    return km_transpose(p, x, order.dims);
}

km_value *km_slice(km_program *p, km_value *x, int axis, int begin, int size, int step)
{
    static const km_op op = {"slice", run_copy, prepare_selection, KM_OP_MOVES};
    static const km_op unknown_op = {"slice", NULL, NULL, KM_OP_IMPURE};
    km_shape shape = x->shape;
    axis = km_axis(axis, shape.rank);
    int length = shape.dims[axis];
    shape.dims[axis] = size;
    if (size == 0) begin = 0;
    if (size == 0 || size == 1) step = 1;
    if (length != KM_UNKNOWN && (!p->is_symbolic || (begin != KM_UNKNOWN && size != KM_UNKNOWN))) {
        int64_t last = begin + ((int64_t)size - 1) * step;
        if (size && (begin < 0 || begin >= length || last < 0 || last >= length))
            km_fail(KM_BAD_CONFIG, "cannot take %d entries from position %d along axis %d of %S.",
                    size, begin, axis, &x->shape);
        if (size == length && step == 1) return x;
    }
    selection options = {{0, 1, 2, 3, 4, 5, 6, 7}, axis, begin, step};
    const km_op *chosen = begin == KM_UNKNOWN && x->data ? &unknown_op : &op;
    return km_keeping_rows(km_emit(p, chosen, &x, 1, KM_OPTIONS(options), x->dtype, shape), axis);
}

km_value *km_reverse(km_program *p, km_value *x, int axis)
{
    int size = km_dim(x, axis);
    return size ? km_slice(p, x, axis, km_size_plus(size, -1), size, -1) : x;
}

const km_op km_broadcast_op = {"broadcast", run_copy, km_prepare_broadcast, KM_OP_MOVES};

km_value *km_broadcast(km_program *p, km_value *x, km_shape shape)
{
    km_shape joint = km_broadcast_shapes(&x->shape, &shape);
    if (!km_shapes_agree(&joint, &shape))
        km_fail(KM_BAD_CONFIG, "cannot broadcast %S to %S.", &x->shape, &shape);
    if (km_shapes_equal(&x->shape, &shape)) return x;
    return km_keeping_rows(km_emit(p, &km_broadcast_op, &x, 1, NULL, 0, x->dtype, shape), true);
}

km_value *km_repeat(km_program *p, km_value *x, int axis, int times)
{
    if (times == 1) return x;
    axis = km_axis(axis, km_rank(x));
    km_shape result = x->shape;
    result.dims[axis] = km_size_times(result.dims[axis], times);
    x = km_expand_dims(p, x, axis + 1);
    km_shape spread = x->shape;
    spread.dims[axis + 1] = times;
    return km_reshape(p, km_broadcast(p, x, spread), result);
}

static void prepare_concat(km_program *p, km_step *step)
{
    int axis = *(int *)step->options;
    const km_value *output = step->outputs[0];
    km_walk *walks = step->prepared = KM_ARRAY(p->arena, km_walk, step->input_count);
    for (int i = 0, position = 0; i < step->input_count; i++) {
        const km_value *part = step->inputs[i];
        start_walk(&walks[i], output, part, &part->shape);
        walks[i].offsets[0] = position * walks[i].strides[0][axis];
        position += part->shape.dims[axis];
        km_walk_simplify(&walks[i]);
    }
}

static void run_concat(km_step *step)
{
    for (int i = 0; i < step->input_count; i++)
        km_walk_run((km_walk *)step->prepared + i, step, step->inputs + i, 1, copy_block);
}

km_value *km_concat(km_program *p, km_value *const *parts, int count, int axis)
{
    static const km_op op = {"concatenate", run_concat, prepare_concat, KM_OP_MOVES};
    if (count < 1) km_fail(KM_BAD_CONFIG, "there is nothing to concatenate.");
    km_shape shape = parts[0]->shape;
    km_dtype dtype = parts[0]->dtype;
    axis = km_axis(axis, shape.rank);
    if (count == 1) return parts[0];
    for (int i = 1; i < count; i++) {
        km_shape other = parts[i]->shape;
        int size = other.dims[axis];
        other.dims[axis] = KM_UNKNOWN;
        if (!km_shapes_agree(&shape, &other))
            km_fail(KM_BAD_CONFIG, "cannot concatenate %S and %S along axis %d.", &parts[0]->shape,
                    &parts[i]->shape, axis);
        for (int at = 0; at < shape.rank; at++)
            shape.dims[at] = km_max(shape.dims[at], other.dims[at]);
        shape.dims[axis] = km_size_add(shape.dims[axis], size);
        dtype = km_wider(dtype, parts[i]->dtype);
    }
    km_value **cast = KM_ARRAY(p->arena, km_value *, count);
    for (int i = 0; i < count; i++) cast[i] = km_cast(p, parts[i], dtype);
    return km_keeping_rows(km_emit(p, &op, cast, count, KM_OPTIONS(axis), dtype, shape), axis);
}

km_value *km_stack(km_program *p, km_value *const *parts, int count, int axis)
{
    km_value **expanded = KM_ARRAY(p->arena, km_value *, count);
    for (int i = 0; i < count; i++) expanded[i] = km_expand_dims(p, parts[i], axis);
    return km_concat(p, expanded, count, axis);
}

/* Input 1 is the filler, which is spread over the output first. */
static void prepare_pad(km_program *p, km_step *step)
{
    const km_padding *padding = step->options;
    const km_value *output = step->outputs[0];
    km_walk *walks = step->prepared = KM_ARRAY(p->arena, km_walk, 2);
    start_walk(&walks[0], output, step->inputs[0], &step->inputs[0]->shape);
    for (int axis = 0; axis < output->shape.rank; axis++)
        walks[0].offsets[0] += padding->before[axis] * walks[0].strides[0][axis];
    start_walk(&walks[1], output, step->inputs[1], &output->shape);
    km_walk_simplify(&walks[0]);
    km_walk_simplify(&walks[1]);
}

static void run_pad(km_step *step)
{
    for (int i = 1; i >= 0; i--)
        km_walk_run((km_walk *)step->prepared + i, step, step->inputs + i, 1, copy_block);
}

const km_op km_pad_op = {"pad", run_pad, prepare_pad, KM_OP_MOVES};

km_value *km_pad(km_program *p, km_value *x, const int *before, const int *after, double value)
{
    km_padding padding = {.value = value};
    km_shape shape = x->shape;
    bool pads = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (km_min(before[axis], after[axis]) < (p->is_symbolic ? KM_UNKNOWN : 0))
            km_fail(KM_BAD_CONFIG, "padding cannot be negative.");
        padding.before[axis] = before[axis];
        shape.dims[axis] = km_size_add(shape.dims[axis], km_size_add(before[axis], after[axis]));
        pads |= before[axis] || after[axis];
    }
    if (!pads) return x;
    km_value *inputs[] = {x, km_typed_scalar(p, x->dtype, value)};
    return km_keeping_rows(km_emit(p, &km_pad_op, inputs, 2, KM_OPTIONS(padding), x->dtype, shape),
                           !before[0] && !after[0]);
}
