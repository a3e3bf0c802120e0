/* kerasm-full.wasm. */
#include "modules/full.h"

KM_EXPORT(km_start) void km_start(uint32_t seed)
{
    km_seed_maps(seed);
    km_begin_features(true);
    km_add_full_features();
}

/* For the docs and tests, since the core module has no room to say what it holds. */
KM_EXPORT(km_shrink_to_core) void km_shrink_to_core(void)
{
    km_begin_features(false);
    km_add_common_features();
}
