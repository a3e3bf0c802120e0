#include "base/error.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

/* Nesting is limited, and each level defers only a few cleanups. */
enum { MAX_CLEANUPS = 1024, MESSAGE_BYTES = 2048 };

static struct {
    void (*run)(void *);
    void *pointer;
} cleanups[MAX_CLEANUPS];
static int cleanup_count, cleanup_floor;
static km_status last_status;
static char last_message[MESSAGE_BYTES];

const km_origin *km_blame;

#ifdef __wasm__
/* A JavaScript exception passes through wasm frames, which costs nothing until it is thrown. */
KM_IMPORT(unwind) _Noreturn void unwind(void);
KM_IMPORT(attempt) bool attempt(void (*body)(void *), void *context);

KM_EXPORT(km_invoke) void km_invoke(void (*body)(void *), void *context) { body(context); }
#else
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf *landing;

static _Noreturn void unwind(void)
{
    if (landing) longjmp(*landing, 1);
    (void)fprintf(stderr, "kerasm failed outside km_try(): %s\n", last_message);
    abort();
}

static bool attempt(void (*body)(void *), void *context)
{
    jmp_buf here;
    jmp_buf *outer = landing;
    landing = &here;
    if (setjmp(here)) {
        landing = outer;
        return false;
    }
    body(context);
    landing = outer;
    return true;
}
#endif

void km_fail_again(void)
{
    while (cleanup_count > cleanup_floor) km_undo();
    km_blame = NULL;
    km_current_budget = NULL;
    unwind();
}

void km_fail(km_status status, const char *format, ...)
{
    /* Built aside, because an argument may be the last message. */
    char message[MESSAGE_BYTES] = "";
    km_text text = {.data = message, .capacity = sizeof message};
    if (km_blame) {
        km_text_format(&text, "%s %q", km_blame->is_op ? "Node" : "Layer", km_blame->name);
        if (km_blame->class_name) km_text_format(&text, " (%p)", km_blame->class_name);
        km_text_format(&text, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    km_text_format_list(&text, format, arguments);
    va_end(arguments);
    memcpy(last_message, message, sizeof message);
    last_status = status;
    km_fail_again();
}

km_barrier km_barrier_enter(void)
{
    km_barrier outer = {cleanup_floor, km_blame, km_current_budget};
    cleanup_floor = cleanup_count;
    km_blame = NULL;
    return outer;
}

void km_barrier_leave(km_barrier outer)
{
    cleanup_floor = outer.floor;
    km_blame = outer.blame;
    km_current_budget = outer.budget;
}

km_status km_try(void (*body)(void *context), void *context)
{
    km_barrier outer = km_barrier_enter();
    km_blame = outer.blame;
    bool succeeded = attempt(body, context);
    km_barrier_leave(outer);
    return succeeded ? KM_OK : last_status;
}

KM_EXPORT(km_error_status) km_status km_error_status(void) { return last_status; }

KM_EXPORT(km_error_message) const char *km_error_message(void) { return last_message; }

void km_defer(void (*cleanup)(void *pointer), void *pointer)
{
    if (cleanup_count == MAX_CLEANUPS) {
        cleanup(pointer);
        km_fail(KM_LIMIT, "calls are nested past the limit.");
    }
    cleanups[cleanup_count].run = cleanup;
    cleanups[cleanup_count++].pointer = pointer;
}

void km_undo(void)
{
    cleanup_count--;
    cleanups[cleanup_count].run(cleanups[cleanup_count].pointer);
}

void km_keep(void) { cleanup_count--; }
