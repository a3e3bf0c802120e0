/* JSON as people's tools leave it: with a byte order mark, in UTF-16, or dumped twice. */
#pragma once

#include "base/features.h"
#include "base/json.h"
#include "formats/file.h"

cJSON *km_json_from_file(km_arena *arena, const km_file *file);

/* A config that was read out of `file` as text, such as an HDF5 attribute. */
cJSON *km_json_inside_file(km_arena *arena, const km_file *file, const char *text);

typedef struct {
    km_cursor (*to_utf8)(km_arena *arena, km_cursor text);
} km_text_decoder;
extern km_role km_utf16_role;
