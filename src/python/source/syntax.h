/* A Python file as a tree. js/load/python/ parses it, and docs/c-api.md has the JSON's form. */
#pragma once

#include "base/collections.h"
#include "base/json.h"

typedef enum {
    AST_MISSING, /* a child that is not there */
    AST_UNSUPPORTED,

    AST_NAME,
    AST_INT,
    AST_FLOAT,
    AST_STR,
    AST_NONE,
    AST_TRUE,
    AST_FALSE,
    AST_ELLIPSIS,
    AST_FSTRING,
    AST_FORMAT,
    AST_TUPLE,
    AST_LIST,
    AST_SET,
    AST_DICT,
    AST_PAIR,
    AST_STAR,
    AST_DOUBLE_STAR,
    AST_KEYWORD,
    AST_ATTRIBUTE,
    AST_INDEX,
    AST_SLICE,
    AST_CALL,
    AST_UNARY,
    AST_BINARY,
    AST_AND,
    AST_OR,
    AST_COMPARE,
    AST_LINK,
    AST_CHOICE,
    AST_LAMBDA,
    AST_COMPREHENSION,
    AST_EACH,
    AST_WHEN,
    AST_WALRUS,
    AST_YIELD,
    AST_YIELD_FROM,
    AST_PARAMETERS,
    AST_PARAMETER,

    AST_BLOCK,
    AST_EXPRESSION,
    AST_ASSIGN,
    AST_UPDATE,
    AST_ANNOTATED,
    AST_DEL,
    AST_PASS,
    AST_BREAK,
    AST_CONTINUE,
    AST_RETURN,
    AST_RAISE,
    AST_ASSERT,
    AST_GLOBAL,
    AST_NONLOCAL,
    AST_IF,
    AST_WHILE,
    AST_FOR,
    AST_WITH,
    AST_ITEM,
    AST_TRY,
    AST_HANDLER,
    AST_DEF,
    AST_CLASS,
    AST_IMPORT,
    AST_FROM,
    AST_ALIAS
} py_syntax;

typedef struct py_file py_file;

typedef struct py_node {
    py_syntax kind;
    int line;
    const char *text; /* never NULL */
    double number;
    const py_file *file;
    int count;
    struct py_node *children;
} py_node;

/* What a top-level statement may do to a name. */
enum { PY_BINDS = 1, PY_CHANGES = 2, PY_READS = 4 };

typedef struct {
    int statement; /* its position */
    int how;
} py_mention;

typedef struct {
    const py_node *node;
    bool is_in_main; /* under `if __name__ == "__main__"` */
    bool binds;      /* any name */
} py_statement;

struct py_file {
    const char *module_name, *name;
    km_list statements; /* py_statement, at the top level */
    km_map mentions;    /* for each name, a km_list of py_mention in order; "*" for star imports */
    km_map classes, functions; /* the sets of their names, at any depth */
    km_list definitions;       /* the py_node of each class, function and lambda, at any depth */
};

/* Keras's registry of custom objects is among the mentions under this name. */
#define PY_REGISTRY "<registry>"

typedef struct {
    km_list files;               /* py_file, the main one first */
    const py_node *architecture; /* an expression, or NULL */
} py_sources;

/* Everything is copied into `arena`. */
py_sources km_py_read_sources(km_arena *arena, const char *json);

/* An AST_MISSING node when there is none. */
const py_node *km_py_child(const py_node *node, int index);

#define PY_EACH_CHILD(child, node, first)                                                          \
    for (const py_node *child = (node)->children + (first);                                        \
         child < (node)->children + (node)->count; child++)

int km_py_line(const py_node *node); /* within its cell, in a notebook */

/* As "train.py:12". */
const char *km_py_place(km_arena *arena, const py_node *node);

/* Fills in the file's statements and mentions. */
void km_py_outline(km_arena *arena, py_file *file, const py_node *block);
