/* Values as text. It is for names and keys, so a rarer format gives an unknown value. */
#include "python/source/interpreter.h"

#include <math.h>
#include <string.h>

enum { MAX_WIDTH = 1000 };

py_value km_py_finish_text(km_py *py, const km_text *text)
{
    if (text->length > PY_MAX_ITEMS)
        km_fail(KM_LIMIT, "its Python makes a string past the limit of %d bytes", PY_MAX_ITEMS);
    km_py_spend(py, (int64_t)text->length / 16);
    return py_str(text->data ? text->data : "");
}

static void add_float(km_text *text, double number)
{
    if (isfinite(number))
        km_text_format(text, number == floor(number) && fabs(number) < 1e16 ? "%g.0" : "%g",
                       number);
    else
        km_text_format(text, isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

static py_value add_value(km_py *py, km_text *text, py_value x, bool is_repr);

static py_value add_items(km_py *py, km_text *text, py_value x)
{
    const char *ends = x.kind == PY_TUPLE ? "()" : x.kind == PY_LIST ? "[]" : "{}";
    const py_list *items = km_py_items(py, x);
    py_value unknown = PY_NOTHING;
    km_text_format(text, "%c", ends[0]);
    for (int i = 0; i < items->count && !unknown.kind; i++) {
        if (i) km_text_format(text, ", ");
        unknown = add_value(py, text, items->items[i], true);
        if (x.kind != PY_DICT || i >= items->count) continue;
        km_text_format(text, ": ");
        unknown = py_or(add_value(py, text, x.dict->values.items[i], true), unknown);
    }
    km_text_format(text, x.kind == PY_TUPLE && items->count == 1 ? ",%c" : "%c", ends[1]);
    return unknown;
}

/* Returns the unknown value that it met, if any. */
static py_value add_value(km_py *py, km_text *text, py_value x, bool is_repr)
{
    if (km_py_is_unknown(x)) return km_py_as_unknown(py, x);
    km_py_enter(py);
    py_value method = km_py_method(py, x, is_repr ? "__repr__" : "__str__"), unknown = PY_NOTHING;
    if (method.kind)
        unknown = add_value(py, text, km_py_call_with(py, method, NULL, 0), false);
    else if (py_is_nest(x) || x.kind == PY_SET)
        unknown = add_items(py, text, x);
    else if (x.kind == PY_STR)
        km_text_format(text, is_repr ? "'%s'" : "%s", km_py_text(py, x));
    else if (x.kind == PY_INT)
        km_text_format(text, "%l", x.integer);
    else if (x.kind == PY_FLOAT)
        add_float(text, x.number);
    else if (x.kind == PY_BOOL || km_py_is(x, PY_NONE_VALUE))
        km_text_format(text, x.kind != PY_BOOL ? "None" : x.integer ? "True" : "False");
    else
        km_text_format(text, "<%s>",
                       x.kind == PY_OBJECT ? x.object->class->name : km_py_type_name(x));
    return km_py_leave(py, unknown);
}

static int read_count(const char **at)
{
    int count = 0;
    for (; **at >= '0' && **at <= '9'; ++*at) count = km_min(count * 10 + **at - '0', MAX_WIDTH);
    return count;
}

static void add_fixed(km_text *text, double number, int places)
{
    char digits[32] = "";
    km_text scaled = {.data = digits, .capacity = sizeof digits};
    km_text_format(&scaled, "%l", (int64_t)rint(fabs(number) * pow(10, places)));
    int whole = (int)scaled.length - places;
    km_text_format(text, number < 0 ? "-%s" : "%s", whole > 0 ? "" : "0");
    km_text_add(text, digits, (size_t)km_max(whole, 0));
    if (places) km_text_format(text, ".");
    for (; whole < 0; whole++) km_text_format(text, "0");
    km_text_format(text, "%s", digits + whole);
}

/* `spec` is [< or >][0][width][.places][d, s or f]. */
py_value km_py_format(km_py *py, py_value x, bool is_repr, const char *spec)
{
    const char *at = spec + (*spec == '<' || *spec == '>');
    bool is_left = *spec == '<' || (*spec != '>' && !py_is_number(x));
    char fill = *at == '0' ? '0' : ' ';
    int width = read_count(&at), places = -1;
    if (*at == '.' && at++) places = read_count(&at);
    bool is_fixed =
        km_equal(at, "f") && py_is_number(x) && places <= 9 && fabs(km_py_number(py, x)) < 1e9;
    if (!is_fixed && (places >= 0 || (*at && km_word_index("d s", at) < 0)))
        return km_py_unknown(py, spec, "is a format that is not supported");

    km_text body = {.arena = py->arena, .data = ""}, text = {.arena = py->arena};
    if (*at == 'd' && py_is_number(x))
        x = py_int(km_py_integer(py, py_float(trunc(km_py_number(py, x)))));
    if (is_fixed) add_fixed(&body, km_py_number(py, x), places < 0 ? 6 : places);
    py_value unknown = is_fixed ? PY_NOTHING : add_value(py, &body, x, is_repr);
    if (unknown.kind) return unknown;
    int before = is_left ? (int)body.length : fill == '0' && *body.data == '-';
    km_text_add(&text, body.data, (size_t)before);
    for (int i = (int)body.length; i < width; i++) km_text_add(&text, &fill, 1);
    km_text_format(&text, "%s", body.data + before);
    return km_py_finish_text(py, &text);
}

py_value km_py_interpolate(km_py *py, const char *pattern, py_value values)
{
    const py_list *items =
        values.kind == PY_TUPLE ? values.list : &(py_list){.items = &values, .count = 1};
    km_text text = {.arena = py->arena};
    int next = 0;
    for (const char *at = km_py_text(py, py_str(pattern)); *at; at++) {
        if (*at != '%' || at[1] == '%') {
            km_text_add(&text, at, 1);
            at += *at == '%';
            continue;
        }
        size_t length = strspn(++at, "0123456789.");
        char *spec = km_format(py->arena, ">%s ", (char *)km_arena_copy(py->arena, at, length));
        at += length;
        if (!*at || next >= items->count) km_py_raise(py, "TypeError", "a format lacks a value");
        spec[length + 1] = *at == 'r' ? 's' : *at == 'i' ? 'd' : *at;
        py_value piece = km_py_format(py, items->items[next++], *at == 'r', spec);
        if (piece.kind != PY_STR) return piece;
        km_text_format(&text, "%s", piece.text);
    }
    return km_py_finish_text(py, &text);
}
