/* The backward walk on a Keras graph. */
#pragma once

#include "keras/graph/graph.h"

static inline km_walk km_walk_new(km_arena *arena, const km_graph *graph)
{
    return km_walk_over(arena, graph->nodes.count);
}

bool km_is_differentiable(const void *node); /* suits `passes_through` */
