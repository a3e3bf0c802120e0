/* Functions of images, which come alone or in batches.  */
#include "functions/function.h"

#include <math.h>

enum { ROWS = 1, COLUMNS, CHANNELS };

/* As [batch, height, width, channels]. */
static km_value *read_images(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    km_fn_need_rank(f, x, 3, 4);
    if (km_rank(x) == 3) x = km_expand_dims(f->p, x, 0);
    return km_fn_is_channels_first(f, "data_format") ? km_move_axis(f->p, x, 1, -1) : x;
}

static km_value *as_given(km_fn *f, km_value *x)
{
    if (km_fn_is_channels_first(f, "data_format")) x = km_move_axis(f->p, x, -1, 1);
    return km_rank(km_fn_numeric(f, KM_FIRST)) == 3 ? km_squeeze(f->p, x, 0) : x;
}

static bool has_known_size(const km_value *x)
{
    return km_dim(x, ROWS) > 0 && km_dim(x, COLUMNS) > 0;
}

/* ---- Resizing ---- */

static km_shape read_size(km_fn *f)
{
    km_shape size = km_fn_shape(f, "size");
    if (size.rank != 2 || !size.dims[0] || !size.dims[1])
        km_fn_refuse(f, "size", "a height and a width");
    return size;
}

static km_value *resized(km_fn *f, km_value *x, km_shape size)
{
    km_extent to = {size.dims[0], size.dims[1]};
    return km_resize(f->p, x, to, km_fn_text(f, "method"), km_fn_flag(f, "antialias"));
}

static km_value *keras_resize(km_fn *f)
{
    km_value *x = read_images(f);
    km_shape size = read_size(f);
    km_extent to = {size.dims[0], size.dims[1]};
    bool has_aspect = has_known_size(x) && km_shape_is_known(&size);
    if (has_aspect && km_fn_flag(f, "crop_to_aspect_ratio"))
        x = km_crop_to_aspect(f->p, x, to);
    else if (has_aspect && km_fn_flag(f, "pad_to_aspect_ratio"))
        x = km_pad_to_aspect(f->p, x, to, km_fn_number(f, "fill_value"));
    km_value *y = resized(f, x, size);
    if (y->dtype != x->dtype) y = km_saturate(f->p, km_unary(f->p, KM_ROUND, y), x->dtype);
    return as_given(f, y);
}

static km_shape fitted_size(km_fn *f, const km_value *x)
{
    km_shape size = read_size(f);
    if (!km_fn_flag(f, "preserve_aspect_ratio")) return size;
    if (!has_known_size(x) || !km_shape_is_known(&size)) return KM_SHAPE(KM_UNKNOWN, KM_UNKNOWN);
    float height = (float)km_dim(x, ROWS), width = (float)km_dim(x, COLUMNS);
    float scale = fminf((float)size.dims[0] / height, (float)size.dims[1] / width);
    return KM_SHAPE(km_size(llrintf(scale * height)), km_size(llrintf(scale * width)));
}

static km_value *tensorflow_resize(km_fn *f)
{
    if (km_fn_may_be_tensorflow_1(f))
        km_fail(KM_UNSUPPORTED, "tf.image.resize samples other pixels in TensorFlow 1 than in "
                                "TensorFlow 2, and the file could be from either");
    km_value *x = read_images(f);
    return as_given(f, resized(f, x, fitted_size(f, x)));
}

static km_value *enlarge(km_fn *f)
{
    km_value *x = read_images(f);
    km_shape size = KM_SHAPE(km_size_times(km_dim(x, ROWS), km_fn_count(f, "height_factor")),
                             km_size_times(km_dim(x, COLUMNS), km_fn_count(f, "width_factor")));
    if (!km_equal(km_fn_text(f, "method"), "nearest") && km_fn_may_be_tensorflow_1(f))
        km_fn_refuse(f, "method", "\"nearest\", as early Keras releases interpolate in two ways,");
    return as_given(f, resized(f, x, size));
}

/* TensorFlow 1 maps the first pixels' corners onto each other, unless told otherwise. */

static km_value *sample_axis(km_fn *f, km_value *x, int axis, int size, bool is_nearest)
{
    km_program *p = f->p;
    int length = km_dim(x, axis);
    if (length == KM_UNKNOWN || size == KM_UNKNOWN)
        return km_gather(p, x, km_iota(p, size), axis, false);
    bool aligns = km_fn_flag(f, "align_corners"), half = km_fn_flag(f, "half_pixel_centers");
    float scale =
        aligns && size > 1 ? (float)(length - 1) / (float)(size - 1) : (float)length / (float)size;
    km_value *lower = km_blank_constant(p, KM_INT32, KM_SHAPE(size));
    km_value *upper = km_blank_constant(p, KM_INT32, KM_SHAPE(size));
    km_value *weight = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(size));
    for (int i = 0; i < size; i++) {
        float at = half ? ((float)i + 0.5F) * scale - (is_nearest ? 0 : 0.5F) : (float)i * scale;
        float below = is_nearest && aligns ? roundf(at) : floorf(at);
        ((int32_t *)lower->data)[i] = (int)fmax(fmin(below, length - 1), 0);
        ((int32_t *)upper->data)[i] = (int)fmin(ceilf(at), length - 1);
        ((float *)weight->data)[i] = at - below;
    }
    km_value *first = km_gather(p, x, lower, axis, false);
    if (is_nearest) return first;
    km_value *rise = km_subtract(p, km_gather(p, x, upper, axis, false), first);
    return km_add(p, first, km_multiply(p, rise, km_along_axis(p, weight, axis, 4)));
}

/* TensorFlow 1 also names a method by its number. */
static km_interpolation legacy_method(km_fn *f)
{
    static const km_interpolation BY_NUMBER[] = {KM_BILINEAR, KM_NEAREST, KM_BICUBIC, KM_AREA};
    if (!km_is_number(km_fn_arg(f, "method")))
        return km_interpolation_named(km_fn_choice(f, "method", "bilinear nearest bicubic"));
    int number = km_fn_integer(f, "method");
    if (number < 0 || number >= KM_LENGTH(BY_NUMBER)) km_fn_refuse(f, "method", "0 to 3");
    return BY_NUMBER[number];
}

static km_value *legacy_resize(km_fn *f)
{
    km_value *x = read_images(f);
    km_shape size = fitted_size(f, x);
    km_interpolation method = legacy_method(f);
    if (method == KM_BICUBIC && km_fn_flag(f, "half_pixel_centers"))
        return as_given(f, resized(f, x, size));
    if (method != KM_BILINEAR && method != KM_NEAREST)
        km_fail(KM_UNSUPPORTED, "%s is supported with the bilinear and nearest methods only",
                f->name);
    if (method == KM_BILINEAR) x = km_cast(f->p, x, KM_FLOAT32);
    x = sample_axis(f, x, COLUMNS, size.dims[1], method == KM_NEAREST);
    return as_given(f, sample_axis(f, x, ROWS, size.dims[0], method == KM_NEAREST));
}

/* ---- Cropping and padding.  ---- */

enum { CROPS = -1, GROWS = 1 };

static const struct {
    const char *ends[2], *target;
} SIDES[] = {{{"top", "bottom"}, "target_height"}, {{"left", "right"}, "target_width"}};

/* Of an axis's two borders and its size, any two give the third. */
static km_value *change_axis(km_fn *f, km_value *x, int axis)
{
    const char *const *ends = SIDES[axis - ROWS].ends, *size = SIDES[axis - ROWS].target;
    int missing = !km_fn_given(f, ends[0]) ? 0 : !km_fn_given(f, ends[1]) ? 1 : -1;
    const km_arg *start = km_fn_arg(f, ends[0]);
    if (f->variant == CROPS && missing == 1 && km_depends_on_run(start))
        return km_slice_at(f->p, x, axis, km_fn_position(f, ends[0], start), km_fn_size(f, size));

    int length = km_dim(x, axis), borders[2] = {KM_UNKNOWN, KM_UNKNOWN}, target = KM_UNKNOWN;
    for (int end = 0; end < 2; end++)
        if (end != missing) borders[end] = km_fn_size(f, ends[end]);
    if (missing >= 0) target = km_fn_size(f, size);
    if (missing >= 0 && km_min(km_min(length, target), borders[1 - missing]) >= 0)
        borders[missing] = km_size((int64_t)f->variant * (target - length) - borders[1 - missing]);
    int change = km_size_add(borders[0], borders[1]);
    if (change != KM_UNKNOWN) target = km_size_plus(length, (int64_t)f->variant * change);
    if (f->variant == GROWS) x = km_pad_axis(f->p, x, axis, borders[0], borders[1], 0);
    return km_slice_from(f->p, x, axis, f->variant == CROPS ? borders[0] : 0, target);
}

static km_value *change_borders(km_fn *f)
{
    return as_given(f, change_axis(f, change_axis(f, read_images(f), ROWS), COLUMNS));
}

static km_value *crop_or_pad(km_fn *f)
{
    km_value *x = read_images(f);
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        int length = km_dim(x, axis), target = km_fn_size(f, SIDES[axis - ROWS].target),
            spare = length - target;
        if (length == KM_UNKNOWN || target == KM_UNKNOWN)
            x = km_slice(f->p, x, axis, KM_UNKNOWN, target, 1);
        else if (spare >= 0)
            x = km_slice(f->p, x, axis, spare / 2, target, 1);
        else
            x = km_pad_axis(f->p, x, axis, -spare / 2, -spare + spare / 2, 0);
    }
    return as_given(f, x);
}

static km_value *central_crop(km_fn *f)
{
    km_value *x = read_images(f);
    double fraction = km_fn_number(f, "central_fraction");
    if (!(fraction > 0 && fraction <= 1))
        km_fn_refuse(f, "central_fraction", "a number above 0 and at most 1");
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        int length = km_dim(x, axis),
            side = length < 0 ? 0 : (int)((length - length * fraction) / 2);
        x = km_slice(f->p, x, axis, side, km_size_plus(length, -2 * (int64_t)side), 1);
    }
    return as_given(f, x);
}

/* ---- Blocks of pixels as channels ---- */

enum { TO_SPACE, TO_DEPTH };

static km_value *shuffle_pixels(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = read_images(f);
    int block = km_fn_count(f, "block_size"), height = km_dim(x, ROWS), width = km_dim(x, COLUMNS);
    int batch = km_dim(x, 0), depth = km_dim(x, CHANNELS);
    km_shape split = f->variant == TO_SPACE
                         ? KM_SHAPE(batch, height, width, block, block,
                                    km_size_over(km_size_over(depth, block), block))
                         : KM_SHAPE(batch, km_size_over(height, block), block,
                                    km_size_over(width, block), block, depth);
    x = km_move_axis(p, km_reshape(p, x, split), 3, 2);
    if (f->variant == TO_DEPTH) return as_given(f, km_merge_axes(p, x, 3, 6));
    return as_given(f, km_merge_axes(p, km_merge_axes(p, x, 3, 5), 1, 3));
}

/* ---- Colours ---- */

static km_value *to_grayscale(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = read_images(f);
    if (km_dim(x, CHANNELS) == 1) return as_given(f, x);
    km_value *weights =
        km_constant(p, KM_FLOAT32, KM_SHAPE(3, 1), (float[]){0.2989F, 0.587F, 0.114F});
    if (f->library == KM_KERAS_OPS || x->dtype == KM_FLOAT32)
        return as_given(f, km_cast(p, km_matmul(p, km_cast(p, x, KM_FLOAT32), weights), x->dtype));
    km_arg args[] = {km_tensor_arg(x), {.kind = KM_ARG_STRING, .text = "float32"}};
    args[0].value = km_matmul(
        p, km_call_path(f->caller, "tf.image.convert_image_dtype", args, 2).value, weights);
    args[1].text = km_dtype_name(x->dtype);
    return as_given(f, km_call_path(f->caller, "tf.image.convert_image_dtype", args, 2).value);
}

static km_value *from_grayscale(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    if (!km_sizes_agree(km_dim(x, -1), 1)) km_fn_refuse(f, KM_FIRST, "one channel");
    return km_repeat(f->p, x, -1, 3);
}

static km_value *mix_colours(km_fn *f)
{
    static const float matrices[][9] = {
        {0.299F, -0.14714119F, 0.61497538F, 0.587F, -0.28886916F, -0.51496512F, 0.114F, 0.43601035F,
         -0.10001026F},
        {1, 1, 1, 0, -0.394642334F, 2.03206185F, 1.13988303F, -0.58062185F, 0}};
    km_value *matrix = km_constant(f->p, KM_FLOAT32, KM_SHAPE(3, 3), matrices[f->variant]);
    return km_matmul(f->p, km_fn_floats(f, KM_FIRST), matrix);
}

static km_value *channel(km_program *p, km_value *x, int index)
{
    return km_slice(p, x, CHANNELS, index, 1, 1);
}

static km_value *three_channels(km_fn *f)
{
    km_value *x = read_images(f);
    if (x->dtype != KM_FLOAT32 || km_dim(x, CHANNELS) != 3)
        km_fn_refuse(f, KM_FIRST, "three channels of floats");
    return x;
}

static km_value *positive_ratio(km_program *p, km_value *part, km_value *whole)
{
    return km_or_zero(p, km_with_number(p, KM_GREATER, whole, 0), km_divide(p, part, whole));
}

static km_value *to_hsv(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = three_channels(f), *value = km_reduce(p, KM_MAX, x, 1U << CHANNELS, true),
             *hue = NULL;
    km_value *range = km_subtract(p, value, km_reduce(p, KM_MIN, x, 1U << CHANNELS, true));
    for (int i = 3; i-- > 0;) {
        km_value *lean = km_subtract(p, channel(p, x, (i + 1) % 3), channel(p, x, (i + 2) % 3));
        km_value *own = km_affine(p, positive_ratio(p, lean, range), 1 / 6.0F, (float)i / 3);
        hue = hue ? km_select(p, km_binary(p, KM_EQUAL, channel(p, x, i), value), own, hue) : own;
    }
    hue = km_add(p, hue, km_binary(p, KM_LESS, hue, km_scalar(p, 0)));
    km_value *parts[] = {hue, positive_ratio(p, range, value), value};
    return as_given(f, km_concat(p, parts, 3, CHANNELS));
}

#define LEGACY "align_corners ~name half_pixel_centers"
#define BOX "image offset_height|top offset_width|left target_height target_width"

static const km_function FUNCTIONS[] = {
    {"ops.image.resize",
     "images|image size interpolation|method=bilinear antialias crop_to_aspect_ratio "
     "pad_to_aspect_ratio "
     "!fill_mode=constant fill_value=0 data_format",
     keras_resize},
    {"tf.image.resize", "images size method=bilinear preserve_aspect_ratio antialias",
     tensorflow_resize},
    {"K.resize_images", "x height_factor width_factor data_format interpolation|method=nearest",
     enlarge},
    {"v1.image.resize v1.image.resize_images",
     "images size method=bilinear align_corners preserve_aspect_ratio", legacy_resize},
    {"v1.image.resize_bilinear raw.ResizeBilinear", "images size #method=bilinear " LEGACY,
     legacy_resize},
    {"v1.image.resize_nearest_neighbor raw.ResizeNearestNeighbor",
     "images size #method=nearest " LEGACY, legacy_resize},
    {"raw.ResizeBicubic", "images size #method=bicubic " LEGACY, legacy_resize},
    {"ops.image.crop_images",
     "images top_cropping|top left_cropping|left bottom_cropping|bottom right_cropping|right "
     "target_height "
     "target_width "
     "data_format",
     change_borders, CROPS},
    {"ops.image.pad_images",
     "images top_padding|top left_padding|left bottom_padding|bottom right_padding|right "
     "target_height target_width "
     "data_format",
     change_borders, GROWS},
    {"tf.image.crop_to_bounding_box", BOX, change_borders, CROPS},
    {"tf.image.pad_to_bounding_box", BOX, change_borders, GROWS},
    {"tf.image.resize_with_crop_or_pad v1.image.resize_image_with_crop_or_pad",
     "image target_height target_width", crop_or_pad},
    {"tf.image.central_crop", "image central_fraction", central_crop},
    {"ops.depth_to_space tf.depth_to_space raw.DepthToSpace", "x|input block_size data_format",
     shuffle_pixels, TO_SPACE},
    {"ops.space_to_depth tf.space_to_depth raw.SpaceToDepth", "x|input block_size data_format",
     shuffle_pixels, TO_DEPTH},
    {"ops.image.rgb_to_grayscale tf.image.rgb_to_grayscale", "images|image data_format",
     to_grayscale},
    {"ops.image.rgb_to_hsv tf.image.rgb_to_hsv raw.RGBToHSV", "images|image data_format", to_hsv},
    {"tf.image.grayscale_to_rgb", "images", from_grayscale},
    {"tf.image.rgb_to_yuv", "images", mix_colours, 0},
    {"tf.image.yuv_to_rgb", "images", mix_colours, 1},
    {0},
};
const km_feature km_image_functions = {km_functions_role, FUNCTIONS};
