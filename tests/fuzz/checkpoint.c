/* Checkpoints, SavedModels with their vocabularies, and TensorFlow.js manifests. */
#include "formats/checkpoint.h"
#include "fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    km_reader reader = fuzz_reader();
    km_file *file = km_file_open(&reader, fuzz_add_files(input));
    km_store *store =
        km_ends_with(file->name, ".index")
            ? km_store_from_checkpoint(file)
            : km_saved_open(reader.arena, file, NULL, KM_NEEDS_ARCHITECTURE | KM_NEEDS_WEIGHTS)
                  .store;
    fuzz_read_store(store);
    for (int i = 0; store && i < store->objects.count; i++) {
        const km_saved_object *object = store->objects.items[i];
        const km_saved_object *table = km_map_find(&object->children, "lookup_table");
        if (table) km_saved_model_tokens(store, table, i % 2, reader.arena, &(km_list){0});
    }
    km_undo();
}
