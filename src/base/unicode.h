/* UTF-8, and what TensorFlow knows of each character. */
#pragma once

#include "base/text.h"

enum { KM_LAST_CHARACTER = 0x10FFFF, KM_REPLACEMENT_CHARACTER = 0xFFFD, KM_NO_CHARACTER = -1 };

static inline bool km_continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/*
 * Reads the character at `*at`, which is before `end`, and moves past it. What is not UTF-8 gives
 * KM_NO_CHARACTER, once for each longest run of bytes that could have begun a character.
 */
int km_read_character(const char **at, const char *end);
void km_add_character(km_text *text, int character);

/* As ICU does with no locale, so "ß" becomes "SS", and a word ends in "ς". */
void km_add_in_case(km_text *text, const char *bytes, size_t length, bool is_upper);

/* Told of the characters from `first` to `last`, or of a pair of them. */
typedef void (*km_character_visitor)(void *context, int first, int last);

/* Visits the ranges of a category, as "Lu" or "L", or of a script. False for any other name. */
bool km_visit_characters(const char *name, km_character_visitor visit, void *context);

/* Visits each character with the lowest one that differs from it only in case, if there is one. */
void km_visit_case_pairs(km_character_visitor visit, void *context);
