/* kerasm-core.wasm, the first fetch. */
#include "modules/brief.h"
#include "modules/common.h"

void km_fail_briefly(km_status status)
{
    (km_fail)(status, "the model is refused. Supply kerasm-full.wasm to learn why.");
}

KM_EXPORT(km_start) void km_start(uint32_t seed)
{
    km_seed_maps(seed);
    km_begin_features(false);
    /* It only recognises these formats, so as to ask for a larger module. */
    KM_ADD(km_saved_model_signature);
    KM_ADD(km_checkpoint_signature);
    KM_ADD(km_graph_signature);
    km_add_common_features();
}
