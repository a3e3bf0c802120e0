/* First values for a new layer's weights. The distributions are Keras's; the draws are our own. */
#include "base/series.h"
#include "keras/graph/graph.h"

#include <math.h>
#include <string.h>

typedef struct {
    char name[32]; /* in lower case, without underscores */
    const cJSON *config;
    km_stream stream;
} initializer;

static double setting(const initializer *init, const char *key, double fallback)
{
    const cJSON *number = km_json_get(init->config, key);
    return cJSON_IsNumber(number) ? number->valuedouble : fallback;
}

/* Cells and projections take their options from the layer that owns them. */
static const cJSON *inherited_option(const km_layer *layer, const char *key)
{
    for (; layer && !layer->graph; layer = layer->parent)
        if (km_json_get(layer->config, key)) return km_json_get(layer->config, key);
    return NULL;
}

static initializer find_initializer(const km_parameter *parameter, uint64_t seed)
{
    char key[96] = "";
    km_text text = {.data = key, .capacity = sizeof key};
    const char *name = parameter->name;
    if (km_equal(name, "kernel") && km_starts_with(parameter->layer->class_name, "Depthwise"))
        name = "depthwise";
    km_text_add(&text, name,
                strlen(name) - (km_ends_with(name, "_kernel") ? strlen("_kernel") : 0));
    km_text_format(&text, "_initializer");
    const cJSON *given = inherited_option(parameter->layer, key);
    const char *chosen = !given                  ? parameter->initializer
                         : cJSON_IsString(given) ? given->valuestring
                                                 : km_json_string(given, "class_name");
    initializer init = {.config = km_json_get(given, "config")};
    size_t length = 0;
    for (const char *c = chosen ? chosen : "zeros"; *c && length + 1 < sizeof init.name; c++)
        if (*c != '_') init.name[length++] = (char)(*c | 32);
    const cJSON *own_seed = km_json_get(init.config, "seed");
    if (own_seed) seed = (uint64_t)km_json_integer(own_seed);
    init.stream = km_seeded_stream(seed);
    return init;
}

static double dot(const float *a, const float *b, size_t count, size_t step)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (double)a[i * step] * b[i * step];
    return sum;
}

/* Gram-Schmidt on the rows or on the columns, whichever are fewer. */
static void orthogonalize(float *values, size_t rows, size_t columns, double gain)
{
    bool by_rows = rows <= columns;
    size_t count = by_rows ? rows : columns, length = by_rows ? columns : rows;
    size_t apart = by_rows ? columns : 1, step = by_rows ? 1 : columns;
    for (size_t i = 0; i < count; i++) {
        float *vector = values + i * apart;
        for (size_t j = 0; j < i; j++) {
            const float *done = values + j * apart;
            double along = dot(vector, done, length, step);
            for (size_t k = 0; k < length; k++) vector[k * step] -= (float)(along * done[k * step]);
        }
        double scale = 1 / sqrt(dot(vector, vector, length, step));
        for (size_t k = 0; k < length; k++) vector[k * step] *= (float)scale;
    }
    for (size_t i = 0; i < rows * columns; i++) values[i] *= (float)gain;
}

typedef struct {
    km_distribution form;
    double offset, scale; /* a constant has no scale */
} distribution;

static distribution uniform(double low, double high)
{
    return (distribution){.form = KM_UNIFORM, .offset = low, .scale = high - low};
}

static distribution scaled_by_fans(const initializer *init, const km_shape *shape)
{
    int rank = shape->rank;
    double field = rank > 2 ? km_shape_product(shape, 0, rank - 2) : 1;
    double fan_out = rank ? field * shape->dims[rank - 1] : 1;
    double fan_in = rank > 1 ? field * shape->dims[rank - 2] : fan_out;
    const char *mode = km_json_string(init->config, "mode");
    const char *form = km_json_string(init->config, "distribution");
    bool averages = km_starts_with(init->name, "glorot") || km_equal(mode, "fan_avg");
    double fan = averages ? (fan_in + fan_out) / 2 : km_equal(mode, "fan_out") ? fan_out : fan_in;
    double scale = setting(init, "scale", km_starts_with(init->name, "he") ? 2 : 1);
    double deviation = sqrt(scale / fmax(fan, 1));
    if (km_ends_with(init->name, "uniform") || km_equal(form, "uniform"))
        return uniform(-sqrt(3) * deviation, sqrt(3) * deviation);
    if (km_equal(form, "untruncated_normal"))
        return (distribution){.form = KM_NORMAL, .scale = deviation};
    const double truncated_deviation = 0.87962566103423978; /* of a unit normal cut at 2 */
    return (distribution){.form = KM_TRUNCATED_NORMAL, .scale = deviation / truncated_deviation};
}

static distribution distribution_of(const initializer *init, const km_parameter *parameter)
{
    const char *name = init->name;
    if (km_word_index("zeros identity", name) >= 0) return (distribution){.offset = 0};
    if (km_equal(name, "ones")) return (distribution){.offset = 1};
    if (km_equal(name, "constant")) return (distribution){.offset = setting(init, "value", 0)};
    if (km_equal(name, "orthogonal")) return (distribution){.form = KM_NORMAL, .scale = 1};
    if (km_word_index("uniform randomuniform", name) >= 0)
        return uniform(setting(init, "minval", -0.05), setting(init, "maxval", 0.05));
    if (km_word_index("normal randomnormal truncatednormal", name) >= 0)
        return (distribution){
            .form = km_equal(name, "truncatednormal") ? KM_TRUNCATED_NORMAL : KM_NORMAL,
            .offset = setting(init, "mean", 0),
            .scale = setting(init, "stddev", 0.05),
        };
    if (km_word_index("variancescaling glorotuniform glorotnormal heuniform henormal lecununiform "
                      "lecunnormal",
                      name) < 0)
        km_fail(KM_UNSUPPORTED, "the layer %q has the unknown initializer %q for its %s",
                parameter->layer->name, name, parameter->name);
    return scaled_by_fans(init, &parameter->weight.shape);
}

static bool opens_forget_gate(const km_parameter *parameter)
{
    const km_layer *layer = parameter->layer;
    bool is_lstm = strstr(layer->class_name, "LSTM") ||
                   (layer->parent && strstr(layer->parent->class_name, "LSTM"));
    return is_lstm && km_equal(parameter->name, "bias") &&
           !cJSON_IsFalse(inherited_option(layer, "unit_forget_bias"));
}

/* SciPy's windows that are a sum of cosines. */
static const struct {
    const char *name;
    double terms[3];
} WINDOWS[] = {
    {"boxcar", {1}},
    {"hann", {0.5, -0.5}},
    {"hamming", {0.54, -0.46}},
    {"blackman", {0.42, -0.5, 0.08}},
};

static double window_at(const km_layer *layer, const char *name, int at, int length)
{
    int period = length - !cJSON_IsTrue(km_json_get(layer->config, "periodic"));
    for (int i = 0; i < KM_LENGTH(WINDOWS); i++) {
        if (!km_equal(name, WINDOWS[i].name)) continue;
        const double *terms = WINDOWS[i].terms;
        double angle = length > 1 ? 2 * KM_PI * at / period : KM_PI;
        return terms[0] + terms[1] * cos(angle) + terms[2] * cos(2 * angle);
    }
    km_fail(KM_UNSUPPORTED,
            "the window of the new layer %q must be hann, hamming, blackman, boxcar or null",
            layer->name);
}

static bool is_null(const km_layer *layer, const char *key)
{
    return cJSON_IsNull(km_json_member(layer->config, key));
}

/* An STFTSpectrogram's kernel, [length, 1, bins]: a windowed wave for each bin. */
static void write_waves(km_parameter *parameter)
{
    const km_layer *layer = parameter->layer;
    int length = parameter->weight.shape.dims[0], bins = parameter->weight.shape.dims[2];
    const char *window = km_json_get(layer->config, "window")
                             ? km_json_string(layer->config, "window")
                         : is_null(layer, "window") ? "boxcar"
                                                    : "hann";
    bool is_density = !km_equal(km_json_string(layer->config, "scaling"), "spectrum");
    double total = 0;
    for (int at = 0; at < length; at++) {
        double height = window_at(layer, window, at, length);
        total += is_density ? height * height : fabs(height);
    }
    bool is_scaled = !is_null(layer, "window") && !is_null(layer, "scaling");
    double scale = !is_scaled ? 1 : is_density ? sqrt(total) : total;
    bool is_real = km_equal(parameter->name, "real_kernel");
    float *values = km_weight_write(&parameter->weight);
    for (int at = 0; at < length; at++) {
        double height = window_at(layer, window, at, length) / scale;
        for (int bin = 0; bin < bins; bin++) {
            double angle = -KM_PI * at * bin / (bins - 1);
            *values++ = (float)(height * (is_real ? cos(angle) : sin(angle)));
        }
    }
}

void km_initialize(km_parameter *parameter, uint64_t seed)
{
    km_weight *weight = &parameter->weight;
    initializer init = find_initializer(parameter, seed);
    if (km_equal(parameter->initializer, "stft")) {
        write_waves(parameter);
        return;
    }
    distribution d = distribution_of(&init, parameter);
    size_t count = (size_t)km_shape_count(&weight->shape);
    float *values = km_weight_write(weight);
    for (size_t i = 0; i < count; i++) {
        double draw = d.scale == 0 ? 0 : km_draw(&init.stream, d.form);
        if (weight->dtype == KM_FLOAT32)
            values[i] = (float)(d.offset + d.scale * draw);
        else
            km_store_integer(weight->dtype, values, i, d.offset == 1);
    }
    if (weight->dtype != KM_FLOAT32 || !count || !weight->shape.rank) return;
    size_t columns = (size_t)weight->shape.dims[weight->shape.rank - 1], rows = count / columns;
    double gain = setting(&init, "gain", 1);
    if (km_equal(init.name, "orthogonal")) orthogonalize(values, rows, columns, gain);
    for (size_t i = 0; km_equal(init.name, "identity") && i < rows && i < columns; i++)
        values[i * columns + i] = (float)gain;
    for (size_t i = count / 4; opens_forget_gate(parameter) && i < count / 2; i++) values[i] = 1;
}
