/* kerasm-gpu.wasm, which only kerasm/webgpu loads. */
#include "modules/graph.h"

KM_EXPORT(km_start) void km_start(uint32_t seed)
{
    km_seed_maps(seed);
    km_begin_features(true);
    km_add_graph_features();
    KM_ADD(km_source_api);
    KM_ADD(km_repeating_runs);
    KM_ADD(km_offloaded_runs);
    KM_ADD(km_offloading_pass);
    KM_ADD(km_gpu_api);
    KM_ADD(km_gpu_elementwise);
    KM_ADD(km_gpu_copies);
    KM_ADD(km_gpu_reductions);
    KM_ADD(km_gpu_products);
    KM_ADD(km_gpu_channelwise);
    KM_ADD(km_gpu_sequences);
    KM_ADD(km_gpu_resize);
}
