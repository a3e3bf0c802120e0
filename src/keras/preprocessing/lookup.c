/* StringLookup and IntegerLookup. A variant is the tokens' dtype. */
#include "keras/layers/layers.h"
#include "keras/preprocessing/vocabulary.h"

static km_arg lower_lookup(km_call *call)
{
    km_program *p = call->p;
    const km_lookup_state *v = km_layer_vocabulary(call, call->layer->kind->variant, NULL);
    km_value *x = km_first_input(call)->value;
    bool takes_text = v->table.dtype == KM_STRING && !v->is_inverted;
    if (takes_text != (x->dtype == KM_STRING))
        km_fail(KM_BAD_CONFIG, "expected %s, but found %T", takes_text ? "strings" : "integers",
                x->dtype);
    x = km_as_tokens(p, x);
    const km_vocabulary *table = &v->table;
    x = km_emit(p, v->is_inverted ? KM_LOOK_UP_TOKENS : KM_LOOK_UP, &x, 1, KM_ATTRIBUTES(table),
                v->is_inverted ? v->table.dtype : KM_INT64, x->shape);
    return km_tensor_arg(km_encode_indices(call, v, km_keeping_rows(x, true)));
}

#define LOOKUP                                                                                     \
    KM_VOCABULARY_OPTIONS                                                                          \
    " invert num_oov_indices oov_token mask_token vocabulary_dtype oov_method salt"

static const km_layer_kind LAYERS[] = {
    {"IntegerLookup", lower_lookup, KM_INT64, KM_NOT_DIFFERENTIABLE, LOOKUP},
    {"StringLookup", lower_lookup, KM_STRING, KM_NOT_DIFFERENTIABLE, LOOKUP},
    {0},
};
const km_feature km_lookup_layers = {km_layers_role, LAYERS, "Preprocessing"};
