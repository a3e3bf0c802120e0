/* The table behind StringLookup, IntegerLookup and TextVectorization. */
#pragma once

#include "keras/preprocessing/tokens.h"

#define KM_VOCABULARY_OPTIONS                                                                      \
    "max_tokens output_mode sparse pad_to_max_tokens vocabulary idf_weights vocabulary_size "      \
    "has_input_vocabulary encoding"

typedef struct {
    km_vocabulary table; /* its mask has an index only in KM_INDICES mode */
    km_output_mode mode;
    bool is_inverted;
    int depth;  /* categories in an encoded result */
    float *idf; /* `depth` weights, in KM_TF_IDF mode */
} km_lookup_state;

/*
 * The layer's vocabulary, read on its first call. One that the file keeps apart is written into
 * the config. `default_mask` is the mask token where the config has no such key, or NULL.
 */
const km_lookup_state *km_layer_vocabulary(km_call *call, km_dtype dtype, const char *default_mask);

/* The layer's result from float counts of each category, in any mode but KM_INDICES. */
km_value *km_weigh_counts(km_call *call, const km_lookup_state *v, km_value *counts);

/* The layer's result from indices, in any mode. */
km_value *km_encode_indices(km_call *call, const km_lookup_state *v, km_value *indices);

/* The vocabulary of a layer that has been called; NULL if it is of another class. */
const km_lookup_state *km_lookup_state_of(const km_layer *layer);
