/* kerasm-python.wasm, and the native library. */
#include "modules/full.h"

KM_EXPORT(km_start) void km_start(uint32_t seed)
{
    km_seed_maps(seed);
    km_begin_features(true);
    km_add_full_features();
    KM_ADD(km_source_api);
}
