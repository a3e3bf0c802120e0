#include "base/regex-syntax.h"

#include "base/error.h"
#include "base/unicode.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 1000, DEEPEST = 200, MOST_RANGES = 1 << 20 };
enum { IGNORES_CASE = 1, HAS_LINES = 2, DOT_TAKES_NEWLINE = 4, IS_LAZY = 8 };

typedef struct {
    km_arena *arena;
    const char *text, *at, *end; /* a NUL follows the end */
    unsigned flags;
    int depth, groups, range_count;
} parser;

static _Noreturn void refuse(const parser *in, const char *problem)
{
    km_fail(KM_BAD_CONFIG, "the regular expression %q has %s, near byte %d", in->text, problem,
            (int)(in->at - in->text));
}

static bool take(parser *in, const char *word)
{
    if (!km_starts_with(in->at, word)) return false;
    in->at += strlen(word);
    return true;
}

static bool is_one_of(char c, const char *choices) { return c && strchr(choices, c); }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

/* ---- Sets of characters ---- */

bool km_set_holds(const km_character_set *set, int character)
{
    int low = 0;
    for (int high = set->count; low < high;) {
        int middle = (low + high) / 2;
        if (character < set->bounds[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low & 1;
}

/* Pairs of bounds in any order, until merged() makes a set of them. */
typedef struct {
    parser *in;
    km_text pairs;
    km_character_set known;
} ranges;

static ranges no_ranges(parser *in) { return (ranges){in, {.arena = in->arena}}; }

static void add_range(void *context, int first, int last)
{
    ranges *to = context;
    if (++to->in->range_count > MOST_RANGES) refuse(to->in, "too many classes of characters");
    km_text_add(&to->pairs, (const char *)(int[]){first, last + 1}, 2 * sizeof(int));
}

static int by_start(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static km_character_set merged(ranges *from)
{
    int *bounds = (int *)from->pairs.data, total = (int)(from->pairs.length / sizeof(int));
    if (total) qsort(bounds, total / 2, 2 * sizeof(int), by_start);
    int count = 0;
    for (int i = 0; i < total; i += 2) {
        if (!count || bounds[i] > bounds[count - 1]) {
            bounds[count++] = bounds[i];
            bounds[count++] = bounds[i + 1];
        } else if (bounds[i + 1] > bounds[count - 1]) {
            bounds[count - 1] = bounds[i + 1];
        }
    }
    from->pairs.length = count * sizeof(int);
    return (km_character_set){bounds, count};
}

static void add_lowest_case(void *context, int character, int lowest)
{
    if (km_set_holds(&((ranges *)context)->known, character)) add_range(context, lowest, lowest);
}

static void add_other_case(void *context, int character, int lowest)
{
    if (km_set_holds(&((ranges *)context)->known, lowest)) add_range(context, character, character);
}

/* Case is ignored before a class is negated, so that (?i)[^k] does not match "K". */
static void add_class(ranges *to, ranges *from, bool is_negated)
{
    for (int pass = 0; pass < 2 && from->in->flags & IGNORES_CASE; pass++) {
        from->known = merged(from);
        km_visit_case_pairs(pass ? add_other_case : add_lowest_case, from);
    }
    km_character_set set = merged(from);
    for (int i = -is_negated; i < set.count; i += 2) {
        int first = i < 0 ? 0 : set.bounds[i];
        int last = i + 1 < set.count ? set.bounds[i + 1] - 1 : KM_LAST_CHARACTER;
        if (first <= last) add_range(to, first, last);
    }
}

/* `name` is as "alpha" or "d". */
static void add_ascii_class(ranges *to, const char *name, bool is_negated)
{
    static km_word_pairs ENDS = {
        {"d", "09"},           {"s", "\t\n\f\r  "},
        {"w", "09AZ__az"},     {"alnum", "09AZaz"},
        {"alpha", "AZaz"},     {"ascii", "\1\177"},
        {"blank", "\t\t  "},   {"cntrl", "\1\37\177\177"},
        {"digit", "09"},       {"graph", "!~"},
        {"lower", "az"},       {"print", " ~"},
        {"punct", "!/:@[`{~"}, {"space", "\t\r  "},
        {"upper", "AZ"},       {"word", "09AZ__az"},
        {"xdigit", "09AFaf"},  {0},
    };
    const char *ends = km_translate(ENDS, name);
    if (!ends) refuse(to->in, "an unknown class of characters");
    ranges own = no_ranges(to->in);
    /* \1 stands in for the NUL that a C string cannot hold. */
    for (; *ends; ends += 2) add_range(&own, ends[0] == 1 ? 0 : ends[0], ends[1]);
    add_class(to, &own, is_negated);
}

static const char *name_before(parser *in, const char *closing)
{
    const char *start = in->at, *end = strstr(start, closing);
    if (!end) refuse(in, "a name that is not closed");
    in->at = end + strlen(closing);
    return km_arena_copy(in->arena, start, end - start);
}

static void add_unicode_class(ranges *to, bool is_negated)
{
    parser *in = to->in;
    if (in->at == in->end) refuse(in, "no name after \\p");
    const char *name = take(in, "{") ? name_before(in, "}") : km_arena_copy(in->arena, in->at++, 1);
    bool has_caret = *name == '^';
    name += has_caret;
    ranges own = no_ranges(in);
    if (km_equal(name, "Any"))
        add_range(&own, 0, KM_LAST_CHARACTER);
    else if (!km_visit_characters(name, add_range, &own))
        km_fail(KM_UNSUPPORTED, "the regular expression %q has the unsupported Unicode class %q",
                in->text, name);
    add_class(to, &own, is_negated != has_caret);
}

/* Reads \d, \pL or the like, if one comes next. */
static bool take_class_escape(ranges *to)
{
    parser *in = to->in;
    if (*in->at != '\\' || !is_one_of(in->at[1], "dDsSwWpP")) return false;
    char letter = in->at[1], name[] = {(char)(letter | 32), 0};
    in->at += 2;
    if (*name == 'p')
        add_unicode_class(to, letter != *name);
    else
        add_ascii_class(to, name, letter != *name);
    return true;
}

/* ---- Single characters ---- */

static int plain_character(parser *in)
{
    int character = km_read_character(&in->at, in->end);
    if (character == KM_NO_CHARACTER) refuse(in, "bytes that are not UTF-8");
    return character;
}

static int hex_digit(parser *in)
{
    char c = *in->at;
    if (!is_digit(c) && !is_one_of(c, "abcdefABCDEF")) refuse(in, "a bad \\x escape");
    in->at++;
    return is_digit(c) ? c - '0' : (c | 32) - 'a' + 10;
}

static int hex_character(parser *in)
{
    bool is_braced = take(in, "{");
    int character = hex_digit(in);
    if (!is_braced) return character * 16 + hex_digit(in);
    while (!take(in, "}")) {
        character = character * 16 + hex_digit(in);
        if (character > KM_LAST_CHARACTER) refuse(in, "a bad \\x escape");
    }
    return character;
}

static bool is_octal(char c) { return c >= '0' && c <= '7'; }

static int next_character(parser *in)
{
    static const char LETTERS[] = "afnrtv";
    if (in->at == in->end) refuse(in, "a [ that is not closed");
    if (!take(in, "\\")) return plain_character(in);
    if (in->at == in->end) refuse(in, "a backslash at its end");
    char c = *in->at++;
    if (c == 'x') return hex_character(in);
    if (is_one_of(c, LETTERS)) return "\a\f\n\r\t\v"[strchr(LETTERS, c) - LETTERS];
    if (c == '0' || (is_octal(c) && is_octal(*in->at))) {
        int character = c - '0';
        for (int i = 0; i < 2 && is_octal(*in->at); i++)
            character = character * 8 + *in->at++ - '0';
        return character;
    }
    if (is_digit(c)) refuse(in, "a backreference, which RE2 lacks");
    if (is_letter(c) || c & 0x80)
        refuse(in, km_format(in->arena, "the unsupported escape %q",
                             (char[]){'\\', c & 0x80 ? '?' : c, 0}));
    return c;
}

/* ---- The tree ---- */

static km_pattern *node(parser *in, km_pattern fields)
{
    return km_arena_copy(in->arena, &fields, sizeof fields);
}

static km_pattern *around(parser *in, km_pattern fields, km_pattern *part)
{
    km_list_add(in->arena, &fields.parts, part);
    fields.may_be_empty |= part->may_be_empty;
    return node(in, fields);
}

static km_pattern *one_of(ranges *from, bool is_negated)
{
    ranges all = no_ranges(from->in);
    add_class(&all, from, is_negated);
    return node(from->in, (km_pattern){KM_ONE_OF, .set = merged(&all)});
}

static km_pattern *literal(parser *in, int character, bool is_negated)
{
    ranges own = no_ranges(in);
    if (character != KM_NO_CHARACTER) add_range(&own, character, character);
    return one_of(&own, is_negated);
}

static km_pattern *bracketed(parser *in)
{
    ranges own = no_ranges(in);
    bool is_negated = take(in, "^");
    do {
        if (km_starts_with(in->at, "[:") && strstr(in->at + 2, ":]")) {
            in->at += 2;
            bool has_caret = take(in, "^");
            const char *name = name_before(in, ":]");
            add_ascii_class(&own, strlen(name) > 1 ? name : "", has_caret);
        } else if (!take_class_escape(&own)) {
            int first = next_character(in);
            int last = !km_starts_with(in->at, "-]") && take(in, "-") ? next_character(in) : first;
            if (last < first) refuse(in, "a range that runs backwards");
            add_range(&own, first, last);
        }
    } while (!take(in, "]"));
    return one_of(&own, is_negated);
}

static km_pattern *alternatives(parser *in);

/* Reads the "i-s" of "(?i-s:" or "(?i-s)". */
static void read_flags(parser *in)
{
    static const char LETTERS[] = "imsU";
    for (bool clears = false; !is_one_of(*in->at, ":)") || in->at[-1] == '-'; in->at++) {
        if (*in->at == '-' && !clears) {
            clears = true;
            continue;
        }
        if (!is_one_of(*in->at, LETTERS)) refuse(in, "a lookaround or flag that RE2 lacks");
        unsigned flag = 1U << (strchr(LETTERS, *in->at) - LETTERS);
        in->flags = clears ? in->flags & ~flag : in->flags | flag;
    }
}

/* NULL for one that only sets flags, which last until the group around it ends. */
static km_pattern *group(parser *in)
{
    unsigned outer_flags = in->flags;
    bool looks_behind = km_starts_with(in->at, "?<=") || km_starts_with(in->at, "?<!");
    bool is_named = !looks_behind && (take(in, "?P<") || take(in, "?<"));
    if (is_named && !*name_before(in, ">")) refuse(in, "an empty name");
    int number = is_named || !take(in, "?") ? ++in->groups : 0;
    if (!number) read_flags(in);
    if (!number && *in->at++ == ')') return NULL;

    if (++in->depth > DEEPEST) refuse(in, "groups nested too deeply");
    km_pattern *inside = alternatives(in);
    if (!take(in, ")")) refuse(in, "a ( that is not closed");
    in->depth--;
    in->flags = outer_flags;
    return number ? around(in, (km_pattern){KM_CAPTURED, .group = number}, inside) : inside;
}

static km_pattern *atom(parser *in)
{
    static const char *const PLACES[] = {
        [KM_TEXT_START] = "\\A", [KM_TEXT_END] = "\\z",  [KM_LINE_START] = "^",
        [KM_LINE_END] = "$",     [KM_WORD_EDGE] = "\\b", [KM_NO_WORD_EDGE] = "\\B"};
    for (km_place place = 0; place < KM_LENGTH(PLACES); place++) {
        if (!take(in, PLACES[place])) continue;
        if (place == KM_LINE_START && !(in->flags & HAS_LINES)) place = KM_TEXT_START;
        if (place == KM_LINE_END && !(in->flags & HAS_LINES)) place = KM_TEXT_END;
        return node(in, (km_pattern){KM_AT_PLACE, .place = place, .may_be_empty = true});
    }
    if (take(in, "(")) return group(in);
    if (take(in, "[")) return bracketed(in);
    if (take(in, "."))
        return literal(in, in->flags & DOT_TAKES_NEWLINE ? KM_NO_CHARACTER : '\n', true);
    ranges own = no_ranges(in);
    return take_class_escape(&own) ? one_of(&own, false) : literal(in, next_character(in), false);
}

/* RE2 takes no leading zero, and at most nine digits. */
static bool take_count(parser *in, int *count)
{
    size_t digits = strspn(in->at, "0123456789");
    if (!digits || digits > 9 || (digits > 1 && *in->at == '0')) return false;
    for (*count = 0; digits--;) *count = *count * 10 + *in->at++ - '0';
    return true;
}

/* Reads *, +, ? or {n,m}. Any other brace is an ordinary character. */
static bool take_repetition(parser *in, km_pattern *repeated)
{
    const char *start = in->at;
    *repeated =
        (km_pattern){KM_REPEATED, .least = *start == '+', .most = *start == '?' ? 1 : KM_UNBOUNDED};
    if (is_one_of(*start, "*+?")) {
        in->at++;
    } else {
        bool is_counted = take(in, "{") && take_count(in, &repeated->least);
        if (is_counted && !take(in, ","))
            repeated->most = repeated->least;
        else if (is_counted && *in->at != '}')
            is_counted = take_count(in, &repeated->most);
        if (!is_counted || !take(in, "}")) {
            in->at = start;
            return false;
        }
    }
    int largest = repeated->most == KM_UNBOUNDED ? repeated->least : repeated->most;
    if (largest < repeated->least || largest > MOST_REPEATS) refuse(in, "a bad count of repeats");
    repeated->is_lazy = take(in, "?") != !!(in->flags & IS_LAZY);
    repeated->may_be_empty = !repeated->least;
    return true;
}

static km_pattern *sequence(parser *in)
{
    km_pattern all = {KM_IN_TURN, .may_be_empty = true}, repeated;
    for (bool may_repeat = false; in->at < in->end && !is_one_of(*in->at, "|)");) {
        if (take_repetition(in, &repeated)) {
            if (!may_repeat) refuse(in, "a repetition of nothing, or of another");
            void **last = &all.parts.items[all.parts.count - 1];
            *last = around(in, repeated, *last);
            may_repeat = false;
        } else if (take(in, "\\Q")) {
            for (; in->at < in->end && !take(in, "\\E"); may_repeat = true)
                km_list_add(in->arena, &all.parts, literal(in, plain_character(in), false));
        } else {
            km_pattern *part = atom(in);
            if (part) km_list_add(in->arena, &all.parts, part);
            may_repeat |= part != NULL;
        }
    }
    KM_EACH (km_pattern, part, all.parts) all.may_be_empty &= part->may_be_empty;
    return node(in, all);
}

static km_pattern *alternatives(parser *in)
{
    km_pattern any = {KM_ALTERNATIVES};
    do {
        km_pattern *part = sequence(in);
        km_list_add(in->arena, &any.parts, part);
        any.may_be_empty |= part->may_be_empty;
    } while (take(in, "|"));
    return node(in, any);
}

km_pattern *km_parse_pattern(km_arena *arena, const km_string *text, int *group_count)
{
    if (text->length > KM_LONGEST_PATTERN)
        km_fail(KM_LIMIT, "the regular expression %q is longer than the limit of %d bytes",
                text->bytes, KM_LONGEST_PATTERN);
    parser in = {arena, text->bytes, text->bytes, text->bytes + text->length};
    km_pattern *pattern = alternatives(&in);
    if (in.at < in.end) refuse(&in, "a ) that closes nothing");
    *group_count = in.groups;
    return pattern;
}
