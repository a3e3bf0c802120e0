/* Storing weights in fewer bytes. */
#include "formats/int8.h"
#include "keras/saving/saving.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_VALUES = 256,     /* a smaller weight would save next to nothing */
    SHORTEST_SCALED_ROW = 8, /* of an embedding; shorter ones share a scale for each column */
    INT8_GROUP_BYTES = 480,  /* about what HDF5 takes for the group and the array of scales */
    LARGEST_INT8 = 127
};

/* The axes from `first` to `last` tell channels apart. Each has `run` values in a row. */
typedef struct {
    km_shape scales;
    int count, run;
} channels;

static channels channels_along(const km_shape *shape, int first, int last)
{
    channels found = {.count = 1, .run = 1};
    for (int axis = first; axis < shape->rank; axis++) {
        found.scales.dims[found.scales.rank++] = axis <= last ? shape->dims[axis] : 1;
        if (axis <= last)
            found.count *= shape->dims[axis];
        else
            found.run *= shape->dims[axis];
    }
    return found;
}

/* How many of a kernel's last axes its bias has too, as with the heads of attention; or else 1. */
static int output_axes(const km_parameter *kernel)
{
    const km_shape *shape = &kernel->weight.shape;
    KM_EACH (km_parameter, other, kernel->layer->parameters) {
        const km_shape *bias = &other->weight.shape;
        if (km_equal(other->name, "bias") && bias->rank && bias->rank < shape->rank &&
            !memcmp(bias->dims, shape->dims + shape->rank - bias->rank, bias->rank * sizeof(int)))
            return bias->rank;
    }
    return 1;
}

/* A channel is what makes one output: a filter, a unit, or the row of one token. */
static channels channels_of(const km_parameter *parameter)
{
    const km_shape *shape = &parameter->weight.shape;
    const char *name = parameter->name, *class_name = parameter->layer->class_name;
    int last = shape->rank - 1;
    if (km_equal(name, "embeddings") && shape->dims[last] >= SHORTEST_SCALED_ROW)
        return channels_along(shape, 0, 0);
    if (km_equal(name, "depthwise_kernel") || km_starts_with(class_name, "Depthwise"))
        return channels_along(shape, last - 1, last);
    if (km_ends_with(class_name, "DTranspose")) return channels_along(shape, last - 1, last - 1);
    return channels_along(shape, shape->rank - output_axes(parameter), last);
}

/* Biases, norms and statistics are few, and their errors would not average out. */
static bool is_bulky(const km_variable *variable)
{
    const km_parameter *parameter = variable->parameter;
    return parameter && parameter->trainable && variable->dtype == KM_FLOAT32 &&
           variable->shape.rank >= 2 && km_shape_count(&variable->shape) >= FEWEST_VALUES &&
           km_word_index("bias gamma beta alpha scale", parameter->name) < 0;
}

/* Not finite if any value is not. */
static float largest_magnitude(const km_variable *variable)
{
    const float *values = km_variable_values(km_arena_deferred(), variable);
    float largest = 0;
    for (int i = 0, count = km_shape_count(&variable->shape); i < count && isfinite(largest); i++)
        if (!(fabsf(values[i]) <= largest)) largest = fabsf(values[i]);
    km_undo();
    return largest;
}

/* Whether its scales cost less than the byte that each value saves over float16. */
static bool gains_by_int8(const km_variable *variable)
{
    int64_t scale_bytes = channels_of(variable->parameter).count * (int64_t)sizeof(float);
    return scale_bytes + INT8_GROUP_BYTES < km_shape_count(&variable->shape);
}

/* The smallest that suits it, down to `wanted`. */
static km_precision precision_for(const km_variable *variable, km_precision wanted)
{
    if (wanted == KM_SAVE_FLOAT32 || !is_bulky(variable)) return KM_SAVE_FLOAT32;
    float largest = largest_magnitude(variable);
    if (wanted == KM_SAVE_INT8 && isfinite(largest) && gains_by_int8(variable)) return KM_SAVE_INT8;
    /* Below its smallest normal number, float16 has too few digits. */
    bool fits_half = largest <= 65504 && (largest >= 0x1p-14F || largest == 0);
    return fits_half ? KM_SAVE_FLOAT16 : KM_SAVE_FLOAT32;
}

static km_stored_kind kind_of(km_dtype dtype)
{
    switch (dtype) {
    case KM_FLOAT32: return KM_STORED_FLOAT;
    case KM_INT8:
    case KM_INT16:
    case KM_INT32:
    case KM_INT64: return KM_STORED_SIGNED;
    default: return KM_STORED_UNSIGNED;
    }
}

static int width_of(const km_variable *variable)
{
    if (variable->precision == KM_SAVE_FLOAT32) return km_dtype_size(variable->dtype);
    return variable->precision == KM_SAVE_FLOAT16 ? 2 : 1;
}

void km_add_variable(km_hdf5_writer *file, km_variable *variable, km_precision wanted)
{
    const char *path = variable->path;
    if (variable->dtype >= KM_STRING)
        km_fail(KM_UNSUPPORTED, "the weight %q holds %T, which cannot be saved.", path,
                variable->dtype);
    variable->precision = precision_for(variable, wanted);
    if (variable->precision != KM_SAVE_INT8) {
        km_hdf5_add_array(file, path, kind_of(variable->dtype), width_of(variable),
                          &variable->shape);
        return;
    }
    km_arena *scratch = km_arena_deferred();
    channels layout = channels_of(variable->parameter);
    km_hdf5_add_array(file, km_format(scratch, "%s/" KM_INT8_SCALES, path), KM_STORED_FLOAT,
                      sizeof(float), &layout.scales);
    km_hdf5_add_array(file, km_format(scratch, "%s/" KM_INT8_VALUES, path), KM_STORED_SIGNED, 1,
                      &variable->shape);
    km_undo();
}

/* The nearest, or of two the even one. `value` is within float16's range. */
static uint16_t half_of(float value)
{
    float magnitude = fabsf(value);
    uint32_t bits, sign = signbit(value) ? 0x8000 : 0;
    if (magnitude < 0x1p-14F) return (uint16_t)(sign | (uint32_t)rintf(magnitude * 0x1p24F));
    memcpy(&bits, &magnitude, sizeof bits);
    bits += 0xfff + (bits >> 13 & 1);
    return (uint16_t)(sign | ((bits >> 13) - ((127 - 15) << 10)));
}

/* Each channel's largest value becomes 127 or -127, so zero stays zero. */
static void quantize(const float *values, int total, channels layout, float *scales, int8_t *out)
{
    for (int i = 0; i < total; i++) {
        float *scale = &scales[i / layout.run % layout.count];
        *scale = fmaxf(*scale, fabsf(values[i]) / LARGEST_INT8);
    }
    for (int i = 0; i < total; i++) {
        float scale = scales[i / layout.run % layout.count];
        float steps = scale > 0 ? rintf(values[i] / scale) : 0;
        out[i] = (int8_t)fmaxf(fminf(steps, LARGEST_INT8), -LARGEST_INT8);
    }
}

km_text km_encode_variable(km_arena *arena, const km_variable *variable)
{
    float *values = km_variable_values(arena, variable);
    int total = km_shape_count(&variable->shape);
    km_text encoded = {.data = (char *)values, .length = (size_t)total * width_of(variable)};
    if (variable->precision == KM_SAVE_FLOAT16) {
        for (int i = 0; i < total; i++) ((uint16_t *)encoded.data)[i] = half_of(values[i]);
    } else if (variable->precision == KM_SAVE_INT8) {
        channels layout = channels_of(variable->parameter);
        encoded.length += layout.count * sizeof(float);
        encoded.data = km_arena_take(arena, encoded.length, 1);
        float *scales = (float *)encoded.data;
        quantize(values, total, layout, scales, (int8_t *)(scales + layout.count));
    }
    return encoded;
}
