/* Timing each job of a prediction. */
#include "api/plans.h"

#include "api/graph/api.h"

#include <string.h>

/* A run may overwrite its inputs, so each is kept aside to be put back. */
static void **save_inputs(km_arena *arena, const km_program *p)
{
    void **saved = KM_ARRAY(arena, void *, p->inputs.count), **next = saved;
    KM_EACH (km_value, input, p->inputs)
        *next++ = km_arena_copy(arena, input->data, km_bytes(input));
    return saved;
}

static void restore_inputs(const km_program *p, void *const *saved)
{
    KM_EACH (km_value, input, p->inputs) memcpy(input->data, *saved++, km_bytes(input));
}

/* The nesting is bounded by KM_MAX_NESTING. */
static void reply_path(km_text *reply, const km_origin *origin)
{
    if (origin->outer) reply_path(reply, origin->outer);
    km_reply_separate(reply);
    km_reply_string(reply, origin->name);
}

void km_reply_step(km_text *reply, const km_step *step, const char *kernel)
{
    km_text_format(reply, "{\"kernel\":\"%s\",\"paths\":[", kernel);
    km_list origins = km_origins_of(reply->arena, step);
    KM_EACH (km_origin, origin, origins) {
        km_reply_separate(reply);
        km_text_format(reply, "[");
        reply_path(reply, origin);
        km_text_format(reply, "]");
    }
    km_text_format(reply, "],\"layers\":[");
    km_list names = km_origin_names(reply->arena, step);
    KM_EACH (char, name, names) {
        km_reply_separate(reply);
        km_reply_string(reply, name);
    }
}

void km_reply_cost(km_text *reply, double milliseconds, double flops)
{
    km_text_format(reply, "],\"milliseconds\":%g,\"flops\":%g}", milliseconds, flops);
}

/* Clocks in pages are coarse, so each time is the mean of many runs. */
KM_EXPORT(km_run_profile) char *km_run_profile(km_run *run, double milliseconds)
{
    km_session *session = km_session_of(run);
    km_plan *plan = km_first_plan(session);
    km_text reply = km_reply_begin(session->model);
    void **saved = save_inputs(reply.arena, plan->program);
    /* An untimed run warms up. As it would also advance any state, it then runs only for sizes. */
    if (plan->finds_size || !plan->program->has_effects) km_run_compute(run);
    plan = session->last_plan;

    const km_executable *executable = plan->executable;
    double *totals = KM_ARRAY(reply.arena, double, executable->job_count);
    double end = km_host_now() + milliseconds;
    int runs = 0;
    do {
        restore_inputs(plan->program, saved);
        km_run_plan(session, plan, totals);
        runs++;
    } while (!plan->program->has_effects && km_host_now() < end);

    km_text_format(&reply, "[");
    for (int i = 0; i < executable->job_count; i++) {
        const km_job *job = &executable->jobs[i];
        km_reply_separate(&reply);
        km_reply_step(&reply, job->step, km_primitives[job->step->primitive].name);
        km_reply_cost(&reply, totals[i] / runs, job->flops);
    }
    if (plan->program->is_unfinished) session->model->api->profile_rest(run, &reply, milliseconds);
    km_text_format(&reply, "]");
    return km_reply_end(&reply);
}

const km_feature km_profiling_api = {0};
