/* The key under which a checkpoint holds one part of a partitioned variable. */
#include "formats/graph/parts.h"

#include <stdlib.h>
#include <string.h>

static void add_byte(km_text *key, unsigned byte) { km_text_add(key, &(char){(char)byte}, 1); }

/* Big-endian, with as many leading one bits as it has bytes. A negative number inverts those. */
static void add_signed(km_text *key, int64_t value)
{
    uint64_t magnitude = value < 0 ? ~(uint64_t)value : (uint64_t)value;
    int size = 1;
    while (size < 8 && magnitude >> (7 * size - 1)) size++;
    for (int i = 0; i < size; i++)
        add_byte(key,
                 (unsigned)((uint64_t)value >> 8 * (size - 1 - i)) ^ (i ? 0 : 0xff00U >> size));
}

km_text km_slice_key(km_arena *arena, const char *name, const char *slice)
{
    const char *at = strrchr(slice, ' ');
    km_text extents = {.arena = arena}, key = {.arena = arena};
    unsigned rank = 0;
    for (; at && rank < KM_MAX_RANK; at = strchr(at + 1, ':'), rank++) {
        char *comma = NULL;
        add_signed(&extents, at[1] == '-' ? 0 : strtoll(at + 1, &comma, 10));
        add_signed(&extents, comma && *comma ? strtoll(comma + 1, NULL, 10) : -1);
    }
    add_byte(&key, 0);
    km_text_add(&key, name, strlen(name));
    km_text_add(&key, "\0\1\1", 3); /* the name's end, and the size of the rank */
    add_byte(&key, rank);
    if (rank) km_text_add(&key, extents.data, extents.length);
    return key;
}
