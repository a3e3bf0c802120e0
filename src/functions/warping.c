/* Sampling images at positions that tensors give. */
#include "functions/images.h"

/* Where to sample, as floats that broadcast to [samples, height, width, 1]. */
typedef struct {
    km_value *images;
    km_value *sources;   /* which image each sample reads, as int32 [samples, 1, 1, 1] */
    km_value *places[2]; /* rows, then columns */
    km_value *filler;    /* for a pixel outside the image, or NULL to read the nearest edge */
} sampling;

static km_value *is_within(km_program *p, km_value *place, int size)
{
    return km_binary(p, KM_AND, km_with_number(p, KM_GREATER_EQUAL, place, 0),
                     km_with_number(p, KM_LESS_EQUAL, place, size - 1));
}

/* The pixels at whole `rows` and `columns`. */
static km_value *pixels_at(km_program *p, const sampling *s, km_value *rows, km_value *columns)
{
    km_value *position = s->sources, *is_inside = NULL;
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        km_value *place = axis == ROWS ? rows : columns;
        int size = km_dim(s->images, axis);
        km_value *is_valid = is_within(p, place, size);
        is_inside = is_inside ? km_binary(p, KM_AND, is_inside, is_valid) : is_valid;
        km_value *whole = km_with_number(p, KM_MAXIMUM, km_saturate(p, place, KM_INT32), 0);
        position = km_add(p, km_with_number(p, KM_MULTIPLY, position, size),
                          km_with_number(p, KM_MINIMUM, whole, size - 1));
    }
    km_value *table = km_merge_axes(p, s->images, 0, CHANNELS);
    km_value *pixels =
        km_cast(p, km_gather(p, table, km_squeeze(p, position, -1), 0, false), KM_FLOAT32);
    return s->filler ? km_select(p, is_inside, pixels, s->filler) : pixels;
}

static km_value *blend(km_program *p, km_value *from, km_value *to, km_value *share)
{
    return km_add(p, from, km_multiply(p, km_subtract(p, to, from), share));
}

/* Halves go away from zero. */
static km_value *rounded(km_program *p, km_value *x)
{
    km_value *whole = km_unary(p, KM_TRUNC, x);
    return km_add(p, whole, km_unary(p, KM_TRUNC, km_affine(p, km_subtract(p, x, whole), 2, 0)));
}

static km_value *sample(km_fn *f, const sampling *s)
{
    km_program *p = f->p;
    if (!km_dim(s->images, ROWS) || !km_dim(s->images, COLUMNS))
        km_fn_refuse(f, KM_FIRST, "images that are not empty");
    if (km_equal(km_fn_choice(f, "method", "bilinear nearest"), "nearest"))
        return pixels_at(p, s, rounded(p, s->places[0]), rounded(p, s->places[1]));
    km_value *top = km_unary(p, KM_FLOOR, s->places[0]),
             *left = km_unary(p, KM_FLOOR, s->places[1]);
    km_value *right = km_affine(p, left, 1, 1), *across = km_subtract(p, s->places[1], left),
             *lines[2];
    for (int i = 0; i < 2; i++) {
        km_value *row = km_affine(p, top, 1, (float)i), *first = pixels_at(p, s, row, left);
        lines[i] = blend(p, first, pixels_at(p, s, row, right), across);
    }
    return blend(p, lines[0], lines[1], km_subtract(p, s->places[0], top));
}

static km_shape read_size(km_fn *f, const char *name)
{
    km_shape size = km_fn_shape(f, name);
    if (size.rank != 2 || !size.dims[0] || !size.dims[1])
        km_fn_refuse(f, name, "a height and a width");
    return size;
}

/* Column `index` of a matrix with a row for each sample. */
static km_value *per_sample(km_program *p, km_value *matrix, int index)
{
    return km_along_axis(p, km_slice(p, matrix, 1, index, 1, 1), 0, 4);
}

static km_value *steps_along(km_program *p, int axis, int count)
{
    return km_along_axis(p, km_cast(p, km_iota(p, count), KM_FLOAT32), axis, 4);
}

static km_value *crop_and_resize(km_fn *f)
{
    km_program *p = f->p;
    km_value *images = km_fn_numeric(f, KM_FIRST), *boxes = km_fn_floats(f, "boxes");
    km_value *sources = km_fn_indices(f, "box_indices"), *is_inside = NULL;
    km_fn_need_rank(f, images, 4, 4);
    km_fn_need_rank(f, sources, 1, 1);
    if (!km_shapes_agree(&boxes->shape, &KM_SHAPE(km_count(sources), 4)))
        km_fn_refuse(f, "boxes", "four numbers for each box index");
    km_shape size = read_size(f, "crop_size");
    sources =
        km_gather(p, km_iota(p, km_dim(images, 0)), sources, 0, false); /* checks their range */
    sampling s = {.images = images, .sources = km_along_axis(p, sources, 0, 4)};
    for (int i = 0; i < 2; i++) {
        km_value *from = per_sample(p, boxes, i), *to = per_sample(p, boxes, i + 2);
        float last = (float)(km_dim(images, ROWS + i) - 1);
        km_value *span = km_affine(p, km_subtract(p, to, from), last, 0);
        km_value *step = km_with_number(p, KM_DIVIDE, span, size.dims[i] - 1);
        s.places[i] = size.dims[i] == 1
                          ? km_affine(p, km_add(p, from, to), last / 2, 0)
                          : km_add(p, km_affine(p, from, last, 0),
                                   km_multiply(p, steps_along(p, ROWS + i, size.dims[i]), step));
        km_value *is_valid = is_within(p, s.places[i], km_dim(images, ROWS + i));
        is_inside = i ? km_binary(p, KM_AND, is_inside, is_valid) : is_valid;
    }
    return km_select(p, is_inside, sample(f, &s),
                     km_fn_scalar(f, "extrapolation_value", KM_FLOAT32));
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

/* Each row of `transforms` maps the result's pixels to the image's, as a 3 x 3 matrix less its
 * last 1. */
static km_value *project(km_fn *f)
{
    km_program *p = f->p;
    km_value *images = km_fn_images(f), *transforms = km_fn_floats(f, "transforms"), *terms[3];
    if (km_rank(transforms) == 1) transforms = km_expand_dims(p, transforms, 0);
    int batch = km_dim(images, 0), count = km_dim(transforms, 0);
    if (!km_shapes_agree(&transforms->shape, &KM_SHAPE(count == 1 ? 1 : batch, 8)))
        km_fn_refuse(f, "transforms", "eight numbers, for each image or for all,");
    km_shape size = km_fn_given(f, "output_shape")
                        ? read_size(f, "output_shape")
                        : KM_SHAPE(km_dim(images, ROWS), km_dim(images, COLUMNS));
    km_value *y = steps_along(p, ROWS, size.dims[0]), *x = steps_along(p, COLUMNS, size.dims[1]);
    for (int i = 0; i < 3; i++) {
        km_value *sum = km_add(p, km_multiply(p, per_sample(p, transforms, 3 * i), x),
                               km_multiply(p, per_sample(p, transforms, 3 * i + 1), y));
        terms[i] = km_add(p, sum, i < 2 ? per_sample(p, transforms, 3 * i + 2) : km_scalar(p, 1));
    }
    const char *mode = km_fn_choice(f, "fill_mode", "constant nearest reflect wrap");
    sampling s = {
        .images = images,
        .sources = km_along_axis(p, km_iota(p, batch), 0, 4),
        .filler = km_fn_scalar(f, "fill_value", KM_FLOAT32),
    };
    for (int i = 0; i < 2; i++)
        s.places[i] =
            brought_inside(p, km_divide(p, terms[1 - i], terms[2]), km_dim(images, ROWS + i), mode);
    return km_fn_return_images(
        f, km_cast(p, km_select(p, terms[2], sample(f, &s), s.filler), images->dtype));
}

static const km_function FUNCTIONS[] = {
    {"tf.image.crop_and_resize raw.CropAndResize",
     "image boxes box_indices|box_ind crop_size method=bilinear extrapolation_value=0",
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
