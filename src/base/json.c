#include "base/json.h"

#include "base/error.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* In `valueint`, this tells 2.0 from 2. */
enum { WRITTEN_AS_FLOAT = INT_MIN };

static const int64_t LARGEST_EXACT = (int64_t)1 << 53;

cJSON *km_json_member(const cJSON *object, const char *key)
{
    if (!cJSON_IsObject(object)) return NULL;
    cJSON *last = NULL;
    for (cJSON *member = object->child; member; member = member->next)
        if (km_equal(member->string, key)) last = member;
    return last;
}

cJSON *km_json_get(const cJSON *object, const char *key)
{
    cJSON *member = km_json_member(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}

const char *km_json_string(const cJSON *object, const char *key)
{
    const cJSON *member = km_json_get(object, key);
    return cJSON_IsString(member) ? member->valuestring : NULL;
}

static bool read_digits(const char *digits, int64_t *integer)
{
    bool is_negative = *digits == '-';
    uint64_t size = 0;
    for (digits += is_negative; *digits; digits++) {
        if (*digits < '0' || *digits > '9' || size > (uint64_t)INT64_MAX / 10) return false;
        size = size * 10 + (uint64_t)(*digits - '0');
    }
    *integer = (int64_t)(is_negative ? 0 - size : size);
    return size <= (uint64_t)INT64_MAX + is_negative;
}

int64_t km_json_integer(const cJSON *number)
{
    if (!cJSON_IsNumber(number)) {
        if (number && number->string)
            km_fail(KM_BAD_CONFIG, "%q must be an integer", number->string);
        km_fail(KM_BAD_CONFIG, "expected an integer in the config, and found something else");
    }
    int64_t integer = 0;
    double value = number->valuedouble;
    if (number->valuestring && read_digits(number->valuestring, &integer)) return integer;
    if (number->valuestring || !(fabs(value) < 0x1p63) || value != (double)(int64_t)value)
        km_fail(KM_BAD_CONFIG, "expected an integer of at most 64 bits, and found %g", value);
    return (int64_t)value;
}

bool km_json_is_float(const cJSON *number)
{
    int64_t integer = 0;
    if (number->valuestring) return !read_digits(number->valuestring, &integer);
    double value = number->valuedouble;
    if (!(fabs(value) <= (double)LARGEST_EXACT) || value != (double)(int64_t)value) return true;
    return number->valueint == WRITTEN_AS_FLOAT && value != WRITTEN_AS_FLOAT;
}

void km_json_mark_float(cJSON *number) { number->valueint = WRITTEN_AS_FLOAT; }

cJSON *km_json_untupled(const cJSON *json)
{
    if (!km_equal(km_json_string(json, "class_name"), "__tuple__")) return (cJSON *)json;
    cJSON *items = km_json_get(json, "items");
    if (!items) items = km_json_get(json, "config");
    if (cJSON_IsObject(items)) items = km_json_get(items, "value");
    return cJSON_IsArray(items) ? items : (cJSON *)json;
}

cJSON *km_json_new(km_arena *arena, int type)
{
    cJSON *json = KM_NEW(arena, cJSON);
    json->type = type;
    json->valueint = type == cJSON_True;
    return json;
}

cJSON *km_json_new_number(km_arena *arena, double number)
{
    cJSON *json = km_json_new(arena, cJSON_Number);
    json->valuedouble = number;
    json->valueint = fabs(number) < INT_MAX ? (int)number : INT_MAX;
    return json;
}

cJSON *km_json_new_integer(km_arena *arena, int64_t integer)
{
    cJSON *json = km_json_new_number(arena, (double)integer);
    if (integer > LARGEST_EXACT || integer < -LARGEST_EXACT)
        json->valuestring = km_format(arena, "%l", integer);
    return json;
}

cJSON *km_json_new_string(km_arena *arena, const char *text)
{
    cJSON *json = km_json_new(arena, cJSON_String);
    json->valuestring = km_arena_string(arena, text);
    return json;
}

cJSON *km_json_copy(km_arena *arena, const cJSON *json)
{
    if (!json) return NULL;
    cJSON *copy = km_json_new(arena, json->type);
    copy->valueint = json->valueint;
    copy->valuedouble = json->valuedouble;
    if (json->string) copy->string = km_arena_string(arena, json->string);
    if (json->valuestring) copy->valuestring = km_arena_string(arena, json->valuestring);
    for (const cJSON *item = json->child; item; item = item->next)
        km_json_append(copy, km_json_copy(arena, item));
    return copy;
}

/* As in cJSON, the first item's `prev` is the last item. */
void km_json_append(cJSON *array, cJSON *item)
{
    item->next = NULL;
    if (array->child) {
        item->prev = array->child->prev;
        item->prev->next = item;
    } else {
        array->child = item;
    }
    array->child->prev = item;
}

void km_json_set(cJSON *object, const char *key, cJSON *item)
{
    km_json_remove(object, key);
    item->string = (char *)key;
    km_json_append(object, item);
}

void km_json_set_text(km_arena *arena, cJSON *object, const char *key, const char *text)
{
    km_json_set(object, key, km_json_new_string(arena, text));
}

cJSON *km_json_remove(cJSON *object, const char *key)
{
    cJSON *member = km_json_member(object, key);
    if (!member) return NULL;
    (member->next ? member->next : object->child)->prev = member->prev;
    if (member == object->child)
        object->child = member->next;
    else
        member->prev->next = member->next;
    member->next = member->prev = NULL;
    return member;
}
