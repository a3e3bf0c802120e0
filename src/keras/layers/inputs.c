/* Reading the arguments of a layer's call. */
#include "keras/layers/layers.h"

km_arg km_pair(km_program *p, km_arg first, km_arg second)
{
    km_arg pair = km_list_arg(p, 2);
    pair.items[0] = first;
    pair.items[1] = second;
    return pair;
}

km_value *km_to_channels_last(km_call *call, km_value *x)
{
    return km_is_channels_first(call) ? km_move_axis(call->p, x, 1, -1) : x;
}

km_value *km_from_channels_last(km_call *call, km_value *x)
{
    return km_is_channels_first(call) ? km_move_axis(call->p, x, -1, 1) : x;
}

km_value *km_ranked_input(km_call *call, int rank)
{
    km_value *x = km_first_input(call)->value;
    if (rank ? km_rank(x) != rank : km_rank(x) == 0) {
        km_fail(KM_BAD_CONFIG, "expected an input with %d axes, found the shape %S",
                km_max(rank, 1), &x->shape);
    }
    return x;
}

km_value *km_float_input(km_call *call, int rank)
{
    km_value *x = rank ? km_ranked_input(call, rank) : km_first_input(call)->value;
    return km_cast(call->p, x, KM_FLOAT32);
}

km_value *km_mask_argument(km_call *call, int position, const char *keyword)
{
    const km_arg *mask = km_argument(call, position, keyword);
    return mask && mask->kind == KM_ARG_TENSOR ? km_cast(call->p, mask->value, KM_BOOL) : NULL;
}

bool km_flag_argument(km_call *call, int position, const char *keyword)
{
    const km_arg *flag = km_argument(call, position, keyword);
    if (flag && flag->kind != KM_ARG_BOOL && flag->kind != KM_ARG_INTEGER)
        km_fail(KM_BAD_CONFIG, "the argument %s must be true or false", keyword);
    return flag && flag->integer;
}

km_value *km_input_mask(km_call *call) { return km_first_input(call)->mask; }

int km_known_dim(const km_value *x, int axis)
{
    int size = km_dim(x, axis);
    if (size == KM_UNKNOWN) {
        km_fail(KM_BAD_CONFIG, "the size of axis %d must be known, but the shape is %S", axis,
                &x->shape);
    }
    return size;
}

const km_arg *km_input_list(km_call *call, int fewest, int most)
{
    const km_arg *list = km_argument(call, 0, "inputs");
    bool fits = list && list->kind == KM_ARG_LIST && list->count >= fewest && list->count <= most;
    if (!fits) {
        km_fail(KM_BAD_CONFIG, "expected a list of %s%d inputs", fewest < most ? "at least " : "",
                fewest);
    }
    km_arg *tensors = KM_NEW(call->p->arena, km_arg);
    *tensors = km_list_arg(call->p, list->count);
    for (int i = 0; i < list->count; i++) { /* a number or an array may be among them */
        const km_arg *item = &list->items[i];
        tensors->items[i] = item->value ? *item : km_tensor_arg(km_arg_tensor(call->p, item));
    }
    return tensors;
}

km_shape km_sizes_of_axes(const km_value *x, unsigned axes)
{
    km_shape shape = KM_SCALAR;
    for (int axis = 0; axis < km_rank(x); axis++)
        if (axes >> axis & 1) km_shape_append(&shape, km_known_dim(x, axis));
    return shape;
}
