#include "cpu/host/words.h"

#include "base/unicode.h"

km_words km_words_for(km_job *job, const km_value *texts, int width)
{
    /* At worst each byte is a word, and each string one more. */
    int64_t most = 0;
    for (int first = 0, count = km_count(texts); first < count; first += width) {
        int64_t words = width;
        for (int i = 0; i < width; i++) words += (int64_t)km_token_at(texts, first + i).length;
        if (words > most) most = words;
    }
    int starts_bytes = km_size((most + 1) * (int64_t)sizeof(uint32_t));
    char *room = km_job_string(job, km_size(starts_bytes + 2 * most))->bytes;
    return (km_words){.bytes = room + starts_bytes, .starts = (uint32_t *)room};
}

km_token km_stripped(km_token text)
{
    while (text.length && km_is_space(text.bytes[text.length - 1])) text.length--;
    for (; text.length && km_is_space(*text.bytes); text.length--) text.bytes++;
    return text;
}

static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

static bool is_punctuation(char c)
{
    return c > ' ' && c <= '~' && !is_upper(c) && !(c >= 'a' && c <= 'z') &&
           !(c >= '0' && c <= '9');
}

/* Closes the word that ends at `end`, and returns where the next one starts. */
static uint32_t end_word(km_words *words, uint32_t end)
{
    words->bytes[end] = ' ';
    words->starts[++words->count] = end + 1;
    return end + 1;
}

static void add_words(km_words *words, const km_word_rules *rules, km_token text)
{
    uint32_t end = words->starts[words->count];
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        if (rules->strips_punctuation && is_punctuation(c)) continue;
        bool is_gap = rules->split == KM_AT_WHITESPACE && km_is_space(c);
        bool breaks = is_gap || (rules->split == KM_AT_CHARACTERS && !km_continues_character(c));
        if (breaks && end > words->starts[words->count]) end = end_word(words, end);
        if (!is_gap) words->bytes[end++] = (char)(rules->lowers && is_upper(c) ? c - 'A' + 'a' : c);
    }
    if (rules->split == KM_UNSPLIT || end > words->starts[words->count]) end_word(words, end);
}

void km_read_words(km_words *words, const km_word_rules *rules, const km_value *texts, int first,
                   int width)
{
    words->count = 0;
    words->starts[0] = 0;
    for (int i = 0; i < width; i++) add_words(words, rules, km_token_at(texts, first + i));
}
