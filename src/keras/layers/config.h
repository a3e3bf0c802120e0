/* Reading a layer's config. A missing or null key gives the fallback; a wrong one fails by name. */
#pragma once

#include "base/json.h"
#include "keras/graph/layer.h"

const cJSON *km_option(const km_call *call, const char *key); /* untupled; NULL if missing */
bool km_option_flag(const km_call *call, const char *key, bool fallback);
int km_option_integer(const km_call *call, const char *key, int fallback);
int km_option_count(const km_call *call, const char *key); /* required, and at least 1 */
double km_option_number(const km_call *call, const char *key, double fallback);
const char *km_option_text(const km_call *call, const char *key, const char *fallback);

/* For an option where null means none, and only absence means the fallback. */
const char *km_nullable_text(const km_call *call, const char *key, const char *fallback);

/* One of the space-separated `choices`, of which the first is the fallback. */
const char *km_option_choice(const km_call *call, const char *key, const char *choices);

/* `count` integers, from a list of that length or from one number. */
void km_option_integers(const km_call *call, const char *key, int count, int fallback, int *values);

void km_option_counts(const km_call *call, const char *key, int count, int fallback, int *values);
km_shape km_option_shape(const km_call *call, const char *key); /* null entries are unknown */

/* One axis or a list of axes, as bits. */
unsigned km_option_axes(const km_call *call, const char *key, int rank, int fallback_axis);

/* The config's dtype if it is an integer type, else `fallback`. */
km_dtype km_option_integer_dtype(const km_call *call, km_dtype fallback);

bool km_is_channels_first(const km_call *call);

_Noreturn void km_refuse_option(const km_call *call, const char *key, const char *expected);
int km_integer_in(const km_call *call, const char *key, const cJSON *item); /* a part of `key` */
