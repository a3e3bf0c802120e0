/* Plain, depthwise and separable convolution. A variant is the number of spatial axes. */
#include "keras/layers/layers.h"
#include "keras/layers/quantized.h"

km_window km_convolution_window(km_call *call, int rank)
{
    km_window window = {.rank = rank};
    km_option_counts(call, "kernel_size", rank, 0, window.size);
    km_option_counts(call, "strides", rank, 1, window.stride);
    km_option_counts(call, "dilation_rate", rank, 1, window.dilation);
    const char *choices = rank == 1 ? "valid same causal" : "valid same";
    const char *padding = km_option_choice(call, "padding", choices);
    window.same = km_equal(padding, "same");
    if (km_equal(padding, "causal"))
        window.before[0] = km_size_times(window.size[0] - 1, window.dilation[0]);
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

static km_arg lower_conv(km_call *call)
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

static km_arg lower_depthwise(km_call *call)
{
    km_value *x = filter_each_channel(
        call, km_keras_has(call, KM_DEPTHWISE_NAMES_KERNEL) ? "kernel" : "depthwise_kernel");
    return km_finish_convolution(call, x, km_optional_bias(call, km_dim(x, -1)));
}

static km_arg lower_separable(km_call *call)
{
    km_value *x = filter_each_channel(call, "depthwise_kernel");
    int filters = km_option_count(call, "filters");
    km_window point = {.rank = km_rank(x) - 2, .size = {1, 1, 1}, .stride = {1, 1, 1}};
    km_shape shape = km_kernel_shape(&point, km_dim(x, -1), filters);
    km_value *kernel = km_trainable(call, "pointwise_kernel", shape, "glorot_uniform");
    x = km_conv(call->p, x, kernel, &point, 1);
    return km_finish_convolution(call, x, km_optional_bias(call, filters));
}

#define CONV KM_BIASED_OPTIONS KM_WINDOW_OPTIONS KM_LORA_OPTIONS "filters groups"
#define DEPTHWISE KM_BIASED_OPTIONS KM_WINDOW_OPTIONS "filters groups depth_multiplier"

static const km_layer_kind LAYERS[] = {
    {"Conv1D", lower_conv, 1, 0, CONV},
    {"Conv2D", lower_conv, 2, 0, CONV},
    {"Conv3D", lower_conv, 3, 0, CONV},
    {"DepthwiseConv1D", lower_depthwise, 1, 0, DEPTHWISE},
    {"DepthwiseConv2D", lower_depthwise, 2, 0, DEPTHWISE},
    {"SeparableConv1D", lower_separable, 1, 0, DEPTHWISE},
    {"SeparableConv2D", lower_separable, 2, 0, DEPTHWISE},
    {0},
};
const km_feature km_convolution_layers = {km_layers_role, LAYERS, "Convolution"};
