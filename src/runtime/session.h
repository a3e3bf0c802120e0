/* A session keeps a few plans of one model: one for each combination of feeds and flags. */
#pragma once

#include "base/host.h"
#include "cpu/cpu.h"
#include "runtime/model.h"

/* What a plan was made for. */
typedef struct {
    const km_feed *feeds;
    int count, flags;
    const int *sizes; /* those that depend on data, as far as earlier plans found them */
    int size_count;
} km_plan_key;

typedef struct km_plan {
    km_program *program;
    km_executable *executable;
    km_array *inputs, *outputs;
    km_plan_key key;
    struct km_plan *older;
    uint64_t epoch;  /* of the weights, when they were last found unchanged */
    bool finds_size; /* its outputs are a size that the next plan needs, and then its inputs */
    bool is_running, is_stale;
} km_plan;

struct km_session {
    km_run run;          /* first, so that it leads to its session */
    km_plan *first_plan; /* of the run, or NULL once that is gone */
    km_plan *last_plan;  /* which computed its outputs */
    int slice_rows;

    km_model *model;
    km_plan *newest;
    km_session *next; /* among those that share a memory */
    unsigned disabled_passes;

    /* The last answer of km_slice_rows(), and a hash of what it was asked. */
    uint64_t slicing_hash;
    int slicing_answer;
};

/* Adds the program's inputs and lowers the model. Returns KM_OK, or how that failed. */
km_status km_try_lowering(km_model *model, km_program *p, const km_plan_key *key);

/* The session owns the plan, which stays valid until the next call that takes the session. */
km_plan *km_find_plan(km_session *session, const km_plan_key *key);

/* Whether the weights that it read are as they were. */
bool km_plan_is_current(km_plan *plan);

/* For tests: the KM_PASS_ flags of passes to leave out of later plans. */
void km_session_disable_passes(km_session *session, unsigned passes);

/* feeds.c */

/* Checks the feeds against the model's inputs, and gives flat ones their shapes. */
void km_shape_feeds(const km_model *model, km_feed *feeds, int count);

/* How many rows of these feeds to run at once, or 0 for all. */
int km_slice_rows(km_session *session, const km_plan_key *key);

/* run.c */

static inline km_session *km_session_of(km_run *run) { return (km_session *)run; }

/* Fails if the model has changed since km_run_begin(). */
km_plan *km_first_plan(const km_session *session);

/* Makes the outputs of `plan` those of the run. */
void km_show_outputs(km_session *session, km_plan *plan);

/* The plan that carries on with the size that `plan` found, and has a copy of its inputs. */
km_plan *km_next_plan(km_session *session, km_plan *plan);

/* Runs the plan, and adds each job's milliseconds to `times`, if given. */
void km_run_plan(km_session *session, km_plan *plan, double *times);
