/* Pipeline: layers applied in turn. */
#include "keras/layers/full-layers.h"
#include "keras/preprocessing/lowerings.h"

km_arg km_lower_pipeline(km_call *call)
{
    const km_list *stages = km_listed_children(call, "layers");
    const km_arg *input = km_argument(call, 0, "inputs");
    km_arg result = input ? *input : *km_first_input(call);
    KM_EACH (km_layer, stage, *stages) {
        km_call inner = km_call_to(call, stage);
        inner.args = km_list_arg(call->p, 1);
        inner.args.items[0] = result;
        inner.keywords = (km_arg){.kind = KM_ARG_DICT};
        result = km_lower_call(&inner);
    }
    return result;
}
