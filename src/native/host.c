/* The rest of what a host does. Only JavaScript can give customObjects. */
#include "runtime/session.h"

#include <time.h>

double km_host_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static _Noreturn void refuse_host(int host_id)
{
    km_fail(KM_BAD_ARGUMENT, "outside wasm a host_id must be 0, not %d.", host_id);
}

#pragma clang diagnostic ignored "-Wunused-parameter"
int km_host_has_custom(int host_id, const char *key) { refuse_host(host_id); }
char *km_host_plan_custom(int host_id, const char *request) { refuse_host(host_id); }
bool km_host_run_custom(int host_id, const char *request, void **data) { refuse_host(host_id); }
bool km_host_lists_problems(int host_id) { refuse_host(host_id); }
void km_host_report_problem(int host_id, km_status status, const char *message)
{
    refuse_host(host_id);
}
