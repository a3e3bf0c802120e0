/* Resizing, and cropping or padding to an aspect. */
#include "base/text.h"
#include "tensor/tensor.h"

km_interpolation km_interpolation_named(const char *name)
{
    static const char *const NAMES[] = {
        [KM_NEAREST] = "nearest",   [KM_BILINEAR] = "bilinear",      [KM_BICUBIC] = "bicubic",
        [KM_AREA] = "area",         [KM_LANCZOS3] = "lanczos3",      [KM_LANCZOS5] = "lanczos5",
        [KM_GAUSSIAN] = "gaussian", [KM_MITCHELL] = "mitchellcubic",
    };
    char buffer[80];
    km_text choices = {.data = buffer, .capacity = sizeof buffer};
    for (int method = 0; method < KM_LENGTH(NAMES); method++) {
        if (km_equal(name, NAMES[method])) return (km_interpolation)method;
        km_text_format(&choices, " %s", NAMES[method]);
    }
    km_fail(KM_UNSUPPORTED, "interpolation %q is not one of:%s", name, buffer);
}

/* Integers must not pass through floats, so only their positions are resized. */
static km_value *pick_nearest(km_program *p, km_value *x, int axis, int size)
{
    km_value *positions = km_cast(p, km_iota(p, km_dim(x, axis)), KM_FLOAT32);
    positions = km_reshape(p, positions, KM_SHAPE(1, km_dim(x, axis), 1, 1));
    positions = km_resize_floats(p, positions, size, 1, (km_resizing){.method = KM_NEAREST});
    return km_gather(p, x, km_flattened(p, positions), axis, false);
}

km_value *km_resize(km_program *p, km_value *x, km_extent to, const char *method, bool antialias)
{
    km_resizing how = {.method = km_interpolation_named(method), .antialias = antialias};
    km_value *y = km_resize_floats(p, km_cast(p, x, KM_FLOAT32), to.height, to.width, how);
    if (how.method != KM_NEAREST || x->dtype == KM_FLOAT32) return y;
    if (p->is_symbolic) return km_cast(p, y, x->dtype);
    return pick_nearest(p, pick_nearest(p, x, 1, to.height), 2, to.width);
}

static bool is_known(km_extent size) { return size.height >= 0 && size.width >= 0; }

/* The height that suits this width, and the width that suits this height, at `to`'s aspect. */
static km_extent in_proportion(km_extent from, km_extent to)
{
    float height = (float)((int64_t)from.width * to.height) / (float)to.width;
    float width = (float)((int64_t)from.height * to.width) / (float)to.height;
    return (km_extent){km_size((int64_t)height), km_size((int64_t)width)};
}

km_extent km_inner_box(km_extent from, km_extent to)
{
    km_extent box = in_proportion(from, to);
    return (km_extent){km_min(from.height, km_max(box.height, 1)),
                       km_min(from.width, km_max(box.width, 1))};
}

km_value *km_crop(km_program *p, km_value *x, km_extent centred, km_extent size)
{
    km_extent from = km_extent_of(x);
    int top = (from.height - centred.height) / 2;
    int left = (from.width - centred.width) / 2;
    x = km_slice(p, x, 1, top, km_min(size.height, from.height - top), 1);
    return km_slice(p, x, 2, left, km_min(size.width, from.width - left), 1);
}

km_value *km_crop_to_aspect(km_program *p, km_value *x, km_extent to)
{
    if (!is_known(km_extent_of(x))) return x;
    km_extent box = km_inner_box(km_extent_of(x), to);
    return km_crop(p, x, box, box);
}

km_value *km_pad_to_aspect(km_program *p, km_value *x, km_extent to, double fill)
{
    km_extent from = km_extent_of(x);
    if (!is_known(from)) return x;
    km_extent box = in_proportion(from, to);
    int margins[4] = {0, km_max(box.height - from.height, 0) / 2,
                      km_max(box.width - from.width, 0) / 2, 0};
    return km_pad(p, x, margins, margins, fill);
}
