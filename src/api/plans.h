/* What the functions that look into a plan share. */
#pragma once

#include "api/reply.h"
#include "runtime/session.h"

/* Takes a JSON list of shapes. The plan has a session of its own, which is deferred. */
km_plan *km_plan_for_shapes(km_model *model, km_arena *arena, const char *shapes);

/* Adds {op, nodes} for each step that has an origin of the node `wanted`. */
typedef bool (*km_origin_test)(const km_origin *origin, const void *node);
void km_reply_kernels(km_text *reply, const km_program *program, const void *wanted,
                      km_origin_test is_of, km_reply_list reply_nodes);

/* The two halves of an item of a profile. */
void km_reply_step(km_text *reply, const km_step *step, const char *kernel);
void km_reply_cost(km_text *reply, double milliseconds, double flops);
