/* HDF5 files: every object that Keras's layouts reach, and its values. */
#include "fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    km_reader reader = fuzz_reader();
    km_file *file = km_file_open(&reader, km_open_bytes("model", input->bytes, input->size));
    km_hdf5_object *root = km_hdf5_open(file);
    if (root) {
        km_hdf5_text(root, "model_config");
        fuzz_read_store(km_store_from_hdf5(file, root));
    }
    km_undo();
}
