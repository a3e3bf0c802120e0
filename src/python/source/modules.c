/*
 * The user's files. A top-level statement runs only when a name that it binds or changes is needed,
 * and sees names as they stood at its place in the file.
 */
#include "python/source/interpreter.h"

#include <string.h>

enum { LONGEST_ORIGIN = 200 };

/* Where a statement's scope keeps the module of `from module import *`, and its own failure. */
static const char *const STARRED = "*", *const FAILURE = "<failure>";

py_module *km_py_module_of(km_py *py, const py_file *file)
{
    py_value key = PY_VALUE(PY_MODULE, (void *)file), known = km_py_get(py, &py->modules, key);
    if (known.kind) return known.module;
    py_module *module = KM_NEW(py->arena, py_module);
    module->file = file;
    module->position = file->statements.count;
    module->ran = KM_ARRAY(py->arena, py_scope *, file->statements.count);
    km_py_set(py, &py->modules, key, PY_VALUE(PY_MODULE, module));
    return module;
}

static const py_statement *statement_at(const py_module *module, int position)
{
    return module->file->statements.items[position];
}

static void execute_statement(void *py) { km_py_execute(py, ((km_py *)py)->scope->at); }

/* A failure is kept, for whatever turns out to depend on the statement. */
static const py_scope *run_statement(km_py *py, py_module *module, int position)
{
    if (module->ran[position]) return module->ran[position];
    km_py outside = *py;
    const km_origin *blame = km_blame;
    const py_node *node = statement_at(module, position)->node;
    py_scope *scope = module->ran[position] = km_py_push_scope(py, module, NULL, node);
    int outer_position = module->position;
    scope->is_top_level = true;
    module->position = position;
    py->maker = node;
    py->is_calling = false;
    km_blame = NULL;
    const char *chain = NULL;
    km_status status = km_py_try(py, execute_statement, py, &chain);
    module->position = outer_position;
    if (status == KM_LIMIT) km_fail(status, "%s%s", km_error_message(), chain);
    if (status) {
        const char *reason = km_format(py->arena, "failed: %s%s", km_error_message(), chain);
        km_py_put(py, &scope->names, FAILURE, km_py_unknown(py, "a top-level statement", reason));
    }
    km_py_resume(py, &outside);
    py->raised = PY_NOTHING;
    km_blame = blame;
    return scope;
}

static const km_list *mentions_of(const py_module *module, const char *name)
{
    static const km_list none = {0};
    const km_list *mentions = km_map_find(&module->file->mentions, name);
    return mentions ? mentions : &none;
}

static bool is_visible(const py_module *module, const py_mention *mention, bool with_main)
{
    return mention->statement <= module->position &&
           (with_main || !statement_at(module, mention->statement)->is_in_main);
}

static py_value starred_member(km_py *py, py_value from, const char *name)
{
    if (from.kind == PY_MODULE)
        return *name == '_' ? PY_NOTHING : km_py_global(py, from.module, name);
    py_value member = from.kind == PY_LIBRARY ? km_py_attribute(py, from, name) : PY_NOTHING;
    return km_py_is_unknown(member) ? PY_NOTHING : member;
}

/* The value from the last statement after `*position` that binds `name` by a mention of `key`. */
static py_value last_binding(km_py *py, py_module *module, const char *key, const char *name,
                             bool with_main, int *position)
{
    const km_list *mentions = mentions_of(module, key);
    km_py_spend(py, mentions->count / 4);
    for (int i = mentions->count - 1; i >= 0; i--) {
        const py_mention *mention = mentions->items[i];
        if (mention->statement <= *position) break;
        if (!(mention->how & PY_BINDS) || !is_visible(module, mention, with_main)) continue;
        const py_dict *bound = &run_statement(py, module, mention->statement)->names;
        py_value found = key == STARRED
                             ? starred_member(py, km_py_find(py, bound, STARRED), name)
                             : py_or(km_py_find(py, bound, FAILURE), km_py_find(py, bound, name));
        if (!found.kind) continue;
        *position = mention->statement;
        return found;
    }
    return PY_NOTHING;
}

/* Runs what changes the name after `start`, each after what read it before. Gives any failure. */
static py_value apply_changes(km_py *py, py_module *module, const char *name, int start,
                              bool with_main)
{
    const km_list *mentions = mentions_of(module, name);
    int last = -1;
    KM_EACH (py_mention, mention, *mentions)
        if (mention->how & PY_CHANGES && is_visible(module, mention, with_main) &&
            mention->statement < module->position)
            last = mention->statement;
    KM_EACH (py_mention, mention, *mentions) {
        int at = mention->statement;
        bool changes = mention->how & PY_CHANGES;
        if (at <= start || at > last || !is_visible(module, mention, with_main)) continue;
        if (!changes && !statement_at(module, at)->binds) continue;
        py_value failure = km_py_find(py, &run_statement(py, module, at)->names, FAILURE);
        if (changes && failure.kind) return failure;
    }
    return PY_NOTHING;
}

static py_value find_global(km_py *py, py_module *module, const char *name, bool with_main)
{
    int position = -1;
    py_value found = last_binding(py, module, name, name, with_main, &position);
    found = py_or(last_binding(py, module, STARRED, name, with_main, &position), found);
    /* `layers.add(...)` changes nothing. */
    if (found.kind == PY_LIBRARY) return found;
    py_value failure = apply_changes(py, module, name, position, with_main);
    return py_or(failure, py_or(km_py_find(py, &module->assigned, name), found));
}

/* The main guard's block binds only the names that nothing else does. */
py_value km_py_global(km_py *py, py_module *module, const char *name)
{
    km_py_enter(py);
    bool is_in_main = module->position < module->file->statements.count &&
                      statement_at(module, module->position)->is_in_main;
    py_value found = find_global(py, module, name, is_in_main);
    if (!found.kind && !is_in_main) found = find_global(py, module, name, true);
    if (found.kind == PY_UNKNOWN) {
        found.unknown = km_arena_copy(py->arena, found.unknown, sizeof *found.unknown);
        if (!found.unknown->name || found.unknown->was_called) found.unknown->name = name;
    }
    return km_py_leave(py, found);
}

/* A name with no package before it is also that of anything the files define. */
py_value km_py_custom_object(km_py *py, const char *name)
{
    KM_EACH (py_file, file, py->sources->files)
        km_py_global(py, km_py_module_of(py, file), PY_REGISTRY);
    py_value found = km_py_find(py, &py->registry, name), unknown = PY_NOTHING;
    const char *bare = strchr(name, '>') ? strchr(name, '>') + 1 : name;
    KM_EACH (py_file, file, py->sources->files) {
        if (found.kind) return found;
        found = mentions_of(km_py_module_of(py, file), bare)->count
                    ? km_py_global(py, km_py_module_of(py, file), bare)
                    : PY_NOTHING;
        if (found.kind == PY_UNKNOWN) unknown = py_or(unknown, found);
        if (found.kind != PY_FUNCTION && found.kind != PY_PARTIAL &&
            (found.kind != PY_CLASS || !found.class->node))
            found = PY_NOTHING;
    }
    return py_or(found, unknown);
}

/* ---- Imports ---- */

static py_value missing_module(km_py *py, const char *path)
{
    return km_py_unknown(py, path, "is neither in the given source nor in a supported library");
}

/* Files come with no folders, so "pkg.blocks" and ".blocks" are both the file blocks.py. */
static py_value given_module(km_py *py, const char *path)
{
    KM_EACH (py_file, file, py->sources->files) {
        size_t length = strlen(path), own = strlen(file->module_name);
        km_py_spend(py, 1);
        if (km_ends_with(path, file->module_name) &&
            (length == own || path[length - own - 1] == '.'))
            return PY_VALUE(PY_MODULE, km_py_module_of(py, file));
    }
    return PY_NOTHING;
}

py_value km_py_module_member(km_py *py, py_value owner, const char *name)
{
    if (owner.kind == PY_MODULE)
        return py_or(
            km_py_global(py, owner.module, name),
            given_module(py, km_format(py->arena, "%s.%s", owner.module->file->module_name, name)));
    py_unknown *member = km_arena_copy(py->arena, owner.unknown, sizeof *member);
    member->is_object = false;
    if (member->was_called || strlen(member->origin) > LONGEST_ORIGIN)
        return PY_VALUE(PY_UNKNOWN, member);
    member->origin = km_format(py->arena, "%s.%s", member->origin, name);
    return py_or(given_module(py, member->origin), PY_VALUE(PY_UNKNOWN, member));
}

static py_value import_module(km_py *py, const char *path)
{
    const char *libraries = "tensorflow keras tf_keras numpy math abc collections copy dataclasses "
                            "enum functools itertools operator re string threading types typing";
    char *part = km_arena_string(py->arena, path), *dot = strchr(part, '.');
    if (dot) *dot = '\0';
    if (km_word_index(libraries, part) < 0)
        return py_or(given_module(py, path), missing_module(py, path));
    py_value module = km_py_library(py, part);
    while (dot) {
        part = dot + 1;
        if ((dot = strchr(part, '.'))) *dot = '\0';
        module = km_py_attribute(py, module, part);
    }
    return module;
}

void km_py_import(km_py *py, const py_node *statement)
{
    py_value from = statement->kind == AST_FROM ? import_module(py, statement->text) : PY_NOTHING;
    PY_EACH_CHILD (alias, statement, 0) {
        const py_node *as = km_py_child(alias, 0);
        const char *name = alias->text;
        if (!from.kind && !as->kind) name = km_arena_copy(py->arena, name, strcspn(name, "."));
        py_value value = !from.kind                ? import_module(py, name)
                         : km_equal(name, STARRED) ? from
                                                   : km_py_find_attribute(py, from, name);
        if (!value.kind) value = km_py_unknown(py, name, "its module does not define");
        km_py_store(py, py->scope, as->kind ? as->text : name, value);
    }
}
