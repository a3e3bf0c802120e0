#include "python/bytecode/marshal.h"

#include <string.h>

enum { MAX_DEPTH = 16, IS_REMEMBERED = 0x80, IS_FREE_VARIABLE = 0x80, SUSPENDS = 0x2a0 };

/* After the first fault every read gives zeros, so callers check once, at the end. */
typedef struct {
    km_arena *arena;
    const uint8_t *at, *end;
    km_list remembered; /* km_arg that later references name by position */
    size_t item_room;   /* every item takes a byte at least */
    bool failed;
    const char *obstacle;
    int minor, depth;         /* of the code being read */
    km_code_outline *outline; /* when set, any code is read, into this */
} reader;

static km_arg fail(reader *in, const char *obstacle)
{
    if (!in->failed) in->obstacle = obstacle;
    in->failed = true;
    in->at = in->end;
    return (km_arg){0};
}

static uint64_t read_unsigned(reader *in, int bytes)
{
    uint64_t value = 0;
    if (in->end - in->at < bytes) return fail(in, NULL).integer;
    for (int i = 0; i < bytes; i++) value |= (uint64_t)*in->at++ << 8 * i;
    return value;
}

static int read_int(reader *in) { return (int32_t)read_unsigned(in, 4); }

static km_arg integer(int64_t value)
{
    return (km_arg){.kind = KM_ARG_INTEGER, .integer = value, .number = (double)value};
}

/* Digits of 15 bits, least first; the count has the number's sign. */
static km_arg read_long(reader *in)
{
    int count = read_int(in);
    if (count < -5 || count > 5) return fail(in, "an integer past 64 bits");
    uint64_t magnitude = 0;
    for (int i = 0; i < count || i < -count; i++) {
        uint64_t digit = read_unsigned(in, 2);
        if (digit >> (i < 4 ? 15 : 3)) return fail(in, "an integer past 64 bits");
        magnitude |= digit << 15 * i;
    }
    return integer(count < 0 ? -(int64_t)magnitude : (int64_t)magnitude);
}

static km_arg read_float(reader *in)
{
    uint64_t bits = read_unsigned(in, 8);
    km_arg number = {.kind = KM_ARG_FLOAT};
    memcpy(&number.number, &bits, sizeof bits);
    return number;
}

/* Text and bytes alike; `count` is the length. */
static km_arg read_string(reader *in, uint64_t length)
{
    if (length > (size_t)(in->end - in->at)) return fail(in, NULL);
    const char *text = km_arena_copy(in->arena, in->at, length);
    in->at += length;
    return (km_arg){.kind = KM_ARG_STRING, .text = text, .count = (int)length};
}

static km_arg read_object(reader *in, int depth);
static void read_code(reader *in, km_code *code, int depth);

static km_arg read_items(reader *in, km_arg_kind kind, uint64_t count, int depth)
{
    if (count > in->item_room || depth == MAX_DEPTH) return fail(in, NULL);
    in->item_room -= count;
    km_arg list = {.kind = kind, .count = (int)count, .is_tuple = true};
    list.items = KM_ARRAY(in->arena, km_arg, count);
    for (int i = 0; i < list.count && !in->failed; i++) list.items[i] = read_object(in, depth + 1);
    return list;
}

static km_arg read_reference(reader *in)
{
    uint64_t index = read_unsigned(in, 4);
    /* One that is still being read would make a cycle. */
    if (index >= (uint64_t)in->remembered.count || !in->remembered.items[index])
        return fail(in, NULL);
    return *(km_arg *)in->remembered.items[index];
}

static km_arg read_of_type(reader *in, int type, int depth)
{
    switch (type) {
    case 'N': return (km_arg){0};
    case '.': return (km_arg){.kind = KM_ARG_ELLIPSIS};
    case 'F': return (km_arg){.kind = KM_ARG_BOOL};
    case 'T': return (km_arg){.kind = KM_ARG_BOOL, .integer = 1, .number = 1};
    case 'i': return integer(read_int(in));
    case 'l': return read_long(in);
    case 'g': return read_float(in);
    case 's':
    case 't':
    case 'u':
    case 'a':
    case 'A': return read_string(in, read_unsigned(in, 4));
    case 'z':
    case 'Z': return read_string(in, read_unsigned(in, 1));
    case '(': return read_items(in, KM_ARG_LIST, read_unsigned(in, 4), depth);
    case ')': return read_items(in, KM_ARG_LIST, read_unsigned(in, 1), depth);
    case ':': return read_items(in, KM_ARG_SLICE, 3, depth);
    case 'r': return read_reference(in);
    case 'c':
        if (!in->outline || depth == MAX_DEPTH)
            return fail(in, "an inner function or a comprehension");
        read_code(in, &(km_code){0}, depth + 1);
        return (km_arg){0};
    case 'y': return fail(in, "a complex number");
    case '>':
        return in->outline ? read_items(in, KM_ARG_LIST, read_unsigned(in, 4), depth)
                           : fail(in, "a set");
    default: return fail(in, NULL);
    }
}

static km_arg read_object(reader *in, int depth)
{
    int type = (int)read_unsigned(in, 1), index = in->remembered.count;
    if (type & IS_REMEMBERED) km_list_add(in->arena, &in->remembered, NULL);
    km_arg object = read_of_type(in, type & ~IS_REMEMBERED, depth);
    if (type & IS_REMEMBERED)
        in->remembered.items[index] = km_arena_copy(in->arena, &object, sizeof object);
    if (in->outline && !object.items && !in->failed)
        km_list_add(in->arena, &in->outline->constants,
                    km_arena_copy(in->arena, &object, sizeof object));
    return object;
}

static km_arg read_kind(reader *in, km_arg_kind kind)
{
    km_arg object = read_object(in, in->depth);
    return object.kind == kind ? object : fail(in, NULL);
}

static km_arg read_names(reader *in)
{
    km_arg names = read_kind(in, KM_ARG_LIST);
    for (int i = 0; i < names.count && !in->failed; i++) {
        const km_arg *name = &names.items[i];
        if (name->kind != KM_ARG_STRING) return fail(in, NULL);
        if (in->outline && *name->text != '.')
            km_map_put(in->arena, &in->outline->words, name->text, in);
    }
    return names;
}

/* Until 3.10: locals, then the closure's names, then those that inner functions share. */
static void read_separate_variables(reader *in, km_code *code)
{
    km_arg locals = read_names(in), closure = read_names(in);
    if (read_names(in).count && !in->outline) fail(in, "an inner function or a comprehension");
    km_arg *all = KM_ARRAY(in->arena, km_arg, locals.count + closure.count);
    for (int i = 0; i < locals.count + closure.count; i++)
        all[i] = i < locals.count ? locals.items[i] : closure.items[i - locals.count];
    code->variables =
        (km_arg){.kind = KM_ARG_LIST, .items = all, .count = locals.count + closure.count};
    code->closure_count = closure.count;
}

/* From 3.11: one list, and a byte for each that tells its kind. */
static void read_merged_variables(reader *in, km_code *code)
{
    code->variables = read_names(in);
    km_arg kinds = read_kind(in, KM_ARG_STRING);
    if (kinds.count != code->variables.count) kinds = fail(in, NULL);
    for (int i = 0; i < kinds.count; i++)
        code->closure_count += (kinds.text[i] & IS_FREE_VARIABLE) != 0;
}

static void read_code(reader *in, km_code *code, int depth)
{
    int minor = in->minor, outer_depth = in->depth;
    in->depth = depth;
    code->positional_count = read_int(in);
    if (minor >= 8) read_int(in); /* how many are positional only */
    code->keyword_only_count = read_int(in);
    if (minor < 11) read_int(in); /* how many locals */
    read_int(in);                 /* the stack's size */
    code->flags = read_int(in);
    km_arg bytecode = read_kind(in, KM_ARG_STRING);
    code->bytecode = (const uint8_t *)bytecode.text;
    code->bytecode_size = bytecode.count;
    code->constants = read_kind(in, KM_ARG_LIST);
    code->names = read_names(in);
    (minor < 11 ? read_separate_variables : read_merged_variables)(in, code);

    read_kind(in, KM_ARG_STRING); /* the file */
    code->name = read_kind(in, KM_ARG_STRING).text;
    if (minor >= 11) read_kind(in, KM_ARG_STRING); /* the name within its class or function */
    code->first_line = read_int(in);
    read_kind(in, KM_ARG_STRING); /* the table of lines */
    if (minor >= 11 && read_kind(in, KM_ARG_STRING).count && !in->outline)
        fail(in, "a try, a with or a comprehension");
    in->depth = outer_depth;
}

static void read_whole(reader *in, km_code *code)
{
    int type = (int)read_unsigned(in, 1);
    if ((type & ~IS_REMEMBERED) != 'c') fail(in, NULL);
    if (type & IS_REMEMBERED) km_list_add(in->arena, &in->remembered, NULL);
    *code = (km_code){0};
    read_code(in, code, 0);
    if (in->at != in->end) fail(in, NULL);
}

bool km_unmarshal(km_arena *arena, const uint8_t *bytes, size_t size, int minor, km_code *code,
                  const char **obstacle)
{
    reader in = {
        .arena = arena, .at = bytes, .end = bytes + size, .item_room = size, .minor = minor};
    read_whole(&in, code);
    int64_t parameters = (int64_t)code->positional_count + code->keyword_only_count +
                         !!(code->flags & KM_TAKES_MORE_POSITIONS) +
                         !!(code->flags & KM_TAKES_MORE_KEYWORDS);
    if (code->positional_count < 0 || code->keyword_only_count < 0 ||
        parameters > code->variables.count - code->closure_count)
        fail(&in, NULL);
    if (code->flags & SUSPENDS) fail(&in, "a yield or an await");
    if (in.obstacle) *obstacle = in.obstacle;
    return !in.failed;
}

bool km_outline_code(km_arena *arena, const uint8_t *bytes, size_t size, km_code_outline *outline)
{
    const int minors[] = {11, 8, 7}; /* one of each layout */
    for (int i = 0; i < KM_LENGTH(minors); i++) {
        reader in = {.arena = arena,
                     .at = bytes,
                     .end = bytes + size,
                     .item_room = size,
                     .minor = minors[i],
                     .outline = outline};
        km_code code;
        *outline = (km_code_outline){0};
        read_whole(&in, &code);
        if (in.failed) continue;
        outline->name = code.name;
        outline->first_line = code.first_line;
        outline->positional_count = code.positional_count;
        outline->closure = code.variables;
        outline->closure.count = code.closure_count;
        if (code.closure_count) outline->closure.items += code.variables.count - code.closure_count;
        return true;
    }
    return false;
}
