/* How masks pass through a call. As in Keras, a mask belongs to a tensor object. */
#include "keras/graph/graph.h"
#include "tensor/tensor.h"

void km_attach_masks(km_program *p, km_arg *input, const km_arg *mask)
{
    if (mask->kind == KM_ARG_TENSOR && input->kind == KM_ARG_TENSOR) {
        if (mask->value->dtype != KM_STRING) input->mask = km_cast(p, mask->value, KM_BOOL);
    } else if (mask->count && input->count) {
        for (int i = 0; i < km_min(mask->count, input->count); i++)
            km_attach_masks(p, &input->items[i], &mask->items[i]);
    } else if (mask->count) {
        km_attach_masks(p, input, mask->items);
    } else if (input->count) {
        km_attach_masks(p, input->items, mask);
    }
}

void km_store_mask(km_program *p, km_arg *tensor, const char *policy)
{
    if (!km_object_of(tensor)) {
        tensor->object = KM_NEW(p->arena, km_tensor_object);
        tensor->object->value = tensor->value;
        tensor->object->policy = policy;
    }
    tensor->object->mask = tensor->mask;
}

/* The mask that the tensor itself has, whatever a `mask` keyword says. */
static km_value *own_mask(const km_arg *tensor)
{
    const km_tensor_object *object = km_object_of(tensor);
    return object ? object->mask : tensor->mask;
}

static km_list tensors_in(const km_call *call, const km_arg *arg)
{
    km_list tensors = {0};
    if (arg) km_arg_flatten(call->p->arena, arg, &tensors);
    return tensors;
}

void km_take_masks(const km_call *call, km_arg *result)
{
    km_list outputs = tensors_in(call, result), inputs = tensors_in(call, &call->args);
    KM_EACH (km_arg, output, outputs) km_store_mask(call->p, output, km_policy_of(call->layer));
    km_arg_flatten(call->p->arena, &call->keywords, &inputs);
    KM_EACH (km_arg, input, inputs)
        if (km_object_of(input)) input->object->mask = NULL;
}

void km_settle_masks(const km_call *call, km_arg *result)
{
    km_list inputs = tensors_in(call, km_main_argument(call)), outputs = tensors_in(call, result);
    const km_arg *first = inputs.count ? inputs.items[0] : NULL;
    km_value *given = first ? first->mask : NULL;
    km_value *passed = given && km_keras_has(call, KM_MASK_KEYWORD_STOPS) ? own_mask(first) : given;
    unsigned keeps =
        km_keras_has(call, KM_HAS_NEWER_MASK_SUPPORT) ? KM_KEEPS_MASK_3 : KM_KEEPS_MASK_2;
    KM_EACH (km_arg, output, outputs) {
        if (given && output->mask == given)
            output->mask = km_object_of(output) ? own_mask(output) : passed;
        if (!output->mask && call->layer->kind->flags & keeps) output->mask = passed;
        km_store_mask(call->p, output, km_policy_of(call->layer));
    }
}
