/* Random numbers that follow from a seed. They are the very ones that TensorFlow draws on a CPU. */
#include "functions/function.h"
#include "ir/host.h"

enum { PHILOX = 1, ANY_ALGORITHM = 3 };

/* TensorFlow's uint64s, held as int64s. */
typedef struct {
    km_value *key, *counter;
} generator;

static km_value *words(km_fn *f, const char *name, int count)
{
    km_value *x = km_fn_indices(f, name);
    if (!km_shapes_agree(&x->shape, &KM_SHAPE(count)))
        km_fn_refuse(f, name, km_format(f->p->arena, "a vector of %d integers", count));
    return km_cast(f->p, x, KM_INT64);
}

static km_value *draw(km_fn *f, generator from, km_keyed_draw kind, km_dtype dtype, km_shape shape)
{
    km_value *inputs[KM_PHILOX_INPUTS] = {
        [KM_PHILOX_KEY] = from.key, [KM_PHILOX_COUNTER] = from.counter};
    if (kind == KM_KEYED_INTEGERS) {
        inputs[KM_PHILOX_LOWEST] = km_fn_scalar(f, "minval", KM_INT64);
        inputs[KM_PHILOX_LIMIT] = km_fn_scalar(f, "maxval", KM_INT64);
    }
    return km_emit(f->p, KM_PHILOX, inputs, KM_PHILOX_INPUTS, KM_ATTRIBUTES(kind), dtype, shape);
}

/* A seed is scrambled by one block of a generator with a fixed key. */
static generator seeded(km_fn *f)
{
    km_program *p = f->p;
    km_value *key = km_constant(p, KM_INT64, KM_SHAPE(1), &(int64_t){0x02461E293EC8F720});
    km_value *block =
        draw(f, (generator){key, words(f, "seed", 2)}, KM_KEYED_BITS, KM_UINT32, KM_SHAPE(4));
    block = km_reinterpret(p, block, KM_INT64, KM_SHAPE(2));
    return (generator){km_slice(p, block, 0, 0, 1, 1),
                       km_pad_axis(p, km_slice(p, block, 0, 1, 1, 1), 0, 1, 0, 0)};
}

static km_value *algorithm(km_fn *f) { return km_typed_scalar(f->p, KM_INT32, PHILOX); }

static km_value *key_and_counter(km_fn *f)
{
    generator made = seeded(f);
    return km_fn_return_named(f, f->variant ? "key counter alg" : "key counter",
                              (km_value *[]){made.key, made.counter, algorithm(f)});
}

static generator read_generator(km_fn *f)
{
    int given = km_fn_is_fixed(f, "alg") || (km_fn_given(f, "alg") && !f->p->is_symbolic)
                    ? km_fn_integer(f, "alg")
                    : PHILOX;
    if (given != PHILOX && given != ANY_ALGORITHM) km_fn_refuse(f, "alg", "Philox");
    return km_fn_given(f, "seed") ? seeded(f)
                                  : (generator){words(f, "key", 1), words(f, "counter", 2)};
}

/* Other float types use the stream's bits otherwise. */
static km_value *stateless(km_fn *f)
{
    km_program *p = f->p;
    km_dtype dtype = km_dtype_named(km_fn_choice(f, "dtype", "float32 int32 int64"));
    km_keyed_draw kind = f->variant;
    if (kind == KM_KEYED_UNIFORM && dtype != KM_FLOAT32) kind = KM_KEYED_INTEGERS;
    if ((kind == KM_KEYED_INTEGERS) == (dtype == KM_FLOAT32))
        km_fn_refuse(f, "dtype", "another type");
    km_value *x = draw(f, read_generator(f), kind, dtype, km_fn_shape(f, "shape"));
    if (km_fn_given(f, "stddev"))
        return km_add(p, km_multiply(p, x, km_fn_floats(f, "stddev")), km_fn_floats(f, "mean"));
    if (kind == KM_KEYED_INTEGERS || !km_fn_given(f, "minval")) return x;
    km_value *low = km_fn_floats(f, "minval");
    return km_add(p, km_multiply(p, x, km_subtract(p, km_fn_floats(f, "maxval"), low)), low);
}

/* TensorFlow makes a float64 of two words. Its first 24 bits are taken here. */
static km_value *categorical(km_fn *f)
{
    km_program *p = f->p;
    km_value *logits = km_fn_floats(f, KM_FIRST);
    km_fn_need_rank(f, logits, 2, 2);
    km_shape shape = KM_SHAPE(km_dim(logits, 0), km_fn_size(f, "num_samples"), 2);
    km_value *bits = draw(f, seeded(f), KM_KEYED_BITS, KM_UINT32, shape);
    km_value *high = km_with_number(p, KM_BIT_AND, km_slice(p, bits, 2, 0, 1, 1), 0xFFFFF);
    km_value *draws = km_add(p, km_affine(p, high, 0x1p-20F, 0),
                             km_affine(p, km_slice(p, bits, 2, 1, 1, 1), 0x1p-52F, 0));
    return km_cast(p, km_pick_classes(p, logits, km_squeeze(p, draws, 2)),
                   km_fn_dtype(f, "dtype", KM_INT64));
}

#define SEEDED "shape seed dtype=float32"
#define KEYED "shape key counter alg dtype=float32"
#define BELL "shape seed mean=0 stddev=1 dtype?float32 ~name !alg=auto_select"

static const km_function FUNCTIONS[] = {
    {"raw.StatelessRandomGetAlg", "~name", algorithm},
    {"raw.StatelessRandomGetKeyCounter", "seed", key_and_counter},
    {"raw.StatelessRandomGetKeyCounterAlg", "seed", key_and_counter, true},
    {"tf.random.stateless_uniform",
     "shape seed minval=0 maxval?1 dtype?float32 ~name !alg=auto_select", stateless,
     KM_KEYED_UNIFORM},
    {"raw.StatelessRandomUniform", SEEDED, stateless, KM_KEYED_UNIFORM},
    {"raw.StatelessRandomUniformV2", KEYED, stateless, KM_KEYED_UNIFORM},
    {"raw.StatelessRandomUniformInt", "shape seed minval maxval dtype", stateless,
     KM_KEYED_INTEGERS},
    {"raw.StatelessRandomUniformIntV2", "shape key counter alg minval maxval dtype", stateless,
     KM_KEYED_INTEGERS},
    {"tf.random.stateless_normal", BELL, stateless, KM_KEYED_NORMAL},
    {"raw.StatelessRandomNormal", SEEDED, stateless, KM_KEYED_NORMAL},
    {"raw.StatelessRandomNormalV2", KEYED, stateless, KM_KEYED_NORMAL},
    {"tf.random.stateless_truncated_normal", BELL, stateless, KM_KEYED_TRUNCATED_NORMAL},
    {"raw.StatelessTruncatedNormal", SEEDED, stateless, KM_KEYED_TRUNCATED_NORMAL},
    {"raw.StatelessTruncatedNormalV2", KEYED, stateless, KM_KEYED_TRUNCATED_NORMAL},
    {"tf.random.stateless_categorical raw.StatelessMultinomial",
     "logits num_samples seed dtype|output_dtype", categorical},
    {0},
};
const km_feature km_stateless_functions = {km_functions_role, FUNCTIONS};
