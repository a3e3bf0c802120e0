/* Steps that slide a window over images, and resizing. */
#include "ir/build.h"

km_role km_narrow_groups_role = "groups";

static const km_window_axis NO_AXIS = {.in = 1, .out = 1, .size = 1, .stride = 1, .dilation = 1};

static km_window_axis fit_axis(const km_window *window, int index, int in)
{
    km_window_axis axis = {
        .in = in,
        .out = KM_UNKNOWN,
        .size = window->size[index],
        .stride = window->stride[index],
        .dilation = km_max(window->dilation[index], 1),
        .before = window->same ? 0 : window->before[index],
    };
    int after = window->same ? 0 : window->after[index];
    if (axis.size < 1 || axis.stride < 1 || axis.before < 0 || after < 0)
        km_fail(KM_BAD_CONFIG,
                "window sizes and strides must be positive, and padding not negative.");
    int reach = km_size(((int64_t)axis.size - 1) * axis.dilation + 1);
    if (in == KM_UNKNOWN) return axis;
    if (window->same) {
        axis.out = km_divide_up(in, axis.stride);
        int64_t needed = ((int64_t)axis.out - 1) * axis.stride + reach;
        axis.before = needed > in ? (km_size(needed) - in) / 2 : 0;
        return axis;
    }
    int padded = km_size((int64_t)in + axis.before + after);
    if (padded < reach)
        km_fail(KM_BAD_CONFIG, "a window of %d does not fit in an axis of size %d.", reach, padded);
    axis.out = (padded - reach) / axis.stride + 1;
    return axis;
}

/* Checks the window against `x`. */
static km_sliding slide(const km_value *x, const km_window *window)
{
    if (window->rank < 1 || window->rank > 3 || km_rank(x) != window->rank + 2)
        km_fail(KM_BAD_CONFIG, "expected an input with %d axes, but found %S.", window->rank + 2,
                &x->shape);
    km_sliding sliding = {.batch = km_dim(x, 0), .channels = km_dim(x, -1)};
    for (int at = 0, index = window->rank - 3, taps = 1; at < 3; at++, index++) {
        sliding.axes[at] = index < 0 ? NO_AXIS : fit_axis(window, index, km_dim(x, index + 1));
        taps = km_size_times(taps, sliding.axes[at].size); /* only to fail if there are too many */
    }
    return sliding;
}

static km_shape result_shape(const km_sliding *sliding, int spatial_rank, int filters)
{
    km_shape shape = KM_SHAPE(sliding->batch);
    for (int at = 3 - spatial_rank; at < 3; at++) km_shape_append(&shape, sliding->axes[at].out);
    km_shape_append(&shape, filters);
    return shape;
}

void km_check_kernel(const km_value *x, const km_value *kernel, const km_window *window, int groups)
{
    int channels = km_size_over(slide(x, window).channels, groups);
    km_shape wanted = KM_SHAPE(channels, KM_UNKNOWN);
    for (int axis = 0; axis < window->rank; axis++)
        km_shape_insert(&wanted, axis, window->size[axis]);
    if (!km_shapes_agree(&kernel->shape, &wanted) || !channels)
        km_fail(KM_BAD_CONFIG, "a kernel of shape %S does not suit an input of shape %S.",
                &kernel->shape, &x->shape);
}

static km_value *filter(km_program *p, km_primitive primitive, km_value *x, km_value *kernel,
                        const km_window *window, int groups, int filters)
{
    km_sliding sliding = slide(x, window);
    sliding.groups = groups;
    sliding.pads_with_zeros = true;
    km_shape shape = result_shape(&sliding, window->rank, filters);
    return km_emit_with_epilogue(p, primitive, x, kernel, KM_ATTRIBUTES(sliding), &shape, filters);
}

km_value *km_convolve(km_program *p, km_value *x, km_value *kernel, const km_window *window,
                      int groups)
{
    if (!kernel->is_static)
        km_fail(KM_UNSUPPORTED, "a convolution's kernel must be a weight or a constant.");
    return filter(p, KM_CONVOLUTION, x, kernel, window, groups, km_dim(kernel, -1));
}

km_value *km_filter_channels(km_program *p, km_value *x, km_value *kernel, const km_window *window)
{
    int channels = km_shape_product(&kernel->shape, window->rank, km_rank(kernel));
    return filter(p, KM_DEPTHWISE, x, kernel, window, 0, channels);
}

km_value *km_pool(km_program *p, km_reduction kind, km_value *x, const km_window *window)
{
    km_sliding sliding = slide(x, window);
    sliding.pooling = kind;
    km_shape shape = result_shape(&sliding, window->rank, sliding.channels);
    return km_keeping_rows(km_emit(p, KM_POOL, &x, 1, KM_ATTRIBUTES(sliding), KM_FLOAT32, shape),
                           true);
}

km_value *km_overlap_add(km_program *p, km_value *patches, km_value *bias,
                         const km_window_axis axes[3])
{
    int spatial_rank = km_rank(patches) - 2;
    km_sliding sliding = {.batch = km_dim(patches, 0), .channels = km_count(bias)};
    for (int at = 0; at < 3; at++) sliding.axes[at] = at < 3 - spatial_rank ? NO_AXIS : axes[at];
    km_shape shape = result_shape(&sliding, spatial_rank, sliding.channels);
    km_value *inputs[] = {patches, bias};
    return km_keeping_rows(
        km_emit(p, KM_OVERLAP_ADD, inputs, 2, KM_ATTRIBUTES(sliding), KM_FLOAT32, shape), true);
}

static km_shape resized_shape(const km_value *images, int height, int width)
{
    if (km_rank(images) != 4 || !km_dim(images, 1) || !km_dim(images, 2) || !height || !width)
        km_fail(KM_BAD_CONFIG,
                "cannot resize %S to %d x %d: expected a batch of images, none empty",
                &images->shape, height, width);
    return KM_SHAPE(km_dim(images, 0), height, width, km_dim(images, 3));
}

km_value *km_resample(km_program *p, km_value *images, int height, int width, km_resampling how)
{
    km_shape shape = resized_shape(images, height, width);
    return km_keeping_rows(
        km_emit(p, KM_RESAMPLE, &images, 1, KM_ATTRIBUTES(how), KM_FLOAT32, shape), true);
}

km_value *km_resize_floats(km_program *p, km_value *images, int height, int width, km_resizing how)
{
    km_shape shape = resized_shape(images, height, width);
    return km_keeping_rows(km_emit(p, KM_RESIZE, &images, 1, KM_ATTRIBUTES(how), KM_FLOAT32, shape),
                           true);
}

km_value *km_sample(km_program *p, km_value *const inputs[KM_SAMPLED_INPUTS], km_sampling how)
{
    km_shape places =
        km_broadcast_shapes(&inputs[KM_SAMPLED_ROWS]->shape, &inputs[KM_SAMPLED_COLUMNS]->shape);
    km_shape shape = resized_shape(inputs[KM_SAMPLED_IMAGES], places.dims[1], places.dims[2]);
    shape.dims[0] = km_count(inputs[KM_SAMPLED_SOURCES]);
    return km_emit(p, KM_SAMPLE, inputs, KM_SAMPLED_INPUTS, KM_ATTRIBUTES(how), KM_FLOAT32, shape);
}
