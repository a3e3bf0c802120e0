/* Classes that the host writes with symbolic layers and ops. See also js/model/traced.js. */
#pragma once

#include "keras/source/source.h"

/* The host's key for the traced class of this {class_name, config}, or NULL. */
const char *km_source_host_key(const km_family *family, const cJSON *entry);

/* An object of that class, or PY_NOTHING if the host has none. */
py_value km_source_host_object(km_py *py, py_value entry);
