/* Pipeline: layers applied in turn. */
#include "keras/layers/layers.h"

static km_arg lower_pipeline(km_call *call)
{
    const km_list *stages = km_listed_children(call, "layers");
    const km_arg *input = km_argument(call, 0, "inputs");
    km_arg result = input ? *input : *km_first_input(call);
    KM_EACH (km_layer, stage, *stages) result = km_call_child(call, stage, result);
    return result;
}

static const km_layer_kind LAYERS[] = {
    {"Pipeline", lower_pipeline, 0, 0, "layers"},
    {0},
};
const km_feature km_pipeline_layers = {km_layers_role, LAYERS, "Preprocessing"};
