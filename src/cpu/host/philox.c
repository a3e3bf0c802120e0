/* Philox4x32-10, and the very draws that TensorFlow's stateless ops make from it on a CPU. */
#include "base/series.h"
#include "cpu/jobs.h"
#include "ir/host.h"

#include <math.h>

/* A truncated normal draws again, so each four results have this many blocks to themselves. */
enum { BLOCK = 4, BLOCKS_OF_A_GROUP = 256 };

typedef struct {
    uint64_t key, counter[2];
    uint32_t words[BLOCK];
    int left; /* of `words` */
} stream;

static void skip(stream *s, uint64_t blocks)
{
    s->counter[0] += blocks;
    s->counter[1] += s->counter[0] < blocks;
}

static uint32_t next_word(stream *s)
{
    uint32_t *w = s->words;
    if (!s->left) {
        uint32_t key[] = {(uint32_t)s->key, (uint32_t)(s->key >> 32)};
        for (int i = 0; i < BLOCK; i++) w[i] = (uint32_t)(s->counter[i / 2] >> i % 2 * 32);
        for (int round = 0; round < 10; round++) {
            uint64_t first = w[0] * 0xD2511F53ULL, second = w[2] * 0xCD9E8D57ULL;
            w[0] = (uint32_t)(second >> 32) ^ w[1] ^ key[0];
            w[1] = (uint32_t)second;
            w[2] = (uint32_t)(first >> 32) ^ w[3] ^ key[1];
            w[3] = (uint32_t)first;
            key[0] += 0x9E3779B9;
            key[1] += 0xBB67AE85;
        }
        skip(s, 1);
        s->left = BLOCK;
    }
    return w[BLOCK - s->left--];
}

static float next_uniform(stream *s) { return (float)(next_word(s) & 0x7FFFFF) * 0x1p-23F; }

/* Box and Muller's method gives two at a time. Those not within `limit` are left out. */
static void draw_normal(stream *s, float limit, float *out, int count)
{
    for (int at = 0; at < count;) {
        float radius = sqrtf(-2 * logf(fmaxf(next_uniform(s), 1e-7F)));
        float angle = (float)(2 * KM_PI * next_uniform(s));
        float pair[] = {sinf(angle) * radius, cosf(angle) * radius};
        for (int i = 0; i < 2 && at < count; i++)
            if (fabsf(pair[i]) < limit) out[at++] = pair[i];
    }
}

static void draw_integers(stream *s, const km_job *job)
{
    km_value *out = job->outputs[0];
    int64_t lowest = *(int64_t *)job->inputs[KM_PHILOX_LOWEST]->data;
    int64_t limit = *(int64_t *)job->inputs[KM_PHILOX_LIMIT]->data;
    if (lowest >= limit)
        km_fail(KM_BAD_INPUT, "minval is %l, and must be below maxval, %l.", lowest, limit);
    for (int at = 0, count = km_count(out); at < count; at++) {
        uint64_t bits = next_word(s);
        if (out->dtype == KM_INT64) bits |= (uint64_t)next_word(s) << 32;
        km_store_integer(out->dtype, out->data, at,
                         (int64_t)(lowest + bits % ((uint64_t)limit - lowest)));
    }
}

static void run_philox(km_job *job)
{
    const uint64_t *counter = job->inputs[KM_PHILOX_COUNTER]->data;
    stream s = {*(uint64_t *)job->inputs[KM_PHILOX_KEY]->data, {counter[0], counter[1]}};
    void *out = job->outputs[0]->data;
    int count = km_count(job->outputs[0]);
    switch (*(const km_keyed_draw *)job->attributes) {
    case KM_KEYED_BITS:
        for (int at = 0; at < count; at++) ((uint32_t *)out)[at] = next_word(&s);
        break;
    case KM_KEYED_UNIFORM:
        for (int at = 0; at < count; at++) ((float *)out)[at] = next_uniform(&s);
        break;
    case KM_KEYED_NORMAL: draw_normal(&s, INFINITY, out, count); break;
    case KM_KEYED_TRUNCATED_NORMAL:
        for (int at = 0; at < count; at += BLOCK, skip(&s, BLOCKS_OF_A_GROUP)) {
            stream group = s;
            draw_normal(&group, 2, (float *)out + at, km_min(count - at, BLOCK));
        }
        break;
    case KM_KEYED_INTEGERS: draw_integers(&s, job); break;
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_PHILOX, run_philox},
    {0},
};
const km_feature km_cpu_philox = {km_cpu_role, PRIMITIVES};
