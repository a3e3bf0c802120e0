/*
 * For the core module, the build puts this ahead of each file that only loading reaches. A failure
 * there has its status but no details: the loader then tries the full module, which meets the same
 * fault and holds its message. The definitions of these functions have their names in parentheses,
 * so that the macros pass over them.
 */
#pragma once

#include "base/error.h"
#include "formats/hdf5-parts.h"
#include "keras/weights/bind-parts.h"

_Noreturn void km_fail_briefly(km_status status);

#define km_fail(status, ...) km_fail_briefly(status)
#define km_file_damaged(...) km_fail_briefly(KM_BAD_FILE)
#define km_hdf5_unsupported(...) km_fail_briefly(KM_UNSUPPORTED)
#define km_bind_fail(...) km_fail_briefly(KM_BAD_WEIGHTS)
