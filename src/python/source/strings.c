/* The methods of strings, for the ASCII names and options that models are made with. */
#include "python/source/interpreter.h"

#include <string.h>

static const char *text_at(py_native_call *c, int index)
{
    return km_py_text(c->py, c->arg[index]);
}

static py_value part_of(km_py *py, const char *start, size_t length)
{
    km_py_spend(py, 1 + (int64_t)length / 16);
    return py_str(km_arena_copy(py->arena, start, length));
}

static py_value change_case(py_native_call *c)
{
    char *copy = km_arena_string(c->py->arena, text_at(c, 0));
    char from = (char)c->variant, to = from == 'a' ? 'A' : 'a';
    for (char *at = copy; *at; at++) {
        if (*at & 0x80) return km_py_unknown(c->py, c->name, "is supported only for ASCII");
        if (*at >= from && *at < from + 26) *at = (char)(*at - from + to);
    }
    return py_str(copy);
}

static py_value has_end(py_native_call *c)
{
    py_list ends = km_py_leaves(c->py, c->arg[1]);
    PY_EACH (end, &ends)
        if ((c->variant ? km_ends_with : km_starts_with)(text_at(c, 0), km_py_text(c->py, *end)))
            return py_bool(true);
    return py_bool(false);
}

static py_value find(py_native_call *c)
{
    const char *found = strstr(text_at(c, 0), text_at(c, 1));
    if (!found && c->variant)
        km_py_raise(c->py, "ValueError", "%q is not in the string", c->arg[1].text);
    return py_int(found ? found - c->arg[0].text : -1);
}

static py_value is_digits(py_native_call *c)
{
    const char *text = text_at(c, 0);
    return py_bool(*text && !text[strspn(text, "0123456789")]);
}

#define SPACES " \t\n\r"
enum { FROM_START = 1, FROM_END = 2 };

static py_value strip(py_native_call *c)
{
    const char *start = text_at(c, 0), *end = start + strlen(start);
    const char *unwanted = py_is_given(c->arg[1]) ? text_at(c, 1) : SPACES;
    if (c->variant & FROM_START) start += strspn(start, unwanted);
    while (c->variant & FROM_END && end > start && strchr(unwanted, end[-1])) end--;
    return part_of(c->py, start, (size_t)(end - start));
}

static py_value split(py_native_call *c)
{
    km_py *py = c->py;
    const char *at = text_at(c, 0), *separator = py_is_given(c->arg[1]) ? text_at(c, 1) : NULL;
    int64_t cuts = c->arg[2].kind ? km_py_integer(py, c->arg[2]) : -1;
    if (separator && !*separator) km_py_raise(py, "ValueError", "the separator is empty");
    py_value parts = km_py_new_list(py, PY_LIST);
    for (;;) {
        if (!separator && !*(at += strspn(at, SPACES))) return parts;
        const char *end = parts.list->count == cuts ? NULL
                          : separator               ? strstr(at, separator)
                                                    : strpbrk(at, SPACES);
        km_py_append(py, parts.list, part_of(py, at, end ? (size_t)(end - at) : strlen(at)));
        if (!end) return parts;
        at = end + (separator ? strlen(separator) : 0);
    }
}

static py_value joined(km_py *py, const char *separator, const py_list *parts)
{
    km_text text = {.arena = py->arena};
    for (int i = 0; i < parts->count; i++) {
        if (parts->items[i].kind == PY_UNKNOWN) return parts->items[i];
        km_text_format(&text, "%s%s", i ? separator : "", km_py_text(py, parts->items[i]));
    }
    return km_py_finish_text(py, &text);
}

static py_value join(py_native_call *c)
{
    if (c->arg[1].kind == PY_UNKNOWN) return c->arg[1];
    return joined(c->py, text_at(c, 0), km_py_items(c->py, c->arg[1]));
}

static py_value replace(py_native_call *c)
{
    py_native_call cutting = *c;
    cutting.arg[1] = py_str(text_at(c, 1));
    cutting.arg[2] = c->arg[3];
    return joined(c->py, text_at(c, 2), split(&cutting).list);
}

/* `field` is what stands between the braces. */
static py_value fill_field(py_native_call *c, char *field, int *next)
{
    km_py *py = c->py;
    char *spec = strchr(field, ':'), *conversion = strchr(field, '!');
    if (spec) *spec++ = '\0';
    if (conversion) *conversion++ = '\0';
    bool is_named = *field > '9';
    py_value key =
        is_named ? py_str(field) : py_float(*field ? km_parse_number(field, &field) : (*next)++);
    py_value value = km_py_item(py, c->arg[is_named ? 2 : 1], key);
    return km_py_format(py, value, km_equal(conversion, "r"), spec ? spec : "");
}

static py_value format(py_native_call *c)
{
    km_text text = {.arena = c->py->arena};
    int next = 0;
    for (const char *at = text_at(c, 0); *at; at++) {
        const char *end = *at == '{' && at[1] != '{' ? strchr(at, '}') : NULL;
        if (!end) {
            km_text_add(&text, at, 1);
            at += strchr("{}", *at) && at[1] == *at;
            continue;
        }
        py_value piece =
            fill_field(c, km_arena_copy(c->py->arena, at + 1, (size_t)(end - at - 1)), &next);
        if (piece.kind != PY_STR) return piece;
        km_text_format(&text, "%s", piece.text);
        at = end;
    }
    return km_py_finish_text(c->py, &text);
}

const py_native km_py_string_methods[] = {
    {"str.lower", "self", change_case, 'A'},
    {"str.upper", "self", change_case, 'a'},
    {"str.startswith", "self prefix", has_end, false},
    {"str.endswith", "self suffix", has_end, true},
    {"str.find", "self part", find, false},
    {"str.index", "self part", find, true},
    {"str.isdigit", "self", is_digits},
    {"str.strip", "self chars", strip, FROM_START | FROM_END},
    {"str.lstrip", "self chars", strip, FROM_START},
    {"str.rstrip", "self chars", strip, FROM_END},
    {"str.split", "self sep maxsplit", split},
    {"str.join", "self parts", join},
    {"str.replace", "self old new count", replace},
    {"str.format", "self * **", format},
    {0},
};
