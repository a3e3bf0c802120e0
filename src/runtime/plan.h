/* The insides of sessions and plans, for the runtime's own files. */
#pragma once

#include "runtime/session.h"

/* What a plan was made for. */
typedef struct {
    const km_feed *feeds;
    int count, variant;
    const int *sizes; /* those that depend on data, as far as earlier plans found them */
    int size_count;
} km_request;

/* A tensor as the host reads it; js/engine/runner.js knows this layout. */
typedef struct {
    void *data;
    km_dtype dtype;
    km_shape shape;
} km_port;

struct km_plan {
    /* The host reads these first four. */
    km_port *inputs, *outputs;
    int output_count;
    int serial; /* never used again, unlike its address */

    km_session *session;
    km_plan *older;
    km_program *program;
    km_request request;
    uint64_t epoch;  /* of the weights, when they were last found unchanged */
    bool finds_size; /* its one output is a size that the next plan needs */
    bool is_running, is_stale;
};

struct km_session {
    km_lowering lower;
    void *model;
    km_budget *budget;
    km_plan *newest;
    unsigned disabled_passes;
};

/* Adds the program's inputs and lowers the model. Suits km_try(). */
typedef struct {
    km_session *session;
    km_program *program;
    const km_request *request;
} km_lowering_job;
void km_lower_request(void *job);

km_plan *km_find_plan(km_session *session, const km_request *request);

/* Whether the weights that it read are as they were. */
bool km_plan_is_current(km_plan *plan);
