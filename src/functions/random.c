/* Random draws, such as a variational autoencoder makes even at inference. */
#include "functions/function.h"

/* A graph op writes no seed as 0. With a seed, each plan repeats the same series. */
static km_stream *stream_of(const km_fn *f)
{
    double seed = km_fn_arg(f, "seed")->number;
    if (seed == 0) return f->caller->stream;
    /* The ops of a graph share the first seed, and differ in the second. */
    uint64_t second = km_fn_arg(f, "seed2")->integer;
    km_stream own = km_seeded_stream(km_hash(second, &seed, sizeof seed));
    return km_arena_copy(f->p->arena, &own, sizeof own);
}

static km_value *draw(km_fn *f, km_value *offset, km_value *scale)
{
    km_program *p = f->p;
    km_value *x = km_random(p, stream_of(f), f->variant, km_fn_shape(f, "shape"));
    x = km_add(p, km_multiply(p, x, scale), offset);
    km_dtype dtype = km_fn_dtype(f, "dtype", KM_FLOAT32);
    return dtype == KM_FLOAT32 ? x : km_cast(p, km_unary(p, KM_FLOOR, x), dtype);
}

static km_value *normal(km_fn *f)
{
    return draw(f, km_fn_floats(f, "mean"), km_fn_floats(f, "stddev"));
}

static km_value *uniform(km_fn *f)
{
    km_value *low = km_fn_floats(f, "minval");
    return draw(f, low, km_subtract(f->p, km_fn_floats(f, "maxval"), low));
}

/* Int64 from 0 to 2^63. A float draw has too few bits, so three give some each. */
static km_value *draw_bits(km_fn *f)
{
    enum { DRAWS = 3, VALUES = 1 << 21 };
    km_program *p = f->p;
    km_stream *stream = stream_of(f);
    km_value *bits = km_typed_scalar(p, KM_INT64, 0);
    for (int i = 0; i < DRAWS; i++) {
        km_value *x = km_random(p, stream, KM_UNIFORM, km_fn_shape(f, "shape"));
        bits = km_add(p, km_with_number(p, KM_MULTIPLY, bits, VALUES),
                      km_cast(p, km_affine(p, x, VALUES, 0), KM_INT64));
    }
    return bits;
}

static km_value *uniform_integers(km_fn *f)
{
    km_program *p = f->p;
    km_value *low = km_fn_indices(f, "minval");
    km_value *range = km_subtract(p, km_cast(p, km_fn_indices(f, "maxval"), KM_INT64), low);
    range = km_fn_checked(f, range, km_with_number(p, KM_GREATER, range, 0),
                          "a minval below its maxval");
    return km_cast(p, km_add(p, low, km_binary(p, KM_MODULO, draw_bits(f), range)), low->dtype);
}

static km_value *categorical(km_fn *f)
{
    km_value *logits = km_fn_floats(f, KM_FIRST);
    km_fn_need_rank(f, logits, 2, 2);
    km_shape shape = KM_SHAPE(km_dim(logits, 0), km_fn_size(f, "num_samples"));
    km_value *draws = km_random(f->p, stream_of(f), KM_UNIFORM, shape);
    return km_cast(f->p, km_pick_classes(f->p, logits, draws), km_fn_dtype(f, "dtype", KM_INT64));
}

static km_value *shuffle(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    if (!km_rank(x)) return x;
    km_value *keys = km_random(f->p, stream_of(f), KM_UNIFORM, KM_SHAPE(km_dim(x, 0)));
    return km_gather(f->p, x, km_ranked(f->p, keys, km_dim(x, 0), false), 0, false);
}

/* Unlike the layer, these drop whether or not the model is training. */
static km_value *dropout(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    float rate = (float)km_fn_number(f, KM_SECOND);
    if (!(rate >= 0 && rate < 1)) km_fn_refuse(f, KM_SECOND, "a rate from 0 to below 1");
    if (f->library == KM_TENSORFLOW && km_fn_may_be_tensorflow_1(f))
        km_fail(KM_UNSUPPORTED, "tf.nn.dropout takes the share to keep in TensorFlow 1 and the "
                                "share to drop in TensorFlow 2, and the file could be from either");
    km_value *keeps = km_draw_kept(f->p, stream_of(f), x->shape, rate);
    return km_or_zero(f->p, keeps, km_affine(f->p, x, 1 / (1 - rate), 0));
}

#define BELL "shape mean=0 stddev=1 dtype seed seed2"

static const km_function FUNCTIONS[] = {
    {"K.random_normal tf.random.normal v1.random_normal raw.RandomStandardNormal", BELL, normal,
     KM_NORMAL},
    {"K.truncated_normal tf.random.truncated_normal v1.truncated_normal raw.TruncatedNormal", BELL,
     normal, KM_TRUNCATED_NORMAL},
    {"K.random_uniform tf.random.uniform v1.random_uniform raw.RandomUniform",
     "shape minval=0 maxval?1 dtype seed seed2", uniform, KM_UNIFORM},
    {"K.dropout tf.dropout", "x level|rate !noise_shape seed", dropout},
    {"raw.RandomUniformInt", "shape minval maxval seed seed2", uniform_integers},
    {"tf.random.categorical raw.Multinomial", "logits num_samples dtype|output_dtype seed seed2",
     categorical},
    {"tf.random.shuffle raw.RandomShuffle", "value seed seed2", shuffle},
    {0},
};
const km_feature km_random_functions = {km_functions_role, FUNCTIONS};
