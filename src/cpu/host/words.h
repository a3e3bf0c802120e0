/* Standardising and splitting text as TensorFlow does: bytes outside ASCII stay as they are. */
#pragma once

#include "cpu/jobs.h"
#include "ir/host.h"

static inline bool km_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
km_token km_stripped(km_token text); /* of the spaces at both ends */

/* Words with a space after each, so that an n-gram is one run of bytes. */
typedef struct {
    char *bytes;
    uint32_t *starts; /* of each word, and of the one that would follow */
    int count;
} km_words;

/* Room for the words of any `width` neighbouring strings in `texts`, until the plan runs again. */
km_words km_words_for(km_job *job, const km_value *texts, int width);

/* Replaces `words` with those of the `width` strings from element `first` on. */
void km_read_words(km_words *words, const km_word_rules *rules, const km_value *texts, int first,
                   int width);

static inline km_token km_ngram(const km_words *words, int first, int length)
{
    uint32_t start = words->starts[first];
    return (km_token){words->bytes + start, words->starts[first + length] - start - 1};
}
