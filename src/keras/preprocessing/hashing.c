/* Hashing and HashedCrossing. */
#include "keras/preprocessing/tokens.h"

static int64_t option_bins(const km_call *call)
{
    const cJSON *option = km_option(call, "num_bins");
    int64_t bins = cJSON_IsNumber(option) ? km_json_integer(option) : 0;
    if (bins < 1) km_fail(KM_BAD_CONFIG, "its num_bins must be an integer of at least 1");
    return bins;
}

/* Where `x` holds the config's mask_value. */
static km_value *is_masked(km_program *p, km_value *x, const cJSON *mask)
{
    km_value *value = NULL;
    if (x->dtype == KM_FLOAT32 && cJSON_IsNumber(mask)) {
        value = km_scalar(p, (float)mask->valuedouble);
    } else {
        x = km_as_tokens(p, x);
        km_string *token = km_token_from_json(p->arena, mask, x->dtype, "mask_value");
        const void *data = x->dtype == KM_STRING ? (const void *)&token : token->bytes;
        value = km_constant(p, x->dtype, KM_SCALAR, data);
    }
    return km_binary(p, KM_EQUAL, x, value);
}

static km_arg lower_hashing(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_first_input(call)->value;
    km_output_mode mode = km_option_output_mode(call, KM_INDICES, KM_COUNTS);
    int64_t count = option_bins(call);
    const cJSON *mask = count > 1 ? km_option(call, "mask_value") : NULL;
    km_hashing options = {
        .hasher = km_option_hasher(call),
        .bins = count - (mask != NULL),
        .first_bin = mask != NULL,
    };

    km_value *tokens = km_as_tokens(p, x);
    km_value *bins = km_keeping_rows(
        km_emit(p, KM_HASH, &tokens, 1, KM_ATTRIBUTES(options), KM_INT64, x->shape), true);
    if (mask) bins = km_select(p, is_masked(p, x, mask), km_typed_scalar(p, KM_INT64, 0), bins);
    return km_tensor_arg(km_categories(call, bins, mode, count, KM_INT64));
}

static void check_crossable(const km_value *x, const km_value *first)
{
    if (x->dtype == KM_FLOAT32 || x->dtype == KM_BOOL)
        km_fail(KM_BAD_CONFIG, "expected integers or strings, but found %T", x->dtype);
    bool is_column = km_rank(x) < 2 || (km_rank(x) == 2 && km_sizes_agree(km_dim(x, 1), 1));
    if (!is_column || !km_shapes_agree(&x->shape, &first->shape))
        km_fail(KM_BAD_CONFIG,
                "expected inputs that are all [batch] or all [batch, 1], but found %S and %S",
                &first->shape, &x->shape);
}

static km_arg lower_hashed_crossing(km_call *call)
{
    km_program *p = call->p;
    const km_arg *inputs = km_argument(call, 0, "inputs");
    if (!inputs || inputs->kind != KM_ARG_LIST || inputs->count < 2)
        km_fail(KM_BAD_CONFIG, "expected a list of at least two inputs");
    km_value **features = KM_ARRAY(p->arena, km_value *, inputs->count);
    for (int i = 0; i < inputs->count; i++) {
        km_value *x = km_arg_tensor(p, &inputs->items[i]);
        check_crossable(x, i ? features[0] : x);
        features[i] = km_as_tokens(p, x);
    }
    km_output_mode mode = km_option_output_mode(call, KM_INDICES, KM_ONE_HOT);
    int64_t count = option_bins(call);
    km_crossing how = {.bins = count, .key = 0xDECAFCAFFE}; /* TensorFlow's default */
    km_value *bins = km_emit(p, KM_CROSS, features, inputs->count, KM_ATTRIBUTES(how), KM_INT64,
                             features[0]->shape);
    return km_tensor_arg(km_categories(call, km_keeping_rows(bins, true), mode, count, KM_INT64));
}

static const km_layer_kind LAYERS[] = {
    {"Hashing", lower_hashing, 0, KM_NOT_DIFFERENTIABLE,
     "num_bins mask_value salt output_mode sparse"},
    {"HashedCrossing", lower_hashed_crossing, 0, KM_NOT_DIFFERENTIABLE,
     "num_bins output_mode sparse"},
    {0},
};
const km_feature km_hashing_layers = {km_layers_role, LAYERS, "Preprocessing"};
