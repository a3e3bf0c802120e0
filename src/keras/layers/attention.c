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
    km_value *query, *key, *value; /* [batch, positions..., heads, size], or with no heads */
    km_scoring scoring;
    unsigned axes;    /* the positions that attend to one another */
    km_value *scores; /* set once they have been computed */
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

/* All the masks as one, for when the scores are stored anyway. NULL if there is none. */
static km_value *joint_mask(km_program *p, const km_scoring *scoring, int queries, int keys)
{
    km_value *mask = position_mask(p, queries, keys, scoring->is_causal, scoring->window);
    for (int i = 0; i < KM_MOST_MASKS; i++) mask = both(p, mask, scoring->masks[i]);
    return mask;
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

/* Whether Keras would pass its Softmax layer by, if these were sequences and no scores were due. */
static bool may_take_shortcut(km_call *call)
{
    return km_keras_has(call, KM_ATTENTION_HAS_SHORTCUT) &&
           km_option_number(call, "dropout", 0) == 0;
}

static km_masking masking_of(km_call *call)
{
    if (may_take_shortcut(call)) return KM_MASK_REPLACES;
    return km_keras_has(call, KM_SOFTMAX_ZEROES_MASKED) ? KM_MASK_ZEROES : KM_MASK_ADDS;
}

static bool has_mask(const km_scoring *scoring)
{
    for (int i = 0; i < KM_MOST_MASKS; i++)
        if (scoring->masks[i]) return true;
    return scoring->is_causal || scoring->window;
}

/* Its masks have no axis for the heads yet. */
static km_scoring scoring_of(km_call *call, km_value *query_mask, const km_arg *value,
                             const km_arg *key)
{
    km_program *p = call->p;
    km_value *keys = both(p, mask_of(call, VALUE_MASK, "value_mask", value),
                          mask_of(call, KEY_MASK, "key_mask", key));
    km_scoring scoring = {
        .masks = {query_mask ? km_expand_dims(p, query_mask, -1) : NULL,
                  keys ? km_expand_dims(p, keys, -2) : NULL},
        .is_causal = km_flag_argument(call, CAUSAL, "use_causal_mask"),
        .window = km_option_integer(call, "sliding_window", 0),
        .masking = masking_of(call),
    };
    if (scoring.window < 0) km_refuse_option(call, "sliding_window", "a positive number");
    /* Unless it is joined with another mask, one of numbers may reach the softmax as it is. */
    const km_arg *given = km_argument(call, ATTENTION_MASK, "attention_mask");
    if (given && given->value && given->value->dtype != KM_BOOL && !has_mask(&scoring) &&
        !km_keras_has(call, KM_ATTENTION_MASK_IS_BOOL))
        scoring.bias = km_affine(p, km_cast(p, given->value, KM_FLOAT32), 1e9F, -1e9F);
    else
        scoring.masks[2] = km_mask_argument(call, ATTENTION_MASK, "attention_mask");
    return scoring;
}

/* A mask, or NULL, with the axes that the scores have before their queries and keys. */
static km_value *lined_up(km_program *p, km_value *mask, int rank, int attending)
{
    while (mask && km_rank(mask) < rank - 1 + attending)
        mask = km_expand_dims(p, mask, km_max(km_rank(mask) - 2 * attending, 0));
    return mask;
}

/* Any axes may attend; the scores are [other axes..., queries..., keys...]. */
static km_value *attend_by_scores(km_call *call, heads *h)
{
    km_program *p = call->p;
    int rank = km_rank(h->query);
    int attending = __builtin_popcount(h->axes);
    km_value *mask = joint_mask(p, &h->scoring, km_dim(h->query, 1), km_dim(h->value, 1));
    mask = lined_up(p, mask, rank, attending);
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
    km_value *y =
        km_einsum(p, km_format(p->arena, "%s,%s->%s", query, key, scores),
                  km_affine(p, h->query, h->scoring.scale, 0), km_repeat(p, h->key, -2, repeats));
    y = km_add_bias(p, y, lined_up(p, h->scoring.bias, rank, attending));
    unsigned keys = ((1U << attending) - 1) << (km_rank(y) - attending);
    h->scores = km_masked_softmax(call, y, mask, keys);
    return km_einsum(p, km_format(p->arena, "%s,%s->%s", scores, key, query),
                     with_dropout(call, h->scores), km_repeat(p, h->value, -2, repeats));
}

/* [batch, positions..., heads, size] with one axis of positions. */
static km_value *in_one_line(km_program *p, km_value *x)
{
    return km_merge_axes(p, x, 1, km_rank(x) - 2);
}

/* Keras joins the masks first, so none gets an axis for the heads if one has it already. */
static void add_head_axes(km_program *p, km_value **masks)
{
    for (int i = 0; i < KM_MOST_MASKS; i++)
        if (masks[i] && km_rank(masks[i]) > 3) return;
    for (int i = 0; i < KM_MOST_MASKS; i++)
        if (masks[i] && km_rank(masks[i]) == 3) masks[i] = km_expand_dims(p, masks[i], 1);
}

static km_value *attend_fused(km_program *p, heads *h)
{
    add_head_axes(p, h->scoring.masks);
    h->scoring.bias = lined_up(p, h->scoring.bias, 4, 1);
    km_value *y = km_attention(p, in_one_line(p, h->query), in_one_line(p, h->key),
                               in_one_line(p, h->value), &h->scoring);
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
    bool ignores_axes = may_take_shortcut(call) && rank == 4 && !needs_scores;
    if (km_option(call, "attention_axes") && !ignores_axes) {
        bool counts_heads = km_keras_has(call, KM_ATTENTION_AXES_COUNT_HEADS);
        h->axes = km_option_axes(call, "attention_axes", rank - !counts_heads, 0);
        if (h->axes >> (rank - 1))
            km_refuse_option(call, "attention_axes", "axes before that of the features");
    }
    h->scoring.scale = 1 / sqrtf((float)km_dim(h->query, -1));
    bool fuses = !needs_scores && km_dropout_rate(call, "dropout") == 0 && h->axes == positions &&
                 (rank == 4 || !(has_mask(&h->scoring) || h->scoring.bias));
    return fuses ? attend_fused(call->p, h) : attend_by_scores(call, h);
}

static km_arg lower_heads(km_call *call, const km_arg *query, const head_layout *layout)
{
    km_program *p = call->p;
    km_arg value = tensor_argument(call, VALUE, "value");
    km_arg key = km_argument(call, KEY, "key") ? tensor_argument(call, KEY, "key")
                                               : km_tensor_arg(value.value);
    heads h = {.scoring = scoring_of(call, layout->query_mask, &value, &key)};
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
 * Keras removes the masks from the very tensors that it is given, and later layers go without,
 * unless their calls were saved with a mask. The builder saves none, so its layers are spared.
 */
static bool takes_masks(const km_call *call)
{
    return km_keras_has(call, KM_ATTENTION_TAKES_MASKS) && call->layer->is_from_keras;
}

static km_arg lower_multi_head_attention(km_call *call)
{
    km_arg query = tensor_argument(call, QUERY, "query");
    head_layout layout = {.query_mask = query.mask};
    if (!km_keras_has(call, KM_ATTENTION_TAKES_MASKS)) /* since when it ignores a given one */
        layout.query_mask = mask_of(call, QUERY_MASK, "query_mask", &query);
    layout.heads = layout.groups = km_option_count(call, "num_heads");
    layout.key_size = km_option_count(call, "key_dim");
    km_option_counts(call, "value_dim", 1, layout.key_size, &layout.value_size);
    layout.output = km_option(call, "output_shape") ? km_option_shape(call, "output_shape")
                                                    : KM_SHAPE(km_known_dim(query.value, -1));
    for (int axis = 0; axis < layout.output.rank; axis++) km_size(layout.output.dims[axis]);
    km_arg result = lower_heads(call, &query, &layout);
    if (takes_masks(call)) km_take_masks(call, &result);
    return result;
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

static km_value *scale_of(km_call *call, km_shape shape, bool by_default)
{
    bool has_scale = km_option_flag(call, "use_scale", by_default);
    return has_scale ? km_trainable(call, "scale", shape, "ones") : NULL;
}

/* Luong's attention scales the query, and in its "concat" mode also the key. */
static void score_as_luong(km_call *call, heads *h)
{
    bool is_dot = km_equal(km_option_choice(call, "score_mode", "dot concat"), "dot");
    km_value *scale = scale_of(call, KM_SCALAR, false);
    if (scale) h->query = km_multiply(call->p, h->query, scale);
    if (is_dot) return;
    if (scale) h->key = km_multiply(call->p, h->key, scale);
    h->scoring.weights = km_trainable(call, "concat_score_weight", KM_SCALAR, "ones");
}

static void score_as_bahdanau(km_call *call, heads *h)
{
    km_value *scale = scale_of(call, KM_SHAPE(km_known_dim(h->query, -1)), true);
    h->scoring.weights = scale ? scale : km_scalar(call->p, 1);
}

static km_value *one_head_by_scores(km_call *call, heads *h)
{
    km_program *p = call->p;
    km_value *y;
    if (h->scoring.weights) {
        y = km_add(p, km_expand_dims(p, h->query, -2), km_expand_dims(p, h->key, -3));
        y = km_multiply(p, km_unary(p, KM_TANH, y), h->scoring.weights);
        y = km_reduce(p, KM_SUM, y, km_last_axis(y), false);
    } else {
        y = km_matmul(p, h->query, km_move_axis(p, h->key, -1, -2));
    }
    km_value *mask = joint_mask(p, &h->scoring, km_dim(h->query, -2), km_dim(h->key, -2));
    if (mask) y = km_add(p, y, km_select(p, mask, km_scalar(p, 0), km_scalar(p, -1e9F)));
    y = km_softmax(p, y, km_last_axis(y));
    if (mask && h->scoring.masking == KM_MASK_ZEROES) y = km_or_zero(p, mask, y);
    h->scores = with_dropout(call, y);
    return km_matmul(p, h->scores, h->value);
}

static km_value *one_head_fused(km_program *p, heads *h)
{
    add_head_axes(p, h->scoring.masks);
    km_value *y = km_attention(p, km_expand_dims(p, h->query, 2), km_expand_dims(p, h->key, 2),
                               km_expand_dims(p, h->value, 2), &h->scoring);
    return km_squeeze(p, y, 2);
}

/* The primitive takes one sequence for each sample, and broadcasts none. */
static bool is_plain_sequence(const km_value *x, const km_value *query)
{
    return km_rank(x) == 3 && km_sizes_agree(km_dim(x, 0), km_dim(query, 0));
}

static km_arg attend_to_values(km_call *call, void (*choose_scores)(km_call *call, heads *h))
{
    km_program *p = call->p;
    const km_arg *inputs = km_input_list(call, 2, 3);
    km_value *mask = inputs->items[1].mask;
    heads h = {
        .query = km_cast(p, inputs->items[0].value, KM_FLOAT32),
        .value = km_cast(p, inputs->items[1].value, KM_FLOAT32),
        .key = km_cast(p, inputs->items[inputs->count - 1].value, KM_FLOAT32),
        .scoring.scale = 1,
    };
    h.scoring.masking =
        km_keras_has(call, KM_ONE_HEAD_ZEROES_MASKED) ? KM_MASK_ZEROES : KM_MASK_ADDS;
    h.scoring.masks[0] = mask ? km_expand_dims(p, mask, -2) : NULL;
    h.scoring.is_causal = km_flag_argument(call, LISTED_CAUSAL, "use_causal_mask") ||
                          km_option_flag(call, "causal", false);
    choose_scores(call, &h);

    bool needs_scores = km_flag_argument(call, LISTED_WITH_SCORES, "return_attention_scores");
    bool fuses = !needs_scores && km_dropout_rate(call, "dropout") == 0 && km_rank(h.query) == 3 &&
                 is_plain_sequence(h.key, h.query) && is_plain_sequence(h.value, h.query) &&
                 km_sizes_agree(km_dim(h.query, -1), km_dim(h.key, -1));
    km_value *y = fuses ? one_head_fused(p, &h) : one_head_by_scores(call, &h);
    mask = inputs->items[0].mask;
    if (mask) y = km_or_zero(p, km_expand_dims(p, mask, -1), y);
    km_arg output = km_masked_arg(y, km_keras_has(call, KM_LISTS_PASS_NO_MASK) ? NULL : mask);
    return needs_scores ? km_pair(p, output, km_tensor_arg(h.scores)) : output;
}

static km_arg lower_luong(km_call *call) { return attend_to_values(call, score_as_luong); }
static km_arg lower_bahdanau(km_call *call) { return attend_to_values(call, score_as_bahdanau); }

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
