/* Reading protocol buffers, field by field. */
#pragma once

#include "formats/file.h"

typedef struct {
    uint64_t number;
    uint64_t value;  /* of a varint or a fixed-width field */
    km_cursor bytes; /* of a string or a message; empty for the others */
} km_field;

uint64_t km_take_varint(km_cursor *cursor);

/* Moves on to the next field with this number; false when there is none. */
bool km_next_field(km_cursor *message, int number, km_field *field);

/* The first field with this number; zero and empty when there is none. */
km_field km_field_of(km_cursor message, int number);
char *km_text_field(km_cursor message, int number);
