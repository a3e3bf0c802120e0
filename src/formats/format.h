/* The table of file formats. Each is a row that its own file offers. */
#pragma once

#include "base/features.h"
#include "formats/folder.h"
#include "formats/store.h"

typedef struct km_file_format km_file_format;

/* A file, once the folders and archives around it are entered. */
typedef struct {
    km_file *file;
    const km_file_format *format; /* NULL when it is none of them */
    km_folder *folder;            /* the innermost that was entered */
    km_hdf5_object *root;         /* of an HDF5 file */
    cJSON *json;                  /* of a JSON file, once it is parsed */
} km_source;

/* A row with nothing but `recognises` stands for a format that only a larger module reads. */
struct km_file_format {
    bool (*recognises)(km_source *source, km_cursor head); /* by content, not by name */

    km_folder *(*open_folder)(km_file *file);          /* for one that holds other files */
    void (*parse)(km_arena *arena, km_source *source); /* what both of the next two need */

    /* Each is NULL, or may give nothing, where the file holds no such thing. */
    void (*read_architecture)(km_arena *arena, km_source *source, km_saved *saved,
                              bool needs_weights);
    km_store *(*open_store)(const km_source *source);
};
extern km_role km_formats_role;

/* Asks each format in the module's order. */
km_source km_sniff(km_file *file);

/* Goes into folders and archives, to the file that holds the model or else its weights. */
km_source km_enter(km_arena *arena, km_file *file, bool for_weights);

/* The weights that the caller gave for `model`. */
km_store *km_open_weights(const km_source *model, km_file *weights);

/* Ends the reading of Keras layers from a file that holds only a TensorFlow graph. */
_Noreturn void km_leave_to_graphs(const km_file *file);
extern km_role km_graphs_role; /* api/graph/api.h has the part */

/* For recognising. */
bool km_holds_at(km_cursor head, size_t offset, const char *tag);
int km_first_character(km_cursor head); /* past a byte order mark and white space */

/* What came in place of a file when getting it went wrong, with advice; otherwise NULL. */
const char *km_name_stand_in(km_file *file);

/* `expected` is as "an HDF5 shard". */
_Noreturn void km_refuse_file(km_file *file, const char *expected);
