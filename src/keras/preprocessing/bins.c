/* CategoryEncoding and Discretization. */
#include "ir/searches.h"
#include "keras/layers/layers.h"
#include "keras/preprocessing/tokens.h"
#include "keras/weights/bind.h"

/* A one-hot encoding takes the place of a last axis of size 1, so this gives it one to take. */
static km_value *with_column_kept(km_call *call, km_value *x, km_output_mode mode)
{
    bool keeps = mode == KM_ONE_HOT && km_rank(x) && km_keras_has(call, KM_ONE_HOT_KEEPS_COLUMN);
    return keeps ? km_expand_dims(call->p, x, -1) : x;
}

static km_arg lower_category_encoding(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_first_input(call)->value;
    const km_arg *weights = km_argument(call, 1, "count_weights");
    km_category_encoding encoding = {.mode = km_option_output_mode(call, KM_MULTI_HOT, KM_COUNTS),
                                     .depth = km_option_count(call, "num_tokens"),
                                     .weights = weights ? km_arg_tensor(p, weights) : NULL};
    if (encoding.mode == KM_INDICES) km_fail(KM_BAD_CONFIG, "it has no output_mode \"int\"");
    if (weights && encoding.mode != KM_COUNTS)
        km_fail(KM_BAD_CONFIG, "count_weights needs the output_mode \"count\"");
    /* Keras 3 checks only what bincount does, where it uses that. */
    encoding.refuses_large = km_keras_has(call, KM_ENCODING_CHECKS_RANGE);
    encoding.refuses_negative =
        encoding.refuses_large || (encoding.mode != KM_ONE_HOT && km_rank(x) <= 2);
    km_value *y = km_encode(call, with_column_kept(call, x, encoding.mode), encoding);
    return km_tensor_arg(km_cast(p, y, km_option_integer_dtype(call, KM_FLOAT32)));
}

/* Lists the quantiles, `step` apart, of `count` sorted values that each have a weight. */
static cJSON *quantiles(km_arena *arena, const float *values, const float *weights, int count,
                        double step)
{
    cJSON *list = km_json_new(arena, cJSON_Array);
    float total = 0;
    for (int i = 0; i < count; i++) total += weights[i];
    int below = 0;
    float reached = weights[0];
    for (int i = 0; i < (int)__builtin_ceil(1 / step) - 1; i++) {
        double share = step + i * step;
        while (below + 1 < count && (reached + weights[below + 1]) / total <= share)
            reached += weights[++below];
        double value = values[below];
        double low = reached / total;
        if (below + 1 < count && share > low) {
            double high = (reached + weights[below + 1]) / total;
            value += (values[below + 1] - value) / (high - low) * (share - low);
        }
        km_json_append(list, km_json_new_number(arena, (float)value));
    }
    return list;
}

/* Keras 2 saves a summary of the data in place of the boundaries; the config gets those. */
static void write_adapted_boundaries(km_call *call)
{
    km_layer *layer = call->layer;
    km_shape shape = KM_SCALAR;
    const float *summary = km_saved_floats(layer, "summary", call->p->arena, &shape);
    int count = summary ? km_shape_count(&shape) / 2 : 0;
    if (count == 0)
        km_fail(KM_BAD_WEIGHTS, "it has no bin_boundaries; in Keras, call adapt() and save again");
    double step = 1.0 / km_option_count(call, "num_bins");
    cJSON *list = count * step < 1 ? km_floats_to_json(layer->arena, summary, count - 1)
                                   : quantiles(layer->arena, summary, summary + count, count, step);
    km_json_set(layer->config, "num_bins", km_json_new(layer->arena, cJSON_NULL));
    km_json_set(layer->config, "bin_boundaries", list);
}

static km_value *boundaries(km_call *call)
{
    if (!km_option(call, "bin_boundaries")) write_adapted_boundaries(call);
    km_arg list = km_arg_from_json(call->p, km_option(call, "bin_boundaries"));
    if (list.kind == KM_ARG_LIST && list.count == 0)
        return km_blank_constant(call->p, KM_FLOAT32, KM_SHAPE(0));
    km_value *edges = km_cast(call->p, km_arg_tensor(call->p, &list), KM_FLOAT32);
    if (km_rank(edges) != 1) km_fail(KM_BAD_CONFIG, "its bin_boundaries must be a list of numbers");
    const float *edge = edges->data;
    for (int i = 1; edges->is_constant && i < km_count(edges); i++)
        if (edge[i] < edge[i - 1]) km_fail(KM_BAD_CONFIG, "its bin_boundaries are not sorted");
    return edges;
}

static km_arg lower_discretization(km_call *call)
{
    km_output_mode mode = km_option_output_mode(call, KM_INDICES, KM_COUNTS);
    km_value *x = km_first_input(call)->value;
    if (km_keras_has(call, KM_DISCRETIZATION_CASTS))
        x = km_cast(call->p, x, km_option_integer_dtype(call, KM_FLOAT32));
    km_value *edges = boundaries(call);
    km_value *bins = km_bucketize(call->p, km_cast(call->p, x, KM_FLOAT32), edges, true);
    bins = with_column_kept(call, bins, mode);
    if (mode == KM_INDICES && km_keras_has(call, KM_BINS_ARE_INT32)) return km_tensor_arg(bins);
    km_dtype dtype = km_keras_has(call, KM_BINS_MAY_BE_FLOATS) ? KM_FLOAT32 : KM_INT64;
    return km_tensor_arg(km_categories(call, bins, mode, km_count(edges) + 1, dtype));
}

static const km_layer_kind LAYERS[] = {
    {"CategoryEncoding", lower_category_encoding, 0, KM_NOT_DIFFERENTIABLE,
     "num_tokens output_mode sparse"},
    {"Discretization", lower_discretization, 0, KM_NOT_DIFFERENTIABLE,
     "bin_boundaries num_bins epsilon output_mode sparse"},
    {0},
};
const km_feature km_binning_layers = {km_layers_role, LAYERS, "Preprocessing"};
