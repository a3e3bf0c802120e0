/* Constants, weights and state. */
#include "cpu/internal.h"
#include "cpu/statics.h"

#include <string.h>

km_value *km_blank_constant(km_program *p, km_dtype dtype, km_shape shape)
{
    if (!km_shape_is_known(&shape))
        km_fail(KM_BAD_CONFIG, "a constant needs a known shape, not %S.", &shape);
    km_value *value = km_new_value(p, dtype, &shape);
    value->data = km_arena_take(p->arena, km_tensor_bytes(dtype, &shape) + 16, 1);
    value->is_constant = value->is_static = true;
    static const km_string empty = {0};
    for (int i = 0; dtype == KM_STRING && i < km_count(value); i++)
        ((const km_string **)value->data)[i] = &empty;
    return value;
}

km_value *km_constant(km_program *p, km_dtype dtype, km_shape shape, const void *data)
{
    km_value *value = km_blank_constant(p, dtype, shape);
    size_t bytes = km_tensor_bytes(dtype, &shape);
    if (bytes) memcpy(value->data, data, bytes);
    return value;
}

km_value *km_typed_scalar(km_program *p, km_dtype dtype, double value)
{
    km_value *scalar = km_blank_constant(p, dtype, KM_SCALAR);
    if (dtype == KM_FLOAT32) {
        *(float *)scalar->data = (float)value;
    } else if (dtype < KM_STRING) {
        int64_t integer = value >= 0x1p63   ? INT64_MAX
                          : value > -0x1p63 ? (int64_t)value
                                            : INT64_MIN;
        km_store_integer(dtype, scalar->data, 0, dtype == KM_BOOL ? value != 0 : integer);
    }
    return scalar;
}

km_value *km_scalar(km_program *p, float value) { return km_typed_scalar(p, KM_FLOAT32, value); }

km_value *km_fill(km_program *p, km_dtype dtype, km_shape shape, double value)
{
    return km_broadcast(p, km_typed_scalar(p, dtype, value), shape);
}

static void read_state(km_step *step)
{
    km_weight_read(*(km_weight **)step->options, step->outputs[0]->data);
}

static void prepare_assign(km_program *p, km_step *step)
{
    (void)p;
    km_weight_storage(*(km_weight **)step->options);
}

static void assign(km_step *step)
{
    const km_value *value = step->inputs[0];
    memcpy((*(km_weight **)step->options)->data, value->data,
           km_tensor_bytes(value->dtype, &value->shape));
}

km_value *km_read_weight(km_program *p, km_weight *weight)
{
    static const km_op op = {"read state", read_state, NULL, KM_OP_IMPURE};
    if (weight->is_state)
        return km_emit(p, &op, NULL, 0, &weight, sizeof(void *), weight->dtype, weight->shape);
    km_value *value = km_new_value(p, weight->dtype, &weight->shape);
    value->weight = weight;
    value->is_static = true;
    value->fingerprint = weight->version;
    if (!p->is_symbolic) km_list_add(p->arena, &p->root->leaves, value);
    return value;
}

void km_assign(km_program *p, km_weight *state, km_value *value)
{
    static const km_op op = {"write state", assign, prepare_assign, KM_OP_EFFECT};
    if (!km_shapes_agree(&state->shape, &value->shape))
        km_fail(KM_BAD_INPUT, "its state has shape %S, but this input gives %S.", &state->shape,
                &value->shape);
    value = km_cast(p, value, state->dtype);
    km_step_end(km_step_begin(p, &op, &value, 1, &state, sizeof(void *)));
}

km_value *km_shape_of(km_program *p, const km_value *x)
{
    /* Never runs. A result that depends on it depends on the batch, and cannot go in slices. */
    static const km_op op = {"shape"};
    km_value *sizes = km_constant(p, KM_INT32, KM_SHAPE(x->shape.rank), x->shape.dims);
    if (km_shape_is_known(&x->shape)) return sizes;
    km_value *partial = km_emit(p, &op, (km_value **)&x, 1, NULL, 0, KM_INT32, sizes->shape);
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (x->shape.dims[axis] != KM_UNKNOWN) ((int *)partial->data)[axis] = x->shape.dims[axis];
    return partial;
}

int64_t km_known_integer(const km_value *value, int index)
{
    bool is_known = (value->is_constant || value->is_partial) && value->dtype < KM_STRING;
    if (!is_known || index < 0 || index >= km_count(value)) return KM_UNKNOWN_ELEMENT;
    return km_load_integer(value->dtype, value->data, index);
}
