/*
 * What a module is made of. Code that not every module needs is never called by name. Its file
 * offers it as a feature, src/modules lists the features of each module, and the code that uses it
 * asks for it by role. The linker then keeps exactly what a list reaches.
 */
#pragma once

#include "kerasm.h"

/* A kind of part, known by its address. The header that declares it gives the part's type. */
typedef const char km_role[];

typedef struct {
    const char *role; /* NULL for a file that only has exports */
    const void *part;
    const char *name; /* where docs or errors need one */
} km_feature;

/* Starts a module's list. A module is complete when no larger one could do more. */
void km_begin_features(bool is_complete);
void km_add_feature(const km_feature *feature);

/* The next feature in `role`, in the list's order, or NULL. `at` starts at 0. */
const km_feature *km_next_feature(km_role role, int *at);

const void *km_find_part(km_role role); /* of the first feature in it, or NULL */

/* The same, but a miss is a failure. Ask while loading, which is when the host can still retry. */
const void *km_need_part(km_role role);

/* Fails with KM_NEEDS_FEATURE, unless the module is complete and so `name` is simply unknown. */
void km_miss_feature(const char *name);

/* The same where a complete module would only do better, and only while the host offers one. */
void km_prefer_full_module(void);
void km_offer_full_module(bool is_offered);

/* Declares `row` for each row of each table in `role`. A table ends with a row whose `key` is 0. */
#define KM_EACH_ROW(type, row, role, key)                                                          \
    for (int row##_at = 0, row##_once = 1; row##_once; row##_once = 0)                             \
        for (const km_feature *row##_table; (row##_table = km_next_feature(role, &row##_at));)     \
            for (const type *row = row##_table->part; row->key; row++)
