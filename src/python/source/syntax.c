#include "python/source/syntax.h"

#include "base/error.h"

#include <string.h>

enum { LINES_PER_CELL = 100000 };

static const char *const KINDS[] = {
    [AST_MISSING] = "",
    [AST_UNSUPPORTED] = "unsupported",
    [AST_NAME] = "name",
    [AST_INT] = "int",
    [AST_FLOAT] = "float",
    [AST_STR] = "str",
    [AST_NONE] = "none",
    [AST_TRUE] = "true",
    [AST_FALSE] = "false",
    [AST_ELLIPSIS] = "ellipsis",
    [AST_FSTRING] = "fstring",
    [AST_FORMAT] = "format",
    [AST_TUPLE] = "tuple",
    [AST_LIST] = "list",
    [AST_SET] = "set",
    [AST_DICT] = "dict",
    [AST_PAIR] = "pair",
    [AST_STAR] = "star",
    [AST_DOUBLE_STAR] = "dstar",
    [AST_KEYWORD] = "keyword",
    [AST_ATTRIBUTE] = "attr",
    [AST_INDEX] = "index",
    [AST_SLICE] = "slice",
    [AST_CALL] = "call",
    [AST_UNARY] = "unary",
    [AST_BINARY] = "binary",
    [AST_AND] = "and",
    [AST_OR] = "or",
    [AST_COMPARE] = "compare",
    [AST_LINK] = "link",
    [AST_CHOICE] = "ifexp",
    [AST_LAMBDA] = "lambda",
    [AST_COMPREHENSION] = "comp",
    [AST_EACH] = "each",
    [AST_WHEN] = "when",
    [AST_WALRUS] = "walrus",
    [AST_YIELD] = "yield",
    [AST_YIELD_FROM] = "yieldfrom",
    [AST_PARAMETERS] = "params",
    [AST_PARAMETER] = "param",
    [AST_BLOCK] = "block",
    [AST_EXPRESSION] = "expr",
    [AST_ASSIGN] = "assign",
    [AST_UPDATE] = "augassign",
    [AST_ANNOTATED] = "annassign",
    [AST_DEL] = "del",
    [AST_PASS] = "pass",
    [AST_BREAK] = "break",
    [AST_CONTINUE] = "continue",
    [AST_RETURN] = "return",
    [AST_RAISE] = "raise",
    [AST_ASSERT] = "assert",
    [AST_GLOBAL] = "global",
    [AST_NONLOCAL] = "nonlocal",
    [AST_IF] = "if",
    [AST_WHILE] = "while",
    [AST_FOR] = "for",
    [AST_WITH] = "with",
    [AST_ITEM] = "item",
    [AST_TRY] = "try",
    [AST_HANDLER] = "handler",
    [AST_DEF] = "def",
    [AST_CLASS] = "class",
    [AST_IMPORT] = "import",
    [AST_FROM] = "from",
    [AST_ALIAS] = "alias",
};

const py_node *km_py_child(const py_node *node, int index)
{
    static const py_file nowhere = {.module_name = "", .name = "?"};
    static py_node missing = {.text = "", .file = &nowhere, .children = &missing};
    return index < node->count ? &node->children[index] : &missing;
}

int km_py_line(const py_node *node) { return node->line % LINES_PER_CELL; }

const char *km_py_place(km_arena *arena, const py_node *node)
{
    if (node->line < LINES_PER_CELL) return km_format(arena, "%p:%d", node->file->name, node->line);
    return km_format(arena, "%p, cell %d, line %d", node->file->name, node->line / LINES_PER_CELL,
                     km_py_line(node));
}

static py_syntax kind_named(const char *name)
{
    for (int kind = 0; kind < KM_LENGTH(KINDS); kind++)
        if (km_equal(KINDS[kind], name)) return (py_syntax)kind;
    km_fail(KM_BAD_ARGUMENT, "the Python syntax tree has a node of no known kind.");
}

/* JSON's limit on nesting bounds the depth. */
static void read_node(km_arena *arena, py_file *file, const cJSON *json, py_node *node)
{
    *node = *km_py_child(&(py_node){0}, 0);
    node->file = file;
    if (!cJSON_IsArray(json)) return;
    const cJSON *line = cJSON_GetArrayItem(json, 1), *text = cJSON_GetArrayItem(json, 2);
    if (!text) km_fail(KM_BAD_ARGUMENT, "the Python syntax tree has a node that is cut short.");
    node->kind = kind_named(cJSON_GetStringValue(json->child));
    node->line = line->valueint;
    node->number = text->valuedouble;
    if (cJSON_IsString(text)) node->text = km_arena_string(arena, text->valuestring);
    node->count = cJSON_GetArraySize(json) - 3;
    if (node->count) node->children = KM_ARRAY(arena, py_node, node->count);
    py_node *next = node->children;
    for (const cJSON *item = text->next; item; item = item->next)
        read_node(arena, file, item, next++);
    if (node->kind != AST_DEF && node->kind != AST_CLASS && node->kind != AST_LAMBDA) return;
    km_list_add(arena, &file->definitions, node);
    km_map_put(arena, node->kind == AST_CLASS ? &file->classes : &file->functions, node->text,
               node);
}

static const py_node *read_tree(km_arena *arena, py_file *file, const cJSON *json)
{
    py_node *root = KM_NEW(arena, py_node);
    read_node(arena, file, json, root);
    return root;
}

py_sources km_py_read_sources(km_arena *arena, const char *json)
{
    py_sources sources = {0};
    const cJSON *root = km_json_parse(km_arena_deferred(), json, strlen(json), "the Python source");
    const cJSON *module = NULL, *architecture = km_json_get(root, "architecture");
    cJSON_ArrayForEach (module, km_json_get(root, "modules")) {
        const char *module_name = km_json_string(module, "name");
        const char *name = km_json_string(module, "file");
        if (!module_name || !name) km_fail(KM_BAD_ARGUMENT, "each Python module needs its names.");
        py_file *file = KM_NEW(arena, py_file);
        file->module_name = km_arena_string(arena, module_name);
        file->name = km_arena_string(arena, name);
        km_py_outline(arena, file, read_tree(arena, file, km_json_get(module, "tree")));
        km_list_add(arena, &sources.files, file);
    }
    if (!sources.files.count) km_fail(KM_BAD_ARGUMENT, "the `python` option holds no source.");
    if (architecture) {
        py_file *option = KM_NEW(arena, py_file);
        option->name = "architecture";
        sources.architecture = read_tree(arena, option, architecture);
    }
    km_undo();
    return sources;
}
