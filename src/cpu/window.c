#include "cpu/window.h"

static km_span make_span(const km_window *window, int axis, int in)
{
    km_span span = {in,
                    KM_UNKNOWN,
                    window->size[axis],
                    window->stride[axis],
                    km_max(window->dilation[axis], 1),
                    window->same ? 0 : window->before[axis]};
    int after = window->same ? 0 : window->after[axis];
    if (span.size < 1 || span.stride < 1 || span.before < 0 || after < 0)
        km_fail(KM_BAD_CONFIG,
                "window sizes and strides must be positive, and padding not negative.");
    int reach = km_size(((int64_t)span.size - 1) * span.dilation + 1);
    if (in == KM_UNKNOWN) return span;
    if (window->same) {
        span.out = km_divide_up(in, span.stride);
        int64_t needed = ((int64_t)span.out - 1) * span.stride + reach;
        span.before = needed > in ? (km_size(needed) - in) / 2 : 0;
        return span;
    }
    int padded = km_size((int64_t)in + span.before + after);
    if (padded < reach)
        km_fail(KM_BAD_CONFIG, "a window of %d does not fit in an axis of size %d.", reach, padded);
    span.out = (padded - reach) / span.stride + 1;
    return span;
}

km_shape km_slide(const km_value *x, const km_window *window, int filters, km_sliding *sliding)
{
    if (window->rank < 1 || window->rank > 3 || km_rank(x) != window->rank + 2)
        km_fail(KM_BAD_CONFIG, "expected an input with %d axes, but found %S.", window->rank + 2,
                &x->shape);
    km_shape shape = x->shape;
    int taps = 1;
    for (int at = 0; at < 3; at++) {
        int axis = at - (3 - window->rank);
        km_span *span = &sliding->spans[at];
        *span =
            axis < 0 ? (km_span){1, 1, 1, 1, 1, 0} : make_span(window, axis, shape.dims[axis + 1]);
        if (axis >= 0) shape.dims[axis + 1] = span->out;
        taps = km_size_times(taps, span->size);
    }
    sliding->batch = shape.dims[0];
    sliding->channels = km_dim(x, -1);
    sliding->ending.columns = shape.dims[shape.rank - 1] = filters;
    return shape;
}

void km_check_kernel(const km_value *x, const km_value *kernel, const km_window *window,
                     int channels)
{
    km_shape wanted = KM_SCALAR;
    for (int axis = 0; axis < window->rank; axis++) km_shape_append(&wanted, window->size[axis]);
    km_shape_append(&wanted, channels);
    km_shape_append(&wanted, KM_UNKNOWN);
    if (!km_shapes_agree(&kernel->shape, &wanted) || !channels)
        km_fail(KM_BAD_CONFIG, "a kernel of shape %S does not suit an input of shape %S.",
                &kernel->shape, &x->shape);
}

bool km_absorb_padding(km_step *step, const km_step *pad)
{
    if (step->op != &km_conv_op && step->op != &km_depthwise_op && step->op != &km_pool_op)
        return false;
    km_sliding *sliding = step->options;
    const km_padding *padding = pad->options;
    km_value *source = pad->inputs[0];
    if (padding->value != 0 || source->shape.dims[0] != sliding->batch ||
        km_dim(source, -1) != sliding->channels)
        return false;
    for (int at = 0; at < 3 && !sliding->pads_with_zeros; at++) {
        const km_span *span = &sliding->spans[at];
        int reach = (span->out - 1) * span->stride + (span->size - 1) * span->dilation;
        if (span->before || reach >= span->in) return false;
    }
    for (int axis = km_rank(source) - 2, at = 2; axis > 0; axis--, at--) {
        sliding->spans[at].in = source->shape.dims[axis];
        sliding->spans[at].before += padding->before[axis];
    }
    sliding->pads_with_zeros = true;
    step->inputs[KM_SOURCE] = source;
    return true;
}

int km_input_row(const km_sliding *s, int output_row, int line)
{
    const km_span *depth = &s->spans[0];
    const km_span *height = &s->spans[1];
    int plane = output_row / height->out;
    int z =
        plane % depth->out * depth->stride + line / height->size * depth->dilation - depth->before;
    int y = output_row % height->out * height->stride + line % height->size * height->dilation -
            height->before;
    if (z < 0 || z >= depth->in || y < 0 || y >= height->in) return -1;
    return (plane / depth->out * depth->in + z) * height->in + y;
}
