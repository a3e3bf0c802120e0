/*
 * Transposed convolution. One matrix product gives each input position's whole patch of output,
 * and a second step adds the overlapping patches, so no work goes to inserted zeros.
 */
#include "keras/layers/layers.h"

/* `extra` is output_padding, or negative when there is none. `wanted` overrides the size. */
static km_window_axis spread_of(const km_window *window, int axis, int inputs, int extra,
                                int wanted)
{
    int stride = window->stride[axis];
    int reach = km_size_add(km_size_times(window->size[axis] - 1, window->dilation[axis]), 1);
    int64_t last = window->same ? reach % 2 + (int64_t)extra : (int64_t)reach + extra;
    if (extra < 0) last = window->same ? stride : km_max(reach, stride);
    int outputs = wanted > 0 ? wanted : km_size_plus(km_size_times(inputs, stride), last - stride);
    int64_t excess = ((int64_t)inputs - 1) * stride + reach - outputs;
    int skipped = window->same && inputs != KM_UNKNOWN && excess > 0 ? km_size(excess / 2) : 0;
    return (km_window_axis){
        .in = inputs,
        .out = outputs,
        .size = window->size[axis],
        .stride = stride,
        .dilation = window->dilation[axis],
        .before = skipped,
    };
}

/* Fills the last of `axes`, one for each spatial axis. */
static void read_spreads(km_call *call, const km_window *window, const km_value *x,
                         km_window_axis axes[3])
{
    int extra[3];
    km_option_integers(call, "output_padding", window->rank, -1, extra);
    km_shape wanted = {0}; /* Keras 1 states it */
    if (km_option(call, "output_shape")) wanted = km_option_shape(call, "output_shape");

    for (int i = 0; i < 3; i++) {
        int axis = i - (3 - window->rank);
        axes[i] = (km_window_axis){.stride = 1};
        if (axis >= 0) {
            int size = km_dim(x, axis + 1);
            axes[i] = spread_of(window, axis, size, extra[axis], wanted.dims[axis + 1]);
        }
    }
}

/* With no strides it is a plain convolution by the flipped kernel, which needs no patches. */
static km_value *convolve_flipped(km_program *p, km_value *x, km_value *kernel, km_window window)
{
    for (int axis = 0; axis < window.rank; axis++) {
        int margin = km_size_times(window.size[axis] - 1, window.dilation[axis]);
        window.before[axis] = window.same ? margin - margin / 2 : margin;
        window.after[axis] = window.same ? margin / 2 : margin;
        kernel = km_reverse(p, kernel, axis);
    }
    window.same = false;
    return km_conv(p, x, kernel, &window, 1);
}

static km_arg lower_conv_transpose(km_call *call)
{
    km_program *p = call->p;
    km_window window = km_convolution_window(call, call->layer->kind->variant);
    km_option_choice(call, "padding", "valid same");
    km_value *x = km_to_channels_last(call, km_float_input(call, window.rank + 2));
    int channels = km_known_dim(x, -1);
    int filters = km_option_count(call, "filters");
    /* Keras 1 stores the channels before the filters. */
    bool is_old = km_keras_has(call, KM_HAS_FIRST_LAYOUTS);
    km_shape stored = is_old ? km_kernel_shape(&window, channels, filters)
                             : km_kernel_shape(&window, filters, channels);
    km_value *kernel = km_trainable(call, "kernel", stored, "glorot_uniform");
    km_value *bias = km_optional_bias(call, filters);
    int channel_axis = is_old ? -2 : -1;

    km_window_axis axes[3];
    read_spreads(call, &window, x, axes);

    bool is_plain = !km_option(call, "output_padding") && !km_option(call, "output_shape");
    if (is_plain && axes[0].stride == 1 && axes[1].stride == 1 && axes[2].stride == 1) {
        x = convolve_flipped(p, x, km_move_axis(p, kernel, channel_axis, -2), window);
        return km_finish_convolution(call, x, bias);
    }
    kernel = km_move_axis(p, kernel, channel_axis, 0);
    kernel = km_reshape_inferring(p, kernel, KM_SHAPE(channels, 1), 1);
    if (!bias) bias = km_fill(p, KM_FLOAT32, KM_SHAPE(filters), 0);
    return km_finish_convolution(call, km_overlap_add(p, km_matmul(p, x, kernel), bias, axes),
                                 NULL);
}

#define TRANSPOSED KM_BIASED_OPTIONS KM_WINDOW_OPTIONS "filters groups output_padding output_shape"

static const km_layer_kind LAYERS[] = {
    {"Conv1DTranspose", lower_conv_transpose, 1, 0, TRANSPOSED},
    {"Conv2DTranspose", lower_conv_transpose, 2, 0, TRANSPOSED},
    {"Conv3DTranspose", lower_conv_transpose, 3, 0, TRANSPOSED},
    {0},
};
const km_feature km_transposed_layers = {km_layers_role, LAYERS, "Convolution"};
