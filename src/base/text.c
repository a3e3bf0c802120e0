#include "base/text.h"

#include "base/host.h"
#include "base/shape.h"

#include <string.h>

enum { NUMBER_BYTES = 32, LONGEST_QUOTE = 200 };

#ifdef __wasm__
/* JavaScript converts numbers exactly, and the C library's code for it is 15 KB. */
KM_IMPORT(parseNumber) double host_parse_number(const char *text, size_t length);
KM_IMPORT(printNumber) void host_print_number(double number, char *digits);
#else
#include <stdio.h>
#include <stdlib.h>

static double host_parse_number(const char *text, size_t length)
{
    char digits[512] = "";
    memcpy(digits, text, length < sizeof digits ? length : sizeof digits - 1);
    return strtod(digits, NULL);
}

static void host_print_number(double number, char *digits)
{
    for (int precision = 15; precision <= 17; precision++) {
        (void)snprintf(digits, NUMBER_BYTES, "%.*g", precision, number);
        if (strtod(digits, NULL) == number) return;
    }
}
#endif

void km_text_add(km_text *text, const char *bytes, size_t length)
{
    uint64_t needed = (uint64_t)text->length + length + 1;
    if (needed > text->capacity && text->arena) {
        char *larger = km_arena_take(text->arena, 2 * needed, 1);
        if (text->length) memcpy(larger, text->data, text->length);
        text->data = larger;
        text->capacity = (size_t)(2 * needed);
    } else if (needed > text->capacity) {
        if (!text->capacity) return;
        length = text->capacity - text->length - 1;
    }
    if (length) memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = 0;
}

static void add_string(km_text *text, const char *string)
{
    km_text_add(text, string, strlen(string));
}

static void add_integer(km_text *text, int64_t integer)
{
    char digits[NUMBER_BYTES];
    size_t at = sizeof digits;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do {
        digits[--at] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (integer < 0) digits[--at] = '-';
    km_text_add(text, digits + at, sizeof digits - at);
}

/* Control characters, the C1 ones too, could drive a terminal. */
static void add_escaped(km_text *text, const char *string)
{
    const unsigned char *bytes = (const unsigned char *)(string ? string : "");
    for (size_t at = 0; bytes[at]; at++) {
        if (at >= LONGEST_QUOTE && (bytes[at] & 0xc0) != 0x80) {
            add_string(text, "...");
            return;
        }
        bool is_c1 = bytes[at] == 0xc2 && (bytes[at + 1] & 0xe0) == 0x80;
        at += is_c1;
        if (is_c1 || bytes[at] < ' ' || bytes[at] == 0x7f) {
            const char *hex = "0123456789abcdef";
            char escape[] = {'\\', 'x', hex[bytes[at] >> 4], hex[bytes[at] & 15]};
            km_text_add(text, escape, sizeof escape);
        } else {
            km_text_add(text, string + at, 1);
        }
    }
}

static void add_shape(km_text *text, const km_shape *shape)
{
    add_string(text, "[");
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis) add_string(text, ", ");
        if (shape->dims[axis] == KM_UNKNOWN)
            add_string(text, "null");
        else
            add_integer(text, shape->dims[axis]);
    }
    add_string(text, "]");
}

void km_text_format_list(km_text *text, const char *format, va_list arguments)
{
    km_text_add(text, "", 0);
    for (; *format; format++) {
        if (*format != '%' || !format[1]) {
            km_text_add(text, format, 1);
            continue;
        }
        char digits[NUMBER_BYTES] = "";
        const char *string = digits;
        switch (*++format) {
        case 's': string = va_arg(arguments, const char *); break;
        case 'T': string = km_dtype_name((km_dtype)va_arg(arguments, int)); break;
        case 'c': digits[0] = (char)va_arg(arguments, int); break;
        case 'g': host_print_number(va_arg(arguments, double), digits); break;
        case 'd': add_integer(text, (int64_t)va_arg(arguments, int)); break;
        case 'l': add_integer(text, va_arg(arguments, int64_t)); break;
        case 'S': add_shape(text, va_arg(arguments, const km_shape *)); break;
        case 'p': add_escaped(text, va_arg(arguments, const char *)); break;
        case 'q':
            add_string(text, "\"");
            add_escaped(text, va_arg(arguments, const char *));
            string = "\"";
            break;
        default: digits[0] = *format;
        }
        add_string(text, string ? string : "null");
    }
}

void km_text_format(km_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    km_text_format_list(text, format, arguments);
    va_end(arguments);
}

char *km_format(km_arena *arena, const char *format, ...)
{
    km_text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    km_text_format_list(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

bool km_equal(const char *first, const char *second)
{
    return first && second && !strcmp(first, second);
}

bool km_starts_with(const char *text, const char *prefix)
{
    return text && !strncmp(text, prefix, strlen(prefix));
}

bool km_ends_with(const char *text, const char *suffix)
{
    if (!text) return false;
    size_t length = strlen(text);
    size_t wanted = strlen(suffix);
    return length >= wanted && !strcmp(text + length - wanted, suffix);
}

int km_word_index(const char *words, const char *word)
{
    if (!words || !word) return -1;
    for (int index = 0; *words; index++) {
        size_t at = 0;
        while (words[at] != ' ' && words[at] && words[at] == word[at]) at++;
        if (!word[at] && (!words[at] || words[at] == ' ')) return index;
        words += at;
        while (*words && *words != ' ') words++;
        if (*words) words++;
    }
    return -1;
}

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

double km_parse_number(const char *text, char **end)
{
    const char *at = text + (*text == '-' || *text == '+');
    double whole = 0;
    double scale = 1;
    int digits = 0;
    for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
            continue;
        }
        whole = whole * 10 + (*at - '0');
        if (fraction) scale *= 10;
        digits++;
    }
    /* Up to 15 digits both numbers are exact, so one division rounds correctly. */
    bool is_simple = digits <= 15;
    if (digits && (*at | 32) == 'e' && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        for (at += 2; is_digit(*at);) at++;
        is_simple = false;
    }
    if (end) *end = (char *)(digits ? at : text);
    if (!is_simple) return host_parse_number(text, at - text);
    return (*text == '-' ? -whole : whole) / scale;
}

const char *km_translate(km_word_pairs pairs, const char *word)
{
    while ((*pairs)[0] && !km_equal((*pairs)[0], word)) pairs++;
    return (*pairs)[1];
}
