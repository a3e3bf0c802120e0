#include "formats/zip-writer.h"

#include "base/error.h"
#include "formats/writing.h"

#include <string.h>

enum { HEADER_BYTES = 30, LISTING_BYTES = 46, END_BYTES = 22, VERSION_2 = 20 };

/* One date for all, so that a model always gives the same bytes. */
enum { FIRST_OF_JANUARY_1980 = 1 << 5 | 1 };

uint32_t km_zip_lay_out(km_zip_entry *members, int count)
{
    uint64_t end = 0, directory_bytes = END_BYTES;
    for (km_zip_entry *member = members; member < members + count; member++) {
        member->header_offset = end;
        member->offset = end + HEADER_BYTES + strlen(member->name);
        end = member->offset + member->size;
        directory_bytes += LISTING_BYTES + strlen(member->name);
    }
    if (end + directory_bytes >= UINT32_MAX)
        km_fail(KM_LIMIT, "the saved file would pass the limit of 4 GiB.");
    return (uint32_t)(end + directory_bytes);
}

/* The fields that a header and the directory both have. */
static void put_description(km_text *out, const km_zip_entry *member)
{
    km_put(out, VERSION_2, 2);
    km_put(out, 0, 6); /* no flags, no compression, midnight */
    km_put(out, FIRST_OF_JANUARY_1980, 2);
    km_put(out, member->crc, 4);
    km_put(out, member->size, 4); /* as stored */
    km_put(out, member->size, 4);
    km_put(out, strlen(member->name), 2);
    km_put(out, 0, 2); /* no extra fields */
}

void km_zip_put_header(km_text *out, const km_zip_entry *member)
{
    km_text_add(out, "PK\3\4", 4);
    put_description(out, member);
    km_text_add(out, member->name, strlen(member->name));
}

void km_zip_put_directory(km_text *out, const km_zip_entry *members, int count)
{
    size_t start = out->length;
    for (const km_zip_entry *member = members; member < members + count; member++) {
        km_text_add(out, "PK\1\2", 4);
        km_put(out, VERSION_2, 2);
        put_description(out, member);
        km_put(out, 0, 10); /* no comment, the first disk, no attributes */
        km_put(out, member->header_offset, 4);
        km_text_add(out, member->name, strlen(member->name));
    }
    size_t listing_bytes = out->length - start;
    km_text_add(out, "PK\5\6\0\0\0\0", 8);
    km_put(out, count, 2); /* on this disk */
    km_put(out, count, 2);
    km_put(out, listing_bytes, 4);
    km_put(out, members[count - 1].offset + members[count - 1].size, 4);
    km_put(out, 0, 2); /* no comment */
}
