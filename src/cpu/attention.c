/* Attention for one head and a few queries at a time, so the scores never leave the cache. */
#include "base/parallel.h"
#include "cpu/internal.h"
#include "cpu/kernels/gemm.h"

enum { QUERY, KEY, VALUE, BIAS, TILES_AT_ONCE = 4 };

typedef struct {
    float scale;
    int queries, keys, heads, groups, depth, value_depth;
    int parts; /* of each head's queries */
    size_t bias_strides[3];
    const float *scales, *zeros;
} attention;

static void prepare_attention(km_program *p, km_step *step)
{
    attention *a = step->options;
    const km_value *bias = step->inputs[BIAS];
    size_t stride = a->keys;
    for (int axis = 2; bias && axis >= 0; axis--) {
        a->bias_strides[axis] = bias->shape.dims[axis] == 1 ? 0 : stride;
        stride *= bias->shape.dims[axis];
    }
    uint64_t row = km_packed_floats(1, a->keys);
    float *scales = KM_ARRAY(p->arena, float, row);
    for (int i = 0; i < a->keys; i++) scales[i] = a->scale;
    a->scales = scales;
    a->zeros = KM_ARRAY(p->arena, float, row);
    int all_heads = km_dim(step->inputs[QUERY], 0) * a->heads;
    step->flops = 2.0 * all_heads * a->queries * a->keys * (a->depth + a->value_depth);
    a->parts = km_min(km_divide_up(km_threads_for(step->flops), all_heads), a->queries);
    km_reserve_scratch(step, row * (a->depth + TILES_AT_ONCE * KM_MAX_TILE_ROWS) +
                                 km_packed_floats(a->keys, a->value_depth));
}

static void attend(void *context, int task, int thread)
{
    const km_step *step = context;
    const attention *a = step->options;
    size_t batch = task / a->parts / a->heads;
    size_t head = task / a->parts % a->heads;
    size_t group = batch * a->keys * a->groups + head / (a->heads / a->groups);
    size_t row_floats = (size_t)km_packed_floats(1, a->keys);
    float *keys = km_thread_scratch(step, thread);
    float *values = keys + row_floats * a->depth;
    float *scores = values + km_packed_floats(a->keys, a->value_depth);
    km_pack((float *)step->inputs[KEY]->data + group * a->depth, 1, (size_t)a->groups * a->depth,
            a->depth, a->keys, keys);
    km_pack((float *)step->inputs[VALUE]->data + group * a->value_depth,
            (size_t)a->groups * a->value_depth, 1, a->keys, a->value_depth, values);

    km_product scoring = {1,          a->depth,           keys, (int)row_floats, scores,
                          row_floats, km_plain_epilogue()};
    scoring.epilogue.scale = a->scales;
    scoring.epilogue.bias = a->zeros;
    km_product mixing = {1,
                         a->keys,
                         values,
                         a->value_depth,
                         NULL,
                         (size_t)a->heads * a->value_depth,
                         km_plain_epilogue()};
    km_epilogue biasing = km_plain_epilogue();
    int end = km_part_start(a->queries, a->parts, task % a->parts + 1);
    for (int first = km_part_start(a->queries, a->parts, task % a->parts), count; first < end;
         first += count) {
        count = km_min(TILES_AT_ONCE * km_tile_rows(), end - first);
        size_t position = (batch * a->queries + first) * a->heads + head;
        km_multiply_rows(&scoring, (float *)step->inputs[QUERY]->data + position * a->depth,
                         (size_t)a->heads * a->depth, count);
        for (int i = 0; i < count; i++) {
            float *row = scores + i * row_floats;
            if (step->inputs[BIAS]) {
                biasing.residual = (float *)step->inputs[BIAS]->data + batch * a->bias_strides[0] +
                                   head * a->bias_strides[1] + (first + i) * a->bias_strides[2];
                km_finish(&biasing, row, row, a->keys, a->keys);
            }
            km_softmax_row(row, row, a->keys);
        }
        mixing.out = (float *)step->outputs[0]->data + position * a->value_depth;
        km_multiply_rows(&mixing, scores, row_floats, count);
    }
}

static void run_attention(km_step *step)
{
    const attention *a = step->options;
    km_parallel(attend, step, km_dim(step->inputs[QUERY], 0) * a->heads * a->parts,
                km_threads_for(step->flops));
}

/* With four axes, and a value for every key. */
static km_value *spread_bias(km_program *p, km_value *bias, const km_shape *scores)
{
    km_shape joint = km_broadcast_shapes(&bias->shape, scores);
    if (!km_shapes_agree(&joint, scores))
        km_fail(KM_BAD_CONFIG, "an attention mask of shape %S does not suit scores of shape %S.",
                &bias->shape, scores);
    km_shape shape = bias->shape;
    while (shape.rank < 4) km_shape_insert(&shape, 0, 1);
    shape.dims[3] = scores->dims[3];
    return km_broadcast(p, km_cast(p, bias, KM_FLOAT32), shape);
}

km_value *km_attention(km_program *p, km_value *query, km_value *key, km_value *value,
                       km_value *bias, float scale)
{
    static const km_op op = {"attention", run_attention, prepare_attention};
    const int *q = query->shape.dims;
    const int *k = key->shape.dims;
    if (km_rank(query) != 4 || !km_shapes_agree(&key->shape, &KM_SHAPE(q[0], k[1], k[2], q[3])) ||
        !km_shapes_agree(&value->shape, &KM_SHAPE(q[0], k[1], k[2], KM_UNKNOWN)) || !k[2] ||
        (q[2] > 0 && q[2] % k[2]))
        km_fail(KM_BAD_CONFIG, "the query %S, key %S and value %S do not suit each other.",
                &query->shape, &key->shape, &value->shape);
    attention options = {scale, q[1], k[1], q[2], k[2], q[3], km_dim(value, 3)};
    km_value *inputs[] = {km_cast(p, query, KM_FLOAT32), km_cast(p, key, KM_FLOAT32),
                          km_cast(p, value, KM_FLOAT32),
                          bias ? spread_bias(p, bias, &KM_SHAPE(q[0], q[2], q[1], k[1])) : NULL};
    km_shape shape = KM_SHAPE(q[0], q[1], q[2], options.value_depth);
    return km_keeping_rows(km_emit(p, &op, inputs, 4, KM_OPTIONS(options), KM_FLOAT32, shape),
                           true);
}
