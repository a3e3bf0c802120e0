/* Attention layers. km_attention() runs them unless the scores themselves are needed. */
#include "keras/layers/layers.h"

#include <math.h>
#include <stdlib.h>

/* Where Keras 3 takes each argument by position; Keras 2 saves them all by keyword. */
enum {
    QUERY,
    VALUE,
    KEY,
    QUERY_MASK,
    VALUE_MASK,
    KEY_MASK,
    ATTENTION_MASK,
    WITH_SCORES,
    CAUSAL = 9
};

/* The same for Attention and AdditiveAttention, which take their tensors as one list. */
enum { LISTED_WITH_SCORES = 3, LISTED_CAUSAL = 4 };

typedef struct {
    int heads, groups, key_size, value_size;
    km_shape output; /* of one position */
    km_value *query_mask;
} head_layout;

typedef struct {
    km_value *query, *key, *value; /* [batch, positions..., heads, size] */
    km_value *mask;                /* broadcasts to the scores; NULL for none */
    unsigned axes;                 /* the positions that attend to one another */
    km_value *scores;              /* set once they have been computed */
} heads;

static km_value *both(km_program *p, km_value *first, km_value *second)
{
    if (first && second) return km_binary(p, KM_AND, first, second);
    return first ? first : second;
}

/* [1, queries, keys]: which keys lie within `window` (0 for any) and, if causal, not ahead. */
static km_value *position_mask(km_program *p, int queries, int keys, bool causal, int window)
{
    if ((!causal && !window) || p->is_symbolic) return NULL;
    km_value *mask = km_blank_constant(p, KM_BOOL, KM_SHAPE(1, queries, keys));
    uint8_t *allowed = mask->data;
    for (int query = 0; query < queries; query++)
        for (int key = 0; key < keys; key++)
            *allowed++ = (!causal || key <= query) && (!window || abs(key - query) < window);
    return mask;
}

static km_value *as_bias(km_program *p, km_value *mask, float lowest)
{
    return mask ? km_select(p, mask, km_scalar(p, 0), km_scalar(p, lowest)) : NULL;
}

static km_value *with_dropout(km_call *call, km_value *scores)
{
    return km_dropped(call, scores, scores->shape, km_dropout_rate(call, "dropout"));
}

static km_arg tensor_argument(km_call *call, int position, const char *keyword)
{
    const km_arg *arg = km_argument(call, position, keyword);
    if (!arg) km_fail(KM_BAD_CONFIG, "expected the argument %s", keyword);
    km_value *x = km_cast(call->p, km_arg_tensor(call->p, arg), KM_FLOAT32);
    if (km_rank(x) < 2)
        km_fail(KM_BAD_CONFIG, "expected a batch of vectors for %s, found %S", keyword, &x->shape);
    return km_masked_arg(x, arg->mask);
}

/* A child EinsumDense that maps the last `summed` axes of `x` to `sizes`. */
static km_value *project(km_call *call, const char *attribute, const char *name, km_value *x,
                         int summed, km_shape sizes)
{
    km_program *p = call->p;
    km_call child = km_call_to(call, km_child(call->layer, attribute, name, NULL));
    km_shape stored = sizes;
    for (int i = 1; i <= summed; i++) km_shape_insert(&stored, 0, km_known_dim(x, -i));
    int rows = km_shape_product(&stored, 0, summed);
    int columns = km_shape_count(&sizes);
    km_value *kernel = km_trainable(&child, "kernel", stored, "glorot_uniform");
    km_shape shape = x->shape;
    shape.rank -= summed - 1;
    shape.dims[shape.rank - 1] = rows;
    x = km_matmul(p, km_reshape(p, x, shape), km_reshape(p, kernel, KM_SHAPE(rows, columns)));
    if (km_option_flag(call, "use_bias", true)) {
        km_value *bias = km_trainable(&child, "bias", sizes, "zeros");
        x = km_add(p, x, km_reshape(p, bias, KM_SHAPE(columns)));
    }
    shape.rank--;
    for (int axis = 0; axis < sizes.rank; axis++) km_shape_append(&shape, sizes.dims[axis]);
    return km_reshape(p, x, shape);
}

static km_value *mask_of(km_call *call, int position, const char *keyword, const km_arg *tensor)
{
    km_value *given = km_mask_argument(call, position, keyword);
    return given ? given : tensor->mask;
}

static km_value *joint_mask(km_call *call, km_value *query_mask, const km_arg *query,
                            const km_arg *value, const km_arg *key)
{
    km_program *p = call->p;
    km_value *keys = both(p, mask_of(call, VALUE_MASK, "value_mask", value),
                          mask_of(call, KEY_MASK, "key_mask", key));
    km_value *mask = both(p, query_mask ? km_expand_dims(p, query_mask, -1) : NULL,
                          keys ? km_expand_dims(p, keys, -2) : NULL);
    bool causal = km_flag_argument(call, CAUSAL, "use_causal_mask");
    int window = km_option_integer(call, "sliding_window", 0);
    int queries = km_dim(query->value, 1);
    mask = both(p, mask, position_mask(p, queries, km_dim(value->value, 1), causal, window));
    return both(p, mask, km_mask_argument(call, ATTENTION_MASK, "attention_mask"));
}

/* Any axes may attend; the scores are [other axes..., queries..., keys...]. */
static km_value *attend_by_scores(km_call *call, heads *h, float scale)
{
    km_program *p = call->p;
    int rank = km_rank(h->query);
    int attending = __builtin_popcount(h->axes);
    char query[KM_MAX_RANK + 1] = "";
    char key[KM_MAX_RANK + 1] = "";
    char scores[2 * KM_MAX_RANK] = "";
    int others = 0;
    int next = rank - 1 - attending;
    for (int axis = 0; axis < rank; axis++) {
        query[axis] = key[axis] = (char)('a' + axis);
        if (h->axes >> axis & 1) {
            scores[next] = query[axis];
            scores[attending + next++] = key[axis] = (char)('A' + axis);
        } else if (axis < rank - 1) {
            scores[others++] = query[axis];
        }
    }
    int repeats = km_dim(h->query, -2) / km_dim(h->key, -2);
    km_value *y = km_einsum(p, km_format(p->arena, "%s,%s->%s", query, key, scores),
                            km_affine(p, h->query, scale, 0), km_repeat(p, h->key, -2, repeats));
    unsigned keys = ((1U << attending) - 1) << (km_rank(y) - attending);
    h->scores = km_masked_softmax(call, y, h->mask, keys);
    return km_einsum(p, km_format(p->arena, "%s,%s->%s", scores, key, query),
                     with_dropout(call, h->scores), km_repeat(p, h->value, -2, repeats));
}

/* [batch, positions..., heads, size] with one axis of positions. */
static km_value *in_one_line(km_program *p, km_value *x)
{
    return km_merge_axes(p, x, 1, km_rank(x) - 2);
}

/*
 * A query with every key masked takes an equal share of each. The exception is a Keras 3 layer
 * with a dropout rate, which goes through its Softmax layer and gets zeros.
 */
static km_value *attend_fused(km_call *call, const heads *h, float scale)
{
    km_program *p = call->p;
    km_value *bias = as_bias(p, h->mask, km_is_keras3(call) ? -1e30F : -1e9F);
    km_value *y = km_attention(p, in_one_line(p, h->query), in_one_line(p, h->key),
                               in_one_line(p, h->value), bias, scale);
    if (h->mask && km_is_keras3(call) && km_option_number(call, "dropout", 0) > 0) {
        km_value *sees = km_reduce(p, KM_MAX, h->mask, km_last_axis(h->mask), true);
        y = km_or_zero(p, km_move_axis(p, sees, 1, 2), y);
    }
    km_shape shape = h->query->shape;
    shape.dims[shape.rank - 1] = km_dim(y, -1);
    return km_reshape(p, y, shape);
}

static km_value *attend(km_call *call, heads *h, bool needs_scores)
{
    int rank = km_rank(h->query);
    if (km_rank(h->key) != rank || km_rank(h->value) != rank)
        km_fail(KM_BAD_CONFIG, "the query, key and value must have as many axes");
    unsigned positions = (1U << (rank - 2)) - 2;
    h->axes = positions;
    if (km_option(call, "attention_axes"))
        h->axes = km_option_axes(call, "attention_axes", rank - 1, 0);
    int attending = __builtin_popcount(h->axes);
    while (h->mask && km_rank(h->mask) < rank - 1 + attending)
        h->mask = km_expand_dims(call->p, h->mask, km_max(km_rank(h->mask) - 2 * attending, 0));
    float scale = 1 / sqrtf((float)km_dim(h->query, -1));
    bool fuses = !needs_scores && km_dropout_rate(call, "dropout") == 0 && h->axes == positions &&
                 (rank == 4 || !h->mask);
    return fuses ? attend_fused(call, h, scale) : attend_by_scores(call, h, scale);
}

static km_arg lower_heads(km_call *call, const km_arg *query, const head_layout *layout)
{
    km_program *p = call->p;
    km_arg value = tensor_argument(call, VALUE, "value");
    km_arg key = km_argument(call, KEY, "key") ? tensor_argument(call, KEY, "key")
                                               : km_tensor_arg(value.value);
    heads h = {.mask = joint_mask(call, layout->query_mask, query, &value, &key)};
    km_shape sizes = KM_SHAPE(layout->heads, layout->key_size);
    h.query = project(call, "_query_dense", "query", query->value, 1, sizes);
    sizes = KM_SHAPE(layout->groups, layout->key_size);
    h.key = project(call, "_key_dense", "key", key.value, 1, sizes);
    km_value *gate = NULL;
    if (km_option_flag(call, "use_gate", false)) {
        sizes = KM_SHAPE(layout->heads, layout->value_size);
        gate = project(call, "_gate_dense", "gate", query->value, 1, sizes);
    }
    sizes = KM_SHAPE(layout->groups, layout->value_size);
    h.value = project(call, "_value_dense", "value", value.value, 1, sizes);

    bool needs_scores = km_flag_argument(call, WITH_SCORES, "return_attention_scores");
    km_value *y = attend(call, &h, needs_scores);
    if (gate) y = km_multiply(p, y, km_unary(p, KM_SIGMOID, gate));
    y = project(call, "_output_dense", "attention_output", y, 2, layout->output);
    km_arg output = km_masked_arg(y, query->mask);
    return needs_scores ? km_pair(p, output, km_tensor_arg(h.scores)) : output;
}

/*
 * Keras 3 removes the masks from the very tensors that it is given, and later layers go without,
 * unless their calls were saved with a mask. The builder saves none, so its layers are spared.
 */
static bool takes_masks(const km_call *call)
{
    return km_is_keras3(call) && call->layer->is_from_keras;
}

static km_arg lower_multi_head_attention(km_call *call)
{
    call->takes_masks = takes_masks(call);
    km_arg query = tensor_argument(call, QUERY, "query");
    head_layout layout = {.query_mask = query.mask}; /* Keras ignores a query_mask given here */
    layout.heads = layout.groups = km_option_count(call, "num_heads");
    layout.key_size = km_option_count(call, "key_dim");
    km_option_counts(call, "value_dim", 1, layout.key_size, &layout.value_size);
    layout.output = km_option(call, "output_shape") ? km_option_shape(call, "output_shape")
                                                    : KM_SHAPE(km_known_dim(query.value, -1));
    for (int axis = 0; axis < layout.output.rank; axis++) km_size(layout.output.dims[axis]);
    return lower_heads(call, &query, &layout);
}

static km_arg lower_grouped_attention(km_call *call)
{
    km_arg query = tensor_argument(call, QUERY, "query");
    head_layout layout = {.query_mask = mask_of(call, QUERY_MASK, "query_mask", &query)};
    layout.heads = km_option_count(call, "num_query_heads");
    layout.groups = km_option_count(call, "num_key_value_heads");
    layout.key_size = layout.value_size = km_option_count(call, "head_dim");
    layout.output = KM_SHAPE(km_known_dim(query.value, -1));
    if (layout.heads % layout.groups)
        km_refuse_option(call, "num_key_value_heads", "a divisor of num_query_heads");
    return lower_heads(call, &query, &layout);
}

/* [..., queries, keys, features] */
static km_value *all_sums(km_program *p, km_value *query, km_value *key)
{
    return km_add(p, km_expand_dims(p, query, -2), km_expand_dims(p, key, -3));
}

static km_value *scaled(km_call *call, km_value *x, km_shape shape, bool by_default)
{
    bool has_scale = km_option_flag(call, "use_scale", by_default);
    return has_scale ? km_multiply(call->p, x, km_trainable(call, "scale", shape, "ones")) : x;
}

/* The scores of Bahdanau's attention, and of Luong's in its "concat" mode. */
static km_value *additive_scores(km_call *call, km_value *query, km_value *key, bool is_additive)
{
    km_program *p = call->p;
    km_value *sums = all_sums(p, query, key);
    if (is_additive) {
        sums = scaled(call, km_unary(p, KM_TANH, sums), KM_SHAPE(km_known_dim(query, -1)), true);
        return km_reduce(p, KM_SUM, sums, km_last_axis(sums), false);
    }
    sums = km_unary(p, KM_TANH, scaled(call, sums, KM_SCALAR, false));
    sums = km_reduce(p, KM_SUM, sums, km_last_axis(sums), false);
    return km_multiply(p, sums, km_trainable(call, "concat_score_weight", KM_SCALAR, "ones"));
}

static km_value *attend_with_one_head(km_program *p, km_value *query, km_value *key,
                                      km_value *value, km_value *bias)
{
    query = km_attention(p, km_expand_dims(p, query, 2), km_expand_dims(p, key, 2),
                         km_expand_dims(p, value, 2), bias ? km_expand_dims(p, bias, 1) : NULL, 1);
    return km_squeeze(p, query, 2);
}

static km_arg attend_to_values(km_call *call, bool is_additive)
{
    km_program *p = call->p;
    const km_arg *inputs = km_input_list(call, 2, 3);
    km_value *query = km_cast(p, inputs->items[0].value, KM_FLOAT32);
    km_value *value = km_cast(p, inputs->items[1].value, KM_FLOAT32);
    km_value *key = km_cast(p, inputs->items[inputs->count - 1].value, KM_FLOAT32);
    bool causal = km_flag_argument(call, LISTED_CAUSAL, "use_causal_mask") ||
                  km_option_flag(call, "causal", false);
    km_value *mask = inputs->items[1].mask;
    mask = both(p, mask ? km_expand_dims(p, mask, -2) : NULL,
                position_mask(p, km_dim(query, -2), km_dim(key, -2), causal, 0));
    km_value *bias = as_bias(p, mask, -1e9F);
    bool needs_scores = km_flag_argument(call, LISTED_WITH_SCORES, "return_attention_scores");
    bool is_dot =
        !is_additive && km_equal(km_option_choice(call, "score_mode", "dot concat"), "dot");
    query = is_dot ? scaled(call, query, KM_SCALAR, false) : query;

    km_value *scores = NULL;
    km_value *y;
    if (is_dot && !needs_scores && km_dropout_rate(call, "dropout") == 0 && km_rank(query) == 3 &&
        km_rank(key) == 3 && km_rank(value) == 3) {
        y = attend_with_one_head(p, query, key, value, bias);
    } else {
        scores = is_dot ? km_matmul(p, query, km_move_axis(p, key, -1, -2))
                        : additive_scores(call, query, key, is_additive);
        scores = km_add_bias(p, scores, bias);
        scores = with_dropout(call, km_softmax(p, scores, km_last_axis(scores)));
        y = km_matmul(p, scores, value);
    }
    mask = inputs->items[0].mask;
    if (mask) y = km_or_zero(p, km_expand_dims(p, mask, -1), y);
    km_arg output = km_masked_arg(y, mask);
    return needs_scores ? km_pair(p, output, km_tensor_arg(scores)) : output;
}

static km_arg lower_luong(km_call *call) { return attend_to_values(call, false); }
static km_arg lower_bahdanau(km_call *call) { return attend_to_values(call, true); }

#define HEADS "dropout use_bias use_gate sliding_window seed flash_attention "
#define GROUPED HEADS "head_dim num_query_heads num_key_value_heads"
#define ATTENTION "use_scale score_mode dropout seed causal"

static const km_layer_kind LAYERS[] = {
    {"MultiHeadAttention", lower_multi_head_attention, 0, 0,
     HEADS "num_heads key_dim value_dim output_shape attention_axes query_shape key_shape "
           "value_shape"},
    {"GroupQueryAttention", lower_grouped_attention, 0, 0, GROUPED},
    {"GroupedQueryAttention", lower_grouped_attention, 0, 0, GROUPED},
    {"Attention", lower_luong, 0, 0, ATTENTION},
    {"AdditiveAttention", lower_bahdanau, 0, 0, ATTENTION},
    {0},
};
const km_feature km_attention_layers = {km_layers_role, LAYERS, "Attention"};
