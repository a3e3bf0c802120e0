/* The backward walk over any front end's graph, for ordering, pruning, cutting and queries. */
#pragma once

#include "base/collections.h"
#include "base/error.h"

/*
 * A front end's node starts with these fields. `position` is among all the nodes of its graph. The
 * last `control_count` inputs only have to be computed first. `depth` is Keras's: 0 at the outputs,
 * and negative for a node that no output needs.
 */
#define KM_VERTEX_FIELDS                                                                           \
    km_origin origin;                                                                              \
    int position, control_count, depth;                                                            \
    km_list inputs, outputs

typedef struct {
    KM_VERTEX_FIELDS;
} km_vertex;

/* A front end's tensor starts likewise. */
typedef struct {
    km_vertex *node;
    int index;
} km_edge;

typedef struct {
    km_vertex *reader; /* the node that the walk came from; NULL for a seed */
    void *tensor;      /* the output that it came through, or NULL */
    int next_input;
    bool is_entered, is_finished;
} km_visit;

typedef struct {
    km_arena *arena;
    km_visit *visits; /* by position */

    km_map stops; /* tensors not to pass through, and nodes not to enter */
    bool skips_controls;
    bool (*passes_through)(const void *node); /* to its data inputs; NULL for always */

    km_list entered;  /* in the order that they were met */
    km_list finished; /* each after all that it reads */
} km_walk;

km_walk km_walk_over(km_arena *arena, int node_count);

/* Each goes on from where the last left off. They fail on a cycle. */
void km_walk_from_node(km_walk *walk, void *node);
void km_walk_from(km_walk *walk, void *tensor);

static inline bool km_walk_reached(const km_walk *walk, const void *node)
{
    return walk->visits[((const km_vertex *)node)->position].is_entered;
}

/* The tensors from an output of `node`, which was reached, forward to the seed. */
km_list km_walk_path(const km_walk *walk, const void *node);

/* paths.c */

const char *km_edge_name(km_arena *arena, const void *tensor); /* as "node" or "node:1" */

/* As "a" -> "b" -> "c". A long one loses its middle unless `is_whole`. */
const char *km_path_text(km_arena *arena, const km_list *path, bool is_whole);

/* Fails, showing the path, if the walk met an input that is not in the set `allowed`. */
void km_walk_check_inputs(const km_walk *walk, const km_map *allowed,
                          bool (*is_input)(const void *node));
