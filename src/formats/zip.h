/* Reading zip archives, zip64 included. */
#pragma once

#include "formats/file.h"

typedef struct km_zip {
    km_file *file;
    km_list names; /* of the members, with "/" between folders */
    km_map members;
} km_zip;

km_zip *km_zip_open(km_file *file);

/* A member, with its CRC checked. NULL when there is none, or the reader must wait. */
km_file *km_zip_member(km_zip *zip, const char *name);
