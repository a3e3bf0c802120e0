/* Windows PowerShell redirects a program's output to a file as UTF-16. */
#include "formats/json-file.h"

static size_t put_utf8(uint8_t *to, uint32_t code)
{
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6) to[i] = 0x80 | (code & 0x3f);
    to[0] = (uint8_t)(size == 1 ? code : 0xff00U >> size | code);
    return size;
}

static km_cursor from_utf16(km_arena *arena, km_cursor text)
{
    bool is_big_endian = text.at[0] == 0xfe || !text.at[0];
    uint8_t *utf8 = km_arena_take(arena, text.left / 2 + 1, 3);
    size_t size = 0;
    uint32_t high = 0;
    while (text.left) {
        uint32_t code = (uint32_t)km_take(&text, 2);
        if (is_big_endian) code = (code >> 8 | code << 8) & 0xffff;
        if (code >> 10 == 0x36) {
            high = code;
            continue;
        }
        if (code >> 10 == 0x37 && high) code = 0x10000 + ((high & 0x3ff) << 10 | (code & 0x3ff));
        high = 0;
        size += put_utf8(utf8 + size, code);
    }
    return (km_cursor){utf8, size, text.file};
}

const km_feature km_utf16_text = {km_utf16_role, &(const km_text_decoder){from_utf16}};
