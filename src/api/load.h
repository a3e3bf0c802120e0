/* Loading a saved model from the host's files (formats/file.h). */
#pragma once

#include "base/host.h"
#include "keras/graph/model.h"
#include "kerasm.h"

/* For km_load()'s `weights`, in place of a handle. */
enum { KM_WEIGHTS_WITH_MODEL = 0, KM_WEIGHTS_SET_LATER = -1 };
