#include "keras/preprocessing/tokens.h"

#include <string.h>

static km_string *new_string(km_arena *arena, size_t length)
{
    km_string *text = km_arena_take(arena, 1, sizeof(km_string) + length + 1);
    text->length = (uint32_t)length;
    return text;
}

static km_string *string_from_json(km_arena *arena, const char *from)
{
    km_string *text = new_string(arena, strlen(from));
    for (text->length = 0; *from; text->length++) {
        bool is_nul = from[0] == '\xC0' && from[1] == '\x80';
        if (!is_nul) text->bytes[text->length] = *from;
        from += 1 + is_nul;
    }
    return text;
}

const cJSON *km_untagged(const cJSON *json)
{
    if (!cJSON_IsObject(json)) return json;
    const cJSON *config = km_json_get(json, "config");
    return km_json_get(config ? config : json, "value");
}

km_string *km_token_from_json(km_arena *arena, const cJSON *json, km_dtype dtype, const char *key)
{
    json = km_untagged(json);
    if (dtype == KM_STRING ? !cJSON_IsString(json) : !cJSON_IsNumber(json))
        km_fail(KM_BAD_CONFIG, "expected only %s in its %s",
                dtype == KM_STRING ? "strings" : "integers", key);
    if (dtype == KM_STRING) return string_from_json(arena, json->valuestring);
    int64_t integer = km_json_integer(json);
    km_string *token = new_string(arena, sizeof integer);
    memcpy(token->bytes, &integer, sizeof integer);
    return token;
}

cJSON *km_floats_to_json(km_arena *arena, const float *values, int count)
{
    cJSON *list = km_json_new(arena, cJSON_Array);
    for (int i = 0; i < count; i++) km_json_append(list, km_json_new_number(arena, values[i]));
    return list;
}

km_value *km_as_tokens(km_program *p, km_value *x)
{
    return x->dtype == KM_STRING ? x : km_cast(p, x, KM_INT64);
}

km_hasher km_option_hasher(const km_call *call)
{
    const cJSON *salt = km_option(call, "salt");
    if (!salt) return (km_hasher){0};
    bool is_pair = cJSON_IsArray(salt);
    if (is_pair && cJSON_GetArraySize(salt) != 2)
        km_fail(KM_BAD_CONFIG, "its salt must be one integer or two");
    return (km_hasher){
        .salt = {(uint64_t)km_json_integer(is_pair ? salt->child : salt),
                 (uint64_t)km_json_integer(is_pair ? salt->child->next : salt)},
        .is_salted = true,
    };
}

km_output_mode km_option_output_mode(const km_call *call, km_output_mode fallback,
                                     km_output_mode last)
{
    static const char *const NAMES[] = {
        [KM_INDICES] = "int",  [KM_ONE_HOT] = "one_hot",      [KM_MULTI_HOT] = "multi_hot binary",
        [KM_COUNTS] = "count", [KM_TF_IDF] = "tf_idf tf-idf",
    };
    const char *name = km_option_text(call, "output_mode", NULL);
    if (!name) return fallback;
    for (km_output_mode mode = KM_INDICES; mode <= last; mode++)
        if (km_word_index(NAMES[mode], name) >= 0) return mode;
    km_fail(KM_BAD_CONFIG, "it has no output_mode %q", name);
}

/* Puts last the axis whose indices are counted together. */
static km_value *counted_last(km_program *p, km_value *x, km_output_mode mode)
{
    if (km_rank(x) == 0) return km_expand_dims(p, x, 0);
    if (mode != KM_ONE_HOT) return km_rank(x) > 2 ? km_move_axis(p, x, 1, -1) : x;
    return km_rank(x) > 1 && km_dim(x, -1) == 1 ? x : km_expand_dims(p, x, -1);
}

km_value *km_encode(km_call *call, km_value *indices, km_category_encoding encoding)
{
    km_program *p = call->p;
    km_value *inputs[2] = {counted_last(p, km_cast(p, indices, KM_INT64), encoding.mode), NULL};
    if (encoding.weights) {
        km_value *weights = km_cast(p, encoding.weights, KM_FLOAT32);
        inputs[1] = counted_last(p, km_broadcast(p, weights, indices->shape), encoding.mode);
    }
    km_shape shape = inputs[0]->shape;
    shape.dims[shape.rank - 1] = encoding.depth;
    km_counting counting = {
        .is_binary = encoding.mode <= KM_MULTI_HOT,
        .refuses_negative = encoding.refuses_negative,
        .refuses_large = encoding.refuses_large,
    };
    km_value *counts =
        km_emit(p, KM_COUNT_CATEGORIES, inputs, 2, KM_ATTRIBUTES(counting), KM_FLOAT32, shape);
    return km_keeping_rows(counts, shape.rank > 1);
}

km_value *km_categories(km_call *call, km_value *indices, km_output_mode mode, int64_t depth,
                        km_dtype index_dtype)
{
    if (mode == KM_INDICES)
        return km_cast(call->p, indices, km_option_integer_dtype(call, index_dtype));
    km_value *y =
        km_encode(call, indices, (km_category_encoding){.mode = mode, .depth = km_size(depth)});
    return km_cast(call->p, y, km_option_integer_dtype(call, KM_FLOAT32));
}
