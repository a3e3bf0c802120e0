/* Base64, as Python and protocol buffers write bytes into JSON. */
#pragma once

#include "base/memory.h"

/* Skips line breaks, and adds a closing NUL. Returns NULL when `text` is not base64. */
uint8_t *km_decode_base64(km_arena *arena, const char *text, size_t *size);
