/* Recognising attention: a product of scores, a softmax, and a product with the values. */
#include "tensorflow/match.h"

#include <math.h>
#include <string.h>

enum { AXES = 4, QUERIES = 2, KEYS = 3 };

/* A product of tensors of four axes, with a letter for each axis. */
typedef struct {
    const km_tf_tensor *operands[2];
    char letters[2][AXES + 1], result[AXES + 1];
} product;

static bool is_set(const km_tf_node *node, const char *attribute)
{
    const km_arg *flag = km_arg_item(node->attributes, attribute);
    return flag && flag->integer;
}

static bool read_product(const km_tf_node *node, product *found)
{
    const km_arg *stated = km_arg_item(node->attributes, "equation");
    const char *equation =
        km_equal(node->origin.class_name, "Einsum") && stated ? stated->text : NULL;
    if (km_starts_with(node->origin.class_name, "BatchMatMul") && !is_set(node, "adj_x"))
        equation = is_set(node, "adj_y") ? "abce,abde->abcd" : "abce,abed->abcd";
    if (!equation || strlen(equation) != strlen("abce,abde->abcd") || equation[AXES] != ',' ||
        equation[2 * AXES + 1] != '-' || strchr(equation, '.') || km_tf_data_count(node) != 2)
        return false;
    *found = (product){{node->inputs.items[0], node->inputs.items[1]}};
    memcpy(found->letters[0], equation, AXES);
    memcpy(found->letters[1], equation + AXES + 1, AXES);
    memcpy(found->result, equation + strlen("abce,abde->"), AXES);
    return true;
}

/* Keras 3 may multiply the keys by the queries, and then transpose that. */
static bool read_scores(const km_tf_call *call, const km_tf_tensor *scores, product *found)
{
    km_tf_matcher m = {call};
    if (!km_tf_match(&m, "(Transpose product order)", scores))
        return read_product(scores->node, found);
    const km_value *order = km_tf_bound_value(&m, "order");
    if (!order || !order->is_constant || km_count(order) != AXES ||
        !read_product(km_tf_bound(&m, "product")->node, found))
        return false;
    product plain = *found;
    for (int axis = 0; axis < AXES; axis++)
        found->result[axis] = plain.result[km_axis(km_known_integer(order, axis), AXES)];
    return true;
}

/* `x` with its axes in the order of `wanted`, if those are its own letters. */
static km_value *arranged(km_program *p, km_value *x, const char *letters, const char *wanted)
{
    int order[AXES];
    unsigned seen = 0;
    for (int axis = 0; axis < AXES; axis++) {
        const char *found = wanted[axis] ? strchr(letters, wanted[axis]) : NULL;
        if (!found) return NULL;
        order[axis] = (int)(found - letters);
        seen |= 1U << order[axis];
    }
    return x && km_rank(x) == AXES && seen == km_all_axes(x) ? km_tf_transpose(p, x, order) : NULL;
}

static char first_absent(const char *letters, const char *from)
{
    return letters[strspn(letters, from)];
}

static bool add_masks(const km_tf_call *call, const km_tf_tensor *mask, km_scoring *scoring,
                      int *count, int depth)
{
    km_tf_matcher m = {call};
    if (km_tf_match(&m, "(Fill _ 1)", mask)) return true;
    if (depth < KM_MOST_MASKS && km_tf_match(&m, "(LogicalAnd first second)", mask))
        return add_masks(call, km_tf_bound(&m, "first"), scoring, count, depth + 1) &&
               add_masks(call, km_tf_bound(&m, "second"), scoring, count, depth + 1);
    km_value *value = km_tf_value_of(call, mask);
    if (!value || *count == KM_MOST_MASKS || km_rank(value) > AXES) return false;
    scoring->masks[(*count)++] = value;
    return true;
}

/* Takes the masks, the bias and the scale off the scores, in the order that they are applied. */
static const km_tf_tensor *bare_scores(const km_tf_call *call, const km_tf_tensor *scores,
                                       km_scoring *scoring)
{
    static km_word_pairs RULES = {
        {"Plain", "(Einsum|BatchMatMul|BatchMatMulV2)"},
        {"Product", "Plain"},
        {"Product", "(Transpose Plain)"},
        {"Scaled", "product:Product"},
        {"Scaled", "(Mul product:Product factor)"},
        {"Scaled", "(RealDiv product:Product divisor)"},
        {"Biased", "Scaled"},
        {"Biased", "(Add Scaled bias)"},
        {"Masked", "Biased"},
        {"Masked", "(SelectV2 mask Biased lowest)"},
        {0},
    };
    km_tf_matcher m = {call, RULES};
    if (!km_tf_match(&m, "Masked", scores)) return NULL;
    float number = 1;
    const char *scale = km_tf_bound(&m, "factor") ? "factor" : "divisor";
    if (km_tf_bound(&m, scale) && !km_tf_is_number(km_tf_bound_value(&m, scale), &number))
        return NULL;
    scoring->scale = km_equal(scale, "factor") ? number : 1 / number;
    scoring->bias = km_tf_bound_value(&m, "bias");
    if (km_tf_bound(&m, "bias") && (!scoring->bias || km_rank(scoring->bias) > AXES)) return NULL;

    const km_tf_tensor *mask = km_tf_bound(&m, "mask");
    int mask_count = 0;
    if (mask && (!km_tf_is_number(km_tf_bound_value(&m, "lowest"), &number) || !(number <= -1e9F) ||
                 isinf(number) || !add_masks(call, mask, scoring, &mask_count, 0)))
        return NULL;
    const km_value *before = km_tf_bound_value(&m, "product"),
                   *after = km_tf_value_of(call, scores);
    return before && after && km_shapes_equal(&before->shape, &after->shape)
               ? km_tf_bound(&m, "product")
               : NULL;
}

km_value *km_tf_recognize_attention(const km_tf_call *call)
{
    static km_word_pairs RULES = {
        {"Seen", "(Softmax scores:(Select mask))"},
        {"Weights", "(Softmax scores)"},
        {"Weights", "(SelectV2 mask Seen 0)"},
        {"Weights", "(Mul Seen (Cast mask))"},
        {0},
    };
    km_program *p = call->p;
    product mixing, scoring_product;
    km_tf_matcher m = {call, RULES};
    if (!read_product(call->node, &mixing) || !km_tf_match(&m, "Weights", mixing.operands[0]))
        return NULL;
    km_scoring scoring = {.masking = km_tf_bound(&m, "mask") ? KM_MASK_ZEROES : KM_MASK_REPLACES};
    const km_tf_tensor *scores = bare_scores(call, km_tf_bound(&m, "scores"), &scoring);
    if (!scores || !read_scores(call, scores, &scoring_product)) return NULL;

    /* The scores are [batch, heads, queries, keys] in both products, under other letters. */
    const char *s = scoring_product.result, *w = mixing.letters[0];
    int of_query = strchr(scoring_product.letters[0], s[QUERIES]) ? 0 : 1;
    char depth = first_absent(scoring_product.letters[0], s),
         value_depth = first_absent(mixing.result, w);
    km_value *query =
        arranged(p, km_tf_value_of(call, scoring_product.operands[of_query]),
                 scoring_product.letters[of_query], (char[]){s[0], s[QUERIES], s[1], depth});
    km_value *key =
        arranged(p, km_tf_value_of(call, scoring_product.operands[!of_query]),
                 scoring_product.letters[!of_query], (char[]){s[0], s[KEYS], s[1], depth});
    km_value *value = arranged(p, km_tf_value_of(call, mixing.operands[1]), mixing.letters[1],
                               (char[]){w[0], w[KEYS], w[1], value_depth});
    if (!query || !key || !value || s[QUERIES] == s[KEYS] || w[QUERIES] == w[KEYS] ||
        !km_dim(key, 1) || !km_dim(key, 2))
        return NULL;
    for (int axis = 0; axis < AXES - 1; axis++)
        if (km_dim(key, axis) != km_dim(value, axis) ||
            (axis != 1 && km_dim(key, axis) != km_dim(query, axis)))
            return NULL;
    char made[] = {w[0], w[QUERIES], w[1], value_depth, '\0'};
    return arranged(p, km_attention(p, query, key, value, &scoring), made, mixing.result);
}
