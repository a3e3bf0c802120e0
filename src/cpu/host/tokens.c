/* Hashing tokens, and looking them up. */
#include "cpu/host/tokens.h"

#include "base/hashes.h"
#include "base/text.h"
#include "cpu/jobs.h"

static uint64_t hash_token(const km_hasher *hasher, km_token token, km_dtype dtype)
{
    char digits[24];
    if (dtype != KM_STRING) {
        km_text text = {.data = digits, .capacity = sizeof digits};
        km_text_format(&text, "%l", km_token_integer(token));
        token = (km_token){digits, text.length};
    }
    return hasher->is_salted ? km_siphash(hasher->salt, token.bytes, token.length)
                             : km_farmhash(token.bytes, token.length);
}

static void run_hash(km_job *job)
{
    const km_hashing *how = job->attributes;
    const km_value *x = job->inputs[0];
    int64_t *bins = job->outputs[0]->data;
    for (int i = 0, count = km_count(x); i < count; i++) {
        uint64_t hash = hash_token(&how->hasher, km_token_at(x, i), x->dtype);
        bins[i] = (int64_t)(how->first_bin + hash % how->bins);
    }
}

static void run_cross(km_job *job)
{
    const km_crossing *how = job->attributes;
    int64_t *bins = job->outputs[0]->data;
    for (int i = 0, count = km_count(job->outputs[0]); i < count; i++) {
        uint64_t hash = how->key;
        for (int feature = 0; feature < job->step->input_count; feature++) {
            km_token token = km_token_at(job->inputs[feature], i);
            bool is_text = job->inputs[feature]->dtype == KM_STRING;
            hash = km_cross_hash(hash, is_text ? km_farmhash(token.bytes, token.length)
                                               : (uint64_t)km_token_integer(token));
        }
        bins[i] = (int64_t)(hash % how->bins);
    }
}

int km_token_index(const km_vocabulary *v, km_token token)
{
    if (km_is_token(v->mask, token)) return v->first_bucket - 1;
    const km_string **place =
        (const km_string **)km_map_get(&v->indices, token.bytes, token.length);
    if (place) return v->first_token + (int)(place - v->tokens);

    int buckets = v->first_token - v->first_bucket;
    if (buckets == 0)
        km_refuse_token(KM_BAD_INPUT, "%s is not in its vocabulary, and its num_oov_indices is 0",
                        token, v->dtype);
    if (buckets == 1) return v->first_bucket;
    if (v->hashes_unknown)
        return v->first_bucket + (int)(hash_token(&v->hasher, token, v->dtype) % buckets);
    return v->first_bucket + (int)((km_token_integer(token) % buckets + buckets) % buckets);
}

static const km_vocabulary *vocabulary_of(const km_job *job)
{
    return *(const km_vocabulary *const *)job->attributes;
}

static void run_look_up(km_job *job)
{
    int64_t *indices = job->outputs[0]->data;
    for (int i = 0, count = km_count(job->inputs[0]); i < count; i++)
        indices[i] = km_token_index(vocabulary_of(job), km_token_at(job->inputs[0], i));
}

static const km_string *token_at_index(const km_vocabulary *v, int64_t index)
{
    if (index == 0 && v->mask) return v->mask;
    return index >= v->first_token && index < v->size ? v->tokens[index - v->first_token]
                                                      : v->unknown;
}

static void run_look_up_tokens(km_job *job)
{
    const int64_t *indices = job->inputs[0]->data;
    km_value *y = job->outputs[0];
    for (int i = 0, count = km_count(y); i < count; i++) {
        const km_string *token = token_at_index(vocabulary_of(job), indices[i]);
        if (y->dtype == KM_STRING)
            ((const km_string **)y->data)[i] = token;
        else
            ((int64_t *)y->data)[i] = km_token_integer(km_token_of(token));
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_HASH, run_hash},
    {KM_CROSS, run_cross},
    {KM_LOOK_UP, run_look_up},
    {KM_LOOK_UP_TOKENS, run_look_up_tokens},
    {0},
};
const km_feature km_cpu_tokens = {km_cpu_role, PRIMITIVES};
