/* Convolution, pooling and patches, called as functions. */
#include "functions/function.h"

#include <string.h>

/* The slots. KERNEL holds a window's size where there is no kernel. */
enum { X, KERNEL, STRIDES, PADDING, FORMAT, DILATION, EXTRA };

typedef struct {
    km_value *x; /* channels last */
    km_window window;
    bool is_channels_first;
} view;

/* One number, one for each spatial axis, or TensorFlow's one for every axis. */
static void read_spatial(km_fn *f, int slot, const view *input, int *values)
{
    int rank = input->window.rank;
    if (!km_fn_given(f, slot))
        f->slots[slot] = (km_arg){.kind = KM_ARG_INTEGER, .integer = 1, .number = 1};
    km_integers given = km_fn_integers(f, slot);
    bool is_full = given.count == rank + 2,
         is_valid = is_full || given.count == 1 || given.count == rank;
    if (is_full)
        is_valid =
            given.values[0] == 1 && given.values[input->is_channels_first ? 1 : rank + 1] == 1;
    for (int i = 0; is_valid && i < rank; i++) {
        values[i] = given.values[is_full ? i + 1 + input->is_channels_first : i % given.count];
        is_valid = values[i] >= 1;
    }
    if (!is_valid) km_fn_refuse(f, slot, "a positive number for each spatial axis");
}

static void read_padding(km_fn *f, view *input)
{
    enum { VALID, SAME, CAUSAL };
    km_window *window = &input->window;
    if (f->slots[PADDING].kind == KM_ARG_STRING) {
        int mode = km_fn_choice(f, PADDING, window->rank == 1 ? "valid same causal" : "valid same");
        window->same = mode == SAME;
        if (mode == CAUSAL)
            window->before[0] = km_size_times(window->size[0] - 1, window->dilation[0]);
        return;
    }
    km_integers amounts = km_fn_integers(f, PADDING);
    if (amounts.count != 2 * km_rank(input->x)) km_fn_refuse(f, PADDING, "a pair for each axis");
    const int *pair = amounts.values + (input->is_channels_first ? 4 : 2);
    for (int i = 0; i < window->rank; i++, pair += 2) {
        window->before[i] = km_size(pair[0]);
        window->after[i] = km_size(pair[1]);
    }
}

static view read_view(km_fn *f, km_value *x, const km_value *kernel)
{
    km_fn_need_rank(f, x, 3, 5);
    view input = {x, {.rank = km_rank(x) - 2}, km_fn_is_channels_first(f, FORMAT)};
    if (input.is_channels_first) input.x = km_move_axis(f->p, x, 1, -1);
    if (kernel) {
        km_fn_need_rank(f, kernel, km_rank(x), km_rank(x));
        if (km_count(kernel) < 1) km_fn_refuse(f, KERNEL, "a kernel of fixed shape");
        memcpy(input.window.size, kernel->shape.dims, input.window.rank * sizeof(int));
    } else {
        read_spatial(f, KERNEL, &input, input.window.size);
    }
    read_spatial(f, kernel || km_fn_given(f, STRIDES) ? STRIDES : KERNEL, &input,
                 input.window.stride);
    read_spatial(f, DILATION, &input, input.window.dilation);
    read_padding(f, &input);
    return input;
}

static km_value *in_own_format(km_program *p, const view *input, km_value *y)
{
    return input->is_channels_first ? km_move_axis(p, y, -1, 1) : y;
}

enum { FULL, DEPTHWISE, SEPARABLE };

static km_value *convolve(km_fn *f)
{
    km_program *p = f->p;
    km_value *kernel = km_fn_floats(f, KERNEL), *y = NULL;
    view input = read_view(f, km_fn_floats(f, X), kernel);
    int groups = km_max(km_dim(input.x, -1) / km_dim(kernel, -2), 1);
    if (f->variant == FULL)
        y = km_conv(p, input.x, kernel, &input.window, groups);
    else
        y = km_depthwise(p, input.x, kernel, &input.window);
    if (f->variant == SEPARABLE) {
        km_value *mix = km_fn_floats(f, EXTRA);
        y = km_matmul(p, y, km_reshape(p, mix, KM_SHAPE(km_dim(mix, -2), km_dim(mix, -1))));
    }
    return in_own_format(p, &input, y);
}

static km_value *pool(km_fn *f)
{
    km_value *x = km_fn_numeric(f, X);
    view input = read_view(f, km_cast(f->p, x, KM_FLOAT32), NULL);
    km_reduction kind = (km_reduction)f->variant;
    if (km_fn_given(f, EXTRA)) kind = km_fn_choice(f, EXTRA, "max avg") ? KM_MEAN : KM_MAX;
    km_value *y = km_pool(f->p, kind, input.x, &input.window);
    return in_own_format(f->p, &input, kind == KM_MAX ? km_cast(f->p, y, x->dtype) : y);
}

/* ---- Windows as data ---- */

typedef struct {
    int axis, step, dilation;
} sliding;

static void run_sliding(km_step *step)
{
    const sliding *how = step->options;
    const km_value *x = step->inputs[0], *y = step->outputs[0];
    if (km_count(y) == 0) return;
    size_t bytes =
        (size_t)km_shape_product(&x->shape, how->axis + 1, km_rank(x)) * km_dtype_size(x->dtype);
    size_t windows = km_dim(y, how->axis), length = km_dim(y, how->axis + 1);
    size_t run = how->dilation == 1 ? length : 1; /* entries that lie together */
    const char *in = x->data;
    char *out = y->data;
    for (int outer = km_shape_product(&x->shape, 0, how->axis); outer--;
         in += km_dim(x, how->axis) * bytes)
        for (size_t window = 0; window < windows; window++)
            for (size_t i = 0; i < length; i += run, out += run * bytes)
                memcpy(out, in + (window * how->step + i * how->dilation) * bytes, run * bytes);
}

km_value *km_sliding(km_program *p, km_value *x, int axis, int length, int step, int dilation)
{
    static const km_op op = {"windows", run_sliding, NULL, 0};
    if (length < 1 || step < 1)
        km_fail(KM_BAD_CONFIG, "windows need a positive length and step, not %d and %d", length,
                step);
    sliding how = {km_axis(axis, km_rank(x)), step, dilation};
    km_shape shape = x->shape;
    int size = shape.dims[how.axis], reach = km_size_times(length - 1, dilation);
    if (size != KM_UNKNOWN) shape.dims[how.axis] = size > reach ? (size - reach - 1) / step + 1 : 0;
    km_shape_insert(&shape, how.axis + 1, length);
    return km_keeping_rows(km_emit(p, &op, &x, 1, &how, sizeof how, x->dtype, shape), how.axis > 0);
}

static km_value *pad_to_same(km_program *p, km_value *x, int axis, int reach, int step)
{
    int size = km_dim(x, axis);
    if (size == KM_UNKNOWN) return x;
    int missing = km_max(km_size_add(reach, 1) - ((size - 1) % step + 1), 0);
    return km_pad_axis(p, x, axis, missing / 2, missing - missing / 2, 0);
}

static km_value *extract_patches(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, X);
    int rank = f->library == KM_KERAS_OPS && km_fn_integers(f, KERNEL).count == 3 ? 3 : 2;
    km_fn_need_rank(f, x, rank + 1, rank + 2);
    bool is_batched = km_rank(x) == rank + 2;
    view input = read_view(f, is_batched ? x : km_expand_dims(p, x, 0), NULL);
    const km_window *window = &input.window;
    x = input.x;
    for (int i = 0; i < rank; i++) {
        int reach = km_size_times(window->size[i] - 1, window->dilation[i]);
        if (window->same) x = pad_to_same(p, x, 1 + 2 * i, reach, window->stride[i]);
        x = km_sliding(p, x, 1 + 2 * i, window->size[i], window->stride[i], window->dilation[i]);
    }
    /* From [batch, row, y, column, x, channel] to [batch, row, column, y, x, channel]. */
    int order[KM_MAX_RANK] = {0};
    for (int i = 0; i < 2 * rank; i++) order[1 + i / 2 + i % 2 * rank] = 1 + i;
    order[2 * rank + 1] = 2 * rank + 1;
    x = km_merge_axes(p, km_transpose(p, x, order), rank + 1, km_rank(x));
    x = in_own_format(p, &input, x);
    return is_batched ? x : km_squeeze(p, x, 0);
}

#define KERAS_OPTIONS "strides padding=valid data_format dilation_rate"
#define TENSORFLOW_OPTIONS "strides|stride padding=valid data_format dilations|rate"
#define TENSORFLOW_POOL "input|value ksize strides?1 padding data_format !explicit_paddings"

const km_function km_window_functions[] = {
    {"ops.conv K.conv1d K.conv2d K.conv3d", "inputs|x kernel " KERAS_OPTIONS, convolve, FULL},
    {"tf.conv1d tf.conv2d tf.conv3d tf.convolution raw.Conv2D raw.Conv3D",
     "input|value filters|filter " TENSORFLOW_OPTIONS " ~use_cudnn_on_gpu !explicit_paddings",
     convolve, FULL},
    {"v1.convolution",
     "input filter|filters padding@3 strides@2 dilation_rate|dilations@5 ~name data_format@4",
     convolve, FULL},
    {"ops.depthwise_conv K.depthwise_conv2d", "inputs|x kernel|depthwise_kernel " KERAS_OPTIONS,
     convolve, DEPTHWISE},
    {"tf.depthwise_conv2d raw.DepthwiseConv2dNative",
     "input filter " TENSORFLOW_OPTIONS " !explicit_paddings", convolve, DEPTHWISE},
    {"ops.separable_conv K.separable_conv2d",
     "inputs|x depthwise_kernel pointwise_kernel@6 strides@2 padding=valid data_format "
     "dilation_rate",
     convolve, SEPARABLE},
    {"ops.max_pool", "inputs pool_size strides padding=valid data_format", pool, KM_MAX},
    {"ops.average_pool", "inputs pool_size strides padding=valid data_format", pool, KM_MEAN},
    {"K.pool2d K.pool3d", "x pool_size strides=1 padding=valid data_format pool_mode=max@6", pool},
    {"tf.max_pool tf.max_pool1d tf.max_pool2d tf.max_pool3d v1.max_pool_v2 raw.MaxPool "
     "raw.MaxPool3D",
     TENSORFLOW_POOL, pool, KM_MAX},
    {"tf.avg_pool tf.avg_pool1d tf.avg_pool2d tf.avg_pool3d v1.avg_pool_v2 raw.AvgPool "
     "raw.AvgPool3D",
     TENSORFLOW_POOL, pool, KM_MEAN},
    {"ops.image.extract_patches",
     "images|image size strides dilation_rate@5 padding=valid@3 data_format", extract_patches},
    {"tf.image.extract_patches v1.extract_image_patches v1.image.extract_image_patches "
     "raw.ExtractImagePatches",
     "images sizes|ksizes strides rates@5 padding@3", extract_patches},
    {0}};
