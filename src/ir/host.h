/* The attributes of host steps, and the tokens that those for text work on. */
#pragma once

#include "ir/program.h"

/* A string's bytes, or an int64's eight. It borrows them. */
typedef struct {
    const char *bytes;
    size_t length;
} km_token;

km_token km_token_at(const km_value *x, int index); /* of a string or int64 tensor */
int64_t km_token_integer(km_token token);
bool km_is_token(const km_string *known, km_token token); /* false for NULL */
static inline km_token km_token_of(const km_string *text)
{
    return (km_token){text->bytes, text->length};
}

/* Fails with `format`, whose one %s shows the token. */
_Noreturn void km_refuse_token(km_status status, const char *format, km_token token,
                               km_dtype dtype);

/* FarmHash, or SipHash when it is salted. Integers are hashed as decimal text. */
typedef struct {
    uint64_t salt[2];
    uint64_t is_salted;
} km_hasher;

typedef struct {
    km_hasher hasher;
    uint64_t bins, first_bin;
} km_hashing;

typedef struct {
    uint64_t bins, key;
} km_crossing;

/* Indices run: the mask if it has one, the buckets for unknown tokens, then the tokens. */
typedef struct {
    km_dtype dtype; /* KM_STRING or KM_INT64 */
    int first_bucket, first_token, size;
    const km_string *mask;    /* or NULL; its index is -1 unless the buckets start at 1 */
    const km_string *unknown; /* or NULL */
    bool hashes_unknown;      /* otherwise an integer's remainder picks its bucket */
    km_hasher hasher;
    km_map indices;           /* from a token to its place in `tokens` */
    const km_string **tokens; /* from `first_token` on */
} km_vocabulary;

typedef enum { KM_AT_WHITESPACE, KM_AT_CHARACTERS, KM_UNSPLIT } km_split;

typedef struct {
    km_split split;
    int lowers, strips_punctuation;
} km_word_rules;

enum { KM_MAX_NGRAM_SIZES = 33 };

typedef struct {
    const km_vocabulary *vocabulary;
    km_word_rules rules;
    int size_count, sizes[KM_MAX_NGRAM_SIZES]; /* of n-grams */
} km_vectorizing;

int km_ngram_count(const km_vectorizing *how, int words); /* unknown in, unknown out */

typedef struct {
    int is_binary;
    int refuses_negative, refuses_large; /* otherwise such an index counts for nothing */
} km_counting;

/* What TensorFlow's stateless random ops make of a Philox stream. */
typedef enum {
    KM_KEYED_BITS, /* uint32s */
    KM_KEYED_UNIFORM,
    KM_KEYED_NORMAL,
    KM_KEYED_TRUNCATED_NORMAL,
    KM_KEYED_INTEGERS /* int32s or int64s, from the lowest to below the limit */
} km_keyed_draw;

/* All are int64s. The counter has two, and the last two inputs are only for integers. */
enum { KM_PHILOX_KEY, KM_PHILOX_COUNTER, KM_PHILOX_LOWEST, KM_PHILOX_LIMIT, KM_PHILOX_INPUTS };

typedef struct {
    float low, high;
} km_range;

/* Contrast-limited adaptive histogram equalization. */
typedef struct {
    km_range values;
    float clip_limit;
    int grid[2];
} km_equalizing;

typedef struct {
    int host_id;
    const char *request; /* JSON, for js/model/custom-layers.js */
} km_host_call;
