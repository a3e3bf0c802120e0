/* Plain, depthwise and separable convolution. */
#include "keras/layers/layers.h"

enum { VALID, SAME, CAUSAL };

km_window km_convolution_window(km_call *call, int rank)
{
    km_window window = {.rank = rank};
    km_option_counts(call, "kernel_size", rank, 0, window.size);
    km_option_counts(call, "strides", rank, 1, window.stride);
    km_option_counts(call, "dilation_rate", rank, 1, window.dilation);
    const char *choices = rank == 1 ? "valid same causal" : "valid same";
    int padding = km_option_choice(call, "padding", choices, VALID);
    window.same = padding == SAME;
    if (padding == CAUSAL) window.before[0] = km_size_times(window.size[0] - 1, window.dilation[0]);
    return window;
}

km_shape km_kernel_shape(const km_window *window, int inputs, int outputs)
{
    km_shape shape = KM_SHAPE(inputs, outputs);
    for (int axis = 0; axis < window->rank; axis++)
        km_shape_insert(&shape, axis, window->size[axis]);
    return shape;
}

km_arg km_finish_convolution(km_call *call, km_value *x, km_value *bias)
{
    x = km_from_channels_last(call, km_add_bias(call->p, x, bias));
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}

static km_value *begin(km_call *call, km_window *window)
{
    *window = km_convolution_window(call, call->layer->kind->variant);
    return km_to_channels_last(call, km_float_input(call, window->rank + 2));
}

km_arg km_lower_conv(km_call *call)
{
    km_window window;
    km_value *x = begin(call, &window);
    int filters = km_option_count(call, "filters");
    int channels = km_known_dim(x, -1);
    int groups = km_option_integer(call, "groups", 1);
    if (groups < 1 || channels % groups || filters % groups)
        km_refuse_option(call, "groups", "a divisor of the channels and of the filters");
    km_shape shape = km_kernel_shape(&window, channels / groups, filters);
    km_value *kernel = km_trainable(call, "kernel", shape, "glorot_uniform");
    km_value *bias = km_optional_bias(call, filters);
    x = km_conv(call->p, x, km_adapted(call, "kernel", kernel), &window, groups);
    return km_finish_convolution(call, x, bias);
}

static km_value *filter_each_channel(km_call *call, const char *weight_name)
{
    km_window window;
    km_value *x = begin(call, &window);
    int multiplier;
    km_option_counts(call, "depth_multiplier", 1, 1, &multiplier);
    km_shape shape = km_kernel_shape(&window, km_known_dim(x, -1), multiplier);
    km_value *kernel = km_trainable(call, weight_name, shape, "glorot_uniform");
    return km_depthwise(call->p, x, kernel, &window);
}

km_arg km_lower_depthwise(km_call *call)
{
    km_value *x = filter_each_channel(call, km_is_keras3(call) ? "kernel" : "depthwise_kernel");
    return km_finish_convolution(call, x, km_optional_bias(call, km_dim(x, -1)));
}

km_arg km_lower_separable(km_call *call)
{
    km_value *x = filter_each_channel(call, "depthwise_kernel");
    int filters = km_option_count(call, "filters");
    km_window point = {km_rank(x) - 2, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {0}, {0}, false};
    km_shape shape = km_kernel_shape(&point, km_dim(x, -1), filters);
    km_value *kernel = km_trainable(call, "pointwise_kernel", shape, "glorot_uniform");
    x = km_conv(call->p, x, kernel, &point, 1);
    return km_finish_convolution(call, x, km_optional_bias(call, filters));
}
