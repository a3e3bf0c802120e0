/*
 * Runs one model: keeps a few plans, one for each combination of input types, shapes and variant.
 * js/engine/runner.js drives it; native callers use km_session_plan() and km_plan_run().
 */
#pragma once

#include "ir/program.h"

/* One input as the caller gave it. */
typedef struct {
    km_dtype dtype;
    km_shape shape;
    int is_bare;         /* a flat array: `shape` is [length], and the model must infer the rest */
    int sparse_capacity; /* nonzero when it comes as coordinates and values */
} km_feed;

/*
 * Builds the model's program: checks and conforms the `inputs` (one for each feed), lowers the
 * graph, and marks the outputs. `variant` is the model's own (the training flag, given masks, the
 * losses). It is called symbolically too, with an unknown batch, to learn if rows are independent.
 */
typedef void (*km_lowering)(void *model, km_program *p, km_value **inputs, const km_feed *feeds,
                            int count, int variant);

typedef struct km_session km_session;
typedef struct km_plan km_plan;

/* Charged to the current budget, which each of its entries makes current again. */
km_session *km_session_new(km_lowering lower, void *model);
void km_session_free(void *session); /* takes NULL, and suits km_arena_on_free() */

/* Drops every plan, after the graph has changed. Writing a weight needs no call. */
void km_session_forget(km_session *session);

/* For tests: the KM_PASS_ flags of passes to leave out of later plans. */
void km_session_disable_passes(km_session *session, unsigned passes);

/* The session owns the plan, which stays valid until the next call that takes the session. */
km_plan *km_session_plan(km_session *session, const km_feed *feeds, int count, int variant);

/* Its inputs, outputs and steps. Fill each input's `data`, run, and read the result's outputs. */
km_program *km_plan_program(km_plan *plan);

/*
 * Returns the plan that holds the outputs: this one, or a later one when a size depends on data.
 * Returns NULL without running when a weight has changed; ask the session again.
 */
km_plan *km_plan_run(km_plan *plan);

/* For tests: whether two buffers that are alive together share a byte. */
bool km_plan_overlaps(const km_plan *plan);
