/* Finding a function's row by any of its names. */
#include "functions/function.h"

#include <string.h>

enum { LONGEST_PATH = 96 };

km_role km_functions_role = "functions";

typedef bool (*matcher)(const char *names, const char *wanted);

static const km_function *search(matcher matches, const char *wanted)
{
    KM_EACH_ROW (km_function, row, km_functions_role, names)
        if (matches(row->names, wanted)) return row;
    return NULL;
}

static bool has_name(const char *names, const char *name)
{
    return km_word_index(names, name) >= 0;
}

static const km_function *named(const char *prefix, const char *rest)
{
    char buffer[LONGEST_PATH + 8];
    km_text name = {.data = buffer, .capacity = sizeof buffer};
    km_text_format(&name, "%s%s", prefix, rest);
    return search(has_name, buffer);
}

/* `path` after the first of `prefixes` (which ends with NULL) that it starts with. */
static const char *after(const char *path, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (km_starts_with(path, *prefixes)) return path + strlen(*prefixes);
    return path;
}

/* These modules mostly repeat each other's functions, so rows leave them out. */
static const char *const modules[] = {"math.", "nn.", "linalg.", "dtypes.", "numpy.", NULL};

static const km_function *in_library(const char *prefix, const char *path)
{
    const km_function *row = named(prefix, path);
    const char *bare = after(path, modules);
    return row || bare == path ? row : named(prefix, bare);
}

static const km_function *in_tensorflow(const char *path)
{
    if (km_starts_with(path, "raw_ops.")) return named("raw.", path + strlen("raw_ops."));
    const char *rest = after(path, (const char *const[]){"compat.v1.", "compat.v2.", NULL});
    const km_function *row = km_starts_with(path, "compat.v1.") ? in_library("v1.", rest) : NULL;
    if (!row) row = in_library("tf.", rest);
    /* A name that TensorFlow 2 dropped can only mean what it did in TensorFlow 1. */
    return row ? row : in_library("v1.", rest);
}

km_callee km_find_function(const char *path)
{
    km_callee callee = {.name = path, .library = KM_TENSORFLOW};
    if (strlen(path) > LONGEST_PATH || strchr(path, ' ')) return callee;
    if (km_starts_with(path, "tf.")) {
        callee.row = in_tensorflow(path + strlen("tf."));
    } else if (km_starts_with(path, "ops.")) {
        callee.row = in_library("ops.", path + strlen("ops."));
        callee.library = KM_KERAS_OPS;
    } else if (km_starts_with(path, "K.")) {
        callee.row = named("", path);
        callee.library = KM_BACKEND;
    } else if (km_starts_with(path, "raw.")) {
        callee.row = named("", path);
    }
    return callee;
}

/* A class is named as its function is, but for case and underscores. */
static bool spells(const char *name, const char *class_name)
{
    for (; *name && *name != ' '; name++) {
        if (*name == '_') continue;
        int letter = (unsigned char)*class_name++;
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
        if (letter != *name) return false;
    }
    return !*class_name;
}

static bool has_class(const char *names, const char *class_name)
{
    for (const char *at = strstr(names, "ops."); at; at = strstr(at + 1, "ops."))
        if (spells(after(at, (const char *const[]){"ops.image.", "ops.", NULL}), class_name))
            return true;
    return false;
}

km_callee km_find_function_of_class(const char *class_name)
{
    static km_word_pairs ABBREVIATIONS = {
        {"BatchNorm", "BatchNormalization"},
        {"LayerNorm", "LayerNormalization"},
        {"RMSNorm", "RMSNormalization"},
        {0},
    };
    const char *spelled_out = km_translate(ABBREVIATIONS, class_name);
    return (km_callee){search(has_class, spelled_out ? spelled_out : class_name), class_name,
                       KM_KERAS_OPS};
}
