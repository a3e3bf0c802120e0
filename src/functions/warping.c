/* Sampling images at positions that tensors give. */
#include "functions/images.h"

#include <math.h>

static km_value *is_within(km_program *p, km_value *place, int size)
{
    return km_binary(p, KM_AND, km_with_number(p, KM_GREATER_EQUAL, place, 0),
                     km_with_number(p, KM_LESS_EQUAL, place, size - 1));
}

/* `places` are the rows and the columns, which broadcast to [samples, height, width]. */
static km_value *sample(km_fn *f, km_value *images, km_value *sources, km_value *const *places,
                        bool stays_inside)
{
    km_value *inputs[KM_SAMPLED_INPUTS] = {
        [KM_SAMPLED_IMAGES] = km_cast(f->p, images, KM_FLOAT32),
        [KM_SAMPLED_SOURCES] = km_saturate(f->p, sources, KM_INT32),
        [KM_SAMPLED_ROWS] = places[0],
        [KM_SAMPLED_COLUMNS] = places[1],
        [KM_SAMPLED_FILLER] = km_fn_scalar(f, "fill_value", KM_FLOAT32),
    };
    bool is_nearest = km_equal(km_fn_choice(f, "method", "bilinear nearest"), "nearest");
    return km_sample(f->p, inputs, (km_sampling){is_nearest, stays_inside});
}

/* Column `index` of a matrix with a row for each sample. */
static km_value *per_sample(km_program *p, km_value *matrix, int index)
{
    return km_along_axis(p, km_slice(p, matrix, 1, index, 1, 1), 0, 3);
}

static km_value *steps_along(km_program *p, int axis, int count)
{
    return km_along_axis(p, km_cast(p, km_iota(p, count), KM_FLOAT32), axis, 3);
}

static km_value *crop_and_resize(km_fn *f)
{
    km_program *p = f->p;
    km_value *images = km_fn_numeric(f, KM_FIRST), *boxes = km_fn_floats(f, "boxes");
    km_value *sources = km_fn_indices(f, "box_indices"), *places[2];
    km_fn_need_rank(f, images, 4, 4);
    km_fn_need_rank(f, sources, 1, 1);
    if (!km_shapes_agree(&boxes->shape, &KM_SHAPE(km_count(sources), 4)))
        km_fn_refuse(f, "boxes", "four numbers for each box index");
    km_shape size = km_fn_image_size(f, "crop_size");
    for (int i = 0; i < 2; i++) {
        km_value *from = per_sample(p, boxes, i), *to = per_sample(p, boxes, i + 2);
        float last = (float)(km_dim(images, ROWS + i) - 1);
        km_value *span = km_affine(p, km_subtract(p, to, from), last, 0);
        km_value *step = km_with_number(p, KM_DIVIDE, span, size.dims[i] - 1);
        places[i] = size.dims[i] == 1
                        ? km_affine(p, km_add(p, from, to), last / 2, 0)
                        : km_add(p, km_affine(p, from, last, 0),
                                 km_multiply(p, steps_along(p, ROWS + i, size.dims[i]), step));
    }
    return sample(f, images, sources, places, true);
}

/* Moves a place that is outside an axis of `size` into it, as the fill mode says. */
static km_value *brought_inside(km_program *p, km_value *place, int size, const char *mode)
{
    if (km_equal(mode, "constant")) return place;
    if (km_equal(mode, "reflect")) {
        km_value *turn = km_with_number(p, KM_MODULO, place, 2.0 * size);
        km_value *is_forward = km_with_number(p, KM_LESS, turn, size);
        km_value *mirrored =
            km_select(p, is_forward, turn, km_affine(p, turn, -1, 2.0F * (float)size - 1));
        place = km_select(p, is_within(p, place, size), place, mirrored);
    } else if (km_equal(mode, "wrap") && size > 1) {
        /* TensorFlow counts the turns by the last index, but takes away whole lengths. */
        km_value *turns = km_unary(p, KM_TRUNC, km_with_number(p, KM_DIVIDE, place, size - 1));
        turns = km_subtract(p, turns, km_with_number(p, KM_LESS, place, 0));
        km_value *wrapped = km_subtract(p, place, km_affine(p, turns, (float)size, 0));
        place = km_select(p, is_within(p, place, size), place, wrapped);
    }
    return km_clamp(p, place, 0, (float)km_max(size - 1, 0));
}

/* A transform is a 3 x 3 matrix less its last 1. It maps the result's pixels to the image's. */
static km_value *project(km_fn *f)
{
    km_program *p = f->p;
    km_value *images = km_fn_images(f), *transforms = km_fn_floats(f, "transforms"), *terms[3],
             *places[2];
    if (km_rank(transforms) == 1) transforms = km_expand_dims(p, transforms, 0);
    int batch = km_dim(images, 0), count = km_dim(transforms, 0);
    if (!km_shapes_agree(&transforms->shape, &KM_SHAPE(count == 1 ? 1 : batch, 8)))
        km_fn_refuse(f, "transforms", "eight numbers, for each image or for all,");
    km_shape size = km_fn_given(f, "output_shape")
                        ? km_fn_image_size(f, "output_shape")
                        : KM_SHAPE(km_dim(images, ROWS), km_dim(images, COLUMNS));
    km_value *y = steps_along(p, ROWS, size.dims[0]), *x = steps_along(p, COLUMNS, size.dims[1]);
    for (int i = 0; i < 3; i++) {
        km_value *sum = km_add(p, km_multiply(p, per_sample(p, transforms, 3 * i), x),
                               km_multiply(p, per_sample(p, transforms, 3 * i + 1), y));
        terms[i] = km_add(p, sum, i < 2 ? per_sample(p, transforms, 3 * i + 2) : km_scalar(p, 1));
    }
    const char *mode = km_fn_choice(f, "fill_mode", "constant nearest reflect wrap");
    for (int i = 0; i < 2; i++) {
        km_value *place = km_divide(p, terms[1 - i], terms[2]);
        place = brought_inside(p, place, km_dim(images, ROWS + i), mode);
        places[i] = km_select(p, terms[2], place, km_scalar(p, NAN));
    }
    km_value *projected = sample(f, images, km_iota(p, batch), places, false);
    return km_fn_return_images(f, km_cast(p, projected, images->dtype));
}

static const km_function FUNCTIONS[] = {
    {"tf.image.crop_and_resize raw.CropAndResize",
     "image boxes box_indices|box_ind crop_size method=bilinear extrapolation_value|fill_value=0",
     crop_and_resize},
    {"ops.image.affine_transform",
     "images transform|transforms interpolation|method=bilinear fill_mode=constant fill_value=0 "
     "data_format",
     project},
    {"raw.ImageProjectiveTransformV2 raw.ImageProjectiveTransformV3",
     "images transforms output_shape fill_value=0 interpolation|method fill_mode=constant ~dtype",
     project},
    {0},
};
const km_feature km_warping_functions = {km_functions_role, FUNCTIONS};
