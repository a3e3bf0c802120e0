/* What the layers that turn strings and integers into categories have in common. */
#pragma once

#include "keras/layers/config.h"

/* A string's bytes, or an int64's eight. It borrows them. */
typedef struct {
    const char *bytes;
    size_t length;
} km_token;

/* Element `index` of a string or int64 tensor. */
km_token km_token_at(const km_value *x, int index);
int64_t km_token_integer(km_token token);

/* A config's string or integer, as `dtype` demands, kept in `arena`. `key` names it in errors. */
km_string *km_token_from_json(km_arena *arena, const cJSON *json, km_dtype dtype, const char *key);

cJSON *km_floats_to_json(km_arena *arena, const float *values, int count);

/* Strings as they are, and numbers as int64. */
km_value *km_as_tokens(km_program *p, km_value *x);

/* FarmHash, or SipHash when the config has a salt. Integers are hashed as decimal text. */
typedef struct {
    uint64_t salt[2];
    uint64_t is_salted;
} km_hasher;

km_hasher km_option_hasher(const km_call *call);
uint64_t km_hash_token(const km_hasher *hasher, km_token token, km_dtype dtype);

typedef enum { KM_INDICES, KM_ONE_HOT, KM_MULTI_HOT, KM_COUNTS, KM_TF_IDF } km_output_mode;

/* The config's output_mode, which may be at most `last`. */
km_output_mode km_option_output_mode(const km_call *call, km_output_mode fallback,
                                     km_output_mode last);

/* The config's dtype if it is an integer type, else `fallback`. */
km_dtype km_option_integer_dtype(const km_call *call, km_dtype fallback);

typedef struct {
    km_output_mode mode;
    int depth;
    bool refuses_negative, refuses_large; /* otherwise such an index counts for nothing */
    km_value *weights;                    /* what each index counts for, or NULL for 1 */
} km_encoding;

/* Indices as floats, one for each category. Any mode but KM_INDICES; KM_TF_IDF only counts. */
km_value *km_encode(km_call *call, km_value *indices, km_encoding encoding);

/* A layer's result from its indices, in the mode and dtype that its config asks for. */
km_value *km_categories(km_call *call, km_value *indices, km_output_mode mode, int64_t depth,
                        km_dtype index_dtype);
