/*
 * Attention for one head and a few queries at a time, so the scores never leave the cache. Keys
 * that those queries cannot see are skipped, unless a NaN, an infinity or a huge score would get
 * through the mask in Keras.
 */
#include "cpu/jobs.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/reduce.h"
#include "cpu/kernels/scores.h"

#include <math.h>
#include <string.h>

enum { TILES_AT_ONCE = 4, MOST_ROWS = TILES_AT_ONCE * KM_MAX_TILE_ROWS };

/* As in Keras. Adding -1e9 in float32 rounds away any score smaller than SWAMPED_SCORE. */
static const float MASKED_SCORES[] = {
    [KM_MASK_ADDS] = -1e9F, [KM_MASK_REPLACES] = -2.372671e38F, [KM_MASK_ZEROES] = -1e9F};
static const float SWAMPED_SCORE = 31.9F;

typedef struct {
    int parts; /* of each head's queries */
    bool is_masked;
    size_t row_floats; /* of a query's scores */
    const float *scales, *zeros;
    const uint8_t *all_keys, *no_keys; /* masks */
} attention;

typedef struct {
    int from, to;
} key_range;

/* What one task knows of its head. */
typedef struct {
    const km_job *job;
    const km_attending *a;
    const attention *own;
    size_t batch, head;
    float *keys, *values; /* packed */
    float *scores, *mean_value, *panel;

    /* Only with a mask. */
    const uint8_t *key_mask;
    key_range unpadded;
    float longest_key; /* NaN or infinite, if a key or a value is */
} head_work;

typedef struct {
    const uint8_t *pair_mask;
    key_range seen;   /* from the first key that it sees to the last */
    key_range scored; /* those that can have any weight; if none, all have the same */
} query_row;

static bool is_empty(key_range range) { return range.from >= range.to; }

/* The keys that causality and the window leave to a query. */
static key_range band_of(const km_attending *a, int query)
{
    key_range band = {0, a->keys};
    if (a->window) band.from = km_max(query - a->window + 1, 0);
    if (a->window && a->window < a->keys - query) band.to = query + a->window;
    if (a->is_causal) band.to = km_min(band.to, query + 1);
    return band;
}

static void prepare_attention(km_program *p, km_job *job)
{
    const km_attending *a = job->attributes;
    attention *own = job->prepared;
    own->is_masked = a->is_causal || a->window || job->inputs[KM_QUERY_MASK] ||
                     job->inputs[KM_KEY_MASK] || job->inputs[KM_PAIR_MASK];
    uint64_t row = km_packed_floats(1, a->keys);
    float *scales = KM_ARRAY(p->arena, float, row);
    for (int i = 0; i < a->keys; i++) scales[i] = a->scale;
    own->row_floats = (size_t)row;
    own->scales = scales;
    own->zeros = KM_ARRAY(p->arena, float, row);
    own->all_keys = memset(KM_ARRAY(p->arena, uint8_t, row), 1, own->row_floats);
    own->no_keys = (const uint8_t *)own->zeros;
    int all_heads = a->batch * a->heads;
    for (int query = 0; query < a->queries; query++) {
        key_range band = band_of(a, query);
        job->flops +=
            2.0 * all_heads * km_max(band.to - band.from, 0) * (a->depth + a->value_depth);
    }
    own->parts = km_min(km_divide_up(km_threads_for(job->flops), all_heads),
                        km_divide_up(a->queries, MOST_ROWS));
    km_reserve_scratch(job, row * (a->depth + MOST_ROWS) +
                                km_packed_floats(a->keys + 1, a->value_depth) +
                                km_packed_floats(a->depth, 1));
}

/* A query's part of an input that broadcasts to the scores, or `otherwise` if it is not given. */
static const void *row_of(const head_work *h, int input, int query, const void *otherwise)
{
    const km_value *x = h->job->inputs[input];
    if (!x) return otherwise;
    const int *sizes = x->shape.dims;
    size_t row = ((h->batch % sizes[0]) * sizes[1] + h->head % sizes[1]) * sizes[2];
    return (char *)x->data + (row + query % sizes[2]) * sizes[3] * km_dtype_size(x->dtype);
}

static size_t position_of(const head_work *h, int query)
{
    return (h->batch * h->a->queries + query) * h->a->heads + h->head;
}

static const float *query_at(const head_work *h, int query)
{
    return (float *)h->job->inputs[KM_QUERY]->data + position_of(h, query) * h->a->depth;
}

static key_range trimmed(key_range range, const uint8_t *first, const uint8_t *second)
{
    while (!is_empty(range) && !(first[range.from] & second[range.from])) range.from++;
    while (!is_empty(range) && !(first[range.to - 1] & second[range.to - 1])) range.to--;
    return range;
}

static float length_of(const float *vector, int count)
{
    return sqrtf(km_squared_distance(vector, count, 0));
}

static void take_keys(head_work *h)
{
    const km_attending *a = h->a;
    size_t group = h->batch * a->keys * a->groups + h->head / (a->heads / a->groups);
    size_t key_stride = (size_t)a->groups * a->depth;
    size_t value_stride = (size_t)a->groups * a->value_depth;
    const float *keys = (float *)h->job->inputs[KM_KEY]->data + group * a->depth;
    const float *values = (float *)h->job->inputs[KM_VALUE]->data + group * a->value_depth;
    km_pack(keys, 1, key_stride, a->depth, a->keys, h->keys);
    km_pack(values, value_stride, 1, a->keys, a->value_depth, h->values);
    if (!h->own->is_masked) return;

    h->key_mask = row_of(h, KM_KEY_MASK, 0, h->own->all_keys);
    h->unpadded = trimmed((key_range){0, a->keys}, h->key_mask, h->key_mask);
    km_reduce_columns(KM_MEAN, values, value_stride, a->keys, a->value_depth, h->mean_value);
    h->longest_key = 0 * length_of(h->mean_value, a->value_depth);
    for (int key = 0; key < a->keys; key++) {
        float length = length_of(keys + key * key_stride, a->depth);
        if (length > h->longest_key || isnan(length)) h->longest_key = length;
    }
}

/* How far from zero the query's scores can be; a large bias counts only when it is negative. */
static float score_bound(const head_work *h, int query)
{
    const km_attending *a = h->a;
    float bound = fabsf(a->scale) * length_of(query_at(h, query), a->depth) * h->longest_key;
    const km_value *weights = h->job->inputs[KM_SCORE_WEIGHTS];
    if (weights && isfinite(bound))
        bound = length_of(weights->data, a->depth) * sqrtf((float)a->depth);
    const float *bias = row_of(h, KM_SCORE_BIAS, query, NULL);
    return bias ? bound + fabsf(km_reduce_run(KM_MIN, bias, a->keys)) : bound;
}

static query_row plan_row(const head_work *h, int query)
{
    const km_attending *a = h->a;
    key_range all = {0, a->keys};
    query_row row = {.seen = all, .scored = all};
    if (!h->own->is_masked) return row;
    row.pair_mask = row_of(h, KM_PAIR_MASK, query, h->own->all_keys);
    key_range band = band_of(a, query);
    band = (key_range){km_max(band.from, h->unpadded.from), km_min(band.to, h->unpadded.to)};
    if (!*(const uint8_t *)row_of(h, KM_QUERY_MASK, query, h->own->all_keys)) band.to = 0;
    row.seen = trimmed(band, h->key_mask, row.pair_mask);

    float negligible = MASKED_SCORES[a->masking] / -4;
    if (is_empty(row.seen)) {
        row.seen = (key_range){0, 0};
        if (a->masking == KM_MASK_ADDS) negligible = SWAMPED_SCORE;
    }
    if (score_bound(h, query) < negligible) row.scored = row.seen;
    return row;
}

static void mask_row(const head_work *h, const query_row *row, float *scores, float filler)
{
    const uint8_t *none = h->own->no_keys;
    bool adds = h->a->masking == KM_MASK_ADDS;
    key_range seen = row->seen;
    km_mask_scores(scores + row->scored.from, seen.from - row->scored.from, none, none, filler,
                   adds);
    if (h->job->inputs[KM_KEY_MASK] || h->job->inputs[KM_PAIR_MASK])
        km_mask_scores(scores + seen.from, seen.to - seen.from, h->key_mask + seen.from,
                       row->pair_mask + seen.from, filler, adds);
    km_mask_scores(scores + seen.to, row->scored.to - seen.to, none, none, filler, adds);
}

/* Turns a query's scores for `keys` into weights. */
static void weigh(const head_work *h, const query_row *row, int query, float *scores,
                  key_range keys)
{
    key_range scored = is_empty(row->scored) ? (key_range){keys.to, keys.to} : row->scored;
    memset(scores + keys.from, 0, (scored.from - keys.from) * sizeof *scores);
    memset(scores + scored.to, 0, (keys.to - scored.to) * sizeof *scores);
    if (is_empty(scored)) return;
    float *run = scores + scored.from;
    int count = scored.to - scored.from;
    const float *bias = row_of(h, KM_SCORE_BIAS, query, NULL);
    if (bias) {
        km_epilogue biasing = km_plain_epilogue();
        biasing.residual = bias + scored.from;
        km_finish(&biasing, run, run, count, count);
    }
    if (h->own->is_masked) mask_row(h, row, scores, MASKED_SCORES[h->a->masking]);
    km_softmax_row(run, run, count);
    if (h->own->is_masked && h->a->masking == KM_MASK_ZEROES) mask_row(h, row, scores, 0);
}

static void score(const head_work *h, int first, int count, key_range keys)
{
    const km_attending *a = h->a;
    size_t row_floats = h->own->row_floats;
    int from = keys.from / KM_PANEL * KM_PANEL;
    int columns = km_round_up(keys.to, KM_PANEL) - from;
    const float *packed = h->keys + (size_t)from * a->depth;
    const km_value *weights = h->job->inputs[KM_SCORE_WEIGHTS];
    if (weights) {
        for (int i = 0; i < count; i++)
            km_additive_scores(query_at(h, first + i), packed, weights->data, a->depth, columns,
                               h->panel, h->scores + i * row_floats + from);
        return;
    }
    km_product scoring = km_plain_product(a->depth, packed, columns, h->scores + from, row_floats);
    scoring.epilogue.scale = h->own->scales;
    scoring.epilogue.bias = h->own->zeros;
    km_multiply_rows(&scoring, query_at(h, first), (size_t)a->heads * a->depth, count);
}

static void attend_rows(const head_work *h, int first, int count)
{
    const km_attending *a = h->a;
    query_row rows[MOST_ROWS];
    key_range keys = {a->keys, 0};
    for (int i = 0; i < count; i++) {
        rows[i] = plan_row(h, first + i);
        if (is_empty(rows[i].scored)) continue;
        keys.from = km_min(keys.from, rows[i].scored.from);
        keys.to = km_max(keys.to, rows[i].scored.to);
    }
    float *out = (float *)h->job->outputs[0]->data + position_of(h, first) * a->value_depth;
    size_t out_stride = (size_t)a->heads * a->value_depth;
    if (!is_empty(keys)) {
        score(h, first, count, keys);
        for (int i = 0; i < count; i++)
            weigh(h, &rows[i], first + i, h->scores + i * h->own->row_floats, keys);
        km_product mixing =
            km_plain_product(keys.to - keys.from, h->values + (size_t)keys.from * KM_PANEL,
                             a->value_depth, out, out_stride);
        mixing.panel_gap = (size_t)(a->keys - mixing.depth) * KM_PANEL;
        km_multiply_rows(&mixing, h->scores + keys.from, h->own->row_floats, count);
    }
    size_t bytes = a->value_depth * sizeof *out;
    for (int i = 0; i < count; i++, out += out_stride) {
        if (!is_empty(rows[i].scored)) continue;
        if (a->masking == KM_MASK_ZEROES || !a->keys)
            memset(out, 0, bytes);
        else
            memcpy(out, h->mean_value, bytes);
    }
}

static void attend(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_attending *a = job->attributes;
    const attention *own = job->prepared;
    head_work h = {
        .job = job,
        .a = a,
        .own = own,
        .batch = task / own->parts / a->heads,
        .head = task / own->parts % a->heads,
        .keys = km_thread_scratch(job, thread),
    };
    h.values = h.keys + own->row_floats * a->depth;
    h.scores = h.values + km_packed_floats(a->keys, a->value_depth);
    h.mean_value = h.scores + own->row_floats * MOST_ROWS;
    h.panel = h.mean_value + km_packed_floats(1, a->value_depth);
    take_keys(&h);

    /* The parts take turns, since later queries of a causal head have more to do. */
    int rows = TILES_AT_ONCE * km_tile_rows();
    for (int first = task % own->parts * rows; first < a->queries; first += own->parts * rows)
        attend_rows(&h, first, km_min(rows, a->queries - first));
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
