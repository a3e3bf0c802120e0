/*
 * Globals and attributes. A file holds no globals, so the usual names of libraries are taken to
 * mean what they usually do, and any other is refused. Each library gets one path, however reached.
 */
#include "python/python.h"

#include <math.h>
#include <string.h>

enum { LONGEST_PATH = 128 };

static const char *const same_modules[][2] = {
    {"tensorflow", "tf"},
    {"numpy", "np"},
    {"backend", "K"},
    {"tf_keras", "keras"},
    {"tf.keras", "keras"},
    {"tf.python.keras", "keras"},
    {"tf.compat.v1.keras", "keras"},
    {"tf.compat.v2.keras", "keras"},
    {"keras.src", "keras"},
    {"keras.api", "keras"},
    {"keras.backend", "K"},
    {"keras.config", "K"},
    {"keras.ops", "ops"},
    {"keras.activations", "activations"},
    {"keras.applications", "applications"},
    {"imagenet_utils", "applications.imagenet_utils"},
    {"K.tf", "tf"},
    {"K.backend", "K"}, /* after `import keras as K` */
    {"K.ops", "ops"},
    {"keras.random.normal", "K.random_normal"},
    {"keras.random.uniform", "K.random_uniform"},
    {"keras.random.truncated_normal", "K.truncated_normal"},
    {"keras.random.dropout", "K.dropout"},
    {"tf.python.ops.math_ops", "tf.compat.v1"},
    {"tf.python.ops.gen_math_ops", "tf.compat.v1"},
    {"tf.python.ops.array_ops", "tf.compat.v1"},
    {"tf.python.ops.nn_ops", "tf.compat.v1"},
    {"tf.python.ops.gen_nn_ops", "tf.compat.v1"},
    {"tf.python.ops.nn_impl", "tf.compat.v1"},
};

const char *km_python_same_module(const char *path)
{
    for (int i = 0; i < KM_LENGTH(same_modules); i++)
        if (km_equal(path, same_modules[i][0])) return same_modules[i][1];
    return path;
}

static km_object at_path(const char *path)
{
    if (strlen(path) > LONGEST_PATH)
        km_fail(KM_UNSUPPORTED, "its function uses %q, which is not supported", path);
    return (km_object){.path = km_python_same_module(path)};
}

static km_object text_object(const char *text)
{
    return (km_object){{.kind = KM_ARG_STRING, .text = text}, NULL};
}

km_object km_python_global(const km_caller *caller, const char *name)
{
    const char *modules =
        "tf tensorflow keras tf_keras K backend activations imagenet_utils np numpy math";
    const char *builtins = "abs bool float int len list max min pow range round slice sum tuple";
    /* In Keras 2's day, `ops` was a private module of TensorFlow. */
    if (km_word_index(modules, name) >= 0 ||
        (km_equal(name, "ops") && km_version_has(caller->dialect, KM_HAS_OPS)))
        return at_path(name);
    if (km_word_index(builtins, name) >= 0)
        return at_path(km_format(caller->p->arena, "builtins.%s", name));
    if (km_equal(name, "Ellipsis")) return (km_object){{.kind = KM_ARG_ELLIPSIS}, NULL};
    km_fail(KM_UNSUPPORTED, "its function uses the global %q, whose value the file does not hold",
            name);
}

km_object km_python_import(const km_caller *caller, const char *module)
{
    char *name = km_arena_string(caller->p->arena, module), *dot = strchr(name, '.');
    if (dot) *dot = '\0';
    if (km_word_index("tensorflow keras tf_keras numpy math", name) < 0)
        km_fail(KM_UNSUPPORTED, "its function needs the module %q", module);
    km_object object = at_path(name);
    while (dot) {
        name = dot + 1;
        if ((dot = strchr(name, '.'))) *dot = '\0';
        object = km_python_attribute(caller, object, name);
    }
    return object;
}

static km_object module_attribute(const km_caller *caller, const char *module, const char *name)
{
    static const double constants[] = {3.14159265358979323846, 2.71828182845904523536, INFINITY,
                                       NAN};
    const char *dtypes =
        "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 "
        "bool string complex64";
    bool has_dtypes = km_word_index("tf tf.dtypes tf.compat.v1 tf.compat.v2 np", module) >= 0;
    int constant = km_word_index("np math", module) < 0 ? -1 : km_word_index("pi e inf nan", name);
    if (constant >= 0) return (km_object){km_python_float(constants[constant]), NULL};
    if ((has_dtypes || km_equal(module, "ops")) && km_equal(name, "newaxis"))
        return (km_object){{0}, NULL};
    if (has_dtypes && km_word_index(dtypes, name) >= 0) return text_object(name);
    if (km_ends_with(module, ".ResizeMethod")) {
        static km_word_pairs METHODS = {
            {"BILINEAR", "bilinear"}, {"NEAREST_NEIGHBOR", "nearest"},    {"BICUBIC", "bicubic"},
            {"AREA", "area"},         {"LANCZOS3", "lanczos3"},           {"LANCZOS5", "lanczos5"},
            {"GAUSSIAN", "gaussian"}, {"MITCHELLCUBIC", "mitchellcubic"}, {0},
        };
        const char *method = km_translate(METHODS, name);
        if (method) return text_object(method);
    }
    return at_path(km_format(caller->p->arena, "%s.%s", module, name));
}

static km_object value_attribute(const km_caller *caller, km_arg owner, const char *name)
{
    bool is_tensor = owner.kind == KM_ARG_TENSOR, is_list = owner.kind == KM_ARG_LIST;
    if (is_tensor && km_word_index("shape dtype ndim", name) >= 0)
        return (km_object){
            km_call_path(caller, km_format(caller->p->arena, "ops.%s", name), &owner, 1), NULL};
    if ((is_tensor && km_equal(name, "get_shape")) || (is_list && km_equal(name, "as_list")))
        return (km_object){owner, km_format(caller->p->arena, ".%s", name)};
    if (is_list && km_word_index("rank ndims", name) >= 0)
        return (km_object){km_integer_arg(owner.count), NULL};
    if (is_list && km_arg_item(&owner, name))
        return (km_object){*km_arg_item(&owner, name), NULL}; /* top_k's */
    /* A dtype is its name here, and TensorFlow 1's Dimension is its size. */
    if (owner.kind == KM_ARG_STRING && km_word_index("name base_dtype", name) >= 0)
        return (km_object){owner, NULL};
    if ((owner.kind == KM_ARG_INTEGER || (is_tensor && km_rank(owner.value) == 0)) &&
        km_equal(name, "value"))
        return (km_object){owner, NULL};
    km_fail(KM_UNSUPPORTED, "its function uses the attribute %q, which is not supported", name);
}

km_object km_python_attribute(const km_caller *caller, km_object owner, const char *name)
{
    return owner.path ? module_attribute(caller, owner.path, name)
                      : value_attribute(caller, owner.value, name);
}

km_arg km_python_value(km_object object)
{
    static km_word_pairs AS_TEXT = {
        {"builtins.float", "float32"},
        {"builtins.bool", "bool"},
        {"tf.signal.hann_window", "hann"},
        {"tf.signal.hamming_window", "hamming"},
        {0},
    };
    if (!object.path) return object.value;
    const char *text = km_translate(AS_TEXT, object.path);
    if (!text)
        km_fail(KM_UNSUPPORTED, "its function uses %q as a value, which is not supported",
                object.path);
    return km_text_arg(text);
}
