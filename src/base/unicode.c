#include "base/unicode.h"

#include <string.h>

/* `count` characters, `step` apart, that all move by one distance. */
typedef struct {
    int first;
    uint8_t count, step;
    int distance;
} shift;

typedef struct {
    uint16_t character, replacement[3];
} expansion;

/* Runs cover all characters in order. Each is its length, and then these bits of value. */
enum { VALUE_BITS = 5, VALUE_MASK = 31 };
enum { UNCASED, CASED, IGNORED_BY_CASE };

#include "base/unicode-tables.h"

int km_read_character(const char **at, const char *end)
{
    int lead = (uint8_t) * (*at)++;
    if (lead < 0x80) return lead;
    if (lead < 0xC2 || lead > 0xF4) return KM_NO_CHARACTER;
    int following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    int character = lead & (0x3F >> following);
    /* The second byte rules out long forms, surrogates, and what lies past the last character. */
    int low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    int high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (; following--; low = 0x80, high = 0xBF) {
        if (*at == end || (uint8_t) * *at < low || (uint8_t) * *at > high) return KM_NO_CHARACTER;
        character = character << 6 | (*(*at)++ & 0x3F);
    }
    return character;
}

void km_add_character(km_text *text, int character)
{
    int length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    char bytes[4];
    for (int i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 63));
    bytes[0] = (char)(length == 1 ? character : 0xFF00 >> length | character);
    km_text_add(text, bytes, length);
}

/* ---- Case ---- */

static int shifted(const shift *shifts, int count, int character)
{
    for (; count > 1; count -= count / 2)
        if (shifts[count / 2].first <= character) shifts += count / 2;
    int offset = character - shifts->first;
    bool moves = offset >= 0 && offset % shifts->step == 0 && offset / shifts->step < shifts->count;
    return moves ? character + shifts->distance : character;
}

static void add_changed(km_text *text, int character, bool is_upper)
{
    const expansion *longer = is_upper ? UPPER_EXPANSIONS : LOWER_EXPANSIONS;
    const expansion *end =
        longer + (is_upper ? KM_LENGTH(UPPER_EXPANSIONS) : KM_LENGTH(LOWER_EXPANSIONS));
    while (longer < end && longer->character < character) longer++;
    if (longer < end && longer->character == character) {
        for (int i = 0; i < 3 && longer->replacement[i]; i++)
            km_add_character(text, longer->replacement[i]);
        return;
    }
    km_add_character(text, is_upper ? shifted(UPPER_SHIFTS, KM_LENGTH(UPPER_SHIFTS), character)
                                    : shifted(LOWER_SHIFTS, KM_LENGTH(LOWER_SHIFTS), character));
}

static int casing_of(int character)
{
    const uint32_t *run = CASING_RUNS;
    for (; character >= (int)(*run >> VALUE_BITS); run++) character -= (int)(*run >> VALUE_BITS);
    return (int)(*run & VALUE_MASK);
}

static bool cased_follows(const char *at, const char *end)
{
    int casing = IGNORED_BY_CASE;
    while (at < end && casing == IGNORED_BY_CASE) casing = casing_of(km_read_character(&at, end));
    return casing == CASED;
}

static bool cased_precedes(const char *start, const char *at)
{
    int casing = IGNORED_BY_CASE;
    while (at > start && casing == IGNORED_BY_CASE) {
        const char *end = at--;
        while (at > start && km_continues_character(*at)) at--;
        const char *next = at;
        int character = km_read_character(&next, end);
        casing = next == end ? casing_of(character) : UNCASED;
    }
    return casing == CASED;
}

void km_add_in_case(km_text *text, const char *bytes, size_t length, bool is_upper)
{
    enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };
    for (const char *at = bytes, *end = bytes + length; at < end;) {
        const char *start = at;
        int character = km_read_character(&at, end);
        if (character == KM_NO_CHARACTER) character = KM_REPLACEMENT_CHARACTER;
        if (character == CAPITAL_SIGMA && cased_precedes(bytes, start) && !cased_follows(at, end))
            character = FINAL_SIGMA;
        add_changed(text, character, is_upper);
    }
}

void km_visit_case_pairs(km_character_visitor visit, void *context)
{
    for (const shift *row = FOLD_SHIFTS; row < FOLD_SHIFTS + KM_LENGTH(FOLD_SHIFTS); row++)
        for (int i = 0, character = row->first; i < row->count; i++, character += row->step)
            visit(context, character, character + row->distance);
}

/* ---- Classes ---- */

/* A bit for the value of each of `names` that is `name`, or that begins with that one letter. */
static uint32_t values_named(const char *names, const char *name, bool by_letter)
{
    uint32_t values = 1U << (km_word_index(names, name) + 1) & ~1U;
    for (size_t at = 0; by_letter && at < strlen(names); at += 3)
        if (names[at] == *name) values |= 2U << at / 3;
    return values;
}

bool km_visit_characters(const char *name, km_character_visitor visit, void *context)
{
    bool is_category = strlen(name) <= 2;
    uint32_t values =
        values_named(is_category ? CATEGORY_NAMES : SCRIPT_NAMES, name, strlen(name) == 1);
    const uint32_t *run = is_category ? CATEGORY_RUNS : SCRIPT_RUNS;
    for (int first = 0; first <= KM_LAST_CHARACTER; run++) {
        int next = first + (int)(*run >> VALUE_BITS);
        if (values >> (*run & VALUE_MASK) & 1) visit(context, first, next - 1);
        first = next;
    }
    return values;
}
