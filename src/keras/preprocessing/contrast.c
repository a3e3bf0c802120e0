/* AutoContrast and ContrastLimitedAdaptiveHistogramEqualization, which also act at inference. */
#include "ir/host.h"
#include "keras/preprocessing/images.h"

static km_range value_range(const km_call *call)
{
    const cJSON *pair = km_option(call, "value_range");
    if (!pair) return (km_range){0, 255};
    if (!cJSON_IsArray(pair) || cJSON_GetArraySize(pair) != 2 || !cJSON_IsNumber(pair->child) ||
        !cJSON_IsNumber(pair->child->next))
        km_fail(KM_BAD_CONFIG, "its value_range must be two numbers");
    return (km_range){(float)pair->child->valuedouble, (float)pair->child->next->valuedouble};
}

/* Keras reduces axes 1 and 2 in either data format. A flat channel stays as it is. */
static km_value *auto_contrast(km_call *call, km_value *x)
{
    km_program *p = call->p;
    km_range values = value_range(call);
    x = km_cast(p, x, KM_FLOAT32);
    km_value *low = km_reduce(p, KM_MIN, x, 1U << 1 | 1U << 2, true);
    km_value *high = km_reduce(p, KM_MAX, x, 1U << 1 | 1U << 2, true);
    km_value *share = km_divide(p, km_subtract(p, x, low), km_subtract(p, high, low));
    km_value *stretched = km_affine(p, share, values.high - values.low, values.low);
    return km_select(p, km_binary(p, KM_GREATER, high, low), stretched, x);
}

static km_arg lower_auto_contrast(km_call *call) { return km_map_images(call, auto_contrast); }

static km_value *clahe(km_call *call, km_value *x)
{
    km_program *p = call->p;
    km_equalizing options = {
        .values = value_range(call),
        .clip_limit = (float)km_option_number(call, "clip_limit", 4),
    };
    km_option_integers(call, "tile_grid_size", 2, 8, options.grid);
    if (options.grid[0] < 1 || options.grid[1] < 1)
        km_fail(KM_BAD_CONFIG, "its tile_grid_size must be positive");
    km_value *floats = km_cast(p, x, KM_FLOAT32);
    floats = km_emit(p, KM_EQUALIZE, &floats, 1, KM_ATTRIBUTES(options), KM_FLOAT32, x->shape);
    return km_cast(p, km_keeping_rows(floats, true), x->dtype);
}

static km_arg lower_clahe(km_call *call) { return km_map_pixels(call, clahe); }

static const km_layer_kind LAYERS[] = {
    {"AutoContrast", lower_auto_contrast, 0, 0, KM_IMAGE_OPTIONS " value_range"},
    {"ContrastLimitedAdaptiveHistogramEqualization", lower_clahe, 0, 0,
     KM_IMAGE_OPTIONS " value_range clip_limit tile_grid_size"},
    {0},
};
const km_feature km_contrast_layers = {km_layers_role, LAYERS, "Preprocessing"};
