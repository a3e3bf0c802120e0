/* How image layers take their input, and the augmentations, which pass it on at inference. */
#include "keras/preprocessing/images.h"

typedef km_value *(*image_transform)(km_call *call, km_value *images);

/* A copy of `dict` whose items may be changed. */
static km_arg copy_dict(km_program *p, const km_arg *dict)
{
    km_arg copy = *dict;
    copy.items = km_arena_copy(p->arena, dict->items, dict->count * sizeof(km_arg));
    return copy;
}

static km_arg *required_item(const km_arg *dict, const char *key, km_arg_kind kind)
{
    const km_arg *item = km_arg_item(dict, key);
    if (!item || item->kind != kind) km_fail(KM_BAD_CONFIG, "its input has no %q", key);
    return dict->items + (item - dict->items);
}

/* The layer's input: a tensor, or a copy of Keras 3's dict of images, labels, boxes and masks. */
static km_arg image_input(const km_call *call)
{
    const km_arg *data = km_argument(call, 0, "data");
    if (data && data->kind == KM_ARG_DICT) return copy_dict(call->p, data);
    return km_tensor_arg(km_first_input(call)->value);
}

static km_arg *images_in(km_arg *data)
{
    return data->kind == KM_ARG_DICT ? required_item(data, "images", KM_ARG_TENSOR) : data;
}

static km_arg map_images(km_call *call, image_transform transform, bool moves_channels)
{
    km_program *p = call->p;
    km_arg data = image_input(call);
    km_value *x = images_in(&data)->value;
    bool is_single = km_rank(x) == 3;
    if ((!is_single && km_rank(x) != 4) || x->dtype == KM_STRING)
        km_fail(KM_BAD_CONFIG, "expected images of rank 3 or 4, but found %T %S", x->dtype,
                &x->shape);
    if (is_single) x = km_expand_dims(p, x, 0);
    x = transform(call, moves_channels ? km_move_axis(p, x, 1, 3) : x);
    if (moves_channels) x = km_move_axis(p, x, 3, 1);
    images_in(&data)->value = is_single ? km_squeeze(p, x, 0) : x;
    return data;
}

km_arg km_map_images(km_call *call, image_transform transform)
{
    return map_images(call, transform, false);
}

km_arg km_map_pixels(km_call *call, image_transform transform)
{
    return map_images(call, transform, km_is_channels_first(call));
}

void km_refuse_training(const km_call *call)
{
    if (call->training)
        km_fail(KM_UNSUPPORTED, "this augmentation cannot run with training set; predict without "
                                "it, or cut the layer off with subModel()");
}

/* An augmentation's variant: the Keras versions in which it casts to float at inference. */
enum { NEVER_CASTS, CASTS_IN_2, ALWAYS_CASTS };

static km_arg lower_augmentation(km_call *call)
{
    km_refuse_training(call);
    const km_layer *layer = call->layer;
    /* Up to 3.5, the few augmentations of Keras 3 cast as those of Keras 2 do. */
    bool is_old = km_keras_has(call, KM_AUGMENTATION_GIVES_FLOATS);
    km_arg data = image_input(call);
    km_arg *images = images_in(&data);
    if (layer->kind->variant >= (is_old ? CASTS_IN_2 : ALWAYS_CASTS))
        images->value = km_cast(call->p, images->value, KM_FLOAT32);
    return data;
}

/* Cuts or pads the axis that lists an image's boxes. */
static void fit_boxes(km_call *call, km_arg *item, int axis)
{
    int most = km_option_count(call, "max_number");
    int count = km_dim(item->value, axis);
    int kept = count == KM_UNKNOWN ? most : km_min(count, most);
    item->value = km_pad_axis(call->p, km_slice(call->p, item->value, axis, 0, kept, 1), axis, 0,
                              most - kept, km_option_integer(call, "fill_value", -1));
}

static km_arg lower_max_boxes(km_call *call)
{
    km_arg data = image_input(call);
    if (data.kind != KM_ARG_DICT || !km_arg_item(&data, "bounding_boxes")) return data;
    km_arg *boxes = required_item(&data, "bounding_boxes", KM_ARG_DICT);
    *boxes = copy_dict(call->p, boxes);
    int axis = km_rank(images_in(&data)->value) == 4;
    fit_boxes(call, required_item(boxes, "boxes", KM_ARG_TENSOR), axis);
    fit_boxes(call, required_item(boxes, "labels", KM_ARG_TENSOR), axis);
    return data;
}

static const km_layer_kind AUGMENTATIONS[] = {
    /* No option of these affects inference. */
    {"AugMix", lower_augmentation, ALWAYS_CASTS},
    {"CutMix", lower_augmentation, ALWAYS_CASTS},
    {"Equalization", lower_augmentation, NEVER_CASTS},
    {"MixUp", lower_augmentation, NEVER_CASTS},
    {"RandAugment", lower_augmentation, ALWAYS_CASTS},
    {"RandomBrightness", lower_augmentation, CASTS_IN_2},
    {"RandomColorDegeneration", lower_augmentation, NEVER_CASTS},
    {"RandomColorJitter", lower_augmentation, NEVER_CASTS},
    {"RandomContrast", lower_augmentation, CASTS_IN_2},
    {"RandomElasticTransform", lower_augmentation, ALWAYS_CASTS},
    {"RandomErasing", lower_augmentation, ALWAYS_CASTS},
    {"RandomFlip", lower_augmentation, ALWAYS_CASTS},
    {"RandomGaussianBlur", lower_augmentation, ALWAYS_CASTS},
    {"RandomGrayscale", lower_augmentation, NEVER_CASTS},
    {"RandomHeight", lower_augmentation, NEVER_CASTS},
    {"RandomHue", lower_augmentation, NEVER_CASTS},
    {"RandomInvert", lower_augmentation, NEVER_CASTS},
    {"RandomPerspective", lower_augmentation, ALWAYS_CASTS},
    {"RandomPosterization", lower_augmentation, NEVER_CASTS},
    {"RandomRotation", lower_augmentation, ALWAYS_CASTS},
    {"RandomSaturation", lower_augmentation, NEVER_CASTS},
    {"RandomSharpness", lower_augmentation, ALWAYS_CASTS},
    {"RandomShear", lower_augmentation, ALWAYS_CASTS},
    {"RandomTranslation", lower_augmentation, ALWAYS_CASTS},
    {"RandomWidth", lower_augmentation, NEVER_CASTS},
    {"RandomZoom", lower_augmentation, ALWAYS_CASTS},
    {"Solarization", lower_augmentation, ALWAYS_CASTS},
    {0},
};
const km_feature km_augmentation_layers = {km_layers_role, AUGMENTATIONS, "Preprocessing"};

static const km_layer_kind BOXES[] = {
    {"MaxNumBoundingBoxes", lower_max_boxes, 0, 0, KM_IMAGE_OPTIONS " max_number fill_value"},
    {0},
};
const km_feature km_bounding_box_layers = {km_layers_role, BOXES, "Preprocessing"};
