/* What the binders of the several layouts share. */
#pragma once

#include "formats/store.h"
#include "keras/weights/bind.h"

bool km_bind_fits(const km_parameter *parameter, const km_stored *stored);

/* Reads `stored` into `parameter`, and marks it used. */
void km_bind(km_parameter *parameter, km_stored *stored);

typedef struct {
    /* Reads `stored` into `weight` without expanding it, if that pays. */
    bool (*keep)(const km_stored *stored, km_weight *weight);
} km_compression;
extern km_role km_compression_role;

static inline bool km_holds_halves(const km_stored *stored)
{
    return stored->width == 2 &&
           (stored->kind == KM_STORED_FLOAT || stored->kind == KM_STORED_BFLOAT);
}

/* Fails with a message about `layer`, which ends by doubting that the file is the model's. */
_Noreturn void km_bind_fail(const km_store *store, const km_layer *layer, const char *format, ...);
_Noreturn void km_bind_fail_count(const km_store *store, const km_layer *layer, int needed,
                                  int found);
_Noreturn void km_bind_fail_missing(const km_store *store, const km_parameter *parameter);
_Noreturn void km_bind_fail_spare(const km_store *store, const km_stored *stored);

/* Whether a saved name such as "dense/kernel:0" ends in the variable's `name`. */
bool km_names_variable(const char *saved_name, const char *name);
bool km_contains(const char *text, const char *part);

/* What a binder noted for a layer, or NULL. */
void *km_place_of(const km_store *store, const km_layer *layer);
void km_set_place(km_store *store, const km_layer *layer, void *place);

/* A module that has a format has the binder of its layout. */
typedef struct {
    km_store_layout layout;
    void (*bind)(km_store *store, km_layer *model);
} km_binder;
extern km_role km_binders_role;

/* Where a layer is in the file. These work while the model is still being built. */
const char *km_layer_path(km_store *store, const km_layer *layer);       /* "", or ends in "/" */
km_stored *km_variable_at(km_store *store, const char *path, int index); /* or NULL */
km_saved_object *km_layer_object(km_store *store, const km_layer *layer);
