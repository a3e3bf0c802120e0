/*
 * A module is a list of features (base/features.h), and these files are the only ones that know
 * what each holds. Where two features answer one question, the first in the list wins.
 */
#pragma once

#include "base/collections.h"
#include "base/features.h"
#include "base/host.h"

/* Naming a feature is what makes the linker keep it. */
#define KM_ADD(feature)                                                                            \
    do {                                                                                           \
        extern const km_feature feature;                                                           \
        km_add_feature(&feature);                                                                  \
    } while (0)
