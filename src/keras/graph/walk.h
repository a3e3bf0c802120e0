/* The backward walk that ordering, pruning, cutting and the topology queries all use. */
#pragma once

#include "keras/graph/graph.h"

typedef struct {
    km_node *reader;   /* the node that the walk came from; NULL for a seed */
    km_tensor *tensor; /* the output that it came through, or NULL */
    int next_input;
    bool is_entered, is_finished;
} km_visit;

typedef struct {
    km_arena *arena;
    km_visit *visits; /* by position */

    km_map stops; /* tensors not to pass through, and nodes not to enter */
    bool skips_controls, only_differentiable;

    km_list entered;  /* in the order that they were met */
    km_list finished; /* each after all that it reads */
} km_walk;

km_walk km_walk_new(km_arena *arena, const km_graph *graph);

/* Each goes on from where the last left off. They fail on a cycle. */
void km_walk_from_node(km_walk *walk, km_node *node);
void km_walk_from(km_walk *walk, km_tensor *tensor);

static inline bool km_walk_reached(const km_walk *walk, const km_node *node)
{
    return walk->visits[node->position].is_entered;
}

/* The tensors from an output of `node`, which was reached, forward to the seed. */
km_list km_walk_path(const km_walk *walk, const km_node *node);

/* As "a" -> "b" -> "c". A long one loses its middle unless `is_whole`. */
const char *km_path_text(km_arena *arena, const km_list *path, bool is_whole);

/* Fails, showing the path, if the walk met an input that is not in the set `allowed`. */
void km_walk_check_inputs(const km_walk *walk, const km_map *allowed);
