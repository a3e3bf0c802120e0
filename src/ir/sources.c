/* Values that start from nothing: constants, weights, state, random numbers and shapes. */
#include "ir/build.h"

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
    } else if (km_is_real(dtype)) {
        int64_t integer = value >= 0x1p63   ? INT64_MAX
                          : value > -0x1p63 ? (int64_t)value
                                            : INT64_MIN;
        km_store_integer(dtype, scalar->data, 0, dtype == KM_BOOL ? value != 0 : integer);
    }
    return scalar;
}

km_value *km_scalar(km_program *p, float value) { return km_typed_scalar(p, KM_FLOAT32, value); }

km_value *km_read_weight(km_program *p, km_weight *weight)
{
    if (weight->is_state)
        return km_emit(p, KM_READ_STATE, NULL, 0, KM_ATTRIBUTES(weight), weight->dtype,
                       weight->shape);
    km_value *value = km_new_value(p, weight->dtype, &weight->shape);
    value->weight = weight;
    value->is_static = true;
    value->fingerprint = weight->version;
    if (!p->is_symbolic) km_list_add(p->arena, &p->root->leaves, value);
    return value;
}

void km_assign(km_program *p, km_weight *state, km_value *value)
{
    if (!km_shapes_agree(&state->shape, &value->shape))
        km_fail(KM_BAD_INPUT, "its state has shape %S, but this input gives %S.", &state->shape,
                &value->shape);
    value = km_cast(p, value, state->dtype);
    km_step_end(km_step_begin(p, KM_WRITE_STATE, &value, 1, KM_ATTRIBUTES(state)));
}

km_value *km_random(km_program *p, km_stream *stream, km_distribution distribution, km_shape shape)
{
    km_drawing drawing = {stream, distribution};
    return km_emit(p, KM_RANDOM, NULL, 0, KM_ATTRIBUTES(drawing), KM_FLOAT32, shape);
}

km_value *km_undecided(km_program *p, km_dtype dtype, km_shape shape)
{
    return km_emit(p, KM_UNDECIDED, NULL, 0, KM_NO_ATTRIBUTES, dtype, shape);
}

km_value *km_shape_of(km_program *p, const km_value *x)
{
    km_value *sizes = km_constant(p, KM_INT32, KM_SHAPE(x->shape.rank), x->shape.dims);
    if (km_shape_is_known(&x->shape)) return sizes;
    /* A result that depends on this step depends on the batch, and cannot go in slices. */
    km_value *partial =
        km_emit(p, KM_SHAPE_OF, (km_value **)&x, 1, KM_NO_ATTRIBUTES, KM_INT32, sizes->shape);
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (x->shape.dims[axis] != KM_UNKNOWN) ((int *)partial->data)[axis] = x->shape.dims[axis];
    return partial;
}

int64_t km_known_integer(const km_value *value, int index)
{
    bool is_known = (value->is_constant || value->is_partial) && km_is_real(value->dtype);
    if (!is_known || index < 0 || index >= km_count(value)) return KM_UNKNOWN_ELEMENT;
    return km_load_integer(value->dtype, value->data, index);
}

km_truth km_truth_of(const km_value *value)
{
    if (!value->is_constant && !value->is_partial) return KM_NOT_YET_KNOWN;
    if (km_count(value) != 1 || value->dtype == KM_STRING)
        return value->is_constant ? KM_NO_PREDICATE : KM_NOT_YET_KNOWN;
    if (value->dtype == KM_FLOAT32) return *(float *)value->data != 0 ? KM_TRUE : KM_FALSE;
    int64_t known = km_known_integer(value, 0);
    if (value->is_partial && known == KM_UNKNOWN_ELEMENT) return KM_NOT_YET_KNOWN;
    return known ? KM_TRUE : KM_FALSE;
}
