#include "ir/program.h"

#include "base/parallel.h"
#include "cpu/internal.h"
#include "cpu/statics.h"

/* Constants up to this many elements are worked out while lowering, where layers can read them. */
enum { LARGEST_FOLDED = 4096 };

km_program *km_program_new(km_arena *arena, bool is_symbolic)
{
    km_program *p = KM_NEW(arena, km_program);
    p->arena = arena;
    p->is_symbolic = is_symbolic;
    p->root = p;
    return p;
}

km_program *km_program_inside(km_program *parent)
{
    if (parent->depth >= KM_MAX_NESTING)
        km_fail(KM_LIMIT, "branches and loops are nested past the limit of %d.", KM_MAX_NESTING);
    km_program *p = km_program_new(parent->arena, parent->is_symbolic);
    p->root = parent->root;
    p->depth = parent->depth + 1;
    return p;
}

km_value *km_new_value(km_program *p, km_dtype dtype, const km_shape *shape)
{
    km_value *value = KM_NEW(p->arena, km_value);
    value->dtype = dtype;
    value->shape.rank = shape->rank;
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis];
        if (size != KM_UNKNOWN || !p->is_symbolic) km_size(size);
        value->shape.dims[axis] = size;
        /* Looser than the limit on bytes, since the dense form of a sparse input is never stored.
         */
        if (__builtin_mul_overflow(count, km_max(size, 1), &count) || count >> 44)
            km_fail(KM_LIMIT, "a tensor of shape %S is too large; the limit is 2 GB.", shape);
    }
    return value;
}

km_value *km_input(km_program *p, km_dtype dtype, km_shape shape)
{
    km_value *value = km_new_value(p, dtype, &shape);
    km_list_add(p->arena, &p->inputs, value);
    return value;
}

void km_mark_output(km_program *p, km_value *value) { km_list_add(p->arena, &p->outputs, value); }

km_step *km_step_begin(km_program *p, const km_op *op, km_value *const *inputs, int input_count,
                       const void *options, size_t options_size)
{
    if (p->steps.count >= KM_MAX_PRIMITIVES)
        km_fail(KM_LIMIT, "the model takes more than the limit of %d steps.", KM_MAX_PRIMITIVES);
    km_step *step = KM_NEW(p->arena, km_step);
    step->op = op;
    step->inputs = km_arena_copy(p->arena, inputs, input_count * sizeof(void *));
    step->input_count = input_count;
    step->options = km_arena_copy(p->arena, options, options_size);
    step->options_size = options_size;
    step->program = p;
    /* Copied, because a layer's may live on the stack. */
    if (km_blame) step->origin = km_arena_copy(p->arena, km_blame, sizeof *km_blame);
    return step;
}

km_value *km_step_output(km_step *step, km_dtype dtype, km_shape shape)
{
    km_value *value = km_new_value(step->program, dtype, &shape);
    value->producer = step;
    /* A list is full when its count is a power of two. */
    int count = step->output_count;
    if (!(count & (count - 1))) {
        km_value **outputs = KM_ARRAY(step->program->arena, km_value *, count ? 2 * count : 1);
        for (int i = 0; i < count; i++) outputs[i] = step->outputs[i];
        step->outputs = outputs;
    }
    step->outputs[step->output_count++] = value;
    return value;
}

static bool is_small(const km_value *value, int largest)
{
    int64_t count = 1;
    for (int axis = 0; axis < value->shape.rank; axis++) count *= value->shape.dims[axis];
    return km_shape_is_known(&value->shape) && count <= largest;
}

static bool can_be_partial(const km_value *value)
{
    bool is_index = value->dtype == KM_INT32 || value->dtype == KM_INT64;
    return is_index && value->shape.rank <= 2 && is_small(value, 2 * KM_MAX_RANK);
}

static bool can_fold(const km_step *step, bool *is_partial)
{
    for (int i = 0; i < step->input_count; i++) {
        const km_value *input = step->inputs[i];
        if (!input || input->is_constant) continue;
        if (!input->is_partial || !(step->op->flags & KM_OP_MOVES)) return false;
        *is_partial = true;
    }
    for (int i = 0; i < step->output_count; i++) {
        const km_value *output = step->outputs[i];
        if (*is_partial ? !can_be_partial(output) : !is_small(output, LARGEST_FOLDED)) return false;
    }
    return true;
}

void km_settle_partial(km_value *value)
{
    value->is_partial = false;
    for (int i = 0; i < km_count(value); i++)
        value->is_partial |= km_load_integer(value->dtype, value->data, i) == KM_UNKNOWN_ELEMENT;
    if (value->is_partial) return;
    value->is_constant = value->is_static = true;
    value->producer = NULL;
}

uint64_t km_fingerprint(km_value *value)
{
    if (!value->fingerprint && value->is_constant) {
        uint64_t kind = km_hash(value->dtype, &value->shape, sizeof value->shape);
        value->fingerprint =
            km_hash(kind, value->data, km_tensor_bytes(value->dtype, &value->shape));
    }
    return value->fingerprint;
}

static void fingerprint_outputs(km_step *step)
{
    uint64_t hash = km_hash((uintptr_t)step->op, step->options, step->options_size);
    for (int i = 0; i < step->input_count; i++) {
        uint64_t input = step->inputs[i] ? km_fingerprint(step->inputs[i]) : 0;
        hash = km_hash(hash, &input, sizeof input);
    }
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        hash = km_hash(hash + output->dtype, &output->shape, sizeof output->shape);
        output->fingerprint = hash;
    }
}

km_value *km_step_end(km_step *step)
{
    km_program *p = step->program;
    bool is_static = !(step->op->flags & (KM_OP_IMPURE | KM_OP_EFFECT));
    p->root->has_effects |= !is_static;
    bool is_partial = false;
    bool folds = is_static && can_fold(step, &is_partial);
    if (folds) km_run_once(step, p->arena);
    if (!folds || is_partial) km_list_add(p->arena, &p->steps, step);

    for (int i = 0; i < step->input_count; i++)
        is_static &= !step->inputs[i] || step->inputs[i]->is_static;
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        output->is_static = is_static;
        if (folds && is_partial) {
            km_settle_partial(output);
        } else if (folds) {
            output->is_constant = true;
            output->producer = NULL;
        } else if (p->is_symbolic && can_be_partial(output)) {
            /* Wholly unknown, but it may yet be stacked with sizes that are known. */
            output->data = KM_ARRAY(p->arena, int64_t, 2 * KM_MAX_RANK);
            output->is_partial = true;
            for (int at = 0; at < km_count(output); at++)
                km_store_integer(output->dtype, output->data, at, KM_UNKNOWN_ELEMENT);
        }
    }
    if (is_static && !folds && !p->is_symbolic) fingerprint_outputs(step);
    return step->output_count ? step->outputs[0] : NULL;
}

km_value *km_emit(km_program *p, const km_op *op, km_value *const *inputs, int input_count,
                  const void *options, size_t options_size, km_dtype dtype, km_shape shape)
{
    km_step *step = km_step_begin(p, op, inputs, input_count, options, options_size);
    km_step_output(step, dtype, shape);
    return km_step_end(step);
}

km_value *km_keeping_rows(km_value *value, bool condition)
{
    if (value->producer) value->producer->keeps_rows = condition;
    return value;
}

km_string *km_step_string(km_step *step, size_t length)
{
    km_program *root = step->program->root;
    if (root->is_running && !root->strings) root->strings = km_arena_new();
    km_arena *arena = root->is_running ? root->strings : root->arena;
    km_string *string = km_arena_take(arena, (uint64_t)length + sizeof *string + 1, 1);
    string->length = (uint32_t)length;
    return string;
}

int km_data_size(km_program *p, km_value *scalar)
{
    if (scalar->is_constant) return km_size(km_load_integer(scalar->dtype, scalar->data, 0));
    if (p->is_symbolic) return KM_UNKNOWN;
    if (p != p->root)
        km_fail(KM_UNSUPPORTED, "a size that depends on data cannot be inside a branch or loop.");
    if (p->data_sizes_used < p->data_size_count) return p->data_sizes[p->data_sizes_used++];
    p->outputs.count = 0;
    km_mark_output(p, scalar);
    km_fail(KM_NEEDS_SIZE, "");
}

int km_dim(const km_value *value, int axis)
{
    return value->shape.dims[km_axis(axis, value->shape.rank)];
}

int km_count(const km_value *value) { return km_shape_count(&value->shape); }

void km_reserve_scratch(km_step *step, uint64_t floats)
{
    /* Each part starts on a cache line, and a vector may be read or written past its end. */
    uint64_t bytes = (floats / 16 + 2) * 64 * km_thread_count();
    if (bytes > KM_MAX_TENSOR_BYTES)
        km_fail(KM_LIMIT, "a step needs %l bytes of scratch; the limit is 2 GB.", (int64_t)bytes);
    step->scratch_bytes = (size_t)bytes;
}

float *km_thread_scratch(const km_step *step, int thread)
{
    return (float *)((char *)step->scratch + step->scratch_bytes / km_thread_count() * thread);
}
