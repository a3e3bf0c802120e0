/* Pooling over a window, and over all positions. */
#include "keras/layers/layers.h"

static int spatial_rank(const km_call *call) { return call->layer->kind->variant & ~KM_POOL_MAX; }

static km_reduction reduction(const km_call *call)
{
    return call->layer->kind->variant & KM_POOL_MAX ? KM_MAX : KM_MEAN;
}

km_arg km_lower_pool(km_call *call)
{
    km_window window = {.rank = spatial_rank(call), .dilation = {1, 1, 1}};
    km_option_counts(call, "pool_size", window.rank, 2, window.size);
    const char *strides = km_option(call, "strides") ? "strides" : "pool_size";
    km_option_counts(call, strides, window.rank, 2, window.stride);
    window.same = km_option_choice(call, "padding", "valid same", 0);
    km_value *x = km_to_channels_last(call, km_float_input(call, window.rank + 2));
    x = km_pool(call->p, reduction(call), x, &window);
    return km_tensor_arg(km_from_channels_last(call, x));
}

km_arg km_lower_global_pool(km_call *call)
{
    km_program *p = call->p;
    int rank = spatial_rank(call);
    bool is_first = km_is_channels_first(call);
    bool keep = km_option_flag(call, "keepdims", false);
    unsigned axes = ((1U << rank) - 1) << (1 + is_first);
    km_value *x = km_ranked_input(call, rank + 2);
    km_value *mask = km_input_mask(call);
    if (reduction(call) == KM_MEAN) x = km_cast(p, x, KM_FLOAT32);
    if (!mask || rank > 1 || reduction(call) == KM_MAX) /* only the 1D average reads a mask */
        return km_tensor_arg(km_reduce(p, reduction(call), x, axes, keep));
    mask = km_expand_dims(p, mask, 2 - is_first);
    km_value *sum = km_reduce(p, KM_SUM, km_select(p, mask, x, km_scalar(p, 0)), axes, keep);
    km_value *count = km_reduce(p, KM_SUM, km_cast(p, mask, KM_FLOAT32), axes, keep);
    return km_tensor_arg(km_divide(p, sum, count));
}
