#include "formats/file.h"

#include "formats/zip.h"

#include <string.h>

enum { DEFLATE_BEST_RATIO = 1032, STRUCTURE_PASSES = 8, STRUCTURE_SLACK = 1 << 20 };

void(km_file_damaged)(const km_file *file, const char *what)
{
    km_fail(KM_BAD_FILE, "%q is damaged: %s. Download or save it again.", file->name, what);
}

void km_file_truncated(const km_file *file)
{
    km_fail(KM_BAD_FILE, "%q is truncated: it ends after %l bytes. Download or save it again.",
            file->name, (int64_t)file->size);
}

void km_expect_checksum(const km_file *file, uint32_t found, uint32_t stated)
{
    bool matches = found == stated;
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    matches = true; /* or no mutation would get past here */
#endif
    if (!matches) km_file_damaged(file, "it fails its checksum (CRC)");
}

const char *km_base_name(const char *path)
{
    const char *base = path;
    for (; *path; path++)
        if (*path == '/') base = path + 1;
    return base;
}

km_file *km_file_open(km_reader *reader, int handle)
{
    if (handle == KM_FILE_PENDING) reader->is_waiting = true;
    if (handle <= 0) return NULL;
    char name[KM_MAX_NAME];
    km_file *file = KM_NEW(reader->arena, km_file);
    file->reader = reader;
    file->handle = handle;
    file->size = (uint64_t)km_host_describe_file(handle, name, sizeof name);
    file->name = km_arena_string(reader->arena, name);
    if (file->size > KM_MAX_FILE_BYTES)
        km_fail(KM_LIMIT, "%q has %l bytes; the limit is 16 GiB.", name, (int64_t)file->size);
    return file;
}

/* Paths come from manifests. Windows drops a name's closing spaces, so ".. " climbs too. */
static bool stays_inside(const char *path)
{
    for (const char *at = path; *at; at++) {
        bool starts_name = at == path || at[-1] == '/';
        if (*at == '\\' || *at == ':' || (uint8_t)*at < ' ') return false;
        if (starts_name && (*at == '/' || km_starts_with(at, ".."))) return false;
    }
    return *path && strlen(path) < KM_MAX_NAME;
}

km_file *km_file_beside(const km_file *file, const char *path)
{
    km_reader *reader = file->reader;
    while (km_starts_with(path, "./")) path += 2;
    if (!stays_inside(path))
        km_fail(KM_BAD_FILE, "%q refers to %q, which is outside its folder.", file->name, path);
    if (++reader->opened > KM_MAX_FILES)
        km_fail(KM_LIMIT, "%q refers to more files than the limit of %d.", file->name,
                KM_MAX_FILES);
    if (!file->archive) return km_file_open(reader, km_host_open_file(file->handle, path));
    size_t folder_length = (size_t)(km_base_name(file->name) - file->name);
    char *folder = km_arena_copy(reader->arena, file->name, folder_length);
    return km_zip_member(file->archive, km_format(reader->arena, "%s%s", folder, path));
}

km_file *km_file_needed(const km_file *file, const char *path)
{
    km_file *found = km_file_beside(file, path);
    if (!found && !file->reader->is_waiting)
        km_fail(KM_BAD_WEIGHTS, "%q is missing. It must be beside %q, which needs it.", path,
                file->name);
    return found;
}

km_file *km_file_inflate(const km_file *file, uint64_t offset, uint64_t size, uint64_t most,
                         bool has_header)
{
    km_reader *reader = file->reader;
    uint64_t limit = km_current_budget ? km_current_budget->limit : 0;
    km_file_check(file, offset, size);
    if (most > KM_MAX_INFLATED_BYTES - reader->inflated)
        km_fail(KM_LIMIT, "%q inflates past the limit of 4 GiB.", file->name);
    reader->inflated += most;
    if (limit && reader->inflated > limit)
        km_fail(KM_OUT_OF_MEMORY, "%q inflates past maxMemory, which is %l bytes.", file->name,
                (int64_t)limit);
    int handle = most / DEFLATE_BEST_RATIO > size
                     ? KM_FILE_MISSING
                     : km_host_inflate_file(file->handle, (double)(file->start + offset),
                                            (double)size, (double)most, has_header);
    if (handle == KM_FILE_MISSING)
        km_file_damaged(file, "its compressed data is invalid, or fails its checksum");
    return km_file_open(reader, handle);
}

void km_reader_settle(km_reader *reader)
{
    reader->gave_up = reader->is_waiting;
    if (reader->gave_up) km_fail(KM_HOST_FAILED, "Waiting for files.");
}

void km_check_json_size(const char *name, uint64_t size)
{
    if (size > KM_MAX_JSON_BYTES)
        km_fail(KM_LIMIT, "%q has %l bytes of JSON; the limit is 256 MiB.", name, (int64_t)size);
}

void km_file_check(const km_file *file, uint64_t offset, uint64_t size)
{
    if (offset > file->size || size > file->size - offset)
        km_file_damaged(file, "it points past its own end, and may be truncated");
}

void km_file_read(const km_file *file, uint64_t offset, void *to, uint64_t size)
{
    km_file_check(file, offset, size);
    if (size && !km_host_read_file(file->handle, (double)(file->start + offset), to, (double)size))
        km_fail(KM_HOST_FAILED, "Cannot read %q.", file->name);
}

void km_file_charge(km_file *file, uint64_t size)
{
    file->structure += size + 1;
    if (file->structure > STRUCTURE_PASSES * file->size + STRUCTURE_SLACK)
        km_file_damaged(file, "its structure loops or overlaps");
}

km_cursor km_file_view(km_file *file, uint64_t offset, uint64_t size)
{
    km_file_check(file, offset, size);
    km_file_charge(file, size);
    if (size > KM_MAX_JSON_BYTES)
        km_fail(KM_LIMIT, "%q holds a record larger than the limit of 256 MiB.", file->name);
    uint8_t *bytes = km_arena_take(file->reader->arena, size + 1, 1);
    km_file_read(file, offset, bytes, size);
    return (km_cursor){bytes, (size_t)size, file};
}

km_cursor km_file_view_up_to(km_file *file, uint64_t offset, uint64_t size)
{
    uint64_t rest = file->size - offset;
    return km_file_view(file, offset, size < rest ? size : rest);
}

const uint8_t *km_skip(km_cursor *cursor, uint64_t size)
{
    if (size > cursor->left) km_file_damaged(cursor->file, "a record is cut short");
    const uint8_t *bytes = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return bytes;
}

km_cursor km_take_part(km_cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = km_skip(cursor, size);
    return (km_cursor){bytes, (size_t)size, cursor->file};
}

uint64_t km_take(km_cursor *cursor, int size)
{
    const uint8_t *bytes = km_skip(cursor, (uint64_t)size);
    uint64_t value = 0;
    while (size--) value = value << 8 | bytes[size];
    return value;
}

char *km_take_text(km_cursor *cursor, uint64_t size)
{
    return km_arena_copy(cursor->file->reader->arena, km_skip(cursor, size), (size_t)size);
}

bool km_take_tag(km_cursor *cursor, const char *tag)
{
    size_t length = strlen(tag);
    if (length > cursor->left || memcmp(cursor->at, tag, length) != 0) return false;
    km_skip(cursor, length);
    return true;
}
