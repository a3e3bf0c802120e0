/* The table behind StringLookup, IntegerLookup and TextVectorization. */
#pragma once

#include "keras/preprocessing/tokens.h"

/* Indices run: the mask (in KM_INDICES mode), the buckets for unknown tokens, then the tokens. */
typedef struct {
    km_dtype dtype; /* KM_STRING or KM_INT64 */
    km_output_mode mode;
    bool is_inverted;
    int first_bucket, first_token, size;
    int depth;                /* categories in an encoded result */
    const km_string *mask;    /* or NULL */
    const km_string *unknown; /* or NULL */
    bool hashes_unknown;      /* otherwise an integer's remainder picks its bucket */
    km_hasher hasher;
    km_map indices;           /* from a token to its place in `tokens` */
    const km_string **tokens; /* from `first_token` on */
    float *idf;               /* `depth` weights, in KM_TF_IDF mode */
} km_vocabulary;

/*
 * The layer's vocabulary, read on its first call. One that the file keeps apart is written into
 * the config. `default_mask` is the mask token where the config has no such key, or NULL.
 */
const km_vocabulary *km_layer_vocabulary(km_call *call, km_dtype dtype, const char *default_mask);

/* The token's index; -1 for a mask that is not encoded. */
int km_token_index(const km_vocabulary *vocabulary, km_token token);

/* The layer's result from float counts of each category, in any mode but KM_INDICES. */
km_value *km_weigh_counts(km_call *call, const km_vocabulary *vocabulary, km_value *counts);

/* The layer's result from indices, in any mode. */
km_value *km_encode_indices(km_call *call, const km_vocabulary *vocabulary, km_value *indices);
