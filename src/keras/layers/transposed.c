/* Transposed convolution. */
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

    km_window_axis axes[3];
    read_spreads(call, &window, x, axes);
    return km_finish_convolution(
        call, km_conv_transpose(p, x, kernel, is_old ? -2 : -1, bias, axes), NULL);
}

#define TRANSPOSED KM_BIASED_OPTIONS KM_WINDOW_OPTIONS "filters groups output_padding output_shape"

static const km_layer_kind LAYERS[] = {
    {"Conv1DTranspose", lower_conv_transpose, 1, 0, TRANSPOSED},
    {"Conv2DTranspose", lower_conv_transpose, 2, 0, TRANSPOSED},
    {"Conv3DTranspose", lower_conv_transpose, 3, 0, TRANSPOSED},
    {0},
};
const km_feature km_transposed_layers = {km_layers_role, LAYERS, "Convolution"};
