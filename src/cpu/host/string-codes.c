/* Strings to and from numbers, base64, characters and bytes. */
#include "base/base64.h"
#include "base/unicode.h"
#include "cpu/host/strings.h"
#include "cpu/host/words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

void km_print_row(km_string_run *run)
{
    const km_value *x = run->job->inputs[0];
    const char *format = run->how->format;
    char digits[2 * KM_WIDEST_NUMBER];
    int length = x->dtype == KM_FLOAT32
                     ? snprintf(digits, sizeof digits, format, ((const float *)x->data)[run->row])
                     : snprintf(digits, sizeof digits, format,
                                (long long)km_load_integer(x->dtype, x->data, run->row));
    km_give_bytes(run, digits, length);
}

/* `digits` has no sign. */
static bool read_float(const char *digits, double *number)
{
    bool is_infinite = !strcasecmp(digits, "inf") || !strcasecmp(digits, "infinity");
    *number = is_infinite ? INFINITY : NAN;
    if (is_infinite || !strcasecmp(digits, "nan")) return true;
    if (strchr("+-", *digits)) return false;
    char *end = NULL;
    *number = km_parse_number(digits, &end);
    return !*end;
}

static bool read_integer(const char *digits, bool is_negative, km_dtype dtype, int64_t *integer)
{
    if (!*digits || (is_negative && km_is_unsigned(dtype))) return false;
    for (*integer = 0; *digits >= '0' && *digits <= '9'; digits++)
        if (__builtin_mul_overflow(*integer, 10, integer) ||
            __builtin_add_overflow(*integer, is_negative ? '0' - *digits : *digits - '0', integer))
            return false;
    int64_t stored = 0;
    km_store_integer(dtype, &stored, 0, *integer);
    return !*digits && km_load_integer(dtype, &stored, 0) == *integer;
}

void km_read_number_in_row(km_string_run *run)
{
    km_value *out = run->job->outputs[0];
    km_token word = km_stripped(km_token_of(km_row_string(run)));
    run->text.length = 0;
    km_text_add(&run->text, word.bytes, word.length);
    bool is_negative = *word.bytes == '-';
    const char *digits = run->text.data + (is_negative || *word.bytes == '+');
    double number = 0;
    int64_t integer = 0;
    bool is_valid =
        strlen(run->text.data) == word.length &&
        (out->dtype == KM_FLOAT32 ? read_float(digits, &number)
                                  : read_integer(digits, is_negative, out->dtype, &integer));
    if (!is_valid) km_refuse_row(run, km_format(run->arena, "%%s is not a decimal %T", out->dtype));
    if (out->dtype == KM_FLOAT32)
        ((float *)out->data)[run->row] = (float)(is_negative ? -number : number);
    else
        km_give_integer(run, integer);
}

/* TensorFlow's base64 is the one for URLs. */
static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

void km_row_to_base64(km_string_run *run)
{
    const km_string *x = km_row_string(run);
    for (uint64_t bit = 0; bit < 8 * (uint64_t)x->length; bit += 6) {
        const uint8_t *pair = (const uint8_t *)x->bytes + bit / 8;
        km_text_add(&run->text, &DIGITS[(pair[0] << 8 | pair[1]) >> (10 - bit % 8) & 63], 1);
    }
    if (run->how->is_padded) km_text_add(&run->text, "===", -run->text.length % 4);
    km_give_text(run);
}

void km_row_from_base64(km_string_run *run)
{
    const km_string *x = km_row_string(run);
    size_t digits = strspn(x->bytes, DIGITS), padding = strspn(x->bytes + digits, "="), size = 0;
    if (digits + padding != x->length || digits % 4 == 1 || (padding && padding != -digits % 4))
        km_refuse_row(run, "%s is not base64 with the digits - and _");
    char *usual = km_arena_copy(run->arena, x->bytes, digits);
    for (char *c = usual; *c; c++) *c = (char)(*c == '-' ? '+' : *c == '_' ? '/' : *c);
    const uint8_t *bytes = km_decode_base64(run->arena, usual, &size);
    km_give_bytes(run, (const char *)bytes, size);
}

static bool is_surrogate(int code) { return code >= 0xD800 && code <= 0xDFFF; }
static bool is_code_point(int code) { return code >= 0 && code <= KM_LAST_CHARACTER; }

static bool is_character(int code)
{
    bool is_noncharacter = (code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFE) == 0xFFFE;
    return is_code_point(code) && !is_surrogate(code) && !is_noncharacter;
}

/* To ignore a bad code is, in TensorFlow, to keep what ICU can make of it. */
void km_encode_row(km_string_run *run)
{
    const int32_t *codes = run->job->inputs[0]->data;
    for (int64_t i = run->splits[run->row]; i < run->splits[run->row + 1]; i++) {
        int code = codes[i];
        if (!is_character(code)) {
            if (run->how->coding.bad == KM_REFUSES_BAD)
                km_fail(KM_BAD_INPUT, "%d is not a Unicode character", code);
            if (run->how->coding.bad == KM_REPLACES_BAD) code = run->how->coding.replacement;
        }
        if (is_code_point(code))
            km_add_character(&run->text, is_surrogate(code) ? KM_REPLACEMENT_CHARACTER : code);
    }
    km_give_text(run);
}

void km_decode_row(km_string_run *run)
{
    const km_string *x = km_row_string(run);
    for (const char *at = x->bytes, *end = at + x->length; at < end;) {
        int64_t offset = at - x->bytes;
        int code = km_read_character(&at, end);
        if (code == KM_NO_CHARACTER && run->how->coding.bad == KM_REFUSES_BAD)
            km_refuse_row(run, "%s is not UTF-8");
        if (code == KM_NO_CHARACTER || (code < ' ' && run->how->coding.controls_are_bad)) {
            if (run->how->coding.bad == KM_DROPS_BAD) continue;
            code = run->how->coding.replacement;
        }
        km_give_integer(run, code);
        if (!run->how->counts) ((int64_t *)run->job->outputs[1]->data)[run->written - 1] = offset;
    }
}

void km_copy_row_bytes(km_string_run *run)
{
    size_t length = km_dim(run->job->outputs[0], -1);
    if (km_row_string(run)->length != length)
        km_refuse_row(run, "%s is not as long as the other strings, or as whole numbers are");
    memcpy((char *)run->job->outputs[0]->data + run->row * length, km_row_string(run)->bytes,
           length);
}
