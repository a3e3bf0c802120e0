/* Reading protocol buffers, field by field. */
#pragma once

#include "formats/file.h"

typedef struct {
    uint64_t number;
    uint64_t value;  /* of a varint or a fixed-width field */
    km_cursor bytes; /* of a string or a message; empty for the others */
    bool is_delimited;
} km_field;

uint64_t km_take_varint(km_cursor *cursor);

km_field km_take_field(km_cursor *message);

/* Moves on to the next field with this number; false when there is none. */
bool km_next_field(km_cursor *message, int number, km_field *field);

/* The first field with this number; zero and empty when there is none. */
km_field km_field_of(km_cursor message, int number);
char *km_text_field(km_cursor message, int number);

/* The fields of an entry of a map. */
enum { KM_ENTRY_KEY = 1, KM_ENTRY_VALUE = 2 };

/* The value at `key` in the map that the field `number` holds; empty when there is none. */
km_cursor km_entry_of(km_cursor message, int number, const char *key);

/* All of a file that is one message. */
km_cursor km_whole_message(km_file *file);
