/* Handing out a .keras file a piece at a time, so that only one weight is ever copied. */
#include "api/reply.h"
#include "formats/zip-writer.h"
#include "keras/saving/saving.h"

enum { METADATA, CONFIG, WEIGHTS, MEMBERS };

/* The pieces after the variables. The start comes last, since it holds their checksum. */
enum { STRUCTURES, DIRECTORY, START };

struct km_saving {
    km_arena *arena, *piece_arena;
    km_zip_entry members[MEMBERS];
    km_text starts[MEMBERS]; /* all of a JSON member, and the superblock of the weights */
    km_list variables;
    km_text structures;
    int given; /* how many pieces so far */
    km_piece piece;
};

static void lay_out(km_saving *saving, const km_layer *model, km_precision precision,
                    bool for_keras)
{
    static const char *const NAMES[] = {"metadata.json", "config.json", "model.weights.h5"};
    km_arena *arena = saving->arena;
    km_dialect dialect = km_saving_dialect(model, for_keras);
    saving->starts[METADATA] = km_saving_metadata(arena, dialect);
    saving->starts[CONFIG] = km_saving_config(arena, model, for_keras);

    km_hdf5_writer *file = km_hdf5_new_writer(arena);
    saving->variables = km_saving_variables(arena, file, model, dialect);
    KM_EACH (km_variable, variable, saving->variables) km_add_variable(file, variable, precision);
    km_hdf5_frame frame = km_hdf5_finish(file);
    saving->starts[WEIGHTS] = frame.superblock;
    saving->structures = frame.structures;

    for (int i = 0; i < MEMBERS; i++) {
        const km_text *start = &saving->starts[i];
        saving->members[i] = (km_zip_entry){.name = NAMES[i],
                                            .size = i == WEIGHTS ? frame.size : start->length,
                                            .crc = km_crc32(0, start->data, start->length)};
    }
    saving->piece.file_size = km_zip_lay_out(saving->members, MEMBERS);
    saving->piece.offset = (uint32_t)(saving->members[WEIGHTS].offset + frame.superblock.length);
}

KM_EXPORT(km_saving_begin)
km_saving *km_saving_begin(km_model *model, const char *precision, bool for_keras)
{
    const km_layer *layer = km_keras(model)->layer;
    int wanted = km_word_index("float32 float16 int8", precision);
    if (wanted < 0)
        km_fail(KM_BAD_ARGUMENT, "the precision must be float32, float16 or int8, not %q.",
                precision);
    km_current_budget = NULL; /* the file is the caller's, and no part of the model */
    km_arena *arena = km_arena_deferred();
    km_saving *saving = KM_NEW(arena, km_saving);
    saving->arena = arena;
    lay_out(saving, layer, wanted, for_keras && wanted != KM_SAVE_INT8);
    km_keep();
    return saving;
}

KM_EXPORT(km_saving_next) const km_piece *km_saving_next(km_saving *saving)
{
    int part = saving->given - saving->variables.count;
    if (part > START) return NULL;
    km_current_budget = NULL;
    km_arena_free(saving->piece_arena);
    saving->piece_arena = NULL; /* in case the next line fails */
    km_text bytes = {.arena = saving->piece_arena = km_arena_new()};
    if (part <= STRUCTURES) {
        bytes = part == STRUCTURES
                    ? saving->structures
                    : km_encode_variable(bytes.arena, saving->variables.items[saving->given]);
        km_zip_entry *weights = &saving->members[WEIGHTS];
        weights->crc = km_crc32(weights->crc, bytes.data, bytes.length);
    } else if (part == DIRECTORY) {
        km_zip_put_directory(&bytes, saving->members, MEMBERS);
    } else {
        for (int i = 0; i < MEMBERS; i++) {
            km_zip_put_header(&bytes, &saving->members[i]);
            km_text_add(&bytes, saving->starts[i].data, saving->starts[i].length);
        }
    }
    km_piece *piece = &saving->piece;
    piece->offset = part == START ? 0 : piece->offset + piece->size;
    piece->size = (uint32_t)bytes.length;
    piece->bytes = bytes.data;
    saving->given++;
    return piece;
}

KM_EXPORT(km_saving_end) void km_saving_end(km_saving *saving)
{
    km_arena_free(saving->piece_arena);
    km_arena_free(saving->arena);
}

const km_feature km_saving_api = {0};
