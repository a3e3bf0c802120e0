/*
 * The framing of a zip archive whose members are stored as they are, as Keras stores them: a header
 * before each member, and a directory after the last.
 */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;
    uint64_t size;
    uint32_t crc;
    uint64_t header_offset, offset; /* set by km_zip_lay_out() */
} km_zip_entry;

/* Places the members one after another, and returns the size of the whole archive. */
uint32_t km_zip_lay_out(km_zip_entry *members, int count);

void km_zip_put_header(km_text *out, const km_zip_entry *member);
void km_zip_put_directory(km_text *out, const km_zip_entry *members, int count);
