#include "keras/layers/config.h"

const cJSON *km_option(const km_call *call, const char *key)
{
    const cJSON *value = km_json_get(call->layer->config, key);
    return value ? km_json_untupled(value) : NULL;
}

void km_refuse_option(const km_call *call, const char *key, const char *expected)
{
    const cJSON *value = km_option(call, key);
    char buffer[100] = "";
    km_text found = {.data = buffer, .capacity = sizeof buffer};
    if (!value)
        km_text_format(&found, "missing");
    else if (cJSON_IsString(value))
        km_text_format(&found, "%q", value->valuestring);
    else
        km_json_write(&found, value);
    km_fail(KM_BAD_CONFIG, "%s is %s; expected %s", key, buffer, expected);
}

bool km_option_flag(const km_call *call, const char *key, bool fallback)
{
    const cJSON *value = km_option(call, key);
    if (!value) return fallback;
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : km_option_number(call, key, 0) != 0;
}

int km_integer_in(const km_call *call, const char *key, const cJSON *item)
{
    double number = cJSON_IsNumber(item) ? item->valuedouble : 0.5;
    if (!(number >= -INT32_MAX && number <= INT32_MAX) || number != (int)number)
        km_refuse_option(call, key, "whole numbers within the limit of 2^31");
    return (int)number;
}

int km_option_integer(const km_call *call, const char *key, int fallback)
{
    km_option_integers(call, key, 1, fallback, &fallback);
    return fallback;
}

int km_option_count(const km_call *call, const char *key)
{
    int count;
    km_option_counts(call, key, 1, 0, &count);
    return count;
}

double km_option_number(const km_call *call, const char *key, double fallback)
{
    const cJSON *value = km_option(call, key);
    if (cJSON_IsObject(value)) { /* a NumPy scalar, in Keras 3's form or that of early Keras 2 */
        const cJSON *config = km_json_get(value, "config");
        value = km_json_get(config ? config : value, "value");
    } else if (!value) {
        return fallback;
    }
    if (!cJSON_IsNumber(value)) km_refuse_option(call, key, "a number");
    return value->valuedouble;
}

const char *km_option_text(const km_call *call, const char *key, const char *fallback)
{
    const cJSON *value = km_option(call, key);
    if (value && !cJSON_IsString(value)) km_refuse_option(call, key, "a string");
    return value ? value->valuestring : fallback;
}

const char *km_nullable_text(const km_call *call, const char *key, const char *fallback)
{
    bool is_given = km_json_member(call->layer->config, key);
    return km_option_text(call, key, is_given ? NULL : fallback);
}

const char *km_option_choice(const km_call *call, const char *key, const char *choices)
{
    const char *text = km_option_text(call, key, NULL);
    if (text && km_word_index(choices, text) < 0)
        km_refuse_option(call, key, km_format(call->p->arena, "one of: %s", choices));
    if (text) return text;
    size_t length = 0;
    while (choices[length] && choices[length] != ' ') length++;
    return km_arena_copy(call->p->arena, choices, length);
}

void km_option_integers(const km_call *call, const char *key, int count, int fallback, int *values)
{
    const cJSON *item = km_option(call, key);
    bool is_list = cJSON_IsArray(item);
    if (is_list) {
        if (cJSON_GetArraySize(item) != count)
            km_refuse_option(call, key, km_format(call->p->arena, "%d number(s)", count));
        item = item->child;
    }
    for (int i = 0; i < count; i++) {
        values[i] = item ? km_integer_in(call, key, item) : fallback;
        item = is_list && item ? item->next : item;
    }
}

void km_option_counts(const km_call *call, const char *key, int count, int fallback, int *values)
{
    km_option_integers(call, key, count, fallback, values);
    for (int i = 0; i < count; i++)
        if (values[i] < 1) km_refuse_option(call, key, "at least 1");
}

km_shape km_option_shape(const km_call *call, const char *key)
{
    const cJSON *list = km_option(call, key);
    km_shape shape = KM_SCALAR;
    if (!cJSON_IsArray(list)) {
        km_shape_append(&shape, km_integer_in(call, key, list));
        return shape;
    }
    for (const cJSON *item = list->child; item; item = item->next)
        km_shape_append(&shape, cJSON_IsNull(item) ? KM_UNKNOWN : km_integer_in(call, key, item));
    return shape;
}

unsigned km_option_axes(const km_call *call, const char *key, int rank, int fallback_axis)
{
    const cJSON *item = km_option(call, key);
    if (!cJSON_IsArray(item))
        return 1U << km_axis(km_option_integer(call, key, fallback_axis), rank);
    unsigned axes = 0;
    for (item = item->child; item; item = item->next)
        axes |= 1U << km_axis(km_integer_in(call, key, item), rank);
    return axes;
}

km_dtype km_option_integer_dtype(const km_call *call, km_dtype fallback)
{
    const cJSON *dtype = km_option(call, "dtype");
    const char *name = cJSON_IsString(dtype) ? dtype->valuestring
                                             : km_json_string(km_json_get(dtype, "config"), "name");
    bool is_integer =
        name && km_word_index("int64 int32 int16 int8 uint32 uint16 uint8", name) >= 0;
    return is_integer ? km_dtype_named(name) : fallback;
}

bool km_is_channels_first(const km_call *call)
{
    return km_equal(km_option_choice(call, "data_format", "channels_last channels_first"),
                    "channels_first");
}
