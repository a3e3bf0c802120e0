/*
 * Layers that join a list of inputs. Keras 2 keeps a step that every mask keeps. Keras 3 first
 * kept no mask, and now keeps a step that any mask keeps, where an input with none keeps them all.
 */
#include "keras/layers/layers.h"

/* Either mask may be NULL. */
static km_value *joint_mask(km_call *call, km_value *first, km_value *second)
{
    if (km_keras_has(call, KM_LISTS_PASS_NO_MASK)) return NULL;
    if (first && second)
        return km_binary(call->p, km_keras_has(call, KM_MERGE_KEEPS_ANY_STEP) ? KM_OR : KM_AND,
                         first, second);
    return km_keras_has(call, KM_MERGE_KEEPS_ANY_STEP) ? NULL : first ? first : second;
}

/* `x` where its mask holds, else `other`. */
static km_value *unless_masked(km_program *p, const km_arg *x, km_value *other)
{
    if (!x->mask || km_rank(x->mask) >= km_rank(x->value)) return x->value;
    return km_select(p, km_expand_dims(p, x->mask, -1), x->value, other);
}

/* A masked step may take no part in a product, a maximum or a minimum. */
static km_value *merge_pair(km_call *call, km_scalar_op kind, km_arg a, km_arg b)
{
    km_program *p = call->p;
    if (km_keras_has(call, KM_MERGE_SKIPS_MASKED_STEPS) && (a.mask || b.mask)) {
        if (kind == KM_MULTIPLY) {
            km_value *one = km_typed_scalar(p, a.value->dtype, 1);
            a.value = unless_masked(p, &a, one);
            b.value = unless_masked(p, &b, one);
        } else if (kind == KM_MAXIMUM || kind == KM_MINIMUM) {
            b.value = unless_masked(p, &b, a.value);
            a.value = unless_masked(p, &a, b.value);
        }
    }
    return km_binary(p, kind, a.value, b.value);
}

static km_arg merge(km_call *call, km_scalar_op kind)
{
    km_program *p = call->p;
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
    if (kind == KM_MULTIPLY && result.mask && km_keras_has(call, KM_MERGE_SKIPS_MASKED_STEPS))
        result.value = unless_masked(p, &result, km_typed_scalar(p, result.value->dtype, 0));
    return result;
}

static km_arg lower_average(km_call *call)
{
    km_arg sum = merge(call, KM_ADD);
    float count = (float)km_input_list(call, 1, INT32_MAX)->count;
    return km_masked_arg(km_divide(call->p, sum.value, km_scalar(call->p, count)), sum.mask);
}

static km_arg lower_merge(km_call *call) { return merge(call, call->layer->kind->variant); }

/* Keras spreads each mask over the last axis, joins them, and then reduces that axis. */
static km_value *concatenated_mask(km_call *call, const km_arg *inputs, int axis)
{
    km_program *p = call->p;
    km_reduction reduction = km_keras_has(call, KM_MERGE_KEEPS_ANY_STEP) ? KM_MAX : KM_MIN;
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

static km_arg lower_concatenate(km_call *call)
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
    is_masked &= !km_keras_has(call, KM_LISTS_PASS_NO_MASK);
    km_value *joined = km_concat(p, parts, inputs->count, axis);
    return km_masked_arg(joined, is_masked ? concatenated_mask(call, inputs, axis) : NULL);
}

static km_arg lower_dot(km_call *call)
{
    km_program *p = call->p;
    const km_arg *inputs = km_input_list(call, 2, 2);
    int axes[2];
    km_option_integers(call, "axes", 2, -1, axes);
    km_value *operands[2];
    char terms[2][KM_MAX_RANK + 1] = {"b", "b"};
    char result[2 * KM_MAX_RANK] = "b";
    int result_rank = 1;
    for (int i = 0; i < 2; i++) {
        km_value *x = inputs->items[i].value;
        int summed = km_axis(axes[i], km_rank(x));
        if (summed == 0) km_refuse_option(call, "axes", "axes other than the batch");
        for (int axis = 1; axis < km_rank(x); axis++) {
            terms[i][axis] = (char)(axis == summed ? 's' : 'A' + result_rank);
            if (axis != summed) result[result_rank++] = terms[i][axis];
        }
        if (km_option_flag(call, "normalize", false))
            x = km_unit_length(p, x, 1U << summed,
                               km_keras_has(call, KM_DOT_BOUNDS_NORM) ? 1e-14F : 1e-12F);
        operands[i] = x;
    }
    const char *equation = km_format(p->arena, "%s,%s->%s", terms[0], terms[1], result);
    km_value *y = km_einsum(p, equation, operands[0], operands[1]);
    return km_tensor_arg(result_rank == 1 ? km_expand_dims(p, y, 1) : y);
}

static const km_layer_kind LAYERS[] = {
    {"Add", lower_merge, KM_ADD, 0, ""},
    {"Subtract", lower_merge, KM_SUBTRACT, 0, ""},
    {"Multiply", lower_merge, KM_MULTIPLY, 0, ""},
    {"Average", lower_average, 0, 0, ""},
    {"Maximum", lower_merge, KM_MAXIMUM, 0, ""},
    {"Minimum", lower_merge, KM_MINIMUM, 0, ""},
    {"Concatenate", lower_concatenate, 0, 0, "axis"},
    {0},
};
const km_feature km_merging_layers = {km_layers_role, LAYERS, "Merging"};

static const km_layer_kind DOT[] = {
    {"Dot", lower_dot, 0, 0, "axes normalize"},
    {0},
};
const km_feature km_dot_layers = {km_layers_role, DOT, "Merging"};
