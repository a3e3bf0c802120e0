/* Telling what a file is from its content. */
#include "formats/format.h"

#include <string.h>

km_role km_formats_role = "formats";
km_role km_graphs_role = "TensorFlow graphs";

enum { HEAD_BYTES = 512 };

/* The text may be UTF-8 or UTF-16. */
int km_first_character(km_cursor head)
{
    for (size_t i = 0; i < head.left; i++) {
        int byte = head.at[i];
        bool is_mark = i < 3 && (byte >= 0xfe || byte == 0xef || byte == 0xbb || byte == 0xbf);
        bool is_blank = !byte || byte == ' ' || (byte >= '\t' && byte <= '\r');
        if (!is_mark && !is_blank) return byte;
    }
    return 0;
}

bool km_holds_at(km_cursor head, size_t offset, const char *tag)
{
    if (offset > head.left) return false;
    km_skip(&head, offset);
    return km_take_tag(&head, tag);
}

km_source km_sniff(km_file *file)
{
    km_source source = {.file = file};
    km_cursor head = km_file_view_up_to(file, 0, HEAD_BYTES);
    const km_feature *feature;
    for (int at = 0; (feature = km_next_feature(km_formats_role, &at));) {
        const km_file_format *format = feature->part;
        if (!format->recognises(&source, head)) continue;
        if (!format->open_folder && !format->open_store) km_miss_feature(feature->name);
        source.format = format;
        break;
    }
    return source;
}

void km_leave_to_graphs(const km_file *file)
{
    file->reader->graph = KM_GRAPH_ALONE;
    km_fail(KM_UNSUPPORTED, "%q holds no Keras layers.", file->name);
}

const char *km_name_stand_in(km_file *file)
{
    km_cursor head = km_file_view_up_to(file, 0, HEAD_BYTES);
    if (!head.left) return "empty (0 bytes)";
    if (km_holds_at(head, 0, "version https://git-lfs"))
        return "a Git LFS pointer. Run `git lfs pull`, or use the file's download URL";
    if (km_first_character(head) == '<' && strlen((const char *)head.at) == head.left)
        return "an HTML or XML page, such as a server's error page. Check the URL";
    return NULL;
}

static const char *name_other_format(km_cursor head)
{
    const uint8_t *bytes = head.at;
    if (km_holds_at(head, 4, "TFL3")) return "a TFLite (LiteRT) model. Load the Keras original";
    if (head.left > 8 && bytes[0] == 8 && bytes[1] < 32 && (bytes[2] & 7) == 2 && bytes[2] < 64)
        return "an ONNX model. Load the Keras original";
    if (km_holds_at(head, 0, "\037\213\010")) return "compressed with gzip. Unpack it first";
    if (head.left > 1 && bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5)
        return "a Python pickle. Save the model with model.save()";
    if (strlen((const char *)bytes) == head.left) return "text that does not start as JSON does";
    return "in an unknown format";
}

void km_refuse_file(km_file *file, const char *expected)
{
    const char *found = km_name_stand_in(file);
    if (!found) found = name_other_format(km_file_view_up_to(file, 0, HEAD_BYTES));
    km_fail(KM_BAD_FILE, "%q should be %s, but is %s.", file->name, expected, found);
}
