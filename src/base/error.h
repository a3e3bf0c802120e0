/*
 * Failure unwinds. km_fail() runs the pending cleanups and then leaves for the nearest km_try(), or
 * for the host's call, so no caller checks a status. That is safe because memory belongs to an
 * arena or to a cleanup, and long-lived state changes only after the last step that can fail.
 */
#pragma once

#include "kerasm.h"

/* Takes the directives of km_text_format(). The message starts with the blamed layer, if any. */
_Noreturn void km_fail(km_status status, const char *format, ...);

/* Fails again with the last failure, after a km_try() that could not handle it. */
_Noreturn void km_fail_again(void);

/* Who a failure is reported against, as in `Layer "conv" (Conv2D): ...`. */
typedef struct km_origin {
    const char *name;
    const char *class_name;
    void *owner; /* the graph's node, opaque below the graph */
    bool is_op;  /* of a TensorFlow graph, so it is called a node and not a layer */
    const struct km_origin *outer; /* the call to the nested model that it was lowered in */
} km_origin;

/* Set it around work done for a layer and put the old value back; a failure resets it. */
extern const km_origin *km_blame;

/* Cleanups form a stack. Each km_defer() is closed by one km_undo() or km_keep(). */
void km_defer(void (*cleanup)(void *pointer), void *pointer);
void km_undo(void); /* runs the newest cleanup now */
void km_keep(void); /* drops the newest cleanup: the work succeeded and its result stays */

/*
 * Brackets a host callback that may call back into the core, so that a failure in there stops at
 * the host's call and leaves the outer cleanups alone.
 */
typedef struct {
    int floor;
    const km_origin *blame;
    void *budget;
} km_barrier;
km_barrier km_barrier_enter(void);
void km_barrier_leave(km_barrier outer);
