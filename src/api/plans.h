/* What the functions that look into a plan share. */
#pragma once

#include "api/reply.h"
#include "runtime/session.h"

/* Takes a JSON list of shapes. The plan has a session of its own, which is deferred. */
km_plan *km_plan_for_shapes(km_model *model, km_arena *arena, const char *shapes);
