/* Prints as JSON what the HDF5 reader finds in a file, for hdf5-compare.js. */
#include "base/json.h"
#include "formats/hdf5.h"
#include "native/require.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

static void add_string(km_text *out, const char *text)
{
    km_json_write_string(out, text, strlen(text));
}

static void dump_values(km_text *out, const km_stored *stored)
{
    int count = km_shape_count(&stored->shape);
    km_stored_check(stored, KM_FLOAT32);
    float *values = KM_ARRAY(km_arena_deferred(), float, count);
    km_stored_read(stored, KM_FLOAT32, values);
    for (int i = 0; i < count; i++)
        if (isnan(values[i])) values[i] = 0.5F; /* their bits may differ */
    km_text_format(out, ",\"crc\":%l", (int64_t)crc32(0, (Bytef *)values, 4 * (uInt)count));
    km_undo();
}

/* `names` holds the text attributes to look for, since a map cannot be listed. */
static void dump(km_text *out, const km_hdf5_object *object, const km_list *names)
{
    km_text_format(out, "{\"texts\":[");
    const char *separator = "";
    KM_EACH (char, name, *names) {
        km_list texts = {0};
        km_hdf5_texts(object, name, &texts);
        KM_EACH (char, text, texts) {
            km_text_format(out, "%s", separator);
            add_string(out, text);
            separator = ",";
        }
    }
    km_text_format(out, "],\"members\":{");
    separator = "";
    KM_EACH (km_hdf5_link, link, object->links) {
        km_text_format(out, "%s", separator);
        add_string(out, link->name);
        km_text_format(out, ":");
        dump(out, km_hdf5_follow(object, link), names);
        separator = ",";
    }
    km_text_format(out, "}");
    const km_stored *stored = km_hdf5_dataset(object, "a dataset");
    if (stored) km_text_format(out, ",\"shape\":%S", &stored->shape);
    if (stored && stored->kind) dump_values(out, stored);
    km_text_format(out, "}");
}

static void dump_file(void *arguments)
{
    char **words = arguments;
    km_reader reader = {km_arena_deferred()};
    km_list names = {0};
    for (char **name = words + 1; *name; name++) km_list_add(reader.arena, &names, *name);
    const km_hdf5_object *root = km_hdf5_open(km_file_open(&reader, km_open_path(words[0])));
    require(root, "the file is HDF5");
    km_text out = {.arena = reader.arena};
    dump(&out, root, &names);
    puts(out.data);
    km_undo();
}

/* Usage: hdf5-dump FILE [ATTRIBUTE...] */
int main(int count, char **words)
{
    require(count > 1, "a file is given");
    km_start(0);
    km_status status = km_try(dump_file, words + 1);
    km_close_files();
    if (status) puts(km_error_message());
    return status != KM_OK;
}
