/* The host's other callbacks. Native tests give no customObjects, so the core never needs them. */
#include "native/host.h"

#define NEVER_CALLED(name)                                                                         \
    void name(void) { host_require(false, #name " is called only with customObjects"); }

NEVER_CALLED(km_host_has_custom)
NEVER_CALLED(km_host_plan_custom)
NEVER_CALLED(km_host_run_custom)
NEVER_CALLED(km_host_lists_problems)
NEVER_CALLED(km_host_report_problem)
