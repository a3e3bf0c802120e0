#include "base/features.h"

#include "base/error.h"
#include "base/host.h"

enum { MOST_FEATURES = 255 };

static const km_feature *installed[MOST_FEATURES];
static int installed_count;
static bool has_everything, is_full_offered;

void km_begin_features(bool is_complete)
{
    installed_count = 0;
    has_everything = is_complete;
}

void km_add_feature(const km_feature *feature)
{
    if (installed_count == MOST_FEATURES) km_fail(KM_LIMIT, "a module has too many features.");
    installed[installed_count++] = feature;
}

const km_feature *km_next_feature(km_role role, int *at)
{
    while (*at < installed_count) {
        const km_feature *feature = installed[(*at)++];
        if (feature->role == role) return feature;
    }
    return NULL;
}

const void *km_find_part(km_role role)
{
    const km_feature *feature = km_next_feature(role, &(int){0});
    return feature ? feature->part : NULL;
}

static _Noreturn void fail_for(const char *name)
{
    km_fail(KM_NEEDS_FEATURE, "this module lacks %q.", name);
}

const void *km_need_part(km_role role)
{
    const void *part = km_find_part(role);
    if (!part) fail_for(role);
    return part;
}

void km_miss_feature(const char *name)
{
    if (!has_everything) fail_for(name);
}

void km_prefer_full_module(void)
{
    if (is_full_offered) km_miss_feature("speed");
}

KM_EXPORT(km_offer_full_module) void km_offer_full_module(bool is_offered)
{
    is_full_offered = is_offered;
}
