/*
 * Matching backtracks, but tries no instruction twice at one position. What failed for one match is
 * remembered for the next, so even replacing every match takes time linear in the text.
 */
#include "base/regex.h"

#include "base/error.h"
#include "base/regex-syntax.h"
#include "base/unicode.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 100000, MOST_STATES = 1 << 28, NOWHERE = -1 };
enum { USED_GROUPS = 10 }; /* a rewrite names \0 to \9 */

typedef struct {
    enum { TAKE, CHECK, SAVE, FORK, JUMP, ACCEPT } op;
    int next, other; /* where a FORK goes first and second */
    const km_pattern *pattern;
    int slot;  /* that a SAVE writes */
    int state; /* from 1, where paths meet: only those instructions need remembering */
} instruction;

struct km_regex {
    instruction *code;
    int count, groups, states;
    bool starts_with[256]; /* whether a match may begin at that byte */
};

/* ---- Compiling. With no `code` yet, it only counts. ---- */

typedef struct {
    km_regex *regex;
    int work;
} compiler;

static int emit(compiler *c, instruction step)
{
    km_regex *regex = c->regex;
    step.next = regex->count + 1;
    if (regex->code) regex->code[regex->count] = step;
    return regex->count++;
}

static void aim(compiler *c, int at, int first, int second, bool swaps)
{
    if (!c->regex->code) return;
    c->regex->code[at].next = swaps ? second : first;
    c->regex->code[at].other = swaps ? first : second;
}

static void compile(compiler *c, const km_pattern *pattern);

/* Instructions that wait for the end of what is being compiled are chained through `slot`. */
static int earlier_in_chain(const compiler *c, int at)
{
    return c->regex->code ? c->regex->code[at].slot : NOWHERE;
}

static void compile_alternatives(compiler *c, const km_list *parts)
{
    int jump = NOWHERE;
    for (int i = 0; i < parts->count - 1; i++) {
        int fork = emit(c, (instruction){FORK});
        compile(c, parts->items[i]);
        jump = emit(c, (instruction){JUMP, .slot = jump});
        aim(c, fork, fork + 1, jump + 1, false);
    }
    compile(c, parts->items[parts->count - 1]);
    for (; jump != NOWHERE; jump = earlier_in_chain(c, jump))
        aim(c, jump, c->regex->count, 0, false);
}

static void compile_loop(compiler *c, const km_pattern *part, bool is_optional, bool is_lazy)
{
    int entry = is_optional ? emit(c, (instruction){FORK}) : NOWHERE, start = c->regex->count;
    compile(c, part);
    /* As in RE2, x* is (x+)? where x may be empty. */
    bool returns_to_entry = is_optional && !part->may_be_empty;
    int last = emit(c, (instruction){returns_to_entry ? JUMP : FORK});
    aim(c, last, returns_to_entry ? entry : start, last + 1, is_lazy && !returns_to_entry);
    if (is_optional) aim(c, entry, start, last + 1, is_lazy);
}

static void compile_repeats(compiler *c, const km_pattern *pattern)
{
    const km_pattern *part = pattern->parts.items[0];
    bool loops = pattern->most == KM_UNBOUNDED;
    for (int i = loops; i < pattern->least; i++) compile(c, part);
    if (loops) compile_loop(c, part, !pattern->least, pattern->is_lazy);
    int fork = NOWHERE;
    for (int i = pattern->least; i < pattern->most; i++) {
        fork = emit(c, (instruction){FORK, .slot = fork});
        compile(c, part);
    }
    for (; fork != NOWHERE; fork = earlier_in_chain(c, fork))
        aim(c, fork, fork + 1, c->regex->count, pattern->is_lazy);
}

static void compile(compiler *c, const km_pattern *pattern)
{
    if (++c->work > MOST_INSTRUCTIONS)
        km_fail(KM_LIMIT,
                "a regular expression has more than the limit of %d parts, with its repeats",
                MOST_INSTRUCTIONS);
    bool saves = pattern->kind == KM_CAPTURED && pattern->group < USED_GROUPS;
    if (saves) emit(c, (instruction){SAVE, .slot = 2 * pattern->group});
    switch (pattern->kind) {
    case KM_ONE_OF: emit(c, (instruction){TAKE, .pattern = pattern}); break;
    case KM_AT_PLACE: emit(c, (instruction){CHECK, .pattern = pattern}); break;
    case KM_ALTERNATIVES: compile_alternatives(c, &pattern->parts); break;
    case KM_REPEATED: compile_repeats(c, pattern); break;
    default: KM_EACH (km_pattern, part, pattern->parts) compile(c, part);
    }
    if (saves) emit(c, (instruction){SAVE, .slot = 2 * pattern->group + 1});
}

static void number_states(km_arena *arena, km_regex *regex)
{
    int *entries = KM_ARRAY(arena, int, regex->count + 1);
    entries[0] = 1;
    for (const instruction *step = regex->code; step->op != ACCEPT; step++) {
        entries[step->next]++;
        if (step->op == FORK) entries[step->other]++;
    }
    for (int i = 0; i < regex->count; i++)
        if (entries[i] > 1) regex->code[i].state = ++regex->states;
}

/* Returns whether what follows `pattern` may also be at the start. */
static bool mark_first_bytes(bool *bytes, const km_pattern *pattern)
{
    const km_character_set *set = &pattern->set;
    for (int byte = 0; set->count && byte < 256; byte++)
        bytes[byte] |= byte < 0x80 ? km_set_holds(set, byte) : set->bounds[set->count - 1] > 0x80;
    KM_EACH (km_pattern, part, pattern->parts)
        if (!mark_first_bytes(bytes, part) && pattern->kind == KM_IN_TURN) break;
    return pattern->may_be_empty;
}

km_regex *km_compile_regex(km_arena *arena, const km_string *pattern)
{
    km_regex *regex = KM_NEW(arena, km_regex);
    const km_pattern *tree = km_parse_pattern(arena, pattern, &regex->groups);
    compile(&(compiler){regex}, tree);
    regex->code = KM_ARRAY(arena, instruction, regex->count + 1);
    regex->count = 0;
    compiler writing = {regex};
    compile(&writing, tree);
    emit(&writing, (instruction){ACCEPT});
    number_states(arena, regex);
    if (mark_first_bytes(regex->starts_with, tree))
        memset(regex->starts_with, true, sizeof regex->starts_with);
    return regex;
}

/* ---- Matching ---- */

/* Where to go on from after a failure; or, if `instruction` is negative, a slot to put back. */
typedef struct {
    int instruction, position;
} choice;

struct km_matcher {
    const km_regex *regex;
    km_arena *arena;
    const km_string *text;
    uint8_t *tried; /* a bit for each state, in `row_bytes` for each position */
    size_t row_bytes, tried_room;
    choice *choices;
    size_t choice_count, choice_room;
    int slots[2 * USED_GROUPS]; /* where each group starts and ends */
};

km_matcher *km_new_matcher(km_arena *arena, const km_regex *regex)
{
    km_matcher *m = KM_NEW(arena, km_matcher);
    *m = (km_matcher){.regex = regex, .arena = arena, .row_bytes = (regex->states + 7) / 8};
    return m;
}

static void begin_text(km_matcher *m, const km_string *text)
{
    uint64_t bytes = ((uint64_t)text->length + 1) * m->row_bytes;
    if (bytes > MOST_STATES / 8)
        km_fail(KM_LIMIT,
                "a text of %l bytes is too long for its regular expression; the limit is %d",
                (int64_t)text->length, MOST_STATES / 8 / (int)m->row_bytes - 1);
    if (bytes >= m->tried_room)
        m->tried = km_arena_take(m->arena, m->tried_room = 2 * bytes + 1, 1);
    memset(m->tried, 0, bytes);
    m->text = text;
}

static void remember(km_matcher *m, choice next)
{
    if (m->choice_count == m->choice_room) {
        choice *larger = KM_ARRAY(m->arena, choice, 2 * (uint64_t)m->choice_room + 16);
        if (m->choice_count) memcpy(larger, m->choices, m->choice_count * sizeof next);
        m->choices = larger;
        m->choice_room = 2 * m->choice_room + 16;
    }
    m->choices[m->choice_count++] = next;
}

static bool is_word_byte(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

static bool is_at(const km_string *text, int at, km_place place)
{
    switch (place) {
    case KM_TEXT_START: return at == 0;
    case KM_TEXT_END: return at == text->length;
    case KM_LINE_START: return at == 0 || text->bytes[at - 1] == '\n';
    case KM_LINE_END: return at == text->length || text->bytes[at] == '\n';
    default: break;
    }
    bool is_edge = (at > 0 && is_word_byte(text->bytes[at - 1])) != is_word_byte(text->bytes[at]);
    return is_edge == (place == KM_WORD_EDGE);
}

/* The position after the character at `at`. Bytes that are not UTF-8 are in no set. */
static int after_character(const km_string *text, int at, const km_character_set *set)
{
    if (at == text->length) return NOWHERE;
    const char *next = text->bytes + at;
    int character = km_read_character(&next, text->bytes + text->length);
    bool fits = set ? km_set_holds(set, character) : character != KM_NO_CHARACTER;
    return fits ? (int)(next - text->bytes) : NOWHERE;
}

/* Follows one path, and notes the others. Returns where it ends in a match. */
static int follow(km_matcher *m, choice from)
{
    const instruction *step = &m->regex->code[from.instruction];
    for (int at = from.position; at != NOWHERE; step = &m->regex->code[step->next]) {
        if (step->state) {
            uint8_t *byte = &m->tried[at * m->row_bytes + (step->state - 1) / 8];
            int bit = 1 << (step->state - 1) % 8;
            if (*byte & bit) break;
            *byte |= bit;
        }
        switch (step->op) {
        case TAKE: at = after_character(m->text, at, &step->pattern->set); break;
        case CHECK: at = is_at(m->text, at, step->pattern->place) ? at : NOWHERE; break;
        case FORK: remember(m, (choice){step->other, at}); break;
        case SAVE:
            remember(m, (choice){-step->slot, m->slots[step->slot]});
            m->slots[step->slot] = at;
            break;
        case JUMP: break;
        case ACCEPT: return at;
        }
    }
    return NOWHERE;
}

static bool matches_from(km_matcher *m, int start, bool to_end)
{
    memset(m->slots, NOWHERE, sizeof m->slots);
    m->slots[0] = start;
    m->choice_count = 0;
    remember(m, (choice){0, start});
    while (m->choice_count) {
        choice next = m->choices[--m->choice_count];
        if (next.instruction < 0) {
            m->slots[-next.instruction] = next.position;
            continue;
        }
        int end = m->slots[1] = follow(m, next);
        if (to_end ? end == m->text->length : end != NOWHERE) return true;
    }
    return false;
}

bool km_matches_whole(km_matcher *matcher, const km_string *text)
{
    begin_text(matcher, text);
    return matches_from(matcher, 0, true);
}

static bool search(km_matcher *m, int start)
{
    for (; start <= m->text->length; start++) {
        if (!m->regex->starts_with[(uint8_t)m->text->bytes[start]]) continue;
        if (!matches_from(m, start, false)) continue;
        /* The path that matched did not fail, and the next search starts where it ended. */
        memset(m->tried + m->slots[1] * m->row_bytes, 0, m->row_bytes);
        return true;
    }
    return false;
}

/* ---- Rewriting ---- */

static int highest_group(const km_string *rewrite)
{
    int highest = 0;
    for (const char *at = rewrite->bytes; at < rewrite->bytes + rewrite->length; at++) {
        if (*at != '\\' || *++at == '\\') continue;
        if (*at < '0' || *at > '9')
            km_fail(KM_BAD_CONFIG,
                    "the rewrite %q has a backslash before neither a digit nor another",
                    rewrite->bytes);
        if (*at - '0' > highest) highest = *at - '0';
    }
    return highest;
}

void km_check_rewrite(const km_string *rewrite) { highest_group(rewrite); }

static void add_rewrite(km_text *out, const km_matcher *m, const km_string *rewrite)
{
    for (const char *at = rewrite->bytes; at < rewrite->bytes + rewrite->length; at++) {
        if (*at != '\\' || *++at == '\\') {
            km_text_add(out, at, 1);
            continue;
        }
        const int *group = &m->slots[2 * (ptrdiff_t)(*at - '0')];
        if (group[0] != NOWHERE) km_text_add(out, m->text->bytes + group[0], group[1] - group[0]);
    }
}

void km_add_rewritten(km_text *out, km_matcher *matcher, const km_string *text,
                      const km_string *rewrite, bool is_global)
{
    begin_text(matcher, text);
    /* RE2 changes nothing if the rewrite names a group that the pattern lacks. */
    bool goes_on = highest_group(rewrite) <= matcher->regex->groups;
    int copied = 0;
    for (int start = 0, last_end = NOWHERE; goes_on && search(matcher, start);) {
        if (matcher->slots[1] == last_end) { /* an empty match may not touch the one before */
            int next = after_character(text, start, NULL);
            start = next == NOWHERE ? start + 1 : next;
            continue;
        }
        km_text_add(out, text->bytes + copied, matcher->slots[0] - copied);
        add_rewrite(out, matcher, rewrite);
        copied = start = last_end = matcher->slots[1];
        goes_on = is_global;
    }
    km_text_add(out, text->bytes + copied, text->length - copied);
}
