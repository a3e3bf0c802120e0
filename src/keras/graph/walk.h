/* The backward walk on a Keras graph. */
#pragma once

#include "keras/graph/graph.h"

static inline km_walk km_walk_new(km_arena *arena, const km_graph *graph)
{
    return km_walk_over(arena, graph->nodes.count);
}

bool km_is_differentiable(const void *node); /* suits `passes_through` */

/* As "a" -> "b" -> "c". A long one loses its middle unless `is_whole`. */
const char *km_path_text(km_arena *arena, const km_list *path, bool is_whole);

/* Fails, showing the path, if the walk met an input that is not in the set `allowed`. */
void km_walk_check_inputs(const km_walk *walk, const km_map *allowed);
