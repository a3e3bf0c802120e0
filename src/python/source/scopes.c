/* Where names are found and kept. */
#include "python/source/interpreter.h"

py_scope *km_py_push_scope(km_py *py, py_module *module, py_scope *outer, const py_node *at)
{
    py_scope *scope = KM_NEW(py->arena, py_scope);
    *scope = (py_scope){.module = module, .outer = outer, .caller = py->scope, .at = at};
    return py->scope = scope;
}

py_scope *km_py_enclosing(const km_py *py)
{
    py_scope *scope = py->scope;
    if (scope->class) return scope->outer;
    return scope->is_top_level ? NULL : scope;
}

static py_value builtin(km_py *py, const py_module *module, const char *name)
{
    if (km_equal(name, "__name__")) return py_str(module->file->module_name);
    if (km_equal(name, "Ellipsis")) return (py_value){.kind = PY_ELLIPSIS};
    if (km_ends_with(name, "Error") || km_word_index("Exception BaseException", name) >= 0)
        return km_py_exception_class(py, name);
    py_value found = km_py_library_member(py, km_py_library(py, "builtins").library, name);
    return km_py_is_unknown(found)
               ? km_py_unknown(py, name, "is not defined in the source, nor a supported built-in")
               : found;
}

static bool is_global(km_py *py, const py_scope *scope, const char *name)
{
    return km_py_find(py, &scope->declared, name).integer;
}

py_value km_py_load(km_py *py, const char *name)
{
    py_module *module = py->scope->module;
    for (const py_scope *scope = py->scope; scope && !is_global(py, scope, name);
         scope = scope->outer) {
        py_value found = km_py_find(py, &scope->names, name);
        if (found.kind) return found;
    }
    py_value found = km_py_global(py, module, name);
    return found.kind ? found : builtin(py, module, name);
}

void km_py_store(km_py *py, py_scope *scope, const char *name, py_value value)
{
    py_value declared = km_py_find(py, &scope->declared, name);
    if (declared.integer) {
        km_py_put(py, &scope->module->assigned, name, value);
        return;
    }
    while (declared.kind && scope->outer && !km_py_find(py, &scope->names, name).kind)
        scope = scope->outer;
    km_py_put(py, &scope->names, name, value);
}
