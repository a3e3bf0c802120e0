/* Hashing and HashedCrossing. */
#include "base/hashes.h"
#include "keras/preprocessing/lowerings.h"
#include "keras/preprocessing/tokens.h"

typedef struct {
    km_hasher hasher;
    uint64_t bins, first_bin;
} bucket_options;

static void run_bucket(km_step *step)
{
    const bucket_options *options = step->options;
    const km_value *x = step->inputs[0];
    int64_t *bins = step->outputs[0]->data;
    for (int i = 0, count = km_count(x); i < count; i++) {
        uint64_t hash = km_hash_token(&options->hasher, km_token_at(x, i), x->dtype);
        bins[i] = (int64_t)(options->first_bin + hash % options->bins);
    }
}

static const km_op bucket_op = {"hash", run_bucket, NULL, 0};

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

km_arg km_lower_hashing(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_first_input(call)->value;
    km_output_mode mode = km_option_output_mode(call, KM_INDICES, KM_COUNTS);
    int64_t count = option_bins(call);
    const cJSON *mask = count > 1 ? km_option(call, "mask_value") : NULL;
    bucket_options options = {km_option_hasher(call), count - (mask != NULL), mask != NULL};

    km_value *tokens = km_as_tokens(p, x);
    km_value *bins = km_keeping_rows(
        km_emit(p, &bucket_op, &tokens, 1, &options, sizeof options, KM_INT64, x->shape), true);
    if (mask) bins = km_select(p, is_masked(p, x, mask), km_typed_scalar(p, KM_INT64, 0), bins);
    return km_tensor_arg(km_categories(call, bins, mode, count, KM_INT64));
}

static void run_cross(km_step *step)
{
    const uint64_t tensorflow_key = 0xDECAFCAFFE;
    int64_t *bins = step->outputs[0]->data;
    for (int i = 0, count = km_count(step->outputs[0]); i < count; i++) {
        uint64_t hash = tensorflow_key;
        for (int feature = 0; feature < step->input_count; feature++) {
            km_token token = km_token_at(step->inputs[feature], i);
            bool is_text = step->inputs[feature]->dtype == KM_STRING;
            hash = km_cross_hash(hash, is_text ? km_farmhash(token.bytes, token.length)
                                               : (uint64_t)km_token_integer(token));
        }
        bins[i] = (int64_t)(hash % *(const uint64_t *)step->options);
    }
}

static const km_op cross_op = {"cross", run_cross, NULL, 0};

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

km_arg km_lower_hashed_crossing(km_call *call)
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
    km_value *bins = km_emit(p, &cross_op, features, inputs->count, &count, sizeof count, KM_INT64,
                             features[0]->shape);
    return km_tensor_arg(km_categories(call, km_keeping_rows(bins, true), mode, count, KM_INT64));
}
