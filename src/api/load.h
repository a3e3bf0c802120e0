/* Loading a saved model from the host's files (formats/file.h). */
#pragma once

#include "base/host.h"
#include "graph/model.h"

/* For `weights`, in place of a handle. */
enum { KM_WEIGHTS_WITH_MODEL = 0, KM_WEIGHTS_SET_LATER = -1 };

/*
 * `model` and `weights` are the host's handles. Returns NULL when the host has answered "not yet"
 * to a request; call it again when the host is ready. `max_memory` is 0 for no limit.
 */
KM_EXPORT(km_load) km_model *km_load(int model, int weights, double max_memory, int host_id);
