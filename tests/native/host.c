#include "native/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MAX_NAME = 256 };

typedef struct {
    char name[MAX_NAME];
    uint8_t *bytes;
    size_t size;
} host_file;

static host_file *files;
static int file_count, file_capacity;

void host_require(bool condition, const char *promise)
{
    if (condition) return;
    (void)fprintf(stderr, "Failed: %s\nLast error: %s\n", promise, km_error_message());
    abort();
}

static host_file *new_file(const char *name, size_t size)
{
    if (file_count == file_capacity) {
        file_capacity = 2 * file_capacity + 8;
        host_file *grown = realloc(files, (size_t)file_capacity * sizeof *files);
        host_require(grown, "the host has memory");
        files = grown;
    }
    host_file *file = &files[file_count++];
    *file = (host_file){.bytes = malloc(size ? size : 1), .size = size};
    host_require(file->bytes, "the host has memory");
    (void)snprintf(file->name, MAX_NAME, "%s", name);
    return file;
}

int host_add_file(const char *name, const void *bytes, size_t size)
{
    memcpy(new_file(name, size)->bytes, bytes, size);
    return file_count;
}

int host_add_path(const char *path)
{
    FILE *stream = fopen(path, "rb");
    host_require(stream && fseek(stream, 0, SEEK_END) == 0, path);
    host_file *file = new_file(km_base_name(path), (size_t)ftell(stream));
    rewind(stream);
    host_require(fread(file->bytes, 1, file->size, stream) == file->size, path);
    (void)fclose(stream);
    return file_count;
}

void host_forget_files(void)
{
    while (file_count) free(files[--file_count].bytes);
}

static uint8_t *range_of(int handle, double offset, double size)
{
    host_require(handle > 0 && handle <= file_count, "the handle is one that the host gave");
    host_require(offset + size <= (double)files[handle - 1].size, "reads stay inside the file");
    return files[handle - 1].bytes + (size_t)offset;
}

double km_host_describe_file(int handle, char *name, int capacity)
{
    range_of(handle, 0, 0);
    (void)snprintf(name, (size_t)capacity, "%s", files[handle - 1].name);
    return (double)files[handle - 1].size;
}

bool km_host_read_file(int handle, double offset, void *to, double size)
{
    memcpy(to, range_of(handle, offset, size), (size_t)size);
    return true;
}

int km_host_open_file(int handle, const char *path)
{
    host_require(*path != '/' && !km_starts_with(path, "../") && !strstr(path, "/../"),
                 "paths stay inside the folder");
    const char *beside = files[handle - 1].name;
    size_t folder = (size_t)(km_base_name(beside) - beside);
    for (int i = 0; i < file_count; i++)
        if (strncmp(files[i].name, beside, folder) == 0 && km_equal(files[i].name + folder, path))
            return i + 1;
    return KM_FILE_MISSING;
}

int km_host_inflate_file(int handle, double offset, double size, double most, bool has_header)
{
    z_stream stream = {.next_in = range_of(handle, offset, size), .avail_in = (uInt)size};
    host_file *file = new_file("inflated", (size_t)most);
    stream.next_out = file->bytes;
    stream.avail_out = (uInt)most;
    host_require(inflateInit2(&stream, has_header ? MAX_WBITS : -MAX_WBITS) == Z_OK, "zlib starts");
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    file->size = stream.total_out;
    inflateEnd(&stream);
    return is_whole ? file_count : KM_FILE_MISSING;
}
