/* The two layers that only a FeatureSpace makes. Its others are ordinary preprocessing layers. */
#include "keras/layers/layers.h"

static km_arg lower_identity(km_call *call) { return km_tensor_arg(km_float_input(call, 0)); }

static km_arg lower_concat(km_call *call)
{
    km_program *p = call->p;
    const km_arg *features = km_input_list(call, 1, INT32_MAX);
    km_value **parts = KM_ARRAY(p->arena, km_value *, features->count);
    for (int i = 0; i < features->count; i++)
        parts[i] = km_cast(p, features->items[i].value, KM_FLOAT32);
    return km_tensor_arg(km_concat(p, parts, features->count, km_option_integer(call, "axis", -1)));
}

static const km_layer_kind LAYERS[] = {
    {"TFDConcat", lower_concat, 0, 0, "axis"},
    {"TFDIdentity", lower_identity, 0, 0, ""},
    {0},
};
const km_feature km_feature_space_layers = {km_layers_role, LAYERS, "Preprocessing"};
