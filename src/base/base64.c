#include "base/base64.h"

#include <string.h>

uint8_t *km_decode_base64(km_arena *arena, const char *text, size_t *size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t *bytes = KM_ARRAY(arena, uint8_t, strlen(text) + 1);
    unsigned pending = 0;
    int bits = 0;
    *size = 0;
    for (; *text; text++) {
        if (strchr("=\r\n", *text)) continue;
        const char *digit = strchr(digits, *text);
        if (!digit) return NULL;
        pending = (pending & 0xff) << 6 | (unsigned)(digit - digits);
        bits += 6;
        if (bits < 8) continue;
        bits -= 8;
        bytes[(*size)++] = (uint8_t)(pending >> bits);
    }
    return bytes;
}
