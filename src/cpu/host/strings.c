/* The step for strings, and those of its operations that edit or measure one string. */
#include "cpu/host/strings.h"

#include "base/hashes.h"
#include "base/unicode.h"
#include "cpu/host/words.h"
#include "ir/sparse.h"

#include <string.h>

/* An earlier plan counted the pieces, and a custom layer may have given it other strings. */
static _Noreturn void refuse_count(void)
{
    km_fail(KM_BAD_INPUT, "its strings changed after their pieces were counted");
}

/* Returns whether to write the next result, at `written - 1`. */
static bool add_result(km_string_run *run)
{
    if (++run->written > run->room && !run->how->counts) refuse_count();
    return !run->how->counts;
}

void km_give_bytes(km_string_run *run, const char *bytes, size_t length)
{
    if (!add_result(run)) return;
    km_string *string = km_job_string(run->job, length);
    if (length) memcpy(string->bytes, bytes, length);
    ((const km_string **)run->job->outputs[0]->data)[run->written - 1] = string;
}

void km_give_text(km_string_run *run)
{
    km_give_bytes(run, run->text.data, run->text.length);
    run->text.length = 0;
}

void km_give_integer(km_string_run *run, int64_t integer)
{
    km_value *out = run->job->outputs[0];
    if (add_result(run)) km_store_integer(out->dtype, out->data, run->written - 1, integer);
}

void km_refuse_row(const km_string_run *run, const char *format)
{
    km_refuse_token(KM_BAD_INPUT, format, km_token_of(km_row_string(run)), KM_STRING);
}

static int64_t integer_at(const km_value *x, int index)
{
    return km_load_integer(x->dtype, x->data, index);
}

static void change_case(km_string_run *run)
{
    const km_string *x = km_row_string(run);
    bool is_upper = run->how->op == KM_UPPER_CASE;
    if (run->how->is_unicode) {
        /* TensorFlow hands ICU a C string, which ends at a NUL. */
        km_add_in_case(&run->text, x->bytes, strlen(x->bytes), is_upper);
    } else {
        km_text_add(&run->text, x->bytes, x->length);
        char first = is_upper ? 'a' : 'A';
        for (char *c = run->text.data; c < run->text.data + x->length; c++)
            if (*c >= first && *c <= first + 25) *c ^= 'a' ^ 'A';
    }
    km_give_text(run);
}

static void strip(km_string_run *run)
{
    km_token rest = km_stripped(km_token_of(km_row_string(run)));
    km_give_bytes(run, rest.bytes, rest.length);
}

static int64_t length_of(const km_string *x, bool is_unicode)
{
    int64_t length = x->length;
    for (uint32_t i = 0; is_unicode && i < x->length; i++)
        length -= km_continues_character(x->bytes[i]);
    return length;
}

static void measure(km_string_run *run)
{
    km_give_integer(run, length_of(km_row_string(run), run->how->is_unicode));
}

/* The byte that is `count` units after `at`, or the end. */
static uint32_t moved(const km_string *x, uint32_t at, int64_t count, bool is_unicode)
{
    if (!is_unicode) return count < 0 || count > x->length - at ? x->length : at + (uint32_t)count;
    for (; count > 0 && at < x->length; count--)
        for (at++; km_continues_character(x->bytes[at]);) at++;
    return at;
}

static void substring(km_string_run *run)
{
    const km_string *x = km_row_string(run);
    bool is_unicode = run->how->is_unicode;
    int64_t position = integer_at(run->job->inputs[1], run->row), length = length_of(x, is_unicode);
    if (position < -length || position > length)
        km_refuse_row(run, km_format(run->arena, "position %l is outside %%s", position));
    uint32_t start = moved(x, 0, position < 0 ? position + length : position, is_unicode);
    uint32_t end = moved(x, start, integer_at(run->job->inputs[2], run->row), is_unicode);
    km_give_bytes(run, x->bytes + start, end - start);
}

static km_matcher *matcher_of(km_string_run *run)
{
    if (run->matcher) return run->matcher;
    const km_regex *regex = *(km_regex **)run->job->prepared;
    if (!regex) regex = km_compile_regex(run->arena, km_string_at(run->job->inputs[1], 0));
    return run->matcher = km_new_matcher(run->arena, regex);
}

static void match(km_string_run *run)
{
    km_give_integer(run, km_matches_whole(matcher_of(run), km_row_string(run)));
}

static void rewrite(km_string_run *run)
{
    km_add_rewritten(&run->text, matcher_of(run), km_row_string(run),
                     km_string_at(run->job->inputs[2], 0), run->how->is_global);
    km_give_text(run);
}

static void murmur_bucket(km_string_run *run)
{
    const km_string *x = km_row_string(run);
    uint64_t buckets = integer_at(run->job->inputs[1], 0);
    km_give_integer(run, (int64_t)(km_murmur_hash(x->bytes, x->length) % buckets));
}

static void prepare_strings(km_program *p, km_job *job)
{
    km_string_op op = ((const km_string_work *)job->attributes)->op;
    if ((op == KM_MATCH || op == KM_REWRITE) && job->inputs[1]->is_constant)
        *(km_regex **)job->prepared = km_compile_regex(p->arena, km_string_at(job->inputs[1], 0));
}

static void run_strings(km_job *job)
{
    static void (*const FOR_ROW[])(km_string_run *) = {
        [KM_PRINT] = km_print_row,
        [KM_READ_NUMBER] = km_read_number_in_row,
        [KM_LOWER_CASE] = change_case,
        [KM_UPPER_CASE] = change_case,
        [KM_STRIP] = strip,
        [KM_MEASURE] = measure,
        [KM_SUBSTRING] = substring,
        [KM_MATCH] = match,
        [KM_REWRITE] = rewrite,
        [KM_TO_BASE64] = km_row_to_base64,
        [KM_FROM_BASE64] = km_row_from_base64,
        [KM_MURMUR_BUCKET] = murmur_bucket,
        [KM_JOIN] = km_join_row,
        [KM_ENCODE_UTF8] = km_encode_row,
        [KM_CUT] = km_cut_row,
        [KM_DECODE_UTF8] = km_decode_row,
        [KM_NGRAMS] = km_make_row_ngrams,
        [KM_RAW_BYTES] = km_copy_row_bytes,
    };
    km_string_run run = {.job = job, .how = job->attributes, .arena = km_arena_deferred()};
    run.text.arena = run.arena;
    run.room = km_count(job->outputs[0]);
    km_string_op op = run.how->op;
    int rows = km_count(op == KM_JOIN ? job->outputs[0] : job->inputs[0]);
    if ((op == KM_JOIN || op == KM_ENCODE_UTF8 || op == KM_NGRAMS) && job->inputs[1]) {
        run.splits = km_checked_splits(job->inputs[1], km_count(job->inputs[0]));
        rows = km_count(job->inputs[1]) - 1;
    }
    int64_t *counted = run.how->counts ? job->outputs[0]->data : NULL;
    if (counted) counted[0] = 0;
    for (; run.row < rows; run.row++) {
        FOR_ROW[op](&run);
        if (counted) counted[run.row + 1] = run.written;
    }
    if (op >= KM_CUT && !counted && run.written < run.room) refuse_count();
    km_undo();
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_STRINGS, run_strings, prepare_strings, sizeof(km_regex *)},
    {0},
};
const km_feature km_cpu_strings = {km_cpu_role, PRIMITIVES};
