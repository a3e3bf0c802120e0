/* How image layers take their input, and the augmentations, which pass it on at inference. */
#include "keras/preprocessing/images.h"

typedef km_value *(*image_transform)(km_call *call, km_value *images);

/* A copy whose items may be changed. `predict` casts each tensor in it, labels and boxes too. */
static km_arg converted(const km_call *call, const km_arg *data)
{
    km_dtype dtype = km_option_integer_dtype(call, KM_FLOAT32);
    if (data->kind == KM_ARG_TENSOR) return km_tensor_arg(km_cast(call->p, data->value, dtype));
    km_arg copy = *data;
    copy.items = KM_ARRAY(call->p->arena, km_arg, data->count);
    for (int i = 0; i < data->count; i++) {
        copy.items[i] = converted(call, &data->items[i]);
        copy.items[i].key = data->items[i].key;
    }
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
    return converted(call, data && data->kind == KM_ARG_DICT ? data : km_first_input(call));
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
    if (!is_single && km_rank(x) != 4)
        km_fail(KM_BAD_CONFIG, "expected images of rank 3 or 4, but found %S", &x->shape);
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

static km_arg lower_augmentation(km_call *call)
{
    km_refuse_training(call);
    return image_input(call);
}

/* Keras 2's RandomHeight and RandomWidth do not cast at inference. */
static km_arg lower_stretching(km_call *call)
{
    km_refuse_training(call);
    return km_tensor_arg(km_first_input(call)->value);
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
    int axis = km_rank(images_in(&data)->value) == 4;
    fit_boxes(call, required_item(boxes, "boxes", KM_ARG_TENSOR), axis);
    fit_boxes(call, required_item(boxes, "labels", KM_ARG_TENSOR), axis);
    return data;
}

/* No option of an augmentation affects inference. */
static const km_layer_kind AUGMENTATIONS[] = {
    {"RandomBrightness", lower_augmentation},
    {"RandomContrast", lower_augmentation},
    {"RandomFlip", lower_augmentation},
    {"RandomRotation", lower_augmentation},
    {"RandomTranslation", lower_augmentation},
    {"RandomZoom", lower_augmentation},
    {0},
};
const km_feature km_augmentation_layers = {km_layers_role, AUGMENTATIONS, "Preprocessing"};

static const km_layer_kind RARE[] = {
    {"AugMix", lower_augmentation},
    {"CutMix", lower_augmentation},
    {"Equalization", lower_augmentation},
    {"MixUp", lower_augmentation},
    {"RandAugment", lower_augmentation},
    {"RandomColorDegeneration", lower_augmentation},
    {"RandomColorJitter", lower_augmentation},
    {"RandomElasticTransform", lower_augmentation},
    {"RandomErasing", lower_augmentation},
    {"RandomGaussianBlur", lower_augmentation},
    {"RandomGrayscale", lower_augmentation},
    {"RandomHeight", lower_stretching},
    {"RandomHue", lower_augmentation},
    {"RandomInvert", lower_augmentation},
    {"RandomPerspective", lower_augmentation},
    {"RandomPosterization", lower_augmentation},
    {"RandomSaturation", lower_augmentation},
    {"RandomSharpness", lower_augmentation},
    {"RandomShear", lower_augmentation},
    {"RandomWidth", lower_stretching},
    {"Solarization", lower_augmentation},
    {0},
};
const km_feature km_rare_augmentation_layers = {km_layers_role, RARE, "Preprocessing"};

static const km_layer_kind BOXES[] = {
    {"MaxNumBoundingBoxes", lower_max_boxes, 0, 0, KM_IMAGE_OPTIONS " max_number fill_value"},
    {0},
};
const km_feature km_bounding_box_layers = {km_layers_role, BOXES, "Preprocessing"};
