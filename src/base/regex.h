/*
 * RE2's regular expressions, on UTF-8. RE2 itself is C++, and as wasm is larger than all of kerasm;
 * the small C libraries either backtrack without bound or follow POSIX, which picks other matches.
 */
#pragma once

#include "base/text.h"

typedef struct km_regex km_regex;

/* Fails, showing the pattern, if RE2 would, or if it uses syntax that is not supported. */
km_regex *km_compile_regex(km_arena *arena, const km_string *pattern);

/* Fails unless each backslash in `rewrite` is before another, or before a digit. */
void km_check_rewrite(const km_string *rewrite);

/* Finds matches in one text after another, and keeps its memory between them. */
typedef struct km_matcher km_matcher;
km_matcher *km_new_matcher(km_arena *arena, const km_regex *regex);

bool km_matches_whole(km_matcher *matcher, const km_string *text);

/* Adds `text` to `out`, with its first match or all of them rewritten. */
void km_add_rewritten(km_text *out, km_matcher *matcher, const km_string *text,
                      const km_string *rewrite, bool is_global);
