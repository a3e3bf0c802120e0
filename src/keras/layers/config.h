/* Reading a layer's config. A missing or null key gives the fallback; a wrong one fails by name. */
#pragma once

#include "base/json.h"
#include "ir/build.h"
#include "keras/graph/layer.h"

const cJSON *km_option(const km_call *call, const char *key); /* untupled; NULL if missing */
bool km_option_flag(const km_call *call, const char *key, bool fallback);
int km_option_integer(const km_call *call, const char *key, int fallback);
int km_option_count(const km_call *call, const char *key); /* required, and at least 1 */
double km_option_number(const km_call *call, const char *key, double fallback);
const char *km_option_text(const km_call *call, const char *key, const char *fallback);

/* The position of its value among the space-separated `choices`. */
int km_option_choice(const km_call *call, const char *key, const char *choices, int fallback);

/* `count` integers, from a list of that length or from one number. */
void km_option_integers(const km_call *call, const char *key, int count, int fallback, int *values);

/* One axis or a list of axes, as bits. */
unsigned km_option_axes(const km_call *call, const char *key, int rank, int fallback_axis);

bool km_is_channels_first(const km_call *call);

/* The one input, cast to floats, after checking its rank (0 for any). */
km_value *km_float_input(km_call *call, int rank);

/* Applies the activation that `activation` names or holds; NULL is linear. */
km_value *km_apply_activation(km_call *call, const cJSON *activation, km_value *x);

/* numpy.einsum for one or two operands, with ellipses; `b` may be NULL. */
km_value *km_einsum(km_program *p, const char *equation, km_value *a, km_value *b);

/* tf.image.resize on [batch, height, width, channels]. `method` is as Keras names it. */
km_value *km_resize(km_program *p, km_value *x, int height, int width, const char *method,
                    bool antialias);

/* The rest of the layer table, which only the full module links. NULL for an unknown class. */
const km_layer_kind *km_find_operation_kind(const char *class_name, const char *module);
const km_layer_kind *km_find_preprocessing_kind(const char *class_name);
