#include "python/source/interpreter.h"

static py_value child_value(km_py *py, const py_node *node, int index)
{
    return km_py_evaluate(py, km_py_child(node, index));
}

static py_value optional_value(km_py *py, const py_node *node, int index)
{
    return km_py_child(node, index)->kind ? child_value(py, node, index) : PY_NONE_VALUE;
}

/* Returns the unknown value that a star stood before, if any. */
static py_value add_item(km_py *py, py_list *list, const py_node *item)
{
    if (item->kind != AST_STAR) {
        km_py_append(py, list, km_py_evaluate(py, item));
        return PY_NOTHING;
    }
    py_value items = child_value(py, item, 0);
    if (km_py_is_unknown(items)) return items;
    km_py_extend(py, list, km_py_items(py, items));
    return PY_NOTHING;
}

static py_value display(km_py *py, const py_node *node)
{
    py_value list = km_py_new_list(py, node->kind == AST_TUPLE ? PY_TUPLE : PY_LIST);
    py_value unknown = PY_NOTHING;
    PY_EACH_CHILD (item, node, 0) unknown = py_or(add_item(py, list.list, item), unknown);
    return py_or(unknown, node->kind == AST_SET ? km_py_set_of(py, list.list) : list);
}

static void add_entry(km_py *py, py_dict *dict, const py_node *entry)
{
    py_value first = child_value(py, entry, 0);
    if (entry->kind == AST_DOUBLE_STAR)
        km_py_update(py, dict, first);
    else
        km_py_set(py, dict, first, child_value(py, entry, 1));
}

static py_value dict_display(km_py *py, const py_node *node)
{
    py_value dict = km_py_new_dict(py);
    PY_EACH_CHILD (entry, node, 0) add_entry(py, dict.dict, entry);
    return dict;
}

/* Runs the clauses from `at` on, into `result`, which an unknown sequence replaces. */
static void run_clauses(km_py *py, const py_node *node, int at, py_value *result)
{
    const py_node *clause = km_py_child(node, at), *element = km_py_child(node, 0);
    km_py_enter(py);
    if (at >= node->count && result->kind == PY_DICT) {
        add_entry(py, result->dict, element);
    } else if (at >= node->count) {
        km_py_append(py, result->list, km_py_evaluate(py, element));
    } else if (clause->kind == AST_WHEN) {
        if (km_py_truth(py, child_value(py, clause, 0))) run_clauses(py, node, at + 1, result);
    } else {
        py_value sequence = child_value(py, clause, 1);
        if (km_py_is_unknown(sequence)) *result = sequence;
        const py_list *items =
            km_py_is_unknown(sequence) ? &(py_list){0} : km_py_items(py, sequence);
        for (int i = 0; i < items->count && !km_py_is_unknown(*result); i++) {
            km_py_assign(py, km_py_child(clause, 0), items->items[i]);
            run_clauses(py, node, at + 1, result);
        }
    }
    py->depth--;
}

static py_value comprehension(km_py *py, const py_node *node)
{
    py_value result =
        km_equal(node->text, "dict") ? km_py_new_dict(py) : km_py_new_list(py, PY_LIST);
    km_py_push_scope(py, py->scope->module, py->scope, node)->is_comprehension = true;
    run_clauses(py, node, 1, &result);
    km_py_pop_scope(py);
    return result.kind == PY_LIST && km_equal(node->text, "set") ? km_py_set_of(py, result.list)
                                                                 : result;
}

static py_value formatted(km_py *py, const py_node *node)
{
    py_value value = child_value(py, node, 0), spec = optional_value(py, node, 1);
    if (km_py_is_unknown(spec)) return spec;
    return km_py_format(py, value, km_word_index("r a", node->text) >= 0,
                        py_is_given(spec) ? km_py_text(py, spec) : "");
}

static py_value joined_text(km_py *py, const py_node *node)
{
    km_text text = {.arena = py->arena};
    PY_EACH_CHILD (part, node, 0) {
        py_value piece = km_py_evaluate(py, part);
        if (km_py_is_unknown(piece)) return piece;
        km_text_format(&text, "%s", km_py_text(py, piece));
    }
    return km_py_finish_text(py, &text);
}

static void add_keyword(km_py *py, py_arguments *arguments, const char *name, py_value value)
{
    if (km_py_find(py, &arguments->keywords, name).kind)
        km_py_raise(py, "TypeError", "the argument %q is given twice", name);
    km_py_put(py, &arguments->keywords, name, value);
}

/* Returns the unknown value that stars stood before, if any. */
static py_value add_argument(km_py *py, py_arguments *arguments, const py_node *node)
{
    if (node->kind != AST_KEYWORD && node->kind != AST_DOUBLE_STAR)
        return add_item(py, &arguments->positional, node);
    py_value value = child_value(py, node, 0);
    if (node->kind == AST_KEYWORD) {
        add_keyword(py, arguments, node->text, value);
        return PY_NOTHING;
    }
    if (value.kind != PY_DICT) km_py_expected(py, "a dict", value);
    for (int i = 0; i < value.dict->keys.count; i++)
        add_keyword(py, arguments, km_py_text(py, value.dict->keys.items[i]),
                    value.dict->values.items[i]);
    return PY_NOTHING;
}

static py_value call(km_py *py, const py_node *node)
{
    py_value callee = child_value(py, node, 0), few[4];
    py_arguments arguments = {.positional = {.items = few, .capacity = KM_LENGTH(few)}};
    PY_EACH_CHILD (argument, node, 1) {
        py_value unknown = add_argument(py, &arguments, argument);
        if (unknown.kind && !km_py_is_unknown(callee)) km_py_expected(py, "a sequence", unknown);
    }
    py->scope->at = node;
    return km_py_call(py, callee, &arguments);
}

/* With tensors, `a < b < c` has no meaning, so the truth of each link but the last is asked. */
static py_value comparison(km_py *py, const py_node *node)
{
    py_value left = child_value(py, node, 0), verdict = py_bool(true);
    PY_EACH_CHILD (link, node, 1) {
        if (km_py_is_unknown(verdict) || !km_py_truth(py, verdict)) break;
        py_value right = child_value(py, link, 0);
        verdict = km_py_binary(py, link->text, left, right);
        left = right;
    }
    return verdict;
}

/* `unknown and False` is false either way. */
static py_value short_circuit(km_py *py, const py_node *node)
{
    py_value first = child_value(py, node, 0);
    bool decisive = node->kind == AST_OR;
    if (km_py_has_truth(first))
        return km_py_truth(py, first) == decisive ? first : child_value(py, node, 1);
    py_value second = child_value(py, node, 1);
    if (second.kind == PY_BOOL && second.integer == decisive) return second;
    if (first.kind != PY_TENSOR) return first;
    return km_py_apply(py, decisive ? "ops.logical_or" : "ops.logical_and",
                       PY_ITEMS(first, second));
}

static py_value choice(km_py *py, const py_node *node)
{
    py_value test = child_value(py, node, 0);
    if (km_py_is_unknown(test) && !km_py_has_truth(test)) return test;
    return child_value(py, node, km_py_truth(py, test) ? 1 : 2);
}

static py_scope *own_scope(const km_py *py)
{
    py_scope *scope = py->scope;
    while (scope->is_comprehension) scope = scope->outer;
    return scope;
}

static py_value walrus(km_py *py, const py_node *node)
{
    py_value value = child_value(py, node, 1);
    km_py_store(py, own_scope(py), km_py_child(node, 0)->text, value);
    return value;
}

static py_value yield(km_py *py, const py_node *node)
{
    py_value value = optional_value(py, node, 0);
    py_list *yielded = own_scope(py)->yielded;
    if (!yielded) km_py_raise(py, "SyntaxError", "yield is outside a function");
    if (node->kind == AST_YIELD)
        km_py_append(py, yielded, value);
    else
        km_py_extend(py, yielded, km_py_items(py, value));
    return PY_NONE_VALUE;
}

static py_value slice(km_py *py, const py_node *node)
{
    py_value parts[3];
    for (int i = 0; i < 3; i++) parts[i] = optional_value(py, node, i);
    return km_py_list_of(py, PY_SLICE, parts, 3);
}

static py_value two_operands(km_py *py, const py_node *node)
{
    py_value a = child_value(py, node, 0), b = child_value(py, node, 1);
    py->scope->at = node;
    return node->kind == AST_INDEX ? km_py_item(py, a, b) : km_py_binary(py, node->text, a, b);
}

static py_value integer(km_py *py, double number)
{
    return number > -0x1p63 && number < 0x1p63 ? py_int((int64_t)number)
                                               : km_py_unknown(py, "an integer", "is past 64 bits");
}

static py_value value_of(km_py *py, const py_node *node)
{
    switch (node->kind) {
    case AST_NAME: return km_py_load(py, node->text);
    case AST_INT: return integer(py, node->number);
    case AST_FLOAT: return py_float(node->number);
    case AST_STR: return py_str(node->text);
    case AST_NONE: return PY_NONE_VALUE;
    case AST_TRUE: return py_bool(true);
    case AST_FALSE: return py_bool(false);
    case AST_ELLIPSIS: return (py_value){.kind = PY_ELLIPSIS};
    case AST_FSTRING: return joined_text(py, node);
    case AST_FORMAT: return formatted(py, node);
    case AST_TUPLE:
    case AST_LIST:
    case AST_SET: return display(py, node);
    case AST_DICT: return dict_display(py, node);
    case AST_ATTRIBUTE: return km_py_attribute(py, child_value(py, node, 0), node->text);
    case AST_INDEX:
    case AST_BINARY: return two_operands(py, node);
    case AST_SLICE: return slice(py, node);
    case AST_CALL: return call(py, node);
    case AST_UNARY: return km_py_unary(py, node->text, child_value(py, node, 0));
    case AST_AND:
    case AST_OR: return short_circuit(py, node);
    case AST_COMPARE: return comparison(py, node);
    case AST_CHOICE: return choice(py, node);
    case AST_LAMBDA: return km_py_new_function(py, node);
    case AST_COMPREHENSION: return comprehension(py, node);
    case AST_WALRUS: return walrus(py, node);
    case AST_YIELD:
    case AST_YIELD_FROM: return yield(py, node);
    case AST_UNSUPPORTED: return km_py_unknown(py, node->text, "is not supported");
    default: km_py_raise(py, "SyntaxError", "an expression is missing");
    }
}

py_value km_py_evaluate(km_py *py, const py_node *node)
{
    km_py_enter(py);
    if (node->kind) py->scope->at = node;
    return km_py_leave(py, value_of(py, node));
}
