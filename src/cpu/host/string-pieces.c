/* Cutting strings into pieces, and joining pieces. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem */

#include "cpu/host/strings.h"
#include "cpu/host/words.h"

#include <string.h>

static void add_string(km_string_run *run, const km_string *string)
{
    km_text_add(&run->text, string->bytes, string->length);
}

void km_join_row(km_string_run *run)
{
    const km_value *x = run->job->inputs[0];
    int first = run->splits ? (int)run->splits[run->row] : run->row * km_dim(x, -1);
    int end = run->splits ? (int)run->splits[run->row + 1] : first + km_dim(x, -1);
    for (int i = first; i < end; i++) {
        bool is_first = run->how->starts_late ? !run->text.length : i == first;
        if (!is_first) add_string(run, km_string_at(run->job->inputs[2], 0));
        add_string(run, km_string_at(x, i));
    }
    km_give_text(run);
}

static void cut_at_bytes(km_string_run *run, const char *at, const char *end, km_token delimiters)
{
    if (at == end) return;
    for (const char *start = at; at <= end; at++) {
        if (!delimiters.length) {
            if (at < end) km_give_bytes(run, at, 1);
        } else if (at == end || memchr(delimiters.bytes, *at, delimiters.length)) {
            if (at > start || !run->how->cutting.skips_empty) km_give_bytes(run, start, at - start);
            start = at + 1;
        }
    }
}

/* The NUL after a string is no space, so it ends the loops that skip them. */
static void cut_at_spaces(km_string_run *run, const char *at, const char *end)
{
    int most = run->how->cutting.most_cuts, cuts = 0;
    while (most && km_is_space(*at)) at++;
    for (; cuts != most && at < end; cuts++) {
        const char *start = at;
        while (at < end && !km_is_space(*at)) at++;
        km_give_bytes(run, start, at - start);
        while (km_is_space(*at)) at++;
    }
    if (cuts == most) km_give_bytes(run, at, end - at);
}

static void cut_at_word(km_string_run *run, const char *at, const char *end, km_token word)
{
    for (int cuts = 0; cuts != run->how->cutting.most_cuts; cuts++) {
        const char *found = memmem(at, end - at, word.bytes, word.length);
        if (!found) break;
        km_give_bytes(run, at, found - at);
        at = found + word.length;
    }
    km_give_bytes(run, at, end - at);
}

void km_cut_row(km_string_run *run)
{
    const char *start = km_row_string(run)->bytes, *end = start + km_row_string(run)->length;
    km_token separator = km_token_at(run->job->inputs[1], 0);
    if (run->how->cutting.at_any_byte)
        cut_at_bytes(run, start, end, separator);
    else if (separator.length)
        cut_at_word(run, start, end, separator);
    else
        cut_at_spaces(run, start, end);
}

enum { WORDS, SPLITS, SEPARATOR, LEFT_PAD, RIGHT_PAD, SIZES };

/* Each run of `size` in the row's `length` words, with `padding` at both ends. */
static void add_ngrams(km_string_run *run, int64_t length, int64_t size, int64_t padding)
{
    km_value *const *inputs = run->job->inputs;
    int64_t count = length + 2 * padding - size + 1;
    if (run->how->counts) {
        run->written += count > 0 ? count : 0;
        return;
    }
    for (int64_t first = -padding; first < count - padding; first++) {
        for (int64_t at = first; at < first + size; at++) {
            if (at > first) add_string(run, km_string_at(inputs[SEPARATOR], 0));
            bool is_word = at >= 0 && at < length;
            add_string(run, is_word ? km_string_at(inputs[WORDS], (int)(run->splits[run->row] + at))
                                    : km_string_at(inputs[at < 0 ? LEFT_PAD : RIGHT_PAD], 0));
        }
        km_give_text(run);
    }
}

void km_make_row_ngrams(km_string_run *run)
{
    /* With no words in any row, TensorFlow makes nothing of the padding either. */
    if (!km_count(run->job->inputs[WORDS])) return;
    const km_value *sizes = run->job->inputs[SIZES];
    int64_t length = run->splits[run->row + 1] - run->splits[run->row], before = run->written;
    int padding = run->how->ngrams.padding;
    for (int i = 0; i < km_count(sizes); i++) {
        int size = ((const int32_t *)sizes->data)[i];
        add_ngrams(run, length, size, padding < 0 ? size - 1 : km_min(padding, size - 1));
    }
    padding = km_max(padding, 0);
    if (run->how->ngrams.keeps_short && length && run->written == before)
        add_ngrams(run, length, length + 2 * (int64_t)padding, padding);
}
