#include "formats/zip.h"

enum { END_SIZE = 22, LOCATOR_SIZE = 20, END64_SIZE = 56, LOCAL_SIZE = 30, MAX_COMMENT = 65535 };
enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, ZIP64_FIELD = 1 };

typedef struct {
    uint64_t size, packed_size, offset;
    uint32_t crc;
    int flags, method;
    km_file *opened;
} member;

/* The end record's position. A comment may follow it, but seldom does, so look close by first. */
static uint64_t find_end(km_file *file)
{
    for (uint64_t reach = END_SIZE; reach <= END_SIZE + MAX_COMMENT; reach += MAX_COMMENT) {
        uint64_t start = file->size > reach ? file->size - reach : 0;
        km_cursor tail = km_file_view_up_to(file, start, reach);
        for (int at = (int)tail.left - END_SIZE; at >= 0; at--) {
            km_cursor record = {tail.at + at, END_SIZE, file};
            if (km_take_tag(&record, "PK\5\6")) return start + (uint64_t)at;
        }
    }
    km_file_truncated(file);
}

static km_cursor read_directory(km_file *file)
{
    uint64_t end = find_end(file);
    km_cursor record = km_file_view(file, end + 12, 8);
    int width = 4;
    if (end >= LOCATOR_SIZE) {
        km_cursor locator = km_file_view(file, end - LOCATOR_SIZE, LOCATOR_SIZE);
        if (km_take_tag(&locator, "PK\6\7")) {
            km_skip(&locator, 4);
            record = km_file_view(file, km_take(&locator, 8), END64_SIZE);
            km_skip(&record, 40);
            width = 8;
        }
    }
    uint64_t size = km_take(&record, width);
    return km_file_view(file, km_take(&record, width), size);
}

static void read_zip64_sizes(member *entry, km_cursor extra)
{
    while (extra.left >= 4) {
        uint64_t id = km_take(&extra, 2);
        uint64_t size = km_take(&extra, 2);
        if (size > extra.left) return; /* padding, as some aligning tools write */
        km_cursor field = km_take_part(&extra, size);
        if (id != ZIP64_FIELD) continue;
        if (entry->size == UINT32_MAX) entry->size = km_take(&field, 8);
        if (entry->packed_size == UINT32_MAX) entry->packed_size = km_take(&field, 8);
        if (entry->offset == UINT32_MAX) entry->offset = km_take(&field, 8);
    }
}

static void read_entry(km_zip *zip, km_cursor *directory)
{
    km_arena *arena = zip->file->reader->arena;
    member *entry = KM_NEW(arena, member);
    km_skip(directory, 4);
    entry->flags = (int)km_take(directory, 2);
    entry->method = (int)km_take(directory, 2);
    km_skip(directory, 4);
    entry->crc = (uint32_t)km_take(directory, 4);
    entry->packed_size = km_take(directory, 4);
    entry->size = km_take(directory, 4);
    uint64_t name_size = km_take(directory, 2);
    uint64_t extra_size = km_take(directory, 2);
    uint64_t comment_size = km_take(directory, 2);
    km_skip(directory, 8);
    entry->offset = km_take(directory, 4);
    char *name = km_take_text(directory, name_size);
    read_zip64_sizes(entry, km_take_part(directory, extra_size));
    km_skip(directory, comment_size);

    for (char *at = name; *at; at++)
        if (*at == '\\') *at = '/';
    km_list_add(arena, &zip->names, name);
    km_map_put(arena, &zip->members, name, entry);
}

km_zip *km_zip_open(km_file *file)
{
    km_zip *zip = KM_NEW(file->reader->arena, km_zip);
    zip->file = file;
    km_cursor directory = read_directory(file);
    while (km_take_tag(&directory, "PK\1\2")) read_entry(zip, &directory);
    if (directory.left) km_file_damaged(file, "its zip directory is invalid");
    return zip;
}

static km_file *unpack(km_file *archive, const member *entry, const char *name)
{
    km_cursor header = km_file_view(archive, entry->offset, LOCAL_SIZE);
    if (!km_take_tag(&header, "PK\3\4")) km_file_damaged(archive, "a zip member has no header");
    km_skip(&header, 22);
    uint64_t start = entry->offset + LOCAL_SIZE + km_take(&header, 2);
    start += km_take(&header, 2);
    km_file_check(archive, start, entry->packed_size);
    km_file_charge(archive, entry->packed_size);

    if (entry->flags & ENCRYPTED || (entry->method != STORED && entry->method != DEFLATED))
        km_fail(KM_UNSUPPORTED,
                "%q in %q is encrypted, or compressed otherwise than by deflate. Unzip it first.",
                name, archive->name);
    if (km_ends_with(name, ".json")) km_check_json_size(name, entry->size); /* before inflating */
    if (entry->method == DEFLATED)
        return km_file_inflate(archive, start, entry->packed_size, entry->size, false);
    km_file *file = KM_NEW(archive->reader->arena, km_file);
    file->reader = archive->reader;
    file->handle = archive->handle;
    file->start = archive->start + start;
    file->size = entry->packed_size;
    return file;
}

km_file *km_zip_member(km_zip *zip, const char *name)
{
    member *entry = km_map_find(&zip->members, name);
    if (!entry) return NULL;
    if (entry->opened) return entry->opened;
    km_file *file = unpack(zip->file, entry, name);
    if (!file) return NULL;
    file->name = name;
    file->archive = zip;
    km_file whole = {.name = km_format(file->reader->arena, "%s/%s", zip->file->name, name)};
    km_expect_checksum(&whole, km_file_crc32(file), entry->crc);
    entry->opened = file;
    return file;
}
