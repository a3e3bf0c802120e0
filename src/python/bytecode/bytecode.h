/* A Python function of straight-line code, in one instruction set for every Python version. */
#pragma once

#include "python/bytecode/marshal.h"

/* Python's own numbering, to KM_PY_XOR; the comparisons are in its order too. */
typedef enum {
    KM_PY_ADD,
    KM_PY_AND,
    KM_PY_FLOOR_DIVIDE,
    KM_PY_SHIFT_LEFT,
    KM_PY_MATMUL,
    KM_PY_MULTIPLY,
    KM_PY_MODULO,
    KM_PY_OR,
    KM_PY_POWER,
    KM_PY_SHIFT_RIGHT,
    KM_PY_SUBTRACT,
    KM_PY_DIVIDE,
    KM_PY_XOR,
    KM_PY_LESS,
    KM_PY_LESS_EQUAL,
    KM_PY_EQUAL,
    KM_PY_NOT_EQUAL,
    KM_PY_GREATER,
    KM_PY_GREATER_EQUAL,
    KM_PY_NEGATE, /* these three take one operand */
    KM_PY_PLUS,
    KM_PY_INVERT
} km_operator;

/* Where one takes an operand, its comment says what that is. */
typedef enum {
    KM_DO_CONSTANT, /* its position */
    KM_DO_INTEGER,  /* its value */
    KM_DO_LOAD,     /* a variable */
    KM_DO_STORE,
    KM_DO_GLOBAL, /* a name */
    KM_DO_ATTRIBUTE,
    KM_DO_IMPORT,
    KM_DO_IMPORT_FROM,
    KM_DO_POP,
    KM_DO_COPY, /* a depth, where 1 is the top */
    KM_DO_SWAP,
    KM_DO_SET_ASIDE,
    KM_DO_TAKE_BACK,
    KM_DO_UNARY, /* a km_operator */
    KM_DO_BINARY,
    KM_DO_IN_PLACE,
    KM_DO_SUBSCRIPT,
    KM_DO_TUPLE, /* how many items */
    KM_DO_LIST,
    KM_DO_SLICE,
    KM_DO_DICT,
    KM_DO_DICT_OF_KEYS, /* the values, then a tuple of their keys */
    KM_DO_UNPACK,
    KM_DO_JOIN, /* how many lists, or dicts, become one */
    KM_DO_TO_TUPLE,
    KM_DO_TO_LIST,
    KM_DO_CALL,       /* how many arguments */
    KM_DO_CALL_NAMED, /* the same; a tuple on top names the last of them */

    KM_DO_CALL_PACKED, /* a list of arguments, then a dict if this is 1 */
    KM_DO_RETURN,
    KM_DO_COUNT
} km_action;

typedef struct {
    km_action action;
    int operand; /* a position among constants, names or variables is in range */
} km_instruction;

typedef struct {
    km_code code;
    km_instruction *instructions; /* the last one returns */
    int count;
} km_python_function;

/*
 * Reads what Python's marshal.dumps() gave for a code object. Fails unless it is straight-line code
 * that means the same in every version that could have written it. The result lives in `arena`.
 */
km_python_function *km_read_python(km_arena *arena, const uint8_t *bytes, size_t size);
