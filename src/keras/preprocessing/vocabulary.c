#include "keras/preprocessing/vocabulary.h"

#include "keras/weights/bind.h"

#include <string.h>

static const km_string *special_token(const km_call *call, const char *key, km_dtype dtype,
                                      const cJSON *fallback)
{
    const cJSON *json = km_json_member(call->layer->config, key);
    if (!json) json = fallback;
    if (!json || cJSON_IsNull(json)) return NULL;
    return km_token_from_json(call->layer->arena, json, dtype, key);
}

static void read_options(const km_call *call, km_lookup_state *v, const char *default_mask)
{
    km_arena *arena = call->p->arena;
    bool is_text = v->table.dtype == KM_STRING;
    v->mode = km_option_output_mode(call, KM_INDICES, KM_TF_IDF);
    v->is_inverted = km_option_flag(call, "invert", false);
    v->table.mask = special_token(call, "mask_token", v->table.dtype,
                                  default_mask ? km_json_new_string(arena, default_mask) : NULL);
    v->table.unknown = special_token(call, "oov_token", v->table.dtype,
                                     is_text ? km_json_new_string(arena, "[UNK]")
                                             : km_json_new_integer(arena, -1));
    int buckets = km_option_integer(call, "num_oov_indices", 1);
    if (buckets < 0) km_fail(KM_BAD_CONFIG, "its num_oov_indices is negative: %d", buckets);
    v->table.first_bucket = v->table.mask && v->mode == KM_INDICES;
    v->table.first_token = km_size_add(v->table.first_bucket, buckets);
    v->table.hashes_unknown =
        km_equal(km_option_choice(call, "oov_method", "floormod farmhash"), "farmhash") || is_text;
    v->table.hasher = km_option_hasher(call);
    if (v->is_inverted && (v->mode != KM_INDICES || !v->table.unknown))
        km_fail(KM_BAD_CONFIG, "invert needs the output_mode \"int\" and an oov_token");
}

/* A list in the config, also when Keras wrapped it as an array or a tensor. */
static const cJSON *option_list(const km_call *call, const char *key)
{
    const cJSON *list = km_untagged(km_option(call, key));
    return cJSON_IsArray(list) ? list : NULL;
}

static cJSON *token_to_json(km_arena *arena, km_text *text, const km_string *token, km_dtype dtype)
{
    if (dtype != KM_STRING)
        return km_json_parse(arena, token->bytes, token->length, "its vocabulary");
    text->length = 0;
    for (uint32_t i = 0; i < token->length; i++) {
        bool is_nul = token->bytes[i] == 0;
        km_text_add(text, is_nul ? "\xC0\x80" : token->bytes + i, 1 + is_nul);
    }
    return km_json_new_string(arena, text->length ? text->data : "");
}

static _Noreturn void refuse_missing(const km_call *call)
{
    const cJSON *path = km_option(call, "vocabulary");
    if (cJSON_IsString(path))
        km_fail(KM_BAD_WEIGHTS,
                "its vocabulary is the file %q, which the model does not hold; in Keras, pass the "
                "tokens as a list and save again",
                path->valuestring);
    km_fail(KM_BAD_WEIGHTS, "its vocabulary is in neither its config nor the file; in Keras, call "
                            "adapt() and save the model as .keras");
}

/* Lists the buckets ahead of the tokens, unless they are there: a checkpoint leaves them out. */
static cJSON *with_buckets(km_arena *arena, const km_lookup_state *v, cJSON *tokens)
{
    const cJSON *first = tokens->child;
    if (first && km_is_token(v->table.unknown, km_token_of(km_token_from_json(
                                                   arena, first, v->table.dtype, "vocabulary"))))
        return tokens;
    cJSON *whole = km_json_new(arena, cJSON_Array);
    for (int i = 0; i < v->table.first_token; i++)
        km_json_append(whole, v->table.dtype == KM_STRING
                                  ? km_json_new_string(arena, v->table.unknown->bytes)
                                  : km_json_new_integer(
                                        arena, km_token_integer(km_token_of(v->table.unknown))));
    for (cJSON *token = tokens->child, *next = NULL; token; token = next) {
        next = token->next;
        km_json_append(whole, token);
    }
    return whole;
}

/* Moves what the file keeps apart into the config, where Keras also accepts it. */
static void write_inline(km_call *call, const km_lookup_state *v)
{
    km_layer *layer = call->layer;
    km_text text = {.arena = km_arena_deferred()};
    km_list saved = {0};
    if (!km_saved_vocabulary(layer, text.arena, &saved)) refuse_missing(call);
    cJSON *tokens = km_json_new(layer->arena, cJSON_Array);
    for (int i = 0; i < saved.count; i++)
        km_json_append(tokens, token_to_json(layer->arena, &text, saved.items[i], v->table.dtype));
    if (v->mode == KM_TF_IDF) {
        int count = 0;
        const float *idf = km_saved_idf_weights(layer, text.arena, &count);
        if (!idf || count < v->table.first_token || !v->table.unknown)
            km_fail(KM_BAD_WEIGHTS, "the file lacks its idf_weights");
        /* They start with the buckets' own, and any past the last token are padding. */
        tokens = with_buckets(layer->arena, v, tokens);
        km_json_set(
            layer->config, "idf_weights",
            km_floats_to_json(layer->arena, idf, km_min(count, cJSON_GetArraySize(tokens))));
    }
    km_json_set(layer->config, "vocabulary", tokens);
    km_undo();
}

/* How many of the listed tokens stand for the mask and the buckets: all of those, or none. */
static int count_special(const km_lookup_state *v, const km_string **listed, int count)
{
    if (count < v->table.first_token) return 0;
    for (int i = 0; i < v->table.first_token; i++)
        if (!km_is_token(i < v->table.first_bucket ? v->table.mask : v->table.unknown,
                         km_token_of(listed[i])))
            return 0;
    return v->table.first_token;
}

/* Returns count_special(). */
static int read_tokens(km_arena *arena, km_lookup_state *v, const cJSON *list)
{
    int count = 0;
    const km_string **listed = KM_ARRAY(arena, const km_string *, cJSON_GetArraySize(list));
    for (const cJSON *item = list->child; item; item = item->next)
        listed[count++] = km_token_from_json(arena, item, v->table.dtype, "vocabulary");
    int special = count_special(v, listed, count);
    v->table.tokens = listed + special;
    v->table.size = km_size_add(v->table.first_token, count - special);
    for (int i = special; i < count && !v->is_inverted; i++) {
        km_token token = km_token_of(listed[i]);
        km_map_set(arena, &v->table.indices, token.bytes, token.length, (void *)&listed[i]);
        if (v->table.indices.count <= i - special)
            km_refuse_token(KM_BAD_CONFIG, "its vocabulary holds %s twice", token, v->table.dtype);
    }
    return special;
}

/* Buckets that the list leaves out weigh as much as the average token. */
static void read_idf(const km_call *call, km_lookup_state *v, int special)
{
    const cJSON *list = option_list(call, "idf_weights");
    int first = v->table.first_token - special;
    int count = cJSON_GetArraySize(list);
    if (!list || count != v->table.size - first)
        km_fail(KM_BAD_WEIGHTS, "expected %d idf_weights, one for each token, but found %d",
                v->table.size - first, count);
    v->idf = KM_ARRAY(call->layer->arena, float, v->depth);
    double sum = 0;
    float *weight = v->idf + first;
    for (const cJSON *item = list->child; item; item = item->next) {
        const cJSON *number = km_untagged(item);
        if (!cJSON_IsNumber(number)) km_fail(KM_BAD_CONFIG, "its idf_weights must be numbers");
        *weight++ = (float)number->valuedouble;
        sum += number->valuedouble;
    }
    for (int i = 0; i < first; i++) v->idf[i] = (float)(sum / count);
    /* Keras 2's .h5 holds them again, as a weight with no name. Nothing may be left unread. */
    km_saved_floats(call->layer, "Variable", call->p->arena, &KM_SCALAR);
}

const km_lookup_state *km_layer_vocabulary(km_call *call, km_dtype dtype, const char *default_mask)
{
    km_layer *layer = call->layer;
    if (layer->cache) return layer->cache;
    km_lookup_state *v = KM_NEW(layer->arena, km_lookup_state);
    v->table.dtype = dtype;
    read_options(call, v, default_mask);
    if (!option_list(call, "vocabulary")) write_inline(call, v);
    int special = read_tokens(layer->arena, v, option_list(call, "vocabulary"));

    bool is_padded = v->mode != KM_INDICES && km_option_flag(call, "pad_to_max_tokens", false) &&
                     km_option(call, "max_tokens");
    v->depth = is_padded ? km_option_count(call, "max_tokens") : v->table.size;
    if (v->table.size > v->depth)
        km_fail(KM_BAD_CONFIG, "its vocabulary has %d tokens, but its max_tokens is %d",
                v->table.size, v->depth);
    if (v->mode == KM_TF_IDF) read_idf(call, v, special);
    layer->cache = v;
    return v;
}

km_value *km_weigh_counts(km_call *call, const km_lookup_state *v, km_value *counts)
{
    km_program *p = call->p;
    if (v->idf)
        return km_multiply(p, counts, km_constant(p, KM_FLOAT32, KM_SHAPE(v->depth), v->idf));
    /* Keras 3 declares floats here, but gives integers. */
    return km_keras_has(call, KM_LOOKUP_COUNTS_IN_INTEGERS) ? km_cast(p, counts, KM_INT64) : counts;
}

km_value *km_encode_indices(km_call *call, const km_lookup_state *v, km_value *indices)
{
    if (v->mode == KM_INDICES) return indices;
    km_category_encoding encoding = {.mode = v->mode, .depth = v->depth};
    return km_weigh_counts(call, v, km_encode(call, indices, encoding));
}

const km_lookup_state *km_lookup_state_of(const km_layer *layer)
{
    const char *class_name = layer->kind ? layer->kind->class_name : "";
    bool has_one = km_word_index("IntegerLookup StringLookup TextVectorization", class_name) >= 0;
    return has_one ? layer->cache : NULL;
}
