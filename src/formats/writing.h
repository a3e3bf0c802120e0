/* What the writers of binary files share. */
#pragma once

#include "base/text.h"

/* Adds a little-endian number. Past its 8 bytes come zeros. */
static inline void km_put(km_text *out, uint64_t number, int width)
{
    for (int i = 0; i < width; i++, number >>= 8) km_text_add(out, &(char){(char)number}, 1);
}
