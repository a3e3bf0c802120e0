/* Regular expressions and case. An input is a line of pattern, a line of rewrite, and the text. */
#include "base/regex.h"
#include "base/error.h"
#include "base/unicode.h"
#include "fuzz/harness.h"

#include <string.h>

enum { LONGEST_PART = 400 };

static const km_string *next_part(km_arena *arena, fuzz_input *rest, bool is_line)
{
    const uint8_t *end = is_line && rest->size ? memchr(rest->bytes, '\n', rest->size) : NULL;
    size_t length = end ? (size_t)(end - rest->bytes) : rest->size, used = length + (end != NULL);
    if (length > LONGEST_PART) length = LONGEST_PART;
    km_string *part = km_arena_take(arena, sizeof *part + length + 1, 1);
    part->length = (uint32_t)length;
    if (length) memcpy(part->bytes, rest->bytes, length);
    *rest = (fuzz_input){rest->bytes + used, rest->size - used};
    return part;
}

void fuzz(const fuzz_input *input)
{
    km_arena *arena = fuzz_reader().arena;
    fuzz_input rest = *input, whole_match = {(const uint8_t *)"\\0", 2};
    const km_string *pattern = next_part(arena, &rest, true);
    const km_string *rewrite = next_part(arena, &rest, true);
    const km_string *text = next_part(arena, &rest, false);
    km_matcher *matcher = km_new_matcher(arena, km_compile_regex(arena, pattern));
    km_matches_whole(matcher, text);
    km_text out = {.arena = arena};
    km_add_rewritten(&out, matcher, text, next_part(arena, &whole_match, false), true);
    require(out.length == text->length && !memcmp(out.data, text->bytes, out.length),
            "rewriting each match as itself changes nothing");
    km_add_in_case(&out, text->bytes, text->length, text->length & 1);
    km_add_rewritten(&out, matcher, text, rewrite, true);
    km_undo();
}
