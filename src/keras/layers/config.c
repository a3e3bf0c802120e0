#include "keras/layers/layers.h"

void *km_need_full(void) { km_fail(KM_NEEDS_FULL, "needs the full module"); }

const cJSON *km_option(const km_call *call, const char *key)
{
    const cJSON *value = km_json_get(call->layer->config, key);
    return value ? km_json_untupled(value) : NULL;
}

void km_refuse_option(const km_call *call, const char *key, const char *expected)
{
    const cJSON *value = km_option(call, key);
    char buffer[100] = "";
    km_text found = {NULL, buffer, 0, sizeof buffer};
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

int km_option_choice(const km_call *call, const char *key, const char *choices, int fallback)
{
    const char *text = km_option_text(call, key, NULL);
    int index = text ? km_word_index(choices, text) : fallback;
    if (index < 0 && text)
        km_refuse_option(call, key, km_format(call->p->arena, "one of: %s", choices));
    return index;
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

bool km_is_channels_first(const km_call *call)
{
    return km_option_choice(call, "data_format", "channels_last channels_first", 0);
}

km_value *km_to_channels_last(km_call *call, km_value *x)
{
    return km_is_channels_first(call) ? km_move_axis(call->p, x, 1, -1) : x;
}

km_value *km_from_channels_last(km_call *call, km_value *x)
{
    return km_is_channels_first(call) ? km_move_axis(call->p, x, -1, 1) : x;
}

km_value *km_ranked_input(km_call *call, int rank)
{
    km_value *x = km_first_input(call)->value;
    if (rank ? km_rank(x) != rank : km_rank(x) == 0) {
        km_fail(KM_BAD_CONFIG, "expected an input with %d axes, found the shape %S",
                km_max(rank, 1), &x->shape);
    }
    return x;
}

km_value *km_float_input(km_call *call, int rank)
{
    km_value *x = rank ? km_ranked_input(call, rank) : km_first_input(call)->value;
    return km_cast(call->p, x, KM_FLOAT32);
}

km_value *km_mask_argument(km_call *call, int position, const char *keyword)
{
    const km_arg *mask = km_argument(call, position, keyword);
    return mask && mask->kind == KM_ARG_TENSOR ? km_cast(call->p, mask->value, KM_BOOL) : NULL;
}

bool km_flag_argument(km_call *call, int position, const char *keyword)
{
    const km_arg *flag = km_argument(call, position, keyword);
    if (flag && flag->kind != KM_ARG_BOOL && flag->kind != KM_ARG_INTEGER)
        km_fail(KM_BAD_CONFIG, "the argument %s must be true or false", keyword);
    return flag && flag->integer;
}

km_value *km_input_mask(km_call *call) { return km_first_input(call)->mask; }

int km_known_dim(const km_value *x, int axis)
{
    int size = km_dim(x, axis);
    if (size == KM_UNKNOWN) {
        km_fail(KM_BAD_CONFIG, "the size of axis %d must be known, but the shape is %S", axis,
                &x->shape);
    }
    return size;
}
