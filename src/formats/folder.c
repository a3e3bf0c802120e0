#include "formats/folder.h"

#include "formats/format.h"
#include "formats/zip.h"

#include <string.h>

struct km_folder {
    km_file *file;
    km_zip *zip;
    km_list names;
};

static km_folder *new_folder(km_file *file)
{
    km_folder *folder = KM_NEW(file->reader->arena, km_folder);
    folder->file = file;
    return folder;
}

static km_folder *open_listing(km_file *file)
{
    km_folder *folder = new_folder(file);
    km_cursor listing = km_file_view(file, 0, file->size);
    while (listing.left) {
        const uint8_t *name = km_skip(&listing, strlen((const char *)listing.at) + 1);
        km_list_add(file->reader->arena, &folder->names, (void *)name);
    }
    return folder;
}

km_folder *km_folder_of_zip(km_file *file)
{
    km_folder *folder = new_folder(file);
    folder->zip = km_zip_open(file);
    folder->names = folder->zip->names;
    return folder;
}

static bool is_listing(km_source *source, km_cursor head)
{
    (void)head;
    return km_ends_with(source->file->name, "/") && !source->file->archive;
}

static bool is_zip(km_source *source, km_cursor head)
{
    (void)source;
    return km_holds_at(head, 0, "PK\3\4") || km_holds_at(head, 0, "PK\5\6");
}

const km_feature km_folder_format = {
    km_formats_role, &(const km_file_format){.recognises = is_listing, .open_folder = open_listing},
    "folder"};
const km_feature km_zip_format = {
    km_formats_role, &(const km_file_format){.recognises = is_zip, .open_folder = km_folder_of_zip},
    "zip"};

/* The endings of likely paths, best first. */
static const char *const MODEL_ENDINGS[] = {
    "/keras_metadata.pb", "/config.json", ".keras", "/model.json", ".json", ".h5", ".hdf5",
    "/saved_model.pb",    ".pb",          NULL};
static const char *const WEIGHT_ENDINGS[] = {".weights.json", ".weights.h5", ".h5",         ".hdf5",
                                             ".index",        ".keras",      "/model.json", NULL};

enum { UNLIKELY = 15, HIDDEN = INT32_MAX };

/* Lower is likelier: by its ending, and then by how deep it lies. */
static int rank_of(km_arena *arena, const char *name, bool for_weights)
{
    char *path = km_format(arena, "/%s", name);
    int depth = 0;
    for (char *at = path; *at; at++) {
        if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
        if (*at != '/') continue;
        if (at[1] == '.' || !at[1]) return HIDDEN;
        depth++;
    }
    bool is_no_model = km_ends_with(path, "/metadata.json") || km_ends_with(path, ".weights.json");
    const char *const *endings = for_weights ? WEIGHT_ENDINGS : MODEL_ENDINGS;
    int ending = 0;
    while (endings[ending] && !km_ends_with(path, endings[ending])) ending++;
    if (!endings[ending] || (is_no_model && !for_weights)) ending = UNLIKELY;
    return ending << 16 | depth;
}

km_file *km_folder_choose(km_folder *folder, bool for_weights)
{
    km_file *file = folder->file;
    const char *best = NULL;
    const char *rival = NULL;
    int best_rank = HIDDEN;
    KM_EACH (char, name, folder->names) {
        int rank = rank_of(file->reader->arena, name, for_weights);
        if (rank == best_rank && !km_equal(name, best)) rival = name;
        if (rank >= best_rank) continue;
        best = name;
        best_rank = rank;
        rival = NULL;
    }
    /* A lone file is tried whatever its name. */
    if (!best || (best_rank >> 16 == UNLIKELY && (for_weights || folder->names.count > 1)))
        return NULL;
    if (rival)
        km_fail(KM_BAD_FILE, "%q holds both %q and %q. Give the one to load.", file->name, best,
                rival);
    km_file *chosen = folder->zip ? km_zip_member(folder->zip, best) : km_file_needed(file, best);
    if (!chosen) km_reader_settle(file->reader);
    return chosen;
}
