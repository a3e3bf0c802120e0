/* Layers that only move their input's elements. A variant is the number of spatial axes. */
#include "functions/function.h"
#include "keras/layers/layers.h"

km_arg km_lower_identity(km_call *call)
{
    const km_arg *inputs = km_argument(call, 0, "inputs");
    bool is_nested = inputs && inputs->kind != KM_ARG_TENSOR;
    return is_nested ? *inputs : *km_first_input(call);
}

static km_arg lower_identity_layer(km_call *call)
{
    km_arg x = km_lower_identity(call);
    km_list copies = {0};
    if (km_keras_has(call, KM_IDENTITY_COPIES)) km_arg_flatten(call->p->arena, &x, &copies);
    KM_EACH (km_arg, copy, copies) {
        copy->mask = NULL;
        copy->object = NULL;
    }
    return x;
}

static km_arg lower_reshape(km_call *call)
{
    km_value *x = km_ranked_input(call, 0);
    km_shape shape = km_option_shape(call, "target_shape");
    int count = km_shape_product(&x->shape, 1, km_rank(x));
    int given = 1;
    int *inferred = NULL;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] < 0 && !inferred)
            inferred = &shape.dims[axis];
        else
            given = km_size_times(given, km_size(shape.dims[axis]));
    if (inferred) *inferred = km_size_over(count, km_max(given, 1));
    if (!km_sizes_agree(count, km_shape_count(&shape))) {
        km_refuse_option(call, "target_shape",
                         km_format(call->p->arena, "one that fits the input, %S", &x->shape));
    }
    km_shape_insert(&shape, 0, km_dim(x, 0));
    return km_tensor_arg(km_reshape(call->p, x, shape));
}

static km_arg lower_flatten(km_call *call)
{
    km_value *x = km_ranked_input(call, 0);
    if (km_rank(x) > 2) x = km_to_channels_last(call, x);
    return km_tensor_arg(km_merge_axes(call->p, x, 1, km_rank(x)));
}

static km_arg lower_permute(km_call *call)
{
    km_shape order = km_option_shape(call, "dims");
    km_shape_insert(&order, 0, 0);
    return km_tensor_arg(km_transpose(call->p, km_ranked_input(call, order.rank), order.dims));
}

static km_arg lower_repeat_vector(km_call *call)
{
    km_value *x = km_expand_dims(call->p, km_ranked_input(call, 2), 1);
    return km_tensor_arg(km_repeat(call->p, x, 1, km_option_count(call, "n")));
}

/* The entry `index` of a list of `count`; a number stands for all of them. */
static const cJSON *entry(const cJSON *list, int index, int count)
{
    if (!cJSON_IsArray(list)) return list;
    bool fits = cJSON_GetArraySize(list) == count;
    return fits ? km_json_untupled(cJSON_GetArrayItem(list, index)) : NULL;
}

/* Reads how much to add or remove at the two ends of each axis, and returns the input. */
static km_value *read_margins(km_call *call, const char *key, int margins[2][KM_MAX_RANK])
{
    int rank = call->layer->kind->variant;
    int first = 1 + km_is_channels_first(call);
    const cJSON *all = km_option(call, key);
    for (int axis = 0; axis < rank; axis++) {
        const cJSON *pair = rank == 1 ? all : entry(all, axis, rank);
        for (int end = 0; end < 2; end++) {
            int margin = all ? km_integer_in(call, key, entry(pair, end, 2)) : 1;
            if (margin < 0) km_refuse_option(call, key, "no negative number");
            margins[end][first + axis] = margin;
        }
    }
    return km_ranked_input(call, rank + 2);
}

static km_arg lower_zero_padding(km_call *call)
{
    int margins[2][KM_MAX_RANK] = {0};
    km_value *x = read_margins(call, "padding", margins);
    return km_tensor_arg(km_pad(call->p, x, margins[0], margins[1], 0));
}

static km_arg lower_cropping(km_call *call)
{
    int margins[2][KM_MAX_RANK] = {0};
    km_value *x = read_margins(call, "cropping", margins);
    for (int axis = 1; axis < km_rank(x); axis++) {
        int size = km_dim(x, axis);
        int removed = km_size_add(margins[0][axis], margins[1][axis]);
        if (size != KM_UNKNOWN && removed > size) {
            km_refuse_option(call, "cropping",
                             km_format(call->p->arena, "less than the input, %S", &x->shape));
        }
        if (removed)
            x = km_slice(call->p, x, axis, margins[0][axis], km_size_plus(size, -removed), 1);
    }
    return km_tensor_arg(x);
}

typedef struct {
    km_value *(*resize)(km_call *call, km_value *x, km_extent to);
} corner_sampler;
static km_role corner_sampler_role = "TensorFlow 1 upsampling";

static km_value *resize_from_corner(km_call *call, km_value *x, km_extent to)
{
    if (call->p->is_symbolic) return km_resize(call->p, x, to, "bilinear", false);
    km_caller caller = km_caller_of(call);
    km_arg args[] = {km_tensor_arg(x),
                     km_pair(call->p, km_integer_arg(to.height), km_integer_arg(to.width))};
    return km_call_path(&caller, "raw.ResizeBilinear", args, 2).value;
}

const km_feature km_corner_upsampling = {corner_sampler_role,
                                         &(const corner_sampler){resize_from_corner}};

static km_value *interpolated(km_call *call, const int *factors, const char *method)
{
    km_value *x = km_to_channels_last(call, km_float_input(call, 4));
    km_extent to = {km_size_times(km_dim(x, 1), factors[0]),
                    km_size_times(km_dim(x, 2), factors[1])};
    if (km_keras_has(call, KM_UPSAMPLES_FROM_CORNER))
        x = ((const corner_sampler *)km_need_part(corner_sampler_role))->resize(call, x, to);
    else
        x = km_resize(call->p, x, to, method, false);
    return km_from_channels_last(call, x);
}

static km_arg lower_upsampling(km_call *call)
{
    int rank = call->layer->kind->variant;
    int factors[3] = {0};
    km_option_counts(call, "size", rank, 2, factors);
    const char *method = km_option_text(call, "interpolation", "nearest");
    if (!km_equal(method, "nearest")) return km_tensor_arg(interpolated(call, factors, method));
    km_value *x = km_ranked_input(call, rank + 2);
    for (int axis = rank - 1; axis >= 0; axis--) /* the short runs first, while it is small */
        x = km_repeat(call->p, x, axis + 1 + km_is_channels_first(call), factors[axis]);
    return km_tensor_arg(x);
}

static const km_layer_kind LAYERS[] = {
    {"Identity", lower_identity_layer, 0, KM_KEEPS_MASK_3, ""},
    {"Layer", km_lower_identity, 0, 0, ""},
    {"Reshape", lower_reshape, 0, 0, "target_shape"},
    {"Flatten", lower_flatten, 0, 0, "data_format"},
    {"Permute", lower_permute, 0, 0, "dims"},
    {"RepeatVector", lower_repeat_vector, 0, 0, "n"},
    {"ZeroPadding1D", lower_zero_padding, 1, 0, "padding data_format"},
    {"ZeroPadding2D", lower_zero_padding, 2, 0, "padding data_format"},
    {"ZeroPadding3D", lower_zero_padding, 3, 0, "padding data_format"},
    {"Cropping1D", lower_cropping, 1, 0, "cropping"},
    {"Cropping2D", lower_cropping, 2, 0, "cropping data_format"},
    {"Cropping3D", lower_cropping, 3, 0, "cropping data_format"},
    {"UpSampling1D", lower_upsampling, 1, 0, "size"},
    {"UpSampling2D", lower_upsampling, 2, 0, "size data_format interpolation"},
    {"UpSampling3D", lower_upsampling, 3, 0, "size data_format"},
    {0},
};
const km_feature km_reshaping_layers = {km_layers_role, LAYERS, "Reshaping"};
