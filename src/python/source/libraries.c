/* The names of libraries: what each stands for, and calling those that are functions. */
#include "python/python.h"
#include "python/source/interpreter.h"

#include <string.h>

static const py_native *search(const py_native *const *tables, const char *name)
{
    for (; *tables; tables++)
        for (const py_native *row = *tables; row->names; row++)
            if (km_word_index(row->names, name) >= 0) return row;
    return NULL;
}

static const py_native *find_native(km_py *py, const char *name)
{
    static const py_native *const TABLES[] = {
        km_py_builtins,       km_py_container_methods,
        km_py_string_methods, km_py_standard_library,
        km_py_record_classes, km_py_numpy,
        km_py_numpy_products, km_py_tensor_natives,
        km_py_control_flow,   NULL,
    };
    km_py_spend(py, 200);
    const py_native *row = search(py->host->natives, name);
    return row ? row : search(TABLES, name);
}

static const char *numpy_name(const char *path)
{
    return km_starts_with(path, "np.") ? path + strlen("np.") : NULL;
}

static bool is_tensor_function(km_py *py, const char *path)
{
    if (km_starts_with(path, "builtins.")) return false;
    if (!numpy_name(path)) return km_python_has_function(&py->caller, path);
    return km_find_function(km_format(py->arena, "ops.%s", numpy_name(path))).row;
}

/* Keras has kept its classes and functions in many modules, which all count as `keras`. */
static const char *shortened(km_py *py, const char *path)
{
    static const char *const MODULES[] = {"keras.layers.", "keras.models.", "keras.engine.",
                                          "keras.utils.", "keras.saving."};
    for (int i = 0; i < KM_LENGTH(MODULES); i++)
        if (km_starts_with(path, MODULES[i]))
            return km_format(py->arena, "keras%s", strrchr(path, '.'));
    return path;
}

py_value km_py_library(km_py *py, const char *path)
{
    py_value found = km_py_find(py, &py->libraries, path);
    if (found.kind) return found;
    const char *name = find_native(py, path) ? path : shortened(py, km_python_same_module(path));
    found = py_or(km_py_record_base(py, name), py->host->find_class(py, name));
    if (!found.kind) {
        py_library *library = KM_NEW(py->arena, py_library);
        library->native = find_native(py, name);
        library->path = library->native ? name : km_python_same_module(path);
        library->is_callable = library->native || is_tensor_function(py, name);
        found = PY_VALUE(PY_LIBRARY, library);
    }
    km_py_put(py, &py->libraries, path, found);
    return found;
}

/* The constants of the module `string`. */
static km_word_pairs LETTERS = {
    {"punctuation", "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"},
    {"digits", "0123456789"},
    {"whitespace", " \t\n\r\v\f"},
    {"ascii_lowercase", "abcdefghijklmnopqrstuvwxyz"},
    {"ascii_uppercase", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
    {"ascii_letters", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"},
    {0},
};

py_value km_py_library_member(km_py *py, py_library *library, const char *name)
{
    py_value found =
        py_or(km_py_native(py, library->path, name), km_py_find(py, &library->members, name));
    if (found.kind) return found;
    if (km_equal(name, "__name__"))
        return py_str(strrchr(km_format(py->arena, ".%s", library->path), '.') + 1);
    const char *letters = km_equal(library->path, "string") ? km_translate(LETTERS, name) : NULL;
    if (letters) return py_str(letters);
    km_object member = km_python_attribute(&py->caller, (km_object){.path = library->path}, name);
    found = member.path ? km_py_library(py, km_arena_string(py->arena, member.path))
                        : km_py_from_arg(py, &member.value);
    km_py_put(py, &library->members, name, found);
    return found;
}

py_value km_py_native(km_py *py, const char *prefix, const char *name)
{
    py_library *owner = km_py_library(py, prefix).library;
    py_value found = km_py_find(py, &owner->natives, name);
    if (!found.kind) {
        const char *path = km_format(py->arena, "%s.%s", prefix, name);
        found = find_native(py, path) ? km_py_library(py, path) : PY_NONE_VALUE;
        km_py_put(py, &owner->natives, name, found);
    }
    return found.kind == PY_LIBRARY ? found : PY_NOTHING;
}

typedef struct {
    py_native_call *call;
    int used_positional, used_keywords;
    const char *parameters;
} binding;

static py_value other_keywords(binding *b)
{
    km_py *py = b->call->py;
    const py_dict *keywords = &b->call->arguments->keywords;
    py_value rest = km_py_new_dict(py);
    for (int i = 0; i < keywords->keys.count; i++)
        if (km_word_index(b->parameters, keywords->keys.items[i].text) < 0)
            km_py_set(py, rest.dict, keywords->keys.items[i], keywords->values.items[i]);
    b->used_keywords = keywords->keys.count;
    return rest;
}

static py_value next_argument(binding *b, const char *word, size_t length)
{
    km_py *py = b->call->py;
    const py_list *positional = &b->call->arguments->positional;
    const py_dict *keywords = &b->call->arguments->keywords;
    if (*word == '*' && length == 2) return other_keywords(b);
    if (*word == '*') {
        py_value rest = km_py_new_list(py, PY_TUPLE);
        while (b->used_positional < positional->count)
            km_py_append(py, rest.list, positional->items[b->used_positional++]);
        return rest;
    }
    if (b->used_positional < positional->count) return positional->items[b->used_positional++];
    for (int i = 0; i < keywords->keys.count; i++) {
        const char *key = keywords->keys.items[i].text;
        if (strncmp(key, word, length) != 0 || key[length]) continue;
        b->used_keywords++;
        return keywords->values.items[i];
    }
    return PY_NOTHING;
}

static py_value call_native(km_py *py, const py_library *library, const py_arguments *arguments)
{
    const py_native *row = library->native;
    py_native_call call = {
        .py = py, .name = library->path, .variant = row->variant, .arguments = arguments};
    if (!row->parameters) return row->run(&call);
    bool takes_unknown = *row->parameters == '?' || km_starts_with(row->parameters, "self");
    binding b = {.call = &call, .parameters = row->parameters + (*row->parameters == '?')};
    py_value *next = call.arg;
    for (const char *word = b.parameters; *word; word += *word == ' ', next++) {
        size_t length = strcspn(word, " ");
        *next = next_argument(&b, word, length);
        if (next->kind == PY_UNKNOWN && !takes_unknown) return *next;
        word += length;
    }
    if (b.used_positional < arguments->positional.count ||
        b.used_keywords < arguments->keywords.keys.count)
        km_fail(KM_UNSUPPORTED, "%p is supported only with the arguments: %s", library->path,
                b.parameters);
    return row->run(&call);
}

py_value km_py_call_library(km_py *py, const py_library *library, const py_arguments *arguments)
{
    if (library->native) return call_native(py, library, arguments);
    if (numpy_name(library->path))
        return km_py_call_numpy(py, numpy_name(library->path), arguments);
    return km_py_call_tensor_function(py, library->path, arguments);
}
