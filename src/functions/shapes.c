/* Reading shapes, and rearranging one tensor. */
#include "functions/function.h"
#include "tensor/complex.h"

/* ---- Shapes as values ---- */

static km_value *shape_tensor(km_fn *f)
{
    return km_cast(f->p, km_shape_of(f->p, km_fn_tensor(f, KM_FIRST)),
                   km_fn_dtype(f, "out_type", KM_INT32));
}

static km_value *shape_tensors(km_fn *f)
{
    const km_arg *tensors = km_fn_arg(f, KM_FIRST);
    if (tensors->kind != KM_ARG_LIST) km_fn_refuse(f, KM_FIRST, "a list of tensors");
    km_arg list = *tensors;
    f->result = km_list_arg(f->p, list.count);
    for (int i = 0; i < list.count; i++) {
        km_fn_set(f, KM_FIRST, list.items[i]);
        f->result.items[i] = km_tensor_arg(shape_tensor(f));
    }
    return NULL;
}

static km_value *joint_shape(km_fn *f)
{
    km_shape first = km_fn_shape(f, KM_FIRST), second = km_fn_shape(f, KM_SECOND);
    km_shape joint = km_broadcast_shapes(&first, &second);
    km_value *sizes = km_shape_is_known(&joint)
                          ? km_constant(f->p, KM_INT32, KM_SHAPE(joint.rank), joint.dims)
                          : km_shape_of(f->p, km_undecided(f->p, KM_BOOL, joint));
    return km_cast(f->p, sizes, km_fn_indices(f, KM_FIRST)->dtype);
}

/* A tuple of numbers, with a scalar tensor for each size that only a plan knows. */
static km_value *shape_tuple(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    f->result = km_list_arg(f->p, km_rank(x));
    f->result.is_tuple = true;
    for (int axis = 0; axis < km_rank(x); axis++) {
        int size = km_dim(x, axis);
        f->result.items[axis] = km_integer_arg(size);
        if (size == KM_UNKNOWN)
            f->result.items[axis] = km_tensor_arg(km_element_at(f->p, km_shape_of(f->p, x), axis));
    }
    return NULL;
}

static km_value *element_count(km_fn *f)
{
    km_value *sizes = km_shape_of(f->p, km_fn_tensor(f, KM_FIRST));
    return km_cast(f->p, km_reduce(f->p, KM_PRODUCT, sizes, 1, false),
                   km_fn_dtype(f, "out_type", KM_INT32));
}

static km_value *rank_number(km_fn *f)
{
    int rank = km_rank(km_fn_tensor(f, KM_FIRST));
    if (f->library == KM_TENSORFLOW) return km_typed_scalar(f->p, KM_INT32, rank);
    f->result = km_integer_arg(rank);
    return NULL;
}

static km_value *dtype_name(km_fn *f)
{
    f->result =
        (km_arg){.kind = KM_ARG_STRING, .text = km_dtype_name(km_fn_tensor(f, KM_FIRST)->dtype)};
    return NULL;
}

/* ---- Keeping the order of the elements ---- */

/* TensorFlow finds the size for a -1 even beside a 0, by leaving out the zeros on both sides. */
static km_value *reshape_empty(km_program *p, km_value *x, km_shape shape, int inferred)
{
    int elements = 1, others = 1;
    for (int axis = 0; axis < km_rank(x); axis++)
        if (km_dim(x, axis)) elements = km_size_times(elements, km_dim(x, axis));
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] && axis != inferred) others = km_size_times(others, shape.dims[axis]);
    shape.dims[inferred] = km_size_over(elements, others);
    return km_reshape(p, x, shape);
}

static km_value *reshape(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_integers sizes = km_fn_integers(f, KM_SECOND);
    km_shape shape = KM_SCALAR;
    int inferred = -1;
    for (int i = 0; i < sizes.count; i++) {
        if (sizes.values[i] == -1 && inferred >= 0) km_fn_refuse(f, KM_SECOND, "at most one -1");
        if (sizes.values[i] == -1) inferred = i;
        km_shape_append(&shape, inferred == i ? KM_UNKNOWN : km_as_size(sizes.values[i]));
    }
    if (inferred < 0) return km_reshape(f->p, x, shape);
    for (int axis = 0; axis < shape.rank; axis++)
        if (!shape.dims[axis]) return reshape_empty(f->p, x, shape, inferred);
    return km_reshape_inferring(f->p, x, shape, inferred);
}

/* Its point is to tell later layers the sizes that shape inference lost. */
static km_value *ensure_shape(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    const km_arg *sizes = km_fn_arg(f, KM_SECOND);
    if (sizes->kind == KM_ARG_NONE) return x;
    if (sizes->kind != KM_ARG_LIST || sizes->count != km_rank(x))
        km_fn_refuse(f, KM_SECOND, km_format(f->p->arena, "the shape %S", &x->shape));
    km_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (sizes->items[axis].kind == KM_ARG_NONE || sizes->items[axis].integer == -1) continue;
        int size = km_as_size(km_fn_element(f, KM_SECOND, &sizes->items[axis]));
        if (!km_sizes_agree(size, shape.dims[axis]))
            km_fn_refuse(f, KM_SECOND, km_format(f->p->arena, "the shape %S", &x->shape));
        if (size != KM_UNKNOWN) shape.dims[axis] = size;
    }
    return km_shapes_equal(&shape, &x->shape) ? x : km_reshape(f->p, x, shape);
}

static km_value *flatten_from(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_fn_need_rank(f, x, f->variant, KM_MAX_RANK);
    return km_merge_axes(f->p, x, f->variant, km_rank(x));
}

static km_value *expand_dims(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int rank = km_rank(x) + km_fn_integers(f, "axis").count;
    if (rank > KM_MAX_RANK) km_fn_need_rank(f, x, 0, km_rank(x) - 1);
    unsigned axes = km_fn_axes(f, "axis", rank);
    for (int axis = 0; axis < rank; axis++)
        if (axes >> axis & 1) x = km_expand_dims(f->p, x, axis);
    return x;
}

/* With no axis named, whether an unknown size goes depends on the input: it stays for now. */
static km_value *squeeze(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    unsigned axes = km_fn_axes(f, "axis", km_rank(x));
    bool takes_all = !km_fn_given(f, "axis") || (!axes && f->library == KM_TENSORFLOW);
    for (int axis = km_rank(x); axis-- > 0;)
        if (takes_all ? km_dim(x, axis) == 1 : axes >> axis & 1) x = km_squeeze(f->p, x, axis);
    if (!takes_all || km_shape_is_known(&x->shape)) return x;
    return km_undecided(f->p, x->dtype, x->shape); /* so the batch is never run in slices */
}

/* ---- Reordering ---- */

static km_value *transpose(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int rank = km_rank(x), order[KM_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) order[axis] = rank - 1 - axis;
    if (km_fn_given(f, KM_SECOND)) {
        km_integers axes = km_fn_axis_list(f, KM_SECOND);
        if (axes.count != rank || km_fn_axes(f, KM_SECOND, rank) != (1U << rank) - 1)
            km_fn_refuse(f, KM_SECOND, km_format(f->p->arena, "each of the %d axes once", rank));
        for (int axis = 0; axis < rank; axis++) order[axis] = km_axis(axes.values[axis], rank);
    }
    return km_transpose(f->p, km_fn_flag(f, "conjugate") ? km_conjugate(f->p, x) : x, order);
}

static km_value *swapped(km_program *p, km_value *x, int first, int second)
{
    int order[KM_MAX_RANK];
    for (int axis = 0; axis < KM_MAX_RANK; axis++)
        order[axis] = axis == first ? second : axis == second ? first : axis;
    return km_transpose(p, x, order);
}

/* When no axis moves, Keras returns the very tensor, and so its mask. */
static km_value *moved_or_kept(km_fn *f, km_value *y)
{
    f->result = *km_fn_arg(f, KM_FIRST);
    return y == f->result.value ? NULL : y;
}

static km_value *swap_axes(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int first = km_fn_axis(f, "axis1", km_rank(x)), second = km_fn_axis(f, "axis2", km_rank(x));
    return moved_or_kept(f, swapped(f->p, x, first, second));
}

static km_value *move_axes(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int rank = km_rank(x), order[KM_MAX_RANK] = {0};
    km_integers from = km_fn_integers(f, "source"), to = km_fn_integers(f, "destination");
    unsigned moved = km_fn_axes(f, "source", rank), placed = km_fn_axes(f, "destination", rank);
    if (from.count != to.count || __builtin_popcount(moved) != from.count ||
        __builtin_popcount(placed) != to.count)
        km_fn_refuse(f, "destination", "a different place for each source axis");
    for (int i = 0; i < to.count; i++)
        order[km_axis(to.values[i], rank)] = km_axis(from.values[i], rank);
    for (int axis = 0, source = 0; axis < rank; axis++) {
        if (placed >> axis & 1) continue;
        while (moved >> source & 1) source++;
        order[axis] = source++;
    }
    return moved_or_kept(f, km_transpose(f->p, x, order));
}

static km_value *flip(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    unsigned axes = km_fn_axes(f, "axis", km_rank(x));
    for (int axis = 0; axis < km_rank(x); axis++)
        if (axes >> axis & 1) x = km_reverse(f->p, x, axis);
    return x;
}

/* The graph op of TensorFlow 0.x has a bool for each axis. */
static km_value *flip_marked(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_integers marks = km_fn_integers(f, KM_SECOND);
    if (marks.count != km_rank(x)) km_fn_refuse(f, KM_SECOND, "a bool for each axis");
    for (int axis = 0; axis < marks.count; axis++)
        if (marks.values[axis]) x = km_reverse(f->p, x, axis);
    return x;
}

static km_value *rotate(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int rank = km_rank(x), turns = km_fn_integer(f, "k") & 3;
    int first = km_axis(f->variant, rank), second = km_axis(f->variant + 1, rank);
    if (km_fn_given(f, "axes")) {
        km_integers plane = km_fn_integers(f, "axes");
        if (plane.count != 2) km_fn_refuse(f, "axes", "two axes");
        first = km_axis(plane.values[0], rank);
        second = km_axis(plane.values[1], rank);
    }
    if (first == second) km_fn_refuse(f, "axes", "two different axes");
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
    km_value *x = km_fn_tensor(f, KM_FIRST);
    return km_broadcast(f->p, x, km_fn_shape(f, KM_SECOND));
}

static const km_function FUNCTIONS[] = {
    {"tf.shape K.shape raw.Shape", "input|x out_type", shape_tensor},
    {"v1.shape", "input ~name out_type", shape_tensor},
    {"tf.shape_n raw.ShapeN", "input out_type", shape_tensors},
    {"tf.broadcast_dynamic_shape raw.BroadcastArgs", "shape_x|s0 shape_y|s1", joint_shape},
    {"ops.shape K.int_shape", "x", shape_tuple},
    {"ops.size tf.size raw.Size", "x|input out_type", element_count},
    {"ops.ndim tf.rank K.ndim raw.Rank", "x|input", rank_number},
    {"ops.dtype K.dtype", "x", dtype_name},
    {"ops.reshape", "x newshape|new_shape", reshape},
    {"tf.reshape K.reshape raw.Reshape", "tensor|x shape", reshape},
    {"tf.ensure_shape raw.EnsureShape", "x|input shape", ensure_shape},
    {"ops.ravel K.flatten", "x", flatten_from, 0},
    {"K.batch_flatten", "x", flatten_from, 1},
    {"ops.expand_dims tf.expand_dims raw.ExpandDims", "x|input axis|dim", expand_dims},
    {"K.expand_dims", "x axis|dim=-1", expand_dims},
    {"ops.squeeze tf.squeeze K.squeeze raw.Squeeze", "x|input axis|squeeze_dims ~name", squeeze},
    {"ops.transpose K.transpose K.permute_dimensions", "x axes|pattern", transpose},
    {"tf.transpose raw.Transpose", "a|x perm conjugate", transpose},
    {"raw.ConjugateTranspose", "x perm #conjugate=true", transpose},
    {"ops.swapaxes", "x axis1 axis2", swap_axes},
    {"tf.matrix_transpose tf.linalg.transpose", "a ~name !conjugate #axis1=-2 #axis2=-1",
     swap_axes},
    {"tf.image.transpose", "image #axis1=-3 #axis2=-2", swap_axes},
    {"ops.moveaxis", "x source destination", move_axes},
    {"ops.flip tf.reverse K.reverse v1.reverse_v2 raw.ReverseV2", "x|tensor axis|axes", flip},
    {"raw.Reverse", "tensor dims", flip_marked},
    {"ops.flipud", "x #axis=0", flip},
    {"ops.fliplr", "x #axis=1", flip},
    {"tf.image.flip_up_down", "image #axis=-3", flip},
    {"tf.image.flip_left_right", "image #axis=-2", flip},
    {"ops.rot90", "array k=1 axes", rotate, 0},
    {"tf.image.rot90", "image k=1", rotate, -3},
    {"ops.broadcast_to tf.broadcast_to raw.BroadcastTo", "x|input shape", broadcast_to},
    {0},
};
const km_feature km_shape_functions = {km_functions_role, FUNCTIONS};
