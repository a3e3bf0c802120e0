/* What JavaScript does for the core in wasm, for native tests: a table of files in memory. */
#pragma once

#include "formats/file.h"

/* Copies the bytes, and returns the file's handle. Files find one another by their whole names. */
int host_add_file(const char *name, const void *bytes, size_t size);
int host_add_path(const char *path); /* under its base name */
void host_forget_files(void);

/* Reports a broken promise and aborts, which a fuzzer takes as a finding. */
void host_require(bool condition, const char *promise);
