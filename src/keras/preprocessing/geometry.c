/* Resizing, CenterCrop and RandomCrop. */
#include "keras/preprocessing/images.h"

static km_extent target(const km_call *call)
{
    return (km_extent){km_option_count(call, "height"), km_option_count(call, "width")};
}

static km_value *bilinear(km_program *p, km_value *x, km_extent to, km_dtype dtype)
{
    return km_cast(p, km_resize(p, x, to, "bilinear", false), dtype);
}

static km_value *resize(km_call *call, km_value *x)
{
    km_program *p = call->p;
    km_extent to = target(call);
    km_dtype dtype = x->dtype;
    bool crops = km_option_flag(call, "crop_to_aspect_ratio", false);
    bool pads = km_option_flag(call, "pad_to_aspect_ratio", false);
    km_option_choice(call, "fill_mode", "constant");
    if (crops && pads) km_fail(KM_BAD_CONFIG, "it cannot both crop and pad to the aspect ratio");
    if (crops) x = km_crop_to_aspect(p, x, to);
    if (pads) x = km_pad_to_aspect(p, x, to, km_option_number(call, "fill_value", 0));
    x = km_resize(p, x, to, km_option_text(call, "interpolation", "bilinear"),
                  km_option_flag(call, "antialias", false));
    if (x->dtype == dtype || !km_keras_has(call, KM_RESIZING_ROUNDS_INTEGERS))
        return km_cast(p, x, dtype);
    return km_saturate(p, km_unary(p, KM_ROUND, x), dtype);
}

static km_value *center_crop(km_call *call, km_value *x)
{
    km_program *p = call->p;
    km_extent to = target(call);
    km_extent from = km_extent_of(x);
    if (from.height >= to.height && from.width >= to.width) return km_crop(p, x, to, to);
    /* When Resizing began to round, this stopped casting back. */
    km_dtype dtype = km_keras_has(call, KM_RESIZING_ROUNDS_INTEGERS) ? KM_FLOAT32 : x->dtype;
    return bilinear(p, km_crop_to_aspect(p, x, to), to, dtype);
}

/* What RandomCrop does at inference has changed twice. */
static km_value *random_crop(km_call *call, km_value *x)
{
    km_program *p = call->p;
    km_extent to = target(call);
    km_extent from = km_extent_of(x);
    if (km_keras_has(call, KM_RANDOM_CROP_FITS_ASPECT))
        return bilinear(p, km_crop_to_aspect(p, x, to), to, x->dtype);
    bool is_known = from.height >= 0 && from.width >= 0;
    if (km_keras_has(call, KM_RANDOM_CROP_RESIZES))
        return bilinear(p, is_known ? km_crop(p, x, km_inner_box(from, to), to) : x, to, x->dtype);
    /* Now it does nothing, yet the layers after it are still built for the cropped size. */
    return p->is_symbolic ? km_resize(p, x, to, "nearest", false) : x;
}

/* Keras cannot build a model in which these layers take a dict, so boxes and masks never come. */
static km_arg reshape_images(km_call *call, km_value *(*transform)(km_call *, km_value *))
{
    km_arg result = km_map_pixels(call, transform);
    if (result.kind == KM_ARG_DICT) km_fail(KM_UNSUPPORTED, "expected images, but found a dict");
    return result;
}

static km_arg lower_resizing(km_call *call) { return reshape_images(call, resize); }
static km_arg lower_center_crop(km_call *call) { return reshape_images(call, center_crop); }

static km_arg lower_random_crop(km_call *call)
{
    km_refuse_training(call);
    return reshape_images(call, random_crop);
}

static const km_layer_kind LAYERS[] = {
    {"Resizing", lower_resizing, 0, 0,
     KM_IMAGE_OPTIONS
     " height width interpolation antialias crop_to_aspect_ratio pad_to_aspect_ratio "
     "fill_mode fill_value"},
    {0},
};
const km_feature km_geometry_layers = {km_layers_role, LAYERS, "Preprocessing"};

static const km_layer_kind CROPS[] = {
    {"CenterCrop", lower_center_crop, 0, 0, KM_IMAGE_OPTIONS " height width"},
    {"RandomCrop", lower_random_crop, 0, 0, KM_IMAGE_OPTIONS " height width seed"},
    {0},
};
const km_feature km_crop_layers = {km_layers_role, CROPS, "Preprocessing"};
