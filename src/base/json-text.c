/*
 * JSON as text. cJSON reads a rewritten copy, in which each number that it would refuse or change
 * is a string with a mark in front; those become numbers again afterwards.
 */
#include "base/json.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* No UTF-8 holds these bytes. */
#define NUMBER_MARK '\xC1'
#define NUL_LEAD '\xC0'

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_in_word(char c)
{
    return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '-' || c == '+' || c == '.';
}

/* The code unit of the \uXXXX at `at`, or -1. */
static int escaped_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = (at[i] | 32) - 'a';
        if (!is_digit(at[i]) && (letter < 0 || letter > 5)) return -1;
        unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : letter + 10);
    }
    return unit;
}

typedef struct {
    km_text text;
    const char *copied, *end;
} rewriting;

static void replace(rewriting *r, const char *at, size_t length, const char *with)
{
    km_text_add(&r->text, r->copied, (size_t)(at - r->copied));
    km_text_format(&r->text, "%s", with);
    r->copied = at + length;
}

/* `at` is just inside the opening quote. Returns the place after the closing one. */
static const char *rewrite_string(rewriting *r, const char *at)
{
    while (at < r->end && *at != '"') {
        if (*at != '\\') {
            if (*at == NUMBER_MARK || *at == NUL_LEAD || !*at) replace(r, at, 1, "\xEF\xBF\xBD");
            at++;
            continue;
        }
        int unit = escaped_unit(at, r->end);
        if (unit >> 10 == 0x36 && escaped_unit(at + 6, r->end) >> 10 == 0x37) {
            at += 6;
        } else if (unit >> 11 == 0x1B) { /* half a surrogate pair, which Python allows */
            char half[] = {'\xED', (char)(0x80 | (unit >> 6 & 63)), (char)(0x80 | (unit & 63)), 0};
            replace(r, at, 6, half);
        } else if (unit == 0) {
            replace(r, at, 6, "\xC0\x80");
        }
        at += unit >= 0 ? 6 : 1 + (at + 1 < r->end);
    }
    return at < r->end ? at + 1 : at;
}

static bool is_special_number(const char *word, size_t length)
{
    const char *end = word + length;
    word += *word == '-';
    if (word == end) return false;
    if (!is_digit(*word)) return *word == 'N' || *word == 'I';
    if (end - word > 2 && end[-2] == '.' && end[-1] == '0') return true;
    const char *at = word;
    while (at < end && is_digit(*at)) at++;
    return at == end && end - word > 15;
}

static void rewrite(rewriting *r)
{
    for (const char *at = r->copied; at < r->end;) {
        const char *start = at++;
        if (*start == '"') at = rewrite_string(r, at);
        if (!is_in_word(*start)) continue;
        while (at < r->end && is_in_word(*at)) at++;
        if (!is_special_number(start, (size_t)(at - start))) continue;
        replace(r, start, 0, "\"\xC1");
        replace(r, at, 0, "\"");
    }
}

static bool read_number(cJSON *json, char *word)
{
    int special = km_word_index("NaN Infinity -Infinity", word);
    char *end = word;
    double value = special < 0 ? km_parse_number(word, &end) : special ? INFINITY : NAN;
    if (special < 0 && (end == word || *end)) return false;
    json->type = cJSON_Number;
    json->child = NULL;
    json->valuedouble = special == 2 ? -value : value;
    json->valuestring = NULL;
    json->valueint = INT32_MAX;
    if (special >= 0 || km_ends_with(word, ".0"))
        km_json_mark_float(json);
    else if (fabs(value) >= 0x1p53)
        json->valuestring = word;
    return true;
}

/* The digits of a number in the form that write_number() falls back on. */
static char *spelled_number(const cJSON *json)
{
    if (!km_equal(km_json_string(json, "class_name"), "__numpy__")) return NULL;
    const cJSON *config = km_json_get(json, "config");
    return km_json_get(config, "spelled") ? (char *)km_json_string(config, "value") : NULL;
}

/* cJSON's nesting limit bounds the recursion. */
static bool restore_numbers(cJSON *json)
{
    if (json->string && *json->string == NUMBER_MARK) return false;
    if (cJSON_IsString(json) && *json->valuestring == NUMBER_MARK)
        return read_number(json, json->valuestring + 1);
    if (!json->child) return true;
    char *spelled = spelled_number(json);
    if (spelled) return read_number(json, spelled);
    for (cJSON *item = json->child; item; item = item->next)
        if (!restore_numbers(item)) return false;
    return true;
}

static km_arena *parsing_arena;
static void *take(size_t size) { return km_arena_take(parsing_arena, 1, size); }
static void leave(void *block) { (void)block; }

/* The build gives cJSON this for realloc(), which only its printer calls and no module needs. */
void *km_json_never_resize(void *block, size_t size)
{
    (void)block, (void)size;
    return NULL;
}

cJSON *km_json_parse(km_arena *arena, const char *text, size_t length, const char *what)
{
    rewriting r = {{.arena = km_arena_deferred()}, text, text + length};
    rewrite(&r);
    if (r.text.length) {
        replace(&r, r.end, 0, "");
        text = r.text.data;
        length = r.text.length;
    }
    parsing_arena = arena;
    cJSON_InitHooks(&(cJSON_Hooks){take, leave});
    const char *stop = text, *end = text + length;
    cJSON *json = cJSON_ParseWithLengthOpts(text, length, &stop, false);
    while (json && stop < end && (unsigned char)*stop <= ' ') stop++;
    if (!json || stop < end) {
        char near[25] = {0};
        if (stop < end) memcpy(near, stop, end - stop < 24 ? (size_t)(end - stop) : 24);
        km_fail(KM_BAD_FILE,
                "%s is not valid JSON: it is damaged, incomplete or nested too deeply "
                "near %q",
                what, near);
    }
    if (!restore_numbers(json)) km_fail(KM_BAD_FILE, "%s is not valid JSON: a bad number", what);
    km_undo();
    return json;
}

static int hex_digit(int value) { return value < 10 ? '0' + value : 'a' + value - 10; }

void km_json_write_string(km_text *text, const char *bytes, size_t length)
{
    size_t copied = 0;
    km_text_add(text, "\"", 1);
    for (size_t at = 0; at < length; at++) {
        int c = (unsigned char)bytes[at];
        bool is_nul = bytes[at] == NUL_LEAD && at + 1 < length && bytes[at + 1] == '\x80';
        if (c >= ' ' && c != '"' && c != '\\' && !is_nul) continue;
        km_text_add(text, bytes + copied, at - copied);
        if (is_nul) c = 0;
        km_text_format(text, "\\u00%c%c", hex_digit(c >> 4), hex_digit(c & 15));
        at += is_nul;
        copied = at + 1;
    }
    km_text_add(text, bytes + copied, length - copied);
    km_text_add(text, "\"", 1);
}

/*
 * JSON.stringify would lose infinities, NaN and long integers. The first become numbers that are
 * infinite as float32, and the others take a form that Keras 3's calls and we read back.
 */
static void write_number(km_text *text, const cJSON *json)
{
    double value = json->valuedouble;
    if (!isnan(value) && !json->valuestring) {
        km_text_format(text, "%g", isinf(value) ? copysign(1e308, value) : value);
        return;
    }
    km_text_format(text,
                   "{\"class_name\":\"__numpy__\",\"config\":{\"value\":\"%s\",\"dtype\":\"%s\","
                   "\"spelled\":true}}",
                   json->valuestring ? json->valuestring : "NaN",
                   km_json_is_float(json) ? "float64" : "int64");
}

void km_json_write(km_text *text, const cJSON *json)
{
    bool is_object = cJSON_IsObject(json);
    if (is_object || cJSON_IsArray(json)) {
        km_text_add(text, is_object ? "{" : "[", 1);
        for (const cJSON *item = json->child; item; item = item->next) {
            if (is_object) {
                km_json_write_string(text, item->string, strlen(item->string));
                km_text_add(text, ":", 1);
            }
            km_json_write(text, item);
            if (item->next) km_text_add(text, ",", 1);
        }
        km_text_add(text, is_object ? "}" : "]", 1);
    } else if (cJSON_IsString(json)) {
        km_json_write_string(text, json->valuestring, strlen(json->valuestring));
    } else if (cJSON_IsNumber(json)) {
        write_number(text, json);
    } else {
        km_text_format(text, cJSON_IsTrue(json) ? "true" : cJSON_IsFalse(json) ? "false" : "null");
    }
}
