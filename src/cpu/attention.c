/* Attention for one head and a few queries at a time, so the scores never leave the cache. */
#include "cpu/jobs.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/reduce.h"

enum { TILES_AT_ONCE = 4 };

typedef struct {
    int parts; /* of each head's queries */
    size_t bias_strides[3];
    const float *scales, *zeros;
} attention;

static void prepare_attention(km_program *p, km_job *job)
{
    const km_attending *a = job->attributes;
    attention *own = job->prepared;
    const km_value *bias = job->inputs[KM_SCORE_BIAS];
    size_t stride = a->keys;
    for (int axis = 2; bias && axis >= 0; axis--) {
        own->bias_strides[axis] = bias->shape.dims[axis] == 1 ? 0 : stride;
        stride *= bias->shape.dims[axis];
    }
    uint64_t row = km_packed_floats(1, a->keys);
    float *scales = KM_ARRAY(p->arena, float, row);
    for (int i = 0; i < a->keys; i++) scales[i] = a->scale;
    own->scales = scales;
    own->zeros = KM_ARRAY(p->arena, float, row);
    int all_heads = a->batch * a->heads;
    job->flops = 2.0 * all_heads * a->queries * a->keys * (a->depth + a->value_depth);
    own->parts = km_min(km_divide_up(km_threads_for(job->flops), all_heads), a->queries);
    km_reserve_scratch(job, row * (a->depth + TILES_AT_ONCE * KM_MAX_TILE_ROWS) +
                                km_packed_floats(a->keys, a->value_depth));
}

static void attend(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_attending *a = job->attributes;
    const attention *own = job->prepared;
    size_t batch = task / own->parts / a->heads;
    size_t head = task / own->parts % a->heads;
    size_t group = batch * a->keys * a->groups + head / (a->heads / a->groups);
    size_t row_floats = (size_t)km_packed_floats(1, a->keys);
    float *keys = km_thread_scratch(job, thread);
    float *values = keys + row_floats * a->depth;
    float *scores = values + km_packed_floats(a->keys, a->value_depth);
    km_pack((float *)job->inputs[KM_KEY]->data + group * a->depth, 1, (size_t)a->groups * a->depth,
            a->depth, a->keys, keys);
    km_pack((float *)job->inputs[KM_VALUE]->data + group * a->value_depth,
            (size_t)a->groups * a->value_depth, 1, a->keys, a->value_depth, values);

    km_product scoring = km_plain_product(a->depth, keys, (int)row_floats, scores, row_floats);
    scoring.epilogue.scale = own->scales;
    scoring.epilogue.bias = own->zeros;
    km_product mixing =
        km_plain_product(a->keys, values, a->value_depth, NULL, (size_t)a->heads * a->value_depth);
    km_epilogue biasing = km_plain_epilogue();
    int end = km_part_start(a->queries, own->parts, task % own->parts + 1);
    for (int first = km_part_start(a->queries, own->parts, task % own->parts), count; first < end;
         first += count) {
        count = km_min(TILES_AT_ONCE * km_tile_rows(), end - first);
        size_t position = (batch * a->queries + first) * a->heads + head;
        km_multiply_rows(&scoring, (float *)job->inputs[KM_QUERY]->data + position * a->depth,
                         (size_t)a->heads * a->depth, count);
        for (int i = 0; i < count; i++) {
            float *row = scores + i * row_floats;
            if (job->inputs[KM_SCORE_BIAS]) {
                biasing.residual = (float *)job->inputs[KM_SCORE_BIAS]->data +
                                   batch * own->bias_strides[0] + head * own->bias_strides[1] +
                                   (first + i) * own->bias_strides[2];
                km_finish(&biasing, row, row, a->keys, a->keys);
            }
            km_softmax_row(row, row, a->keys);
        }
        mixing.out = (float *)job->outputs[0]->data + position * a->value_depth;
        km_multiply_rows(&mixing, scores, row_floats, count);
    }
}

static void run_attention(km_job *job)
{
    const km_attending *a = job->attributes;
    const attention *own = job->prepared;
    km_parallel(attend, job, a->batch * a->heads * own->parts, km_threads_for(job->flops));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_ATTENTION, run_attention, prepare_attention, sizeof(attention)},
    {0},
};
const km_feature km_cpu_attention = {km_cpu_role, PRIMITIVES};
