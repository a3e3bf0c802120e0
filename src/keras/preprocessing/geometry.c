/* Resizing, CenterCrop and RandomCrop. */
#include "keras/preprocessing/lowerings.h"

typedef struct {
    int height, width;
} extent;

static extent extent_of(const km_value *x) { return (extent){km_dim(x, 1), km_dim(x, 2)}; }
static bool is_known(extent size) { return size.height >= 0 && size.width >= 0; }

static extent target(const km_call *call)
{
    return (extent){km_option_count(call, "height"), km_option_count(call, "width")};
}

/* The height that suits this width, and the width that suits this height, at `to`'s aspect. */
static extent in_proportion(extent from, extent to)
{
    float height = (float)((int64_t)from.width * to.height) / (float)to.width;
    float width = (float)((int64_t)from.height * to.width) / (float)to.height;
    return (extent){km_size((int64_t)height), km_size((int64_t)width)};
}

/* The largest box within `from` that has the aspect of `to`. */
static extent inner_box(extent from, extent to)
{
    extent box = in_proportion(from, to);
    return (extent){km_min(from.height, km_max(box.height, 1)),
                    km_min(from.width, km_max(box.width, 1))};
}

/* Takes up to `size` pixels, from the corner that would centre a box of size `centred`. */
static km_value *crop(km_program *p, km_value *x, extent centred, extent size)
{
    extent from = extent_of(x);
    int top = (from.height - centred.height) / 2;
    int left = (from.width - centred.width) / 2;
    x = km_slice(p, x, 1, top, km_min(size.height, from.height - top), 1);
    return km_slice(p, x, 2, left, km_min(size.width, from.width - left), 1);
}

static km_value *crop_to_aspect(km_program *p, km_value *x, extent to)
{
    if (!is_known(extent_of(x))) return x;
    extent box = inner_box(extent_of(x), to);
    return crop(p, x, box, box);
}

static km_value *pad_to_aspect(km_program *p, km_value *x, extent to, double fill)
{
    extent from = extent_of(x);
    if (!is_known(from)) return x;
    extent box = in_proportion(from, to);
    int margins[4] = {0, km_max(box.height - from.height, 0) / 2,
                      km_max(box.width - from.width, 0) / 2, 0};
    return km_pad(p, x, margins, margins, fill);
}

static km_value *bilinear(km_program *p, km_value *x, extent to)
{
    return km_resize(p, x, to.height, to.width, "bilinear", false);
}

static km_value *round_into(km_program *p, km_value *x, km_dtype dtype)
{
    x = km_unary(p, KM_ROUND, x);
    if (km_dtype_size(dtype) <= 2) {
        float span = km_dtype_size(dtype) == 1 ? 256 : 65536;
        float low = dtype == KM_INT8 || dtype == KM_INT16 ? -span / 2 : 0;
        x = km_clamp(p, x, low, low + span - 1);
    }
    return km_cast(p, x, dtype);
}

static km_value *resize(km_call *call, km_value *x)
{
    km_program *p = call->p;
    extent to = target(call);
    km_dtype dtype = x->dtype;
    bool crops = km_option_flag(call, "crop_to_aspect_ratio", false);
    bool pads = km_option_flag(call, "pad_to_aspect_ratio", false);
    km_option_choice(call, "fill_mode", "constant", 0);
    if (crops && pads) km_fail(KM_BAD_CONFIG, "it cannot both crop and pad to the aspect ratio");
    if (crops) x = crop_to_aspect(p, x, to);
    if (pads) x = pad_to_aspect(p, x, to, km_option_number(call, "fill_value", 0));
    x = km_resize(p, x, to.height, to.width, km_option_text(call, "interpolation", "bilinear"),
                  km_option_flag(call, "antialias", false));
    if (call->layer->dialect.major < 3) return km_cast(p, x, KM_FLOAT32);
    /* Later versions of Keras 3 give integers back as integers. */
    return x->dtype == dtype || km_is_keras_3_before(call, 6) ? x : round_into(p, x, dtype);
}

static km_value *center_crop(km_call *call, km_value *x)
{
    km_program *p = call->p;
    extent to = target(call);
    extent from = extent_of(x);
    if (from.height < to.height || from.width < to.width)
        return bilinear(p, crop_to_aspect(p, x, to), to);
    return km_cast(p, crop(p, x, to, to), KM_FLOAT32);
}

/* What RandomCrop does at inference has changed twice. */
static km_value *random_crop(km_call *call, km_value *x)
{
    km_program *p = call->p;
    extent to = target(call);
    extent from = extent_of(x);
    if (call->layer->dialect.major < 3 || km_is_keras_3_before(call, 6))
        return bilinear(p, crop_to_aspect(p, x, to), to);
    if (km_is_keras_3_before(call, 8))
        return bilinear(p, is_known(from) ? crop(p, x, inner_box(from, to), to) : x, to);
    /* Now it does nothing, yet the layers after it are still built for the cropped size. */
    return p->is_symbolic ? km_resize(p, x, to.height, to.width, "nearest", false) : x;
}

/* Keras cannot build a model in which these layers take a dict, so boxes and masks never come. */
static km_arg reshape_images(km_call *call, km_value *(*transform)(km_call *, km_value *))
{
    km_arg result = km_map_pixels(call, transform);
    if (result.kind == KM_ARG_DICT) km_fail(KM_UNSUPPORTED, "expected images, but found a dict");
    return result;
}

km_arg km_lower_resizing(km_call *call) { return reshape_images(call, resize); }
km_arg km_lower_center_crop(km_call *call) { return reshape_images(call, center_crop); }

km_arg km_lower_random_crop(km_call *call)
{
    km_refuse_training(call);
    return reshape_images(call, random_crop);
}
