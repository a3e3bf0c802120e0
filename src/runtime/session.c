/* Making plans, and keeping the recent ones. */
#include "base/host.h"
#include "cpu/statics.h"
#include "ir/build.h"
#include "passes/passes.h"
#include "passes/planner.h"
#include "runtime/plan.h"

#include <string.h>

enum { MOST_PLANS = 8, MOST_IDLE_BYTES = 32 << 20 };

km_session *km_session_new(km_lowering lower, void *model)
{
    km_session *session = km_allocate(sizeof *session);
    *session = (km_session){lower, model, km_current_budget};
    return session;
}

/* Frees the stale plans, and the oldest past the limits. One that is running always stays. */
static void trim(km_session *session, int most_plans, uint64_t most_bytes)
{
    uint64_t bytes = 0;
    for (km_plan **link = &session->newest; *link;) {
        km_plan *plan = *link;
        bytes += plan->program->memory_bytes;
        if (plan->is_running ||
            (km_plan_is_current(plan) && most_plans-- > 0 && bytes <= most_bytes)) {
            link = &plan->older;
            continue;
        }
        *link = plan->older;
        km_arena_free(plan->program->strings);
        km_arena_free(plan->program->arena);
    }
}

void km_session_forget(km_session *session)
{
    for (km_plan *plan = session->newest; plan; plan = plan->older) plan->is_stale = true;
    trim(session, 0, 0);
}

void km_session_free(void *session)
{
    if (session) km_session_forget(session);
    km_free(session);
}

KM_EXPORT(km_session_disable_passes)
void km_session_disable_passes(km_session *session, unsigned passes)
{
    session->disabled_passes = passes;
    km_session_forget(session);
}

bool km_plan_is_current(km_plan *plan)
{
    if (plan->epoch != km_weights_epoch) {
        KM_EACH (km_value, leaf, plan->program->leaves)
            plan->is_stale = plan->is_stale || leaf->fingerprint != leaf->weight->version;
        plan->epoch = km_weights_epoch;
    }
    return !plan->is_stale;
}

void km_lower_request(void *job)
{
    km_session *session = ((km_lowering_job *)job)->session;
    km_program *p = ((km_lowering_job *)job)->program;
    const km_request *request = ((km_lowering_job *)job)->request;
    km_value **inputs = KM_ARRAY(p->arena, km_value *, request->count);
    for (int i = 0; i < request->count; i++) {
        const km_feed *feed = &request->feeds[i];
        int capacity = feed->sparse_capacity;
        if (!capacity) {
            inputs[i] = km_input(p, feed->dtype, feed->shape);
            continue;
        }
        km_value *coordinates = km_input(p, KM_INT32, KM_SHAPE(capacity, 2));
        km_value *values = km_input(p, KM_FLOAT32, KM_SHAPE(capacity));
        inputs[i] =
            km_from_sparse(p, coordinates, values, km_input(p, KM_INT32, KM_SCALAR), feed->shape);
    }
    session->lower(session->model, p, inputs, request->feeds, request->count, request->variant);
}

static km_port *ports_for(km_arena *arena, const km_list *values)
{
    km_port *ports = KM_ARRAY(arena, km_port, values->count);
    for (int i = 0; i < values->count; i++) {
        const km_value *value = values->items[i];
        if (value->dtype == KM_COMPLEX64) km_fail(KM_UNSUPPORTED, "an output cannot be complex.");
        ports[i] = (km_port){value->data, value->dtype, value->shape};
    }
    return ports;
}

static void make_plan(void *context)
{
    km_lowering_job *job = context;
    km_session *session = job->session;
    km_arena *arena = km_arena_deferred();
    km_plan *plan = KM_NEW(arena, km_plan);
    km_request *request = &plan->request;
    *request = *job->request;
    request->feeds = km_arena_copy(arena, request->feeds, request->count * sizeof(km_feed));
    request->sizes = km_arena_copy(arena, request->sizes, request->size_count * sizeof(int));
    km_program *p = job->program = plan->program = km_program_new(arena, false);
    p->data_sizes = request->sizes;
    p->data_size_count = request->size_count;
    p->disabled_passes = session->disabled_passes;

    km_status status = km_try(km_lower_request, job);
    plan->finds_size = status == KM_NEEDS_SIZE;
    if (status && !plan->finds_size) km_fail_again();
    if (plan->finds_size) {
        /* The next plan starts again from the inputs, so effects must wait for it. */
        int kept = 0;
        KM_EACH (km_step, step, p->steps)
            if (step->output_count) p->steps.items[kept++] = step;
        p->steps.count = kept;
    }
    km_compile(p);
    plan->inputs = ports_for(arena, &p->inputs);
    plan->outputs = ports_for(arena, &p->outputs);
    plan->output_count = p->outputs.count;
    km_keep();

    static unsigned serials;
    plan->serial = (int)(++serials & INT32_MAX);
    plan->session = session;
    plan->older = session->newest;
    session->newest = plan;
}

static bool is_same_request(const km_request *a, const km_request *b)
{
    if (a->count != b->count || a->variant != b->variant || a->size_count != b->size_count)
        return false;
    for (int i = 0; i < a->count; i++) {
        const km_feed *first = &a->feeds[i];
        const km_feed *second = &b->feeds[i];
        if (first->dtype != second->dtype || first->is_bare != second->is_bare ||
            first->sparse_capacity != second->sparse_capacity ||
            !km_shapes_equal(&first->shape, &second->shape))
            return false;
    }
    return !a->size_count || !memcmp(a->sizes, b->sizes, a->size_count * sizeof(int));
}

km_plan *km_find_plan(km_session *session, const km_request *request)
{
    km_current_budget = session->budget;
    for (km_plan **link = &session->newest; *link; link = &(*link)->older) {
        km_plan *plan = *link;
        if (plan->is_running || !is_same_request(&plan->request, request) ||
            !km_plan_is_current(plan))
            continue;
        *link = plan->older;
        plan->older = session->newest;
        return session->newest = plan;
    }
    /* The last plan stays until the new one is made, to hand over what they share. */
    size_t last_bytes = session->newest ? session->newest->program->memory_bytes : 0;
    trim(session, MOST_PLANS - 1, (uint64_t)last_bytes + MOST_IDLE_BYTES);
    km_lowering_job job = {session, NULL, request};
    km_status status = km_try(make_plan, &job);
    if (status == KM_OUT_OF_MEMORY && session->newest) {
        trim(session, 0, 0);
        make_plan(&job);
    } else if (status) {
        km_fail_again();
    }
    trim(session, MOST_PLANS, (uint64_t)session->newest->program->memory_bytes + MOST_IDLE_BYTES);
    return session->newest;
}

KM_EXPORT(km_session_plan)
km_plan *km_session_plan(km_session *session, const km_feed *feeds, int count, int variant)
{
    return km_find_plan(session, &(km_request){feeds, count, variant});
}

/* Lets the host skip asking, while its plan is still there and ready. */
KM_EXPORT(km_session_holds) bool km_session_holds(km_session *session, int serial)
{
    km_plan *plan = session->newest;
    while (plan && plan->serial != serial) plan = plan->older;
    return plan && !plan->is_running && km_plan_is_current(plan);
}

km_program *km_plan_program(km_plan *plan) { return plan->program; }

KM_EXPORT(km_plan_overlaps) bool km_plan_overlaps(const km_plan *plan)
{
    return km_buffers_overlap(&plan->program->buffers);
}
