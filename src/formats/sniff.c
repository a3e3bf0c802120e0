#include "formats/sniff.h"

#include <string.h>

enum { HEAD_BYTES = 512 };

/* Past a byte order mark and white space, in UTF-8 or UTF-16. */
static int first_character(km_cursor head)
{
    for (size_t i = 0; i < head.left; i++) {
        int byte = head.at[i];
        bool is_mark = i < 3 && (byte >= 0xfe || byte == 0xef || byte == 0xbb || byte == 0xbf);
        bool is_blank = !byte || byte == ' ' || (byte >= '\t' && byte <= '\r');
        if (!is_mark && !is_blank) return byte;
    }
    return 0;
}

static bool holds_at(km_cursor head, size_t offset, const char *tag)
{
    if (offset > head.left) return false;
    km_skip(&head, offset);
    return km_take_tag(&head, tag);
}

/* keras_metadata.pb starts with the node whose path is "root". */
static bool is_keras_metadata(km_cursor head)
{
    for (size_t offset = 2; offset < 10; offset++)
        if (holds_at(head, offset, "\032\004root")) return head.at[0] == '\n';
    return false;
}

static bool is_checkpoint_index(km_file *file)
{
    if (file->size < 8) return false;
    km_cursor tail = km_file_view(file, file->size - 8, 8);
    return km_take(&tail, 8) == 0xdb4775248b80fb57;
}

km_file_format km_sniff(km_file *file, km_hdf5_object **root)
{
    if (km_ends_with(file->name, "/") && !file->archive) return KM_FORMAT_FOLDER;
    km_cursor head = km_file_view_up_to(file, 0, HEAD_BYTES);
    /* Zip comes first: a stored member can put HDF5's signature where HDF5 allows it. */
    if (holds_at(head, 0, "PK\3\4") || holds_at(head, 0, "PK\5\6")) return KM_FORMAT_ZIP;
    *root = km_hdf5_open(file);
    if (*root) return KM_FORMAT_HDF5;
    if (is_keras_metadata(head) || holds_at(head, 0, "\010\001\022")) return KM_FORMAT_SAVED_MODEL;
    if (is_checkpoint_index(file)) return KM_FORMAT_CHECKPOINT;
    int first = first_character(head);
    return first == '{' || first == '[' || first == '"' ? KM_FORMAT_JSON : KM_FORMAT_UNKNOWN;
}

const char *km_name_stand_in(km_file *file)
{
    km_cursor head = km_file_view_up_to(file, 0, HEAD_BYTES);
    if (!head.left) return "empty (0 bytes)";
    if (holds_at(head, 0, "version https://git-lfs"))
        return "a Git LFS pointer. Run `git lfs pull`, or use the file's download URL";
    if (first_character(head) == '<' && strlen((const char *)head.at) == head.left)
        return "an HTML or XML page, such as a server's error page. Check the URL";
    return NULL;
}

static const char *name_other_format(km_cursor head)
{
    const uint8_t *bytes = head.at;
    if (holds_at(head, 4, "TFL3")) return "a TFLite (LiteRT) model. Load the Keras original";
    if (head.left > 8 && bytes[0] == 8 && bytes[1] < 32 && (bytes[2] & 7) == 2 && bytes[2] < 64)
        return "an ONNX model. Load the Keras original";
    if (holds_at(head, 0, "\037\213\010")) return "compressed with gzip. Unpack it first";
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
