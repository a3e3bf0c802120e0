/* How the native tests assert. */
#pragma once

#include "kerasm.h"

#include <stdio.h>
#include <stdlib.h>

/* Reports a broken promise and aborts, which a fuzzer takes as a finding. */
static inline void require(bool condition, const char *promise)
{
    if (condition) return;
    (void)fprintf(stderr, "Failed: %s\nLast error: %s\n", promise, km_error_message());
    abort();
}
