/* Operators, by the kinds of their operands. */
#include "python/python.h"
#include "python/source/interpreter.h"

#include <string.h>

typedef struct {
    const char *symbol;
    km_operator which;
    const char *method;   /* without its underscores */
    const char *function; /* in NumPy and in keras.ops */
} operator_row;

static const operator_row OPERATORS[] = {
    {"+", KM_PY_ADD, "add", "add"},
    {"*", KM_PY_MULTIPLY, "mul", "multiply"},
    {"-", KM_PY_SUBTRACT, "sub", "subtract"},
    {"/", KM_PY_DIVIDE, "truediv", "divide"},
    {"//", KM_PY_FLOOR_DIVIDE, "floordiv", "floor_divide"},
    {"%", KM_PY_MODULO, "mod", "mod"},
    {"**", KM_PY_POWER, "pow", "power"},
    {"@", KM_PY_MATMUL, "matmul", "matmul"},
    {"&", KM_PY_AND, "and", "bitwise_and"},
    {"|", KM_PY_OR, "or", "bitwise_or"},
    {"^", KM_PY_XOR, "xor", "bitwise_xor"},
    {"<<", KM_PY_SHIFT_LEFT, "lshift", "left_shift"},
    {">>", KM_PY_SHIFT_RIGHT, "rshift", "right_shift"},
    {"<", KM_PY_LESS, "lt", "less"},
    {"<=", KM_PY_LESS_EQUAL, "le", "less_equal"},
    {"==", KM_PY_EQUAL, "eq", "equal"},
    {"!=", KM_PY_NOT_EQUAL, "ne", "not_equal"},
    {">", KM_PY_GREATER, "gt", "greater"},
    {">=", KM_PY_GREATER_EQUAL, "ge", "greater_equal"},
    {0},
};

static _Noreturn void refuse(km_py *py, const char *symbol, py_value a, py_value b)
{
    km_py_raise(py, "TypeError", "%p does not apply to %s and %s", symbol, km_py_type_name(a),
                km_py_type_name(b));
}

py_value km_py_unary(km_py *py, const char *symbol, py_value x)
{
    bool is_not = km_equal(symbol, "not"), is_minus = *symbol == '-';
    if (is_not && km_py_has_truth(x)) return py_bool(!km_py_truth(py, x));
    if (km_py_is_unknown(x)) return km_py_as_unknown(py, x);
    if (is_not) return km_py_apply(py, "ops.logical_not", &x, 1); /* as AutoGraph has it */
    if (*symbol == '+') return x;
    if (x.kind == PY_TENSOR)
        return km_py_apply(py, is_minus ? "ops.negative" : "ops.bitwise_invert", &x, 1);
    if (is_minus) return km_py_binary(py, "*", x, py_int(-1));
    bool is_bools = x.kind == PY_ARRAY && km_equal(x.array->dtype, "bool");
    return is_bools ? km_py_binary(py, "==", x, py_int(0)) : km_py_binary(py, "-", py_int(-1), x);
}

static bool contains(km_py *py, py_value container, py_value item)
{
    if (container.kind == PY_STR) return strstr(km_py_text(py, container), km_py_text(py, item));
    if (container.kind == PY_DICT || container.kind == PY_SET)
        return km_py_get(py, container.dict, item).kind;
    py_value method = km_py_method(py, container, "__contains__");
    if (method.kind) return km_py_truth(py, km_py_call_with(py, method, &item, 1));
    const py_list *items = km_py_items(py, container);
    km_py_spend(py, items->count);
    PY_EACH (other, items)
        if (km_py_equal(py, *other, item)) return true;
    return false;
}

static py_value on_numbers(km_py *py, km_operator which, py_value a, py_value b)
{
    bool divides = which == KM_PY_DIVIDE || which == KM_PY_FLOOR_DIVIDE || which == KM_PY_MODULO;
    if (divides && km_py_number(py, b) == 0)
        km_py_raise(py, "ZeroDivisionError", "division by zero");
    km_arg result = km_python_binary(&py->caller, which, km_py_to_arg(py, a), km_py_to_arg(py, b));
    bool is_bitwise = which == KM_PY_AND || which == KM_PY_OR || which == KM_PY_XOR;
    if (is_bitwise && a.kind == PY_BOOL && b.kind == PY_BOOL) return py_bool(result.integer);
    return km_py_from_arg(py, &result);
}

static py_value repeated(km_py *py, py_value x, int64_t times)
{
    km_text text = {.arena = py->arena};
    py_value list = km_py_new_list(py, x.kind);
    int64_t length = km_py_length(py, x);
    if ((double)length * (double)times > PY_MAX_ELEMENTS)
        km_fail(KM_LIMIT, "its Python repeats a sequence past the limit of %d items",
                PY_MAX_ELEMENTS);
    for (int64_t i = 0; i < times && length; i++) {
        km_py_spend(py, 1);
        if (x.kind == PY_STR)
            km_text_format(&text, "%s", x.text);
        else
            km_py_extend(py, list.list, x.list);
    }
    return x.kind == PY_STR ? km_py_finish_text(py, &text) : list;
}

static py_value on_sets(km_py *py, km_operator which, py_value a, py_value b)
{
    py_value result = km_py_new_dict(py);
    result.kind = a.kind;
    km_py_spend(py, a.dict->keys.count + b.dict->keys.count);
    for (int side = 0; side < (which == KM_PY_OR ? 2 : 1); side++) {
        const py_dict *from = side ? b.dict : a.dict;
        for (int i = 0; i < from->keys.count; i++) {
            bool is_in_both = km_py_get(py, b.dict, from->keys.items[i]).kind;
            if (which == KM_PY_OR || is_in_both == (which == KM_PY_AND))
                km_py_set(py, result.dict, from->keys.items[i], from->values.items[i]);
        }
    }
    return result;
}

static py_value on_containers(km_py *py, const operator_row *row, py_value a, py_value b)
{
    km_operator which = row->which;
    bool is_first_sequence = py_is_sequence(a) || a.kind == PY_STR;
    if (which == KM_PY_EQUAL || which == KM_PY_NOT_EQUAL)
        return py_bool(km_py_equal(py, a, b) == (which == KM_PY_EQUAL));
    if (which >= KM_PY_LESS && is_first_sequence)
        return on_numbers(py, which, py_int(km_py_compare(py, a, b)), py_int(0));
    if (which == KM_PY_ADD && a.kind == PY_STR) {
        km_text text = {.arena = py->arena};
        km_text_format(&text, "%s%s", km_py_text(py, a), km_py_text(py, b));
        return km_py_finish_text(py, &text);
    }
    if (which == KM_PY_ADD && py_is_sequence(a) && py_is_sequence(b)) {
        py_value joined = km_py_list_of(py, a.kind, a.list->items, a.list->count);
        km_py_extend(py, joined.list, b.list);
        return joined;
    }
    if (which == KM_PY_MULTIPLY && is_first_sequence) return repeated(py, a, km_py_integer(py, b));
    if (which == KM_PY_MULTIPLY && (py_is_sequence(b) || b.kind == PY_STR))
        return repeated(py, b, km_py_integer(py, a));
    bool are_sets = a.kind == PY_SET && b.kind == PY_SET;
    if ((which == KM_PY_OR && a.kind == PY_DICT && b.kind == PY_DICT) ||
        (are_sets && (which == KM_PY_OR || which == KM_PY_AND || which == KM_PY_SUBTRACT)))
        return on_sets(py, which, a, b);
    refuse(py, row->symbol, a, b);
}

static bool is_numeric(py_value x)
{
    return py_is_number(x) || py_is_sequence(x) || x.kind == PY_TENSOR || x.kind == PY_ARRAY;
}

static bool meets_tensor(py_value x, py_value other)
{
    if (other.kind != PY_TENSOR) return false;
    const km_value *value = other.tensor->value;
    return x.kind == PY_STR ? value && value->dtype == KM_STRING : is_numeric(x);
}

static py_value on_objects(km_py *py, const operator_row *row, py_value a, py_value b)
{
    py_value method = km_py_method(py, a, km_format(py->arena, "__%s__", row->method));
    if (method.kind) return km_py_call_with(py, method, &b, 1);
    method = km_py_method(py, b, km_format(py->arena, "__r%s__", row->method));
    return method.kind ? km_py_call_with(py, method, &a, 1) : on_containers(py, row, a, b);
}

static py_value identity_test(py_value a, py_value b, bool wanted)
{
    py_value unknown = km_py_is_unknown(a) ? a : km_py_is_unknown(b) ? b : PY_NOTHING;
    if (unknown.kind == PY_UNKNOWN && !unknown.unknown->is_object) return unknown;
    return py_bool(km_py_is(a, b) == wanted);
}

py_value km_py_binary(km_py *py, const char *symbol, py_value a, py_value b)
{
    if (km_starts_with(symbol, "is")) return identity_test(a, b, !symbol[2]);
    if (km_py_is_unknown(a) || km_py_is_unknown(b))
        return km_py_as_unknown(py, km_py_is_unknown(a) ? a : b);
    if (km_ends_with(symbol, "in")) return py_bool(contains(py, b, a) == km_equal(symbol, "in"));
    const operator_row *row = OPERATORS;
    while (row->symbol && !km_equal(row->symbol, symbol)) row++;
    if (!row->symbol) refuse(py, symbol, a, b);
    if (py_is_number(a) && py_is_number(b)) return on_numbers(py, row->which, a, b);
    if (a.kind == PY_STR && row->which == KM_PY_MODULO) return km_py_interpolate(py, a.text, b);
    if (a.kind == PY_OBJECT || b.kind == PY_OBJECT) return on_objects(py, row, a, b);
    if (meets_tensor(a, b) || meets_tensor(b, a))
        return km_py_apply(py, km_format(py->arena, "ops.%s", row->function), PY_ITEMS(a, b));
    if (!is_numeric(a) || !is_numeric(b) || (a.kind != PY_ARRAY && b.kind != PY_ARRAY))
        return on_containers(py, row, a, b);
    return km_py_call_with(py, km_py_library(py, km_format(py->arena, "np.%s", row->function)),
                           PY_ITEMS(a, b));
}

py_value km_py_binary_in_place(km_py *py, const char *symbol, py_value a, py_value b)
{
    if (a.kind == PY_LIST && km_equal(symbol, "+")) {
        km_py_extend(py, a.list, km_py_items(py, b));
        return a;
    }
    py_value result = km_py_binary(py, symbol, a, b);
    if (a.kind == PY_DICT)
        km_py_update(py, a.dict, result);
    else if (a.kind == PY_ARRAY && result.kind == PY_ARRAY)
        km_py_set_item(py, a, (py_value){.kind = PY_ELLIPSIS}, result);
    else
        return result;
    return a;
}
