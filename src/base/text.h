/* Building text, without the C library's large printf. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>

/* Grows in `arena`. With no arena it fills the given buffer and drops the rest. */
typedef struct {
    km_arena *arena;
    char *data; /* NUL-terminated once anything was added */
    size_t length, capacity;
} km_text;

void km_text_add(km_text *text, const char *bytes, size_t length);

/*
 * %s string, %c character, %d int, %l int64_t, %g double (shortest form that reads back),
 * %q string from a file or caller (quoted, cut when long, control characters escaped),
 * %p the same without the quotes, %S const km_shape * as [null, 3], %T km_dtype,
 * %% a percent sign.
 */
void km_text_format(km_text *text, const char *format, ...);
void km_text_format_list(km_text *text, const char *format, va_list arguments);
char *km_format(km_arena *arena, const char *format, ...);

bool km_equal(const char *first, const char *second); /* false when either is NULL */
bool km_starts_with(const char *text, const char *prefix);
bool km_ends_with(const char *text, const char *suffix);

/* The position of `word` among the space-separated `words`, or -1. */
int km_word_index(const char *words, const char *word);

/* The second of the pair that starts with `word`, or NULL. The pairs end with an empty one. */
typedef const char *const km_word_pairs[][2];
const char *km_translate(km_word_pairs pairs, const char *word);

/* strtod, with the hard cases left to the host. The build points cJSON at it. */
double km_parse_number(const char *text, char **end);
