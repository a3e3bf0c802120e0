/* Taking the entries that other tensors choose. */
#include "ir/searches.h"
#include "tensor/tensor.h"

km_value *km_gather(km_program *p, km_value *x, km_value *indices, int axis, bool wraps)
{
    return km_batched_gather(p, x, indices, (km_gathering){.axis = axis, .wraps = wraps});
}

/* `x`, with the last axis its own and the others broadcast to those of `leading`. */
static km_value *spread(km_program *p, km_value *x, km_shape leading)
{
    km_shape_append(&leading, km_dim(x, -1));
    return km_shapes_equal(&leading, &x->shape) ? x : km_broadcast(p, x, leading);
}

km_value *km_take_along(km_program *p, km_value *x, km_value *indices, int axis)
{
    if (km_rank(x) != km_rank(indices))
        km_fail(KM_BAD_CONFIG, "indices of shape %S do not fit shape %S", &indices->shape,
                &x->shape);
    x = km_move_axis(p, x, axis, -1);
    indices = km_move_axis(p, indices, axis, -1);
    km_shape own = x->shape, other = indices->shape;
    km_shape_remove(&own, own.rank - 1);
    km_shape_remove(&other, other.rank - 1);
    km_shape leading = km_broadcast_shapes(&own, &other);
    km_gathering how = {.axis = leading.rank, .batch_axes = leading.rank, .wraps = true};
    return km_move_axis(
        p, km_batched_gather(p, spread(p, x, leading), spread(p, indices, leading), how), -1, axis);
}

km_value *km_slice_at(km_program *p, km_value *x, int axis, km_value *start, int size)
{
    int64_t known = km_known_integer(start, 0);
    if (known != KM_UNKNOWN_ELEMENT) return km_slice(p, x, axis, km_size(known), size, 1);
    km_value *starts[KM_MAX_RANK];
    km_shape shape = x->shape;
    shape.dims[axis] = size;
    for (int at = 0; at < shape.rank; at++)
        starts[at] = at == axis ? start : km_typed_scalar(p, KM_INT32, 0);
    return km_dynamic_slice(p, x, starts, shape);
}

km_value *km_element_at(km_program *p, km_value *x, int index)
{
    while (km_rank(x) == 1 && x->producer && x->producer->primitive == KM_CONCATENATE) {
        km_value **part = x->producer->inputs;
        for (; index >= km_count(*part); part++) index -= km_count(*part);
        x = *part;
    }
    return km_reshape(p, km_slice(p, km_flattened(p, x), 0, index, 1, 1), KM_SCALAR);
}

/* base * scale + offset */
typedef struct {
    const km_value *base;
    double scale, offset;
} linear_form;

/* Moves the base back over a step that reshapes or casts it, or applies a constant to it. */
static bool step_back(linear_form *form)
{
    const km_step *step = form->base->producer;
    if (!step || (step->primitive != KM_VIEW && step->primitive != KM_ELEMENTWISE)) return false;
    const km_expression *expression = step->attributes;
    if (step->primitive == KM_VIEW || expression->terms[0].op == KM_CAST) {
        form->base = step->inputs[0];
        return true;
    }
    km_scalar_op op = expression->terms[0].op;
    if (op != KM_ADD && op != KM_SUBTRACT && op != KM_MULTIPLY) return false;
    int constant_at = op != KM_SUBTRACT && step->inputs[0]->is_constant ? 0 : 1;
    if (!step->inputs[constant_at]->is_constant) return false;
    double number = (double)km_known_integer(step->inputs[constant_at], 0);
    if (op == KM_MULTIPLY)
        form->scale *= number;
    else
        form->offset += form->scale * (op == KM_ADD ? number : -number);
    form->base = step->inputs[1 - constant_at];
    return true;
}

static linear_form linear_form_of(const km_value *x)
{
    linear_form form = {.base = x, .scale = 1};
    while (step_back(&form)) continue;
    return form;
}

double km_fixed_distance(const km_value *from, const km_value *to)
{
    linear_form start = linear_form_of(from), stop = linear_form_of(to);
    return start.base == stop.base && start.scale == stop.scale ? stop.offset - start.offset : 0;
}

/* The count of these depends on data. */
static km_value *flat_positions_where(km_program *p, km_value *mask)
{
    km_found found = km_find_true(p, km_flattened(p, km_cast(p, mask, KM_BOOL)));
    return km_slice(p, found.positions, 0, 0, km_data_size(p, found.count), 1);
}

km_value *km_keep_where(km_program *p, km_value *x, km_value *mask, int axis)
{
    bool agrees = km_rank(mask) > 0 && axis + km_rank(mask) <= km_rank(x);
    for (int i = 0; agrees && i < km_rank(mask); i++)
        agrees = km_sizes_agree(km_dim(mask, i), km_dim(x, axis + i));
    if (!agrees)
        km_fail(KM_BAD_CONFIG, "a mask of shape %S does not fit shape %S", &mask->shape, &x->shape);
    x = km_merge_axes(p, x, axis, axis + km_rank(mask));
    return km_gather(p, x, flat_positions_where(p, mask), axis, false);
}

km_value *km_positions_where(km_program *p, km_value *mask)
{
    km_value *coordinates[KM_MAX_RANK], *rest = flat_positions_where(p, mask);
    if (!km_rank(mask)) return km_fill(p, KM_INT32, KM_SHAPE(km_count(rest), 0), 0);
    for (int axis = km_rank(mask) - 1; axis > 0; axis--) {
        km_value *length = km_typed_scalar(p, KM_INT32, km_max(km_dim(mask, axis), 1));
        coordinates[axis] = km_binary(p, KM_MODULO, rest, length);
        rest = km_binary(p, KM_FLOOR_DIVIDE, rest, length);
    }
    coordinates[0] = rest;
    return km_stack(p, coordinates, km_rank(mask), 1);
}

km_value *km_slice_from(km_program *p, km_value *x, int axis, int begin, int size)
{
    if (begin != KM_UNKNOWN) return km_slice(p, x, axis, begin, size, 1);
    km_shape shape = x->shape;
    shape.dims[axis] = size;
    return km_undecided(p, x->dtype, shape);
}

km_value *km_scatter_along(km_program *p, km_value *x, int depth, km_value *positions,
                           km_value *rows, km_scatter_mode mode)
{
    km_shape table = KM_SHAPE(km_shape_product(&x->shape, 0, depth),
                              km_shape_product(&x->shape, depth, km_rank(x)));
    return km_reshape(p, km_scatter(p, km_reshape(p, x, table), positions, rows, mode), x->shape);
}
