/* What the ways of loading share. */
#pragma once

#include "keras/graph/model.h"

typedef struct km_load_request {
    int model, weights; /* the host's handles */
    double max_memory;
    int host_id;
    const char *signature; /* of a SavedModel, or NULL */
    /* Takes the place of km_saved_open(), if set. */
    km_saved (*open)(struct km_load_request *request, km_family *family, struct km_file *model,
                     struct km_file *weights, unsigned needs);
} km_load_request;

km_model *km_load_requested(km_load_request *request);
