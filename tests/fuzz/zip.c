/* Zip archives: the directory, every member, and the choice of the one to load. */
#include "formats/zip.h"
#include "formats/folder.h"
#include "formats/format.h"
#include "fuzz/harness.h"

#include <zlib.h>

static void check_crc(km_file *file)
{
    km_cursor bytes = km_file_view(file, 0, file->size);
    require(km_file_crc32(file) == crc32(0, bytes.at, (uInt)bytes.left), "CRCs equal zlib's");
}

void fuzz(const fuzz_input *input)
{
    km_reader reader = fuzz_reader();
    km_file *file = km_file_open(&reader, km_open_bytes("model", input->bytes, input->size));
    check_crc(file);
    km_name_stand_in(file);
    km_sniff(file);
    km_zip *zip = km_zip_open(file);
    KM_EACH (char, name, zip->names) km_file_beside(km_zip_member(zip, name), "metadata.json");
    km_folder *folder = km_folder_of_zip(file);
    km_folder_choose(folder, false);
    km_folder_choose(folder, true);
    km_undo();
}
