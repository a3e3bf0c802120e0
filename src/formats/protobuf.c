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

static km_field empty_field(const km_file *file)
{
    return (km_field){.bytes = {(const uint8_t *)"", 0, file}};
}

km_field km_take_field(km_cursor *message)
{
    uint64_t key = km_take_varint(message);
    km_field field = empty_field(message->file);
    field.number = key >> 3;
    field.is_delimited = (key & 7) == DELIMITED;
    switch (key & 7) {
    case VARINT: field.value = km_take_varint(message); break;
    case FIXED_64: field.value = km_take(message, 8); break;
    case FIXED_32: field.value = km_take(message, 4); break;
    case DELIMITED: field.bytes = km_take_part(message, km_take_varint(message)); break;
    default: km_file_damaged(message->file, "it is not a valid protocol buffer");
    }
    return field;
}

bool km_next_field(km_cursor *message, int number, km_field *field)
{
    while (message->left) {
        *field = km_take_field(message);
        if (field->number == (uint64_t)number) return true;
    }
    *field = empty_field(message->file);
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

km_cursor km_entry_of(km_cursor message, int number, const char *key)
{
    km_field entry;
    while (km_next_field(&message, number, &entry)) {
        km_cursor found = km_field_of(entry.bytes, KM_ENTRY_KEY).bytes;
        if (km_take_tag(&found, key) && !found.left) break;
    }
    return km_field_of(entry.bytes, KM_ENTRY_VALUE).bytes;
}

km_cursor km_whole_message(km_file *file)
{
    if (file->size > INT32_MAX)
        km_fail(KM_LIMIT, "%q is a protocol buffer past the limit of 2 GiB.", file->name);
    uint8_t *bytes = km_arena_take(file->reader->arena, file->size + 1, 1);
    km_file_read(file, 0, bytes, file->size);
    return (km_cursor){bytes, (size_t)file->size, file};
}
