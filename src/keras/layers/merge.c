/*
 * Layers that join a list of inputs. Keras 2 keeps a step that every mask keeps; Keras 3 keeps one
 * that any mask keeps, where an input with no mask keeps them all.
 */
#include "keras/layers/layers.h"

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
        tensors->items[i] = km_masked_arg(km_arg_tensor(call->p, item), item->mask);
    }
    return tensors;
}

/* Either mask may be NULL. */
static km_value *joint_mask(km_call *call, km_value *first, km_value *second)
{
    if (first && second)
        return km_binary(call->p, km_is_keras3(call) ? KM_OR : KM_AND, first, second);
    return km_is_keras3(call) ? NULL : first ? first : second;
}

/* `x` where its mask holds, else `other`. */
static km_value *unless_masked(km_program *p, const km_arg *x, km_value *other)
{
    if (!x->mask || km_rank(x->mask) >= km_rank(x->value)) return x->value;
    return km_select(p, km_expand_dims(p, x->mask, -1), x->value, other);
}

/* In Keras 3 a masked step takes no part in a product, a maximum or a minimum. */
static km_value *merge_pair(km_call *call, km_binary_kind kind, km_arg a, km_arg b)
{
    km_program *p = call->p;
    if (km_is_keras3(call) && (a.mask || b.mask)) {
        if (kind == KM_MULTIPLY) {
            km_value *one = km_typed_scalar(p, a.value->dtype, 1);
            a.value = unless_masked(p, &a, one);
            b.value = unless_masked(p, &b, one);
        } else if (kind == KM_MAXIMUM || kind == KM_MINIMUM) {
            b.value = unless_masked(p, &b, a.value);
            a.value = unless_masked(p, &a, b.value);
        }
    }
    return km_binary(p, kind == KM_DIVIDE ? KM_ADD : kind, a.value, b.value);
}

km_arg km_lower_merge(km_call *call)
{
    km_program *p = call->p;
    km_binary_kind kind = (km_binary_kind)call->layer->kind->variant;
    bool is_pair = kind == KM_SUBTRACT;
    const km_arg *inputs = km_input_list(call, 1 + is_pair, is_pair ? 2 : INT32_MAX);
    int rank = 0;
    for (int i = 0; i < inputs->count; i++) rank = km_max(rank, km_rank(inputs->items[i].value));
    km_arg result = {0};
    for (int i = 0; i < inputs->count; i++) {
        km_arg x = inputs->items[i];
        while (km_rank(x.value) && km_rank(x.value) < rank) /* batches line up, not last axes */
            x = km_tensor_arg(km_expand_dims(p, x.value, 1));
        result = i == 0 ? x
                        : km_masked_arg(merge_pair(call, kind, result, x),
                                        joint_mask(call, result.mask, x.mask));
    }
    if (kind == KM_MULTIPLY && result.mask && km_is_keras3(call))
        result.value = unless_masked(p, &result, km_typed_scalar(p, result.value->dtype, 0));
    if (kind == KM_DIVIDE)
        result.value = km_divide(p, result.value, km_scalar(p, (float)inputs->count));
    return result;
}

/* Keras spreads each mask over the last axis, joins them, and then reduces that axis. */
static km_value *concatenated_mask(km_call *call, const km_arg *inputs, int axis)
{
    km_program *p = call->p;
    km_reduction reduction = km_is_keras3(call) ? KM_MAX : KM_MIN;
    km_value **masks = KM_ARRAY(p->arena, km_value *, inputs->count);
    for (int i = 0; i < inputs->count; i++) {
        km_shape shape = inputs->items[i].value->shape;
        km_value *mask = inputs->items[i].mask;
        shape.dims[shape.rank - 1] = 1;
        if (!mask)
            mask = km_typed_scalar(p, KM_BOOL, 1);
        else if (km_rank(mask) < shape.rank)
            mask = km_expand_dims(p, mask, -1);
        else
            mask = km_reduce(p, reduction, mask, km_last_axis(mask), true);
        masks[i] = km_broadcast(p, mask, shape);
    }
    km_value *joined = km_concat(p, masks, inputs->count, axis);
    return km_reduce(p, reduction, joined, km_last_axis(joined), false);
}

km_arg km_lower_concatenate(km_call *call)
{
    km_program *p = call->p;
    const km_arg *inputs = km_input_list(call, 1, INT32_MAX);
    int axis = km_option_integer(call, "axis", -1);
    km_value **parts = KM_ARRAY(p->arena, km_value *, inputs->count);
    bool is_masked = false;
    for (int i = 0; i < inputs->count; i++) {
        parts[i] = inputs->items[i].value;
        is_masked |= inputs->items[i].mask != NULL;
    }
    km_value *joined = km_concat(p, parts, inputs->count, axis);
    return km_masked_arg(joined, is_masked ? concatenated_mask(call, inputs, axis) : NULL);
}
