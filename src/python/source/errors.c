/* Exceptions, values that cannot be known, and saying where a failure happened. */
#include "python/source/interpreter.h"

enum { MOST_FRAMES_SHOWN = 8, STEPS_FOR_A_FRAME = 10 };

py_value km_py_exception_class(km_py *py, const char *name)
{
    bool is_root = km_word_index("Exception BaseException", name) >= 0;
    if (is_root) return km_py_native_class(py, "Exception", "Exception", PY_NOTHING);
    bool is_lookup = km_word_index("KeyError IndexError", name) >= 0;
    return km_py_native_class(py, name, NULL,
                              km_py_exception_class(py, is_lookup ? "LookupError" : "Exception"));
}

void km_py_throw(km_py *py, py_value exception)
{
    km_py_spend(py, 100); /* unwinding is slow */
    if (exception.kind == PY_CLASS) exception = km_py_call_with(py, exception, NULL, 0);
    if (exception.kind != PY_OBJECT) km_py_expected(py, "an exception", exception);
    py_value text = km_py_format(py, exception, false, "");
    py->raised = exception;
    km_fail(KM_BAD_CONFIG, "%p: %p", exception.object->class->name,
            text.kind == PY_STR ? text.text : "");
}

void km_py_raise(km_py *py, const char *exception, const char *format, ...)
{
    km_text text = {.arena = py->arena};
    va_list arguments;
    va_start(arguments, format);
    km_text_format_list(&text, format, arguments);
    va_end(arguments);
    km_py_throw(
        py, km_py_call_with(py, km_py_exception_class(py, exception), PY_ITEMS(py_str(text.data))));
}

static const char *describe_chain(km_py *py, const py_scope *outermost)
{
    km_text text = {.arena = py->arena, .data = ""};
    int shown = 0;
    for (const py_scope *scope = py->scope; scope && scope != outermost; scope = scope->caller) {
        const py_function *function = scope->function;
        if (scope->is_comprehension || shown++ >= MOST_FRAMES_SHOWN) continue;
        py->steps_left -= STEPS_FOR_A_FRAME;
        km_text_format(&text, "\n  at ");
        if (function && function->class) km_text_format(&text, "%p.", function->class->name);
        km_text_format(&text, "%p (%s)", function ? function->node->text : "the top level",
                       km_py_place(py->arena, scope->at));
    }
    return text.data;
}

py_value km_py_unknown(km_py *py, const char *origin, const char *reason)
{
    py_unknown *unknown = KM_NEW(py->arena, py_unknown);
    *unknown = (py_unknown){.origin = origin, .reason = reason};
    unknown->place = py->scope ? py->scope->at : NULL;
    if (py->scope && py->scope->function) unknown->chain = describe_chain(py, NULL);
    return PY_VALUE(PY_UNKNOWN, unknown);
}

bool km_py_is_unknown(py_value x)
{
    return x.kind == PY_UNKNOWN || (x.kind == PY_LIBRARY && !x.library->is_callable);
}

py_value km_py_as_unknown(km_py *py, py_value x)
{
    return x.kind == PY_UNKNOWN ? x : km_py_unknown(py, x.library->path, "is not supported");
}

static _Noreturn void refuse_unknown(km_py *py, const py_unknown *unknown)
{
    km_text text = {.arena = py->arena};
    km_text_format(&text, "the model depends on ");
    if (unknown->name && !km_equal(unknown->name, unknown->origin))
        km_text_format(&text, "%q, and so on ", unknown->name);
    km_text_format(&text, "%q", unknown->origin);
    if (unknown->place) km_text_format(&text, " (%s)", km_py_place(py->arena, unknown->place));
    /* Where it was made says more than where it was needed at last. */
    py->has_chain = unknown->chain;
    km_fail(KM_UNSUPPORTED, "%s, which %s%s", text.data, unknown->reason,
            unknown->chain ? unknown->chain : "");
}

void km_py_expected(km_py *py, const char *what, py_value found)
{
    if (km_py_is_unknown(found)) refuse_unknown(py, km_py_as_unknown(py, found).unknown);
    if (found.kind != PY_TENSOR)
        km_py_raise(py, "TypeError", "expected %s, and found %s", what, km_py_type_name(found));
    py->needs_sizes = true;
    km_fail(KM_UNSUPPORTED,
            "Python needs %s here, and this tensor's value is not known while tracing; for a "
            "branch or loop on data, use cond or while_loop",
            what);
}

void km_py_resume(km_py *py, const km_py *before)
{
    py->caller = before->caller;
    py->scope = before->scope;
    py->region = before->region;
    py->maker = before->maker;
    py->is_calling = before->is_calling;
    py->depth = before->depth;
}

km_status km_py_try(km_py *py, void (*body)(void *), void *context, const char **chain)
{
    km_py before = *py;
    py->raised = PY_NOTHING;
    py->needs_sizes = py->has_chain = false;
    km_status status = km_try(body, context);
    if (status == KM_OK) return status;
    if (status == KM_OUT_OF_MEMORY) km_fail_again();
    if (chain) *chain = py->has_chain ? "" : describe_chain(py, before.scope);
    km_py_resume(py, &before);
    return status;
}
