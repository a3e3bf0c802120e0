/* All that a function may know of whoever calls it: a Keras layer, Python code or another graph. */
#pragma once

#include "functions/versions.h"
#include "ir/program.h"

typedef struct km_caller {
    km_program *p;
    bool training;
    km_dialect dialect;       /* the Keras that the code was written for */
    bool may_be_tensorflow_1; /* in which some names under `tf` meant other things */
    km_stream *stream;        /* for draws that have no seed of their own */

    /* Applies the user's own function `name` to `x`, or returns NULL. It may be NULL itself. */
    km_value *(*apply_supplied)(const struct km_caller *caller, const char *name, km_value *x);
    void *context; /* for that */
} km_caller;
