/* Reading shapes, and rearranging one tensor. */
#include "functions/function.h"

km_value *km_merge_axes(km_program *p, km_value *x, int from, int to)
{
    km_shape shape = x->shape;
    int size = km_shape_product(&shape, from, to);
    for (int axis = from; axis < to; axis++) km_shape_remove(&shape, from);
    km_shape_insert(&shape, from, size);
    return km_reshape(p, x, shape);
}

km_value *km_flattened(km_program *p, km_value *x) { return km_merge_axes(p, x, 0, km_rank(x)); }

km_value *km_along_axis(km_program *p, km_value *x, int axis, int rank)
{
    while (km_rank(x) < rank - axis) x = km_expand_dims(p, x, -1);
    return x;
}

/* ---- Shapes as values ---- */

static km_value *shape_tensor(km_fn *f)
{
    return km_cast(f->p, km_shape_of(f->p, km_fn_tensor(f, 0)), km_fn_dtype(f, 1, KM_INT32));
}

/* A tuple of numbers, with a scalar tensor for each size that only a plan knows. */
static km_value *shape_tuple(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    f->result = km_list_arg(f->p, km_rank(x));
    f->result.is_tuple = true;
    for (int axis = 0; axis < km_rank(x); axis++) {
        int size = km_dim(x, axis);
        f->result.items[axis] = (km_arg){.kind = KM_ARG_INTEGER, .integer = size, .number = size};
        if (size != KM_UNKNOWN) continue;
        km_value *entry = km_slice(f->p, km_shape_of(f->p, x), 0, axis, 1, 1);
        f->result.items[axis] = km_tensor_arg(km_squeeze(f->p, entry, 0));
    }
    return NULL;
}

static km_value *element_count(km_fn *f)
{
    km_value *sizes = km_shape_of(f->p, km_fn_tensor(f, 0));
    return km_cast(f->p, km_reduce(f->p, KM_PRODUCT, sizes, 1, false), km_fn_dtype(f, 1, KM_INT32));
}

static km_value *rank_number(km_fn *f)
{
    int rank = km_rank(km_fn_tensor(f, 0));
    if (f->library == KM_TENSORFLOW) return km_typed_scalar(f->p, KM_INT32, rank);
    f->result = (km_arg){.kind = KM_ARG_INTEGER, .integer = rank, .number = rank};
    return NULL;
}

static km_value *dtype_name(km_fn *f)
{
    f->result = (km_arg){.kind = KM_ARG_STRING, .text = km_dtype_name(km_fn_tensor(f, 0)->dtype)};
    return NULL;
}

/* ---- Keeping the order of the elements ---- */

static km_value *reshape(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    km_integers sizes = km_fn_integers(f, 1);
    km_shape shape = KM_SCALAR;
    int inferred = -1;
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.values[i] == -1 && inferred >= 0) km_fn_refuse(f, 1, "at most one -1");
        if (sizes.values[i] == -1) inferred = i;
        km_shape_append(&shape, inferred == i ? KM_UNKNOWN : km_as_size(sizes.values[i]));
    }
    return inferred < 0 ? km_reshape(f->p, x, shape)
                        : km_reshape_inferring(f->p, x, shape, inferred);
}

/* Its point is to tell later layers the sizes that shape inference lost. */
static km_value *ensure_shape(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    const km_arg *sizes = &f->slots[1];
    if (sizes->kind != KM_ARG_LIST || sizes->count != km_rank(x))
        km_fn_refuse(f, 1, km_format(f->p->arena, "the shape %S", &x->shape));
    km_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (sizes->items[axis].kind == KM_ARG_NONE) continue;
        int size = km_as_size(km_fn_element(f, 1, &sizes->items[axis]));
        if (!km_sizes_agree(size, shape.dims[axis]))
            km_fn_refuse(f, 1, km_format(f->p->arena, "the shape %S", &x->shape));
        if (size != KM_UNKNOWN) shape.dims[axis] = size;
    }
    return km_shapes_equal(&shape, &x->shape) ? x : km_reshape(f->p, x, shape);
}

static km_value *flatten_from(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    km_fn_need_rank(f, x, f->variant, KM_MAX_RANK);
    return km_merge_axes(f->p, x, f->variant, km_rank(x));
}

static km_value *expand_dims(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    int rank = km_rank(x) + km_fn_integers(f, 1).count;
    if (rank > KM_MAX_RANK) km_fn_need_rank(f, x, 0, km_rank(x) - 1);
    unsigned axes = km_fn_axes(f, 1, rank);
    for (int axis = 0; axis < rank; axis++)
        if (axes >> axis & 1) x = km_expand_dims(f->p, x, axis);
    return x;
}

/* With no axis named, whether an unknown size goes depends on the input: it stays for now. */
static km_value *squeeze(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    unsigned axes = km_fn_axes(f, 1, km_rank(x));
    bool takes_all = !km_fn_given(f, 1) || (!axes && f->library == KM_TENSORFLOW);
    for (int axis = km_rank(x); axis-- > 0;)
        if (takes_all ? km_dim(x, axis) == 1 : axes >> axis & 1) x = km_squeeze(f->p, x, axis);
    if (!takes_all || km_shape_is_known(&x->shape)) return x;
    return km_unknown_value(f->p, x->dtype, x->shape); /* so the batch is never run in slices */
}

/* ---- Reordering ---- */

static km_value *transpose(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    int rank = km_rank(x), order[KM_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) order[axis] = rank - 1 - axis;
    if (km_fn_given(f, 1)) {
        km_integers axes = km_fn_integers(f, 1);
        if (axes.count != rank || km_fn_axes(f, 1, rank) != (1U << rank) - 1)
            km_fn_refuse(f, 1, km_format(f->p->arena, "each of the %d axes once", rank));
        for (int axis = 0; axis < rank; axis++) order[axis] = km_axis(axes.values[axis], rank);
    }
    return km_transpose(f->p, x, order);
}

static km_value *swapped(km_program *p, km_value *x, int first, int second)
{
    int order[KM_MAX_RANK];
    for (int axis = 0; axis < KM_MAX_RANK; axis++)
        order[axis] = axis == first ? second : axis == second ? first : axis;
    return km_transpose(p, x, order);
}

static km_value *swap_axes(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    return swapped(f->p, x, km_fn_axis(f, 1, km_rank(x)), km_fn_axis(f, 2, km_rank(x)));
}

static km_value *move_axes(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    int rank = km_rank(x), order[KM_MAX_RANK] = {0};
    km_integers from = km_fn_integers(f, 1), to = km_fn_integers(f, 2);
    unsigned moved = km_fn_axes(f, 1, rank), placed = km_fn_axes(f, 2, rank);
    if (from.count != to.count || __builtin_popcount(moved) != from.count ||
        __builtin_popcount(placed) != to.count)
        km_fn_refuse(f, 2, "a different place for each source axis");
    for (int i = 0; i < to.count; i++)
        order[km_axis(to.values[i], rank)] = km_axis(from.values[i], rank);
    for (int axis = 0, source = 0; axis < rank; axis++) {
        if (placed >> axis & 1) continue;
        while (moved >> source & 1) source++;
        order[axis] = source++;
    }
    return km_transpose(f->p, x, order);
}

static km_value *flip(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    unsigned axes = km_fn_axes(f, 1, km_rank(x));
    for (int axis = 0; axis < km_rank(x); axis++)
        if (axes >> axis & 1) x = km_reverse(f->p, x, axis);
    return x;
}

static km_value *rotate(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    int rank = km_rank(x), turns = km_fn_integer(f, 1) & 3;
    int first = km_axis(f->variant, rank), second = km_axis(f->variant + 1, rank);
    if (km_fn_given(f, 2)) {
        km_integers plane = km_fn_integers(f, 2);
        if (plane.count != 2) km_fn_refuse(f, 2, "two axes");
        first = km_axis(plane.values[0], rank);
        second = km_axis(plane.values[1], rank);
    }
    if (first == second) km_fn_refuse(f, 2, "two different axes");
    /* With TensorFlow as its backend, Keras scrambles these. */
    if (f->library == KM_KERAS_OPS && turns == 2 &&
        !km_sizes_agree(km_dim(x, first), km_dim(x, second)))
        km_fail(KM_UNSUPPORTED,
                "Keras's backends disagree on half a turn of a plane that is not square");
    if (turns == 1 || turns == 2) x = km_reverse(f->p, x, second);
    if (turns >= 2) x = km_reverse(f->p, x, first);
    return turns % 2 ? swapped(f->p, x, first, second) : x;
}

static km_value *broadcast_to(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    return km_broadcast(f->p, x, km_fn_shape(f, 1));
}

const km_function km_shape_functions[] = {
    {"tf.shape K.shape raw.Shape", "input|x out_type", shape_tensor},
    {"v1.shape", "input ~name out_type", shape_tensor},
    {"ops.shape K.int_shape", "x", shape_tuple},
    {"ops.size tf.size raw.Size", "x|input out_type", element_count},
    {"ops.ndim tf.rank K.ndim raw.Rank", "x|input", rank_number},
    {"ops.dtype K.dtype", "x", dtype_name},
    {"ops.reshape", "x newshape|new_shape", reshape},
    {"tf.reshape K.reshape raw.Reshape", "tensor|x shape", reshape},
    {"tf.ensure_shape", "x shape", ensure_shape},
    {"ops.ravel K.flatten", "x", flatten_from, 0},
    {"K.batch_flatten", "x", flatten_from, 1},
    {"ops.expand_dims tf.expand_dims raw.ExpandDims", "x|input axis|dim", expand_dims},
    {"K.expand_dims", "x axis|dim=-1", expand_dims},
    {"ops.squeeze tf.squeeze K.squeeze raw.Squeeze", "x|input axis|squeeze_dims ~name", squeeze},
    {"ops.transpose K.transpose K.permute_dimensions", "x axes|pattern", transpose},
    {"tf.transpose raw.Transpose", "a|x perm !conjugate", transpose},
    {"ops.swapaxes", "x axis1 axis2", swap_axes},
    {"tf.matrix_transpose tf.linalg.transpose", "a ~name !conjugate =-2 =-1", swap_axes},
    {"tf.image.transpose", "image =-3 =-2", swap_axes},
    {"ops.moveaxis", "x source destination", move_axes},
    {"ops.flip tf.reverse K.reverse v1.reverse_v2 raw.ReverseV2", "x|tensor axis|axes", flip},
    {"ops.flipud", "x =0", flip},
    {"ops.fliplr", "x =1", flip},
    {"tf.image.flip_up_down", "image =-3", flip},
    {"tf.image.flip_left_right", "image =-2", flip},
    {"ops.rot90", "array k=1 axes", rotate, 0},
    {"tf.image.rot90", "image k=1", rotate, -3},
    {"ops.broadcast_to tf.broadcast_to raw.BroadcastTo", "x|input shape", broadcast_to},
    {0}};
