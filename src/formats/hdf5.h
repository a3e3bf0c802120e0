/* A read-only subset of HDF5: groups, text attributes, and arrays of numbers. */
#pragma once

#include "formats/tensor.h"

typedef struct km_hdf5 km_hdf5;

/* A group or a dataset. */
typedef struct km_hdf5_object {
    km_hdf5 *hdf5;
    km_list links;                          /* km_hdf5_link, for a group */
    km_map link_names;                      /* the same, by name */
    km_map attributes;                      /* each one's km_hdf5_values, by name */
    km_cursor space, type, layout, filters; /* a dataset's messages */
} km_hdf5_object;

typedef struct {
    const char *name;
    uint64_t address;
} km_hdf5_link;

/* The root group, or NULL when `file` is not HDF5. */
km_hdf5_object *km_hdf5_open(km_file *file);

km_hdf5_object *km_hdf5_follow(const km_hdf5_object *group, const km_hdf5_link *link);

/* The object at a path with "/" between its names, or NULL. */
km_hdf5_object *km_hdf5_find(km_hdf5_object *group, const char *path);

/* Adds the strings of an attribute to `texts`. Returns false when there is no such attribute. */
bool km_hdf5_texts(const km_hdf5_object *object, const char *name, km_list *texts);
const char *km_hdf5_text(const km_hdf5_object *object, const char *name); /* the first, or NULL */

/* NULL when `object` is not a dataset. */
km_stored *km_hdf5_dataset(const km_hdf5_object *object, const char *name);
