/*
 * Layers that add noise while training, and otherwise cost nothing. Each layer draws from its own
 * stream, started from its seed or else its name: every prediction differs, and every load of the
 * model repeats the same series. The numbers are not those that Keras would draw.
 */
#include "keras/layers/layers.h"

#include <string.h>

/* SplitMix64, cut to a float in [0, 1). */
static float next_uniform(uint64_t *stream)
{
    uint64_t bits = *stream += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (float)(bits >> 40) * 0x1p-24F;
}

/* The ratio-of-uniforms method. */
static float next_normal(uint64_t *stream)
{
    static const km_activation logarithm = {KM_LOG, 0, 0};
    for (;;) {
        float u[4] = {1 - next_uniform(stream)};
        float x = 1.7155278F * (next_uniform(stream) - 0.5F) / u[0];
        km_activate_floats(&logarithm, u, u, 1);
        if (x * x <= -4 * u[0]) return x;
    }
}

typedef struct {
    uint64_t *stream;
    float (*next)(uint64_t *stream);
} random_options;

static void run_random(km_step *step)
{
    const random_options *options = step->options;
    float *out = step->outputs[0]->data;
    for (int i = 0, count = km_count(step->outputs[0]); i < count; i++)
        out[i] = options->next(options->stream);
}

static km_value *draw(km_call *call, km_shape shape, float (*next)(uint64_t *stream))
{
    static const km_op op = {"random", run_random, NULL, KM_OP_IMPURE};
    km_layer *layer = call->layer;
    if (!layer->cache) {
        const cJSON *seed = km_option(call, "seed");
        uint64_t start = cJSON_IsNumber(seed)
                             ? km_hash(0, &seed->valuedouble, sizeof seed->valuedouble)
                             : km_hash(0, layer->name, strlen(layer->name));
        layer->cache = km_arena_copy(layer->arena, &start, sizeof start);
    }
    random_options options = {layer->cache, next};
    return km_emit(call->p, &op, NULL, 0, &options, sizeof options, KM_FLOAT32, shape);
}

float km_dropout_rate(const km_call *call, const char *key)
{
    double rate = km_option_number(call, key, 0);
    if (!(rate >= 0 && rate <= 1)) km_refuse_option(call, key, "a number from 0 to 1");
    return call->training ? (float)rate : 0;
}

static km_value *draw_kept(km_call *call, km_shape shape, float rate)
{
    km_program *p = call->p;
    return km_binary(p, KM_GREATER_EQUAL, draw(call, shape, next_uniform), km_scalar(p, rate));
}

km_value *km_dropout_factors(km_call *call, km_shape shape, float rate)
{
    return km_affine(call->p, draw_kept(call, shape, rate), rate < 1 ? 1 / (1 - rate) : 0, 0);
}

static km_shape noise_shape(km_call *call, const km_value *x)
{
    int spatial = call->layer->kind->variant;
    km_shape shape = x->shape;
    for (int axis = 0; axis < spatial; axis++)
        shape.dims[axis + 1 + km_is_channels_first(call)] = 1;
    if (!spatial && km_option(call, "noise_shape")) {
        shape = km_option_shape(call, "noise_shape");
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = shape.dims[axis] < 0 ? km_dim(x, axis) : shape.dims[axis];
    }
    return shape;
}

km_arg km_lower_dropout(km_call *call)
{
    float rate = km_dropout_rate(call, "rate");
    if (rate == 0) return km_lower_identity(call);
    int spatial = call->layer->kind->variant;
    km_value *x = km_float_input(call, spatial ? spatial + 2 : 0);
    km_value *factors = km_dropout_factors(call, noise_shape(call, x), rate);
    return km_tensor_arg(km_multiply(call->p, x, factors));
}

/* Drops to SELU's floor, then restores the mean and the variance. */
km_arg km_lower_alpha_dropout(km_call *call)
{
    float rate = km_dropout_rate(call, "rate");
    if (rate == 0) return km_lower_identity(call);
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    const float floor = -1.75809934F;
    float scale = 1 / __builtin_sqrtf((1 - rate) * (1 + rate * floor * floor));
    x = km_select(p, draw_kept(call, noise_shape(call, x), rate), x, km_scalar(p, floor));
    return km_tensor_arg(km_affine(p, x, scale, -scale * floor * rate));
}

static km_arg with_noise(km_call *call, km_binary_kind kind, float mean, float deviation)
{
    if (deviation == 0) return km_lower_identity(call);
    km_value *x = km_float_input(call, 0);
    km_value *noise = km_affine(call->p, draw(call, x->shape, next_normal), deviation, mean);
    return km_tensor_arg(km_binary(call->p, kind, x, noise));
}

km_arg km_lower_gaussian_dropout(km_call *call)
{
    float rate = km_dropout_rate(call, "rate");
    return with_noise(call, KM_MULTIPLY, 1, __builtin_sqrtf(rate / (1 - rate)));
}

km_arg km_lower_gaussian_noise(km_call *call)
{
    float deviation = (float)km_option_number(call, "stddev", 0);
    return with_noise(call, KM_ADD, 0, call->training ? deviation : 0);
}
