/* Python's operators: on numbers and lists they are worked out now, and on tensors they are ops. */
#include "python/python.h"

#include <math.h>

enum { MAX_LENGTH = 1 << 16 };

km_arg km_python_float(double value) { return (km_arg){.kind = KM_ARG_FLOAT, .number = value}; }

static km_arg truth(bool value)
{
    return (km_arg){.kind = KM_ARG_BOOL, .integer = value, .number = value};
}

static bool is_integer(const km_arg *x)
{
    return x->kind == KM_ARG_INTEGER || x->kind == KM_ARG_BOOL;
}

static _Noreturn void refuse_operands(km_operator which)
{
    static const char *const symbols[] = {
        [KM_PY_ADD] = "+",
        [KM_PY_AND] = "&",
        [KM_PY_FLOOR_DIVIDE] = "//",
        [KM_PY_SHIFT_LEFT] = "<<",
        [KM_PY_MATMUL] = "@",
        [KM_PY_MULTIPLY] = "*",
        [KM_PY_MODULO] = "%",
        [KM_PY_OR] = "|",
        [KM_PY_POWER] = "**",
        [KM_PY_SHIFT_RIGHT] = ">>",
        [KM_PY_SUBTRACT] = "-",
        [KM_PY_DIVIDE] = "/",
        [KM_PY_XOR] = "^",
        [KM_PY_LESS] = "<",
        [KM_PY_LESS_EQUAL] = "<=",
        [KM_PY_EQUAL] = "==",
        [KM_PY_NOT_EQUAL] = "!=",
        [KM_PY_GREATER] = ">",
        [KM_PY_GREATER_EQUAL] = ">=",
        [KM_PY_NEGATE] = "-",
        [KM_PY_PLUS] = "+",
        [KM_PY_INVERT] = "~",
    };
    km_fail(KM_UNSUPPORTED, "its function uses %s on values that it is not supported for",
            symbols[which]);
}

/* ---- Numbers ---- */

static km_arg float_arithmetic(km_operator which, double a, double b)
{
    if (b == 0 && (which == KM_PY_DIVIDE || which == KM_PY_FLOOR_DIVIDE || which == KM_PY_MODULO))
        km_fail(KM_BAD_CONFIG, "its function divides by zero");
    double remainder = fmod(a, b);
    if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
    switch (which) {
    case KM_PY_ADD: return km_python_float(a + b);
    case KM_PY_SUBTRACT: return km_python_float(a - b);
    case KM_PY_MULTIPLY: return km_python_float(a * b);
    case KM_PY_DIVIDE: return km_python_float(a / b);
    case KM_PY_FLOOR_DIVIDE: return km_python_float(round((a - remainder) / b));
    case KM_PY_MODULO: return km_python_float(remainder);
    case KM_PY_POWER: return km_python_float(pow(a, b));
    case KM_PY_SHIFT_LEFT: return km_python_float(a * pow(2, b));
    case KM_PY_SHIFT_RIGHT: return km_python_float(floor(a / pow(2, b)));
    case KM_PY_LESS: return truth(a < b);
    case KM_PY_LESS_EQUAL: return truth(a <= b);
    case KM_PY_EQUAL: return truth(a == b);
    case KM_PY_NOT_EQUAL: return truth(a != b);
    case KM_PY_GREATER: return truth(a > b);
    case KM_PY_GREATER_EQUAL: return truth(a >= b);
    default: refuse_operands(which);
    }
}

static km_arg arithmetic(km_operator which, const km_arg *a, const km_arg *b)
{
    bool are_integers = is_integer(a) && is_integer(b);
    if (are_integers && which == KM_PY_AND) return km_integer_arg(a->integer & b->integer);
    if (are_integers && which == KM_PY_OR) return km_integer_arg(a->integer | b->integer);
    if (are_integers && which == KM_PY_XOR) return km_integer_arg(a->integer ^ b->integer);
    km_arg result = float_arithmetic(which, a->number, b->number);
    bool has_fraction = which == KM_PY_DIVIDE || (which == KM_PY_POWER && b->number < 0);
    if (!are_integers || has_fraction || result.kind == KM_ARG_BOOL) return result;
    /* Doubles hold every integer up to here. */
    if (!(fmax(fabs(a->number), fabs(b->number)) < 0x1p53 && fabs(result.number) < 0x1p53))
        km_fail(KM_UNSUPPORTED, "its function computes with integers past 2 ** 53");
    return km_integer_arg((int64_t)result.number);
}

/* ---- Lists and dicts ---- */

km_arg km_python_list(const km_caller *caller, int64_t count)
{
    if (count > MAX_LENGTH)
        km_fail(KM_LIMIT, "its function makes a list past the limit of %d items", MAX_LENGTH);
    return km_list_arg(caller->p, count < 0 ? 0 : (int)count);
}

km_arg km_python_items(const km_caller *caller, km_arg x)
{
    if (x.kind == KM_ARG_LIST) return x;
    if (x.kind != KM_ARG_TENSOR)
        km_fail(KM_UNSUPPORTED, "its function unpacks something other than a list or a tensor");
    return km_call_path(caller, "ops.unstack", &x, 1);
}

/* A later entry replaces an earlier one with the same key. */
static km_arg merge_dicts(const km_caller *caller, const km_arg *a, const km_arg *b)
{
    km_arg dict = km_python_list(caller, a->count + b->count);
    dict.kind = KM_ARG_DICT;
    dict.count = 0;
    km_map places = {0};
    for (int i = 0; i < a->count + b->count; i++) {
        const km_arg *entry = i < a->count ? &a->items[i] : &b->items[i - a->count];
        km_arg *place = km_map_find(&places, entry->key);
        if (!place)
            km_map_put(caller->p->arena, &places, entry->key, place = &dict.items[dict.count++]);
        *place = *entry;
    }
    return dict;
}

km_arg km_python_join(const km_caller *caller, km_arg a, km_arg b)
{
    if (a.kind == KM_ARG_DICT && b.kind == KM_ARG_DICT) return merge_dicts(caller, &a, &b);
    a = km_python_items(caller, a);
    b = km_python_items(caller, b);
    km_arg list = km_python_list(caller, a.count + b.count);
    for (int i = 0; i < list.count; i++)
        list.items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    list.is_tuple = a.is_tuple;
    return list;
}

static km_arg repeat_list(const km_caller *caller, const km_arg *items, int64_t times)
{
    km_arg list = km_python_list(
        caller, times < 0 ? 0 : (times > MAX_LENGTH ? MAX_LENGTH + 1 : times) * items->count);
    for (int i = 0; i < list.count; i++) list.items[i] = items->items[i % items->count];
    list.is_tuple = items->is_tuple;
    return list;
}

/* Subscripts the list's positions as a tensor, so that both follow one set of rules. */
static km_arg subscript_list(const km_caller *caller, const km_arg *list, km_arg key)
{
    km_arg args[] = {km_tensor_arg(km_iota(caller->p, list->count)), key};
    km_value *positions = km_call_path(caller, "ops.get_item", args, 2).value;
    if (!positions->is_constant || (key.kind != KM_ARG_SLICE && km_rank(positions) != 0))
        km_fail(KM_UNSUPPORTED, "its function indexes a list by something other than a constant");
    const int32_t *position = positions->data;
    if (key.kind != KM_ARG_SLICE) return list->items[*position];
    km_arg part = km_python_list(caller, km_count(positions));
    for (int i = 0; i < part.count; i++) part.items[i] = list->items[position[i]];
    part.is_tuple = list->is_tuple;
    return part;
}

km_arg km_python_subscript(const km_caller *caller, km_arg container, km_arg key)
{
    if (container.kind == KM_ARG_TENSOR) {
        /* TensorFlow reads a list as it does a tuple; NumPy and the other backends gather. */
        if (key.kind == KM_ARG_LIST && !key.is_tuple)
            km_fail(KM_UNSUPPORTED, "its function indexes a tensor by a list");
        return km_call_path(caller, "ops.get_item", (km_arg[]){container, key}, 2);
    }
    if (container.kind == KM_ARG_LIST && is_integer(&key) && key.integer >= 0 &&
        key.integer < container.count)
        return container.items[key.integer];
    if (container.kind == KM_ARG_LIST) return subscript_list(caller, &container, key);
    bool is_lookup = container.kind == KM_ARG_DICT && key.kind == KM_ARG_STRING;
    const km_arg *entry = is_lookup ? km_arg_item(&container, key.text) : NULL;
    if (!entry) km_fail(KM_BAD_CONFIG, "its function takes an item that is not there");
    return *entry;
}

/* ---- Operators ---- */

km_arg km_python_unary(const km_caller *caller, km_operator which, km_arg x)
{
    km_arg minus_one = km_integer_arg(-1);
    if (x.kind != KM_ARG_TENSOR && !(which == KM_PY_INVERT ? is_integer(&x) : km_is_number(&x)))
        refuse_operands(which);
    if (which == KM_PY_PLUS) return x;
    if (x.kind == KM_ARG_TENSOR)
        return km_call_path(caller, which == KM_PY_NEGATE ? "ops.negative" : "ops.bitwise_invert",
                            &x, 1);
    return which == KM_PY_NEGATE ? arithmetic(KM_PY_MULTIPLY, &x, &minus_one)
                                 : arithmetic(KM_PY_SUBTRACT, &minus_one, &x);
}

km_arg km_python_binary(const km_caller *caller, km_operator which, km_arg a, km_arg b)
{
    static const char *const functions[] = {
        "ops.add",         "ops.bitwise_and", "ops.floor_divide", "ops.left_shift",
        "ops.matmul",      "ops.multiply",    "ops.mod",          "ops.bitwise_or",
        "ops.power",       "ops.right_shift", "ops.subtract",     "ops.divide",
        "ops.bitwise_xor", "ops.less",        "ops.less_equal",   "ops.equal",
        "ops.not_equal",   "ops.greater",     "ops.greater_equal"};
    if (km_is_number(&a) && km_is_number(&b)) return arithmetic(which, &a, &b);
    if (a.kind == KM_ARG_TENSOR || b.kind == KM_ARG_TENSOR)
        return km_call_path(caller, functions[which], (km_arg[]){a, b}, 2);
    if (which == KM_PY_ADD && a.kind == KM_ARG_LIST && b.kind == KM_ARG_LIST)
        return km_python_join(caller, a, b);
    if (which == KM_PY_MULTIPLY && a.kind == KM_ARG_LIST && is_integer(&b))
        return repeat_list(caller, &a, b.integer);
    if (which == KM_PY_MULTIPLY && b.kind == KM_ARG_LIST && is_integer(&a))
        return repeat_list(caller, &b, a.integer);
    refuse_operands(which);
}
