/* Which top-level statements each name depends on, so that no other has to be evaluated. */
#include "python/source/syntax.h"

#include "base/error.h"

#include <string.h>

/* What calling a function of the file does outside it. */
typedef struct {
    const py_node *parameters;
    km_map changed_set;
    km_list changed; /* names: globals, or its parameters */
} effects;

typedef struct {
    km_arena *arena;
    py_file *file;
    km_map functions;  /* effects, by name */
    effects *function; /* the one being read, if any */
    int budget;        /* of effects to copy to calls, which is what could grow as a square */
} outliner;

static void mention(outliner *o, const char *name, int how)
{
    if (o->function) {
        if (how != PY_CHANGES || km_map_find(&o->function->changed_set, name)) return;
        km_map_put(o->arena, &o->function->changed_set, name, o);
        km_list_add(o->arena, &o->function->changed, (char *)name);
        return;
    }
    int position = o->file->statements.count - 1;
    ((py_statement *)o->file->statements.items[position])->binds |= how == PY_BINDS;
    km_list *list = km_map_find(&o->file->mentions, name);
    if (!list) km_map_put(o->arena, &o->file->mentions, name, list = KM_NEW(o->arena, km_list));
    py_mention *last = list->count ? list->items[list->count - 1] : NULL;
    if (!last || last->statement != position)
        km_list_add(o->arena, list, last = KM_NEW(o->arena, py_mention));
    last->statement = position;
    last->how |= how;
}

/* The `a` of `a.b[0].c`. Keras's registry is reached by a call. */
static const char *root_name(const py_node *node)
{
    while (node->kind == AST_ATTRIBUTE || node->kind == AST_INDEX) node = km_py_child(node, 0);
    if (node->kind == AST_CALL && km_equal(km_py_child(node, 0)->text, "get_custom_objects"))
        return PY_REGISTRY;
    return node->kind == AST_NAME ? node->text : "";
}

static void read_target(outliner *o, const py_node *target)
{
    if (target->kind == AST_NAME)
        mention(o, target->text, PY_BINDS);
    else if (target->kind == AST_ATTRIBUTE || target->kind == AST_INDEX)
        mention(o, root_name(target), PY_CHANGES);
    else
        PY_EACH_CHILD (item, target, 0) read_target(o, item);
}

static void read_call_of(outliner *o, const effects *function, const py_node *call)
{
    const py_node *parameters = function->parameters;
    KM_EACH (const char, name, function->changed) {
        if ((o->budget -= 1 + parameters->count + call->count) < 0)
            km_fail(KM_LIMIT, "%q is past the limit on how much its calls change.", o->file->name);
        const py_node *given = NULL;
        for (int i = 0; i < parameters->count; i++)
            if (km_equal(parameters->children[i].text, name)) given = km_py_child(call, i + 1);
        PY_EACH_CHILD (argument, call, 1)
            if (argument->kind == AST_KEYWORD && km_equal(argument->text, name))
                given = km_py_child(argument, 0);
        mention(o, given ? root_name(given) : name, PY_CHANGES);
    }
}

static void read_call(outliner *o, const py_node *call)
{
    const char *methods = "add append build clear extend fill insert pop remove reverse setdefault "
                          "sort update";
    const py_node *callee = km_py_child(call, 0);
    if (callee->kind == AST_ATTRIBUTE && km_word_index(methods, callee->text) >= 0)
        mention(o, root_name(callee), PY_CHANGES);
    if (km_word_index("setattr shuffle fill_diagonal", callee->text) >= 0)
        mention(o, root_name(km_py_child(call, 1)), PY_CHANGES);
    const effects *known =
        callee->kind == AST_NAME ? km_map_find(&o->functions, callee->text) : NULL;
    if (known && known != o->function) read_call_of(o, known, call);
}

static void read_node(outliner *o, const py_node *node);

static void read_definition(outliner *o, const py_node *node)
{
    mention(o, node->text, PY_BINDS);
    PY_EACH_CHILD (decorator, node, 2) {
        const py_node *named = decorator->kind == AST_CALL ? km_py_child(decorator, 0) : decorator;
        if (km_starts_with(named->text, "register")) mention(o, PY_REGISTRY, PY_CHANGES);
    }
    if (node->kind == AST_CLASS || o->function) return;
    o->function = KM_NEW(o->arena, effects);
    o->function->parameters = km_py_child(node, 0);
    read_node(o, km_py_child(node, 1));
    km_map_put(o->arena, &o->functions, node->text, o->function);
    o->function = NULL;
}

static void read_alias(outliner *o, const py_node *alias)
{
    const py_node *as = km_py_child(alias, 0);
    mention(o,
            as->kind ? as->text : km_arena_copy(o->arena, alias->text, strcspn(alias->text, ".")),
            PY_BINDS);
}

static void read_node(outliner *o, const py_node *node)
{
    switch (node->kind) {
    case AST_DEF:
    case AST_CLASS: read_definition(o, node); return;
    case AST_ALIAS: read_alias(o, node); return;
    case AST_LAMBDA: return;
    case AST_NAME: mention(o, node->text, PY_READS); break;
    case AST_CALL: read_call(o, node); break;
    case AST_ITEM: read_target(o, km_py_child(node, 1)); break;
    case AST_UPDATE:
    case AST_ANNOTATED:
    case AST_WALRUS:
    case AST_FOR: read_target(o, km_py_child(node, 0)); break;
    case AST_ASSIGN:
        PY_EACH_CHILD (target, node, 1) read_target(o, target);
        break;
    case AST_DEL:
        PY_EACH_CHILD (target, node, 0)
            if (target->kind != AST_NAME) read_target(o, target);
        break;
    case AST_GLOBAL:
        PY_EACH_CHILD (name, node, 0) mention(o, name->text, PY_CHANGES);
        break;
    default: break;
    }
    PY_EACH_CHILD (child, node, 0) read_node(o, child);
}

static bool is_main_guard(const py_node *node)
{
    const py_node *test = km_py_child(node, 0), *link = km_py_child(test, 1);
    return node->kind == AST_IF && km_equal(km_py_child(test, 0)->text, "__name__") &&
           km_equal(link->text, "==") && km_equal(km_py_child(link, 0)->text, "__main__");
}

/* The bodies of `with` and of the main guard count as the top level, statement by statement. */
static void read_block(outliner *o, const py_node *block, bool is_in_main)
{
    PY_EACH_CHILD (node, block, 0) {
        if (is_main_guard(node)) {
            read_block(o, km_py_child(node, 1), true);
            read_block(o, km_py_child(node, 2), is_in_main);
        } else if (node->kind == AST_WITH) {
            read_block(o, km_py_child(node, 0), is_in_main);
        } else {
            py_statement statement = {.node = node, .is_in_main = is_in_main};
            km_list_add(o->arena, &o->file->statements,
                        km_arena_copy(o->arena, &statement, sizeof statement));
            read_node(o, node);
        }
    }
}

void km_py_outline(km_arena *arena, py_file *file, const py_node *block)
{
    read_block(&(outliner){.arena = arena, .file = file, .budget = 1 << 22}, block, false);
}
