/* The files of a C program, served as JavaScript serves them in wasm (formats/file.h). */
#include "formats/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    const char *path; /* a folder's ends in "/" */
    const uint8_t *bytes;
    size_t size;
    bool is_on_disk;
} host_file;

static km_arena *arena;
static km_list files; /* a handle is a position, plus one */

/* No model is charged for its files. */
static km_arena *file_arena(void)
{
    km_budget *outer = km_current_budget;
    km_current_budget = NULL;
    if (!arena) arena = km_arena_new();
    km_current_budget = outer;
    return arena;
}

static int add_file(host_file file)
{
    file.path = km_arena_string(file_arena(), file.path);
    km_list_add(arena, &files, km_arena_copy(arena, &file, sizeof file));
    return files.count;
}

int km_open_bytes(const char *name, const void *bytes, size_t size)
{
    return add_file((host_file){.path = name, .bytes = bytes, .size = size});
}

void km_close_files(void)
{
    km_arena_free(arena);
    arena = NULL;
    files = (km_list){0};
}

static void close_folder(void *folder) { closedir(folder); }

static int open_folder(const char *path)
{
    km_text names = {.arena = file_arena()};
    DIR *folder = opendir(path);
    if (!folder) return KM_FILE_MISSING;
    km_defer(close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        km_text_add(&names, entry->d_name, strlen(entry->d_name) + 1);
    km_undo();
    return add_file((host_file){
        .path = km_ends_with(path, "/") ? path : km_format(arena, "%s/", path),
        .bytes = (uint8_t *)names.data,
        .size = names.length,
        .is_on_disk = true,
    });
}

static void unmap(void *mapping)
{
    munmap((void *)((host_file *)mapping)->bytes, ((host_file *)mapping)->size);
}

static int open_plain_file(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) || !S_ISREG(facts.st_mode)) return KM_FILE_MISSING;
    int handle = add_file((host_file){.path = path, .bytes = (uint8_t *)"", .is_on_disk = true});
    host_file *file = files.items[handle - 1];
    if (!facts.st_size) return handle;
    km_arena_on_free(arena, unmap, file);
    int descriptor = open(path, O_RDONLY);
    void *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED) return KM_FILE_MISSING;
    file->bytes = bytes;
    file->size = (size_t)facts.st_size;
    return handle;
}

int km_open_path(const char *path)
{
    int handle = open_folder(path);
    if (!handle) handle = open_plain_file(path);
    if (!handle) km_fail(KM_BAD_FILE, "cannot read %q.", path);
    return handle;
}

/* The readers check ranges before they ask, so a failure here is the caller's fault, or theirs. */
static const host_file *checked_file(int handle, double offset, double size)
{
    const host_file *file = handle > 0 && handle <= files.count ? files.items[handle - 1] : NULL;
    if (!file || offset + size > (double)file->size)
        km_fail(KM_HOST_FAILED, "%d is not the handle of a file with those bytes.", handle);
    return file;
}

double km_host_describe_file(int handle, char *name, int capacity)
{
    const host_file *file = checked_file(handle, 0, 0);
    const char *base = km_base_name(file->path);
    km_text text = {.data = name, .capacity = capacity};
    km_text_format(&text, "%s", file->is_on_disk && *base ? base : file->path);
    return (double)file->size;
}

bool km_host_read_file(int handle, double offset, void *to, double size)
{
    memcpy(to, checked_file(handle, offset, size)->bytes + (size_t)offset, (size_t)size);
    return true;
}

int km_host_open_file(int handle, const char *path)
{
    if (*path == '/' || km_starts_with(path, "../") || strstr(path, "/../"))
        km_fail(KM_HOST_FAILED, "the path %q leaves the model's folder.", path);
    const host_file *beside = checked_file(handle, 0, 0);
    km_text whole = {.arena = arena};
    km_text_add(&whole, beside->path, km_base_name(beside->path) - beside->path);
    km_text_format(&whole, "%s", path);
    if (beside->is_on_disk) return open_plain_file(whole.data);
    for (int i = 0; i < files.count; i++)
        if (km_equal(((host_file *)files.items[i])->path, whole.data)) return i + 1;
    return KM_FILE_MISSING;
}

int km_host_inflate_file(int handle, double offset, double size, double most, bool has_header)
{
    const host_file *file = checked_file(handle, offset, size);
    uint8_t *bytes = km_arena_take(arena, (uint64_t)most, 1);
    z_stream stream = {
        .next_in = (uint8_t *)file->bytes + (size_t)offset,
        .avail_in = (uInt)size,
        .next_out = bytes,
        .avail_out = (uInt)most,
    };
    if (inflateInit2(&stream, has_header ? MAX_WBITS : -MAX_WBITS) != Z_OK)
        km_fail(KM_OUT_OF_MEMORY, "zlib has no memory to inflate %q.", file->path);
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    return is_whole ? km_open_bytes(file->path, bytes, stream.total_out) : KM_FILE_MISSING;
}
