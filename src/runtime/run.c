/* Running a plan, with or without a clock on each step. */
#include "base/host.h"
#include "passes/passes.h"
#include "runtime/plan.h"

#include <string.h>

enum { MOST_DATA_SIZES = 256 };

static void stop_running(void *plan) { ((km_plan *)plan)->is_running = false; }

/* Closed by km_undo(). */
static void start_running(km_plan *plan)
{
    km_program *p = plan->program;
    km_current_budget = plan->session->budget;
    km_defer(stop_running, plan);
    plan->is_running = true;
    if (p->strings) km_arena_free(p->strings);
    p->strings = NULL;
    p->is_running = true;
}

/* The plan that carries on with the size that `plan` found, and has a copy of its inputs. */
static km_plan *next_plan(km_plan *plan)
{
    km_request request = plan->request;
    if (request.size_count == MOST_DATA_SIZES)
        km_fail(KM_LIMIT, "more than the limit of %d sizes depend on data.", MOST_DATA_SIZES);
    int sizes[MOST_DATA_SIZES];
    memcpy(sizes, request.sizes, request.size_count * sizeof(int));
    sizes[request.size_count++] =
        km_size(km_load_integer(plan->outputs->dtype, plan->outputs->data, 0));
    request.sizes = sizes;
    km_plan *next = km_find_plan(plan->session, &request);
    for (int i = 0; i < plan->program->inputs.count; i++) {
        const km_port *input = &plan->inputs[i];
        memcpy(next->inputs[i].data, input->data, km_tensor_bytes(input->dtype, &input->shape));
    }
    return next;
}

KM_EXPORT(km_plan_run) km_plan *km_plan_run(km_plan *plan)
{
    if (!km_plan_is_current(plan)) return NULL;
    for (;;) {
        start_running(plan);
        km_run_program(plan->program);
        km_plan *next = plan->finds_size ? next_plan(plan) : NULL;
        km_undo();
        if (!next) return plan;
        plan = next;
    }
}

#ifdef __wasm__
KM_IMPORT(now) double host_now(void);
KM_IMPORT(profiled) void host_profiled(const char *kernel, double milliseconds, double flops);
KM_IMPORT(profiledLayer) void host_profiled_layer(const char *name);

/* Clocks in pages are coarse, so times are the mean of as many runs as fit in `budget`. */
KM_EXPORT(km_plan_profile) void km_plan_profile(km_plan *plan, double budget)
{
    km_program *p = plan->program;
    km_current_budget = plan->session->budget;
    double *totals = km_allocate_zeroed(p->steps.count * sizeof(double));
    km_defer(km_free, totals);
    int runs = 0;
    double now = host_now();
    for (double end = now + budget; !runs || (now < end && !p->has_effects); runs++) {
        start_running(plan);
        now = host_now();
        for (int i = 0; i < p->steps.count; i++) {
            km_run_step(p->steps.items[i]);
            totals[i] -= now;
            now = host_now();
            totals[i] += now;
        }
        km_blame = NULL;
        km_undo();
    }
    for (int i = 0; i < p->steps.count; i++) {
        const km_step *step = p->steps.items[i];
        host_profiled(step->op->name, totals[i] / runs, step->flops);
        if (step->origin) host_profiled_layer(step->origin->name);
        KM_EACH (km_origin, origin, step->fused) host_profiled_layer(origin->name);
    }
    km_undo();
}
#endif
