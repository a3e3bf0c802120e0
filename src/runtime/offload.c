/*
 * A prediction of which a device does part. C never waits, so the run goes in turns: the CPU works
 * up to a segment and hands it to the host, who comes back when its results are in place.
 */
#include "gpu/gpu.h"
#include "runtime/session.h"

/* Slices save memory, but each is a wait for the device. */
enum { MOST_WHOLE_BYTES = 256 << 20 };

/* A session whose plans use a device, on which a binding may hold `page_bytes`. */
KM_EXPORT(km_gpu_open_session) km_session *km_gpu_open_session(km_model *model, int page_bytes)
{
    km_gpu_page_words = page_bytes / 4;
    km_session *session = km_session_new(model);
    session->disabled_passes = KM_PASS_STAY_ON_CPU | KM_PASS_BANDS | KM_PASS_INNER_AXES;
    return session;
}

/* As km_run_begin(). km_gpu_advance() then takes the place of km_run_compute(). */
KM_EXPORT(km_gpu_begin)
km_run *km_gpu_begin(km_session *session, const km_feed *feeds, int count, int flags)
{
    km_run *run = km_run_begin(session, feeds, count, flags);
    const km_plan *slice = session->first_plan;
    const km_gpu_plan *plan = run->batch ? km_gpu_plan_of(slice->program) : NULL;
    if (!plan) return run;
    uint64_t bytes = (plan->bytes + slice->executable->memory_bytes) / session->slice_rows;
    bool fits = bytes * run->batch <= MOST_WHOLE_BYTES;
    return fits ? km_run_begin(session, feeds, count, flags | KM_RUN_WHOLE) : run;
}

/* After km_gpu_begin(): whether running it once more would change nothing. */
KM_EXPORT(km_gpu_is_pure) bool km_gpu_is_pure(km_session *session)
{
    const km_plan *plan = km_first_plan(session);
    return !plan->program->has_effects && !plan->finds_size;
}

/* Runs the jobs after `done`, or from the start, as far as the next segment. */
static km_gpu_segment *run_to_segment(km_plan *plan, const km_gpu_segment *done)
{
    const km_list *steps = &plan->program->steps;
    int start = done ? done->step->position + 1 : 0, end = start;
    while (end < steps->count && !km_gpu_segment_of(steps->items[end])) end++;
    plan->is_running = true;
    if (!done) km_cpu_begin_run(plan->executable);
    for (int i = 0; i < plan->executable->job_count; i++) {
        km_job *job = &plan->executable->jobs[i];
        if (job->step->position >= start && job->step->position < end) km_cpu_run_job(job);
    }
    km_blame = NULL;
    return end < steps->count ? km_gpu_segment_of(steps->items[end]) : NULL;
}

/*
 * Goes on after the segment `done`, or from the start. Returns the next segment, or NULL once the
 * run has its outputs. However that goes, call km_gpu_stop() in the end.
 */
KM_EXPORT(km_gpu_advance) km_gpu_segment *km_gpu_advance(km_run *run, const km_gpu_segment *done)
{
    km_session *session = km_session_of(run);
    km_current_budget = session->model->budget;
    km_plan *plan = done ? session->last_plan : km_first_plan(session);
    for (;; done = NULL, plan = km_next_plan(session, plan)) {
        session->last_plan = plan;
        km_gpu_segment *next = run_to_segment(plan, done);
        if (next) return next;
        if (!plan->finds_size) break;
    }
    km_show_outputs(session, plan);
    if (plan->program->is_unfinished)
        session->model->front_end->finish(session->model, plan->program, run);
    return NULL;
}

KM_EXPORT(km_gpu_stop) void km_gpu_stop(km_session *session)
{
    for (km_plan *plan = session->newest; plan; plan = plan->older) plan->is_running = false;
}

/* Whether the session still has the plan with that serial. */
KM_EXPORT(km_gpu_keeps) bool km_gpu_keeps(km_session *session, int serial)
{
    for (km_plan *plan = session->newest; plan; plan = plan->older) {
        const km_gpu_plan *own = km_gpu_plan_of(plan->program);
        if (own && own->serial == serial) return km_plan_is_current(plan);
    }
    return false;
}

const km_feature km_offloaded_runs = {0};
