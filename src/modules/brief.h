/*
 * For the core module, the build puts this ahead of each file that only loading reaches. A failure
 * there asks for the full module, which meets the same fault and holds its message. The definitions
 * of these functions have their names in parentheses, so that the macros pass over them.
 */
#pragma once

#include "base/error.h"
#include "formats/hdf5-parts.h"
#include "keras/weights/bind-parts.h"

_Noreturn void km_fail_briefly(void);

#define km_fail(...) km_fail_briefly()
#define km_file_damaged(...) km_fail_briefly()
#define km_hdf5_unsupported(...) km_fail_briefly()
#define km_bind_fail(...) km_fail_briefly()
