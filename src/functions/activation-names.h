/* The activations of keras.activations, by name and with their default options. */
#pragma once

#include "functions/caller.h"

/* A row has either a `compose` or a `kernel`. */
typedef struct {
    const char *names;
    km_activation kernel;
    km_value *(*compose)(km_program *p, km_value *x);
    km_value *(*by_version)(const km_caller *caller, km_value *x); /* in place of `compose` */
} km_named_activation;
extern km_role km_activations_role;

/* Whether `name`, which may be NULL, is an activation of one scalar op. */
bool km_find_kernel_activation(const km_caller *caller, const char *name, km_activation *found);

/* The user's own function of that name comes first, as in Keras. */
km_value *km_activate_by_name(const km_caller *caller, const char *name, km_value *x);

bool km_is_built_in_activation(const char *name);
