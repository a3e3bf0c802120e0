/*
 * A segment is the plan for a stretch of a body's nodes. It stops before a node that needs values
 * which only running can tell, as Where does. Most graphs are one segment.
 */
#pragma once

#include "cpu/cpu.h"
#include "tensorflow/heap.h"

typedef struct km_tf_segment {
    km_program *program;
    int end;         /* the place in the body's order of the node that it stops before */
    km_list reads;   /* what it takes from the frame, and what it assumed of each */
    km_list results; /* what it puts there */

    km_executable *executable;
    struct km_tf_segment *older;
    uint64_t bytes;
} km_tf_segment;

/* The segment that starts a model, whose arguments are in `frame`. A whole one marks no outputs. */
km_tf_segment *km_tf_first_segment(km_tf_graph *graph, km_program *p, const km_tf_body *body,
                                   km_tf_value *frame);

/* One run of a model that has more than one segment. */
typedef struct {
    km_tf_graph *graph;
    km_tf_heap *heap;
    const km_graph_file *file; /* while initializers run */
    bool is_exact;

    /* When set, it is told of each job's time; with no job, of an eager node's. */
    void (*on_timed)(void *context, const km_job *job, const km_tf_node *node, double milliseconds);
    void *context;
} km_tf_run;

/* Puts what a segment has just computed into the frame. */
void km_tf_take_results(km_tf_run *run, const km_tf_segment *segment, km_tf_value *frame);

/* Runs the segment that starts at `start`, planning it if need be, and returns its end. */
int km_tf_run_segment(km_tf_run *run, km_tf_body *body, int start, km_tf_value *frame);

/* Runs the one node at that place, with all its inputs as constants. */
void km_tf_run_eagerly(km_tf_run *run, const km_tf_body *body, int at, km_tf_value *frame);

void km_tf_free_segments(void *body); /* suits km_arena_on_free() */

/* run.c. Runs the node at `stop`, where a segment ended, and all that follows. */
void km_tf_run_from(km_tf_run *run, km_tf_body *body, int stop, km_tf_value *frame);

km_value *km_tf_held_tensor(km_tf_run *run, km_tf_value value);
