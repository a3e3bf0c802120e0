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
    if (groups > 1 && filters / groups % KM_GROUP_FILTERS)
        return conv_with_wider_groups(p, x, kernel, window, groups);
    return km_convolve(p, x, kernel, window, groups);
}

km_value *km_depthwise(km_program *p, km_value *x, km_value *kernel, const km_window *window)
{
    km_check_kernel(x, kernel, window, 1);
    x = km_repeat(p, km_cast(p, x, KM_FLOAT32), -1, km_dim(kernel, -1));
    return km_filter_channels(p, x, km_cast(p, kernel, KM_FLOAT32), window);
}
