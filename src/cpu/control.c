/* Branches and loops. Their programs work in the job's scratch, and read operands in place. */
#include "cpu/jobs.h"

typedef struct {
    km_executable *parts[2];
    bool is_bound;
} control;

static void prepare_control(km_program *p, km_job *job)
{
    (void)p;
    control *c = job->prepared;
    for (int i = 0; i < 2; i++) {
        c->parts[i] = km_cpu_prepare(km_inner_program(job->step, i), job->executable->root);
        if (c->parts[i]->memory_bytes > job->scratch_bytes)
            job->scratch_bytes = c->parts[i]->memory_bytes;
    }
}

/* Returns the part's outputs. Only a running job knows where its own values lie. */
static km_value **run_part(km_job *job, int index)
{
    control *c = job->prepared;
    for (int i = 0; i < 2 && !c->is_bound; i++) km_cpu_bind(c->parts[i], job->scratch);
    c->is_bound = true;
    km_cpu_run(c->parts[index]);
    return (km_value **)c->parts[index]->program->outputs.items;
}

/* Those that were computed in place cost nothing. */
static void take_results(km_job *job, km_value *const *results)
{
    for (int i = 0; i < job->step->output_count; i++) km_copy_value(results[i], job->outputs[i]);
}

static bool is_true(const km_value *predicate) { return *(const uint8_t *)predicate->data; }

static void run_branch(km_job *job)
{
    const km_value *predicate = job->inputs[job->step->input_count - 1];
    take_results(job, run_part(job, is_true(predicate) ? KM_IF_TRUE : KM_IF_FALSE));
}

static int64_t turns_left = INT64_MAX;

void km_limit_turns(int64_t turns) { turns_left = turns; }

void km_count_turn(void)
{
    if (turns_left-- <= 0) km_fail(KM_LIMIT, "a loop has no turns left.");
}

static void run_loop(km_job *job)
{
    int limit = ((const km_control *)job->attributes)->limit;
    take_results(job, job->inputs);
    for (int turn = 0; turn < limit && is_true(run_part(job, KM_TEST)[0]); turn++) {
        km_count_turn();
        take_results(job, run_part(job, KM_BODY));
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_BRANCH, run_branch, prepare_control, sizeof(control)},
    {KM_LOOP, run_loop, prepare_control, sizeof(control)},
    {0},
};
const km_feature km_cpu_control = {km_cpu_role, PRIMITIVES};
