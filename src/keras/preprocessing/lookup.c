/* StringLookup and IntegerLookup. */
#include "keras/preprocessing/lowerings.h"
#include "keras/preprocessing/vocabulary.h"

static const km_vocabulary *vocabulary_of(const km_step *step)
{
    return *(const km_vocabulary *const *)step->options;
}

static void run_lookup(km_step *step)
{
    int64_t *indices = step->outputs[0]->data;
    for (int i = 0, count = km_count(step->inputs[0]); i < count; i++)
        indices[i] = km_token_index(vocabulary_of(step), km_token_at(step->inputs[0], i));
}

static const km_string *token_at_index(const km_vocabulary *v, int64_t index)
{
    if (index == 0 && v->mask) return v->mask;
    return index >= v->first_token && index < v->size ? v->tokens[index - v->first_token]
                                                      : v->unknown;
}

static void run_inverse(km_step *step)
{
    const int64_t *indices = step->inputs[0]->data;
    km_value *y = step->outputs[0];
    for (int i = 0, count = km_count(y); i < count; i++) {
        const km_string *token = token_at_index(vocabulary_of(step), indices[i]);
        if (y->dtype == KM_STRING)
            ((const km_string **)y->data)[i] = token;
        else
            ((int64_t *)y->data)[i] = km_token_integer((km_token){token->bytes, token->length});
    }
}

static const km_op lookup_op = {"look up", run_lookup, NULL, 0};
static const km_op inverse_op = {"look up tokens", run_inverse, NULL, 0};

km_arg km_lower_lookup(km_call *call)
{
    km_program *p = call->p;
    const km_vocabulary *v = km_layer_vocabulary(call, call->layer->kind->variant, NULL);
    km_value *x = km_first_input(call)->value;
    bool takes_text = v->dtype == KM_STRING && !v->is_inverted;
    if (takes_text != (x->dtype == KM_STRING))
        km_fail(KM_BAD_CONFIG, "expected %s, but found %T", takes_text ? "strings" : "integers",
                x->dtype);
    x = km_as_tokens(p, x);
    x = km_emit(p, v->is_inverted ? &inverse_op : &lookup_op, &x, 1, (const void *)&v,
                sizeof(void *), v->is_inverted ? v->dtype : KM_INT64, x->shape);
    return km_tensor_arg(km_encode_indices(call, v, km_keeping_rows(x, true)));
}
