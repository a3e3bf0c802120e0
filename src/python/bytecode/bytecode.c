/*
 * A file does not say which Python wrote its bytecode, so it is read as each version in turn. A
 * reading stands only if the code object's fields fit exactly, every instruction up to the return
 * is a straight-line one of that version, its inline caches have that version's size, and its
 * operands are in range. All readings that stand must agree.
 *
 * That is sound because no opcode listed here is, in another version with the same fields and the
 * same first instruction, one that is left out and can begin a construct.
 */
#include "python/bytecode/bytecode.h"

#include <string.h>

enum { OLDEST = 5, NEWEST = 14, MAX_BYTES = 1 << 18 };
enum { MAX_PER_BYTE = 4 }; /* instructions that a byte can turn into */

/* Opcodes that are not one km_action with their own operand. */
enum {
    NOTHING = KM_DO_COUNT,
    RESUME,
    COPY_FREE_VARS,
    PUSH_NULL,
    EXTENDED_ARG,
    FLAGGED_GLOBAL, /* the lowest bit only prepares a call */
    FLAGGED_ATTRIBUTE,
    LOAD_CLOSURE_VALUE,
    LOAD_LOAD,
    STORE_LOAD,
    STORE_STORE,
    ROT_THREE,
    BINARY_OP,
    COMPARE_OP,
    BINARY_SLICE,
    JOIN_TO_TUPLE,
    JOIN_TO_LIST,
    JOIN_FOR_CALL,
    EXTEND,
    APPEND,
    INTRINSIC,
    KW_NAMES,
    CALL,
    CALL_FUNCTION_EX,
    CALL_WITH_PAIRS,
    RETURN_CONST
};

typedef struct {
    uint8_t opcode, first, last; /* in Python 3.first to 3.last */
    uint8_t meaning;
    uint8_t caches;  /* words of zeros that follow it */
    uint8_t operand; /* for a meaning that the opcode alone settles */
} opcode_row;

#define OPERATOR(plain, in_place, which)                                                           \
    {plain, 5, 10, KM_DO_BINARY, 0, which}, { in_place, 5, 10, KM_DO_IN_PLACE, 0, which }

/* clang-format off */
static const opcode_row opcodes[] = {
    {9, 5, 12, NOTHING}, {30, 13, 13, NOTHING}, {27, 14, 14, NOTHING},
    {151, 11, 12, RESUME}, {149, 13, 13, RESUME}, {128, 14, 14, RESUME},
    {149, 11, 12, COPY_FREE_VARS}, {62, 13, 13, COPY_FREE_VARS}, {60, 14, 14, COPY_FREE_VARS},
    {2, 11, 12, PUSH_NULL}, {34, 13, 13, PUSH_NULL}, {33, 14, 14, PUSH_NULL},
    {144, 6, 12, EXTENDED_ARG}, {71, 13, 13, EXTENDED_ARG}, {69, 14, 14, EXTENDED_ARG},

    {100, 5, 12, KM_DO_CONSTANT}, {83, 13, 13, KM_DO_CONSTANT}, {82, 14, 14, KM_DO_CONSTANT},
    {94, 14, 14, KM_DO_INTEGER},
    {124, 5, 12, KM_DO_LOAD}, {85, 13, 13, KM_DO_LOAD}, {84, 14, 14, KM_DO_LOAD},
    {86, 14, 14, KM_DO_LOAD}, {127, 12, 12, KM_DO_LOAD}, {87, 13, 13, KM_DO_LOAD},
    {88, 14, 14, KM_DO_LOAD},
    {136, 5, 10, LOAD_CLOSURE_VALUE}, {137, 11, 12, KM_DO_LOAD}, {84, 13, 13, KM_DO_LOAD},
    {83, 14, 14, KM_DO_LOAD},
    {125, 5, 12, KM_DO_STORE}, {110, 13, 13, KM_DO_STORE}, {112, 14, 14, KM_DO_STORE},
    {88, 13, 13, LOAD_LOAD}, {87, 14, 14, LOAD_LOAD}, {89, 14, 14, LOAD_LOAD},
    {111, 13, 13, STORE_LOAD}, {113, 14, 14, STORE_LOAD},
    {112, 13, 13, STORE_STORE}, {114, 14, 14, STORE_STORE},
    {116, 5, 10, KM_DO_GLOBAL}, {116, 11, 11, FLAGGED_GLOBAL, 5}, {116, 12, 12, FLAGGED_GLOBAL, 4},
    {91, 13, 13, FLAGGED_GLOBAL, 4}, {92, 14, 14, FLAGGED_GLOBAL, 4},
    {106, 5, 10, KM_DO_ATTRIBUTE}, {106, 11, 11, KM_DO_ATTRIBUTE, 4},
    {160, 7, 10, KM_DO_ATTRIBUTE}, {160, 11, 11, KM_DO_ATTRIBUTE, 10},
    {106, 12, 12, FLAGGED_ATTRIBUTE, 9}, {82, 13, 13, FLAGGED_ATTRIBUTE, 9},
    {80, 14, 14, FLAGGED_ATTRIBUTE, 9},
    {108, 5, 12, KM_DO_IMPORT}, {75, 13, 13, KM_DO_IMPORT}, {73, 14, 14, KM_DO_IMPORT},
    {109, 5, 12, KM_DO_IMPORT_FROM}, {74, 13, 13, KM_DO_IMPORT_FROM},
    {72, 14, 14, KM_DO_IMPORT_FROM},

    {1, 5, 12, KM_DO_POP}, {32, 13, 13, KM_DO_POP}, {31, 14, 14, KM_DO_POP},
    {4, 5, 10, KM_DO_COPY, 0, 1}, {120, 11, 12, KM_DO_COPY}, {61, 13, 13, KM_DO_COPY},
    {59, 14, 14, KM_DO_COPY},
    {2, 5, 10, KM_DO_SWAP, 0, 2}, {99, 11, 12, KM_DO_SWAP}, {115, 13, 13, KM_DO_SWAP},
    {117, 14, 14, KM_DO_SWAP}, {3, 5, 10, ROT_THREE},

    {10, 5, 11, KM_DO_UNARY, 0, KM_PY_PLUS},
    {11, 5, 12, KM_DO_UNARY, 0, KM_PY_NEGATE}, {42, 13, 13, KM_DO_UNARY, 0, KM_PY_NEGATE},
    {41, 14, 14, KM_DO_UNARY, 0, KM_PY_NEGATE},
    {15, 5, 12, KM_DO_UNARY, 0, KM_PY_INVERT}, {41, 13, 13, KM_DO_UNARY, 0, KM_PY_INVERT},
    {40, 14, 14, KM_DO_UNARY, 0, KM_PY_INVERT},
    OPERATOR(16, 17, KM_PY_MATMUL), OPERATOR(19, 67, KM_PY_POWER), OPERATOR(20, 57, KM_PY_MULTIPLY),
    OPERATOR(22, 59, KM_PY_MODULO), OPERATOR(23, 55, KM_PY_ADD), OPERATOR(24, 56, KM_PY_SUBTRACT),
    OPERATOR(26, 28, KM_PY_FLOOR_DIVIDE), OPERATOR(27, 29, KM_PY_DIVIDE),
    OPERATOR(62, 75, KM_PY_SHIFT_LEFT), OPERATOR(63, 76, KM_PY_SHIFT_RIGHT),
    OPERATOR(64, 77, KM_PY_AND), OPERATOR(65, 78, KM_PY_XOR), OPERATOR(66, 79, KM_PY_OR),
    {122, 11, 12, BINARY_OP, 1}, {45, 13, 13, BINARY_OP, 1}, {44, 14, 14, BINARY_OP, 5},
    /* The last column is how far the comparison is shifted. */
    {107, 5, 10, COMPARE_OP}, {107, 11, 11, COMPARE_OP, 2}, {107, 12, 12, COMPARE_OP, 1, 4},
    {58, 13, 13, COMPARE_OP, 1, 5}, {56, 14, 14, COMPARE_OP, 1, 5},
    {25, 5, 10, KM_DO_SUBSCRIPT}, {25, 11, 11, KM_DO_SUBSCRIPT, 4}, {25, 12, 12, KM_DO_SUBSCRIPT, 1},
    {5, 13, 13, KM_DO_SUBSCRIPT, 1},
    {26, 12, 12, BINARY_SLICE}, {4, 13, 13, BINARY_SLICE}, {1, 14, 14, BINARY_SLICE},

    {102, 5, 12, KM_DO_TUPLE}, {52, 13, 13, KM_DO_TUPLE}, {51, 14, 14, KM_DO_TUPLE},
    {103, 5, 12, KM_DO_LIST}, {47, 13, 13, KM_DO_LIST}, {46, 14, 14, KM_DO_LIST},
    {133, 5, 12, KM_DO_SLICE}, {50, 13, 13, KM_DO_SLICE}, {49, 14, 14, KM_DO_SLICE},
    {105, 5, 12, KM_DO_DICT}, {48, 13, 13, KM_DO_DICT}, {47, 14, 14, KM_DO_DICT},
    {156, 6, 12, KM_DO_DICT_OF_KEYS}, {46, 13, 13, KM_DO_DICT_OF_KEYS},
    {92, 5, 10, KM_DO_UNPACK}, {92, 11, 12, KM_DO_UNPACK, 1}, {117, 13, 13, KM_DO_UNPACK, 1},
    {119, 14, 14, KM_DO_UNPACK, 1},
    {149, 5, 8, JOIN_TO_LIST}, {152, 5, 8, JOIN_TO_TUPLE}, {158, 6, 8, JOIN_TO_TUPLE},
    {150, 5, 8, KM_DO_JOIN}, {151, 5, 8, JOIN_FOR_CALL},
    {162, 9, 12, EXTEND}, {81, 13, 13, EXTEND}, {79, 14, 14, EXTEND},
    {164, 9, 12, EXTEND}, {68, 13, 13, EXTEND}, {66, 14, 14, EXTEND},
    {165, 9, 12, EXTEND}, {69, 13, 13, EXTEND}, {67, 14, 14, EXTEND},
    {145, 9, 12, APPEND}, {80, 13, 13, APPEND}, {78, 14, 14, APPEND},
    {82, 9, 11, KM_DO_TO_TUPLE}, {173, 12, 12, INTRINSIC}, {55, 13, 13, INTRINSIC},
    {53, 14, 14, INTRINSIC},

    /* In 3.5 the last column has a bit for *args, and one for **kwargs. */
    {131, 5, 5, CALL_WITH_PAIRS}, {140, 5, 5, CALL_WITH_PAIRS, 0, 1},
    {141, 5, 5, CALL_WITH_PAIRS, 0, 2}, {142, 5, 5, CALL_WITH_PAIRS, 0, 3},
    {131, 6, 10, CALL}, {161, 7, 10, CALL}, {166, 11, 11, NOTHING, 1}, {171, 11, 11, CALL, 4},
    {171, 12, 12, CALL, 3}, {53, 13, 13, CALL, 3}, {52, 14, 14, CALL, 3},
    {141, 6, 10, KM_DO_CALL_NAMED}, {172, 11, 12, KW_NAMES}, {57, 13, 13, KM_DO_CALL_NAMED},
    {55, 14, 14, KM_DO_CALL_NAMED, 3},
    {142, 6, 12, KM_DO_CALL_PACKED}, {54, 13, 13, KM_DO_CALL_PACKED}, {4, 14, 14, CALL_FUNCTION_EX},
    {83, 5, 12, KM_DO_RETURN}, {36, 13, 13, KM_DO_RETURN}, {35, 14, 14, KM_DO_RETURN},
    {121, 12, 12, RETURN_CONST}, {103, 13, 13, RETURN_CONST},
};
/* clang-format on */

/* One attempt, as one version. */
typedef struct {
    km_python_function function;
    int minor, at;
    int previous; /* the last opcode's meaning */
    bool has_started, has_keyword_names, failed;
} reading;

static void emit(reading *r, km_action action, int operand)
{
    const km_code *code = &r->function.code;
    bool is_name = action >= KM_DO_GLOBAL && action <= KM_DO_IMPORT_FROM;
    int limit = action == KM_DO_CONSTANT                        ? code->constants.count
                : action == KM_DO_LOAD || action == KM_DO_STORE ? code->variables.count
                : is_name                                       ? code->names.count
                                                                : MAX_BYTES;
    bool ignores_operand = action == KM_DO_POP || action == KM_DO_SUBSCRIPT ||
                           action == KM_DO_TO_TUPLE || action == KM_DO_RETURN;
    if (operand >= limit) r->failed = true;
    r->function.instructions[r->function.count++] =
        (km_instruction){action, ignores_operand ? 0 : operand};
}

static void emit_two(reading *r, km_action first, int first_operand, km_action second,
                     int second_operand)
{
    emit(r, first, first_operand);
    emit(r, second, second_operand);
}

/* Python 3.5 stacks positional arguments, *args, pairs of a name and a value, then **kwargs. */
static void emit_call_with_pairs(reading *r, int operand, int stars)
{
    const km_action gathers[] = {KM_DO_DICT, KM_DO_LIST};
    const int counts[] = {operand >> 8, operand & 0xff};
    for (int i = 0; i < 2; i++) {
        bool is_starred = stars & (2 >> i);
        if (is_starred) emit(r, KM_DO_SET_ASIDE, 0);
        emit(r, gathers[i], counts[i]);
        if (is_starred) emit_two(r, KM_DO_TAKE_BACK, 0, KM_DO_JOIN, 2);
        emit(r, i ? KM_DO_TAKE_BACK : KM_DO_SET_ASIDE, 0);
    }
    emit(r, KM_DO_CALL_PACKED, 1);
}

static void emit_operator(reading *r, int number)
{
    enum { OPERATORS = KM_PY_XOR + 1, SUBSCRIPT = 2 * OPERATORS };
    if (number == SUBSCRIPT && r->minor >= 14)
        emit(r, KM_DO_SUBSCRIPT, 0);
    else if (number >= SUBSCRIPT)
        r->failed = true;
    else
        emit(r, number < OPERATORS ? KM_DO_BINARY : KM_DO_IN_PLACE, number % OPERATORS);
}

static void emit_intrinsic(reading *r, int number)
{
    enum { UNARY_PLUS = 5, LIST_TO_TUPLE };
    if (number == UNARY_PLUS)
        emit(r, KM_DO_UNARY, KM_PY_PLUS);
    else if (number == LIST_TO_TUPLE)
        emit(r, KM_DO_TO_TUPLE, 0);
    else
        r->failed = true;
}

static void translate(reading *r, const opcode_row *row, int n)
{
    const km_code *code = &r->function.code;
    switch (row->meaning) {
    case NOTHING:
    case RESUME:
    case COPY_FREE_VARS:
    case PUSH_NULL: break; /* a call here never has the extra slot that these fill */
    case FLAGGED_GLOBAL: emit(r, KM_DO_GLOBAL, n >> 1); break;
    case FLAGGED_ATTRIBUTE: emit(r, KM_DO_ATTRIBUTE, n >> 1); break;
    case LOAD_CLOSURE_VALUE:
        emit(r, KM_DO_LOAD, code->variables.count - code->closure_count + n);
        break;
    case LOAD_LOAD: emit_two(r, KM_DO_LOAD, n >> 4, KM_DO_LOAD, n & 15); break;
    case STORE_LOAD: emit_two(r, KM_DO_STORE, n >> 4, KM_DO_LOAD, n & 15); break;
    case STORE_STORE: emit_two(r, KM_DO_STORE, n >> 4, KM_DO_STORE, n & 15); break;
    case ROT_THREE: emit_two(r, KM_DO_SWAP, 3, KM_DO_SWAP, 2); break;
    case BINARY_OP: emit_operator(r, n); break;
    case COMPARE_OP:
        r->failed |= n >> row->operand > KM_PY_GREATER_EQUAL - KM_PY_LESS;
        emit(r, KM_DO_BINARY, KM_PY_LESS + (n >> row->operand));
        break;
    case BINARY_SLICE: emit_two(r, KM_DO_SLICE, 2, KM_DO_SUBSCRIPT, 0); break;
    case JOIN_TO_TUPLE: emit_two(r, KM_DO_JOIN, n, KM_DO_TO_TUPLE, 0); break;
    case JOIN_TO_LIST: emit_two(r, KM_DO_JOIN, n, KM_DO_TO_LIST, 0); break;
    case JOIN_FOR_CALL: emit(r, KM_DO_JOIN, r->minor == 5 ? n & 0xff : n); break;
    case APPEND: emit(r, KM_DO_LIST, 1); /* fall through */
    case EXTEND:
        r->failed |= n != 1; /* deeper only in a comprehension */
        emit(r, KM_DO_JOIN, 2);
        break;
    case INTRINSIC: emit_intrinsic(r, n); break;
    case KW_NAMES:
        emit(r, KM_DO_CONSTANT, n);
        r->has_keyword_names = true;
        break;
    case CALL:
        emit(r, r->has_keyword_names ? KM_DO_CALL_NAMED : KM_DO_CALL, n);
        r->has_keyword_names = false;
        break;
    case CALL_FUNCTION_EX: emit(r, KM_DO_CALL_PACKED, r->previous != PUSH_NULL); break;
    case CALL_WITH_PAIRS: emit_call_with_pairs(r, n, row->operand); break;
    case RETURN_CONST: emit_two(r, KM_DO_CONSTANT, n, KM_DO_RETURN, 0); break;
    case KM_DO_BINARY:
    case KM_DO_IN_PLACE: emit(r, row->meaning, row->operand); break;
    default: emit(r, row->meaning, row->operand ? row->operand : n);
    }
}

static int next_byte(reading *r)
{
    if (r->at < r->function.code.bytecode_size) return r->function.code.bytecode[r->at++];
    r->failed = true;
    return 0;
}

static const opcode_row *find_opcode(int opcode, int minor)
{
    /* On Windows, Keras turns every backslash in the bytes into a slash, which was no opcode. */
    if (opcode == '/' && minor <= 12) opcode = '\\';
    for (const opcode_row *row = opcodes; row < opcodes + KM_LENGTH(opcodes); row++)
        if (row->opcode == opcode && row->first <= minor && minor <= row->last) return row;
    return NULL;
}

/* From 3.6 every opcode has one byte of operand. In 3.5 those from 90 have two, and others none. */
static const opcode_row *next_opcode(reading *r, int *operand)
{
    enum { FIRST_WITH_OPERAND = 90 };
    const opcode_row *row = find_opcode(next_byte(r), r->minor);
    if (!row) return NULL;
    *operand = r->minor > 5 || row->opcode >= FIRST_WITH_OPERAND ? next_byte(r) : 0;
    if (r->minor == 5 && row->opcode >= FIRST_WITH_OPERAND) *operand |= next_byte(r) << 8;
    if (row->meaning == EXTENDED_ARG) {
        row = find_opcode(next_byte(r), r->minor);
        *operand = *operand << 8 | next_byte(r);
        if (!row || row->meaning == EXTENDED_ARG) return NULL;
    }
    for (int i = 0; i < 2 * row->caches; i++) r->failed |= next_byte(r) != 0;
    return row;
}

static bool decode(reading *r)
{
    r->has_started = r->minor < 11;
    while (!r->failed) {
        int operand = 0;
        const opcode_row *row = next_opcode(r, &operand);
        if (!row || r->failed) return false;
        bool is_preamble = row->meaning == RESUME || row->meaning == COPY_FREE_VARS;
        if (is_preamble == r->has_started) return false;
        r->has_started |= row->meaning == RESUME;
        translate(r, row, operand);
        r->previous = row->meaning;
        if (row->meaning == KM_DO_RETURN || row->meaning == RETURN_CONST) return !r->failed;
    }
    return false;
}

static bool agree(const km_python_function *a, const km_python_function *b)
{
    return a->code.bytecode == b->code.bytecode && a->count == b->count &&
           !memcmp(a->instructions, b->instructions, a->count * sizeof(km_instruction));
}

static _Noreturn void refuse(const uint8_t *bytes, size_t size, bool is_code, const char *obstacle)
{
    enum { PYTHON_2_HEADER = 17 };
    if (is_code)
        obstacle = "a branch, a loop or another statement past expressions and assignments";
    if (obstacle) km_fail(KM_UNSUPPORTED, "its function holds %s", obstacle);
    if (size > PYTHON_2_HEADER && bytes[0] == 'c' && bytes[PYTHON_2_HEADER] == 's')
        km_fail(KM_UNSUPPORTED, "its function was saved by Python 2");
    km_fail(KM_UNSUPPORTED, "its function is damaged, or is not from Python 3.%d to 3.%d", OLDEST,
            NEWEST);
}

km_python_function *km_read_python(km_arena *arena, const uint8_t *bytes, size_t size)
{
    if (size > MAX_BYTES)
        km_fail(KM_LIMIT, "its function is past the limit of %d bytes", MAX_BYTES);
    km_python_function *found = NULL;
    km_instruction *room = NULL;
    km_code code = {0};
    const char *obstacle = NULL;
    bool fits = false, is_code = false;
    for (int minor = OLDEST; minor <= NEWEST; minor++) {
        if (minor == OLDEST || minor == 8 || minor == 11) { /* where the fields changed */
            fits = km_unmarshal(arena, bytes, size, minor, &code, &obstacle);
            room = fits ? KM_ARRAY(arena, km_instruction, MAX_PER_BYTE * code.bytecode_size) : NULL;
        }
        is_code |= fits;
        reading r = {.function = {code, room, 0}, .minor = minor};
        if (!fits || !decode(&r)) continue;
        if (found && !agree(found, &r.function))
            km_fail(KM_UNSUPPORTED,
                    "its function means different things in different Python versions");
        if (found) continue;
        found = km_arena_copy(arena, &r.function, sizeof r.function);
        found->instructions = km_arena_copy(arena, room, found->count * sizeof *room);
    }
    if (!found) refuse(bytes, size, is_code, obstacle);
    return found;
}
