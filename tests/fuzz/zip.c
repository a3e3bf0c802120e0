/* Zip archives: the directory, every member, and the choice of the one to load. */
#include "formats/zip.h"
#include "formats/folder.h"
#include "formats/sniff.h"
#include "fuzz/harness.h"

#include <zlib.h>

static void check_crc(km_file *file)
{
    km_cursor bytes = km_file_view(file, 0, file->size);
    host_require(km_file_crc32(file) == crc32(0, bytes.at, (uInt)bytes.left), "CRCs equal zlib's");
}

void fuzz(const fuzz_input *input)
{
    km_reader reader = fuzz_reader();
    km_file *file = km_file_open(&reader, host_add_file("model", input->bytes, input->size));
    km_hdf5_object *root;
    check_crc(file);
    km_name_stand_in(file);
    km_sniff(file, &root);
    km_zip *zip = km_zip_open(file);
    KM_EACH (char, name, zip->names) km_file_beside(km_zip_member(zip, name), "metadata.json");
    km_folder *folder = km_folder_open(file, true);
    km_folder_choose(folder, false);
    km_folder_choose(folder, true);
    km_undo();
}
