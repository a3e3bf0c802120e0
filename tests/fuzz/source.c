/*
 * Tracing Python: the evaluator, its libraries, and then a plan and a prediction. An input is one
 * JSON object that is both the model and its source, since each reader ignores the other's keys.
 */
#include "keras/source/source.h"
#include "functions/function.h"
#include "fuzz/harness.h"

#include <stdio.h>
#include <string.h>

void fuzz(const fuzz_input *input)
{
    char *source = km_allocate(input->size + 1);
    km_defer(km_free, source);
    memcpy(source, input->bytes, input->size);
    source[input->size] = '\0';
    fuzz_model(input, km_open_bytes("model.json", input->bytes, input->size), KM_WEIGHTS_SET_LATER,
               source);
    km_undo();
}

/* ---- Finding the nodes in the JSON's text ---- */

enum { MAX_NODES = 8192, MAX_TEXT = 8192, MAX_NAME = 96, TRIES = 64 };

typedef struct {
    const char *start;
    int size;
} span;

#define SPAN_FORMAT(s) (s).size, (s).start

/* `children` is empty, or starts with a comma. */
typedef struct {
    span whole, kind, text, children;
} node;

typedef struct {
    node nodes[MAX_NODES];
    int count;
} tree;

static span between(const char *start, const char *end)
{
    return (span){start, (int)(end - start)};
}

/* The comma or bracket after the JSON value at `at`. */
static const char *skip_value(const char *at, const char *end)
{
    bool is_quoted = false;
    for (int depth = 0; at < end; at++) {
        if (is_quoted && *at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted) {
            depth += (*at == '[') - (*at == ']' || *at == '}');
            if (depth < 0 || (!depth && *at == ',')) break;
        }
    }
    return at;
}

/* A node starts as ["kind",line,text where the line, unlike a model's node index, is never 0. */
static void find_nodes(tree *found, const uint8_t *bytes, size_t size)
{
    const char *end = (const char *)bytes + size;
    found->count = 0;
    for (const char *at = (const char *)bytes; end - at > 2 && found->count < MAX_NODES; at++) {
        if (at[0] != '[' || at[1] != '"') continue;
        const char *line = skip_value(at + 1, end);
        if (end - line < 2 || line[1] < '1' || line[1] > '9') continue;
        const char *text = skip_value(line + 1, end), *last = skip_value(at, end);
        if (last - text < 3) continue;
        const char *children = skip_value(text + 1, last - 1);
        found->nodes[found->count++] = (node){.whole = between(at, last),
                                              .kind = between(at + 2, line - 1),
                                              .text = between(text + 1, children),
                                              .children = between(children, last - 1)};
    }
}

/* ---- Choosing ---- */

static const char EXPRESSIONS[] =
    "name int float str none true false ellipsis fstring tuple list set dict attr index slice call "
    "unary binary and or compare ifexp lambda comp walrus yield yieldfrom star dstar keyword";
static const char STATEMENTS[] =
    "expr assign augassign annassign del pass break continue return raise assert global nonlocal "
    "if while for with try def class import from";
static const char NUMBERS[] = "0 1 -1 2 3 -2 4 7 9 64 1000 65536 100000000 2147483647 -2147483648 "
                              "4294967296 9007199254740992 -9223372036854775808 0.5 1e30 1e999";

static uint32_t state;
static int below(int count) { return (int)(fuzz_random(&state) % (uint32_t)count); }

static span any_word(const char *words)
{
    const char *start = words + below((int)strlen(words) + 1);
    while (start > words && start[-1] != ' ') start--;
    return (span){start, (int)strcspn(start, " ")};
}

static bool is_among(const char *kinds, const node *n)
{
    char kind[MAX_NAME];
    snprintf(kind, sizeof kind, "%.*s", SPAN_FORMAT(n->kind));
    return km_word_index(kinds, kind) >= 0;
}

/* A node of one of these kinds if it finds one soon, and otherwise any. */
static const node *any_node(const tree *from, const char *kinds)
{
    const node *n = NULL;
    for (int i = 0; i < TRIES && !(n && is_among(kinds, n)); i++)
        n = &from->nodes[below(from->count)];
    return n;
}

/* Such as "np.zeros" or "list.pop". */
static span any_library_name(void)
{
    static const py_native *const TABLES[] = {km_py_numpy_products,     km_source_internal_natives,
                                              km_py_builtins,           km_py_container_methods,
                                              km_py_string_methods,     km_py_standard_library,
                                              km_py_record_classes,     km_py_numpy,
                                              km_py_tensor_natives,     km_py_control_flow,
                                              km_source_layer_natives,  km_source_stock_natives,
                                              km_source_model_natives,  km_source_variable_natives,
                                              km_source_config_natives, km_source_lambda_natives};
    const char *names = NULL;
    int seen = 0;
    for (int i = 0; i < KM_LENGTH(TABLES); i++)
        for (const py_native *row = TABLES[i]; row->names; row++)
            if (!below(++seen)) names = row->names;
    if (!below(4)) {
        KM_EACH_ROW (km_function, row, km_functions_role, names)
            if (!below(++seen)) names = row->names;
    }
    return any_word(names);
}

/* ---- Mutating. Each writes to `fresh`, and returns the text that this replaces. ---- */

static char fresh[MAX_TEXT];
#define WRITE(...) snprintf(fresh, sizeof fresh, __VA_ARGS__)

static span graft(const tree *into, const tree *from)
{
    const char *kinds = below(3) ? EXPRESSIONS : STATEMENTS;
    const node *donor = any_node(from, kinds);
    WRITE("%.*s", SPAN_FORMAT(donor->whole));
    return any_node(into, below(16) ? kinds : "")->whole;
}

static span insert(const tree *into, const tree *from)
{
    bool is_statement = below(2);
    const node *donor = any_node(from, is_statement ? STATEMENTS : EXPRESSIONS);
    const node *parent = any_node(into, is_statement ? "block" : "call tuple list");
    WRITE(",%.*s", SPAN_FORMAT(donor->whole));
    const char *at = parent->children.start, *end = at + parent->children.size;
    while (at < end && below(3)) at = skip_value(at + 1, end);
    return (span){at, 0};
}

static span drop_last_child(const tree *into, const tree *from)
{
    (void)from;
    const node *parent = any_node(into, below(4) ? "block call tuple list params" : "");
    const char *last = parent->children.start, *end = last + parent->children.size;
    for (const char *at = last; at < end; at = skip_value(at + 1, end)) last = at;
    fresh[0] = '\0';
    return between(last, end);
}

static span retag(const tree *into, const tree *from)
{
    (void)from;
    const char *kinds = below(2) ? EXPRESSIONS : STATEMENTS;
    span kind = any_word(kinds);
    WRITE("%.*s", SPAN_FORMAT(kind));
    return any_node(into, kinds)->kind;
}

static span borrow_text(const tree *into, const tree *from)
{
    static const char *const ALIKE[] = {"name param",       "attr def", "keyword param", "str",
                                        "binary augassign", "link",     "comp"};
    const char *kinds = ALIKE[below(KM_LENGTH(ALIKE))];
    const node *donor = any_node(from, kinds);
    WRITE("%.*s", SPAN_FORMAT(donor->text));
    return any_node(into, kinds)->text;
}

static span put_number(const tree *into, const tree *from)
{
    (void)from;
    span number = any_word(NUMBERS);
    bool is_float = strcspn(number.start, ".e") < (size_t)number.size;
    WRITE("[\"%s\",1,%.*s]", is_float ? "float" : "int", SPAN_FORMAT(number));
    return any_node(into, below(4) ? "int float" : EXPRESSIONS)->whole;
}

/* Passes an expression to a library's function or method, or lets that take a call's arguments. */
static span call_library(const tree *into, const tree *from)
{
    static char callee[MAX_TEXT / 2];
    char path[MAX_NAME];
    span name = any_library_name();
    snprintf(path, sizeof path, "%.*s", SPAN_FORMAT(name));
    const node *old = any_node(into, below(2) ? "call" : EXPRESSIONS);
    span other = any_node(from, EXPRESSIONS)->whole;

    char *word = strtok(path, ".");
    bool is_module = km_word_index("tf ops K np math keras functools itertools collections copy "
                                   "operator dataclasses activations builtins",
                                   word) >= 0;
    if (km_equal(word, "builtins")) word = strtok(NULL, ".");
    WRITE("[\"name\",1,\"%s\"]", word);
    if (!is_module) WRITE("%.*s", SPAN_FORMAT(old->whole));
    for (;;) {
        snprintf(callee, sizeof callee, "%s", fresh);
        if (!(word = strtok(NULL, "."))) break;
        WRITE("[\"attr\",1,\"%s\",%s]", word, callee);
    }

    const char *end = old->children.start + old->children.size;
    if (is_among("call", old) && old->children.size && below(2)) {
        span arguments = between(skip_value(old->children.start + 1, end), end);
        WRITE("[\"call\",1,null,%s%.*s]", callee, SPAN_FORMAT(arguments));
    } else if (is_module && below(2)) {
        WRITE("[\"call\",1,null,%s,%.*s,%.*s]", callee, SPAN_FORMAT(old->whole),
              SPAN_FORMAT(other));
    } else if (is_module || below(2)) {
        span argument = is_module ? old->whole : other;
        WRITE("[\"call\",1,null,%s,%.*s]", callee, SPAN_FORMAT(argument));
    } else {
        WRITE("[\"call\",1,null,%s]", callee);
    }
    return old->whole;
}

static size_t mutate(uint8_t *bytes, size_t size, size_t capacity, const fuzz_input *donor)
{
    static span (*const MUTATIONS[])(const tree *, const tree *) = {
        graft,       graft,      insert,     insert,       drop_last_child, retag,
        borrow_text, put_number, put_number, call_library, call_library,    call_library};
    static tree into, from;
    find_nodes(&into, bytes, size);
    find_nodes(&from, donor->bytes, donor->size);
    if (!into.count || !from.count) return size;
    span old = MUTATIONS[below(KM_LENGTH(MUTATIONS))](&into, &from);
    size_t length = strlen(fresh), at = (size_t)(old.start - (const char *)bytes);
    if (old.size < 0 || length == MAX_TEXT - 1 || size - old.size + length > capacity) return size;
    memmove(bytes + at + length, bytes + at + old.size, size - at - old.size);
    memcpy(bytes + at, fresh, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return size - old.size + length;
}

/* Changing bytes seldom leaves a tree, so every mutation works on nodes. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    state = seed;
    return mutate(bytes, size, capacity, &(fuzz_input){bytes, size});
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t capacity, unsigned seed)
{
    if (size > capacity) return 0;
    state = seed;
    memcpy(out, bytes, size);
    return mutate(out, size, capacity, &(fuzz_input){other, other_size});
}
