/*
 * Transposed convolution. One matrix product gives each input position's whole patch of output,
 * and a second step adds the overlapping patches, so no work goes to inserted zeros.
 */
#include "cpu/kernels/overlap.h"
#include "keras/layers/full-layers.h"

static void run_overlap_add(km_step *step)
{
    const km_value *result = step->outputs[0];
    km_overlap_add(step->options, km_dim(result, 0), km_dim(result, -1), step->inputs[0]->data,
                   step->inputs[1]->data, result->data);
}

/* `extra` is output_padding, or negative when there is none. `wanted` overrides the size. */
static km_spread spread_of(const km_window *window, int axis, int inputs, int extra, int wanted)
{
    int stride = window->stride[axis];
    int reach = km_size_add(km_size_times(window->size[axis] - 1, window->dilation[axis]), 1);
    int64_t last = window->same ? reach % 2 + (int64_t)extra : (int64_t)reach + extra;
    if (extra < 0) last = window->same ? stride : km_max(reach, stride);
    int outputs = wanted > 0 ? wanted : km_size_plus(km_size_times(inputs, stride), last - stride);
    int64_t excess = ((int64_t)inputs - 1) * stride + reach - outputs;
    int skipped = window->same && inputs != KM_UNKNOWN && excess > 0 ? km_size(excess / 2) : 0;
    return (km_spread){inputs, outputs, window->size[axis], stride, window->dilation[axis],
                       skipped};
}

/* Fills `axes`, and returns the shape of the result. */
static km_shape read_spreads(km_call *call, const km_window *window, const km_value *x,
                             km_spread axes[3])
{
    int extra[3];
    km_option_integers(call, "output_padding", window->rank, -1, extra);
    km_shape wanted = {0}; /* Keras 1 states it */
    if (km_option(call, "output_shape")) wanted = km_option_shape(call, "output_shape");
    km_shape shape = x->shape;
    for (int i = 0; i < 3; i++) {
        int axis = i - (3 - window->rank);
        axes[i] = (km_spread){1, 1, 1, 1, 1, 0};
        if (axis >= 0) {
            int size = km_dim(x, axis + 1);
            axes[i] = spread_of(window, axis, size, extra[axis], wanted.dims[axis + 1]);
            shape.dims[axis + 1] = axes[i].outputs;
        }
    }
    return shape;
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

km_arg km_lower_conv_transpose(km_call *call)
{
    static const km_op op = {"overlap add", run_overlap_add, NULL, 0};
    km_program *p = call->p;
    km_window window = km_convolution_window(call, call->layer->kind->variant);
    km_option_choice(call, "padding", "valid same", 0);
    km_value *x = km_to_channels_last(call, km_float_input(call, window.rank + 2));
    int channels = km_known_dim(x, -1);
    int filters = km_option_count(call, "filters");
    bool is_old =
        call->layer->dialect.major == 1; /* which stores the channels before the filters */
    km_shape stored = is_old ? km_kernel_shape(&window, channels, filters)
                             : km_kernel_shape(&window, filters, channels);
    km_value *kernel = km_trainable(call, "kernel", stored, "glorot_uniform");
    km_value *bias = km_optional_bias(call, filters);
    int channel_axis = is_old ? -2 : -1;

    km_spread axes[3];
    km_shape shape = read_spreads(call, &window, x, axes);
    shape.dims[shape.rank - 1] = filters;
    bool is_plain = !km_option(call, "output_padding") && !km_option(call, "output_shape");
    if (is_plain && axes[0].stride == 1 && axes[1].stride == 1 && axes[2].stride == 1) {
        x = convolve_flipped(p, x, km_move_axis(p, kernel, channel_axis, -2), window);
        return km_finish_convolution(call, x, bias);
    }
    kernel = km_move_axis(p, kernel, channel_axis, 0);
    kernel = km_reshape_inferring(p, kernel, KM_SHAPE(channels, 1), 1);
    km_value *inputs[] = {km_matmul(p, x, kernel),
                          bias ? bias : km_fill(p, KM_FLOAT32, KM_SHAPE(filters), 0)};
    x = km_emit(p, &op, inputs, 2, axes, sizeof axes, KM_FLOAT32, shape);
    return km_finish_convolution(call, km_keeping_rows(x, true), NULL);
}
