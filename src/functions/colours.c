/* Colour spaces, and adjusting colours. */
#include "functions/images.h"

static km_value *to_grayscale(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_images(f);
    if (km_dim(x, CHANNELS) == 1) return km_fn_return_images(f, x);
    km_value *weights =
        km_constant(p, KM_FLOAT32, KM_SHAPE(3, 1), (float[]){0.2989F, 0.587F, 0.114F});
    if (f->library == KM_KERAS_OPS || x->dtype == KM_FLOAT32)
        return km_fn_return_images(
            f, km_cast(p, km_matmul(p, km_cast(p, x, KM_FLOAT32), weights), x->dtype));
    km_arg args[] = {km_tensor_arg(x), {.kind = KM_ARG_STRING, .text = "float32"}};
    args[0].value = km_matmul(
        p, km_call_path(f->caller, "tf.image.convert_image_dtype", args, 2).value, weights);
    args[1].text = km_dtype_name(x->dtype);
    return km_fn_return_images(
        f, km_call_path(f->caller, "tf.image.convert_image_dtype", args, 2).value);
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
    return km_slice(p, x, -1, index, 1, 1);
}

/* TensorFlow takes colours of any rank. */
static km_value *three_channels(km_fn *f)
{
    km_value *x = f->library == KM_KERAS_OPS ? km_fn_images(f) : km_fn_numeric(f, KM_FIRST);
    if (x->dtype != KM_FLOAT32 || !km_sizes_agree(km_dim(x, -1), 3))
        km_fn_refuse(f, KM_FIRST, "three channels of floats");
    return x;
}

static km_value *return_colours(km_fn *f, km_value *x)
{
    return f->library == KM_KERAS_OPS ? km_fn_return_images(f, x) : x;
}

static km_value *positive_ratio(km_program *p, km_value *part, km_value *whole)
{
    return km_or_zero(p, km_with_number(p, KM_GREATER, whole, 0), km_divide(p, part, whole));
}

static km_value *hsv_of(km_program *p, km_value *x)
{
    km_value *value = km_reduce(p, KM_MAX, x, km_last_axis(x), true), *hue = NULL;
    km_value *range = km_subtract(p, value, km_reduce(p, KM_MIN, x, km_last_axis(x), true));
    for (int i = 3; i-- > 0;) {
        km_value *lean = km_subtract(p, channel(p, x, (i + 1) % 3), channel(p, x, (i + 2) % 3));
        km_value *own = km_affine(p, positive_ratio(p, lean, range), 1 / 6.0F, (float)i / 3);
        hue = hue ? km_select(p, km_binary(p, KM_EQUAL, channel(p, x, i), value), own, hue) : own;
    }
    hue = km_add(p, hue, km_binary(p, KM_LESS, hue, km_scalar(p, 0)));
    km_value *parts[] = {hue, positive_ratio(p, range, value), value};
    return km_concat(p, parts, 3, -1);
}

/* Red, green and blue are strongest at 0, 2 and 4 sixths of the way round the hues. */
static km_value *rgb_of(km_program *p, km_value *hue, km_value *saturation, km_value *value)
{
    km_value *centres = km_constant(p, KM_FLOAT32, KM_SHAPE(3), (float[]){3, 2, 4});
    km_value *signs = km_constant(p, KM_FLOAT32, KM_SHAPE(3), (float[]){1, -1, -1});
    km_value *heights = km_constant(p, KM_FLOAT32, KM_SHAPE(3), (float[]){-1, 2, 2});
    km_value *distance = km_unary(p, KM_ABS, km_subtract(p, km_affine(p, hue, 6, 0), centres));
    km_value *pure = km_clamp(p, km_add(p, km_multiply(p, distance, signs), heights), 0, 1);
    km_value *lack = km_multiply(p, saturation, km_affine(p, pure, 1, -1));
    return km_multiply(p, km_affine(p, lack, 1, 1), value);
}

static km_value *to_hsv(km_fn *f) { return return_colours(f, hsv_of(f->p, three_channels(f))); }

static km_value *from_hsv(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = three_channels(f);
    return return_colours(f, rgb_of(p, channel(p, x, 0), channel(p, x, 1), channel(p, x, 2)));
}

enum { HUE, SATURATION };

static km_value *adjust_colours(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = hsv_of(p, three_channels(f)), *change = km_fn_scalar(f, KM_SECOND, KM_FLOAT32);
    km_value *hue = channel(p, x, 0), *saturation = channel(p, x, 1);
    if (f->variant == HUE)
        hue = km_with_number(p, KM_MODULO, km_add(p, hue, change), 1);
    else
        saturation = km_clamp(p, km_multiply(p, saturation, change), 0, 1);
    return return_colours(f, rgb_of(p, hue, saturation, channel(p, x, 2)));
}

static km_value *adjust_contrast(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST);
    if (x->dtype != KM_FLOAT32) km_fn_refuse(f, KM_FIRST, "floats");
    km_value *mean = km_reduce(p, KM_MEAN, x, 3U << km_axis(-3, km_rank(x)), true);
    km_value *factor = km_fn_scalar(f, KM_SECOND, KM_FLOAT32);
    return km_add(p, km_multiply(p, km_subtract(p, x, mean), factor), mean);
}

static const km_function FUNCTIONS[] = {
    {"ops.image.rgb_to_grayscale tf.image.rgb_to_grayscale", "images|image data_format",
     to_grayscale},
    {"ops.image.rgb_to_hsv tf.image.rgb_to_hsv raw.RGBToHSV", "images|image data_format", to_hsv},
    {"tf.image.grayscale_to_rgb", "images", from_grayscale},
    {"tf.image.rgb_to_yuv", "images", mix_colours, 0},
    {"tf.image.yuv_to_rgb", "images", mix_colours, 1},
    {"ops.image.hsv_to_rgb tf.image.hsv_to_rgb raw.HSVToRGB", "images|image data_format", from_hsv},
    {"tf.image.adjust_hue raw.AdjustHue", "image|images delta", adjust_colours, HUE},
    {"tf.image.adjust_saturation raw.AdjustSaturation", "image|images saturation_factor|scale",
     adjust_colours, SATURATION},
    {"tf.image.adjust_contrast raw.AdjustContrastv2", "images contrast_factor", adjust_contrast},
    {0},
};
const km_feature km_colour_functions = {km_functions_role, FUNCTIONS};
