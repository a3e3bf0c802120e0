#include "ir/program.h"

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

km_program *km_inner_program(const km_step *step, int index)
{
    bool has_programs = step->primitive == KM_BRANCH || step->primitive == KM_LOOP;
    return has_programs && index < 2 ? ((km_control *)step->attributes)->programs[index] : NULL;
}

km_value *km_new_value(km_program *p, km_dtype dtype, const km_shape *shape)
{
    km_value *value = KM_NEW(p->arena, km_value);
    value->dtype = dtype;
    value->shape.rank = shape->rank;
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis];
        if (size != KM_UNKNOWN || !p->is_symbolic) km_size(size);
        value->shape.dims[axis] = size;
        count *= km_max(size, 1);
        /* Looser than the limit on bytes: the dense form of a sparse input is never stored. */
        if (count >= 0x1p44)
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

km_step *km_step_begin(km_program *p, km_primitive primitive, km_value *const *inputs,
                       int input_count, const void *attributes, size_t attributes_size)
{
    if (p->steps.count >= KM_MAX_PRIMITIVES)
        km_fail(KM_LIMIT, "the model takes more than the limit of %d steps.", KM_MAX_PRIMITIVES);
    km_step *step = KM_NEW(p->arena, km_step);
    step->primitive = primitive;
    step->flags = km_primitives[primitive].flags;
    step->inputs = km_arena_copy(p->arena, inputs, input_count * sizeof(void *));
    step->input_count = input_count;
    step->attributes = km_arena_copy(p->arena, attributes, attributes_size);
    step->attributes_size = attributes_size;
    step->program = p;
    /* Copied, because a layer's may live on the stack. */
    if (km_blame) step->origin = km_arena_copy(p->arena, km_blame, sizeof *km_blame);
    return step;
}

km_value *km_step_output(km_step *step, km_dtype dtype, km_shape shape)
{
    km_value *value = km_new_value(step->program, dtype, &shape);
    value->producer = step;
    /* The room doubles, so it is full when the count is a power of two. */
    int count = step->output_count;
    if (!(count & (count - 1))) {
        km_value **outputs = KM_ARRAY(step->program->arena, km_value *, count ? 2 * count : 1);
        for (int i = 0; i < count; i++) outputs[i] = step->outputs[i];
        step->outputs = outputs;
    }
    step->outputs[step->output_count++] = value;
    return value;
}

km_value *km_emit(km_program *p, km_primitive primitive, km_value *const *inputs, int input_count,
                  const void *attributes, size_t attributes_size, km_dtype dtype, km_shape shape)
{
    km_step *step = km_step_begin(p, primitive, inputs, input_count, attributes, attributes_size);
    km_step_output(step, dtype, shape);
    return km_step_end(step);
}

km_value *km_emit_with_epilogue(km_program *p, km_primitive primitive, km_value *source,
                                km_value *kernel, const void *attributes, size_t attributes_size,
                                const km_shape *shape, int columns)
{
    km_value *inputs[KM_EPILOGUE_INPUTS] = {[KM_SOURCE] = source, [KM_KERNEL] = kernel};
    km_step *step =
        km_step_begin(p, primitive, inputs, KM_EPILOGUE_INPUTS, attributes, attributes_size);
    step->columns = columns;
    step->keeps_rows = true;
    km_step_output(step, KM_FLOAT32, *shape);
    return km_step_end(step);
}

km_value *km_keeping_rows(km_value *value, bool condition)
{
    if (value->producer) value->producer->keeps_rows = condition;
    return value;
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

size_t km_bytes(const km_value *value) { return km_tensor_bytes(value->dtype, &value->shape); }

km_list km_origins_of(km_arena *arena, const km_step *step)
{
    km_list origins = {0};
    if (step->origin) km_list_add(arena, &origins, (km_origin *)step->origin);
    KM_EACH (km_origin, origin, step->fused) km_list_add(arena, &origins, origin);
    return origins;
}

km_list km_origin_names(km_arena *arena, const km_step *step)
{
    km_list origins = km_origins_of(arena, step), names = {0};
    km_map listed = {0};
    KM_EACH (km_origin, origin, origins) {
        if (!km_map_find(&listed, origin->name)) km_list_add(arena, &names, (char *)origin->name);
        km_map_put(arena, &listed, origin->name, origin);
    }
    return names;
}
