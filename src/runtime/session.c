/* Making plans, and keeping the recent ones. */
#include "runtime/session.h"

#include "base/host.h"
#include "ir/build.h"
#include "passes/passes.h"

#include <string.h>

enum { MOST_PLANS = 8, MOST_IDLE_BYTES = 32 << 20, LARGE_PLAN_BYTES = 256 << 20 };

/* All that share this wasm memory. None natively, where a caller may hold several runs. */
static km_session *sessions;

km_session *km_session_new(km_model *model)
{
    km_current_budget = model->budget;
    km_session *session = km_allocate_zeroed(sizeof *session);
    session->model = model;
#ifdef __wasm__
    session->next = sessions;
    sessions = session;
#endif
    return session;
}

/* Frees the stale plans, and the oldest past the limits. One that is running always stays. */
static void trim(km_session *session, int most_plans, uint64_t most_bytes)
{
    uint64_t bytes = 0;
    for (km_plan **link = &session->newest; *link;) {
        km_plan *plan = *link;
        bytes += plan->executable->memory_bytes;
        if (plan->is_running ||
            (km_plan_is_current(plan) && most_plans-- > 0 && bytes <= most_bytes)) {
            link = &plan->older;
            continue;
        }
        *link = plan->older;
        if (plan == session->first_plan) session->first_plan = NULL;
        km_arena_free(plan->program->arena);
    }
}

static void trim_all(uint64_t most_bytes)
{
    for (km_session *session = sessions; session; session = session->next)
        trim(session, MOST_PLANS, most_bytes);
}

void km_session_forget(km_session *session)
{
    for (km_plan *plan = session->newest; plan; plan = plan->older) plan->is_stale = true;
    session->slicing_hash = 0;
    trim(session, 0, 0);
}

void km_session_free(void *pointer)
{
    km_session *session = pointer;
    if (!session) return;
    km_session_forget(session);
    km_session **link = &sessions;
    while (*link && *link != session) link = &(*link)->next;
    if (*link) *link = session->next;
    km_free(session);
}

void km_model_free(void *pointer)
{
    km_model *model = pointer;
    if (!model) return;
    km_session_free(model->session);
    model->session = NULL;
    model->front_end->free(model);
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

typedef struct {
    km_model *model;
    km_program *p;
    const km_plan_key *key;
} lowering_attempt;

static km_value *input_for(km_program *p, const km_feed *feed)
{
    int capacity = feed->sparse_capacity;
    if (!capacity) return km_input(p, feed->dtype, feed->shape);
    km_value *coordinates = km_input(p, KM_INT32, KM_SHAPE(capacity, 2));
    km_value *values = km_input(p, KM_FLOAT32, KM_SHAPE(capacity));
    return km_from_sparse(p, coordinates, values, km_input(p, KM_INT32, KM_SCALAR), feed->shape);
}

static void lower(void *context)
{
    const lowering_attempt *attempt = context;
    const km_plan_key *key = attempt->key;
    km_program *p = attempt->p;
    km_value **inputs = KM_ARRAY(p->arena, km_value *, key->count);
    for (int i = 0; i < key->count; i++) inputs[i] = input_for(p, &key->feeds[i]);
    attempt->model->front_end->lower(attempt->model, p, inputs, key->feeds, key->count, key->flags);
}

km_status km_try_lowering(km_model *model, km_program *p, const km_plan_key *key)
{
    return km_try(lower, &(lowering_attempt){model, p, key});
}

static km_array *arrays_of(km_arena *arena, const km_list *values)
{
    km_array *arrays = KM_ARRAY(arena, km_array, values->count);
    for (int i = 0; i < values->count; i++) {
        const km_value *value = values->items[i];
        if (value->dtype == KM_COMPLEX64) km_fail(KM_UNSUPPORTED, "an output cannot be complex.");
        arrays[i] = (km_array){value->data, value->dtype, value->shape};
    }
    return arrays;
}

/* The next plan starts again from the inputs, so they must last, and effects must wait for it. */
static void stop_at_size(km_program *p)
{
    int kept = 0;
    KM_EACH (km_step, step, p->steps)
        if (step->output_count) p->steps.items[kept++] = step;
    p->steps.count = kept;
    KM_EACH (km_value, input, p->inputs) km_mark_output(p, input);
}

typedef struct {
    km_session *session;
    const km_plan_key *key;
} plan_order;

static void make_plan(void *context)
{
    km_session *session = ((plan_order *)context)->session;
    km_arena *arena = km_arena_deferred();
    km_plan *plan = KM_NEW(arena, km_plan);
    km_plan_key *key = &plan->key;
    *key = *((plan_order *)context)->key;
    key->feeds = km_arena_copy(arena, key->feeds, key->count * sizeof(km_feed));
    key->sizes = km_arena_copy(arena, key->sizes, key->size_count * sizeof(int));
    km_program *p = plan->program = km_program_new(arena, false);
    p->data_sizes = key->sizes;
    p->data_size_count = key->size_count;
    p->disabled_passes = session->disabled_passes;
    if (session->model->is_exact) p->disabled_passes |= KM_PASS_WINOGRAD;

    km_status status = km_try_lowering(session->model, p, key);
    plan->finds_size = status == KM_NEEDS_SIZE;
    if (status && !plan->finds_size) km_fail_again();
    if (plan->finds_size) stop_at_size(p);
    km_optimize(p);
    plan->executable = km_cpu_compile(p);
    plan->inputs = arrays_of(arena, &p->inputs);
    plan->outputs = arrays_of(arena, &p->outputs);
    km_keep();
    plan->older = session->newest;
    session->newest = plan;
}

static bool is_same_key(const km_plan_key *a, const km_plan_key *b)
{
    if (a->count != b->count || a->flags != b->flags || a->size_count != b->size_count)
        return false;
    for (int i = 0; i < a->count; i++) {
        const km_feed *first = &a->feeds[i];
        const km_feed *second = &b->feeds[i];
        if (first->dtype != second->dtype || first->is_flat != second->is_flat ||
            first->sparse_capacity != second->sparse_capacity ||
            !km_shapes_equal(&first->shape, &second->shape))
            return false;
    }
    return !a->size_count || !memcmp(a->sizes, b->sizes, a->size_count * sizeof(int));
}

km_plan *km_find_plan(km_session *session, const km_plan_key *key)
{
    km_current_budget = session->model->budget;
    for (km_plan **link = &session->newest; *link; link = &(*link)->older) {
        km_plan *plan = *link;
        if (plan->is_running || !is_same_key(&plan->key, key) || !km_plan_is_current(plan))
            continue;
        *link = plan->older;
        plan->older = session->newest;
        return session->newest = plan;
    }
    /* The newest plan is kept for now, so that the new one can share its packed weights. */
    size_t last_bytes = session->newest ? session->newest->executable->memory_bytes : 0;
    trim(session, MOST_PLANS - 1, (uint64_t)last_bytes + MOST_IDLE_BYTES);
    /* A large plan costs little to make again, beside running it, so models take turns with one. */
    trim_all(LARGE_PLAN_BYTES);
    plan_order order = {session, key};
    km_status status = km_try(make_plan, &order);
    if (status == KM_OUT_OF_MEMORY) {
        size_t held = km_live_bytes();
        trim(session, 0, 0);
        trim_all(0);
        if (km_live_bytes() < held) status = km_try(make_plan, &order);
    }
    if (status) km_fail_again();
    trim(session, MOST_PLANS,
         (uint64_t)session->newest->executable->memory_bytes + MOST_IDLE_BYTES);
    return session->newest;
}
