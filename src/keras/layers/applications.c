/* The private layers of keras.applications. */
#include "keras/layers/full-layers.h"

km_arg km_lower_layer_scale(km_call *call)
{
    km_shape shape = KM_SHAPE(km_option_count(call, "projection_dim"));
    km_value *gamma = km_trainable(call, "gamma", shape, "ones");
    return km_tensor_arg(km_multiply(call->p, km_float_input(call, 0), gamma));
}

/* While training, drops whole samples. */
km_arg km_lower_stochastic_depth(km_call *call)
{
    float rate = km_dropout_rate(call, "drop_path_rate");
    km_value *x = km_ranked_input(call, 0);
    if (rate == 0) return km_tensor_arg(x);
    km_shape shape = x->shape;
    for (int axis = 1; axis < shape.rank; axis++) shape.dims[axis] = 1;
    return km_tensor_arg(km_multiply(call->p, x, km_dropout_factors(call, shape, rate)));
}

km_arg km_lower_scaled_sum(km_call *call)
{
    const km_arg *inputs = km_input_list(call, 2, 2);
    km_value *scale = km_scalar(call->p, (float)km_option_number(call, "scale", 1));
    km_value *scaled = km_multiply(call->p, inputs->items[1].value, scale);
    return km_tensor_arg(km_add(call->p, inputs->items[0].value, scaled));
}
