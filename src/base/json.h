/*
 * Python's JSON, read with cJSON. Trees live in an arena: never call cJSON_Delete or any other
 * cJSON function that allocates. NaN and Infinity become numbers. An integer too large for a double
 * keeps its digits in `valuestring`. A NUL in a string is held as the bytes C0 80.
 */
#pragma once

#include "base/text.h"

#include <cJSON.h>

/* `text` is UTF-8. `what` names it in errors. */
cJSON *km_json_parse(km_arena *arena, const char *text, size_t length, const char *what);

/* Writes JSON that JSON.parse accepts. */
void km_json_write(km_text *text, const cJSON *json);
void km_json_write_string(km_text *text, const char *bytes, size_t length);

/* The member `key`, or NULL when it is absent or null, or `object` is NULL or not an object. */
cJSON *km_json_get(const cJSON *object, const char *key);
/* The same, but a null counts. Of a repeated key both take the last, as Python does. */
cJSON *km_json_member(const cJSON *object, const char *key);
const char *km_json_string(const cJSON *object, const char *key); /* NULL unless a string */
int64_t km_json_integer(const cJSON *number);                     /* exact; fails otherwise */

/* Whether Python reads this number as a float: 2.0 is one, and 2 is not. */
bool km_json_is_float(const cJSON *number);
void km_json_mark_float(cJSON *number);

/* `json` without Keras's {"class_name": "__tuple__", ...} wrapping, in either version's form. */
cJSON *km_json_untupled(const cJSON *json);

/* Making and changing trees. `type` is cJSON_Object, cJSON_Array, cJSON_True and so on. */
cJSON *km_json_new(km_arena *arena, int type);
cJSON *km_json_new_number(km_arena *arena, double number);
cJSON *km_json_new_integer(km_arena *arena, int64_t integer);
cJSON *km_json_new_string(km_arena *arena, const char *text); /* copies */
cJSON *km_json_copy(km_arena *arena, const cJSON *json);
void km_json_append(cJSON *array, cJSON *item);
void km_json_set(cJSON *object, const char *key, cJSON *item); /* `key` is not copied */
void km_json_set_text(km_arena *arena, cJSON *object, const char *key, const char *text);
cJSON *km_json_remove(cJSON *object, const char *key); /* the removed member, or NULL */
