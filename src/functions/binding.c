/* Matching a call's arguments to a row's parameters. function.h explains the notation. */
#include "functions/function.h"

#include <string.h>

typedef struct {
    char mark;         /* '*', '#', '~', '!' or 0 */
    const char *names; /* as "dim|axis" */
    km_arg fallback;
    bool replaces_none;
    const km_arg *given;
} parameter;

typedef struct {
    parameter items[KM_MAX_PARAMETERS];
    int count;
} signature;

/* Ends `text` at the first `separator`, and returns what followed it, or NULL. */
static char *cut(char *text, char separator)
{
    char *found = strchr(text, separator);
    if (!found) return NULL;
    *found = '\0';
    return found + 1;
}

static km_arg literal(const char *text)
{
    if (km_word_index("false true", text) >= 0) return km_bool_arg(km_equal(text, "true"));
    if (*text > '9') return km_text_arg(text);
    char *end = NULL;
    double number = km_parse_number(text, &end);
    if (strpbrk(text, ".e")) return (km_arg){.kind = KM_ARG_FLOAT, .number = number};
    return km_integer_arg((int64_t)number);
}

static parameter parse_parameter(char *word)
{
    parameter result = {0};
    if (strchr("*#~!", *word)) result.mark = *word++;

    const char *fallback = cut(word, '?');
    result.replaces_none = fallback != NULL;
    if (!fallback) fallback = cut(word, '=');
    if (fallback) result.fallback = literal(fallback);
    result.names = word;
    return result;
}

static void parse_signature(km_arena *arena, const char *parameters, signature *parsed)
{
    for (char *word = km_arena_string(arena, parameters), *rest = NULL; word && *word;
         word = rest) {
        rest = cut(word, ' ');
        parsed->items[parsed->count++] = parse_parameter(word);
    }
}

bool km_takes_keyword(km_arena *arena, const km_function *row, const char *key)
{
    if (!strstr(row->parameters, key)) return false;
    signature parsed = {0};
    parse_signature(arena, row->parameters, &parsed);
    for (int i = 0; i < parsed.count; i++)
        if (parsed.items[i].mark != '#' && km_names_parameter(parsed.items[i].names, key))
            return true;
    return false;
}

/* Names only label TensorFlow's graph, and some Keras releases give every node a dtype. */
static bool is_bookkeeping(const km_fn *f, const char *key)
{
    return km_equal(key, "name") || (f->library == KM_KERAS_OPS && km_equal(key, "dtype"));
}

static void bind_keyword(const km_fn *f, signature *parsed, const km_arg *keyword)
{
    for (int i = 0; i < parsed->count; i++) {
        parameter *target = &parsed->items[i];
        if (target->mark == '#' || !km_names_parameter(target->names, keyword->key)) continue;
        bool is_taken = target->given && target->given->kind != KM_ARG_NONE;
        if (is_taken && keyword->kind != KM_ARG_NONE)
            km_fail(KM_BAD_CONFIG, "%s was given %q twice", f->name, keyword->key);
        if (!is_taken) target->given = keyword;
        return;
    }
    if (keyword->kind != KM_ARG_NONE && !is_bookkeeping(f, keyword->key))
        km_fail(KM_UNSUPPORTED, "%s has no supported argument %q", f->name, keyword->key);
}

static void bind_positions(const km_fn *f, signature *parsed, const km_arg *args)
{
    int used = 0;
    for (int i = 0; i < parsed->count && used < args->count; i++) {
        parameter *target = &parsed->items[i];
        /* TensorFlow passes the older name of a parameter as None beside the parameter itself. */
        bool is_taken =
            target->given && (target->given->kind != KM_ARG_NONE || f->library == KM_KERAS_OPS);
        if (is_taken || target->mark == '#') continue;
        if (target->mark == '*') {
            km_arg *rest = KM_NEW(f->p->arena, km_arg);
            *rest = (km_arg){
                .kind = KM_ARG_LIST, .items = args->items + used, .count = args->count - used};
            target->given = rest;
            return;
        }
        target->given = &args->items[used++];
    }
    if (used < args->count)
        km_fail(KM_UNSUPPORTED, "%s takes %d arguments by position, but was given %d", f->name,
                used, args->count);
}

static bool has_no_effect(const km_arg *given, const km_arg *fallback)
{
    if (given->kind == KM_ARG_NONE) return true;
    if (given->kind == KM_ARG_STRING) return km_equal(given->text, fallback->text);
    return km_is_number(given) && !fallback->text && given->number == fallback->number;
}

static void settle(km_fn *f, const parameter *source)
{
    const km_arg *given = source->given;
    if (source->mark == '!' && given && !has_no_effect(given, &source->fallback))
        km_fail(KM_UNSUPPORTED, "%s supports %q only at its default", f->name, source->names);
    if (source->mark == '~' || source->mark == '!') return;
    bool uses_fallback = !given || (source->replaces_none && given->kind == KM_ARG_NONE);
    km_arg *argument = &f->arguments[f->argument_count++];
    *argument = uses_fallback ? source->fallback : *given;
    argument->key = source->names;
}

/* What rests on a guess is only sure of its dtype and rank. */
static void forget_sizes(const km_fn *f, km_arg *result)
{
    if (result->kind == KM_ARG_TENSOR) {
        km_shape shape = result->value->shape;
        for (int axis = 0; axis < shape.rank; axis++) shape.dims[axis] = KM_UNKNOWN;
        result->value = km_undecided(f->p, result->value->dtype, shape);
    } else if (result->kind != KM_ARG_LIST) {
        km_fail(KM_UNSUPPORTED, "%s needs arguments that are constants", f->name);
    }
    for (int i = 0; i < result->count; i++) forget_sizes(f, &result->items[i]);
}

km_arg km_call_function(const km_caller *caller, km_callee callee, const km_arg *args,
                        const km_arg *keywords)
{
    km_fn f = {
        .p = caller->p,
        .caller = caller,
        .name = callee.name,
        .library = callee.library,
        .variant = callee.row->variant,
    };
    signature parsed = {0};
    parse_signature(caller->p->arena, callee.row->parameters, &parsed);
    for (int i = 0; keywords && i < keywords->count; i++)
        bind_keyword(&f, &parsed, &keywords->items[i]);
    bind_positions(&f, &parsed, args);
    for (int i = 0; i < parsed.count; i++) settle(&f, &parsed.items[i]);

    km_value *value = callee.row->lower(&f);
    if (value) f.result = km_tensor_arg(value);
    if (f.has_guessed) forget_sizes(&f, &f.result);
    return f.result;
}

km_arg km_call_path(const km_caller *caller, const char *path, km_arg *args, int count)
{
    km_arg list = {.kind = KM_ARG_LIST, .items = args, .count = count};
    return km_call_function(caller, km_find_function(path), &list, NULL);
}
