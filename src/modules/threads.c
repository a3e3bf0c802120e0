/* kerasm-threads.wasm. */
#include "modules/graph.h"

KM_EXPORT(km_start) void km_start(uint32_t seed)
{
    km_seed_maps(seed);
    km_begin_features(true);
    km_add_graph_features();
    KM_ADD(km_source_api);
    KM_ADD(km_thread_pool);
    KM_ADD(km_repeating_runs);
    KM_ADD(km_pairing_pass);
}
