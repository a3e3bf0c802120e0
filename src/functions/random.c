/*
 * Random draws, such as a variational autoencoder makes even at inference. They follow Keras's
 * distributions, not its numbers. Every prediction differs, and each plan repeats the same series.
 */
#include "functions/function.h"

#include <math.h>
#include <string.h>

enum { SHAPE, FIRST, SECOND, DTYPE, SEED };
enum { UNIFORM, NORMAL, TRUNCATED_NORMAL };

typedef struct {
    uint64_t state, distribution;
} stream;

/* In [0, 1). A 64-bit linear congruence, of which only the best bits are used. */
static float uniform(stream *source)
{
    source->state = source->state * 6364136223846793005U + 1442695040888963407U;
    return (float)(source->state >> 40) * 0x1p-24F;
}

static float sample(stream *source)
{
    if (source->distribution == UNIFORM) return uniform(source);
    for (;;) {
        float radius = sqrtf(-2 * logf(1 - uniform(source)));
        float x = radius * cosf(6.2831853F * uniform(source));
        if (source->distribution == NORMAL || fabsf(x) <= 2) return x;
    }
}

static void run_draw(km_step *step)
{
    float *out = step->outputs[0]->data;
    for (int i = 0, count = km_count(step->outputs[0]); i < count; i++)
        out[i] = sample(step->options);
}

static km_value *draw(km_fn *f, km_shape shape, int distribution)
{
    static const km_op op = {"random", run_draw, NULL, KM_OP_IMPURE};
    /* Draws with no seed, which a graph op writes as 0, must differ from each other, within a layer
     * too. */
    const char *name = f->call->layer->name;
    uint64_t state = f->slots[SEED].number != 0 ? km_hash(0, &f->slots[SEED].number, sizeof(double))
                                                : km_hash(f->p->steps.count, name, strlen(name));
    stream source = {state, distribution};
    return km_emit(f->p, &op, NULL, 0, &source, sizeof source, KM_FLOAT32, shape);
}

static km_value *random_tensor(km_fn *f)
{
    km_program *p = f->p;
    km_value *offset = km_fn_floats(f, FIRST), *scale = km_fn_floats(f, SECOND);
    if (f->variant == UNIFORM) scale = km_subtract(p, scale, offset);
    km_value *x =
        km_add(p, km_multiply(p, draw(f, km_fn_shape(f, SHAPE), f->variant), scale), offset);
    km_dtype dtype = km_fn_dtype(f, DTYPE, KM_FLOAT32);
    return dtype == KM_FLOAT32 ? x : km_cast(p, km_unary(p, KM_FLOOR, x), dtype);
}

/* Unlike the layer, these drop whether or not the model is training. */
static km_value *dropout(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    float rate = (float)km_fn_number(f, 1);
    if (!(rate >= 0 && rate < 1)) km_fn_refuse(f, 1, "a rate from 0 to below 1");
    if (f->library == KM_TENSORFLOW && km_fn_may_be_tensorflow_1(f))
        km_fail(KM_UNSUPPORTED, "tf.nn.dropout takes the share to keep in TensorFlow 1 and the "
                                "share to drop in TensorFlow 2, and the file could be from either");
    km_value *keeps =
        km_binary(f->p, KM_GREATER_EQUAL, draw(f, x->shape, UNIFORM), km_scalar(f->p, rate));
    return km_select(f->p, keeps, km_affine(f->p, x, 1 / (1 - rate), 0), km_scalar(f->p, 0));
}

#define BELL "shape mean=0 stddev=1 dtype seed ~seed2"

const km_function km_random_functions[] = {
    {"K.random_normal tf.random.normal v1.random_normal raw.RandomStandardNormal", BELL,
     random_tensor, NORMAL},
    {"K.truncated_normal tf.random.truncated_normal v1.truncated_normal raw.TruncatedNormal", BELL,
     random_tensor, TRUNCATED_NORMAL},
    {"K.random_uniform tf.random.uniform v1.random_uniform raw.RandomUniform",
     "shape minval=0 maxval?1 dtype seed ~seed2", random_tensor, UNIFORM},
    {"K.dropout tf.dropout", "x level|rate !noise_shape seed@4", dropout},
    {0}};
