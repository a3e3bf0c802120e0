/* A model as the runtime sees it, whichever front end read it. */
#pragma once

#include "ir/program.h"

/* What predict accepts for one input. */
typedef struct {
    const char *name;
    km_shape declared; /* as the model states it */
    km_shape allowed;  /* which may leave the batch free, or fix more sizes */
    bool is_optional;
    km_dtype dtype;
    bool needs_dtype; /* any but `needed_dtype` is refused, not cast */
    km_dtype needed_dtype;
} km_input_spec;

typedef struct {
    const char *name; /* as "a Keras model" */
    /*
     * Builds the model's program from `inputs`, one for each feed, and marks its outputs. `flags`
     * are KM_RUN_ ones. It is also called with an unknown batch, to learn if rows are independent.
     */
    void (*lower)(km_model *model, km_program *p, km_value **inputs, const km_feed *feeds,
                  int count, int flags);
    void (*free)(km_model *model);
    /* Does the rest after a program that `is_unfinished` has run, and sets the run's outputs. */
    void (*finish)(km_model *model, const km_program *p, km_run *run);
} km_front_end;

/* A front end's own model starts with this. */
struct km_model {
    const km_front_end *front_end;
    km_budget *budget;
    km_input_spec *inputs;
    int input_count;
    km_session *session;
    const struct km_graph_api *api; /* set by the API, for a TensorFlow graph */
    int host_id;                    /* tells the host whose customObjects to ask; 0 for none */
    bool is_exact;                  /* see km_model_set_exact() */
};

/* An optional input or a mask that was left out. */
static inline bool km_is_absent(const km_feed *feed)
{
    return feed->is_flat && !feed->shape.dims[0];
}

void km_model_free(void *pointer); /* with its session; takes NULL, and suits km_defer() */

/* Charged to the model's budget, as its plans are. */
km_session *km_session_new(km_model *model);
void km_session_free(void *pointer); /* takes NULL, and suits km_defer() */

/* Drops every plan, after the model has changed. Writing a weight needs no call. */
void km_session_forget(km_session *session);
