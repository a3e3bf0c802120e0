/* Resizing, cropping and padding images. */
#include "functions/images.h"

#include <math.h>

km_value *km_fn_images(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    km_fn_need_rank(f, x, 3, 4);
    if (km_rank(x) == 3) x = km_expand_dims(f->p, x, 0);
    return km_fn_is_channels_first(f, "data_format") ? km_move_axis(f->p, x, 1, -1) : x;
}

km_value *km_fn_return_images(km_fn *f, km_value *x)
{
    if (km_fn_is_channels_first(f, "data_format")) x = km_move_axis(f->p, x, -1, 1);
    return km_rank(km_fn_numeric(f, KM_FIRST)) == 3 ? km_squeeze(f->p, x, 0) : x;
}

km_shape km_fn_image_size(km_fn *f, const char *name)
{
    km_shape size = km_fn_shape(f, name);
    if (size.rank != 2 || !size.dims[0] || !size.dims[1])
        km_fn_refuse(f, name, "a height and a width");
    return size;
}

static bool has_known_size(const km_value *x)
{
    return km_dim(x, ROWS) > 0 && km_dim(x, COLUMNS) > 0;
}

/* ---- Resizing ---- */

static km_value *resized(km_fn *f, km_value *x, km_shape size)
{
    km_extent to = {size.dims[0], size.dims[1]};
    return km_resize(f->p, x, to, km_fn_text(f, "method"), km_fn_flag(f, "antialias"));
}

static km_value *keras_resize(km_fn *f)
{
    km_value *x = km_fn_images(f);
    km_shape size = km_fn_image_size(f, "size");
    km_extent to = {size.dims[0], size.dims[1]};
    bool has_aspect = has_known_size(x) && km_shape_is_known(&size);
    if (has_aspect && km_fn_flag(f, "crop_to_aspect_ratio"))
        x = km_crop_to_aspect(f->p, x, to);
    else if (has_aspect && km_fn_flag(f, "pad_to_aspect_ratio"))
        x = km_pad_to_aspect(f->p, x, to, km_fn_number(f, "fill_value"));
    km_value *y = resized(f, x, size);
    if (y->dtype != x->dtype) y = km_saturate(f->p, km_unary(f->p, KM_ROUND, y), x->dtype);
    return km_fn_return_images(f, y);
}

static km_shape fitted_size(km_fn *f, const km_value *x)
{
    km_shape size = km_fn_image_size(f, "size");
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
    km_value *x = km_fn_images(f);
    return km_fn_return_images(f, resized(f, x, fitted_size(f, x)));
}

static km_value *enlarge(km_fn *f)
{
    km_value *x = km_fn_images(f);
    km_shape size = KM_SHAPE(km_size_times(km_dim(x, ROWS), km_fn_count(f, "height_factor")),
                             km_size_times(km_dim(x, COLUMNS), km_fn_count(f, "width_factor")));
    if (!km_equal(km_fn_text(f, "method"), "nearest") && km_fn_may_be_tensorflow_1(f))
        km_fn_refuse(f, "method", "\"nearest\", as early Keras releases interpolate in two ways,");
    return km_fn_return_images(f, resized(f, x, size));
}

/* TensorFlow 1 also names a method by its number. */
static km_interpolation legacy_method(km_fn *f)
{
    static const km_interpolation BY_NUMBER[] = {KM_BILINEAR, KM_NEAREST, KM_BICUBIC, KM_AREA};
    if (!km_is_number(km_fn_arg(f, "method")))
        return km_interpolation_named(km_fn_choice(f, "method", "bilinear nearest bicubic area"));
    int number = km_fn_integer(f, "method");
    if (number < 0 || number >= KM_LENGTH(BY_NUMBER)) km_fn_refuse(f, "method", "0 to 3");
    return BY_NUMBER[number];
}

/* Integers must not pass through floats, so only their positions are resampled. */
static km_value *pick_nearest(km_program *p, km_value *x, int axis, int size, km_resampling how)
{
    km_value *positions = km_cast(p, km_iota(p, km_dim(x, axis)), KM_FLOAT32);
    positions =
        km_resample(p, km_reshape(p, positions, KM_SHAPE(1, km_dim(x, axis), 1, 1)), size, 1, how);
    return km_gather(p, x, km_flattened(p, positions), axis, false);
}

static km_value *legacy_resize(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_images(f);
    km_shape size = fitted_size(f, x);
    km_resampling how = {legacy_method(f), km_fn_flag(f, "align_corners")};
    if (km_fn_flag(f, "half_pixel_centers") || how.method == KM_AREA) {
        if (how.aligns_corners)
            km_fn_refuse(f, "align_corners", "False, with area sampling or half-pixel centres,");
        if (how.method == KM_AREA) km_fn_set(f, "method", km_text_arg("area"));
        return km_fn_return_images(f, resized(f, x, size));
    }
    if (how.method == KM_NEAREST && x->dtype != KM_FLOAT32) {
        x = pick_nearest(p, x, ROWS, size.dims[0], how);
        return km_fn_return_images(f, pick_nearest(p, x, COLUMNS, size.dims[1], how));
    }
    return km_fn_return_images(
        f, km_resample(p, km_cast(p, x, KM_FLOAT32), size.dims[0], size.dims[1], how));
}

/* Only as tf.image.resize calls it, to fill the new size. */
static km_value *scale_and_translate(km_fn *f)
{
    static km_word_pairs METHODS = {{"triangle", "bilinear"}, {"keyscubic", "bicubic"}, {0}};
    km_value *x = km_fn_images(f), *scale = km_fn_floats(f, "scale"),
             *shift = km_fn_floats(f, "translation");
    km_shape size = km_fn_image_size(f, "size");
    for (int i = 0; i < 2 && !f->p->is_symbolic; i++) {
        km_fn_set(f, "scale", km_tensor_arg(km_element_at(f->p, scale, i)));
        km_fn_set(f, "translation", km_tensor_arg(km_element_at(f->p, shift, i)));
        float filling = (float)size.dims[i] / (float)km_dim(x, ROWS + i);
        if (km_fn_number(f, "scale") != filling || km_fn_number(f, "translation") != 0)
            km_fail(KM_UNSUPPORTED, "%s is supported only where it resizes the whole image",
                    f->name);
    }
    const char *kernel = km_fn_text(f, "method"), *method = km_translate(METHODS, kernel);
    if (method && !km_fn_flag(f, "antialias"))
        km_fn_refuse(f, "antialias", "True, with this kernel,");
    if (method) km_fn_set(f, "method", km_text_arg(method));
    return km_fn_return_images(f, resized(f, x, size));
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
    return km_fn_return_images(f, change_axis(f, change_axis(f, km_fn_images(f), ROWS), COLUMNS));
}

static km_value *crop_or_pad(km_fn *f)
{
    km_value *x = km_fn_images(f);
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
    return km_fn_return_images(f, x);
}

static km_value *central_crop(km_fn *f)
{
    km_value *x = km_fn_images(f);
    double fraction = km_fn_number(f, "central_fraction");
    if (!(fraction > 0 && fraction <= 1))
        km_fn_refuse(f, "central_fraction", "a number above 0 and at most 1");
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        int length = km_dim(x, axis),
            side = length < 0 ? 0 : (int)((length - length * fraction) / 2);
        x = km_slice(f->p, x, axis, side, km_size_plus(length, -2 * (int64_t)side), 1);
    }
    return km_fn_return_images(f, x);
}

/* ---- Blocks of pixels as channels ---- */

enum { TO_SPACE, TO_DEPTH };

static km_value *shuffle_pixels(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_images(f);
    int block = km_fn_count(f, "block_size"), height = km_dim(x, ROWS), width = km_dim(x, COLUMNS);
    int batch = km_dim(x, 0), depth = km_dim(x, CHANNELS);
    km_shape split = f->variant == TO_SPACE
                         ? KM_SHAPE(batch, height, width, block, block,
                                    km_size_over(km_size_over(depth, block), block))
                         : KM_SHAPE(batch, km_size_over(height, block), block,
                                    km_size_over(width, block), block, depth);
    x = km_move_axis(p, km_reshape(p, x, split), 3, 2);
    if (f->variant == TO_DEPTH) return km_fn_return_images(f, km_merge_axes(p, x, 3, 6));
    return km_fn_return_images(f, km_merge_axes(p, km_merge_axes(p, x, 3, 5), 1, 3));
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
    {"v1.image.resize_bicubic raw.ResizeBicubic", "images size #method=bicubic " LEGACY,
     legacy_resize},
    {"v1.image.resize_area raw.ResizeArea", "images size #method=area align_corners",
     legacy_resize},
    {"raw.ScaleAndTranslate",
     "images size scale translation kernel_type|method=lanczos3 antialias=true",
     scale_and_translate},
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
    {0},
};
const km_feature km_image_functions = {km_functions_role, FUNCTIONS};
