/* Embeddings, and Masking: the layers that start a mask. */
#include "keras/layers/quantized.h"

static km_shape table_shape(km_call *call)
{
    return KM_SHAPE(km_option_count(call, "input_dim"), km_option_count(call, "output_dim"));
}

static km_value *embedding_table(km_call *call)
{
    km_value *table = km_trainable(call, "embeddings", table_shape(call), "random_uniform");
    return km_adapted(call, "embeddings", table);
}

static km_arg lower_embedding(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_first_input(call)->value;
    km_value *ids = x->dtype == KM_INT64 ? x : km_cast(p, x, KM_INT32);
    km_shape shape = table_shape(call);
    km_value *rows = km_quantization(call) ? km_quantized()->rows(call, ids, &shape)
                                           : km_gather(p, embedding_table(call), ids, 0, false);
    if (!km_option_flag(call, "mask_zero", false)) return km_tensor_arg(rows);
    return km_masked_arg(rows, km_with_number(p, KM_NOT_EQUAL, x, 0));
}

/* With no `x` it only declares the weights. */
static km_value *logits_of(km_call *call, km_value *x)
{
    km_shape shape = table_shape(call);
    if (km_quantization(call)) return km_quantized()->logits(call, x, &shape);
    km_value *kernel = km_move_axis(call->p, embedding_table(call), 0, 1);
    if (!km_option_flag(call, "tie_weights", true))
        kernel = km_trainable(call, "reverse_embeddings", kernel->shape, "random_uniform");
    return x ? km_matmul(call->p, x, kernel) : NULL;
}

static km_arg lower_reversible_embedding(km_call *call)
{
    km_program *p = call->p;
    bool reverses = km_flag_argument(call, 1, "reverse");
    km_value *logits = logits_of(call, reverses ? km_float_input(call, 0) : NULL);
    if (!reverses) return lower_embedding(call);
    float cap = (float)km_option_number(call, "logit_soft_cap", 0);
    if (cap != 0)
        logits = km_affine(p, km_unary(p, KM_TANH, km_affine(p, logits, 1 / cap, 0)), cap, 0);
    return km_tensor_arg(logits);
}

static km_arg lower_masking(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_ranked_input(call, 0);
    km_value *hidden = km_scalar(p, (float)km_option_number(call, "mask_value", 0));
    km_value *differs = km_binary(p, KM_NOT_EQUAL, x, hidden);
    km_value *mask = km_reduce(p, KM_MAX, differs, km_last_axis(x), false);
    x = km_or_zero(p, km_expand_dims(p, mask, -1), x);
    return km_masked_arg(x, mask);
}

#define EMBEDDING KM_QUANTIZED_OPTIONS "input_dim output_dim mask_zero input_length sparse "

static const km_layer_kind LAYERS[] = {
    {"Embedding", lower_embedding, 0, 0, EMBEDDING},
    {"Masking", lower_masking, 0, 0, "mask_value"},
    {0},
};
const km_feature km_embedding_layers = {km_layers_role, LAYERS, "Core"};

static const km_layer_kind REVERSIBLE[] = {
    {"ReversibleEmbedding", lower_reversible_embedding, 0, 0,
     EMBEDDING "tie_weights reverse_dtype logit_soft_cap"},
    {0},
};
const km_feature km_reversible_embedding_layers = {km_layers_role, REVERSIBLE, "Core"};
