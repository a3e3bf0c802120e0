/*
 * Byte ranges of the host's files. The host fetches and inflates asynchronously, so it may answer
 * "not yet": the load then asks for all else that it knows it needs, gives up, and is run again.
 */
#pragma once

#include "base/collections.h"
#include "base/error.h"
#include "base/host.h"
#include "base/text.h"

/* docs/limits.md states these. */
#define KM_MAX_FILE_BYTES (16ULL << 30)
#define KM_MAX_INFLATED_BYTES (4ULL << 30)
#define KM_MAX_JSON_BYTES (256U << 20)
enum { KM_MAX_FILES = 10000, KM_MAX_NAME = 1024 };

/* A handle is positive, or one of these. */
enum { KM_FILE_MISSING = 0, KM_FILE_PENDING = -1 };

/*
 * Writes the file's name and returns its size. A folder's name ends in "/", and its bytes are the
 * paths within it, each closed by a NUL.
 */
KM_IMPORT(describeFile) double km_host_describe_file(int handle, char *name, int capacity);
KM_IMPORT(readFile) bool km_host_read_file(int handle, double offset, void *to, double size);

/* The file at `path` from the folder that `handle` is, or is in. */
KM_IMPORT(openFile) int km_host_open_file(int handle, const char *path);

/* A range, inflated. Missing when it is not a deflate stream, or gives more than `most` bytes. */
KM_IMPORT(inflateFile)
int km_host_inflate_file(int handle, double offset, double size, double most, bool has_header);

typedef enum { KM_NO_GRAPH, KM_GRAPH_BESIDE_LAYERS, KM_GRAPH_ALONE } km_graph_presence;

/* One attempt at a load. Everything that the readers make lives in its arena. */
typedef struct {
    km_arena *arena;
    uint64_t inflated;
    int opened;
    bool is_waiting;         /* the host has answered "not yet" */
    bool gave_up;            /* and that alone is why the attempt failed */
    km_graph_presence graph; /* whether the files turned out to hold a TensorFlow graph */
} km_reader;

typedef struct km_file {
    km_reader *reader;
    const char *name; /* for a member, its path in the archive */
    int handle;
    uint64_t start, size;   /* within the host's file */
    uint64_t structure;     /* bytes read through km_file_view() so far */
    struct km_zip *archive; /* the one that it is a member of */
} km_file;

km_file *km_file_open(km_reader *reader, int handle);

/* Where a relative path leads from `file`. NULL when it is missing, or the reader must wait. */
km_file *km_file_beside(const km_file *file, const char *path);

/* The same, but a missing file is an error. */
km_file *km_file_needed(const km_file *file, const char *path);

/* A deflated range of at most `most` bytes. NULL when the reader must wait. */
km_file *km_file_inflate(const km_file *file, uint64_t offset, uint64_t size, uint64_t most,
                         bool has_header);

/* Ends the attempt if the host still owes anything. */
void km_reader_settle(km_reader *reader);

void km_check_json_size(const char *name, uint64_t size);
void km_file_check(const km_file *file, uint64_t offset, uint64_t size);
void km_file_read(const km_file *file, uint64_t offset, void *to, uint64_t size);

_Noreturn void km_file_damaged(const km_file *file, const char *what);
_Noreturn void km_file_truncated(const km_file *file);

/* Bytes being parsed. Running past their end is a failure. */
typedef struct {
    const uint8_t *at;
    size_t left;
    const km_file *file;
} km_cursor;

/*
 * Reads a piece of a file's structure. All the pieces together may be only a few times the file's
 * size, which ends any loop or overlap that a file sets up.
 */
km_cursor km_file_view(km_file *file, uint64_t offset, uint64_t size);
km_cursor km_file_view_up_to(km_file *file, uint64_t offset, uint64_t size);
void km_file_charge(km_file *file, uint64_t size);

const uint8_t *km_skip(km_cursor *cursor, uint64_t size); /* returns the bytes passed over */
km_cursor km_take_part(km_cursor *cursor, uint64_t size);
uint64_t km_take(km_cursor *cursor, int size); /* little-endian */
char *km_take_text(km_cursor *cursor, uint64_t size);
bool km_take_tag(km_cursor *cursor, const char *tag); /* moves on only if the bytes match */

void km_expect_checksum(const km_file *file, uint32_t found, uint32_t stated);
uint32_t km_crc32(uint32_t before, const void *data, size_t size); /* goes on from `before` */
uint32_t km_file_crc32(const km_file *file);

const char *km_base_name(const char *path);
