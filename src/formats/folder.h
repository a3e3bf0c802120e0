/* Finding the model among the files of a folder or an archive. */
#pragma once

#include "formats/file.h"

typedef struct km_folder km_folder;

km_folder *km_folder_of_zip(km_file *file);

/* The file to start from for the architecture, or for the weights. NULL when there is none. */
km_file *km_folder_choose(km_folder *folder, bool for_weights);
