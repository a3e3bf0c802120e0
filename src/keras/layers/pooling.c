/* Pooling over a window, over all positions, or to a size. A variant is the spatial axes. */
#include "keras/layers/layers.h"

static km_arg pool(km_call *call, km_reduction kind)
{
    km_program *p = call->p;
    km_window window = {.rank = call->layer->kind->variant, .dilation = {1, 1, 1}};
    km_option_counts(call, "pool_size", window.rank, 2, window.size);
    const char *strides = km_option(call, "strides") ? "strides" : "pool_size";
    km_option_counts(call, strides, window.rank, 2, window.stride);
    window.same = km_equal(km_option_choice(call, "padding", "valid same"), "same");
    km_value *x = km_to_channels_last(call, km_ranked_input(call, window.rank + 2));
    x = kind == KM_MAX ? km_max_pool(p, x, &window)
                       : km_pool(p, kind, km_cast(p, x, KM_FLOAT32), &window);
    return km_tensor_arg(km_from_channels_last(call, x));
}

static km_arg global_pool(km_call *call, km_reduction kind)
{
    km_program *p = call->p;
    int rank = call->layer->kind->variant;
    bool is_first = km_is_channels_first(call);
    bool keep = km_option_flag(call, "keepdims", false);
    unsigned axes = ((1U << rank) - 1) << (1 + is_first);
    km_value *x = km_ranked_input(call, rank + 2);
    km_value *mask = km_input_mask(call);
    if (!mask || rank > 1 || kind == KM_MAX) { /* only the 1D average reads a mask */
        km_value *y = km_reduce(p, kind, x, axes, keep);
        if (km_keras_has(call, KM_MEAN_TRUNCATES_INTEGERS)) y = km_cast(p, y, x->dtype);
        return km_tensor_arg(y);
    }
    mask = km_expand_dims(p, mask, 2 - is_first);
    km_value *sum = km_reduce(p, KM_SUM, km_or_zero(p, mask, x), axes, keep);
    km_value *count = km_reduce(p, KM_SUM, km_cast(p, mask, KM_FLOAT32), axes, keep);
    return km_tensor_arg(km_divide(p, sum, count));
}

static km_value *pool_axis(km_program *p, km_reduction kind, km_value *x, int axis, int count)
{
    int64_t size = km_dim(x, axis);
    if (p->is_symbolic) return km_repeat(p, km_reduce(p, kind, x, 1U << axis, true), axis, count);
    km_value **parts = KM_ARRAY(p->arena, km_value *, count);
    for (int i = 0; i < count; i++) {
        int begin = (int)(i * size / count);
        int end = (int)(((i + 1) * size + count - 1) / count);
        km_value *window = km_slice(p, x, axis, begin, end - begin, 1);
        parts[i] = km_reduce(p, kind, window, 1U << axis, true);
    }
    return km_concat(p, parts, count, axis);
}

static km_arg adaptive_pool(km_call *call, km_reduction kind)
{
    int rank = call->layer->kind->variant;
    int sizes[3];
    km_option_counts(call, "output_size", rank, 0, sizes);
    km_value *x = km_ranked_input(call, rank + 2);
    for (int axis = 0; axis < rank; axis++)
        x = pool_axis(call->p, kind, x, axis + 1 + km_is_channels_first(call), sizes[axis]);
    return km_tensor_arg(x);
}

static km_arg lower_average(km_call *call) { return pool(call, KM_MEAN); }
static km_arg lower_max(km_call *call) { return pool(call, KM_MAX); }
static km_arg lower_global_average(km_call *call) { return global_pool(call, KM_MEAN); }
static km_arg lower_global_max(km_call *call) { return global_pool(call, KM_MAX); }
static km_arg lower_adaptive_average(km_call *call) { return adaptive_pool(call, KM_MEAN); }
static km_arg lower_adaptive_max(km_call *call) { return adaptive_pool(call, KM_MAX); }

#define POOL "pool_size strides padding data_format"
#define GLOBAL_POOL "data_format keepdims"

static const km_layer_kind LAYERS[] = {
    {"AveragePooling1D", lower_average, 1, 0, POOL},
    {"AveragePooling2D", lower_average, 2, 0, POOL},
    {"AveragePooling3D", lower_average, 3, 0, POOL},
    {"MaxPooling1D", lower_max, 1, 0, POOL},
    {"MaxPooling2D", lower_max, 2, 0, POOL},
    {"MaxPooling3D", lower_max, 3, 0, POOL},
    {"GlobalAveragePooling1D", lower_global_average, 1, 0, GLOBAL_POOL},
    {"GlobalAveragePooling2D", lower_global_average, 2, 0, GLOBAL_POOL},
    {"GlobalAveragePooling3D", lower_global_average, 3, 0, GLOBAL_POOL},
    {"GlobalMaxPooling1D", lower_global_max, 1, 0, GLOBAL_POOL},
    {"GlobalMaxPooling2D", lower_global_max, 2, 0, GLOBAL_POOL},
    {"GlobalMaxPooling3D", lower_global_max, 3, 0, GLOBAL_POOL},
    {0},
};
const km_feature km_pooling_layers = {km_layers_role, LAYERS, "Pooling"};

#define ADAPTIVE "output_size data_format"

static const km_layer_kind ADAPTIVE_LAYERS[] = {
    {"AdaptiveAveragePooling1D", lower_adaptive_average, 1, 0, ADAPTIVE},
    {"AdaptiveAveragePooling2D", lower_adaptive_average, 2, 0, ADAPTIVE},
    {"AdaptiveAveragePooling3D", lower_adaptive_average, 3, 0, ADAPTIVE},
    {"AdaptiveMaxPooling1D", lower_adaptive_max, 1, 0, ADAPTIVE},
    {"AdaptiveMaxPooling2D", lower_adaptive_max, 2, 0, ADAPTIVE},
    {"AdaptiveMaxPooling3D", lower_adaptive_max, 3, 0, ADAPTIVE},
    {0},
};
const km_feature km_adaptive_pooling_layers = {km_layers_role, ADAPTIVE_LAYERS, "Pooling"};
