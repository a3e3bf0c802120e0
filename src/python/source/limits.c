/* The budgets that make an endless loop or a huge list a quick refusal. */
#include "python/source/interpreter.h"

enum {
    FIRST_STEPS = 20000000,
    STEPS_PER_CALL = 20000, /* more, since a cell is called for each step of a sequence */
    MAX_MEGABYTES = 512,
    MAX_DEPTH = 500,
};

void km_py_start(km_py *py, km_program *p, const py_sources *sources, const py_host *host)
{
    *py = (km_py){
        .arena = p->root->arena,
        .sources = sources,
        .host = host,
        .caller.p = p,
        .steps_left = FIRST_STEPS,
        .memory_limit = km_current_budget->used + ((uint64_t)MAX_MEGABYTES << 20),
    };
}

void km_py_allow_more(km_py *py) { py->steps_left += STEPS_PER_CALL; }

void km_py_spend(km_py *py, int64_t steps)
{
    if ((py->steps_left -= steps) < 0)
        km_fail(KM_LIMIT, "its Python is past the limit of %d steps; does a loop never end?",
                FIRST_STEPS);
    if (km_current_budget->used > py->memory_limit)
        km_fail(KM_LIMIT, "its Python is past the limit of %d MB; does a loop never end?",
                MAX_MEGABYTES);
}

void km_py_enter(km_py *py)
{
    km_py_spend(py, 1);
    if (++py->depth > MAX_DEPTH)
        km_fail(KM_LIMIT, "its Python is nested past the limit of %d deep", MAX_DEPTH);
}
