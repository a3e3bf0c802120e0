#include "python/source/interpreter.h"

static py_value child_value(km_py *py, const py_node *node, int index)
{
    return km_py_evaluate(py, km_py_child(node, index));
}

static py_flow run_child(km_py *py, const py_node *node, int index)
{
    return km_py_execute(py, km_py_child(node, index));
}

/* ---- Assignment ---- */

static void unpack(km_py *py, const py_node *targets, py_value value)
{
    if (km_py_is_unknown(value)) {
        PY_EACH_CHILD (target, targets, 0)
            km_py_assign(py, target->kind == AST_STAR ? km_py_child(target, 0) : target, value);
        return;
    }
    const py_list items = *km_py_items(py, value);
    int stars = 0, next = 0;
    PY_EACH_CHILD (target, targets, 0) stars += target->kind == AST_STAR;
    int spare = items.count - (targets->count - stars);
    if (spare < 0 || stars > 1 || (spare && !stars))
        km_py_raise(py, "ValueError", "cannot unpack %d values into %d names", items.count,
                    targets->count);
    PY_EACH_CHILD (target, targets, 0) {
        if (target->kind != AST_STAR) {
            km_py_assign(py, target, items.items[next++]);
            continue;
        }
        km_py_assign(py, km_py_child(target, 0),
                     km_py_list_of(py, PY_LIST, spare ? items.items + next : NULL, spare));
        next += spare;
    }
}

/* PY_NOTHING deletes. */
void km_py_assign(km_py *py, const py_node *target, py_value value)
{
    km_py_enter(py);
    if (target->kind == AST_NAME) {
        km_py_store(py, py->scope, target->text, value);
    } else if (target->kind == AST_ATTRIBUTE) {
        km_py_set_attribute(py, child_value(py, target, 0), target->text, value);
    } else if (target->kind == AST_INDEX) {
        py_value container = child_value(py, target, 0);
        km_py_set_item(py, container, child_value(py, target, 1), value);
    } else if (value.kind) {
        unpack(py, target, value);
    } else {
        PY_EACH_CHILD (item, target, 0) km_py_assign(py, item, value);
    }
    py->depth--;
}

/* The target's own parts are evaluated once. */
static void update(km_py *py, const py_node *node)
{
    const py_node *target = km_py_child(node, 0);
    bool is_name = target->kind == AST_NAME, is_item = target->kind == AST_INDEX;
    py_value owner = is_name ? PY_NOTHING : child_value(py, target, 0);
    py_value key = is_item ? child_value(py, target, 1) : PY_NOTHING;
    py_value before = is_name   ? km_py_load(py, target->text)
                      : is_item ? km_py_item(py, owner, key)
                                : km_py_attribute(py, owner, target->text);
    py_value after = km_py_binary_in_place(py, node->text, before, child_value(py, node, 1));
    if (is_name)
        km_py_store(py, py->scope, target->text, after);
    else if (is_item)
        km_py_set_item(py, owner, key, after);
    else
        km_py_set_attribute(py, owner, target->text, after);
}

static void assign_annotated(km_py *py, const py_node *node)
{
    const py_node *target = km_py_child(node, 0);
    py_value value = km_py_child(node, 1)->kind ? child_value(py, node, 1) : PY_NOTHING;
    if (py->scope->class) km_py_put(py, &py->scope->class->fields, target->text, value);
    if (value.kind) km_py_assign(py, target, value);
}

static void define(km_py *py, const py_node *node)
{
    py_list decorators = {0};
    PY_EACH_CHILD (decorator, node, 2) {
        /* Keras's libraries mark what they make public, which changes nothing. */
        if (decorator->kind != AST_CALL ||
            !km_ends_with(km_py_child(decorator, 0)->text, "_export"))
            km_py_append(py, &decorators, km_py_evaluate(py, decorator));
    }
    py_value made =
        node->kind == AST_DEF ? km_py_new_function(py, node) : km_py_define_class(py, node);
    while (decorators.count)
        made = km_py_call_with(py, decorators.items[--decorators.count], &made, 1);
    km_py_store(py, py->scope, node->text, made);
}

/* ---- Branches and loops ---- */

/* A check that cannot be made here is one that the saved model passed. */
static py_flow branch(km_py *py, const py_node *node)
{
    py_value test = child_value(py, node, 0);
    bool only_checks = km_py_child(km_py_child(node, 1), 0)->kind == AST_RAISE;
    return run_child(py, node,
                     !(only_checks && !km_py_has_truth(test)) && km_py_truth(py, test) ? 1 : 2);
}

static void check(km_py *py, const py_node *node)
{
    py_value test = child_value(py, node, 0);
    if (!km_py_has_truth(test) || km_py_truth(py, test)) return;
    py_value message = km_py_child(node, 1)->kind ? child_value(py, node, 1) : py_str("");
    km_py_throw(py, km_py_call_with(py, km_py_exception_class(py, "AssertionError"), &message, 1));
}

static py_flow while_loop(km_py *py, const py_node *node)
{
    while (km_py_truth(py, child_value(py, node, 0))) {
        py_flow flow = run_child(py, node, 1);
        if (flow == PY_BREAKS || flow == PY_RETURNS) return flow == PY_BREAKS ? PY_GOES_ON : flow;
    }
    return run_child(py, node, 2);
}

static py_flow for_loop(km_py *py, const py_node *node)
{
    py_value sequence = child_value(py, node, 1);
    if (sequence.kind != PY_RANGE) sequence = PY_VALUE(PY_LIST, (void *)km_py_items(py, sequence));
    for (int64_t i = 0; i < km_py_length(py, sequence); i++) {
        km_py_assign(py, km_py_child(node, 0), km_py_item(py, sequence, py_int(i)));
        py_flow flow = run_child(py, node, 2);
        if (flow == PY_BREAKS || flow == PY_RETURNS) return flow == PY_BREAKS ? PY_GOES_ON : flow;
    }
    return run_child(py, node, 3);
}

/* A library's managers, such as name scopes, change no value. */
static py_flow with(km_py *py, const py_node *node)
{
    py_list managers = {0};
    PY_EACH_CHILD (item, node, 1) {
        py_value manager = child_value(py, item, 0);
        km_py_append(py, &managers, manager);
        if (manager.kind == PY_OBJECT)
            manager = km_py_call_with(py, km_py_attribute(py, manager, "__enter__"), NULL, 0);
        if (km_py_child(item, 1)->kind) km_py_assign(py, km_py_child(item, 1), manager);
    }
    py_flow flow = run_child(py, node, 0);
    while (managers.count) {
        py_value leave = km_py_method(py, managers.items[--managers.count], "__exit__");
        if (leave.kind)
            km_py_call_with(py, leave, PY_ITEMS(PY_NONE_VALUE, PY_NONE_VALUE, PY_NONE_VALUE));
    }
    return flow;
}

/* ---- Exceptions ---- */

typedef struct {
    km_py *py;
    const py_node *node;
    py_flow flow;
} attempt;

static void run_attempt(void *context)
{
    attempt *work = context;
    work->flow = run_child(work->py, work->node, 0);
}

static bool catches(km_py *py, const py_node *handler, py_value exception)
{
    if (!km_py_child(handler, 0)->kind) return true;
    py_list classes = km_py_leaves(py, child_value(py, handler, 0));
    PY_EACH (class, &classes)
        if (class->kind == PY_CLASS && km_py_is_subclass(exception.object->class, class->class))
            return true;
    return false;
}

/* Only Python's own exceptions are caught: what cannot run here would have run there. */
static py_flow handle(km_py *py, const py_node *node, km_status status, const char *chain)
{
    py_value exception = py->raised;
    const char *message = km_arena_string(py->arena, km_error_message());
    PY_EACH_CHILD (handler, node, 3) {
        if (!exception.kind || !catches(py, handler, exception)) continue;
        py->raised = PY_NOTHING;
        py->handling = exception;
        if (*handler->text) km_py_store(py, py->scope, handler->text, exception);
        return run_child(py, handler, 1);
    }
    run_child(py, node, 2);
    py->raised = exception;
    km_blame = NULL; /* the message names the layer already */
    km_fail(status, "%s%s", message, chain);
}

static py_flow try_block(km_py *py, const py_node *node)
{
    attempt work = {.py = py, .node = node};
    const char *chain = NULL;
    km_status status = km_py_try(py, run_attempt, &work, &chain);
    if (status)
        work.flow = handle(py, node, status, chain);
    else if (work.flow == PY_GOES_ON)
        work.flow = run_child(py, node, 1);
    py_flow last = run_child(py, node, 2);
    return last == PY_GOES_ON ? work.flow : last;
}

/* ---- Any statement ---- */

static void declare(km_py *py, const py_node *node)
{
    if (py->scope->is_top_level) return;
    PY_EACH_CHILD (name, node, 0)
        km_py_put(py, &py->scope->declared, name->text, py_bool(node->kind == AST_GLOBAL));
}

static py_flow run(km_py *py, const py_node *node)
{
    py_flow flow = PY_GOES_ON;
    switch (node->kind) {
    case AST_BLOCK:
        for (int i = 0; i < node->count && flow == PY_GOES_ON; i++) flow = run_child(py, node, i);
        break;
    case AST_EXPRESSION: child_value(py, node, 0); break;
    case AST_ASSIGN: {
        py_value value = child_value(py, node, 0);
        PY_EACH_CHILD (target, node, 1) km_py_assign(py, target, value);
        break;
    }
    case AST_UPDATE: update(py, node); break;
    case AST_ANNOTATED: assign_annotated(py, node); break;
    case AST_DEL:
        PY_EACH_CHILD (target, node, 0) km_py_assign(py, target, PY_NOTHING);
        break;
    case AST_MISSING:
    case AST_PASS: break;
    case AST_BREAK: return PY_BREAKS;
    case AST_CONTINUE: return PY_CONTINUES;
    case AST_RETURN:
        py->scope->result = km_py_child(node, 0)->kind ? child_value(py, node, 0) : PY_NONE_VALUE;
        return PY_RETURNS;
    case AST_RAISE:
        km_py_throw(py, km_py_child(node, 0)->kind ? child_value(py, node, 0) : py->handling);
    case AST_ASSERT: check(py, node); break;
    case AST_GLOBAL:
    case AST_NONLOCAL: declare(py, node); break;
    case AST_IF: return branch(py, node);
    case AST_WHILE: return while_loop(py, node);
    case AST_FOR: return for_loop(py, node);
    case AST_WITH: return with(py, node);
    case AST_TRY: return try_block(py, node);
    case AST_DEF:
    case AST_CLASS: define(py, node); break;
    case AST_IMPORT:
    case AST_FROM: km_py_import(py, node); break;
    default: km_fail(KM_UNSUPPORTED, "its Python has %p, which is not supported", node->text);
    }
    return flow;
}

py_flow km_py_execute(km_py *py, const py_node *node)
{
    km_py_enter(py);
    if (node->kind && node->kind != AST_BLOCK) py->scope->at = node;
    py_flow flow = run(py, node);
    py->depth--;
    return flow;
}
