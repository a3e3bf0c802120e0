/* Convolution, pooling and patches, called as functions. */
#include "functions/function.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The second parameter is the kernel or, where there is none, the window's size. */

typedef struct {
    km_value *x; /* channels last */
    km_window window;
    bool is_channels_first;
} view;

/* One number, one for each spatial axis, or TensorFlow's one for every axis. */
static void read_spatial(km_fn *f, const char *name, const view *input, int *values)
{
    int rank = input->window.rank;
    km_integers given =
        km_fn_given(f, name) ? km_fn_integers(f, name) : (km_integers){1, &(int){1}};
    bool is_full = given.count == rank + 2,
         is_valid = is_full || given.count == 1 || given.count == rank;
    if (is_full)
        is_valid =
            given.values[0] == 1 && given.values[input->is_channels_first ? 1 : rank + 1] == 1;
    for (int i = 0; is_valid && i < rank; i++) {
        values[i] = given.values[is_full ? i + 1 + input->is_channels_first : i % given.count];
        is_valid = values[i] >= 1;
    }
    if (!is_valid)
        km_fn_refuse(f, name, "a positive number for each spatial axis, and 1 for any other,");
}

static void read_padding(km_fn *f, view *input)
{
    km_window *window = &input->window;
    const km_arg *padding = km_fn_arg(f, "padding");
    bool is_explicit = padding->kind == KM_ARG_STRING && km_equal(padding->text, "EXPLICIT");
    if (padding->kind == KM_ARG_STRING && !is_explicit) {
        const char *mode =
            km_fn_choice(f, "padding", window->rank == 1 ? "valid same causal" : "valid same");
        window->same = km_equal(mode, "same");
        if (km_equal(mode, "causal"))
            window->before[0] = km_size_times(window->size[0] - 1, window->dilation[0]);
        return;
    }
    const char *name = is_explicit ? "explicit_paddings" : "padding";
    km_integers amounts = km_fn_integers(f, name);
    bool is_valid = amounts.count == 2 * km_rank(input->x);
    for (int end = 0; is_valid && end < 2; end++)
        is_valid = !amounts.values[end] &&
                   !amounts.values[(input->is_channels_first ? 2 : amounts.count - 2) + end];
    if (!is_valid)
        km_fn_refuse(f, name, "a pair for each axis, with zeros for the batch and channels,");
    const int *pair = amounts.values + (input->is_channels_first ? 4 : 2);
    for (int i = 0; i < window->rank; i++, pair += 2) {
        window->before[i] = km_size(pair[0]);
        window->after[i] = km_size(pair[1]);
    }
}

static view read_view(km_fn *f, km_value *x, const km_value *kernel)
{
    km_fn_need_rank(f, x, 3, 5);
    view input = {x, {.rank = km_rank(x) - 2}, km_fn_is_channels_first(f, "data_format")};
    if (input.is_channels_first) input.x = km_move_axis(f->p, x, 1, -1);
    if (kernel) {
        km_fn_need_rank(f, kernel, km_rank(x), km_rank(x));
        if (km_count(kernel) < 1) km_fn_refuse(f, KM_SECOND, "a kernel of fixed shape");
        memcpy(input.window.size, kernel->shape.dims, input.window.rank * sizeof(int));
    } else {
        read_spatial(f, KM_SECOND, &input, input.window.size);
    }
    read_spatial(f, kernel || km_fn_given(f, "strides") ? "strides" : KM_SECOND, &input,
                 input.window.stride);
    read_spatial(f, "dilations", &input, input.window.dilation);
    read_padding(f, &input);
    return input;
}

static km_value *in_own_format(km_program *p, const view *input, km_value *y)
{
    return input->is_channels_first ? km_move_axis(p, y, -1, 1) : y;
}

/* ---- Windows as data ---- */

/* The padding at both ends of an axis of `size`, which must be known. */
static void find_padding(const km_window *window, int axis, int size, int *before, int *after)
{
    int reach = km_size_times(window->size[axis] - 1, window->dilation[axis]);
    int missing = km_max(km_size_add(reach, 1) - ((size - 1) % window->stride[axis] + 1), 0);
    *before = window->same ? missing / 2 : window->before[axis];
    *after = window->same ? missing - missing / 2 : window->after[axis];
}

/* [batch, positions..., taps, channels], with `filler` for padding. */
static km_value *patches_of(km_program *p, km_value *x, const km_window *window, double filler)
{
    int rank = window->rank;
    for (int i = 0; i < rank; i++) {
        int axis = 1 + 2 * i, before = 0, after = 0;
        if (km_dim(x, axis) > 0) find_padding(window, i, km_dim(x, axis), &before, &after);
        x = km_pad_axis(p, x, axis, before, after, filler);
        x = km_windows(p, x, axis, window->size[i], window->stride[i], window->dilation[i]);
    }
    /* From [batch, row, y, column, x, channel] to [batch, row, column, y, x, channel]. */
    int order[KM_MAX_RANK] = {0};
    for (int i = 0; i < 2 * rank; i++) order[1 + i / 2 + i % 2 * rank] = 1 + i;
    order[2 * rank + 1] = 2 * rank + 1;
    return km_merge_axes(p, km_transpose(p, x, order), rank + 1, 2 * rank + 1);
}

static km_value *extract_patches(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, KM_FIRST);
    bool is_volume =
        f->variant || (f->library == KM_KERAS_OPS && km_fn_integers(f, KM_SECOND).count == 3);
    int rank = is_volume ? 3 : 2;
    km_fn_need_rank(f, x, rank + 1, rank + 2);
    bool is_batched = km_rank(x) == rank + 2;
    view input = read_view(f, is_batched ? x : km_expand_dims(p, x, 0), NULL);
    x = km_merge_axes(p, patches_of(p, input.x, &input.window, 0), rank + 1, rank + 3);
    x = in_own_format(p, &input, x);
    return is_batched ? x : km_squeeze(p, x, 0);
}

/* ---- Convolution ---- */

/* The convolution step packs its kernel once, so one that the model computes goes another way. */
static km_value *convolve_patches(km_program *p, const view *input, km_value *kernel, int groups)
{
    km_check_kernel(input->x, kernel, &input->window, groups);
    km_value *patches = patches_of(p, input->x, &input->window, 0);
    int taps = km_dim(patches, -2), channels = km_dim(kernel, -2), filters = km_dim(kernel, -1);
    km_shape grouped = patches->shape;
    grouped.dims[grouped.rank - 1] = groups;
    km_shape_append(&grouped, channels);
    kernel = km_reshape(p, kernel, KM_SHAPE(taps, channels, groups, filters / groups));
    km_value *y = km_einsum(p, "...tgc,tcgf->...gf", km_reshape(p, patches, grouped), kernel);
    return km_merge_axes(p, y, km_rank(y) - 2, km_rank(y));
}

enum { FULL, DEPTHWISE, SEPARABLE };

static km_value *convolve(km_fn *f)
{
    km_program *p = f->p;
    km_value *kernel = km_fn_floats(f, KM_SECOND), *y = NULL;
    view input = read_view(f, km_fn_floats(f, KM_FIRST), kernel);
    int groups = km_max(km_dim(input.x, -1) / km_dim(kernel, -2), 1);
    if (f->variant != FULL)
        y = km_depthwise(p, input.x, kernel, &input.window);
    else if (kernel->is_static)
        y = km_conv(p, input.x, kernel, &input.window, groups);
    else
        y = convolve_patches(p, &input, kernel, groups);
    if (f->variant == SEPARABLE) {
        km_value *mix = km_fn_floats(f, "pointwise_kernel");
        y = km_matmul(p, y, km_reshape(p, mix, KM_SHAPE(km_dim(mix, -2), km_dim(mix, -1))));
    }
    if (f->library == KM_TENSORFLOW) y = km_cast(p, y, km_fn_numeric(f, KM_FIRST)->dtype);
    return in_own_format(p, &input, y);
}

/* The axis of a transposed convolution, as the gradient of one that would turn `out` into `in`. */
static km_window_axis spread_to(km_fn *f, const km_window *window, int index, int in, int out)
{
    km_window_axis axis = {
        .in = in,
        .out = out,
        .size = window->size[index],
        .stride = window->stride[index],
        .dilation = window->dilation[index],
    };
    if (out == KM_UNKNOWN) return axis;
    int after = 0, reach = km_size_times(axis.size - 1, axis.dilation);
    find_padding(window, index, km_max(out, 1), &axis.before, &after);
    int64_t spare = (int64_t)out + axis.before + after - reach - 1;
    if (!km_sizes_agree(spare < 0 ? 0 : km_size(spare / axis.stride + 1), in))
        km_fn_refuse(f, "output_shape",
                     km_format(f->p->arena, "sizes that convolve to %d, not %d,", in, out));
    return axis;
}

/* The spatial sizes that keras.ops asks TensorFlow for. */
static km_shape usual_output_shape(km_fn *f, const view *input)
{
    const km_window *window = &input->window;
    bool has_extra = km_fn_given(f, "output_padding");
    km_integers extras = has_extra ? km_fn_integers(f, "output_padding") : (km_integers){0};
    if (has_extra && extras.count != 1 && extras.count != window->rank)
        km_fn_refuse(f, "output_padding", "a number for each spatial axis");
    km_shape shape = KM_SCALAR;
    for (int i = 0; i < window->rank; i++) {
        int stride = window->stride[i];
        int64_t span = (int64_t)km_size_times(window->size[i] - 1, window->dilation[i]) + 1;
        int64_t last = window->same || stride > span ? stride : span;
        if (has_extra) last = (window->same ? span % 2 : span) + extras.values[i % extras.count];
        km_shape_append(
            &shape, km_size_plus(km_size_times(km_dim(input->x, 1 + i), stride), last - stride));
    }
    return shape;
}

/* The shape is whole, or has only the spatial axes. */
static km_value *transposed_convolution(km_fn *f)
{
    km_program *p = f->p;
    km_value *kernel = km_fn_floats(f, KM_SECOND);
    view input = read_view(f, km_fn_floats(f, "input"), kernel);
    km_shape wanted =
        f->library == KM_KERAS_OPS ? usual_output_shape(f, &input) : km_fn_shape(f, "output_shape");
    int rank = input.window.rank, first = wanted.rank == rank ? 0 : 1 + input.is_channels_first;
    int filters = wanted.dims[input.is_channels_first ? 1 : rank + 1];
    if (first && (wanted.rank != rank + 2 || !km_sizes_agree(wanted.dims[0], km_dim(input.x, 0)) ||
                  !km_sizes_agree(filters, km_dim(kernel, -2))))
        km_fn_refuse(f, "output_shape",
                     "the input's batch, spatial sizes and the kernel's filters");
    km_window_axis axes[3] = {0};
    for (int i = 0; i < rank; i++)
        axes[3 - rank + i] =
            spread_to(f, &input.window, i, km_dim(input.x, 1 + i), wanted.dims[first + i]);
    return in_own_format(p, &input, km_conv_transpose(p, input.x, kernel, -1, NULL, axes));
}

/* ---- Pooling ---- */

/* Grayscale morphology: the largest of the input plus the kernel. */
static km_value *dilate(km_fn *f)
{
    km_program *p = f->p;
    km_value *kernel = km_fn_floats(f, KM_SECOND), *x = km_fn_floats(f, KM_FIRST);
    view input = read_view(f, x, km_expand_dims(p, kernel, -1));
    km_value *patches = patches_of(p, input.x, &input.window, -INFINITY);
    kernel = km_reshape(p, kernel, KM_SHAPE(km_dim(patches, -2), km_dim(patches, -1)));
    km_value *y =
        km_reduce(p, KM_MAX, km_add(p, patches, kernel), km_last_axis(patches) >> 1, false);
    return km_cast(p, in_own_format(p, &input, km_clamp(p, y, -FLT_MAX, INFINITY)),
                   km_fn_numeric(f, KM_FIRST)->dtype);
}

static km_value *pool_with_positions(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_fn_need_rank(f, x, 4, 4);
    view input = read_view(f, x, NULL);
    km_shape counted = x->shape;
    if (!km_fn_flag(f, "include_batch_in_index")) counted.dims[0] = 1;
    km_value *places = km_reshape(p, km_iota(p, km_shape_count(&counted)), counted);
    km_value *patches = km_move_axis(p, patches_of(p, x, &input.window, -INFINITY), -2, -1);
    places = km_move_axis(p, patches_of(p, places, &input.window, 0), -2, -1);
    km_value *best = km_argmax(p, patches, (km_seeking){.is_largest = true});
    km_value *results[] = {
        km_max_pool(p, km_fn_numeric(f, KM_FIRST), &input.window),
        km_cast(p, km_squeeze(p, km_take_along(p, places, best, -1), -1),
                km_fn_dtype(f, "Targmax", KM_INT64)),
    };
    return km_fn_return_named(f, "output argmax", results);
}

static km_value *pool(km_fn *f)
{
    km_program *p = f->p;
    view input = read_view(f, km_fn_numeric(f, KM_FIRST), NULL);
    km_reduction kind = (km_reduction)f->variant;
    if (km_fn_given(f, "pool_mode"))
        kind = km_equal(km_fn_choice(f, "pool_mode", "max avg"), "avg") ? KM_MEAN : KM_MAX;
    km_value *y = kind == KM_MAX ? km_max_pool(p, input.x, &input.window)
                                 : km_pool(p, kind, km_cast(p, input.x, KM_FLOAT32), &input.window);
    return in_own_format(p, &input, y);
}

/* ---- Blocks of positions as samples, which is how TensorFlow dilates a window ---- */

typedef struct {
    int size, before, after; /* the last two are padding, or what is cropped */
} blocking;

/* One for each axis after the batch that has blocks. A lone size is for an image's two axes. */
static blocking *read_blocks(km_fn *f, const km_value *x, int *count)
{
    km_integers sizes = km_fn_integers(f, "block_shape"), borders = km_fn_integers(f, "borders");
    *count = km_is_number(km_fn_arg(f, "block_shape")) ? 2 : sizes.count;
    km_fn_need_rank(f, x, *count + 1, KM_MAX_RANK - 1);
    if (borders.count != 2 * *count) km_fn_refuse(f, "borders", "a pair for each block size");
    blocking *blocks = KM_ARRAY(f->p->arena, blocking, *count);
    const int *pair = borders.values;
    for (int i = 0; i < *count; i++, pair += 2) {
        int size = sizes.values[i % sizes.count];
        f->has_guessed |= size == KM_UNKNOWN_ELEMENT;
        if (size == KM_UNKNOWN_ELEMENT) size = 1;
        if (size < 1) km_fn_refuse(f, "block_shape", "positive sizes");
        blocks[i] = (blocking){size, km_as_size(pair[0]), km_as_size(pair[1])};
    }
    return blocks;
}

/* Makes two axes of one. The new one has `size` entries, and is put at `position`. */
static km_value *split_off(km_program *p, km_value *x, int axis, int position, int size)
{
    km_shape shape = x->shape;
    shape.dims[axis] = km_size_over(shape.dims[axis], size);
    km_shape_insert(&shape, position, size);
    return km_reshape(p, x, shape);
}

static km_value *space_to_batch(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int count = 0;
    const blocking *blocks = read_blocks(f, x, &count);
    for (int axis = count; axis > 0; axis--) {
        blocking block = blocks[axis - 1];
        x = km_pad_axis(p, x, axis, block.before, block.after, 0);
        x = km_move_axis(p, split_off(p, x, axis, axis + 1, block.size), axis + 1, 0);
        x = km_merge_axes(p, x, 0, 2);
    }
    return x;
}

static km_value *batch_to_space(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, KM_FIRST);
    int count = 0;
    const blocking *blocks = read_blocks(f, x, &count);
    for (int axis = 1; axis <= count; axis++) {
        blocking block = blocks[axis - 1];
        x = km_move_axis(p, split_off(p, x, 0, 0, block.size), 0, axis + 1);
        x = km_merge_axes(p, x, axis, axis + 2);
        int cropped = km_size_add(block.before, block.after);
        int kept = cropped == KM_UNKNOWN ? KM_UNKNOWN : km_size_plus(km_dim(x, axis), -cropped);
        x = km_slice(p, x, axis, block.before, kept, 1);
    }
    return x;
}

#define KERAS_OPTIONS "strides padding=valid data_format dilation_rate|dilations"
#define TENSORFLOW_OPTIONS "strides|stride padding=valid data_format dilations|rate"
#define TENSORFLOW_POOL "input|value ksize strides?1 padding data_format explicit_paddings"

static const km_function FUNCTIONS[] = {
    {"ops.conv K.conv1d K.conv2d K.conv3d", "inputs|x kernel " KERAS_OPTIONS, convolve, FULL},
    {"tf.conv1d tf.conv2d tf.conv3d tf.convolution raw.Conv2D raw.Conv3D",
     "input|value filters|filter " TENSORFLOW_OPTIONS " ~use_cudnn_on_gpu explicit_paddings",
     convolve, FULL},
    {"raw.Conv1D", "x filter stride|strides padding data_format dilation|dilations", convolve,
     FULL},
    {"raw.Conv", "input filter " TENSORFLOW_OPTIONS " explicit_paddings !batch_dims=1 ~groups",
     convolve, FULL},
    {"tf.conv_transpose tf.conv1d_transpose tf.conv2d_transpose tf.conv3d_transpose",
     "input|value filters|filter output_shape strides padding=same data_format dilations",
     transposed_convolution},
    {"ops.conv_transpose",
     "inputs|input kernel strides padding=valid output_padding data_format dilation_rate|dilations",
     transposed_convolution},
    {"K.conv2d_transpose K.conv3d_transpose", "x|input kernel output_shape " KERAS_OPTIONS,
     transposed_convolution},
    {"raw.Conv2DBackpropInput raw.Conv3DBackpropInputV2",
     "input_sizes|output_shape filter out_backprop|input " TENSORFLOW_OPTIONS
     " ~use_cudnn_on_gpu explicit_paddings",
     transposed_convolution},
    {"v1.convolution",
     "input filter|filters padding strides dilation_rate|dilations ~name data_format", convolve,
     FULL},
    {"ops.depthwise_conv K.depthwise_conv2d", "inputs|x kernel|depthwise_kernel " KERAS_OPTIONS,
     convolve, DEPTHWISE},
    {"tf.depthwise_conv2d raw.DepthwiseConv2d raw.DepthwiseConv2dNative",
     "input filter " TENSORFLOW_OPTIONS " explicit_paddings", convolve, DEPTHWISE},
    {"ops.separable_conv K.separable_conv2d",
     "inputs|x depthwise_kernel pointwise_kernel strides padding=valid data_format "
     "dilation_rate|dilations",
     convolve, SEPARABLE},
    {"tf.separable_conv2d",
     "input depthwise_filter pointwise_filter|pointwise_kernel " TENSORFLOW_OPTIONS, convolve,
     SEPARABLE},
    {"v1.separable_conv2d",
     "input depthwise_filter pointwise_filter|pointwise_kernel strides padding rate|dilations "
     "~name "
     "data_format",
     convolve, SEPARABLE},
    {"tf.pool",
     "input window_shape pooling_type|pool_mode strides?1 padding=valid data_format dilations",
     pool},
    {"v1.pool",
     "input window_shape pooling_type|pool_mode padding dilation_rate|dilations strides?1 ~name "
     "data_format",
     pool},
    {"ops.max_pool", "inputs pool_size strides padding=valid data_format", pool, KM_MAX},
    {"ops.average_pool", "inputs pool_size strides padding=valid data_format", pool, KM_MEAN},
    {"K.pool2d K.pool3d", "x pool_size strides=1 padding=valid data_format pool_mode=max", pool},
    {"tf.max_pool tf.max_pool1d tf.max_pool2d tf.max_pool3d v1.max_pool_v2 raw.MaxPool "
     "raw.MaxPoolV2 raw.MaxPool3D",
     TENSORFLOW_POOL, pool, KM_MAX},
    {"tf.avg_pool tf.avg_pool1d tf.avg_pool2d tf.avg_pool3d v1.avg_pool_v2 raw.AvgPool "
     "raw.AvgPool3D",
     TENSORFLOW_POOL, pool, KM_MEAN},
    {"tf.max_pool_with_argmax raw.MaxPoolWithArgmax",
     "input ksize strides padding !data_format=NHWC output_dtype|Targmax include_batch_in_index",
     pool_with_positions},
    {"tf.dilation2d raw.Dilation2D",
     "input filters|filter strides padding data_format dilations|rates", dilate},
    {"tf.extract_volume_patches raw.ExtractVolumePatches", "input ksizes strides padding",
     extract_patches, true},
    {"ops.image.extract_patches",
     "images|image size strides dilation_rate|dilations padding=valid data_format",
     extract_patches},
    {"tf.image.extract_patches v1.extract_image_patches v1.image.extract_image_patches "
     "raw.ExtractImagePatches",
     "images sizes|ksizes strides rates|dilations padding", extract_patches},
    {"tf.space_to_batch tf.space_to_batch_nd raw.SpaceToBatchND",
     "input block_shape paddings|borders", space_to_batch},
    {"v1.space_to_batch raw.SpaceToBatch", "input paddings|borders block_size|block_shape",
     space_to_batch},
    {"tf.batch_to_space v1.batch_to_space_nd raw.BatchToSpaceND", "input block_shape crops|borders",
     batch_to_space},
    {"v1.batch_to_space raw.BatchToSpace", "input crops|borders block_size|block_shape",
     batch_to_space},
    {0},
};
const km_feature km_window_functions = {km_functions_role, FUNCTIONS};
