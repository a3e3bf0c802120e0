#include "formats/protobuf.h"

enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 };

uint64_t km_take_varint(km_cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint64_t byte = *km_skip(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    km_file_damaged(cursor->file, "a number is too long");
}

bool km_next_field(km_cursor *message, int number, km_field *field)
{
    km_field empty = {.bytes = {(const uint8_t *)"", 0, message->file}};
    while (message->left) {
        uint64_t key = km_take_varint(message);
        *field = empty;
        field->number = key >> 3;
        switch (key & 7) {
        case VARINT: field->value = km_take_varint(message); break;
        case FIXED_64: field->value = km_take(message, 8); break;
        case FIXED_32: field->value = km_take(message, 4); break;
        case DELIMITED: field->bytes = km_take_part(message, km_take_varint(message)); break;
        default: km_file_damaged(message->file, "it is not a valid protocol buffer");
        }
        if (field->number == (uint64_t)number) return true;
    }
    *field = empty;
    return false;
}

km_field km_field_of(km_cursor message, int number)
{
    km_field field;
    km_next_field(&message, number, &field);
    return field;
}

char *km_text_field(km_cursor message, int number)
{
    km_cursor bytes = km_field_of(message, number).bytes;
    return km_take_text(&bytes, bytes.left);
}
