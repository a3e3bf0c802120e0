/* The stack machine. There are no jumps, so it takes one pass over the instructions. */
#include "python/python.h"

enum { MAX_DEPTH = 16, MAX_WORK = 1 << 20 };

typedef struct {
    const km_caller *caller;
    const km_code *code;
    km_object *stack, *variables;
    bool *is_set;
    int height, capacity;
    km_object aside[2]; /* only decoding emits these moves, always in pairs */
    int aside_count;
    int work; /* items in every list made so far, as if none shared its parts */
} machine;

static _Noreturn void malformed(void)
{
    km_fail(KM_BAD_FILE, "its function's bytecode is damaged");
}

/* Lists can hold each other many times over, so whatever walks one later is bounded here. */
static void measure(machine *m, const km_arg *value, int depth)
{
    if (value->kind < KM_ARG_LIST) return;
    m->work += value->count;
    if (m->work > MAX_WORK || depth > MAX_DEPTH)
        km_fail(KM_LIMIT, "its function makes lists past the limit of %d items, or %d deep",
                MAX_WORK, MAX_DEPTH);
    for (int i = 0; i < value->count; i++) measure(m, &value->items[i], depth + 1);
}

static void push_object(machine *m, km_object object)
{
    if (m->height == m->capacity) km_fail(KM_LIMIT, "its function holds too many values at once");
    m->stack[m->height++] = object;
}

static void push(machine *m, km_arg value)
{
    measure(m, &value, 0);
    push_object(m, (km_object){value, NULL});
}

static km_object *peek(machine *m, int depth)
{
    if (depth < 1 || depth > m->height) malformed();
    return &m->stack[m->height - depth];
}

static km_object pop_object(machine *m)
{
    km_object top = *peek(m, 1);
    m->height--;
    return top;
}

static km_arg pop(machine *m) { return km_python_value(pop_object(m)); }

static km_arg pop_list(machine *m, int count)
{
    if (count > m->height) malformed();
    km_arg list = km_python_list(m->caller, count);
    while (count--) {
        list.items[count] = pop(m);
        list.items[count].key = NULL;
    }
    measure(m, &list, 0);
    return list;
}

/* ---- Containers ---- */

static const char *key_text(const km_arg *key)
{
    if (key->kind != KM_ARG_STRING)
        km_fail(KM_UNSUPPORTED, "its function has a dict key that is not a string");
    return key->text;
}

/* The values on the stack under a tuple of their keys. */
static km_arg pop_named(machine *m)
{
    km_arg keys = pop(m);
    if (keys.kind != KM_ARG_LIST) malformed();
    km_arg dict = pop_list(m, keys.count);
    for (int i = 0; i < keys.count; i++) dict.items[i].key = key_text(&keys.items[i]);
    dict.kind = KM_ARG_DICT;
    return km_python_join(m->caller, (km_arg){.kind = KM_ARG_DICT}, dict);
}

static km_arg pop_pairs(machine *m, int count)
{
    km_arg pairs = pop_list(m, 2 * count);
    for (int i = 0; i < count; i++) {
        const char *key = key_text(&pairs.items[2 * i]);
        pairs.items[i] = pairs.items[2 * i + 1];
        pairs.items[i].key = key;
    }
    km_arg dict = {.kind = KM_ARG_DICT, .items = pairs.items, .count = count};
    return km_python_join(m->caller, (km_arg){.kind = KM_ARG_DICT}, dict);
}

static km_arg pop_slice(machine *m, int count)
{
    if (count == 2)
        push(m, (km_arg){0});
    else if (count != 3)
        malformed();
    km_arg slice = pop_list(m, 3);
    slice.kind = KM_ARG_SLICE;
    return slice;
}

static void join(machine *m, int count)
{
    for (; count > 1; count--) {
        km_arg second = pop(m), first = pop(m);
        push(m, km_python_join(m->caller, first, second));
    }
}

static void push_sequence(machine *m, km_arg items, bool is_tuple)
{
    items = km_python_items(m->caller, items);
    items.is_tuple = is_tuple;
    push(m, items);
}

static void unpack(machine *m, int count)
{
    km_arg items = km_python_items(m->caller, pop(m));
    if (items.count != count)
        km_fail(KM_BAD_CONFIG, "its function unpacks %d values, but there are %d", count,
                items.count);
    while (count--) push(m, items.items[count]);
}

/* ---- Calls and operators ---- */

static km_arg pop_dict(machine *m)
{
    km_arg dict = pop(m);
    if (dict.kind != KM_ARG_DICT)
        km_fail(KM_BAD_CONFIG, "its function passes keywords that are not a dict");
    return dict;
}

static void invoke(machine *m, km_action action, int count)
{
    km_arg keywords = {.kind = KM_ARG_DICT};
    if (action == KM_DO_CALL_NAMED) {
        keywords = pop_named(m);
        count -= keywords.count;
    } else if (action == KM_DO_CALL_PACKED && count & 1) {
        keywords = pop_dict(m);
    }
    if (count < 0) malformed();
    km_arg args =
        action == KM_DO_CALL_PACKED ? km_python_items(m->caller, pop(m)) : pop_list(m, count);
    measure(m, &args, 0);
    measure(m, &keywords, 0);
    push(m, km_python_invoke(m->caller, pop_object(m), args, keywords));
}

static void operate(machine *m, km_action action, km_operator which)
{
    km_arg b = pop(m), a = pop(m);
    if (action == KM_DO_IN_PLACE && a.kind == KM_ARG_LIST && !a.is_tuple)
        km_fail(KM_UNSUPPORTED, "its function changes a list in place");
    measure(m, &b, 0);
    if (action == KM_DO_SUBSCRIPT) {
        m->work += a.kind == KM_ARG_DICT ? a.count : 0;
        push(m, km_python_subscript(m->caller, a, b));
    } else {
        measure(m, &a, 0);
        push(m, km_python_binary(m->caller, which, a, b));
    }
}

/* `import a.b` gives the module a, and `from a.b import c` gives a.b. */
static void import(machine *m, const char *module)
{
    km_arg wanted = pop(m), level = pop(m);
    if (level.integer) km_fail(KM_UNSUPPORTED, "its function has a relative import");
    char *path = km_arena_string(m->caller->p->arena, module);
    for (char *at = path; wanted.kind == KM_ARG_NONE && *at; at++)
        if (*at == '.') *at = '\0';
    push_object(m, km_python_import(m->caller, path));
}

static void load(machine *m, int index)
{
    if (!m->is_set[index])
        km_fail(KM_UNSUPPORTED, "its function reads %q, whose value the file does not hold",
                m->code->variables.items[index].text);
    push_object(m, m->variables[index]);
}

static void store(machine *m, int index, km_object object)
{
    m->variables[index] = object;
    m->is_set[index] = true;
}

static void swap(machine *m, int depth)
{
    km_object other = *peek(m, depth);
    *peek(m, depth) = *peek(m, 1);
    *peek(m, 1) = other;
}

static void step(machine *m, km_action action, int n)
{
    const km_caller *caller = m->caller;
    const km_arg *names = m->code->names.items;
    switch (action) {
    case KM_DO_CONSTANT: push(m, m->code->constants.items[n]); break;
    case KM_DO_INTEGER: push(m, km_integer_arg(n)); break;
    case KM_DO_LOAD: load(m, n); break;
    case KM_DO_STORE: store(m, n, pop_object(m)); break;
    case KM_DO_GLOBAL: push_object(m, km_python_global(caller, names[n].text)); break;
    case KM_DO_ATTRIBUTE:
        push_object(m, km_python_attribute(caller, pop_object(m), names[n].text));
        break;
    case KM_DO_IMPORT: import(m, names[n].text); break;
    case KM_DO_IMPORT_FROM:
        push_object(m, km_python_attribute(caller, *peek(m, 1), names[n].text));
        break;
    case KM_DO_POP: pop_object(m); break;
    case KM_DO_COPY: push_object(m, *peek(m, n)); break;
    case KM_DO_SWAP: swap(m, n); break;
    case KM_DO_SET_ASIDE: m->aside[m->aside_count++] = pop_object(m); break;
    case KM_DO_TAKE_BACK: push_object(m, m->aside[--m->aside_count]); break;
    case KM_DO_UNARY: push(m, km_python_unary(caller, n, pop(m))); break;
    case KM_DO_BINARY:
    case KM_DO_IN_PLACE:
    case KM_DO_SUBSCRIPT: operate(m, action, n); break;
    case KM_DO_TUPLE:
    case KM_DO_LIST: push_sequence(m, pop_list(m, n), action == KM_DO_TUPLE); break;
    case KM_DO_TO_TUPLE:
    case KM_DO_TO_LIST: push_sequence(m, pop(m), action == KM_DO_TO_TUPLE); break;
    case KM_DO_SLICE: push(m, pop_slice(m, n)); break;
    case KM_DO_DICT: push(m, pop_pairs(m, n)); break;
    case KM_DO_DICT_OF_KEYS: push(m, pop_named(m)); break;
    case KM_DO_UNPACK: unpack(m, n); break;
    case KM_DO_JOIN: join(m, n); break;
    default: invoke(m, action, n);
    }
}

/* ---- Parameters ---- */

static void set_variable(machine *m, int index, km_arg value)
{
    value.key = NULL;
    store(m, index, (km_object){value, NULL});
}

static void bind_keywords(machine *m, const km_arg *keywords, int rest_index)
{
    const km_code *code = m->code;
    km_arg rest = km_python_list(m->caller, keywords->count);
    rest.kind = KM_ARG_DICT;
    rest.count = 0;
    km_map positions = {0};
    for (int i = 0; i < code->positional_count + code->keyword_only_count; i++)
        km_map_put(m->caller->p->arena, &positions, code->variables.items[i].text,
                   &m->variables[i]);
    for (int i = 0; i < keywords->count; i++) {
        const km_object *variable = km_map_find(&positions, keywords->items[i].key);
        if (variable)
            set_variable(m, (int)(variable - m->variables), keywords->items[i]);
        else
            rest.items[rest.count++] = keywords->items[i];
    }
    if (code->flags & KM_TAKES_MORE_KEYWORDS)
        set_variable(m, rest_index, rest);
    else if (rest.count)
        km_fail(KM_BAD_CONFIG, "its function has no parameter %q", rest.items[0].key);
}

static void bind(machine *m, const km_python_call *given)
{
    const km_code *code = m->code;
    int count = code->positional_count, next = count + code->keyword_only_count;
    int bound = km_min(count, given->args.count),
        closure_start = code->variables.count - code->closure_count;
    for (int i = 1; i <= km_min(given->defaults.count, count); i++)
        set_variable(m, count - i, given->defaults.items[given->defaults.count - i]);
    for (int i = 0; i < bound; i++) set_variable(m, i, given->args.items[i]);
    km_arg rest = {.kind = KM_ARG_LIST,
                   .items = given->args.items + bound,
                   .count = given->args.count - bound,
                   .is_tuple = true};
    if (code->flags & KM_TAKES_MORE_POSITIONS)
        set_variable(m, next++, rest);
    else if (rest.count)
        km_fail(KM_BAD_CONFIG, "its function takes %d arguments, not %d", count, given->args.count);
    bind_keywords(m, &given->keywords, next);
    for (int i = 0; given->closure.count == code->closure_count && i < code->closure_count; i++)
        set_variable(m, closure_start + i, given->closure.items[i]);
}

km_arg km_evaluate_python(const km_caller *caller, const km_python_function *function,
                          const km_python_call *arguments)
{
    enum { MAX_STACK = 4096 };
    km_arena *arena = caller->p->arena;
    machine m = {.caller = caller,
                 .code = &function->code,
                 .capacity = km_min(2 * function->count + 8, MAX_STACK)};
    m.stack = KM_ARRAY(arena, km_object, m.capacity);
    m.variables = KM_ARRAY(arena, km_object, m.code->variables.count);
    m.is_set = KM_ARRAY(arena, bool, m.code->variables.count);
    bind(&m, arguments);
    for (int i = 0; i < function->count - 1; i++)
        step(&m, function->instructions[i].action, function->instructions[i].operand);
    km_arg result = pop(&m);
    measure(&m, &result, 0);
    result.key = NULL;
    return result;
}
