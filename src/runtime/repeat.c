/* For a host that repeats a run after finding it more memory, as it does with threads. */
#include "base/features.h"
#include "runtime/session.h"

/* After km_run_compute() failed: whether it may have written a state, and so cannot be repeated. */
KM_EXPORT(km_run_had_effects) bool km_run_had_effects(km_session *session)
{
    const km_plan *plan = session->newest;
    if (!plan) return false;
    if (plan->program->is_unfinished && plan->program->has_effects) return true;
    KM_EACH (km_step, step, plan->program->steps)
        if (step->flags & KM_HAS_EFFECT && step->flags & KM_USES_STATE) return true;
    return false;
}

const km_feature km_repeating_runs = {0};
