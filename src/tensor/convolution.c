/* Choosing the primitives for a convolution. */
#include "tensor/tensor.h"

/* Splits the last axis into [groups, rest], or with 0 groups joins the last two. */
static km_value *regroup(km_program *p, km_value *x, int groups)
{
    km_shape shape = x->shape;
    int last = shape.dims[--shape.rank];
    if (groups) {
        km_shape_append(&shape, groups);
        km_shape_append(&shape, last / groups);
    } else {
        shape.dims[shape.rank - 1] = km_size_times(shape.dims[shape.rank - 1], last);
    }
    return km_reshape(p, x, shape);
}

/* Pads each group to KM_GROUP_FILTERS with filters of zeros, and drops their results. */
static km_value *conv_with_wider_groups(km_program *p, km_value *x, km_value *kernel,
                                        const km_window *window, int groups)
{
    int filters = km_dim(kernel, -1) / groups;
    int before[KM_MAX_RANK] = {0};
    int after[KM_MAX_RANK] = {0};
    after[km_rank(kernel)] = KM_GROUP_FILTERS - filters % KM_GROUP_FILTERS;
    kernel = regroup(p, km_pad(p, regroup(p, kernel, groups), before, after, 0), 0);
    x = regroup(p, km_conv(p, x, kernel, window, groups), groups);
    return regroup(p, km_slice(p, x, -1, 0, filters, 1), 0);
}

static bool takes_any_groups(const km_value *x, const km_window *window)
{
    const km_narrow_groups *narrow = km_find_part(km_narrow_groups_role);
    int last = window->rank - 1;
    return narrow && narrow->suits(&(km_window_axis){.in = km_dim(x, -2),
                                                     .size = window->size[last],
                                                     .stride = window->stride[last],
                                                     .dilation = window->dilation[last]});
}

static bool is_pointwise(const km_window *window)
{
    for (int axis = 0; axis < window->rank; axis++)
        if (window->size[axis] != 1 || window->stride[axis] != 1 ||
            (!window->same && (window->before[axis] || window->after[axis])))
            return false;
    return true;
}

km_value *km_conv(km_program *p, km_value *x, km_value *kernel, const km_window *window, int groups)
{
    int channels = km_dim(x, -1), filters = km_dim(kernel, -1);
    if (groups < 1 || filters < 1 || filters % groups ||
        (channels != KM_UNKNOWN && channels % groups))
        km_fail(KM_BAD_CONFIG, "%d groups do not divide %d channels and %d filters.", groups,
                channels, filters);
    km_check_kernel(x, kernel, window, groups);
    x = km_cast(p, x, KM_FLOAT32);
    kernel = km_cast(p, kernel, KM_FLOAT32);
    int group_channels = km_dim(kernel, -2);

    if (groups == 1 && is_pointwise(window))
        return km_matmul(p, x, km_reshape(p, kernel, KM_SHAPE(group_channels, filters)));
    if (groups > 1 && group_channels == 1)
        return km_depthwise(p, x, km_squeeze(p, regroup(p, kernel, groups), -3), window);
    if (groups > 1 && filters / groups % KM_GROUP_FILTERS && !takes_any_groups(x, window))
        return conv_with_wider_groups(p, x, kernel, window, groups);
    return km_convolve(p, x, kernel, window, groups);
}

km_value *km_depthwise(km_program *p, km_value *x, km_value *kernel, const km_window *window)
{
    km_check_kernel(x, kernel, window, 1);
    x = km_repeat(p, km_cast(p, x, KM_FLOAT32), -1, km_dim(kernel, -1));
    return km_filter_channels(p, x, km_cast(p, kernel, KM_FLOAT32), window);
}

/* With no strides it is a plain convolution by the flipped kernel. NULL where that cannot do. */
static km_value *convolve_flipped(km_program *p, km_value *x, km_value *kernel,
                                  const km_window_axis *axis)
{
    km_window window = {.rank = km_rank(x) - 2};
    axis += 3 - window.rank;
    for (int i = 0; i < window.rank; i++, axis++) {
        window.size[i] = axis->size;
        window.stride[i] = 1;
        window.dilation[i] = axis->dilation;
        window.before[i] = (axis->size - 1) * axis->dilation - axis->before;
        window.after[i] = axis->out - axis->in + axis->before;
        if (axis->stride > 1 || (axis->in | axis->out | window.before[i] | window.after[i]) < 0)
            return NULL;
    }
    for (int i = 0; i < window.rank; i++) kernel = km_reverse(p, kernel, i);
    return kernel->is_static ? km_conv(p, x, kernel, &window, 1) : NULL;
}

/*
 * One matrix product gives each input position's whole patch of output, and a second step adds the
 * overlapping patches, so no work goes to inserted zeros.
 */
km_value *km_conv_transpose(km_program *p, km_value *x, km_value *kernel, int channel_axis,
                            km_value *bias, const km_window_axis axes[3])
{
    km_value *y = convolve_flipped(p, x, km_move_axis(p, kernel, channel_axis, -2), axes);
    if (y) return bias ? km_add(p, y, bias) : y;
    kernel = km_move_axis(p, kernel, channel_axis, 0);
    if (!bias) bias = km_fill(p, KM_FLOAT32, KM_SHAPE(km_dim(kernel, -1)), 0);
    kernel = km_merge_axes(p, kernel, 1, km_rank(kernel));
    return km_overlap_add(p, km_matmul(p, x, kernel), bias, axes);
}
