/* Calling anything, and matching arguments to a function's parameters. */
#include "python/source/interpreter.h"

#include <string.h>

static bool yields(km_py *py, const py_node *node)
{
    km_py_spend(py, 1);
    if (node->kind == AST_YIELD || node->kind == AST_YIELD_FROM) return true;
    PY_EACH_CHILD (child, node, 0)
        if (child->kind != AST_DEF && child->kind != AST_LAMBDA && yields(py, child)) return true;
    return false;
}

py_value km_py_new_function(km_py *py, const py_node *node)
{
    py_function *function = KM_NEW(py->arena, py_function);
    const py_scope *scope = py->scope;
    *function = (py_function){
        .node = node,
        .outer = km_py_enclosing(py),
        .module = scope->module,
        .class = scope->function ? scope->function->class : scope->class,
        .is_generator = yields(py, km_py_child(node, 1)),
    };
    PY_EACH_CHILD (parameter, km_py_child(node, 0), 0) {
        const py_node *fallback = km_py_child(parameter, 0);
        km_py_append(py, &function->defaults,
                     fallback->kind ? km_py_evaluate(py, fallback) : PY_NOTHING);
    }
    return PY_VALUE(PY_FUNCTION, function);
}

int km_py_parameter_index(const py_function *function, const char *name)
{
    const py_node *parameters = km_py_child(function->node, 0);
    for (int i = 0; i < parameters->count; i++) {
        const char *own = parameters->children[i].text;
        if (km_equal(name, "**") ? km_starts_with(own, name) : km_equal(own, name)) return i;
    }
    return -1;
}

const py_function *km_py_function_of(py_value callee, int *filled)
{
    for (*filled = 0; callee.kind == PY_PARTIAL; callee = callee.partial->callee)
        *filled += callee.partial->arguments.positional.count;
    return callee.kind == PY_FUNCTION ? callee.function : NULL;
}

py_arguments km_py_copy_arguments(km_py *py, const py_arguments *arguments, int skipped)
{
    py_arguments copy = {0};
    for (int i = skipped; i < arguments->positional.count; i++)
        km_py_append(py, &copy.positional, arguments->positional.items[i]);
    km_py_update(py, &copy.keywords, PY_VALUE(PY_DICT, (void *)&arguments->keywords));
    return copy;
}

static py_value parameter_value(km_py *py, const py_function *function, int index,
                                py_arguments *rest, int *used)
{
    const char *name = km_py_child(km_py_child(function->node, 0), index)->text;
    const py_list *positional = &rest->positional;
    if (km_starts_with(name, "**")) {
        py_value keywords = km_py_new_dict(py);
        *keywords.dict = rest->keywords;
        rest->keywords = (py_dict){0};
        return keywords;
    }
    if (*name == '*') {
        py_value more = km_py_new_list(py, PY_TUPLE);
        if (!name[1] && *used < positional->count)
            km_py_raise(py, "TypeError", "%p() takes %d arguments by position",
                        function->node->text, *used);
        while (*used < positional->count) km_py_append(py, more.list, positional->items[(*used)++]);
        return more;
    }
    py_value keyword = km_py_remove(py, &rest->keywords, py_str(name));
    if (*used < positional->count && keyword.kind)
        km_py_raise(py, "TypeError", "%p() is given %q twice", function->node->text, name);
    if (*used < positional->count) return positional->items[(*used)++];
    py_value value = py_or(keyword, function->defaults.items[index]);
    if (!value.kind)
        km_py_raise(py, "TypeError", "%p() needs the argument %q", function->node->text, name);
    return value;
}

static py_dict bind_parameters(km_py *py, const py_function *function,
                               const py_arguments *arguments)
{
    const py_node *parameters = km_py_child(function->node, 0);
    py_arguments rest = {.positional = arguments->positional};
    km_py_update(py, &rest.keywords, PY_VALUE(PY_DICT, (void *)&arguments->keywords));
    py_dict names = {0};
    int used = 0;
    for (int i = 0; i < parameters->count; i++) {
        const char *name = parameters->children[i].text;
        while (*name == '*') name++;
        km_py_put(py, &names, name, parameter_value(py, function, i, &rest, &used));
    }
    if (used < rest.positional.count)
        km_py_raise(py, "TypeError", "%p() takes %d arguments by position, and was given %d",
                    function->node->text, used, rest.positional.count);
    if (rest.keywords.keys.count)
        km_py_raise(py, "TypeError", "%p() has no argument %q", function->node->text,
                    km_py_text(py, rest.keywords.keys.items[0]));
    return names;
}

static py_value call_function(km_py *py, const py_function *function, const py_arguments *arguments)
{
    km_py_spend(py, 10 + function->defaults.count);
    py_dict names = bind_parameters(py, function, arguments);
    py_scope *scope = km_py_push_scope(py, function->module, function->outer, function->node);
    scope->function = function;
    scope->names = names;
    scope->first = names.values.count ? names.values.items[0] : PY_NOTHING;
    scope->result = PY_NONE_VALUE;
    if (function->is_generator) scope->yielded = KM_NEW(py->arena, py_list);
    km_py_execute(py, km_py_child(function->node, 1));
    km_py_pop_scope(py);
    if (function->is_generator) return PY_VALUE(PY_LIST, scope->yielded);
    return function->gives_pair ? km_py_item(py, scope->result, py_int(0)) : scope->result;
}

static py_value call_partial(km_py *py, const py_partial *partial, const py_arguments *arguments)
{
    py_arguments all = km_py_copy_arguments(py, &partial->arguments, 0);
    km_py_extend(py, &all.positional, &arguments->positional);
    km_py_update(py, &all.keywords, PY_VALUE(PY_DICT, (void *)&arguments->keywords));
    return km_py_call(py, partial->callee, &all);
}

/* Its result is as unknown. One that would change a known value in place cannot be passed over. */
static py_value call_unknown(km_py *py, py_value callee, const py_arguments *arguments)
{
    py_unknown *result =
        km_arena_copy(py->arena, km_py_as_unknown(py, callee).unknown, sizeof *result);
    py_kind first = arguments->positional.count ? arguments->positional.items[0].kind : PY_NONE;
    bool changes =
        km_ends_with(result->origin, "shuffle") || km_ends_with(result->origin, "fill_diagonal");
    if (changes && (first == PY_LIST || first == PY_ARRAY))
        km_py_expected(py, "a function", callee);
    if (!result->was_called && py->scope) result->place = py->scope->at;
    const char *dot = strrchr(result->origin, '.');
    bool is_class =
        (dot && dot[1] >= 'A' && dot[1] <= 'Z') || km_ends_with(result->origin, "_initializer");
    result->shape = py_or(km_py_find(py, &arguments->keywords, "shape"),
                          km_py_find(py, &arguments->keywords, "size"));
    if (!result->shape.kind && result->is_object && first != PY_NONE)
        result->shape = *arguments->positional.items;
    result->is_object = is_class && !result->was_called;
    result->was_called = true;
    return PY_VALUE(PY_UNKNOWN, result);
}

static py_value call_value(km_py *py, py_value callee, const py_arguments *arguments)
{
    if (km_py_is_unknown(callee)) return call_unknown(py, callee, arguments);
    switch (callee.kind) {
    case PY_FUNCTION: return call_function(py, callee.function, arguments);
    case PY_PARTIAL: return call_partial(py, callee.partial, arguments);
    case PY_LIBRARY: return km_py_call_library(py, callee.library, arguments);
    case PY_CLASS: return km_py_instantiate(py, callee.class, arguments);
    case PY_STR: /* a dtype, as in np.float32(x) */
        if (arguments->positional.count != 1) break;
        return km_py_call_with(py, km_py_library(py, "np.array"),
                               PY_ITEMS(arguments->positional.items[0], callee));
    default: break;
    }
    py_value method = km_py_method(py, callee, "__call__");
    if (!method.kind) km_py_expected(py, "a function", callee);
    return km_py_call(py, method, arguments);
}

py_value km_py_call(km_py *py, py_value callee, const py_arguments *arguments)
{
    km_py_enter(py);
    return km_py_leave(py, call_value(py, callee, arguments));
}

py_value km_py_call_with(km_py *py, py_value callee, const py_value *items, int count)
{
    return km_py_call(py, callee,
                      &(py_arguments){.positional = {.items = (py_value *)items, .count = count}});
}

py_value km_py_bind(km_py *py, py_value callee, py_value self)
{
    py_partial *partial = KM_NEW(py->arena, py_partial);
    partial->callee = callee;
    km_py_append(py, &partial->arguments.positional, self);
    return PY_VALUE(PY_PARTIAL, partial);
}
