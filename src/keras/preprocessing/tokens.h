/* What the layers that turn strings and integers into categories have in common. */
#pragma once

#include "ir/host.h"
#include "keras/layers/layers.h"

/* The value in Keras's wrapping for bytes, arrays and tensors. It takes and may give NULL. */
const cJSON *km_untagged(const cJSON *json);

/* A config's string or integer, as `dtype` demands, kept in `arena`. `key` names it in errors. */
km_string *km_token_from_json(km_arena *arena, const cJSON *json, km_dtype dtype, const char *key);

cJSON *km_floats_to_json(km_arena *arena, const float *values, int count);

/* Strings as they are, and numbers as int64. */
km_value *km_as_tokens(km_program *p, km_value *x);

km_hasher km_option_hasher(const km_call *call);

typedef enum { KM_INDICES, KM_ONE_HOT, KM_MULTI_HOT, KM_COUNTS, KM_TF_IDF } km_output_mode;

/* The config's output_mode, which may be at most `last`. */
km_output_mode km_option_output_mode(const km_call *call, km_output_mode fallback,
                                     km_output_mode last);

typedef struct {
    km_output_mode mode;
    int depth;
    bool refuses_negative, refuses_large; /* otherwise such an index counts for nothing */
    km_value *weights;                    /* what each index counts for, or NULL for 1 */
} km_category_encoding;

/* Indices as floats, one for each category. Any mode but KM_INDICES; KM_TF_IDF only counts. */
km_value *km_encode(km_call *call, km_value *indices, km_category_encoding encoding);

/* A layer's result from its indices, in the mode and dtype that its config asks for. */
km_value *km_categories(km_call *call, km_value *indices, km_output_mode mode, int64_t depth,
                        km_dtype index_dtype);
