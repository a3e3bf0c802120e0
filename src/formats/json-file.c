#include "formats/json-file.h"

#include "base/shape.h"

#include <string.h>

km_role km_utf16_role = "UTF-16 text";

/* A tree takes several times its text, so layers are counted first, by a key that each one has. */
static const char LAYER_KEY[] = "\"trainable\":";

typedef struct {
    int count;
    size_t matched;
} layer_tally;

static void tally_layers(layer_tally *tally, const char *text, size_t size, const char *name)
{
    size_t matched = tally->matched;
    for (size_t i = 0; i < size; i++) {
        matched = text[i] == LAYER_KEY[matched] ? matched + 1 : text[i] == '"';
        if (matched < sizeof LAYER_KEY - 1) continue;
        matched = 0;
        if (++tally->count > KM_MAX_LAYERS)
            km_fail(KM_LIMIT, "%q has more layers than the limit of %d.", name, KM_MAX_LAYERS);
    }
    tally->matched = matched;
}

static bool may_pass_layer_limit(uint64_t size) { return size >= KM_MAX_LAYERS * sizeof LAYER_KEY; }

static void count_layers(const km_file *file)
{
    char block[32768];
    layer_tally tally = {0};
    if (!may_pass_layer_limit(file->size)) return;
    for (uint64_t offset = 0; offset < file->size; offset += sizeof block) {
        size_t size = (size_t)km_min((int)(file->size - offset), sizeof block);
        km_file_read(file, offset, block, size);
        tally_layers(&tally, block, size, file->name);
    }
}

cJSON *km_json_inside_file(km_arena *arena, const km_file *file, const char *text)
{
    size_t size = strlen(text);
    if (may_pass_layer_limit(size)) tally_layers(&(layer_tally){0}, text, size, file->name);
    return km_json_parse(arena, text, size, km_format(file->reader->arena, "%q", file->name));
}

cJSON *km_json_from_file(km_arena *arena, const km_file *file)
{
    km_check_json_size(file->name, file->size);
    count_layers(file);
    km_arena *scratch = km_arena_deferred();
    const char *what = km_format(scratch, "%q", file->name);
    uint8_t *bytes = km_arena_take(scratch, file->size + 2, 1);
    km_file_read(file, 0, bytes, file->size);
    km_cursor text = {bytes, (size_t)file->size, file};
    if (text.left >= 2 && (bytes[0] >= 0xfe || !bytes[0] || !bytes[1]))
        text = ((const km_text_decoder *)km_need_part(km_utf16_role))->to_utf8(scratch, text);
    km_take_tag(&text, "\357\273\277");
    cJSON *json = km_json_parse(arena, (const char *)text.at, text.left, what);
    if (cJSON_IsString(json))
        json = km_json_parse(arena, json->valuestring, strlen(json->valuestring), what);
    km_undo();
    return json;
}
