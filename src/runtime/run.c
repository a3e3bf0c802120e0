/* One prediction: its slices, and the chain of plans when sizes depend on data. */
#include "runtime/session.h"

#include <string.h>

enum { MOST_DATA_SIZES = 256 };

static void stop_running(void *plan) { ((km_plan *)plan)->is_running = false; }

/* A plan that is running is never freed. Closed by km_undo(). */
static void start_running(km_session *session, km_plan *plan)
{
    km_current_budget = session->model->budget;
    km_defer(stop_running, plan);
    plan->is_running = true;
}

void km_run_plan(km_session *session, km_plan *plan, double *times)
{
    km_executable *executable = plan->executable;
    start_running(session, plan);
    km_cpu_begin_run(executable);
    double now = times ? km_host_now() : 0;
    for (int i = 0; i < executable->job_count; i++) {
        km_cpu_run_job(&executable->jobs[i]);
        if (!times) continue;
        times[i] -= now;
        now = km_host_now();
        times[i] += now;
    }
    km_blame = NULL;
    km_undo();
}

km_plan *km_next_plan(km_session *session, km_plan *plan)
{
    km_plan_key key = plan->key;
    if (key.size_count == MOST_DATA_SIZES)
        km_fail(KM_LIMIT, "more than the limit of %d sizes depend on data.", MOST_DATA_SIZES);
    int sizes[MOST_DATA_SIZES];
    memcpy(sizes, key.sizes, key.size_count * sizeof(int));
    sizes[key.size_count++] =
        km_size(km_load_integer(plan->outputs->dtype, plan->outputs->data, 0));
    key.sizes = sizes;
    start_running(session, plan);
    km_plan *next = km_find_plan(session, &key);
    km_undo();
    for (int i = 0; i < plan->program->inputs.count; i++)
        memcpy(next->inputs[i].data, plan->inputs[i].data,
               km_bytes(plan->program->inputs.items[i]));
    return next;
}

void km_show_outputs(km_session *session, km_plan *plan)
{
    session->last_plan = plan;
    session->run.outputs = plan->outputs;
    session->run.output_count = plan->program->outputs.count;
}

/*
 * A symbolic program cannot tell the batch from another unknown size, such as one that depends on
 * data. A plan can: each of its outputs must have the slice's rows.
 */
static bool gives_rows(const km_plan *plan, int rows)
{
    for (int i = 0; i < plan->program->outputs.count; i++)
        if (plan->outputs[i].shape.dims[0] != rows) return false;
    return !plan->finds_size && !plan->program->is_unfinished;
}

KM_EXPORT(km_run_begin)
km_run *km_run_begin(km_session *session, const km_feed *feeds, int count, int flags)
{
    session->first_plan = NULL;
    km_current_budget = session->model->budget;
    km_feed *shaped = km_arena_copy(km_arena_deferred(), feeds, count * sizeof *feeds);
    km_shape_feeds(session->model, shaped, count);
    km_plan_key key = {.feeds = shaped, .count = count, .flags = flags & ~KM_RUN_WHOLE};
    int rows = flags & KM_RUN_WHOLE ? 0 : km_slice_rows(session, &key);
    int batch = rows ? shaped->shape.dims[0] : 0;
    for (int i = 0; rows && i < count; i++) shaped[i].shape.dims[0] = rows;
    km_plan *plan = km_find_plan(session, &key);
    km_undo();
    if (rows && !gives_rows(plan, rows))
        return km_run_begin(session, feeds, count, flags | KM_RUN_WHOLE);

    session->first_plan = plan;
    session->slice_rows = rows;
    session->run = (km_run){
        .inputs = plan->inputs, .input_count = plan->program->inputs.count, .batch = batch};
    km_show_outputs(session, plan);
    return &session->run;
}

KM_EXPORT(km_run_is_ready) bool km_run_is_ready(km_run *run)
{
    km_plan *plan = km_session_of(run)->first_plan;
    return plan && !plan->is_running && !run->first_row && km_plan_is_current(plan);
}

km_plan *km_first_plan(const km_session *session)
{
    if (!session->first_plan || !km_plan_is_current(session->first_plan))
        km_fail(KM_BAD_ARGUMENT, "the model has changed since this run began.");
    return session->first_plan;
}

KM_EXPORT(km_run_compute) bool km_run_compute(km_run *run)
{
    km_session *session = km_session_of(run);
    km_plan *plan = km_first_plan(session);
    bool finds_sizes = plan->finds_size;
    km_run_plan(session, plan, NULL);
    while (plan->finds_size) {
        plan = km_next_plan(session, plan);
        km_run_plan(session, plan, NULL);
    }
    km_show_outputs(session, plan);
    if (!plan->program->is_unfinished) return finds_sizes;
    session->model->front_end->finish(session->model, plan->program, run);
    return true;
}

KM_EXPORT(km_run_next) bool km_run_next(km_run *run)
{
    int rows = km_session_of(run)->slice_rows, last = run->batch - rows;
    run->first_row = run->first_row < last ? km_min(run->first_row + rows, last) : 0;
    return run->first_row;
}
